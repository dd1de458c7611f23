//! The three methods that the paper compares.

mod joint;
mod multi_species;
mod particle;

pub(crate) use joint::Joint;
pub(crate) use multi_species::{Generation, MultiSpecies};
