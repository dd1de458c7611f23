//! A field's highest and lowest values over the places that agents may be.

use peakflock_core::{Grid, Peak, Region};

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Extremes {
    pub(crate) peak: Peak,
    pub(crate) lowest: Peak,
}

impl Extremes {
    pub(crate) fn range(&self) -> f64 {
        self.peak.value - self.lowest.value
    }
}

/// 0 at a free point and NaN at a blocked one, so that sums and comparisons skip the blocked.
pub(super) fn blank_map(region: &Region, grid: &Grid) -> Vec<f64> {
    grid.points().map(|point| if region.is_free(point) { 0.0 } else { f64::NAN }).collect()
}
