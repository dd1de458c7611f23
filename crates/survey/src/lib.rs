//! Maps of a finished survey, from a handful of readings to millions.
//!
//! With a `[model]` of the user's, a [`Survey`] runs the agents' filter. Without one, it learns a kriging model.

mod filtered;
mod kriging;
mod peak;
mod survey;
mod validation;

pub use filtered::FilterModel;
pub use kriging::{KrigingModel, Smoothness, interpolate};
use peakflock_core::Vec2;
pub use survey::{Method, Survey};
pub use validation::Validation;

/// At least one reading, in a frame where distances mean the same in every direction. All numbers are finite.
#[derive(Clone, Copy)]
pub struct Readings<'a> {
    pub positions: &'a [Vec2],
    pub values: &'a [f64],
    pub times: Option<&'a [f64]>,
}

/// A number in [0, 1) for each row. Steps of the golden ratio spread evenly, and fall in with no pattern in the rows.
fn scattered(row: usize) -> f64 {
    (row as f64 * 0.618_033_988_749_895).fract()
}
