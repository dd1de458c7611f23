//! One mixture of Gaussians, U(o) in the paper, and its fit by LIBSVM's ε-SVR.

use libsvm_rs::{SvmNode, SvmParameter, SvmProblem, SvmType, train::svm_train};
use serde::{Deserialize, Serialize};

use crate::selection::{Choice, Examples};

/// Observations and responses are fractions of their bounds here.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Mixture {
    /// The Gaussians' standard deviation along each axis (σ).
    widths: Vec<f64>,
    /// One row for each Gaussian (μ).
    centres: Vec<f64>,
    /// One row for each Gaussian, with a column for each response (M).
    weights: Vec<f64>,
    bias: Vec<f64>,
}

impl Mixture {
    pub(crate) fn fit(examples: &Examples, choice: Choice) -> Self {
        libsvm_rs::set_quiet(true);
        let Choice { widths, margins } = choice;
        let nodes = |point: &Vec<f64>| {
            let scaled = point.iter().zip(&widths).map(|(coordinate, width)| coordinate / width);
            scaled.zip(1..).map(|(value, index)| SvmNode { index, value }).collect()
        };
        let mut problem =
            SvmProblem { labels: Vec::new(), instances: examples.points.iter().map(nodes).collect() };
        let mut rows = vec![vec![0.0; margins.len()]; examples.points.len()];
        let mut bias = Vec::new();
        for (output, margin) in margins.iter().enumerate() {
            problem.labels = examples.values.column(output).iter().copied().collect();
            let parameters = SvmParameter {
                svm_type: SvmType::EpsilonSvr,
                gamma: 0.5,
                c: margin.cost,
                p: margin.epsilon,
                eps: margin.epsilon.clamp(1e-6, 1e-3),
                ..SvmParameter::default()
            };
            let machine = svm_train(&problem, &parameters);
            for (number, &weight) in machine.sv_indices.iter().zip(&machine.sv_coef[0]) {
                rows[number - 1][output] = weight;
            }
            bias.push(-machine.rho[0]);
        }
        let (mut centres, mut weights) = (Vec::new(), Vec::new());
        for (point, row) in examples.points.iter().zip(rows) {
            if row.iter().any(|&weight| weight != 0.0) {
                centres.extend(point);
                weights.extend(row);
            }
        }
        Self { widths, centres, weights, bias }
    }

    pub(crate) fn predict(&self, point: &[f64]) -> Vec<f64> {
        let mut sums = self.bias.clone();
        let rows = self.weights.chunks_exact(sums.len());
        for (centre, weights) in self.centres.chunks_exact(point.len()).zip(rows) {
            let height = gaussian(point, centre, &self.widths);
            sums.iter_mut().zip(weights).for_each(|(sum, weight)| *sum += weight * height);
        }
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

pub(crate) fn gaussian(point: &[f64], centre: &[f64], widths: &[f64]) -> f64 {
    let offsets =
        point.iter().zip(centre).zip(widths).map(|((point, centre), width)| (point - centre) / width);
    (-0.5 * offsets.map(|offset| offset * offset).sum::<f64>()).exp()
}
