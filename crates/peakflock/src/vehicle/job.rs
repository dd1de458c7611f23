//! A scenario as a real vehicle's mission: what the simulator may approximate or assume, it may not.

use std::{path::PathBuf, sync::Arc};

use peakflock_core::{AgentId, Bounds, Grid, Result, Vec2, bad_input};
use peakflock_geo::{Crs, Frame};
use peakflock_goal::GoalKind;
use peakflock_swarm::Mission;
use peakflock_vehicle::Terms;

use crate::{Settings, run, scenario, settings::Identity};

/// Points along each edge of a rectangle in degrees, which is curved in metres. Odd, to include the middle.
const EDGE_POINTS: usize = 33;

pub struct Job {
    pub id: AgentId,
    pub mission: Arc<Mission>,
    pub frame: Frame,
    /// The files that it has read.
    pub inputs: Vec<PathBuf>,
    pub terms: Terms,
    pub(super) identity: Identity,
    /// Whether the scenario names neither a home nor a start.
    pub(super) returns_to_launch: bool,
    pub(super) metres_per_unit: f64,
    pub(super) quantity: String,
}

impl Job {
    /// For the vehicle in slot `id`. Every vehicle needs the same `tick_seconds`, which replaces the scenario's.
    pub fn new(mut settings: Settings, id: AgentId, tick_seconds: impl Into<Option<f64>>) -> Result<Self> {
        if let Some(seconds) = tick_seconds.into() {
            settings.set("tick_seconds", seconds, "--tick")?;
        }
        let given = scenario::parse(&settings)?;
        if given.sensor.noise_sd.is_none() && given.field.path.is_none() {
            let reason =
                "is needed on a vehicle: the standard deviation of the sensor's noise, in its own units";
            return Err(settings.invalid("sensor.noise_sd", reason));
        }
        let has_speed = given.vehicle.speed.or(given.swarm.max_speed).is_some();
        settings.require(
            has_speed,
            "vehicle.speed",
            "is needed on a vehicle: the most that it may go, in metres a second",
        )?;
        if id >= given.swarm.agents {
            return Err(bad_input(format!(
                "--id {id} needs to be under swarm.agents, which is {}",
                given.swarm.agents
            )));
        }
        let job = run::Job::read(settings, true)?;
        let metres_per_unit = job.metres_per_unit().unwrap_or(1.0);
        let run::Job { plan, frame, quantity, settings, .. } = job;
        let mut mission = Mission::clone(&plan.mission);
        if is_on_another_datum(&frame) {
            let reason =
                "is in degrees on a datum other than a receiver's; convert it to WGS 84, as gdalwarp does";
            return Err(settings.invalid("field.path", reason));
        }
        if let Some(degrees) = given.region.bounds.filter(|_| frame.is_lon_lat()) {
            mission.region.bounds = cut_to(mission.region.bounds, degrees, &frame);
        }
        let terms = Terms {
            region: frame.file_bounds(mission.region.bounds),
            tick_seconds: given.seconds_per_tick(),
            ticks: given.tick_count(),
            seeks_minimum: given.goal.kind == GoalKind::Minimum,
        };
        Ok(Self {
            id,
            mission: Arc::new(mission),
            frame,
            inputs: settings.files(),
            terms,
            identity: settings.identity()?,
            returns_to_launch: given.vehicle.home.or(given.swarm.start).is_none(),
            metres_per_unit,
            quantity,
        })
    }

    /// What an [`Autopilot`](super::Autopilot) must know. It fails for a region that is not on the Earth.
    #[cfg(feature = "mavlink")]
    pub fn wiring(&self, sensor: Option<super::Channel>, system: Option<u8>) -> Result<super::Wiring> {
        let bounds = self.mission.region.bounds;
        Ok(super::Wiring {
            sensor,
            system,
            earth: peakflock_geo::Earth::new(&self.frame, bounds.at(Vec2::repeat(0.5))).map_err(bad_input)?,
            bounds,
            margin: self.mission.craft.map_or(0.0, |craft| craft.margin),
            metres_per_unit: self.metres_per_unit,
        })
    }
}

/// Whether a fix on WGS 84 would be misplaced by more than the 2 m or so that a receiver itself errs by.
fn is_on_another_datum(frame: &Frame) -> bool {
    let mut fix = [frame.to_file(Vec2::zeros())];
    frame.is_lon_lat()
        && frame.crs().convert(&Crs::LonLat, &mut fix).is_ok()
        && frame.to_local(fix[0]).norm() > 2.0
}

/// The part of a local rectangle that lies wholly within one in longitude and latitude.
fn cut_to(mut local: Bounds, mut degrees: Bounds, frame: &Frame) -> Bounds {
    if degrees.max.x < degrees.min.x {
        degrees.max.x += 360.0;
    }
    let grid = Grid { bounds: degrees, counts: [EDGE_POINTS; 2] };
    for (index, point) in grid.points().map(|point| frame.to_local(point)).enumerate() {
        for (axis, step) in [index % EDGE_POINTS, index / EDGE_POINTS].into_iter().enumerate() {
            if step == 0 {
                local.min[axis] = local.min[axis].max(point[axis]);
            } else if step == EDGE_POINTS - 1 {
                local.max[axis] = local.max[axis].min(point[axis]);
            }
        }
    }
    local
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_part_of_the_region_lies_beyond_the_given_degrees() {
        let degrees = Bounds::from([10.0, 69.0, 10.5, 69.2]);
        let frame = Frame::around(Crs::LonLat, [degrees.min, degrees.max]);
        let is_within = |bounds| {
            let mut points = Grid { bounds, counts: [50, 50] }.points();
            points.all(|point| degrees.grown(1e-9).contains(frame.to_file(point)))
        };
        let around = frame.local_bounds(degrees);
        let cut = cut_to(around, degrees, &frame);
        assert!(!is_within(around) && is_within(cut) && cut.scale() > 0.98 * around.scale());
    }
}
