//! The Gaussian basis of Eq. 11, with its centres on a lattice.

use std::f64::consts::PI;

use peakflock_core::{Grid, Vec2};

use crate::numerics::table::{LANES, Table};

/// `exp(−exponent)`. Tails below rounding error become zero, as their products would be slow subnormals.
pub(crate) fn bell(exponent: f64) -> f64 {
    if exponent < 40.0 { (-exponent).exp() } else { 0.0 }
}

/// Fills `out` with `exp(−(x − centre)² / width²)` for each x of `axis`.
pub(crate) fn sample_bell(out: &mut [f64], axis: impl Iterator<Item = f64>, centre: f64, width: f64) {
    let per_width = width.recip();
    for (out, x) in out.iter_mut().zip(axis) {
        *out = bell(((x - centre) * per_width).powi(2));
    }
}

/// φⱼ(s) = exp(−|s − νⱼ|² / width²), for each centre νⱼ.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Basis {
    pub centres: Grid,
    pub width: f64,
}

impl Basis {
    /// The paper's m.
    pub fn size(&self) -> usize {
        self.centres.point_count()
    }

    /// Writes φ(point), which is an outer product of one bell along each axis.
    pub(crate) fn evaluate(&self, point: Vec2, out: &mut [f64]) {
        let (first, rest) = out[..self.size()].split_at_mut(self.centres.counts[0]);
        sample_bell(first, self.centres.axis(0), point.x, self.width);
        let mut heights = self.centres.axis(1).map(|y| bell(((y - point.y) / self.width).powi(2)));
        let lowest = heights.next().unwrap_or(0.0);
        for (row, height) in rest.chunks_exact_mut(first.len()).zip(heights) {
            row.iter_mut().zip(&*first).for_each(|(out, across)| *out = height * across);
        }
        first.iter_mut().for_each(|across| *across *= lowest);
    }

    /// The field's variance, away from the edges, for weights of unit variance that are correlated by
    /// `exp(−d² / 2 reach²)`. A reach of zero makes them independent.
    pub(crate) fn field_variance(&self, reach: f64) -> f64 {
        let overlap = PI * self.width.powi(2) / self.centres.spacing().product();
        let correlated = overlap.powi(2) * reach.powi(2) / (reach.powi(2) + self.width.powi(2));
        correlated.max((overlap / 2.0).max(0.5))
    }
}

/// An m × m matrix whose entries depend only on the offset between two centres. One lattice row of centres
/// gives every row of it as a contiguous slice.
#[derive(Clone, Debug)]
pub(crate) struct Stationary {
    counts: [usize; 2],
    table: Table,
}

impl Stationary {
    pub(crate) fn new(centres: &Grid, of_squared_distance: impl Fn(f64) -> f64) -> Self {
        let [across, up] = centres.counts;
        let spacing = centres.spacing();
        let by_offset: Vec<f64> = (0..across * up)
            .map(|index| Vec2::new((index % across) as f64, (index / across) as f64).component_mul(&spacing))
            .map(|offset| of_squared_distance(offset.norm_squared()))
            .collect();
        let mut table = Table::zeros(across, (2 * up - 1) * across + LANES);
        for column in 0..across {
            for (shift, entries) in table[column].chunks_exact_mut(across).take(2 * up - 1).enumerate() {
                for (other, entry) in entries.iter_mut().enumerate() {
                    *entry = by_offset[shift.abs_diff(up - 1) * across + other.abs_diff(column)];
                }
            }
        }
        Self { counts: centres.counts, table }
    }

    /// The row of the centre in this lattice column and row. Entries past the m-th mean nothing.
    #[inline(always)]
    pub(crate) fn row(&self, column: usize, row: usize) -> &[f64] {
        &self.table[column][(self.counts[1] - 1 - row) * self.counts[0]..]
    }
}
