//! What a planner is told when it is asked for a turn.

use crate::Problem;

pub(crate) struct Progress<'a> {
    pub(crate) problem: &'a Problem,
    /// The number that the turn will have.
    pub(crate) number: u64,
    /// The most that the search may have spent when it ends.
    pub(crate) limit: u64,
    /// Evaluations that are not yet spent, and those of them that are not promised either.
    pub(crate) unspent: u64,
    pub(crate) free: u64,
    /// Turns that are planned and not yet taken in.
    pub(crate) open: usize,
}

impl Progress<'_> {
    pub(crate) fn share_spent(&self) -> f64 {
        1.0 - self.unspent as f64 / self.limit.max(1) as f64
    }
}

/// Work for one turn.
pub(crate) struct Plan<W> {
    pub(crate) owner: usize,
    /// The observation, as fractions of its bounds.
    pub(crate) place: Vec<f64>,
    pub(crate) allowance: u64,
    pub(crate) work: W,
}

impl<W> Plan<W> {
    pub(crate) fn map<V>(self, wrap: impl FnOnce(W) -> V) -> Plan<V> {
        Plan { owner: self.owner, place: self.place, allowance: self.allowance, work: wrap(self.work) }
    }
}
