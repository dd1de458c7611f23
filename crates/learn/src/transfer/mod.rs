//! `transfer`: species that pass on what they learn. It is a predictor-corrector method with an island model's
//! migration between neighbours.
//!
//! A species starts where its neighbours' bests point (`prediction`, `start`), and corrects that guess with a
//! local optimiser and their curvature (`steps`). Later it tries what they have found since (`migration`), and
//! looks for better basins for as long as that pays (`operators`, `portfolio`). `scheduler` says whose turn it
//! is. If the method places the species, it begins with `multi_start` and spreads by `growth`.

mod comparison;
mod growth;
mod kriging;
mod message;
mod migration;
mod multi_start;
mod operators;
mod population;
mod portfolio;
mod prediction;
mod queue;
mod scheduler;
mod species;
mod start;
mod steps;
mod task;
mod visit;

pub(crate) use message::{Finding, Message};
pub(crate) use multi_start::MultiStart;
pub(crate) use population::heard;
pub(crate) use prediction::expected_loss;
pub(crate) use scheduler::Scheduler;
pub(crate) use species::Species;
pub(crate) use visit::Visit;
