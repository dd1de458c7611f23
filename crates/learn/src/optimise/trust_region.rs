//! A trust region with a quadratic model of all recent evaluations, after Powell, "The BOBYQA algorithm for
//! bound constrained optimization without derivatives" (2009). A step costs one evaluation.
//!
//! As there, each fit changes the Hessian as little as the evaluations allow. Here the region is an ellipsoid,
//! the first Hessian may be a neighbour's, and the fit is kriging with a polynomial kernel, whose variance tells
//! where the next point would mend the geometry.

use serde::{Deserialize, Serialize};

use super::{Matrix, bounded_step, eigen, inside, is_finite, quantile};
use crate::{
    objective::{FAILED, Objective, Point, Solution},
    tuning::*,
};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct TrustRegion {
    pub(crate) here: Solution,
    pub(crate) hessian: Option<Matrix>,
    first_loss: f64,
    others: Vec<Solution>,
    /// Δ, and its lower limit ρ, which falls only once the model is sound at that scale.
    radius: f64,
    resolution: f64,
    steps: usize,
    failures: usize,
    /// What the last step gained, as a share of what it promised, and whether it was poor or short.
    ratio: f64,
    stuck: bool,
}

/// In coordinates where the region is the unit ball.
struct Model {
    whiten: Matrix,
    gradient: Point,
    hessian: Matrix,
    /// A half-axis that no nearby point lies along, pointing downhill.
    blind: Option<Point>,
}

impl TrustRegion {
    pub(crate) fn new(here: Solution, hessian: Option<Matrix>, radius: f64) -> Self {
        Self { first_loss: here.loss, here, hessian, radius, resolution: radius, ..Self::default() }
    }

    /// Says whether it has come as near as it can.
    pub(crate) fn step(&mut self, objective: &mut Objective) -> Option<bool> {
        let dimensions = self.here.point.len();
        if self.others.is_empty() {
            return self.surround(objective);
        }
        (objective.left() > 0).then_some(())?;
        let Some(model) = self.fit() else { return Some(true) };
        self.steps += 1;
        match (std::mem::take(&mut self.stuck), &model.blind) {
            (true, Some(blind)) => {
                let point = self.along(blind);
                self.record(objective.one(&point)?, point);
            }
            (true, None) if self.radius <= self.resolution => {
                self.resolution *= RESOLUTION_CUT;
                self.radius = self.resolution;
            }
            _ if self.descend(&model, objective)? => return Some(true),
            _ => {}
        }
        let weary = self.failures > dimensions + 2 || self.steps > STEPS_PER_RESPONSE * dimensions;
        Some(self.resolution < MIN_RADIUS || weary)
    }

    /// Evaluates both ends of each axis. It ends there on a plateau.
    fn surround(&mut self, objective: &mut Objective) -> Option<bool> {
        let centre = &self.here.point;
        let mut points: Vec<Point> = self.axes().0.column_iter().map(|arm| self.along(&arm.into())).collect();
        for end in points.clone() {
            let opposite = inside(2.0 * centre - &end);
            let apart = opposite.metric_distance(centre) > SHORT_STEP * end.metric_distance(centre);
            points.push(if apart { opposite } else { end.lerp(centre, 0.5) });
        }
        let losses = objective.batch(&points)?;
        let level = self.here.loss;
        let differing = points.into_iter().zip(losses).filter(|pair| pair.1 != level);
        differing.for_each(|(point, loss)| self.record(loss, point));
        Some(self.others.is_empty())
    }

    /// Tries the model's lowest point, unless next to nothing is left to gain, which it then says.
    fn descend(&mut self, model: &Model, objective: &mut Objective) -> Option<bool> {
        let Some(step) = self.lowest_step(model) else { return Some(true) };
        let z = &model.whiten * &step;
        let promise = -model.gradient.dot(&z) - 0.5 * z.dot(&(&model.hessian * &z));
        // A cold start's first models can foresee a step by luck, with their cross terms still unknown.
        let sound = FORESEEN.contains(&self.ratio) && self.resolution <= MAX_WARM_RADIUS;
        if sound && promise < LAST_GAIN * (self.first_loss - self.here.loss) {
            return Some(true);
        }
        let length = z.norm() * self.radius;
        self.ratio = 0.0;
        if promise > 0.0 {
            let point = inside(&self.here.point + step);
            let loss = objective.one(&point)?;
            self.ratio = ((self.here.loss - loss) / promise).clamp(-1.0, f64::MAX);
            let usual = quantile(self.others.iter().map(|other| other.loss - self.here.loss), 0.75)?;
            let capped = usual > 0.0 && loss < FAILED;
            self.record(if capped { loss.min(self.here.loss + MAX_RISE * usual) } else { loss }, point);
        }
        // Powell's Eq. 6.1.
        let radius = match self.ratio {
            ..0.1 => length.min(0.5 * self.radius),
            ..0.7 => length.max(0.5 * self.radius),
            _ => (2.0 * length).max(0.5 * self.radius).min(0.5),
        };
        self.radius = if radius < 1.5 * self.resolution { self.resolution } else { radius };
        self.stuck = self.ratio < 0.1 || length < SHORT_STEP * self.resolution;
        Some(false)
    }

