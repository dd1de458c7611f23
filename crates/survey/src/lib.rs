//! Maps of a finished survey, from a handful of readings to millions.
//!
//! With a `[model]` of the user's, a [`Survey`] runs the agents' filter. Without one, it learns a kriging model.
//!
//! # Kriging
//!
//! Ordinary kriging under one or two Matérn layers. The fit is by restricted maximum likelihood, over all the readings
//! up to 320 and over a sample of blocks of 32 neighbours, at every scale, above that. Units and offsets of places,
//! times and values do not change the result, except that a map keeps to one side of zero if all its readings do.
//!
//! | Learnt | How |
//! |---|---|
//! | Length scale, amplitude, noise | Always |
//! | Smoothness | Any ν from 0.1 to 4, or a Gaussian kernel |
//! | A direction in which the field is stretched | As far as the evidence goes, and not from readings along a line |
//! | A second layer, with its own scale, smoothness and direction | If it explains the readings clearly better, as where ripples lie on a channel |
//! | Logarithms | Tried if the values are skewed and not predicted almost exactly as they are; kept if held-out readings are predicted better |
//! | Change over time | If there are times, and change explains the readings better than a sensor that wanders |
//! | How rough each part of the area is | From how well the readings nearby were predicted: about 20 of them, and all those around a wide gap. It scales the intervals there |
//!
//! A changing field is mapped at the last reading's time. If it changes so fast that such a map would forget most of
//! the area, as with a plume crossed once by a car, all times are pooled instead and the output says so.
//!
//! The area is cut into overlapping tiles of up to 96 sites, whose answers are blended, so the map has no steps. Ground
//! that no reading bears on gets the whole survey's level and roughness. Each tile is solved exactly on its 96 nearest
//! sites. Where those do not screen off the rest, as between tracks or in a wide gap, it also takes up to 224 ever
//! larger pools of the readings further out. Readings too close together to tell apart are pooled from the start, which
//! is what keeps dense and repeated positions cheap. Under a Gaussian kernel, the length scale and the mean come from
//! all the readings at once.
//!
//! The mean leaves the range of the readings only where it does so by more than a standard deviation, and then by less
//! than the trend would. So a slope that runs on into unread ground raises no peak.
//!
//! # The stated error
//!
//! Kriging samples 500 places of the map. For each, it holds out the nearest reading and a disc around that, whose
//! radius is twice the place's distance from the readings, so a reading on a lane is also predicted from the lanes
//! beside it. Each miss is divided by the one that the model expected, and their root mean square scales what the model
//! expects at the places.
//!
//! If fewer than 95% of those readings lie in their intervals, every interval is widened until they do. Intervals then
//! grow by the standard error of that check, which is about 3% where the 500 discs are apart and more where they
//! overlap.
//!
//! The filter leaves out a tenth of the rows at a time, so its error is that at places like those read. Both keep the
//! model that was fitted to all the readings.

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
