//! `transfer`: species that pass on what they learn.
//!
//! Species wake from coarse to fine (`flock`). Each starts where its neighbours' bests and slopes point
//! (`transport`), and closes in with the curvature that they lend it (`descent`). It finds out what kind of
//! award it faces (`terrain`), and turns to ranks where derivatives fail (`evolution`) or to regression under
//! noise (`survey`). Some species then look for better basins, for as long as that pays (`campaign`).

mod campaign;
mod contest;
mod curvature;
mod descent;
mod evolution;
mod excursion;
mod flock;
mod geometry;
mod job;
mod kriging;
mod listening;
mod member;
mod noise;
mod note;
mod probes;
mod queue;
mod regression;
mod species;
mod survey;
mod terrain;
mod transport;
mod waking;

pub(crate) use flock::{Flock, heard};
pub(crate) use geometry::latin_hypercube;
pub(crate) use note::Note;
pub(crate) use species::{Species, Visit};

type Matrix = nalgebra::DMatrix<f64>;

/// Responses that differ by less than this in every coordinate count as the same basin.
const SAME_BASIN: f64 = 0.02;
