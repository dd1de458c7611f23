//! Values over a grid, at one byte each.

use base64::{Engine, prelude::BASE64_STANDARD};
use serde::Serialize;

use crate::bend::{Bend, Distribution, extent};

/// The byte for the highest value. The one above it marks a point without a value.
const TOP: f64 = 254.0;

/// Points are in the order of a `Grid`: along x and then up y, ends included.
#[derive(Clone, Serialize)]
pub(crate) struct Image {
    counts: [usize; 2],
    low: f64,
    high: f64,
    /// How the bytes are spaced between the two, if not evenly. The page spaces its colours in the same way.
    #[serde(skip_serializing_if = "Option::is_none")]
    bend: Option<Bend>,
    bytes: String,
}

impl Image {
    pub(crate) fn new(counts: [usize; 2], values: &[f64], bend: Option<Bend>) -> Self {
        let [low, high] = extent(values).unwrap_or_default();
        let bent = |value| bend.map_or(value, |bend| bend.apply(value));
        let start = bent(low);
        let scale = if high > low { TOP / (bent(high) - start) } else { 0.0 };
        let level = |&value: &f64| {
            if value.is_finite() { ((bent(value) - start) * scale + 0.5) as u8 } else { u8::MAX }
        };
        let bytes = BASE64_STANDARD.encode(values.iter().map(level).collect::<Vec<_>>());
        Self { counts, low, high, bend, bytes }
    }

    /// The standard deviations of these variances.
    pub(crate) fn of_deviation(counts: [usize; 2], variances: &[f64]) -> Self {
        let deviations: Vec<_> = variances.iter().map(|variance| variance.abs().sqrt()).collect();
        let bend = Distribution::of(&deviations).and_then(|all| all.down_to_zero().bend(0.0));
        Self::new(counts, &deviations, bend)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_span_the_bytes_and_gaps_are_marked() {
        let image = Image::new([2, 2], &[-1.0, f64::NAN, 0.0, 3.0], None);
        assert_eq!((image.low, image.high), (-1.0, 3.0));
        assert_eq!(BASE64_STANDARD.decode(image.bytes).unwrap(), [0, 255, 64, 254]);
    }

    #[test]
    fn a_spike_leaves_levels_for_the_rest() {
        let mut values: Vec<_> = (0..100).map(f64::from).collect();
        values[99] = 50_000.0;
        let image = Image::new([10, 10], &values, Distribution::of(&values).unwrap().bend(0.0));
        let levels = BASE64_STANDARD.decode(image.bytes).unwrap();
        assert!(levels.is_sorted() && levels[0] == 0 && levels[98] > 30 && levels[99] == 254, "{levels:?}");
    }
}
