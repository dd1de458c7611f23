//! What a species can be in the middle of, what it can be asked to start, and what it reports.

use serde::{Deserialize, Serialize};

use crate::optimise::{Cma, Descent, NoisyRegion};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) enum Task {
    /// Improves the best.
    Descend(Descent),
    /// Descends from elsewhere, until it beats the best or cannot.
    Race(Descent),
    /// Improves the best by ranks, from the loss that it had before.
    Polish(Cma, f64),
    /// Searches the whole cube by ranks.
    Evolve(Cma),
    /// Looks along each of these axes in turn, through the best.
    Sweep(Vec<usize>),
    /// Finds the bottom of the broad bowl that many small ones lie in.
    Trend(NoisyRegion),
    /// Keeps the best where the noise averages out.
    Average(NoisyRegion),
    /// Sets the first region aside while the second tries another basin.
    Compare(Box<[NoisyRegion; 2]>),
}

/// The ways in which a species that has come to rest can look for something better.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum Operator {
    /// A descent from a random point.
    Restart,
    /// Jumps in one coordinate at a time.
    Sweep,
    /// A descent from the bottom of the broad trend.
    Trend,
    /// A large population that starts wide.
    Evolve,
    /// A search by ranks close to the best.
    Polish,
}

/// How a species improves on its first guess.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) enum Corrector {
    /// It takes the shortest way, so among equally good responses it stays with its neighbours.
    #[default]
    QuasiNewton,
    TrustRegion,
    Cma,
}

/// What a task showed.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct Report {
    pub(super) gain: f64,
    /// It met another optimum, clearly better or worse.
    pub(super) rugged: bool,
    /// It met another response that is just as good.
    pub(super) tie: bool,
    /// Its descent met a cliff, where derivatives are of no use at all.
    pub(super) blocked: bool,
    /// How far above the best a descent from elsewhere ended: zero in the same basin, and less in a better one.
    pub(super) shortfall: Option<f64>,
}
