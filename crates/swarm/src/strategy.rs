//! The seam between an agent and whatever chooses where it goes.

use std::{cell::RefCell, fmt::Debug};

use dyn_clone::DynClone;
use peakflock_core::{AgentId, Mode, Peak, Pose, Sites, Tick, Vec2};
use peakflock_gp::Belief;

use crate::{Mission, knowledge::Knowledge, peers::Peers, relay::Relay, route::Routes, terrain::Terrain};

/// An agent has stalled once it takes this many ticks over the distance of one.
pub(crate) const STALL_TICKS: Tick = 8;

/// Chooses where one agent goes. Each agent has a clone of its own, and does the sensing, relay and steering.
pub trait Strategy: DynClone + Debug + Send + Sync {
    /// Called once a tick. For a seed to replay, the answer must follow from the situations alone.
    fn target(&mut self, situation: &Situation) -> Target;
}

dyn_clone::clone_trait_object!(Strategy);

/// All that a strategy may go by. Positions are in the region's local frame.
pub struct Situation<'a> {
    pub mission: &'a Mission,
    pub id: AgentId,
    pub tick: Tick,
    pub position: Vec2,
    /// When the goal is the minimum, this and [`Situation::sites`] are of the field with its sign changed.
    pub belief: &'a Belief<'a>,
    /// Whether this agent's own readings are any use.
    pub can_sense: bool,
    /// Whether it has just spent several ticks getting nowhere, at its target or short of it.
    pub is_stalled: bool,
    pub(crate) knowledge: &'a Knowledge,
    pub(crate) terrain: &'a Terrain,
    pub(crate) routes: &'a Routes,
    pub(crate) peers: &'a Peers,
    pub(crate) relay: &'a Relay,
    /// Working space, one number for each cell.
    pub(crate) scores: RefCell<&'a mut [f64]>,
}

impl Situation<'_> {
    /// Where this agent thinks the peak is, or the minimum if that is the goal.
    pub fn peak(&self) -> Peak {
        self.knowledge.estimate()
    }

    /// The belief in the field's units, at the points of its grid and around the highest readings.
    pub fn sites(&self) -> &Sites {
        self.knowledge.estimator.sites()
    }

    /// Whether a route leads to this point of the belief's grid.
    pub fn can_reach(&self, cell: usize) -> bool {
        self.routes.reaches(self.terrain, cell)
    }

    /// The agents that were heard lately: each one's pose, and its target if it has said.
    pub fn neighbours(&self) -> impl Iterator<Item = (AgentId, Pose, Option<Vec2>)> {
        self.peers.around(self.tick).map(|(id, pose)| (id, pose, self.peers.all()[&id].target))
    }
}

/// Where to go. The agent goes round obstacles, and as near as it can to a position that is out of reach.
#[derive(Clone, Copy, Debug)]
pub struct Target {
    pub position: Vec2,
    /// What the tracks and the report say that the agent is doing.
    pub mode: Mode,
    /// Whether to go there in formation.
    pub in_flock: bool,
}

impl Target {
    pub fn new(position: Vec2, mode: Mode) -> Self {
        Self { position, mode, in_flock: false }
    }
}
