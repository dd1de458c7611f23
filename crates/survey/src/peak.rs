//! The highest point of a map, found more finely than its grid.

use peakflock_core::{Maps, Peak, Region, Vec2};

use crate::{Posterior, Readings};

/// A narrow peak can fall between grid points, so the places of this many of the highest readings are tried too.
const HIGH_READINGS: usize = 32;
const REFINEMENTS: usize = 5;

/// The highest mean in the free part of the region, with its variance. `None` if no part that was tried is free.
pub fn highest_point(
    posterior: &dyn Posterior,
    maps: &Maps,
    region: &Region,
    readings: Readings,
) -> Option<(Peak, f64)> {
    let highest = |points: Vec<Vec2>, beliefs: Vec<(f64, f64)>| {
        let peaks = points
            .into_iter()
            .zip(beliefs)
            .map(|(point, (mean, variance))| (Peak::new(point, mean), variance));
        peaks.rev().max_by(|a, b| a.0.value.total_cmp(&b.0.value))
    };
    let tried = |points: Vec<Vec2>| {
        let free: Vec<_> = points.into_iter().filter(|&point| region.is_free(point)).collect();
        let beliefs = posterior.at(&free);
        highest(free, beliefs)
    };
    let mut rows: Vec<_> = (0..readings.values.len()).collect();
    let count = HIGH_READINGS.min(rows.len());
    rows.select_nth_unstable_by(count - 1, |&a, &b| readings.values[b].total_cmp(&readings.values[a]));
    let mut candidates: Vec<_> = rows[..count].iter().map(|&row| readings.positions[row]).collect();
    let on_grid = maps.grid.points().zip(&maps.mean).filter(|(point, _)| region.is_free(*point));
    candidates.extend(on_grid.max_by(|a, b| a.1.total_cmp(b.1)).map(|(point, _)| point));

    let (mut best, mut step) = (tried(candidates)?, maps.grid.spacing());
    for _ in 0..REFINEMENTS {
        step /= 3.0;
        let offsets = [0.0, -1.0, 1.0, -2.0, 2.0];
        let around = offsets.into_iter().flat_map(|x| offsets.map(|y| Vec2::new(x, y).component_mul(&step)));
        best = tried(around.map(|offset| region.bounds.clamp(best.0.position() + offset)).collect())?;
    }
    Some(best)
}
