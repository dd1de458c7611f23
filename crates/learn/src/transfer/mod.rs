//! `transfer`: species that pass on what they learn. It is a predictor-corrector method with an island model's
//! migration between neighbours.
//!
//! A species starts where its neighbours' bests point (`prediction`, `start`), and corrects that guess with a
//! local optimiser and their Hessian (`steps`, `averaging`). Later it tries what they have found since
//! (`migration`), and looks for better basins while that pays (`operators`, `portfolio`). `scheduler` says whose
//! turn it is, and `growth` where the method places species.

mod averaging;
mod growth;
mod kriging;
mod member;
mod message;
mod migration;
mod operators;
mod portfolio;
mod prediction;
mod scheduler;
mod species;
mod start;
mod steps;
mod task;
mod visit;

pub(crate) use message::{Finding, Message, heard};
pub(crate) use prediction::expected_loss;
pub(crate) use scheduler::Scheduler;
pub(crate) use species::Species;
pub(crate) use visit::Visit;
