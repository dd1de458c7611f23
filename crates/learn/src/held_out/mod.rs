//! From samples to a function, judged by the award at observations where no species searched.
//!
//! If optima lie beside responses that fail, `constraint` first finds how to keep clear of them. `selection`
//! fits several candidate functions and keeps the one with the best award. `regret` then searches afresh from
//! that function's responses, to measure what it leaves to gain. `validation` runs these steps in turn.

mod constraint;
mod regret;
mod samples;
mod selection;
mod steps;
mod validation;

pub use regret::Regret;
pub(crate) use steps::HeldOutWork;
pub(crate) use validation::{Validation, reserve};
