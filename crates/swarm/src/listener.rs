//! An agent with no vehicle and no sensor, which gathers what the others read.

use std::sync::Arc;

use peakflock_core::{AgentId, Grid, Maps, Peak, Pose, Tick, Vec2};
use peakflock_gp::Sample;

use crate::{
    Agent, Mission,
    relay::{Broadcast, LISTENER},
};

/// It asks for the readings that it lacks, and passes on those that others lack. Nobody steers clear of it.
pub struct Listener(Agent);

/// One agent's reading in one tick, in the field's own sign.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Overheard {
    pub agent: AgentId,
    pub tick: Tick,
    pub reading: Peak,
}

impl Listener {
    pub const ID: AgentId = LISTENER;

    pub fn new(mission: Arc<Mission>) -> Self {
        Self(Agent::new(mission, Self::ID))
    }

    /// Takes the broadcasts that were made up to `tick`, and gives the readings in them that are new.
    pub fn hear<'a>(&mut self, tick: Tick, inbox: impl IntoIterator<Item = &'a [u8]>) -> Vec<Overheard> {
        let sign = self.0.knowledge.goal.sign();
        let overheard = |sample: Sample| Overheard {
            agent: sample.stretch.sensor,
            tick: sample.tick as Tick,
            reading: Peak::new(sample.position, sign * sample.value),
        };
        self.0.overhear(tick, inbox).into_iter().map(overheard).collect()
    }

    pub fn broadcast(&mut self) -> Vec<u8> {
        let Mission { ref region, max_speed, budget_bytes, .. } = **self.0.mission();
        let mut broadcast =
            Broadcast::new(Self::ID, self.0.now(), Pose::default(), &region.bounds, max_speed);
        self.0.relay.fill(&mut broadcast, budget_bytes)
    }

    /// The newest place of each agent that has been heard or heard of lately.
    pub fn positions(&self) -> impl Iterator<Item = (AgentId, Vec2)> {
        self.0.relay.last_positions().map(|(id, _, place)| (id, place.point(&self.0.mission().region.bounds)))
    }

    /// The best place, and the chance that the goal's answer is right.
    pub fn estimate(&mut self) -> (Peak, f64) {
        let now = self.0.now();
        (self.0.knowledge.estimate(), self.0.knowledge.confidence(now))
    }

    pub fn maps(&self, grid: &Grid) -> Maps {
        self.0.maps(grid)
    }
}
