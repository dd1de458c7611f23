//! Gaussian-process regression of scattered responses, with its settings chosen by maximum likelihood
//! (Rasmussen and Williams, "Gaussian Processes for Machine Learning", 2006, sections 2.2 and 5.4).
//!
//! A search ends accurately across a valley of the award and loosely along it. The responses are therefore
//! turned onto the principal directions of their errors, and each direction gets a nugget of its own.

use nalgebra::{DMatrix, DVector};
use serde::{Deserialize, Serialize};

use crate::{factor::Factor, kd_tree::squared_distance, kernel::Kernel, mixture::Mixture};

/// Noise over signal, as variances. The first is near the least that still factorises.
const NUGGETS: [f64; 7] = [1e-13, 1e-10, 1e-7, 1e-5, 1e-3, 3e-2, 1.0];
/// In fractions of the bounds. At the widest, the fit is as good as a low polynomial.
const WIDTHS: std::ops::RangeInclusive<f64> = 0.004..=40.0;
/// The widths are chosen on this many samples, as each try costs their number cubed.
const MAX_FOR_WIDTHS: usize = 80;
/// The likelihood's logarithm must gain this for each direction before an axis gets its own width.
const WORTH_A_WIDTH: f64 = 1.0;
/// With fewer examples than this for each axis, the axes share one width.
const EXAMPLES_FOR_A_WIDTH: usize = 6;
/// An outlier's leave-one-out error, in standard deviations, is over five times the median one.
const OUTLIER_RATIO: f64 = 5.0;

/// A best response. Both vectors are fractions of their bounds.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Example {
    pub place: Vec<f64>,
    pub response: Vec<f64>,
    /// The variance of its error, as a multiple of that of a good example.
    pub doubt: f64,
}

pub(crate) struct Process<'a> {
    examples: Vec<&'a Example>,
    kernel: Kernel,
    widths: Vec<f64>,
    /// Orthonormal columns.
    directions: DMatrix<f64>,
    /// That of the noisiest direction.
    nugget: f64,
}

struct Solution {
    /// Minus the log likelihood, up to a constant, for each direction that varies.
    cost: f64,
    /// A row for each example and a column for each direction.
    weights: DMatrix<f64>,
    /// That of the noisiest direction.
    nugget: f64,
}

impl<'a> Process<'a> {
    pub(crate) fn fit(examples: Vec<&'a Example>, kernel: Kernel) -> Self {
        let outputs = examples[0].response.len();
        let widths = vec![1.0; examples[0].place.len()];
        let mut few = Self {
            examples: few(&examples),
            kernel,
            widths,
            directions: DMatrix::identity(outputs, outputs),
            nugget: 0.0,
        };
        few.tune_widths(false);
        few.turn();
        few.tune_widths(true);
        Self { examples, nugget: few.solve().nugget, ..few }
    }

    /// A direction's errors make its weights large, however smooth the truth is.
    fn turn(&mut self) {
        let Some(weights) = self.factor(NUGGETS[2]).map(|factor| factor.solve(self.values())) else {
            return;
        };
        if let Some(principal) =
            weights.tr_mul(&weights).try_symmetric_eigen(f64::EPSILON, 100 * weights.ncols())
        {
            self.directions = principal.eigenvectors;
        }
    }

    /// Walks all widths downhill together, and then each by itself if `separately`.
    fn tune_widths(&mut self, separately: bool) {
        let axes = self.widths.len();
        let mut least = self.solve().cost;
        let together = [(0..axes, if separately { 1.35 } else { 2.0 }, 0.0)];
        let separately = separately && axes > 1 && self.examples.len() >= EXAMPLES_FOR_A_WIDTH * axes;
        let alone = (0..axes).filter(|_| separately).map(|axis| (axis..axis + 1, 1.7, WORTH_A_WIDTH));
        for (axes, factor, worth) in together.into_iter().chain(alone) {
            for factor in [1.0 / factor, factor] {
                let start = least;
                loop {
                    let before = self.widths.clone();
                    self.widths[axes.clone()].iter_mut().for_each(|width| *width *= factor);
                    let allowed = self.widths.iter().all(|width| WIDTHS.contains(width));
                    match allowed.then(|| self.solve().cost).filter(|cost| cost + worth < least) {
                        Some(cost) => least = cost,
                        None => break self.widths = before,
                    }
                }
                if least < start {
                    break;
                }
            }
        }
    }

    fn mean(&self) -> DVector<f64> {
        let responses = self.examples.iter().map(|example| DVector::from_column_slice(&example.response));
        responses.sum::<DVector<f64>>() / self.examples.len() as f64
    }

    /// Each example's departure from the mean, along each direction.
    fn values(&self) -> DMatrix<f64> {
        let mean = self.mean();
        let departure = |row: usize, output: usize| self.examples[row].response[output] - mean[output];
        DMatrix::from_fn(self.examples.len(), mean.len(), departure) * &self.directions
    }

    /// The lower triangle. The added 1 stands for the unknown level.
    fn covariance(&self) -> DMatrix<f64> {
        let entry = |i: usize, j: usize| match i < j {
            true => 0.0,
            false => 1.0 + self.kernel.at(&self.examples[i].place, &self.examples[j].place, &self.widths),
        };
        DMatrix::from_fn(self.examples.len(), self.examples.len(), entry)
    }

