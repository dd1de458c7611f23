//! What a finished search gives.

use crate::{Network, Regret};

/// An observation and, if any could be evaluated, the best response found there with its award.
#[derive(Clone, Debug, PartialEq)]
pub struct Sample {
    pub observation: Vec<f64>,
    pub best: Option<(Vec<f64>, f64)>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Learnt {
    pub samples: Vec<Sample>,
    /// How many species' searches came to an end before the budget did.
    pub converged: usize,
    pub network: Network,
    /// Which of the candidate functions the network is, in words.
    pub function: String,
    /// `None` if the budget was too small to measure it.
    pub regret: Option<Regret>,
    /// All of them, including those that chose the function and measured its regret.
    pub evaluations: u64,
    /// Evaluations that gave no number.
    pub failed: u64,
}
