//! What a comparison found.

use serde::Serialize;

use super::{Case, Run};

pub(super) const FORMAT: u32 = 1;

pub struct Outcome {
    pub summary: Summary,
    /// For each case, one run for each seed.
    pub runs: Vec<Vec<Run>>,
}

/// What `summary.json` holds, as the manual describes it.
#[derive(Serialize)]
pub struct Summary {
    pub format: u32,
    pub field: String,
    pub first_seed: u64,
    pub seeds: u32,
    /// The swept key.
    pub sweep: Option<String>,
    pub cases: Vec<Case>,
}
