//! Strategies side by side, on the same seeds.

mod job;
mod measures;
mod outcome;
mod statistics;
mod tables;

pub use job::{Job, compare};
pub use measures::{Case, Claim, Run};
pub use outcome::{Outcome, Summary};
pub use statistics::Statistic;
