//! Gaussian-process regression of a few neighbours' values, evaluated at the listener's own observation.

use nalgebra::{Cholesky, Dyn};

use crate::{objective::Point, optimise::geometry::Matrix};

/// The variance of the unknown constant, relative to the process.
const LEVEL: f64 = 30.0;

/// Where the neighbours are, seen from the listener.
pub(super) struct Layout {
    offsets: Vec<Point>,
    /// Their typical distance, which the kernel's lengths are multiples of.
    unit: f64,
}

struct Fit {
    length: f64,
    factor: Cholesky<f64, Dyn>,
    /// The kernel between each neighbour and the listener.
    towards: Point,
}

impl Fit {
    fn half_log_determinant(&self) -> f64 {
        self.factor.l_dirty().diagonal().iter().map(|pivot| pivot.ln()).sum()
    }
}

pub(super) struct Interpolation {
    pub(super) value: Point,
    /// A row for each component, and a column for each axis.
    pub(super) slope: Matrix,
    /// The standard deviation of each component of the value.
    pub(super) miss: f64,
    /// How badly each neighbour's value is predicted by the rest.
    pub(super) surprises: Vec<f64>,
}

impl Layout {
    pub(super) fn new(offsets: Vec<Point>) -> Self {
        let unit = offsets.iter().map(Point::norm).sum::<f64>() / offsets.len() as f64;
        Self { offsets, unit: unit.max(1e-6) }
    }

    /// One fit for each of `lengths` and each of the diagonals that `nuggets` gives.
    fn fits<'a>(
        &'a self,
        lengths: &'a [f64],
        nuggets: &'a [Point],
    ) -> impl Iterator<Item = (usize, Fit)> + 'a {
        let count = self.offsets.len();
        let distances =
            Matrix::from_fn(count, count, |i, j| self.offsets[i].metric_distance(&self.offsets[j]));
        lengths.iter().flat_map(move |multiple| {
            let length = multiple * self.unit;
            let kernel = move |distance: f64| LEVEL + (-0.5 * (distance / length).powi(2)).exp();
            let between = distances.map(kernel);
            let towards =
                Point::from_iterator(count, self.offsets.iter().map(|offset| kernel(offset.norm())));
            nuggets.iter().enumerate().filter_map(move |(index, nugget)| {
                let factor = (&between + Matrix::from_diagonal(nugget)).cholesky()?;
                Some((index, Fit { length, factor, towards: towards.clone() }))
            })
        })
    }

    /// Interpolates `values`, a row for each neighbour, with the likeliest length and scatter.
    pub(super) fn interpolate(&self, values: &Matrix) -> Option<Interpolation> {
        const SCATTERS: [f64; 4] = [1e-10, 1e-6, 1e-3, 0.1];
        let nuggets = SCATTERS.map(|scatter| Point::repeat(values.nrows(), scatter));
        let rated = self.fits(&[0.7, 1.4, 3.0], &nuggets).map(|(index, fit)| {
            let weights = fit.factor.solve(values);
            let variance = (weights.dot(values) / values.len() as f64).max(1e-30);
            let cost = 0.5 * values.nrows() as f64 * variance.ln() + fit.half_log_determinant();
            (cost, variance, SCATTERS[index], weights, fit)
        });
        let (_, variance, scatter, weights, fit) = rated.min_by(|a, b| a.0.total_cmp(&b.0))?;
        let pulls = self
            .offsets
            .iter()
            .zip(&fit.towards)
            .map(|(offset, kernel)| offset.transpose() * (kernel - LEVEL));
        let precision = fit.factor.inverse();
        let unexplained = LEVEL + 1.0 + scatter - fit.towards.dot(&fit.factor.solve(&fit.towards));
        Some(Interpolation {
            value: weights.tr_mul(&fit.towards),
            slope: weights.tr_mul(&Matrix::from_rows(&pulls.collect::<Vec<_>>())) / fit.length.powi(2),
            miss: (variance * unexplained.max(0.0)).sqrt(),
            surprises: weights
                .row_iter()
                .enumerate()
                .map(|(i, row)| row.norm() / precision[(i, i)].sqrt())
                .collect(),
        })
    }

    /// The posterior mean of `values` that have errors of known `variances`, averaged over how much and how
    /// fast the truth may vary.
    pub(super) fn smooth(&self, values: &Point, variances: &Point) -> Option<f64> {
        const AMPLITUDES: [f64; 5] = [0.004, 0.02, 0.08, 0.25, 0.8];
        let nuggets = AMPLITUDES.map(|amplitude| (variances / amplitude.powi(2)).add_scalar(1e-9));
        let level = values.component_div(variances).sum() / variances.map(f64::recip).sum();
        let departures = values.add_scalar(-level);
        let rated = self.fits(&[0.35, 0.8, 2.0], &nuggets).map(|(index, fit)| {
            let amplitude = AMPLITUDES[index];
            let weights = fit.factor.solve(&departures);
            let misfit = 0.5 * weights.dot(&departures) / amplitude.powi(2);
            (
                misfit + fit.half_log_determinant() + values.len() as f64 * amplitude.ln(),
                weights.dot(&fit.towards),
            )
        });
        let rated: Vec<(f64, f64)> = rated.collect();
        let least = rated.iter().map(|fit| fit.0).reduce(f64::min)?;
        let odds = |cost: f64| (least - cost).exp();
        let mean = rated.iter().map(|&(cost, mean)| odds(cost) * mean).sum::<f64>()
            / rated.iter().map(|fit| odds(fit.0)).sum::<f64>();
        Some(level + mean).filter(|value| value.is_finite())
    }
}
