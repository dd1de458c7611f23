//! Values over a grid, at one byte each.

use base64::{Engine, prelude::BASE64_STANDARD};
use serde::Serialize;

/// The byte for the highest value. The one above it marks a point without a value.
const TOP: f64 = 254.0;

/// Points are in the order of a `Grid`: along x and then up y, ends included.
#[derive(Clone, Serialize)]
pub(crate) struct Image {
    counts: [usize; 2],
    low: f64,
    high: f64,
    bytes: String,
}

impl Image {
    pub(crate) fn new(counts: [usize; 2], values: &[f64]) -> Self {
        let (low, high) = extent(values.iter().copied()).unwrap_or_default();
        let scale = if high > low { TOP / (high - low) } else { 0.0 };
        let level =
            |&value: &f64| if value.is_finite() { ((value - low) * scale + 0.5) as u8 } else { u8::MAX };
        let bytes = BASE64_STANDARD.encode(values.iter().map(level).collect::<Vec<_>>());
        Self { counts, low, high, bytes }
    }

    /// The standard deviations of these variances.
    pub(crate) fn of_deviation(counts: [usize; 2], variances: &[f64]) -> Self {
        Self::new(counts, &variances.iter().map(|variance| variance.abs().sqrt()).collect::<Vec<_>>())
    }
}

/// The least and the greatest finite value.
fn extent(values: impl Iterator<Item = f64>) -> Option<(f64, f64)> {
    let mut low = f64::INFINITY;
    let mut high = f64::NEG_INFINITY;
    for value in values.filter(|value| value.is_finite()) {
        // Comparisons vectorise, where `min` and `max` pay for their handling of NaN.
        low = if value < low { value } else { low };
        high = if value > high { value } else { high };
    }
    (low <= high).then_some((low, high))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_span_the_bytes_and_gaps_are_marked() {
        let image = Image::new([2, 2], &[-1.0, f64::NAN, 0.0, 3.0]);
        assert_eq!((image.low, image.high), (-1.0, 3.0));
        assert_eq!(BASE64_STANDARD.decode(image.bytes).unwrap(), [0, 255, 64, 254]);
    }
}