    fn record(&mut self, loss: f64, point: Point) {
        self.failures += usize::from(loss == FAILED);
        if loss < FAILED && point != self.here.point {
            let mut other = Solution { point, loss };
            if loss < self.here.loss {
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
        if reach(&with) >= MENDING_STEP * reach(&against) { with } else { against }
    }

    /// The region's half-axes as columns, whose geometric mean is the radius, and their inverse.
    fn axes(&self) -> (Matrix, Matrix) {
        let round = Matrix::identity(self.here.point.len(), self.here.point.len());
        let Some(shape) = self.hessian.clone().filter(|bends| bends.amax() > 0.0).and_then(eigen) else {
            return (&round * self.radius, round / self.radius);
        };
        let floor = shape.eigenvalues.amax() / MAX_SHAPED_CONDITION;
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
        let mut hessian = self.hessian.as_ref().map_or(axes.scale(0.0), |prior| axes.tr_mul(prior) * &axes);
        let bent = (&hessian * &z).component_mul(&z).row_sum_tr();
        let rest = Point::from_fn(z.ncols(), |i, _| self.others[i].loss - self.here.loss - 0.5 * bent[i]);
        let kernel = z.tr_mul(&z).map_with_location(|row, column, dot| {
            let own = f64::from(row == column) * (QUARTIC * dot.powi(4) + NEGLIGIBLE * (1.0 + LINEAR * dot));
            LINEAR * dot + 0.25 * dot * dot + CUBIC * dot.powi(3) + own
        });
        let factor = kernel.cholesky()?;
        let weights = factor.solve(&rest);
        hessian += 0.5 * &z * Matrix::from_diagonal(&weights) * z.transpose();
        self.hessian = Some(whiten.tr_mul(&hessian) * &whiten).filter(is_finite);
        let explained = LINEAR * &z * factor.solve(&z.transpose());
        let variance = eigen(LINEAR * (Matrix::identity(dimensions, dimensions) - explained))?;
        let (blindest, most) = variance.eigenvalues.argmax();
        let gradient = LINEAR * z * weights;
        let way = variance.eigenvectors.column(blindest);
        let blind = (most > BLIND).then(|| axes * way * -MENDING_STEP.copysign(way.dot(&gradient)));
        Some(Model { gradient, hessian, blind, whiten })
    }

    /// The step to the model's lowest point within the bounds, damped just enough to end near the region's
    /// rim or inside it (Moré and Sorensen, 1983).
    fn lowest_step(&self, model: &Model) -> Option<Point> {
        let bends = eigen(model.hessian.clone())?.eigenvalues;
        let gradient = model.whiten.tr_mul(&model.gradient);
        let hessian = model.whiten.tr_mul(&model.hessian) * &model.whiten;
        let metric = model.whiten.tr_mul(&model.whiten);
        let least = 1.001 * (-bends.min()).max(0.0) + (bends.amax() + model.gradient.norm()) / MAX_CONDITION;
        let mut damping = least;
        let mut step = gradient.scale(0.0);
        for _ in 0..MAX_DAMPINGS {
            let damped = &hessian + damping * &metric;
            step = bounded_step(&self.here.point, &gradient, &damped)?;
            let length = (&model.whiten * &step).norm();
            if length < RIM {
                break;
            }
            // Newton's method on the reciprocal of the length, with the coordinates at a bound held there.
            let free: Vec<usize> =
                (0..step.len()).filter(|&axis| (self.here.point[axis] + step[axis]).fract() != 0.0).collect();
            let push = (&metric * &step).select_rows(&free);
            let give = push.dot(&damped.select_rows(&free).select_columns(&free).cholesky()?.solve(&push));
            damping += ((length - 1.0) * length * length / give).min(model.gradient.norm());
        }
        Some(&step / (&model.whiten * &step).norm().max(1.0))
    }
}
