//! What a species can be in the middle of, what it can be asked to start, and what it reports.

use serde::{Deserialize, Serialize};

use crate::optimise::{Cma, QuasiNewton, ResponseSurface, TrustRegion};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) enum Task {
    /// These improve the best. A polish holds the loss that it began with.
    Approach(TrustRegion),
    Descend(QuasiNewton),
    Polish(Cma, f64),
    Average(ResponseSurface),
    /// Descends from elsewhere, until it beats the best or cannot.
    Race(QuasiNewton),
    /// These are the operators of the same names. A sweep holds the axes that are left.
    Sweep(Vec<usize>),
    Trend(ResponseSurface),
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum Operator {
    /// A descent from the bottom of the broad bowl that many small ones lie in.
    Trend,
    /// Jumps along each axis in turn, through the best.
    Sweep,
    /// A descent from the best of a few random points.
    Restart,
    /// CMA-ES close to the best.
    Polish,
}

/// How a placed species improves on a guess.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) enum Corrector {
    /// It takes the shortest way, so among equally good responses it stays with its neighbours.
    QuasiNewton,
    #[default]
    TrustRegion,
    Cma,
}

/// What a task showed.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct Report {
    /// `None` for a species' own work.
    pub(super) operator: Option<Operator>,
    pub(super) gain: f64,
    /// Whether it met another optimum beyond a ridge, and another response that is just as good.
    pub(super) rugged: bool,
    pub(super) tie: bool,
    /// How far above the best a descent from elsewhere ended: zero in the same basin, and less in a better one.
    pub(super) shortfall: Option<f64>,
}
