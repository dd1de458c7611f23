//! Maps of a finished survey, from a handful of readings to millions.

mod kriging;
mod peak;
mod validation;

pub use kriging::Kriging as Survey;
pub use kriging::{Fitted, Kriging, Shape, interpolate};
pub use peak::highest_point;
use peakflock_core::Vec2;
pub use validation::Validation;

/// At least one reading, in a frame where distances mean the same in every direction. All numbers are finite.
#[derive(Clone, Copy)]
pub struct Readings<'a> {
    pub positions: &'a [Vec2],
    pub values: &'a [f64],
    pub times: Option<&'a [f64]>,
}

/// What a survey says of the noise-free field.
pub trait Posterior {
    /// The mean and the variance at each point.
    fn at(&self, points: &[Vec2]) -> Vec<(f64, f64)>;
}
