//! Maps of a finished survey, from a handful of readings to millions.
//!
//! With a `[model]` of the user's, a [`Survey`] runs the agents' filter. Without one, it learns a kriging model.

mod belief;
mod filtered;
mod kriging;
mod peak;
mod places;
mod sites;
mod surface;
mod survey;
mod validation;

pub use belief::Belief;
pub use filtered::FilterModel;
pub use kriging::{KrigingModel, LayerModel, interpolate};
use peakflock_core::Vec2;
pub use surface::Surface;
pub use survey::{Method, Survey};
pub use validation::Validation;

/// At least one reading, in a frame where distances mean the same in every direction. All numbers are finite.
#[derive(Clone, Copy)]
pub struct Readings<'a> {
    pub positions: &'a [Vec2],
    pub values: &'a [f64],
    pub times: Option<&'a [f64]>,
    /// Whose reading each is, numbered from zero. `None` if they are all of one sensor.
    pub sensors: Option<&'a [u32]>,
}

/// What is known of the sensors. The rest is learnt from the readings.
#[derive(Clone, Copy, Debug, Default)]
pub struct DataSheet {
    pub noise_sd: Option<f64>,
    /// The time constant of a first-order lag, in the unit of the readings' times.
    pub lag: Option<f64>,
    /// How far each sensor's own steady offset may be from zero.
    pub offset_sd: Option<f64>,
    /// What readings are rounded to.
    pub step: Option<f64>,
}

impl DataSheet {
    /// The noise that is stated, with that of rounding.
    fn whole_noise_sd(&self) -> Option<f64> {
        self.noise_sd.map(|sd| sd.hypot(self.step.unwrap_or(0.0) / 12_f64.sqrt()))
    }
}

/// The least and the greatest.
fn range(values: &[f64]) -> [f64; 2] {
    values
        .iter()
        .fold([f64::MAX, f64::MIN], |[least, greatest], &value| [least.min(value), greatest.max(value)])
}

/// A number in [0, 1) for each row. Steps of the golden ratio spread evenly, and fall in with no pattern in the rows.
fn scattered(row: usize) -> f64 {
    (row as f64 * 0.618_033_988_749_895).fract()
}
