//! ε-support vector regression, by LIBSVM's solver.
//!
//! The solver is handed a kernel of our own, which all responses share, and whose rows are put in the solver's
//! order only when that order has changed.

use libsvm_rs::{
    qmatrix::QMatrix,
    solver::{Solver, SolverVariant},
};

use crate::{kernel::gaussian, selection::Margin};

pub(crate) struct KernelMatrix<'a> {
    points: &'a [Vec<f64>],
    widths: &'a [f64],
    /// Empty until first needed.
    rows: Vec<Vec<f32>>,
}

impl<'a> KernelMatrix<'a> {
    pub(crate) fn new(points: &'a [Vec<f64>], widths: &'a [f64]) -> Self {
        libsvm_rs::set_quiet(true);
        Self { points, widths, rows: vec![Vec::new(); points.len()] }
    }

    /// The weight of each point, and the bias.
    pub(crate) fn regress(&mut self, values: &[f64], Margin { cost, epsilon }: Margin) -> (Vec<f64>, f64) {
        // Each point has one variable for lying above the tube and one for lying below.
        let count = values.len();
        let variables: Vec<(usize, i8)> =
            [1, -1].into_iter().flat_map(|sign| (0..count).map(move |point| (point, sign))).collect();
        let signs: Vec<i8> = variables.iter().map(|variable| variable.1).collect();
        let linear: Vec<f64> =
            variables.iter().map(|&(point, sign)| epsilon - f64::from(sign) * values[point]).collect();
        let (mut alphas, tolerance) = (vec![0.0; 2 * count], epsilon.clamp(1e-6, 1e-3));
        let dual = Dual {
            kernel: self,
            variables,
            ones: vec![1.0; 2 * count],
            rows: vec![(0, Vec::new()); 2 * count],
            swaps: 0,
        };
        let solution = Solver::solve(
            SolverVariant::Standard,
            2 * count,
            Box::new(dual),
            &linear,
            &signs,
            &mut alphas,
            cost,
            cost,
            tolerance,
            true,
        );
        ((0..count).map(|point| alphas[point] - alphas[count + point]).collect(), -solution.rho)
    }

    fn row(&mut self, point: usize) -> &[f32] {
        if self.rows[point].is_empty() {
            self.rows[point] = self
                .points
                .iter()
                .map(|other| gaussian(&self.points[point], other, self.widths) as f32)
                .collect();
        }
        &self.rows[point]
    }
}

struct Dual<'a, 'b> {
    kernel: &'a mut KernelMatrix<'b>,
    /// The point and the sign of each variable, in the solver's present order.
    variables: Vec<(usize, i8)>,
    ones: Vec<f64>,
    /// Each variable's row, and the count of swaps when it was laid out.
    rows: Vec<(u64, Vec<f32>)>,
    swaps: u64,
}

impl QMatrix for Dual<'_, '_> {
    fn get_q(&mut self, variable: usize, length: usize) -> &[f32] {
        let (laid_out, row) = &mut self.rows[variable];
        if *laid_out != self.swaps || row.len() < length {
            let (point, sign) = self.variables[variable];
            let kernel = self.kernel.row(point);
            row.clear();
            row.extend(
                self.variables[..length].iter().map(|&(other, its)| f32::from(sign * its) * kernel[other]),
            );
            *laid_out = self.swaps;
        }
        &row[..length]
    }

    fn get_qd(&self) -> &[f64] {
        &self.ones
    }

    fn swap_index(&mut self, first: usize, second: usize) {
        self.variables.swap(first, second);
        self.swaps += 1;
    }
}

#[cfg(test)]
mod tests {
    use libsvm_rs::{SvmNode, SvmParameter, SvmProblem, SvmType, predict::predict, train::svm_train};

    use super::*;

    #[test]
    fn it_agrees_with_the_librarys_own_regression() {
        let points: Vec<Vec<f64>> =
            (0..90).map(|index| vec![f64::from(index % 10) / 9.0, f64::from(index / 10) / 8.0]).collect();
        let labels: Vec<f64> = points.iter().map(|point| (5.0 * point[0]).sin() * point[1]).collect();
        let (weights, bias) =
            KernelMatrix::new(&points, &[0.25; 2]).regress(&labels, Margin { cost: 8.0, epsilon: 1e-3 });
        let nodes = |point: &Vec<f64>| {
            point.iter().zip(1..).map(|(&value, index)| SvmNode { index, value }).collect::<Vec<_>>()
        };
        let parameters = SvmParameter {
            svm_type: SvmType::EpsilonSvr,
            gamma: 8.0,
            c: 8.0,
            p: 1e-3,
            ..SvmParameter::default()
        };
        let theirs =
            svm_train(&SvmProblem { labels, instances: points.iter().map(nodes).collect() }, &parameters);
        for probe in [vec![0.13, 0.77], vec![0.6, 0.31], vec![0.97, 0.99]] {
            let ours: f64 = points
                .iter()
                .zip(&weights)
                .map(|(point, weight)| weight * gaussian(&probe, point, &[0.25; 2]))
                .sum();
            assert!((ours + bias - predict(&theirs, &nodes(&probe))).abs() < 1e-3);
        }
    }
}
