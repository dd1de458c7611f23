//! A trust region with a quadratic model of all recent evaluations, after Powell, "The BOBYQA algorithm for
//! bound constrained optimization without derivatives" (2009). A step costs one evaluation.
//!
//! As there, each fit changes the curvature as little as the evaluations allow. Here the region is an
//! ellipsoid, the first curvature may be a neighbour's, and the fit is kriging with a polynomial kernel, whose
//! variance tells where the next point would mend the geometry.

use serde::{Deserialize, Serialize};

use super::geometry::{Matrix, bounded_step, eigen, inside, is_finite, quantile};
use crate::{
    objective::{FAILED, Objective, Point, Solution},
    tuning::{FORESEEN, MIN_RADIUS, POINTS_PER_RESPONSE, SHAPE_POWER},
};

/// The kernel's variances for the gradient and for third and fourth derivatives, where that of the
/// curvature's change is 1. The gradient is free, and the higher terms let far points count for less.
const GRADIENT: f64 = 1e6;
const CUBIC: f64 = 2e-3;
const QUARTIC: f64 = 1e-5;
/// The gradient's variance along a direction whose nearest point lies about three radii away.
const BLIND: f64 = 2.0;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct TrustRegion {
    pub(crate) here: Solution,
    /// The gain of about the last quasi-Newton step's worth of evaluations.
    pub(crate) slack: f64,
    pub(crate) steps: usize,
    others: Vec<Solution>,
    curvature: Option<Matrix>,
    /// Δ, and its lower limit ρ, which falls only once the model is sound at that scale.
    radius: f64,
    resolution: f64,
    gain: f64,
    failures: usize,
    /// Whether the last step went as foreseen, and whether it was poor or short.
    foreseen: bool,
    stuck: bool,
}

/// In coordinates where the region is the unit ball.
struct Model {
    axes: Matrix,
    whiten: Matrix,
    gradient: Point,
    curvature: Matrix,
    /// A direction that no nearby point lies along.
    blind: Option<Point>,
}

impl TrustRegion {
    pub(crate) fn new(here: Solution, curvature: Option<Matrix>, radius: f64) -> Self {
        Self {
            here,
            slack: 0.0,
            steps: 0,
            others: Vec::new(),
            curvature,
            radius,
            resolution: radius,
            gain: 0.0,
            failures: 0,
            foreseen: false,
            stuck: false,
        }
    }

    pub(crate) fn positive_curvature(&self) -> Option<Matrix> {
        let mut shape = eigen(self.curvature.clone()?)?;
        let floor = 1e-9 * shape.eigenvalues.amax();
        shape.eigenvalues.apply(|bend| *bend = bend.abs().max(floor));
        (floor > 0.0).then(|| shape.recompose())
    }

    /// Says whether it has come as near as it can.
    pub(crate) fn step(&mut self, objective: &mut Objective) -> Option<bool> {
        let dimensions = self.here.point.len();
        if self.others.is_empty() {
            return self.surround(objective);
        }
        (objective.left() > 0).then_some(())?;
        let Some(model) = self.fit() else { return Some(true) };
        self.slack *= 1.0 - 1.0 / (dimensions + 2) as f64;
        self.steps += 1;
        match (std::mem::take(&mut self.stuck), &model.blind) {
            (true, Some(blind)) => {
                let downhill = -0.7_f64.copysign(blind.dot(&model.gradient));
                let point = self.along(&(&model.axes * blind * downhill));
                self.record(objective.one(&point)?, point);
            }
            (true, None) if self.radius <= self.resolution => {
                self.resolution *= 0.3;
                self.radius = self.resolution;
            }
            _ if self.descend(&model, objective)? => return Some(true),
            _ => {}
        }
        Some(self.resolution < MIN_RADIUS || self.failures > dimensions + 2 || self.steps > 30 * dimensions)
    }

