//! The seam between an agent and whatever chooses where it goes.

use std::{cell::RefCell, fmt::Debug};

use dyn_clone::DynClone;
use peakflock_core::{AgentId, Mode, Peak, Pose, Tick, Vec2};
use peakflock_gp::Belief;

use crate::{Mission, estimate::Estimate, peers::Peers, relay::Relay, route::Routes, terrain::Terrain};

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
    pub belief: &'a Belief<'a>,
    /// Whether this agent's own readings are any use.
    pub can_sense: bool,
    pub(crate) estimate: &'a Estimate,
    /// See [`crate::unseen`].
    pub(crate) unseen: &'a [f64],
    pub(crate) terrain: &'a Terrain,
    pub(crate) routes: &'a Routes,
    pub(crate) peers: &'a Peers,
    pub(crate) relay: &'a Relay,
    /// Working space, one number for each cell.
    pub(crate) scores: RefCell<&'a mut [f64]>,
}

impl Situation<'_> {
    /// Where this agent thinks the peak is.
    pub fn peak(&self) -> Peak {
        self.estimate.peak
    }

    /// Whether a route leads to this point of the belief's grid.
    pub fn can_reach(&self, cell: usize) -> bool {
        self.routes.reaches(cell)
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
