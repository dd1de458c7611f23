//! Learning the second derivatives of the loss: bit by bit from steps, or outright from second differences.

use serde::{Deserialize, Serialize};

use super::geometry::{Matrix, eigen, is_finite};
use crate::objective::{FAILED, Objective, Point, Solution};

/// Damped BFGS (Nocedal and Wright, Numerical Optimization, procedure 18.2), for a `step` that brought this
/// `change` of gradient.
pub(crate) fn updated(mut curvature: Matrix, step: &Point, mut change: Point) -> Option<Matrix> {
    let pushed = &curvature * step;
    let seen = step.dot(&change);
    let expected = step.dot(&pushed);
    if seen < 0.0 || seen < 1e-4 * expected {
        change = change.lerp(&pushed, 1.0 - 0.9 * expected / (expected - seen));
    }
    curvature.ger(-1.0 / expected, &pushed, &pushed, 1.0);
    curvature.ger(1.0 / step.dot(&change), &change, &change, 1.0);
    Some(curvature).filter(is_finite)
}

/// A measurement of all second differences, which may take several turns.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Measurement {
    /// Those that are not held at a bound.
    axes: Vec<usize>,
    reach: f64,
    /// One step along each axis, and then one along each pair.
    losses: Vec<f64>,
}

impl Measurement {
    pub(crate) fn new(axes: Vec<usize>, reach: f64) -> Self {
        Self { axes, reach, losses: Vec::new() }
    }

    fn pairs(&self) -> impl Iterator<Item = (usize, usize)> {
        (0..self.axes.len()).flat_map(|i| (0..=i).map(move |j| (i, j)))
    }

    fn step(&self, here: &Solution, index: usize) -> f64 {
        self.reach.copysign(0.5 - here.point[self.axes[index]])
    }

    /// Evaluates some more of the probes, and says whether they were the last.
    pub(crate) fn extend(&mut self, here: &Solution, objective: &mut Objective) -> Option<bool> {
        let probe = |indices: &[usize]| {
            let mut point = here.point.clone();
            indices.iter().for_each(|&index| point[self.axes[index]] += self.step(here, index));
            point
        };
        let all = (0..self.axes.len()).map(|i| vec![i]).chain(self.pairs().map(|(i, j)| vec![i, j]));
        let probes: Vec<Point> =
            all.skip(self.losses.len()).take(here.point.len() + 2).map(|indices| probe(&indices)).collect();
        self.losses.extend(objective.batch(&probes)?);
        Some(self.losses.len() == self.axes.len() + self.pairs().count() || self.losses.contains(&FAILED))
    }

    /// The measured curvature, made positive, with the `old` diagonal for the other axes.
    pub(crate) fn result(&self, here: &Solution, old: &Matrix) -> Option<Matrix> {
        let size = self.axes.len();
        let (single, double) =
            self.losses.split_at_checked(size).filter(|_| !self.losses.contains(&FAILED))?;
        let mut measured = Matrix::zeros(size, size);
        for ((i, j), both) in self.pairs().zip(double) {
            measured[(i, j)] =
                (both - single[i] - single[j] + here.loss) / (self.step(here, i) * self.step(here, j));
            measured[(j, i)] = measured[(i, j)];
        }
        let mut shape = eigen(measured)?;
        let floor = 1e-9 * shape.eigenvalues.amax();
        shape.eigenvalues.apply(|bend| *bend = bend.abs().max(floor));
        let measured = shape.recompose();
        let mut curvature = Matrix::from_diagonal(&old.diagonal());
        for (i, j) in self.pairs().flat_map(|(i, j)| [(i, j), (j, i)]) {
            curvature[(self.axes[i], self.axes[j])] = measured[(i, j)];
        }
        // Between kinks there is no curvature to measure, and the old model holds what matters.
        (measured.trace() > 1e-4 * self.axes.iter().map(|&axis| old[(axis, axis)]).sum::<f64>())
            .then_some(curvature)
    }
}
