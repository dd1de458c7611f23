//! Gaussian-process regression of a few neighbours' values, evaluated at the listener's own observation.

use peakflock_response::Factor;

use crate::{objective::Point, optimise::Matrix, tuning::*};

/// One choice of the kernel's length and of the neighbours' errors.
struct Fit {
    /// Which of the nuggets it has.
    nugget: usize,
    /// The two parts of minus the log likelihood, for a process of variance 1.
    misfit: f64,
    half_log_determinant: f64,
    mean: Point,
    variance: f64,
}

/// The fits of `values`, a row for each neighbour, for each length and each of the diagonals in `nuggets`.
fn fits(offsets: &[Point], values: &Matrix, lengths: [f64; 3], nuggets: &[Point]) -> Vec<Fit> {
    let count = offsets.len();
    let unit = (offsets.iter().map(Point::norm).sum::<f64>() / count as f64).max(CRAWL);
    let distances = Matrix::from_fn(count, count, |i, j| offsets[i].metric_distance(&offsets[j]));
    let mut fits = Vec::new();
    for length in lengths {
        let kernel = |distance: f64| LEVEL + (-0.5 * (distance / (length * unit)).powi(2)).exp();
        let between = distances.map(kernel);
        let mut both = values.clone().insert_column(0, 0.0);
        both.set_column(0, &Point::from_fn(count, |i, _| kernel(offsets[i].norm())));
        fits.extend(nuggets.iter().enumerate().filter_map(|(nugget, diagonal)| {
            let factor = Factor::new(&(&between + Matrix::from_diagonal(diagonal)))?;
            let both = factor.whiten(both.clone());
            let whitened = both.columns(1, values.ncols());
            let reach = both.column(0);
            Some(Fit {
                nugget,
                misfit: whitened.norm_squared(),
                half_log_determinant: factor.half_log_determinant(),
                mean: whitened.tr_mul(&reach),
                variance: (LEVEL + 1.0 + diagonal[0] - reach.norm_squared()).max(0.0),
            })
        }));
    }
    fits
}

/// The likeliest fit's value, and the standard deviation of each component of that.
pub(super) fn interpolate(offsets: &[Point], values: &Matrix) -> Option<(Point, f64)> {
    let nuggets = NUGGETS.map(|nugget| Point::repeat(offsets.len(), nugget));
    let cost = |fit: &Fit| 0.5 * offsets.len() as f64 * fit.misfit.max(TINY).ln() + fit.half_log_determinant;
    let fit =
        fits(offsets, values, LENGTHS, &nuggets).into_iter().min_by(|a, b| cost(a).total_cmp(&cost(b)))?;
    Some((fit.mean, (fit.variance * fit.misfit / values.len() as f64).sqrt()))
}

/// The likeliest fit's value, for `values` that have errors of known `variances`.
pub(super) fn smooth(offsets: &[Point], values: &Point, variances: &Point) -> Option<f64> {
    let nuggets = AMPLITUDES.map(|amplitude| (variances / amplitude.powi(2)).add_scalar(NUGGETS[0]));
    let level = values.component_div(variances).sum() / variances.map(f64::recip).sum();
    let fits = fits(offsets, &Matrix::from_columns(&[values.add_scalar(-level)]), NOISY_LENGTHS, &nuggets);
    let cost = |fit: &Fit| {
        let amplitude = AMPLITUDES[fit.nugget];
        0.5 * fit.misfit / amplitude.powi(2) + fit.half_log_determinant + values.len() as f64 * amplitude.ln()
    };
    let fit = fits.into_iter().min_by(|a, b| cost(a).total_cmp(&cost(b)))?;
    Some(level + fit.mean[0]).filter(|value| value.is_finite())
}
