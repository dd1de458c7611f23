//! Scoring every cell of the map.

use peakflock_core::Maps;
use peakflock_gp::vectorised;

use crate::terrain::Terrain;

/// Writes `score(mean, variance, extra)` plus the terrain's bias for each cell, where `extras` is any other map.
/// Scores should be of order 1.
#[inline(always)]
pub(crate) fn score_cells(
    maps: &Maps,
    extras: &[f64],
    terrain: &Terrain,
    out: &mut [f64],
    score: impl Fn(f64, f64, f64) -> f64,
) {
    vectorised(
        #[inline(always)]
        move || {
            let count = out.len();
            let mean = &maps.mean[..count];
            let variance = &maps.variance[..count];
            let extras = &extras[..count];
            let bias = &terrain.bias[..count];
            for cell in 0..count {
                out[cell] = score(mean[cell], variance[cell], extras[cell]) + bias[cell];
            }
        },
    );
}
