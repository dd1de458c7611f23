//! Wild fixes: the few positions that lie beyond a wide gap from all the others, and lead nowhere.

use peakflock_core::{Vec2, median, quantile};

/// Enough rows to judge what is typical.
const JUDGED_ROWS: usize = 4096;
/// The share of the rows that are taken to be where they say.
const TRUSTED: f64 = 0.9;
/// A gap is wide if it doubles the distance from the middle, and spans this many of the usual steps from row to row.
const GAP_STEPS: f64 = 50.0;
/// Among samples in no order the steps say nothing, and a gap is wide if it multiplies the distance by this.
const GAP_RATIO: f64 = 30.0;
/// A run of this many rows that moves about is a visit to another site.
const VISIT_ROWS: usize = 10;

/// Evenly spaced values from a column of any length.
pub(super) fn thinned<T: Copy>(column: &[T]) -> impl Iterator<Item = T> {
    column.iter().copied().step_by((column.len() / JUDGED_ROWS) | 1)
}

/// The rows of the wild fixes. NaN marks a row without a position.
pub(super) fn find(positions: &[Vec2], is_degrees: bool) -> Option<Vec<usize>> {
    let middle = |axis: usize| median(thinned(positions).map(|at| at[axis]));
    let centre = Vec2::new(middle(0)?, middle(1)?);
    let shrink = centre.y.to_radians().cos();
    let offset = |row: usize| {
        let offset = positions[row] - centre;
        let east = if offset.x.abs() > 180.0 { offset.x - 360_f64.copysign(offset.x) } else { offset.x };
        if is_degrees { Vec2::new(east * shrink, offset.y) } else { offset }
    };
    let rows = (0..positions.len()).step_by((positions.len() / JUDGED_ROWS) | 1);
    let judged = || rows.clone().filter(|&row| !offset(row).sum().is_nan());
    let radius = quantile(judged().map(|row| offset(row).norm()), TRUSTED - 0.05)?;
    let steps = judged().skip(1).map(|row| (offset(row) - offset(row - 1)).norm()).filter(|&step| step > 0.0);
    let step = median(steps)?;
    let is_wide =
        |near: f64, far: f64| near > 0.0 && far - near > (GAP_STEPS * step).clamp(near, GAP_RATIO * near);

    let mut outer: Vec<_> =
        (0..positions.len()).map(|row| offset(row).norm()).filter(|&reach| reach > radius).collect();
    outer.push(radius);
    outer.sort_unstable_by(f64::total_cmp);
    let may_stray = ((1.0 - TRUSTED) * positions.len() as f64).round() as usize;
    let outer = &outer[outer.len().saturating_sub(may_stray + 1)..];
    let edge = outer.windows(2).find(|pair| is_wide(pair[0], pair[1]))?[0];
    let far: Vec<_> = (0..positions.len()).filter(|&row| offset(row).norm() > edge).collect();
    let moves = |run: &[usize]| {
        run.iter().any(|&row| offset(row) != offset(run[0]) && positions[row].product() != 0.0)
    };
    let runs = far.chunk_by(|&a, &b| b <= a + 2 && (offset(a) - offset(b)).norm() < edge);
    Some(runs.filter(|run| run.len() < VISIT_ROWS || !moves(run)).flatten().copied().collect())
}

/// The rows whose time leaps far beyond all the others and straight back, as a receiver's does without a fix.
pub(super) fn in_time(times: &[f64]) -> Option<Vec<usize>> {
    let span = quantile(thinned(times), TRUSTED)? - quantile(thinned(times), 1.0 - TRUSTED)?;
    let leaps = |row: usize, other: usize| span > 0.0 && (times[row] - times[other]).abs() > GAP_RATIO * span;
    let is_wild =
        |&row: &usize| leaps(row, row - 1) && leaps(row, row + 1) && times[row - 1] <= times[row + 1];
    Some((1..times.len() - 1).filter(is_wild).collect())
}
