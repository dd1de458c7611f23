//! The `[vehicle]` table, in metres and seconds, as a craft in the region's lengths and in ticks.

use peakflock_core::{Craft, InvalidSetting, Tick, Vec2, figures::figure, require};

use crate::{Scenario, Site, VehicleTable};

/// A small boat coasts for about 1.5 s at its speed, and a multirotor at 10 m/s for 2 s.
const BRAKING_SECONDS: f64 = 2.0;
/// The standard deviation of a receiver that has no corrections, in metres.
const POSITION_SD: f64 = 1.5;
/// A default margin leaves at least four fifths of the side to work in. In a region as small as that, slowing down near
/// the shore does what the margin would.
const MOST_MARGIN: f64 = 0.1;
/// A speed per tick says nothing of how fast time runs, so its vehicle is taken to stop within this share of the side.
const MOST_BRAKING: f64 = 0.04;

impl Scenario {
    /// A speed in metres a second, as a distance per tick.
    pub(crate) fn per_tick(&self, site: &Site, speed: f64) -> f64 {
        speed * self.seconds_per_tick() / site.metres_per_unit
    }

    /// For vehicles that go `max_speed` in a tick.
    pub(crate) fn craft(&self, site: &Site, max_speed: f64) -> Result<Craft, InvalidSetting> {
        let VehicleTable { speed, endurance, home, turn_rate, .. } = self.vehicle;
        let seconds = self.seconds_per_tick();
        let side = site.region.bounds.scale();
        let length = |metres: f64| metres / site.metres_per_unit;
        let separation = self.vehicle.separation.map(length);
        let margin = self.vehicle.margin.map(length);
        // Whoever states both distances has allowed for braking in them.
        let stated = separation.zip(margin).map(|(separation, margin)| separation.max(margin));
        let most_braking =
            stated.unwrap_or(if speed.is_some() { f64::INFINITY } else { MOST_BRAKING * side });
        let braking = (BRAKING_SECONDS / seconds * max_speed).min(most_braking);
        let usual_margin = (braking + length(2.0 * POSITION_SD)).min(MOST_MARGIN * side);
        // A crowd must fit in a quarter of the region.
        let most_separation = side / (2.0 * f64::from(self.swarm.agents).sqrt());
        let returns = speed.is_some() || endurance.is_some() || home.is_some();
        let craft = Craft {
            separation: separation.unwrap_or((2.0 * usual_margin).min(most_separation)),
            margin: margin.unwrap_or(usual_margin),
            position_error: length(3.0 * POSITION_SD),
            braking_ticks: braking / max_speed,
            turn: turn_rate.map(|degrees| degrees.to_radians() * seconds),
            home: returns.then(|| home.map_or(site.start, Vec2::from)),
            endurance: endurance.map(|endurance| (endurance / seconds) as Tick),
        };
        require(craft.endurance != Some(0), "vehicle.endurance", "must be at least one tick")?;
        let reason = "is outside the region or the fence, in an obstacle or where the field has no data";
        require(home.is_none_or(|home| site.region.is_free(home.into())), "vehicle.home", reason)?;
        let fits = f64::from(self.swarm.agents - 1) * craft.separation.powi(2) <= side * side;
        require(
            fits,
            "vehicle.separation",
            format_args!("leaves no room for {} vehicles in the region", self.swarm.agents),
        )?;
        let has_room = site.region.inset(craft.kept_margin()).foothold(site.start).is_some();
        let metres = figure(craft.kept_margin() * site.metres_per_unit);
        let reason = format!(
            "no place in sight of the start is {metres} m from the shore, which allows for the error of a position; set a smaller one"
        );
        require(has_room, "vehicle.margin", reason).map(|()| craft)
    }
}
