//! Strategies side by side, on the same seeds.

mod job;
mod measures;
mod report;
mod statistics;
mod tables;

pub use job::{Job, Task, compare, compare_watched};
pub use measures::{Case, Claim, Outcome, Run, Summary};
pub use statistics::Statistic;
