//! The highest point of a map, found more finely than its grid.

use peakflock_core::{Maps, Region, Vec2, Z_95};

use crate::{Belief, Readings};

/// A narrow peak can fall between grid points, so the places of this many of the highest readings are tried too.
const HIGH_READINGS: usize = 32;
const REFINEMENTS: usize = 5;

/// The free point where the mean times `sign`, less `caution` standard deviations, is highest. A skewed belief's
/// deviation is read off the near side of its interval, since doubt about how high a place is does not make it low.
pub(crate) fn highest_point(
    posterior: impl Fn(&[Vec2]) -> Vec<Belief>,
    [sign, caution]: [f64; 2],
    maps: &Maps,
    region: &Region,
    readings: Readings,
) -> Option<(Vec2, Belief)> {
    let worth = |mean: f64, [low, high]: [f64; 2]| {
        let least = (sign * low).min(sign * high);
        sign * mean - caution * (sign * mean - least) / Z_95
    };
    let best_of = |points: Vec<Vec2>| {
        let free: Vec<_> = points.into_iter().filter(|&point| region.is_free(point)).collect();
        let beliefs = posterior(&free);
        let worth = |(_, belief): &(Vec2, Belief)| worth(belief.mean, belief.interval);
        free.into_iter().zip(beliefs).rev().max_by(|a, b| worth(a).total_cmp(&worth(b)))
    };
    let mut rows: Vec<_> = (0..readings.values.len()).collect();
    let count = HIGH_READINGS.min(rows.len());
    let height = |row: usize| sign * readings.values[row];
    rows.select_nth_unstable_by(count - 1, |&a, &b| height(b).total_cmp(&height(a)));
    let mut candidates: Vec<_> = rows[..count].iter().map(|&row| readings.positions[row]).collect();
    let worths =
        maps.mean.iter().zip(maps.intervals.iter().flatten()).map(|(&mean, &interval)| worth(mean, interval));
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
    Some(best)
}
