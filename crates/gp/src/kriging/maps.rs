//! Whole maps, from patches that overlap and fade into each other, so that none shows its outline.

use std::array::from_fn;

use peakflock_core::{Bounds, Grid, Maps, Vec2};

use super::{Kriging, MAP_PLACES};

/// The points of the grid along each side of a patch, and from one patch to the next. A step of 5 costs what patches of
/// 4 that did not overlap would.
const SIDE: usize = MAP_PLACES.isqrt();
const STEP: usize = 5;
/// How far the first patch begins before the grid.
const RIM: usize = (SIDE - STEP).div_ceil(2);

impl Kriging {
    /// The posterior over any grid, worked out afresh.
    pub(crate) fn maps(&self, grid: &Grid, now: f64) -> Maps {
        let [columns, rows] = grid.counts;
        let cell_at = |column: usize, row: usize| {
            row.saturating_sub(RIM).min(rows - 1) * columns + column.saturating_sub(RIM).min(columns - 1)
        };
        let tent = |index: usize| (index + 1).min(SIDE - index) as f64;
        let mut sums = vec![[0.0; 3]; grid.point_count()];
        for (bottom, left) in (0..rows)
            .step_by(STEP)
            .flat_map(|row| (0..columns).step_by(STEP).map(move |column| (row, column)))
        {
            let cells: [usize; SIDE * SIDE] = from_fn(|k| cell_at(left + k % SIDE, bottom + k / SIDE));
            let [min, max] =
                [RIM, SIDE - 1 - RIM].map(|inset| grid.point(cell_at(left + inset, bottom + inset)));
            let core = Bounds { min, max };
            let positions =
                from_fn(|k| cells.get(k).map_or(core.at(Vec2::repeat(0.5)), |&cell| grid.point(cell)));
            for (k, (cell, prediction)) in cells.into_iter().zip(self.map(&positions, core, now)).enumerate()
            {
                let weight = tent(k % SIDE) * tent(k / SIDE);
                let [total, mean, variance] = &mut sums[cell];
                *total += weight;
                *mean += weight * prediction.mean;
                *variance += weight * prediction.variance;
            }
        }
        let [mean, variance] = [1, 2].map(|part| sums.iter().map(|sum| sum[part] / sum[0]).collect());
        Maps::normal(*grid, mean, variance)
    }
}
