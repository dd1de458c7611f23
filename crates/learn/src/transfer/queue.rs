//! Species that wait for a turn: mostly the most promising goes first, but nobody waits for ever.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet},
};

use serde::{Deserialize, Serialize};

/// One turn in this many goes to whoever has waited longest.
const FAIR_TURN: u64 = 4;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Queue {
    /// Each ticket's species and promise.
    tickets: BTreeMap<u64, (usize, u64)>,
    by_promise: BTreeSet<(u64, Reverse<u64>)>,
    issued: u64,
    served: u64,
}

impl Queue {
    pub(super) fn push(&mut self, species: usize, promise: f64) {
        // Floats that are not negative sort as their bits do.
        let promise = promise.abs().to_bits();
        self.issued += 1;
        self.tickets.insert(self.issued, (species, promise));
        self.by_promise.insert((promise, Reverse(self.issued)));
    }

    pub(super) fn best_promise(&self) -> f64 {
        self.by_promise.last().map_or(0.0, |keenest| f64::from_bits(keenest.0))
    }

    pub(super) fn pop(&mut self) -> Option<usize> {
        let oldest = *self.tickets.keys().next()?;
        let Reverse(keenest) = self.by_promise.last()?.1;
        self.served += 1;
        let ticket = if self.served.is_multiple_of(FAIR_TURN) { oldest } else { keenest };
        let (species, promise) = self.tickets.remove(&ticket)?;
        self.by_promise.remove(&(promise, Reverse(ticket)));
        Some(species)
    }
}