    fn with_nugget(&self, mut covariance: DMatrix<f64>, nugget: f64) -> Option<Factor> {
        self.examples
            .iter()
            .enumerate()
            .for_each(|(i, example)| covariance[(i, i)] += nugget * example.doubt);
        Factor::new(&covariance)
    }

    fn factor(&self, nugget: f64) -> Option<Factor> {
        self.with_nugget(self.covariance(), nugget)
    }

    /// Gives each direction its likeliest nugget (Eq. 5.8, with the signal's variance at its best value).
    fn solve(&self) -> Solution {
        let values = self.values();
        let covariance = self.covariance();
        let count = values.nrows() as f64;
        // What is left of a direction that does not vary is rounding.
        let varying: Vec<usize> = (0..values.ncols()).filter(|&k| values.column(k).amax() > 1e-13).collect();
        let mut costs = vec![f64::INFINITY; varying.len()];
        let mut nuggets = vec![NUGGETS[0]; varying.len()];
        let mut weights = values.scale(0.0);
        for nugget in NUGGETS.into_iter().rev() {
            let Some(factor) = self.with_nugget(covariance.clone(), nugget) else { break };
            let solved = factor.solve(values.clone());
            let half_log_determinant = factor.half_log_determinant();
            let mut improved = false;
            for (index, &direction) in varying.iter().enumerate() {
                let misfit = solved.column(direction).dot(&values.column(direction));
                let cost = 0.5 * count * misfit.ln() + half_log_determinant;
                if cost < costs[index] {
                    costs[index] = cost;
                    nuggets[index] = nugget;
                    weights.set_column(direction, &solved.column(direction));
                    improved = true;
                }
            }
            if !improved {
                break;
            }
        }
        let cost = costs.iter().sum::<f64>() / varying.len().max(1) as f64;
        Solution { cost, weights, nugget: nuggets.into_iter().fold(0.0, f64::max) }
    }

    /// Outliers narrow the kernel, which hides some of them, so it looks twice if that is cheap.
    pub(crate) fn without_outliers(mut self) -> Self {
        let fewest = (3 * self.examples.len()).div_ceil(4);
        for _ in 0..if self.examples.len() <= 2 * MAX_FOR_WIDTHS { 2 } else { 1 } {
            let inliers = self.inliers(fewest);
            if inliers.len() == self.examples.len() {
                break;
            }
            self = Self::fit(inliers, self.kernel);
        }
        self
    }

    /// The examples without those that the rest contradict (Eq. 5.12), but no fewer than `fewest`.
    fn inliers(&self, fewest: usize) -> Vec<&'a Example> {
        let mut kept: Vec<usize> = (0..self.examples.len()).collect();
        let values = self.values();
        let Some(mut precision) = self.factor(self.nugget.max(NUGGETS[1])).map(|factor| factor.inverse())
        else {
            return self.examples.clone();
        };
        let mut weights = &precision * values;
        let mut first = None;
        while kept.len() > fewest {
            let surprise = |i: usize| weights.row(i).norm() / precision[(i, i)].sqrt();
            kept.sort_by(|&a, &b| surprise(a).total_cmp(&surprise(b)));
            let oddest = kept[kept.len() - 1];
            // Far smaller errors than the first are for a refitted process to judge.
            let gross = *first.get_or_insert(surprise(oddest)) / 3.0;
            if surprise(oddest) <= gross.max(OUTLIER_RATIO * surprise(kept[kept.len() / 2])) {
                break;
            }
            kept.pop();
            let column = precision.column(oddest).into_owned();
            weights.ger(-1.0 / column[oddest], &column, &weights.row(oddest).transpose(), 1.0);
            precision.ger(-1.0 / column[oddest], &column, &column, 1.0);
        }
        kept.sort_unstable();
        kept.into_iter().map(|index| self.examples[index]).collect()
    }

    pub(crate) fn mixture(&self) -> Mixture {
        let weights = &self.directions * self.solve().weights.transpose();
        Mixture {
            kernel: self.kernel,
            widths: self.widths.clone(),
            centres: self.examples.iter().flat_map(|example| example.place.clone()).collect(),
            bias: (self.mean() + weights.column_sum()).data.into(),
            weights: weights.data.into(),
        }
    }
}

/// Half of them spread over all the examples, which shows the trend, and half huddled, which shows the detail.
fn few<'a>(examples: &[&'a Example]) -> Vec<&'a Example> {
    if examples.len() <= MAX_FOR_WIDTHS {
        return examples.to_vec();
    }
    let mut rest = examples.to_vec();
    // Multiples of the golden ratio never fall in step with the rows of a grid.
    let spread = (1..=MAX_FOR_WIDTHS / 2)
        .map(|k| rest.remove(((k as f64 * 0.618_034).fract() * rest.len() as f64) as usize));
    let mut chosen: Vec<&Example> = spread.collect();
    let distance = |example: &Example| squared_distance(&example.place, &chosen[0].place);
    rest.sort_by(|a, b| distance(a).total_cmp(&distance(b)));
    chosen.extend(&rest[..MAX_FOR_WIDTHS / 2]);
    chosen
}
