//! How far each place is from any reading.
//!
//! A model learnt from the ground covered so far can be sure of the rest, and wrong. This map needs no model.

use peakflock_core::{Grid, Vec2};

/// The reach of one reading, as a share of the region's size.
const RADIUS: f64 = 0.12;
/// The share of that within which a place counts as wholly seen.
const SEEN: f64 = 0.2;

#[derive(Clone, Debug)]
pub(crate) struct Unseen {
    grid: Grid,
    radius: f64,
    /// For each cell: 0 close to a reading, rising with the square of distance to 1 at `radius` and beyond.
    pub(crate) shares: Vec<f64>,
}

impl Unseen {
    pub(crate) fn new(grid: Grid) -> Self {
        Self { grid, radius: RADIUS * grid.bounds.scale(), shares: vec![1.0; grid.point_count()] }
    }

    pub(crate) fn mark(&mut self, position: Vec2) {
        let columns = self.grid.counts[0];
        let steps = self.grid.spacing() / self.radius;
        if self.shares[self.grid.nearest(position)] == 0.0 {
            return;
        }
        let centre = (position - self.grid.bounds.min) / self.radius;
        let [across, up] = [0, 1].map(|axis| {
            let index = |reach: f64| {
                (((centre[axis] + reach) / steps[axis]).ceil() as usize).min(self.grid.counts[axis])
            };
            index(-1.0)..index(1.0)
        });
        for row in up {
            let height = (row as f64 * steps.y - centre.y).powi(2) - SEEN.powi(2);
            for (column, share) in
                (across.start as u32..).zip(&mut self.shares[row * columns..][across.clone()])
            {
                *share = share.min(height + (f64::from(column) * steps.x - centre.x).powi(2)).max(0.0);
            }
        }
    }
}