    /// Evaluates both ends of each axis. On a plateau it widens instead.
    fn surround(&mut self, objective: &mut Objective) -> Option<bool> {
        let centre = &self.here.point;
        let mut points: Vec<Point> = self.axes().0.column_iter().map(|arm| self.along(&arm.into())).collect();
        for end in points.clone() {
            let opposite = inside(2.0 * centre - &end);
            let apart = opposite.metric_distance(centre) > 0.3 * end.metric_distance(centre);
            points.push(if apart { opposite } else { end.lerp(centre, 0.5) });
        }
        let losses = objective.batch(&points)?;
        let changes = losses.iter().filter(|&&loss| loss < FAILED).map(|loss| (loss - self.here.loss).abs());
        let Some(usual) = quantile(changes.filter(|&change| change > 0.0), 0.2) else {
            self.radius *= 4.0;
            self.resolution = self.radius;
            return Some(self.radius > 0.5);
        };
        // No curvature is so uneven, so anything higher is a penalty.
        let ceiling = self.here.loss + 1e7 * usual;
        for (point, loss) in points.into_iter().zip(losses) {
            self.record(if loss < ceiling { loss } else { FAILED }, point);
        }
        Some(self.others.is_empty())
    }

    /// Tries the model's lowest point, unless next to nothing is left to gain, which it then says.
    fn descend(&mut self, model: &Model, objective: &mut Objective) -> Option<bool> {
        let Some(step) = self.lowest_step(model) else { return Some(true) };
        let z = &model.whiten * &step;
        let promise = -model.gradient.dot(&z) - 0.5 * z.dot(&(&model.curvature * &z));
        if self.foreseen && z.norm() < 0.9 && promise < 1e-4 * self.gain {
            return Some(true);
        }
        let length = z.norm() * self.radius;
        let mut ratio = 0.0;
        if promise > 0.0 && length > 1e-3 * self.resolution {
            let point = inside(&self.here.point + step);
            let loss = objective.one(&point)?;
            ratio = (self.here.loss - loss) / promise;
            let usual = quantile(self.others.iter().map(|other| other.loss - self.here.loss), 0.75)?;
            // One cliff must not decide the model.
            let capped = usual > 0.0 && loss < FAILED;
            self.record(if capped { loss.min(self.here.loss + 100.0 * usual) } else { loss }, point);
        }
        // Powell's Eq. 6.1.
        let radius = match ratio {
            ..0.1 => length.min(0.5 * self.radius),
            ..0.7 => length.max(0.5 * self.radius),
            _ => (2.0 * length).max(0.5 * self.radius).min(0.5),
        };
        self.radius = if radius < 1.5 * self.resolution { self.resolution } else { radius };
        self.foreseen = FORESEEN.contains(&ratio);
        self.stuck = ratio < 0.1 || length < 0.3 * self.resolution;
        Some(false)
    }

    fn record(&mut self, loss: f64, point: Point) {
        self.failures += usize::from(loss == FAILED);
        if loss < FAILED && point != self.here.point {
            let mut other = Solution { point, loss };
            if loss < self.here.loss {
                self.gain += self.here.loss - loss;
                self.slack += self.here.loss - loss;
                self.failures = 0;
                std::mem::swap(&mut other, &mut self.here);
            }
            self.others.push(other);
        }
    }

    /// The point along `arm`, or against it if a bound cuts that much less.
    fn along(&self, arm: &Point) -> Point {
        let [with, against] = [1.0, -1.0].map(|way| inside(&self.here.point + way * arm));
        let reach = |end: &Point| (end - &self.here.point).dot(arm).abs();
        if reach(&with) >= 0.7 * reach(&against) { with } else { against }
    }

