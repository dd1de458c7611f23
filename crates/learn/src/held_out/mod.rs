//! From samples to a function, judged by the award at observations where no species searched.
//!
//! If optima lie beside responses that fail, `constraint` first finds how to keep clear of them. `selection`
//! fits several candidate functions, some of them `adjusted` or with a `lean`, and keeps the one with the best
//! award. `regret` then searches afresh from that function's responses, to measure what it leaves to gain.
//! `validation` runs these steps in turn.

mod adjusted;
mod constraint;
mod lean;
mod regret;
mod samples;
mod selection;
mod steps;
mod validation;

pub(crate) use lean::Lean;
pub use regret::Regret;
pub(crate) use steps::HeldOutWork;
pub(crate) use validation::{Validation, reserve};
