//! A Cholesky factor, built and applied 16 rows at a time with the processor's widest vectors.

use std::{
    array::from_fn,
    ops::{Deref, DerefMut, Range},
};

use pulp::{Arch, Simd, WithSimd};

/// The rows that are worked on side by side, as a panel.
pub(super) const LANES: usize = 16;
/// The columns that are worked on together. With two vectors of each, their sums fill half the registers of AVX2.
const GROUP: usize = 4;
/// Keeps the factor real when nothing is added to the diagonal.
const JITTER: f64 = 1e-11;

/// One column of a panel. It is aligned so that no vector straddles two cache lines.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
pub(super) struct Lanes(pub(super) [f64; LANES]);

impl Deref for Lanes {
    type Target = [f64; LANES];

    #[inline(always)]
    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl DerefMut for Lanes {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.0
    }
}

impl Lanes {
    #[inline(always)]
    fn add<S: Simd>(&mut self, simd: S, weight: f64, other: &Self) {
        let weight = simd.splat_f64s(weight);
        for (own, &other) in S::as_mut_simd_f64s(&mut self.0).0.iter_mut().zip(S::as_simd_f64s(&other.0).0) {
            *own = simd.mul_add_e_f64s(weight, other, *own);
        }
    }

    #[inline(always)]
    fn scale<S: Simd>(&mut self, simd: S, factor: f64) {
        for own in S::as_mut_simd_f64s(&mut self.0).0 {
            *own = simd.mul_f64s(simd.splat_f64s(factor), *own);
        }
    }
}

/// L, where K = LLᵀ, together with L⁻¹y.
pub(super) struct Factor {
    /// Panel after panel, each as far as its diagonal. Entries above the diagonal mean nothing.
    lower: Vec<Lanes>,
    /// For each row, L⁻¹y and one over the diagonal entry.
    innovations: Vec<[f64; 2]>,
}

/// Where the panel that holds a row starts.
#[inline(always)]
fn panel_of(row: usize) -> usize {
    let panel = row / LANES;
    LANES * panel * (panel + 1) / 2
}

impl Factor {
    /// K is a matrix that `fill` gives, plus `diagonal`. For some rows, `fill` puts column j into entry j of a panel.
    /// Vector instructions reach it only if it is marked `#[inline(always)]`.
    pub(super) fn new(values: &[f64], diagonal: &[f64], fill: impl Fn(Range<usize>, &mut [Lanes])) -> Self {
        Arch::new().dispatch(Factorise { values, diagonal, fill })
    }

    /// For each value, given those before it: its error in standard deviations, and one over that deviation.
    pub(super) fn innovations(&self) -> &[[f64; 2]] {
        &self.innovations
    }

    /// yᵀK⁻¹y and ln det K.
    pub(super) fn evidence(&self) -> [f64; 2] {
        [
            self.innovations.iter().map(|[score, _]| score * score).sum(),
            self.innovations.iter().map(|[_, inverse]| -2.0 * inverse.ln()).sum(),
        ]
    }

    /// K⁻¹y.
    pub(super) fn solution(&self) -> Vec<f64> {
        let mut solution: Vec<_> = self.innovations.iter().map(|&[score, _]| score).collect();
        for (row, [_, inverse]) in self.innovations.iter().enumerate().rev() {
            let (earlier, own) = solution.split_at_mut(row);
            own[0] *= inverse;
            for (value, column) in earlier.iter_mut().zip(&self.lower[panel_of(row)..]) {
                *value -= column[row % LANES] * own[0];
            }
        }
        solution
    }

    /// Lets `fill` write vectors k into the lanes of the panel, and turns them into L⁻¹k. Gives kᵀK⁻¹y and kᵀK⁻¹k.
    pub(super) fn whiten(&self, panel: &mut Vec<Lanes>, fill: impl FnOnce(&mut [Lanes])) -> [Lanes; 2] {
        panel.resize(self.innovations.len().next_multiple_of(GROUP), Lanes::default());
        Arch::new().dispatch(Whiten { factor: self, panel, fill })
    }
}

/// The group of columns from `first` on, less what the earlier columns explain. `rows` is the factor's panel that holds
/// the rows of the same numbers.
#[inline(always)]
fn eliminate<S: Simd>(simd: S, panel: &[Lanes], rows: &[Lanes], first: usize) -> [Lanes; GROUP] {
    let mut group: [Lanes; GROUP] = from_fn(|column| panel[first + column]);
    let lane = first / GROUP % (LANES / GROUP) * GROUP;
    for pair in 0..LANES / S::F64_LANES / 2 {
        let mut sums = [[simd.splat_f64s(0.0); 2]; GROUP];
        for (sums, column) in sums.iter_mut().zip(&group) {
            sums.copy_from_slice(&S::as_simd_f64s(&column.0).0[2 * pair..][..2]);
        }
        for (earlier, weights) in panel[..first].iter().zip(rows) {
            let earlier = &S::as_simd_f64s(&earlier.0).0[2 * pair..][..2];
            for (column, sums) in sums.iter_mut().enumerate() {
                let weight = simd.splat_f64s(-weights[lane + column]);
                sums[0] = simd.mul_add_e_f64s(weight, earlier[0], sums[0]);
                sums[1] = simd.mul_add_e_f64s(weight, earlier[1], sums[1]);
            }
        }
        for (sums, column) in sums.iter().zip(&mut group) {
            S::as_mut_simd_f64s(&mut column.0).0[2 * pair..][..2].copy_from_slice(sums);
        }
    }
    group
}

