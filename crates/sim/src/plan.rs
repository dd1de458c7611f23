//! A scenario with every default filled in, split into what the world knows and what the agents are told.

use std::sync::Arc;

use peakflock_core::{AgentId, Bounds, DATAGRAM_OVERHEAD_BYTES, InvalidSetting, Vec2, require};
use peakflock_goal::GoalKind;
use peakflock_gp::ModelSettings;
use peakflock_swarm::{Agent, Mission, Policy, Strategy, StrategyName, has_way_home};
use peakflock_world::{Field, Flaws, Setup};

use crate::{Scenario, Site, site::USUAL_BOUNDS};

/// Shares of the region's scale.
const RANGE: f64 = 0.25;
const MAX_SPEED: f64 = 0.02;
/// Craft slow down for each other from about three separations, and so must hear each other from farther.
const RANGE_IN_SEPARATIONS: f64 = 4.0;
/// The noise on a built-in field in the usual region, and its share of the field's range anywhere else.
const USUAL_NOISE_SD: f64 = 0.05;
const NOISE_SHARE: f64 = 0.02;

#[derive(Clone)]
pub struct Plan {
    pub setup: Arc<Setup>,
    pub mission: Arc<Mission>,
    /// Replaces the mission's built-in strategy, for agents in this process.
    pub own_strategy: Option<Box<dyn Strategy>>,
}

impl Plan {
    pub(crate) fn agent(&self, id: AgentId) -> Agent {
        self.own_strategy.iter().cloned().fold(Agent::new(self.mission.clone(), id), Agent::with_strategy)
    }
}

impl Scenario {
    /// `policy` is the model that `swarm.policy` names.
    pub fn plan(&self, site: &Site, policy: Option<&Policy>) -> Result<Plan, InvalidSetting> {
        self.check()?;
        let region = &site.region;
        let swarm = &self.swarm;
        let strategy = self.strategy();
        let has_policy = strategy != StrategyName::Policy || policy.is_some();
        require(has_policy, "swarm.strategy", "\"policy\" needs swarm.policy, the path of a learnt model")?;
        let max_speed = self.vehicle.speed.map(|speed| self.per_tick(site, speed)).or(swarm.max_speed);
        let max_speed = max_speed.unwrap_or(MAX_SPEED * region.bounds.scale());
        let craft = self.has_craft().then(|| self.craft(site, max_speed)).transpose()?;
        let least_range = craft.map_or(0.0, |craft| RANGE_IN_SEPARATIONS * craft.kept_separation());
        let range = swarm.range.unwrap_or((RANGE * region.bounds.scale()).max(least_range));
        let ticks = self.tick_count();
        let seconds = self.seconds_per_tick();
        let overhead = craft.map_or(0, |_| DATAGRAM_OVERHEAD_BYTES);
        let is_usual = matches!(site.field, Field::BuiltIn(_)) && region.bounds == Bounds::from(USUAL_BOUNDS);
        let noise_sd = match self.sensor.noise_sd {
            Some(noise_sd) => noise_sd,
            None if is_usual => USUAL_NOISE_SD,
            None => NOISE_SHARE * site.field.range(self.seed, region),
        };
        let defaults = Mission::new(region.clone(), swarm.agents, range, max_speed, noise_sd);
        let mission = Mission {
            goal: self.goal,
            ticks: Some(ticks),
            start: site.start,
            lag: self.sensor.lag.unwrap_or(0.0) / seconds,
            strategy,
            relay: swarm.relay,
            budget_bytes: self.radio.budget_bytes.unwrap_or(defaults.budget_bytes) - overhead,
            tuning: self.navigation.clone(),
            model: ModelSettings { prior: None, ..self.model.clone() },
            craft,
            prior: site.prior.clone(),
            policy: policy.filter(|_| strategy == StrategyName::Policy).cloned(),
            ..defaults
        };
        let can_return = self.vehicle.home.is_none() || has_way_home(&mission);
        require(
            can_return,
            "vehicle.home",
            "no route that keeps vehicle.margin leads there from swarm.start",
        )?;
        // The world's pace is the share of a file's time axis that the run covers.
        let own_time = site.field_seconds.filter(|_| self.has_own_time());
        let covered = own_time.map_or(1.0, |span| (ticks.max(2) - 1) as f64 * seconds / span);
        let setup = Setup {
            seed: self.seed,
            ticks,
            region: region.clone(),
            field: site.field.clone(),
            pace: self.field.pace * covered,
            noise_sd,
            flaws: Flaws {
                lag: mission.lag,
                offset_sd: self.sensor.offset_sd.unwrap_or(0.0),
                step: self.sensor.step.unwrap_or(0.0),
            },
            seeks_minimum: self.goal.kind == GoalKind::Minimum,
            agents: swarm.agents,
            start: site.start,
            spacing: mission.spacing(),
            range,
            max_speed,
            craft,
            current: Vec2::from(self.field.current.unwrap_or_default().map(|part| self.per_tick(site, part))),
            radio: self.radio,
            faults: self.faults.clone(),
        };
        Ok(Plan { setup: Arc::new(setup), mission: Arc::new(mission), own_strategy: None })
    }
}
