//! A local quadratic fitted to noisy losses, in coordinates where the sampled region is the unit ball.
//!
//! Each batch was evaluated under one seed and has an intercept of its own, so any luck that a seed gives to
//! all its responses drops out.

use serde::{Deserialize, Serialize};

use super::{Matrix, quantile};
use crate::{
    objective::{FAILED, Point},
    tuning::*,
};

/// Points and their losses.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Batch(Vec<(Point, f64)>);

impl Batch {
    /// Drops failures, and caps losses far above the rest, so that one cliff does not decide the fit.
    pub(super) fn new(points: &[Point], losses: &[f64], noise: f64) -> Option<Self> {
        let kept = points.iter().zip(losses.iter().copied()).filter(|row| row.1 < FAILED);
        let [least, middle] = [0.0, 0.5].map(|share| quantile(kept.clone().map(|row| row.1), share));
        let cap = middle? + MAX_NOISY_RISE * (middle? - least?).max(noise);
        Some(Self(kept.map(|(point, loss)| (point.clone(), loss.min(cap))).collect()))
    }
}

pub(super) struct Quadratic {
    pub(super) level: f64,
    pub(super) gradient: Point,
    pub(super) hessian: Matrix,
    pub(super) gradient_covariance: Matrix,
    pub(super) hessian_doubt: f64,
    /// The deviation about the fit, which includes whatever is not quadratic.
    pub(super) scatter: f64,
}

impl Quadratic {
    /// Ridge regression, from an earlier `hessian` whose diagonal has this `doubt`, and an earlier `scatter`.
    pub(super) fn fit(
        batches: &[Batch],
        centre: &Point,
        whiten: &Matrix,
        mut hessian: Matrix,
        doubt: f64,
        scatter: f64,
    ) -> Option<Self> {
        let size = centre.len();
        let crossed = (0..size).flat_map(|i| (0..i).map(move |j| (i, j))).filter(|_| size <= MAX_CROSSED);
        let pairs: Vec<(usize, usize)> = (0..size).map(|i| (i, i)).chain(crossed).collect();
        let terms = size + pairs.len();
        // An evaluation's weight, and its features followed by what the earlier Hessian leaves of its loss.
        let weighed = |(point, loss): &(Point, f64)| {
            let z = whiten * (point - centre);
            let products = pairs.iter().map(|&(i, j)| z[i] * z[j] * if i == j { 0.5 } else { 1.0 });
            let features = z.iter().copied().chain(products).chain([loss - 0.5 * z.dot(&(&hessian * &z))]);
            let weight = 1.0 / (1.0 + (z.norm() / FIT_REACH).powi(8));
            (z.norm() < 3.0 * FIT_REACH).then(|| (weight, Point::from_iterator(terms + 1, features)))
        };
        let mut columns = Vec::new();
        let mut means = Point::zeros(terms + 1);
        let mut total_weight = 0.0;
        let mut freedom = 0.0;
        for Batch(batch) in batches {
            let rows: Vec<(f64, Point)> = batch.iter().filter_map(weighed).collect();
            let weight: f64 = rows.iter().map(|row| row.0).sum();
            let sum = rows.iter().fold(means.scale(0.0), |sum, (own, features)| sum + *own * features);
            columns.extend(rows.iter().map(|(own, features)| own.sqrt() * (features - &sum / weight)));
            freedom += weight - rows.iter().map(|row| row.0 * row.0 / weight).sum::<f64>();
            total_weight += weight;
            means += sum;
        }
        let data = (!columns.is_empty()).then(|| Matrix::from_columns(&columns))?;
        let moments = &data * data.transpose();
        let normal = moments.view((0, 0), (terms, terms));
        let right = moments.view((0, terms), (terms, 1));
        // The gradient is free, and each cross term is doubted less than the diagonal is.
        let doubts = Point::from_fn(terms, |term, _| {
            doubt * [LINEAR, 1.0, 1.0 / size as f64][(term / size).min(2)].sqrt()
        });
        let solve = |noise: f64| {
            let ridge = doubts.map(|doubt| (noise / doubt).powi(2).max(1.0 / MAX_CONDITION));
            let inverse = (normal + Matrix::from_diagonal(&ridge)).cholesky()?.inverse();
            let fitted = (&inverse * right).column(0).into_owned();
            let squares =
                moments[(terms, terms)] - 2.0 * fitted.dot(&right) + fitted.dot(&(normal * &fitted));
            let spare = (freedom - inverse.dot(&normal)).max(0.0);
            // The old estimate fades as evidence comes in, so that a far too large one does not linger.
            let memory = NOISE_MEMORY / (1.0 + spare);
            Some((fitted, inverse, ((squares.max(0.0) + memory * scatter.powi(2)) / (spare + memory)).sqrt()))
        };
        let (fitted, inverse, scatter) = solve(solve(scatter)?.2)?;
        for (&(i, j), change) in pairs.iter().zip(&fitted.as_slice()[size..]) {
            hessian[(i, j)] += change;
            hessian[(j, i)] = hessian[(i, j)];
        }
        let level = (means[terms] - means.rows(0, terms).dot(&fitted)) / total_weight;
        (level.is_finite() && scatter.is_finite()).then(|| Self {
            level,
            gradient: fitted.rows(0, size).into(),
            hessian,
            gradient_covariance: inverse.view((0, 0), (size, size)) * scatter.powi(2),
            hessian_doubt: scatter * inverse.diagonal().rows(size, size).mean().sqrt(),
            scatter,
        })
    }
}
