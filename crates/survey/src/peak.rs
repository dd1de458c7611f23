//! The highest point of a map, found more finely than its grid.

use peakflock_core::{Maps, Peak, Region, Vec2};

use crate::Readings;

/// A narrow peak can fall between grid points, so the places of this many of the highest readings are tried too.
const HIGH_READINGS: usize = 32;
const REFINEMENTS: usize = 5;

/// The free point where the mean, less `caution` standard deviations, is highest; with its variance.
pub(crate) fn highest_point(
    posterior: impl Fn(&[Vec2]) -> Vec<(f64, f64)>,
    caution: f64,
    maps: &Maps,
    region: &Region,
    readings: Readings,
) -> Option<(Peak, f64)> {
    let worth = |(mean, variance): (f64, f64)| mean - caution * variance.max(0.0).sqrt();
    let best_of = |points: Vec<Vec2>| {
        let free: Vec<_> = points.into_iter().filter(|&point| region.is_free(point)).collect();
        let beliefs = posterior(&free);
        free.into_iter().zip(beliefs).rev().max_by(|a, b| worth(a.1).total_cmp(&worth(b.1)))
    };
    let mut rows: Vec<_> = (0..readings.values.len()).collect();
    let count = HIGH_READINGS.min(rows.len());
    rows.select_nth_unstable_by(count - 1, |&a, &b| readings.values[b].total_cmp(&readings.values[a]));
    let mut candidates: Vec<_> = rows[..count].iter().map(|&row| readings.positions[row]).collect();
    let worths = maps.mean.iter().zip(&maps.variance).map(|(&mean, &variance)| worth((mean, variance)));
    let on_grid = maps.grid.points().zip(worths).filter(|(point, _)| region.is_free(*point));
    candidates.extend(on_grid.max_by(|a, b| a.1.total_cmp(&b.1)).map(|(point, _)| point));

    let mut best = best_of(candidates)?;
    let mut step = maps.grid.spacing();
    for _ in 0..REFINEMENTS {
        step /= 3.0;
        let offsets = [0.0, -1.0, 1.0, -2.0, 2.0];
        let around = offsets.into_iter().flat_map(|x| offsets.map(|y| Vec2::new(x, y).component_mul(&step)));
        best = best_of(around.map(|offset| region.bounds.clamp(best.0 + offset)).collect())?;
    }
    let (position, (mean, variance)) = best;
    Some((Peak::new(position, mean), variance))
}
