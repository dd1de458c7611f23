//! A Cholesky factor, built and applied 32 rows at a time with the processor's widest vectors.

use std::ops::Range;

use pulp::{Arch, Simd, WithSimd};

use super::simd::blend;

/// The rows that are worked on side by side.
pub const LANES: usize = 32;
/// Keeps the factor real when nothing is added to the diagonal.
const JITTER: f64 = 1e-11;

pub type Lanes = [f64; LANES];

/// L, where K = LLᵀ, together with L⁻¹y.
pub struct Factor {
    /// Row after row, with each diagonal entry inverted.
    lower: Vec<f64>,
    whitened: Vec<f64>,
}

impl Factor {
    /// K is a matrix that `fill` gives, plus `diagonal`. For some rows, `fill` puts column j into entry j of a panel.
    /// Vector instructions reach it only if it is marked `#[inline(always)]`.
    pub fn new(values: &[f64], diagonal: &[f64], fill: impl Fn(Range<usize>, &mut [Lanes])) -> Self {
        Arch::new().dispatch(Factorise { values, diagonal, fill })
    }

    /// yᵀK⁻¹y and ln det K.
    pub fn evidence(&self) -> [f64; 2] {
        let inverse_diagonal = (0..self.whitened.len()).map(|row| self.row(row)[row]);
        [
            self.whitened.iter().map(|value| value * value).sum(),
            -2.0 * inverse_diagonal.map(f64::ln).sum::<f64>(),
        ]
    }

    /// For each value, given those before it: its error in standard deviations, and one over that deviation.
    pub fn innovations(&self) -> impl ExactSizeIterator<Item = [f64; 2]> {
        self.whitened.iter().enumerate().map(|(row, &score)| [score, self.row(row)[row]])
    }

    /// K⁻¹y.
    pub fn solution(&self) -> Vec<f64> {
        let mut solution = self.whitened.clone();
        for index in (0..solution.len()).rev() {
            let row = self.row(index);
            let (earlier, own) = solution.split_at_mut(index);
            own[0] *= row[index];
            earlier.iter_mut().zip(row).for_each(|(value, entry)| *value -= entry * own[0]);
        }
        solution
    }

    /// Lets `fill` write vectors k into the lanes of the panel, and turns them into L⁻¹k. Gives kᵀK⁻¹y and kᵀK⁻¹k.
    pub fn whiten(&self, panel: &mut [Lanes], fill: impl FnOnce(&mut [Lanes])) -> [Lanes; 2] {
        Arch::new().dispatch(Whiten { factor: self, panel, fill })
    }

    /// The same for one vector, which costs a few lanes' worth of a panel.
    pub fn whiten_one(&self, vector: &mut [f64]) -> [f64; 2] {
        whiten_one(self, vector)
    }

    #[inline]
    fn row(&self, row: usize) -> &[f64] {
        &self.lower[row * (row + 1) / 2..][..=row]
    }

    /// Forward substitution through the first rows.
    #[inline(always)]
    fn substitute<S: Simd>(&self, simd: S, panel: &mut [Lanes]) -> [Lanes; 2] {
        let [mut mean, mut explained] = [[0.0; LANES]; 2];
        for index in 0..panel.len() {
            let row = self.row(index);
            let value = self.whitened[index];
            let mut lanes = eliminate(simd, panel[index], &panel[..index], row);
            for lane in 0..LANES {
                lanes[lane] *= row[index];
                mean[lane] += lanes[lane] * value;
                explained[lane] += lanes[lane] * lanes[lane];
            }
            panel[index] = lanes;
        }
        [mean, explained]
    }
}

#[pulp::with_simd(whiten_one = Arch::new())]
#[inline(always)]
fn whiten_one_with<S: Simd>(simd: S, factor: &Factor, vector: &mut [f64]) -> [f64; 2] {
    let [mut mean, mut explained] = [0.0; 2];
    for (index, value) in factor.whitened.iter().enumerate() {
        let row = factor.row(index);
        let (weights, last_weights) = S::as_simd_f64s(&row[..index]);
        let (earlier, last) = S::as_simd_f64s(&vector[..index]);
        let mut sums = simd.splat_f64s(0.0);
        for (&weights, &earlier) in weights.iter().zip(earlier) {
            sums = simd.mul_add_e_f64s(weights, earlier, sums);
        }
        let rest: f64 = last_weights.iter().zip(last).map(|(weight, earlier)| weight * earlier).sum();
        vector[index] = (vector[index] - simd.reduce_sum_f64s(sums) - rest) * row[index];
        mean += vector[index] * value;
        explained += vector[index] * vector[index];
    }
    [mean, explained]
}

/// `lanes` minus the weighted sum of `earlier`.
#[inline(always)]
fn eliminate<S: Simd>(simd: S, mut lanes: Lanes, earlier: &[Lanes], weights: &[f64]) -> Lanes {
    for (other, &weight) in earlier.iter().zip(weights) {
        blend(simd, &mut lanes, 1.0, -weight, other);
    }
    lanes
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
        let mut factor = Factor {
            lower: Vec::with_capacity(count * (count + 1) / 2),
            whitened: Vec::with_capacity(count),
        };
        let mut panel = vec![[0.0; LANES]; count];
        for start in (0..count).step_by(LANES) {
            let end = (start + LANES).min(count);
            (self.fill)(start..end, &mut panel[..end]);
            let [mut mean, _] = factor.substitute(simd, &mut panel[..start]);
            for (own, index) in (start..end).enumerate() {
                let row_start = factor.lower.len();
                factor.lower.extend(panel[..index].iter().map(|lanes| lanes[own]));
                let mut lanes = eliminate(simd, panel[index], &panel[..index], &factor.lower[row_start..]);
                let inverse = (lanes[own].max(0.0) + self.diagonal[index] + JITTER).sqrt().recip();
                let value = (self.values[index] - mean[own]) * inverse;
                for lane in 0..LANES {
                    // The lanes of earlier rows lie above the diagonal.
                    lanes[lane] = if lane > own { lanes[lane] * inverse } else { 0.0 };
                    mean[lane] += lanes[lane] * value;
                }
                panel[index] = lanes;
                factor.lower.push(inverse);
                factor.whitened.push(value);
            }
        }
        factor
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
        (self.fill)(self.panel);
        self.factor.substitute(simd, self.panel)
    }
}
