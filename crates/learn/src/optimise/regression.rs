//! A local quadratic fitted to noisy losses, in coordinates where the sampled region is the unit ball.
//!
//! Each batch was evaluated under one seed and has an intercept of its own, so any luck that a seed gives to
//! all its responses drops out.

use serde::{Deserialize, Serialize};

use super::geometry::{Matrix, quantile};
use crate::objective::{FAILED, Point};

/// Beyond this many responses, only the curvature along each axis is fitted.
const MAX_FULL: usize = 14;
/// How many observations the earlier estimate of the noise is worth.
const NOISE_MEMORY: f64 = 2.0;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Batch {
    /// A column for each point.
    points: Matrix,
    losses: Vec<f64>,
}

impl Batch {
    /// Drops failures, and caps losses far above the rest, so that one cliff does not decide the fit.
    pub(crate) fn new(points: &[Point], losses: &[f64], noise: f64) -> Option<Self> {
        let kept = points.iter().zip(losses).filter(|row| *row.1 < FAILED);
        let (points, losses): (Vec<Point>, Vec<f64>) =
            kept.map(|(point, &loss)| (point.clone(), loss)).unzip();
        let least = quantile(losses.clone(), 0.0)?;
        let middle = quantile(losses.clone(), 0.5)?;
        let cap = middle + 20.0 * (middle - least).max(noise);
        Some(Self {
            points: Matrix::from_columns(&points),
            losses: losses.iter().map(|loss| loss.min(cap)).collect(),
        })
    }

    pub(crate) fn size(&self) -> usize {
        self.losses.len()
    }
}

pub(crate) struct Prior {
    pub(crate) curvature: Matrix,
    /// The standard deviation of each curvature on the diagonal.
    pub(crate) doubt: f64,
    pub(crate) noise: f64,
}

pub(crate) struct Quadratic {
    pub(crate) level: f64,
    pub(crate) gradient: Point,
    pub(crate) curvature: Matrix,
    pub(crate) gradient_covariance: Matrix,
    pub(crate) curvature_doubt: f64,
    /// The scatter about the fit, which includes whatever is not quadratic.
    pub(crate) noise: f64,
    /// The degrees of freedom behind that estimate.
    pub(crate) spare: f64,
}

pub(crate) fn fit(batches: &[Batch], centre: &Point, whiten: &Matrix, prior: &Prior) -> Option<Quadratic> {
    let dimensions = centre.len();
    let crossed =
        (0..dimensions).flat_map(|i| (0..i).map(move |j| (i, j))).filter(|_| dimensions <= MAX_FULL);
    let pairs: Vec<(usize, usize)> = (0..dimensions).map(|i| (i, i)).chain(crossed).collect();
    let terms = dimensions + pairs.len();
    // A column for each evaluation: its features, and then what the prior leaves of its loss.
    let mut columns = Vec::new();
    let mut means = Point::zeros(terms + 1);
    let mut total_weight = 0.0;
    let mut freedom = 0.0;
    for batch in batches {
        let mut rows = Vec::new();
        for (point, loss) in batch.points.column_iter().zip(&batch.losses) {
            let z = whiten * (point - centre);
            let weight = 1.0 / (1.0 + (z.norm() / 1.6).powi(8));
            if weight > 1e-4 {
                let products = pairs.iter().map(|&(i, j)| z[i] * z[j] * if i == j { 0.5 } else { 1.0 });
                let rest = loss - 0.5 * z.dot(&(&prior.curvature * &z));
                rows.push((
                    weight,
                    Point::from_iterator(terms + 1, z.iter().copied().chain(products).chain([rest])),
                ));
            }
        }
        let weight: f64 = rows.iter().map(|row| row.0).sum();
        let sum = rows.iter().fold(Point::zeros(terms + 1), |sum, (weight, column)| sum + *weight * column);
        columns.extend(
            rows.iter().flat_map(|(own, column)| Vec::from((own.sqrt() * (column - &sum / weight)).data)),
        );
        freedom += weight - rows.iter().map(|row| row.0 * row.0 / weight).sum::<f64>();
        total_weight += weight;
        means += sum;
    }
    let data = Matrix::from_vec(terms + 1, columns.len() / (terms + 1), columns);
    let moments = &data * data.transpose();
    let normal = moments.view((0, 0), (terms, terms));
    let right = moments.view((0, terms), (terms, 1));
    let doubts = Point::from_fn(terms, |term, _| match term / dimensions {
        0 => 1e3 * prior.doubt,
        1 => prior.doubt,
        _ => prior.doubt / (dimensions as f64).sqrt(),
    });
    let solve = |noise: f64| {
        let ridge = doubts.map(|doubt| (noise / doubt).powi(2).max(1e-10));
        let inverse = (normal + Matrix::from_diagonal(&ridge)).cholesky()?.inverse();
        let coefficients = (&inverse * right).column(0).into_owned();
        let squares = moments[(terms, terms)] - 2.0 * coefficients.dot(&right)
            + coefficients.dot(&(normal * &coefficients));
        let spare = (freedom - inverse.dot(&normal)).max(0.0);
        // The old estimate fades as evidence comes in, so that a far too large one does not linger.
        let memory = NOISE_MEMORY / (1.0 + spare);
        let noise = ((squares.max(0.0) + memory * prior.noise.powi(2)) / (spare + memory)).sqrt();
        Some((coefficients, inverse, noise, spare))
    };
    let (coefficients, inverse, noise, spare) = solve(solve(prior.noise)?.2)?;
    let mut curvature = prior.curvature.clone();
    for (&(i, j), change) in pairs.iter().zip(&coefficients.as_slice()[dimensions..]) {
        curvature[(i, j)] += change;
        curvature[(j, i)] = curvature[(i, j)];
    }
    let level = (means[terms] - means.rows(0, terms).dot(&coefficients)) / total_weight;
    (level.is_finite() && noise.is_finite()).then(|| Quadratic {
        level,
        gradient: coefficients.rows(0, dimensions).into(),
        curvature,
        gradient_covariance: inverse.view((0, 0), (dimensions, dimensions)) * noise.powi(2),
        curvature_doubt: noise * inverse.diagonal().rows(dimensions, dimensions).mean().sqrt(),
        noise,
        spare,
    })
}
