//! The symmetric covariance P, of which only the lower half is stored and worked on.

use peakflock_core::Grid;
use pulp::Simd;

use crate::{
    basis::Stationary,
    numerics::simd::{add_inner_products, add_product, add_weighted, blend},
    numerics::table::{LANES, Table, View, ViewMut, padded},
};

/// Panels of `LANES` rows, each as wide as the end of its square on the diagonal. Padding stays zero.
#[derive(Clone, Debug)]
pub(crate) struct Covariance {
    counts: [usize; 2],
    size: usize,
    panels: Table,
}

/// Where the panel that begins at row `first` is stored.
#[inline(always)]
fn panel_start(first: usize) -> usize {
    first * (first + LANES) / 2
}

/// Where row `index` is stored.
#[inline(always)]
fn row_span(index: usize) -> std::ops::Range<usize> {
    let first = index / LANES * LANES;
    let start = panel_start(first) + (index - first) * (first + LANES);
    start..start + first + LANES
}

impl Covariance {
    pub(crate) fn zeros(centres: &Grid) -> Self {
        let size = centres.point_count();
        Self { counts: centres.counts, size, panels: Table::zeros(1, panel_start(padded(size))) }
    }

    /// P ← keep · P + weight · shape.
    pub(crate) fn blend(&mut self, keep: f64, weight: f64, shape: &Stationary) {
        blend_rows(self, [keep, weight], shape);
    }

    /// out += vectors · P, for the first `count` rows of each.
    pub(crate) fn multiply(&self, vectors: &Table, count: usize, out: &mut Table) {
        for first in (0..self.size).step_by(LANES) {
            let panel = View { values: &self.panels.values()[panel_start(first)..], stride: first + LANES };
            add_product(out.at_mut(0, 0), vectors.at(0, first), panel, [count, LANES, first + LANES]);
            add_inner_products(out.at_mut(0, first), vectors.at(0, 0), panel, [count, first, LANES]);
        }
    }

    /// P ← P − Uᵀ U, where U is the first `count` rows of `factors`. `scratch` is overwritten.
    pub(crate) fn downdate(&mut self, factors: &Table, count: usize, scratch: &mut Table) {
        scratch.reset(LANES, count);
        // Backwards, because `multiply` has just left the last panels in the cache.
        for first in (0..self.size).step_by(LANES).rev() {
            let ViewMut { values: transposed, stride } = scratch.at_mut(0, 0);
            for k in 0..count {
                for (row, factor) in factors[k][first..first + LANES].iter().enumerate() {
                    transposed[row * stride + k] = -factor;
                }
            }
            let values = &mut self.panels.values_mut()[panel_start(first)..];
            let panel = ViewMut { values, stride: first + LANES };
            add_product(panel, scratch.at(0, 0), factors.at(0, 0), [LANES, count, first + LANES]);
        }
    }

    /// Sums Pᵢⱼ · overlapᵢⱼ into `midpoints`, at the index of (νᵢ + νⱼ)/2 on the half-step lattice.
    pub(crate) fn fold(&self, overlap: &Stationary, scratch: &mut Table, midpoints: &mut Table) {
        let [across, up] = self.counts;
        // First by the lattice column of i, so that each row of P is one run of whole vectors.
        scratch.reset(across, (2 * up - 1) * across + LANES);
        fold_rows(self, overlap, scratch);
        midpoints.reset(2 * up - 1, 2 * across - 1);
        for column in 0..across {
            for (row, sums) in scratch[column].chunks_exact(across).take(2 * up - 1).enumerate() {
                midpoints[row][column..].iter_mut().zip(sums).for_each(|(out, sum)| *out += sum);
            }
        }
    }

    /// Whether every entry is finite, the twice-stored ones agree, and no variance is below `−tolerance`.
    pub(crate) fn is_sound(&self, tolerance: f64) -> bool {
        let values = self.panels.values();
        let entry = |row: usize, column: usize| values[row_span(row).start + column];
        values.iter().fold(true, |finite, value| finite & value.is_finite())
            && (0..self.size).all(|row| {
                entry(row, row) >= -tolerance
                    && (row / LANES * LANES..row).all(|column| entry(row, column) == entry(column, row))
            })
    }
}

#[pulp::with_simd(blend_rows = pulp::Arch::new())]
#[inline(always)]
fn blend_rows_with<'a, S: Simd>(
    simd: S,
    covariance: &'a mut Covariance,
    by: [f64; 2],
    shape: &'a Stationary,
) {
    let Covariance { counts: [across, up], size, panels } = covariance;
    let values = panels.values_mut();
    for row in 0..*up {
        for column in 0..*across {
            let entries = &mut values[row_span(row * *across + column)];
            blend(simd, entries, by[0], by[1], shape.row(column, row));
            if entries.len() > *size {
                entries[*size..].fill(0.0);
            }
        }
    }
}

#[pulp::with_simd(fold_rows = pulp::Arch::new())]
#[inline(always)]
fn fold_rows_with<'a, S: Simd>(
    simd: S,
    covariance: &'a Covariance,
    overlap: &'a Stationary,
    sums: &'a mut Table,
) {
    let [across, up] = covariance.counts;
    for column in 0..across {
        let sums = &mut sums[column];
        for row in 0..up {
            let entries = &covariance.panels.values()[row_span(row * across + column)];
            let weights = overlap.row(column, row);
            let out = &mut sums[row * across..];
            // Entries left of the diagonal square stand for their mirror images too.
            let square = entries.len() - LANES;
            add_weighted(simd, out, 2.0, &entries[..square], weights);
            add_weighted(simd, &mut out[square..], 1.0, &entries[square..], &weights[square..]);
        }
    }
}
