//! Choosing where to go. Steering there is [`crate::control`]'s job.

mod flock;
mod lawnmower;
mod seek;

use peakflock_core::{AgentId, Mode, Tick, Vec2};
use peakflock_gp::Belief;

use self::{flock::Flock, lawnmower::Lawnmower, seek::Seek};
use crate::{
    Mission, Strategy, estimate::Estimate, peers::Peers, relay::Relay, route::Routes, terrain::Terrain,
};

/// All that a strategy may go by.
pub(crate) struct Situation<'a> {
    pub(crate) mission: &'a Mission,
    pub(crate) id: AgentId,
    pub(crate) tick: Tick,
    pub(crate) position: Vec2,
    pub(crate) belief: &'a Belief<'a>,
    pub(crate) estimate: &'a Estimate,
    /// See [`crate::unseen`].
    pub(crate) unseen: &'a [f64],
    pub(crate) terrain: &'a Terrain,
    pub(crate) routes: &'a Routes,
    pub(crate) peers: &'a Peers,
    pub(crate) relay: &'a Relay,
    /// Whether this agent's own readings are any use.
    pub(crate) can_sense: bool,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Goal {
    pub(crate) target: Vec2,
    pub(crate) mode: Mode,
    /// Whether to go there in formation.
    pub(crate) in_flock: bool,
}

impl Goal {
    pub(crate) fn alone(target: Vec2, mode: Mode) -> Self {
        Self { target, mode, in_flock: false }
    }
}

#[derive(Clone, Debug)]
pub(crate) enum Navigator {
    Flock(Flock),
    Lawnmower(Lawnmower),
    Seek(Seek),
}

impl Navigator {
    pub(crate) fn new(strategy: Strategy) -> Self {
        match strategy {
            Strategy::Lawnmower => Self::Lawnmower(Lawnmower::default()),
            Strategy::Seek | Strategy::Policy => Self::Seek(Seek::default()),
            _ => Self::Flock(Flock::default()),
        }
    }

    /// `scores` is working space, one number for each cell.
    pub(crate) fn goal(&mut self, situation: &Situation, scores: &mut [f64]) -> Goal {
        match self {
            Self::Flock(flock) => flock.goal(situation, scores),
            Self::Lawnmower(lawnmower) => lawnmower.goal(situation),
            Self::Seek(seek) => seek.goal(situation, scores),
        }
    }
}
