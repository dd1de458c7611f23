//! The limits of a scenario.

use std::{fmt::Display, ops::RangeInclusive};

use peakflock_core::{Bounds, InvalidSetting, MAX_BROADCAST_BYTES, Tick, require};
use peakflock_swarm::MIN_BUDGET_BYTES;
use peakflock_world::{MAX_AGENTS, Radio, faults::Fault};

use crate::{FieldKind, Obstacle, Scenario, VehicleTable, scenario::SensorTable};

const MAX_TICKS: Tick = 10_000_000;
/// A vehicle's timers have steps of a millisecond.
const TICK_SECONDS: RangeInclusive<f64> = 0.005..=86_400.0;
/// The least datagram between vehicles. It holds the envelope, the time, and the sender's own pose and reading.
const MIN_DATAGRAM_BYTES: usize = 128;
const MAX_DELAY: Tick = 100;
const MAX_PACE: f64 = 1000.0;
/// Obstacles, and faults of one kind.
const MAX_ENTRIES: usize = 1000;
/// The largest length or coordinate, and the inverse of the smallest region. Their squares stay far from overflow.
const MAX_LENGTH: f64 = 1e12;
const MAX_VALUE: f64 = 1e100;
const MAX_ASPECT: f64 = 1000.0;

fn within<T: PartialOrd + Display>(
    key: impl Display,
    value: T,
    range: RangeInclusive<T>,
) -> Result<(), InvalidSetting> {
    let reason = format_args!("must be from {} to {}, not {value}", range.start(), range.end());
    require(range.contains(&value), key, reason)
}

fn length(key: impl Display, value: f64) -> Result<(), InvalidSetting> {
    require(value > 0.0, &key, format_args!("must be more than 0, not {value}"))?;
    require(value <= MAX_LENGTH, key, format_args!("must be at most {MAX_LENGTH:e}"))
}

pub(crate) fn bounds(bounds: Bounds) -> Result<(), InvalidSetting> {
    let key = "region.bounds";
    let size = bounds.size();
    require(
        bounds.is_proper(),
        key,
        "must be [xmin, ymin, xmax, ymax], with each minimum under its maximum",
    )?;
    let reach = bounds.min.amax().max(bounds.max.amax());
    require(reach <= MAX_LENGTH, key, format_args!("coordinates must be at most {MAX_LENGTH:e}"))?;
    require(
        size.min() >= (1e3 * reach).max(1.0) / MAX_LENGTH,
        key,
        "the region is too small for its coordinates",
    )?;
    let aspect = format_args!("one side may be at most {MAX_ASPECT} times the other");
    require(size.max() <= MAX_ASPECT * size.min(), key, aspect)
}

impl Scenario {
    /// Checks all that can be checked without the files that the scenario names.
    pub fn check(&self) -> Result<(), InvalidSetting> {
        within("ticks", self.ticks, 1..=MAX_TICKS)?;
        within("tick_seconds", self.seconds_per_tick(), TICK_SECONDS)?;
        let reason =
            format_args!("must come to between 1 and {MAX_TICKS} ticks of {} s", self.seconds_per_tick());
        require((1..=MAX_TICKS).contains(&self.tick_count()), "duration", reason)?;
        self.check_field()?;
        self.check_swarm()?;
        self.check_vehicle()?;
        require(self.region.obstacles.len() <= MAX_ENTRIES, "region.obstacles", too_many())?;
        for (index, one) in self.region.obstacles.iter().enumerate() {
            obstacle(&format!("region.obstacles[{index}]"), one)?;
        }
        radio("radio", &self.radio)?;
        self.check_faults()?;
        self.goal.check()?;
        self.model.check()?;
        self.navigation.check()
    }

    fn check_field(&self) -> Result<(), InvalidSetting> {
        let kind = self.field_kind();
        match (kind, &self.field.path) {
            (FieldKind::File, None) => {
                return Err(InvalidSetting::new("field.kind", "\"file\" needs field.path"));
            }
            (FieldKind::File, Some(_)) | (_, None) => {}
            (_, Some(_)) => {
                return Err(InvalidSetting::new(
                    "field.path",
                    format_args!("needs kind = \"file\", not \"{kind}\""),
                ));
            }
        }
        let SensorTable { noise_sd, lag, offset_sd, step } = self.sensor;
        for (name, size) in [("noise_sd", noise_sd), ("lag", lag), ("offset_sd", offset_sd), ("step", step)] {
            let Some(size) = size else { continue };
            require(
                size >= 0.0,
                format_args!("sensor.{name}"),
                format_args!("must be 0 or more, not {size}"),
            )?;
            value(format_args!("sensor.{name}"), Some(size))?;
        }
        within("field.pace", self.field.pace, 0.0..=MAX_PACE)
    }

    fn check_swarm(&self) -> Result<(), InvalidSetting> {
        let swarm = &self.swarm;
        within("swarm.agents", swarm.agents, 1..=MAX_AGENTS)?;
        swarm.range.map_or(Ok(()), |range| length("swarm.range", range))?;
        swarm.max_speed.map_or(Ok(()), |speed| length("swarm.max_speed", speed))
    }