    /// The region's half-axes as columns, whose geometric mean is the radius, and their inverse.
    fn axes(&self) -> (Matrix, Matrix) {
        let round = Matrix::identity(self.here.point.len(), self.here.point.len());
        let Some(shape) = self.curvature.clone().filter(|bends| bends.amax() > 0.0).and_then(eigen) else {
            return (&round * self.radius, round / self.radius);
        };
        let floor = 1e-6 * shape.eigenvalues.amax();
        let logs = shape.eigenvalues.map(|bend| SHAPE_POWER * bend.abs().max(floor).ln());
        let lengths = logs.add_scalar(-logs.mean()).map(f64::exp) * self.radius;
        let inverse = Matrix::from_diagonal(&lengths.map(f64::recip)) * shape.eigenvectors.transpose();
        (shape.eigenvectors * Matrix::from_diagonal(&lengths), inverse)
    }

    fn fit(&mut self) -> Option<Model> {
        let dimensions = self.here.point.len();
        let (axes, whiten) = self.axes();
        let offset = |other: &Solution| &whiten * (&other.point - &self.here.point);
        // Floats that are not negative sort as their bits do.
        self.others.sort_by_cached_key(|other| offset(other).norm().to_bits());
        self.others.truncate(POINTS_PER_RESPONSE * dimensions);
        let z = Matrix::from_columns(&self.others.iter().map(offset).collect::<Vec<_>>());
        let prior = self.curvature.clone().unwrap_or_else(|| Matrix::zeros(dimensions, dimensions));
        let mut curvature = axes.tr_mul(&prior) * &axes;
        let bent = (&curvature * &z).component_mul(&z).row_sum_tr();
        let rest = Point::from_fn(z.ncols(), |i, _| self.others[i].loss - self.here.loss - 0.5 * bent[i]);
        let kernel = z.tr_mul(&z).map_with_location(|row, column, dot| {
            let own =
                if row == column { QUARTIC * dot.powi(4) + 1e-13 * GRADIENT * dot + 1e-12 } else { 0.0 };
            GRADIENT * dot + 0.25 * dot * dot + CUBIC * dot.powi(3) + own
        });
        let factor = kernel.cholesky()?;
        let weights = factor.solve(&rest);
        curvature += 0.5 * &z * Matrix::from_diagonal(&weights) * z.transpose();
        self.curvature = Some(whiten.tr_mul(&curvature) * &whiten).filter(is_finite);
        let explained = GRADIENT * &z * factor.solve(&z.transpose());
        let variance = eigen(GRADIENT * (Matrix::identity(dimensions, dimensions) - explained))?;
        let (blindest, most) = variance.eigenvalues.argmax();
        let blind = (most > BLIND).then(|| variance.eigenvectors.column(blindest).into());
        Some(Model { gradient: GRADIENT * z * weights, curvature, blind, axes, whiten })
    }

    /// The step to the model's lowest point in the region (Moré and Sorensen, 1983), within the bounds.
    fn lowest_step(&self, model: &Model) -> Option<Point> {
        let shape = eigen(model.curvature.clone())?;
        let slopes = shape.eigenvectors.tr_mul(&model.gradient);
        let least =
            1.001 * (-shape.eigenvalues.min()).max(0.0) + 1e-9 * (shape.eigenvalues.amax() + slopes.norm());
        let mut damping = 0.0;
        for _ in 0..20 {
            let bends = shape.eigenvalues.add_scalar(least + damping);
            let step = slopes.component_div(&bends);
            if step.norm() < 1.02 {
                break;
            }
            damping += (step.norm() - 1.0) * step.norm_squared() / step.component_div(&bends).dot(&step);
        }
        let gradient = model.whiten.tr_mul(&model.gradient);
        let mut tries = 0;
        loop {
            let damped = &model.curvature + Matrix::identity(slopes.len(), slopes.len()) * (least + damping);
            let step =
                bounded_step(&self.here.point, &gradient, &(model.whiten.tr_mul(&damped) * &model.whiten))?;
            let length = (&model.whiten * &step).norm();
            if damping == 0.0 || length > 0.8 || tries == 4 {
                return Some(step / length.max(1.0));
            }
            // A bound has cut the step short, so the free coordinates may go further.
            damping *= length.max(0.01);
            tries += 1;
        }
    }
}
