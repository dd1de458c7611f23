//! A scenario with every default filled in, split into what the world knows and what the agents are told.

use std::sync::Arc;

use peakflock_core::{AgentId, Bounds, InvalidSetting, require};
use peakflock_goal::GoalKind;
use peakflock_swarm::{Agent, Mission, Policy, Strategy, StrategyName};
use peakflock_world::{Field, Flaws, Setup};

use crate::{Scenario, Site, site::USUAL_BOUNDS};

/// Shares of the region's scale.
const RANGE: f64 = 0.25;
const MAX_SPEED: f64 = 0.02;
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
        let range = swarm.range.unwrap_or(RANGE * region.bounds.scale());
        let max_speed = swarm.max_speed.unwrap_or(MAX_SPEED * region.bounds.scale());
        let is_usual = matches!(site.field, Field::BuiltIn(_)) && region.bounds == Bounds::from(USUAL_BOUNDS);
        let noise_sd = match self.sensor.noise_sd {
            Some(noise_sd) => noise_sd,
            None if is_usual => USUAL_NOISE_SD,
            None => NOISE_SHARE * site.field.range(self.seed, region),
        };
        let defaults = Mission::new(region.clone(), swarm.agents, range, max_speed, noise_sd);
        let mission = Mission {
            goal: self.goal,
            ticks: Some(self.ticks),
            start: site.start,
            strategy,
            relay: swarm.relay,
            budget_bytes: self.radio.budget_bytes.unwrap_or(defaults.budget_bytes),
            tuning: self.navigation.clone(),
            model: self.model.clone(),
            policy: policy.filter(|_| strategy == StrategyName::Policy).cloned(),
            ..defaults
        };
        let setup = Setup {
            seed: self.seed,
            ticks: self.ticks,
            region: region.clone(),
            field: site.field.clone(),
            pace: self.field.pace,
            noise_sd,
            flaws: Flaws {
                lag: self.sensor.lag.unwrap_or(0.0),
                offset_sd: self.sensor.offset_sd.unwrap_or(0.0),
                step: self.sensor.step.unwrap_or(0.0),
            },
            seeks_minimum: self.goal.kind == GoalKind::Minimum,
            agents: swarm.agents,
            start: site.start,
            spacing: mission.spacing(),
            range,
            max_speed,
            radio: self.radio,
            faults: self.faults.clone(),
        };
        Ok(Plan { setup: Arc::new(setup), mission: Arc::new(mission), own_strategy: None })
    }
}