    fn check_vehicle(&self) -> Result<(), InvalidSetting> {
        let VehicleTable { speed, separation, margin, endurance, turn_rate, .. } = self.vehicle;
        for (name, size) in [("speed", speed), ("endurance", endurance), ("turn_rate", turn_rate)] {
            size.map_or(Ok(()), |size| length(format_args!("vehicle.{name}"), size))?;
        }
        for (name, size) in [("separation", separation), ("margin", margin)] {
            size.map_or(Ok(()), |size| within(format_args!("vehicle.{name}"), size, 0.0..=MAX_LENGTH))?;
        }
        for part in self.field.current.into_iter().flatten() {
            within("field.current", part, -MAX_LENGTH..=MAX_LENGTH)?;
        }
        let fits =
            !self.has_craft() || self.radio.budget_bytes.is_none_or(|bytes| bytes >= MIN_DATAGRAM_BYTES);
        let reason = format_args!(
            "must be at least {MIN_DATAGRAM_BYTES} for vehicles, since it counts their whole datagram"
        );
        require(fits, "radio.budget_bytes", reason)
    }

    fn check_faults(&self) -> Result<(), InvalidSetting> {
        let faults = &self.faults;
        self.check_each("crash", &faults.crash, |_, _| Ok(()))?;
        self.check_each("partition", &faults.partition, |_, _| Ok(()))?;
        self.check_each("stuck", &faults.stuck, |key, stuck| {
            value(format_args!("{key}.value"), stuck.value)
        })?;
        self.check_each("spike", &faults.spike, |key, spike| {
            within(format_args!("{key}.chance"), spike.chance, 0.0..=1.0)?;
            value(format_args!("{key}.size"), spike.size)
        })?;
        self.check_each("radio", &faults.radio, |key, change| radio(key, &self.radio.changed_by(change)))
    }

    fn check_each<F: Fault>(
        &self,
        kind: &str,
        faults: &[F],
        details: impl Fn(&str, &F) -> Result<(), InvalidSetting>,
    ) -> Result<(), InvalidSetting> {
        require(faults.len() <= MAX_ENTRIES, format_args!("faults.{kind}"), too_many())?;
        for (index, fault) in faults.iter().enumerate() {
            let key = format!("faults.{kind}[{index}]");
            let (from, until) = fault.span();
            let is_ordered = until.is_none_or(|until| from < until);
            require(
                is_ordered,
                format_args!("{key}.until"),
                format_args!("must be after from, which is {from}"),
            )?;
            if let Some(agents) = fault.agents() {
                require(!agents.is_empty(), &key, "needs a list of agents, such as agents = [0, 1]")?;
                let last = self.swarm.agents - 1;
                let reason = format_args!("the agents are numbered from 0 to {last}");
                require(agents.iter().all(|&id| id <= last), format_args!("{key}.agents"), reason)?;
            }
            details(&key, fault)?;
        }
        Ok(())
    }
}

fn too_many() -> String {
    format!("may have at most {MAX_ENTRIES} entries")
}

fn value(key: impl Display, value: Option<f64>) -> Result<(), InvalidSetting> {
    let is_usable = value.is_none_or(|value| value.abs() <= MAX_VALUE);
    require(is_usable, key, format_args!("must be at most {MAX_VALUE:e} in size"))
}

fn obstacle(key: &str, obstacle: &Obstacle) -> Result<(), InvalidSetting> {
    match obstacle {
        Obstacle { centre: Some(_), radius: Some(radius), polygon: None } => {
            length(format_args!("{key}.radius"), *radius)
        }
        Obstacle { centre: None, radius: None, polygon: Some(corners) } => {
            require(corners.len() >= 3, format_args!("{key}.polygon"), "needs at least three corners")
        }
        _ => Err(InvalidSetting::new(key, "needs either centre and radius, or polygon")),
    }
}

fn radio(table: &str, radio: &Radio) -> Result<(), InvalidSetting> {
    let chances = [
        ("loss", radio.loss),
        ("burst_loss", radio.burst_loss),
        ("duplication", radio.duplication),
        ("reordering", radio.reordering),
        ("corruption", radio.corruption),
    ];
    for (name, chance) in chances {
        within(format_args!("{table}.{name}"), chance, 0.0..=1.0)?;
    }
    within(format_args!("{table}.burst_ticks"), radio.burst_ticks, 1..=MAX_TICKS)?;
    within(format_args!("{table}.delay"), radio.delay, 0..=MAX_DELAY)?;
    within(format_args!("{table}.jitter"), radio.jitter, 0..=MAX_DELAY)?;
    let budget = radio.budget_bytes.unwrap_or(MAX_BROADCAST_BYTES);
    within(format_args!("{table}.budget_bytes"), budget, MIN_BUDGET_BYTES..=MAX_BROADCAST_BYTES)
}
