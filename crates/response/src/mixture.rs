//! One weighted sum of kernels. With Gaussians it is U(o) in the paper.

use peakflock_gp::{numerics::exponential::decay, vectorised};
use serde::{Deserialize, Serialize};

use crate::{
    kernel::Kernel,
    selection::{Choice, Examples},
    svr::KernelMatrix,
};

/// Points that are answered together: a few vector registers, whose exponentials overlap.
pub(crate) const LANES: usize = 32;

/// Observations and responses are fractions of their bounds here.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Mixture {
    #[serde(default)]
    pub(crate) kernel: Kernel,
    /// The kernel's width along each axis (σ).
    pub(crate) widths: Vec<f64>,
    /// One row for each kernel (μ).
    pub(crate) centres: Vec<f64>,
    /// One row for each kernel, with a column for each response (M).
    pub(crate) weights: Vec<f64>,
    pub(crate) bias: Vec<f64>,
}

impl Mixture {
    pub(crate) fn fit(examples: &Examples, choice: Choice) -> Self {
        let Choice { widths, margins } = choice;
        let mut kernel = KernelMatrix::new(&examples.points, &widths);
        let values = examples.values.as_slice().chunks(examples.points.len());
        let (columns, bias): (Vec<Vec<f64>>, _) =
            values.zip(margins).map(|(values, margin)| kernel.regress(values, margin)).unzip();
        let mut centres = Vec::new();
        let mut weights = Vec::new();
        for (index, point) in examples.points.iter().enumerate() {
            if columns.iter().any(|column| column[index] != 0.0) {
                centres.extend(point);
                weights.extend(columns.iter().map(|column| column[index]));
            }
        }
        Self { kernel: Kernel::Gaussian, widths, centres, weights, bias }
    }

    pub(crate) fn predict(&self, point: &[f64]) -> Vec<f64> {
        let mut sums = self.bias.clone();
        let rows = self.weights.chunks_exact(sums.len());
        for (centre, weights) in self.centres.chunks_exact(point.len()).zip(rows) {
            let height = self.kernel.at(point, centre, &self.widths);
            sums.iter_mut().zip(weights).for_each(|(sum, weight)| *sum += weight * height);
        }
        sums
    }

    /// The same for several points at once, to within rounding. There are lanes for each axis, and for each response.
    pub(crate) fn predict_lanes(&self, points: &[[f64; LANES]]) -> Vec<[f64; LANES]> {
        let mut sums: Vec<_> = self.bias.iter().map(|&bias| [bias; LANES]).collect();
        let scales: Vec<_> = self.widths.iter().map(|width| width.recip()).collect();
        let rows = self.weights.chunks_exact(sums.len());
        vectorised(
            #[inline(always)]
            || {
                for (centre, weights) in self.centres.chunks_exact(points.len()).zip(rows) {
                    let mut squares = [0.0; LANES];
                    for ((lanes, centre), scale) in points.iter().zip(centre).zip(&scales) {
                        for (square, point) in squares.iter_mut().zip(lanes) {
                            *square += ((point - centre) * scale).powi(2);
                        }
                    }
                    let mut heights = [0.0; LANES];
                    for (height, square) in heights.iter_mut().zip(squares) {
                        *height = self.kernel.height(square, decay);
                    }
                    for (lanes, weight) in sums.iter_mut().zip(weights) {
                        for (sum, height) in lanes.iter_mut().zip(heights) {
                            *sum += weight * height;
                        }
                    }
                }
            },
        );
        sums
    }

    pub(crate) fn gaussians(&self) -> usize {
        self.centres.len() / self.widths.len()
    }

    /// Whether every prediction will be finite and of the right length. Neither count may be zero.
    pub(crate) fn is_valid(&self, inputs: usize, outputs: usize) -> bool {
        let mut numbers = self.centres.iter().chain(&self.weights).chain(&self.bias).chain(&self.widths);
        self.widths.len() == inputs
            && self.bias.len() == outputs
            && self.centres.len() == self.gaussians() * inputs
            && self.weights.len() == self.gaussians() * outputs
            && self.widths.iter().all(|&width| width > 0.0)
            && numbers.all(|number| number.abs() < 1e100)
    }
}