/// Forward substitution through the rows that have `innovations`. Gives the sums of [`Factor::whiten`].
#[inline(always)]
fn substitute<S: Simd>(
    simd: S,
    lower: &[Lanes],
    innovations: &[[f64; 2]],
    panel: &mut [Lanes],
) -> [Lanes; 2] {
    let mut mean = Lanes::default();
    let mut explained = Lanes::default();
    for first in (0..innovations.len()).step_by(GROUP) {
        let rows = &lower[panel_of(first)..];
        let mut group = eliminate(simd, panel, rows, first);
        for column in 0..GROUP {
            let Some(&[score, inverse]) = innovations.get(first + column) else { break };
            let mut own = group[column];
            own.scale(simd, inverse);
            for (later, lanes) in group.iter_mut().enumerate().skip(column + 1) {
                lanes.add(simd, -rows[first + column][(first + later) % LANES], &own);
            }
            mean.add(simd, score, &own);
            for (sum, &own) in
                S::as_mut_simd_f64s(&mut explained.0).0.iter_mut().zip(S::as_simd_f64s(&own.0).0)
            {
                *sum = simd.mul_add_e_f64s(own, own, *sum);
            }
            panel[first + column] = own;
        }
    }
    [mean, explained]
}

struct Factorise<'a, Fill> {
    values: &'a [f64],
    diagonal: &'a [f64],
    fill: Fill,
}

impl<Fill: Fn(Range<usize>, &mut [Lanes])> WithSimd for Factorise<'_, Fill> {
    type Output = Factor;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Factor {
        let count = self.values.len();
        let mut lower = vec![Lanes::default(); panel_of(count + LANES - 1)];
        let mut innovations = Vec::with_capacity(count);
        for start in (0..count).step_by(LANES) {
            let end = (start + LANES).min(count);
            let (done, panel) = lower.split_at_mut(panel_of(start));
            (self.fill)(start..end, &mut panel[..end]);
            let [mut mean, _] = substitute(simd, done, &innovations, panel);
            for first in (start..end).step_by(GROUP) {
                let mut group = eliminate(simd, panel, panel, first);
                for column in 0..GROUP {
                    let row = first + column;
                    if row == end {
                        break;
                    }
                    let mut own = group[column];
                    let inverse = (own[row % LANES].max(0.0) + self.diagonal[row] + JITTER).sqrt().recip();
                    let score = (self.values[row] - mean[row % LANES]) * inverse;
                    own.scale(simd, inverse);
                    for (later, lanes) in group.iter_mut().enumerate().skip(column + 1) {
                        lanes.add(simd, -own[(first + later) % LANES], &own);
                    }
                    mean.add(simd, score, &own);
                    panel[row] = own;
                    innovations.push([score, inverse]);
                }
            }
        }
        Factor { lower, innovations }
    }
}

struct Whiten<'a, Fill> {
    factor: &'a Factor,
    panel: &'a mut [Lanes],
    fill: Fill,
}

impl<Fill: FnOnce(&mut [Lanes])> WithSimd for Whiten<'_, Fill> {
    type Output = [Lanes; 2];

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Self::Output {
        let Factor { lower, innovations } = self.factor;
        (self.fill)(&mut self.panel[..innovations.len()]);
        substitute(simd, lower, innovations, self.panel)
    }
}

#[cfg(test)]
mod tests {
    use nalgebra::{DMatrix, DVector};

    use super::*;

    /// Dispatch reaches only this machine's widest instructions, so the plain ones are run by name.
    #[test]
    fn factors_of_every_size_match_nalgebra_with_and_without_vectors() {
        let entry = |row: usize, column: usize| (-(row.abs_diff(column) as f64) / 7.0).exp();
        let fill = |rows: Range<usize>, panel: &mut [Lanes]| {
            for (column, lanes) in panel.iter_mut().enumerate() {
                *lanes = Lanes(from_fn(|lane| entry(rows.start + lane, column)));
            }
        };
        for count in 1..3 * LANES + 2 {
            let values = DVector::from_fn(count, |row, _| (row as f64).cos());
            let diagonal = DVector::from_fn(count, |row, _| 0.1 * (row % 3) as f64);
            let matrix = DMatrix::from_fn(count, count, entry) + DMatrix::from_diagonal(&diagonal);
            let solution = matrix.clone().lu().solve(&values).unwrap();
            let plain = Factorise { values: values.as_slice(), diagonal: diagonal.as_slice(), fill };
            for factor in [Factor::new(plain.values, plain.diagonal, fill), plain.with_simd(pulp::Scalar)] {
                assert!((DVector::from(factor.solution()) - &solution).amax() < 1e-8, "{count}");
                assert!((factor.evidence()[1] - matrix.determinant().ln()).abs() < 1e-7, "{count}");
            }
        }
    }
}
