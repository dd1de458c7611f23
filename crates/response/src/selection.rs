//! Choosing the SVR's settings by leave-one-out cross-validation.
//!
//! Refitting an SVR for every fold and setting would take seconds. Its least-squares form (kernel ridge
//! regression) gives every leave-one-out error from one matrix inverse, so that form is what is validated.
//! The winner's widths are kept, its residuals set ε, and its weights set C.

use nalgebra::DMatrix;
use serde::{Deserialize, Serialize};

use crate::{factor::Factor, kd_tree::tiles, kernel::gaussian};

const RIDGES: [f64; 4] = [1e-5, 1e-3, 3e-2, 1.0];
/// The SVR's solver slows sharply past this C and under this ε, both as fractions of the response's spread.
const MAX_COST: f64 = 10.0;
const MIN_EPSILON: f64 = 1e-3;
/// A response that varies by less than this fraction of its bounds is fitted no more finely for it.
const MIN_SPREAD: f64 = 0.01;
const MAX_BLOCK: usize = 128;
const MAX_WIDTH: f64 = 4.0;
const WIDTH_FACTOR: f64 = std::f64::consts::SQRT_2;

/// The SVR's settings, with observations and responses as fractions of their bounds.
/// Those left unset are chosen by cross-validation.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// The Gaussians' standard deviation.
    pub width: Option<f64>,
    /// C, the largest weight.
    pub cost: Option<f64>,
    /// ε, the error that costs nothing.
    pub epsilon: Option<f64>,
}

/// What one mixture is fitted to.
pub(crate) struct Examples {
    pub(crate) points: Vec<Vec<f64>>,
    /// A row for each point and a column for each response.
    pub(crate) values: DMatrix<f64>,
}

pub(crate) struct Choice {
    pub(crate) widths: Vec<f64>,
    /// One for each response.
    pub(crate) margins: Vec<Margin>,
}

#[derive(Clone, Copy)]
pub(crate) struct Margin {
    pub(crate) cost: f64,
    pub(crate) epsilon: f64,
}

/// `spacing` is the distance between samples along each axis.
pub(crate) fn choose(examples: &Examples, spacing: &[f64], given: Settings) -> Choice {
    let mut choice = match (given.width, given.cost.zip(given.epsilon)) {
        (Some(width), Some((cost, epsilon))) => Choice {
            widths: vec![width; spacing.len()],
            margins: vec![Margin { cost, epsilon }; examples.values.ncols()],
        },
        (Some(width), None) => validate(examples, vec![width; spacing.len()]).1,
        (None, _) => search_widths(examples, spacing),
    };
    for margin in &mut choice.margins {
        margin.cost = given.cost.unwrap_or(margin.cost);
        margin.epsilon = given.epsilon.unwrap_or(margin.epsilon);
    }
    choice
}

/// Scans all widths together, then walks downhill in validation error: together first, then each alone.
fn search_widths(examples: &Examples, spacing: &[f64]) -> Choice {
    let scan =
        [1.4, 2.8, 5.6].map(|steps| validate(examples, spacing.iter().map(|step| steps * step).collect()));
    let mut best = scan.into_iter().min_by(|a, b| a.0.total_cmp(&b.0)).expect("the scan is not empty");
    let alone = (0..spacing.len()).filter(|_| spacing.len() > 1).map(|axis| axis..axis + 1);
    for axes in std::iter::once(0..spacing.len()).chain(alone) {
        for factor in [WIDTH_FACTOR, WIDTH_FACTOR.recip()] {
            let before = best.0;
            loop {
                let mut widths = best.1.widths.clone();
                for axis in axes.clone() {
                    // Narrower Gaussians would leave dips between the samples, which validation cannot see.
                    widths[axis] = (widths[axis] * factor).clamp(0.7 * spacing[axis], MAX_WIDTH);
                }
                let trial = validate(examples, widths);
                if trial.0 >= 0.98 * best.0 {
                    break;
                }
                best = trial;
            }
            if best.0 < before {
                break;
            }
        }
    }
    best.1
}

/// How one response fares under one ridge.
#[derive(Clone, Copy, Default)]
struct Score {
    squared_misses: f64,
    squared_weights: f64,
    largest_weight: f64,
}

/// The summed mean square of the leave-one-out errors, with the best ridge for each response.
fn validate(examples: &Examples, widths: Vec<f64>) -> (f64, Choice) {
    let Examples { points, values } = examples;
    let count = points.len() as f64;
    let kernel = |block: Vec<usize>| {
        // The added constant stands for the SVR's bias.
        let entry = |i: usize, j: usize| {
            if i < j { 0.0 } else { 1.0 + gaussian(&points[block[i]], &points[block[j]], &widths) }
        };
        (DMatrix::from_fn(block.len(), block.len(), entry), values.select_rows(&block))
    };
    let blocks: Vec<_> =
        tiles(points, (0..points.len()).collect(), MAX_BLOCK).into_iter().map(kernel).collect();
    let mut best = vec![(f64::INFINITY, Margin { cost: 1.0, epsilon: MIN_EPSILON }); values.ncols()];
    for (ridge, scores) in RIDGES.into_iter().filter_map(|ridge| Some((ridge, score(&blocks, ridge)?))) {
        let mut improved = false;
        for ((column, score), best) in values.column_iter().zip(scores).zip(&mut best) {
            let spread = (column.max() - column.min()).max(MIN_SPREAD);
            let error = (score.squared_misses / count).max((MIN_EPSILON * spread).powi(2));
            let affordable = score.largest_weight <= MAX_COST * spread;
            improved |= !affordable || error < best.0;
            if affordable && error < best.0 {
                let residual = ridge * (score.squared_weights / count).sqrt();
                // One fit over all the blocks needs larger weights than any of them does alone.
                let headroom = 2.0 * blocks.len() as f64;
                let cost = (headroom * score.largest_weight).clamp(MIN_EPSILON * spread, MAX_COST * spread);
                *best = (error, Margin { cost, epsilon: (0.6 * residual).max(MIN_EPSILON * spread) });
            }
        }
        if !improved {
            break;
        }
    }
    let (errors, margins): (Vec<f64>, _) = best.into_iter().unzip();
    (errors.iter().sum(), Choice { widths, margins })
}

/// Each response's score over the blocks, which are the lower triangle of a kernel matrix and its values.
fn score(blocks: &[(DMatrix<f64>, DMatrix<f64>)], ridge: f64) -> Option<Vec<Score>> {
    let mut scores = vec![Score::default(); blocks.first()?.1.ncols()];
    for (kernel, values) in blocks {
        let factor =
            Factor::new(&(kernel + DMatrix::from_diagonal_element(kernel.nrows(), kernel.nrows(), ridge)))?;
        let precisions = factor.inverse_diagonal();
        let mut centred = values.clone();
        centred.column_iter_mut().for_each(|mut column| column.add_scalar_mut(-column.mean()));
        for (weights, score) in factor.solve(centred).column_iter().zip(&mut scores) {
            for (weight, precision) in weights.iter().zip(&precisions) {
                score.squared_misses += (weight / precision).powi(2);
                score.squared_weights += weight * weight;
                score.largest_weight = score.largest_weight.max(weight.abs());
            }
        }
    }
    Some(scores)
}
