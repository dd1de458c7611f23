//! A Cholesky factor, worked out eight rows or right-hand sides at a time. nalgebra takes one number at a time, and that
//! was half of the learner's own time. The order of every sum is nalgebra's, so all processors round alike.

use std::array::from_fn;

use nalgebra::DMatrix;
use peakflock_gp::vectorised;

const LANES: usize = 8;
type Lanes = [f64; LANES];

/// The L of L Lᵀ.
pub struct Factor {
    size: usize,
    /// For each eight rows, their entries in each column. Those above the diagonal mean nothing.
    panels: Vec<Lanes>,
}

impl Factor {
    /// Reads only the lower triangle. `None` unless the matrix is positive definite.
    pub fn new(matrix: &DMatrix<f64>) -> Option<Self> {
        let size = matrix.nrows();
        let mut panels = vec![[0.0; LANES]; size * size.div_ceil(LANES)];
        for (column, entries) in matrix.as_slice().chunks(size.max(1)).enumerate() {
            for (row, &entry) in entries.iter().enumerate().skip(column) {
                panels[row / LANES * size + column][row % LANES] = entry;
            }
        }
        let mut factor = Self { size, panels };
        vectorised(
            #[inline(always)]
            || {
                for column in 0..size {
                    factor.eliminate(column)?;
                }
                Some(factor)
            },
        )
    }

    /// Turns a column of the matrix into that of L, once the earlier ones are.
    #[inline(always)]
    fn eliminate(&mut self, column: usize) -> Option<()> {
        let lane = column % LANES;
        let (own, below) = self.panels[column / LANES * self.size..].split_at_mut(self.size);
        let left = less_products(own[column], &own[..column], lane, own);
        let pivot = Some(left[lane].sqrt()).filter(|&pivot| pivot > 0.0)?;
        own[column] = divided(left, pivot);
        own[column][lane] = pivot;
        for panel in below.chunks_exact_mut(self.size) {
            panel[column] = divided(less_products(panel[column], &own[..column], lane, panel), pivot);
        }
        Some(())
    }

    pub fn half_log_determinant(&self) -> f64 {
        (0..self.size).map(|index| self.pivot(index).ln()).sum()
    }

    /// L⁻¹ `values`.
    pub fn whiten(&self, values: DMatrix<f64>) -> DMatrix<f64> {
        by_lanes(values, |rows| self.forwards(rows))
    }

    /// (L Lᵀ)⁻¹ `values`.
    pub(crate) fn solve(&self, values: DMatrix<f64>) -> DMatrix<f64> {
        by_lanes(self.whiten(values), |rows| self.backwards(rows))
    }

    pub(crate) fn inverse(&self) -> DMatrix<f64> {
        self.solve(DMatrix::identity(self.size, self.size))
    }

    /// The diagonal of the inverse, at a fraction of the cost of the whole.
    pub(crate) fn inverse_diagonal(&self) -> Vec<f64> {
        let root = self.whiten(DMatrix::identity(self.size, self.size));
        root.column_iter().map(|column| column.iter().map(|entry| entry * entry).sum()).collect()
    }

    fn forwards(&self, rows: &mut [Lanes]) {
        let first = rows.iter().take_while(|row| **row == [0.0; LANES]).count();
        vectorised(
            #[inline(always)]
            || {
                for row in first..self.size {
                    let panel = &self.panels[row / LANES * self.size..][first..row];
                    let left = less_products(rows[row], panel, row % LANES, &rows[first..]);
                    rows[row] = divided(left, self.pivot(row));
                }
            },
        );
    }

    fn backwards(&self, rows: &mut [Lanes]) {
        let mut column = vec![[0.0; LANES]; self.size.div_ceil(LANES)];
        vectorised(
            #[inline(always)]
            || {
                for row in (0..self.size).rev() {
                    for (panel, entries) in column.iter_mut().enumerate().skip(row / LANES) {
                        *entries = self.panels[panel * self.size + row];
                    }
                    let known = dot(&column.as_flattened()[row + 1..self.size], &rows[row + 1..]);
                    rows[row] = divided(plus(rows[row], -1.0, known), self.pivot(row));
                }
            },
        );
    }

    #[inline(always)]
    fn pivot(&self, row: usize) -> f64 {
        self.panels[row / LANES * self.size + row][row % LANES]
    }
}

// These are plain loops, since a closure that is not inlined loses the wide vectors.

#[inline(always)]
fn plus(mut sum: Lanes, weight: f64, term: Lanes) -> Lanes {
    for lane in 0..LANES {
        sum[lane] += weight * term[lane];
    }
    sum
}

#[inline(always)]
fn divided(mut lanes: Lanes, divisor: f64) -> Lanes {
    for entry in &mut lanes {
        *entry /= divisor;
    }
    lanes
}

/// `left`, less the `terms` weighted by one `lane` of the `weights`.
#[inline(always)]
fn less_products(mut left: Lanes, weights: &[Lanes], lane: usize, terms: &[Lanes]) -> Lanes {
    for (weights, &term) in weights.iter().zip(terms) {
        left = plus(left, -weights[lane], term);
    }
    left
}

/// Keeps eight running sums, which need not wait for each other.
#[inline(always)]
fn dot(weights: &[f64], terms: &[Lanes]) -> Lanes {
    let (weights, last_weights) = weights.as_chunks::<8>();
    let (terms, last_terms) = terms.as_chunks::<8>();
    let mut sums = [[0.0; LANES]; 8];
    for (weights, terms) in weights.iter().zip(terms) {
        for at in 0..8 {
            sums[at] = plus(sums[at], weights[at], terms[at]);
        }
    }
    let mut total = [0.0; LANES];
    for at in 0..4 {
        total = plus(total, 1.0, plus(sums[at], 1.0, sums[at + 4]));
    }
    for (&weight, &term) in last_weights.iter().zip(last_terms) {
        total = plus(total, weight, term);
    }
    total
}

/// Lets `work` change eight columns at a time, which it gets as rows.
fn by_lanes(mut values: DMatrix<f64>, work: impl Fn(&mut [Lanes])) -> DMatrix<f64> {
    let size = values.nrows();
    for columns in values.as_mut_slice().chunks_mut(LANES * size.max(1)) {
        let row = |row: usize| from_fn(|lane| columns.get(lane * size + row).copied().unwrap_or(0.0));
        let mut rows: Vec<Lanes> = (0..size).map(row).collect();
        work(&mut rows);
        for (lane, column) in columns.chunks_exact_mut(size).enumerate() {
            column.iter_mut().zip(&rows).for_each(|(entry, row)| *entry = row[lane]);
        }
    }
    values
}

#[cfg(test)]
mod tests {
    use nalgebra::DVector;

    use super::*;

    #[test]
    fn it_agrees_with_nalgebra_at_every_size() {
        for size in 1..40 {
            let matrix =
                DMatrix::from_fn(size, size, |i, j| 0.6_f64.powi(i.abs_diff(j) as i32) + (i * j) as f64);
            let ours = Factor::new(&matrix.lower_triangle()).unwrap();
            let theirs = matrix.clone().cholesky().unwrap();
            assert_eq!(ours.inverse(), theirs.inverse());
            assert!((2.0 * ours.half_log_determinant() - theirs.ln_determinant()).abs() < 1e-9);
            assert!((DVector::from(ours.inverse_diagonal()) - theirs.inverse().diagonal()).amax() < 1e-9);
            assert!(Factor::new(&-matrix).is_none());
        }
    }
}
