//! Finding an optimum through noise, by response-surface methodology (Box and Wilson, 1951). Mirrored points
//! sample a region just wide enough for the loss to rise clearly across it, and the region moves to the optimum
//! of a quadratic fitted to them.

use serde::{Deserialize, Serialize};

use super::{
    Matrix, bounded_step, eigen, inside, is_finite,
    regression::{Batch, Quadratic},
    rotation,
};
use crate::{
    objective::{FAILED, Objective, Point, Solution},
    tuning::*,
};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct ResponseSurface {
    /// The centre of the region, with its estimated loss, and the region's half-axes as columns.
    pub(crate) centre: Solution,
    pub(crate) axes: Matrix,
    rigid: bool,
    pub(crate) hessian: Option<Matrix>,
    pub(crate) evidence: Option<Evidence>,
    /// Whether the last move stayed within the region.
    pub(crate) steady: bool,
    pub(crate) steps: usize,
    /// The deviation about the last fit, and that of the centre's own loss. Only the first includes misfit.
    scatter: f64,
    jitter: f64,
    last_centre_loss: Option<f64>,
    /// The last centre that could be evaluated, kept once any response has failed.
    last_feasible: Option<Solution>,
    /// Each is one stencil: the centre, and a mirrored pair for each dimension.
    pub(crate) batches: Vec<Batch>,
}

/// What a region's own evaluations say.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Evidence {
    pub(crate) optimum: Point,
    pub(crate) covariance: Matrix,
    pub(crate) axes: Matrix,
}

/// What a region is told from outside.
pub(crate) struct Outside<'a> {
    /// Those of losses that are much like this one.
    pub(crate) hessians: Vec<&'a Matrix>,
    /// Mixes other evidence into the region's own, along each of the given directions, and gives the optimum.
    pub(crate) pool: &'a dyn Fn(&Evidence, &Matrix) -> Point,
    /// How far an ordinary response falls short of a good one.
    pub(crate) scale: f64,
}

impl ResponseSurface {
    /// A round region, which is narrow in few dimensions, where the start is the best of many.
    pub(crate) fn new(centre: Solution, noise: f64) -> Self {
        let size = centre.point.len();
        let radius = if size > FEW_DIMENSIONS { FIRST_REGION } else { FIRST_REGION_OF_FEW };
        let axes = Matrix::identity(size, size) * radius * (size as f64).sqrt();
        let noise = noise.max(LEAST_NOISE);
        Self { centre, axes, scatter: noise, jitter: noise, ..Self::default() }
    }

    /// A region of the whole cube, which keeps its size to see past ripples that are not noise.
    pub(crate) fn of_trend(middle: Solution, scale: f64) -> Self {
        let size = middle.point.len();
        let axes = Matrix::identity(size, size) * WIDEST_REGION * (size as f64).sqrt();
        Self { axes, rigid: true, ..Self::new(middle, scale) }
    }

    pub(crate) fn noise(&self) -> f64 {
        self.scatter.min(self.jitter)
    }

    pub(crate) fn remember(&mut self, points: &[Point], losses: &[f64]) {
        self.batches.extend(Batch::new(points, losses, self.scatter));
    }

    /// The response to report. Near responses that fail, it is one that was seen to work.
    pub(crate) fn answer(&self) -> &Solution {
        self.last_feasible.as_ref().unwrap_or(&self.centre)
    }

    pub(crate) fn covers(&self, point: &Point) -> bool {
        self.axes.clone().lu().solve(&(point - &self.centre.point)).is_some_and(|z| z.norm() < MAX_MOVE)
    }

    /// Takes more samples, the more the longer it has stood, and moves. Says whether the region has ended.
    pub(crate) fn step(&mut self, outside: &Outside, objective: &mut Objective) -> Option<bool> {
        let stencil = 2 * self.axes.ncols() + 1;
        let more = if self.steady { self.batches.len() / NOISY_TURNS as usize } else { 0 };
        let before = self.centre.clone();
        let mut loss = FAILED;
        for _ in 0..(1 + more).min(objective.left() / stencil).max(1) {
            loss = Some(self.sample(objective)?).filter(|&loss| loss < FAILED).unwrap_or(loss);
        }
        self.steps += 1;
        if let Some(last_feasible) = self.last_feasible.as_ref().filter(|_| loss == FAILED) {
            self.centre.point = self.centre.point.lerp(&last_feasible.point, 0.5);
            self.axes *= MISFIT_SHRINK;
            return Some(self.axes.amax() < NOISY_PRECISION);
        }
        if let Some(last) = self.last_centre_loss.replace(loss) {
            let change = ((loss - last).abs() / 2_f64.sqrt()).min(MAX_JITTER_RISE * self.jitter);
            let variance = JITTER_FADING * self.jitter.powi(2) + (1.0 - JITTER_FADING) * change.powi(2);
            self.jitter = variance.sqrt().max(LEAST_NOISE);
        }
        let sure = self.advance(outside).unwrap_or(false);
        self.last_feasible = self.last_feasible.take().and(Some(before));
        Some(sure || self.batches.len() * stencil > MAX_NOISY_EVALUATIONS || self.axes.amax() < CRAWL)
    }

    /// Evaluates one stencil, turned at random, and gives the centre's loss.
    fn sample(&mut self, objective: &mut Objective) -> Option<f64> {
        let centre = &self.centre.point;
        let arms = &self.axes * rotation(self.axes.ncols(), &mut objective.random);
        let ends = arms.column_iter().flat_map(|arm| [inside(centre + arm), inside(centre - arm)]);
        let points: Vec<Point> = [centre.clone()].into_iter().chain(ends).collect();
        let losses = objective.batch(&points)?;
        if losses.contains(&FAILED) && self.last_feasible.is_none() {
            self.last_feasible = Solution::best(&points, &losses).or(Some(self.centre.clone()));
        }
        self.remember(&points, &losses);
        Some(losses[0])
    }

    /// Fits the evaluations, moves and reshapes the region, and says whether the optimum is now sure.
    fn advance(&mut self, outside: &Outside) -> Option<bool> {
        let whiten = self.axes.clone().try_inverse()?;
        let (prior, doubt) = self.prior(outside);
        let model = Quadratic::fit(&self.batches, &self.centre.point, &whiten, prior, doubt, self.scatter)?;
        let (bowl, mut evidence) = self.weigh(&model, &whiten)?;
        let shape = eigen(whiten.tr_mul(&bowl) * &whiten)?;
        let step = inside((outside.pool)(&evidence, &shape.eigenvectors)) - &self.centre.point;
        let length = (&whiten * &step).norm();
        let z = (&whiten * &step).cap_magnitude(MAX_MOVE);
        let gain = -model.gradient.dot(&z) - 0.5 * z.dot(&(&bowl * &z));
        self.centre = Solution { point: inside(&self.centre.point + &self.axes * z), loss: model.level };
        self.steady = length < 1.0;
        self.scatter = model.scatter.max(LEAST_NOISE);
        // Misfit flattens the fitted bowl, which would otherwise call for a still wider region.
        let misfit = self.scatter > MISFIT * self.jitter;
        let shrink = if length > MAX_MOVE { 1.0 } else { MISFIT_SHRINK };
        let growth = if misfit { shrink } else { REGION_GROWTH };
        // A wide region averages noise quickly but is misled by lopsided peaks, so it narrows with time.
        let rise = FIRST_RISE / (self.batches.len() as f64).cbrt() * self.noise();
        let rise = rise.min(MAX_REGION_RISE * outside.scale).max(LEAST_RISE * self.noise()).max(0.5 * gain);
        let widest = WIDEST_REGION * (step.len() as f64).sqrt();
        let radii = Point::from_fn(step.len(), |axis, _| {
            let now = (&whiten * shape.eigenvectors.column(axis)).norm().recip();
            let wanted = (2.0 * rise / shape.eigenvalues[axis].max(TINY)).sqrt();
            wanted.max(0.5 * now).min(growth * now).min(widest)
        });
        if !self.rigid {
            self.axes = shape.eigenvectors * Matrix::from_diagonal(&radii);
        }
        let sure = evidence.covariance.diagonal().max() < NOISY_PRECISION.powi(2) && gain < model.scatter;
        evidence.axes = self.axes.clone();
        self.evidence = Some(evidence);
        self.hessian = Some(whiten.tr_mul(&model.hessian) * &whiten).filter(is_finite);
        Some(sure && self.batches.len() > 2)
    }

    /// The model's Hessian, made positive, and the optimum that it points to.
    fn weigh(&self, model: &Quadratic, whiten: &Matrix) -> Option<(Matrix, Evidence)> {
        // Curvature that the data cannot tell from zero is taken as their doubt, which keeps moves modest.
        let mut bends = eigen(model.hessian.clone())?;
        let floor = model.hessian_doubt.max(bends.eigenvalues.amax() / MAX_NOISY_CONDITION).max(LEAST_NOISE);
        bends.eigenvalues.apply(|bend| *bend = bend.max(floor));
        let bowl = bends.recompose();
        let inverse = bowl.clone().cholesky()?.inverse();
        let gradient = whiten.tr_mul(&model.gradient);
        let hessian = whiten.tr_mul(&bowl) * whiten;
        let step = bounded_step(&self.centre.point, &gradient, &hessian)?;
        let offset = (whiten * &step).cap_magnitude(2.0 * MAX_MOVE);
        // An optimum that presses on a bound is placed a little beyond it, so that averaging keeps it there.
        let beyond = (gradient + &hessian * step).component_div(&-hessian.diagonal());
        let optimum =
            &self.centre.point + &self.axes * &offset + beyond.map(|x| x.clamp(-MAX_BEYOND, MAX_BEYOND));
        let covariance =
            &inverse * &model.gradient_covariance * &inverse + HESSIAN_DOUBT * &offset * offset.transpose();
        let covariance = Some(&self.axes * covariance * self.axes.transpose()).filter(is_finite)?;
        Some((bowl, Evidence { optimum, covariance, axes: self.axes.clone() }))
    }

    /// The mean of the lent Hessians and its own last one, and the doubt of each curvature in that.
    fn prior(&self, outside: &Outside) -> (Matrix, f64) {
        let lent = outside.hessians.iter().copied().filter(|_| !self.rigid);
        let known: Vec<&Matrix> = lent.chain(&self.hessian).collect();
        let sum = known.iter().fold(self.axes.scale(0.0), |sum, &hessian| sum + hessian);
        let mean = self.axes.tr_mul(&sum) * &self.axes / known.len().max(1) as f64;
        let typical = (mean.norm() / (mean.nrows() as f64).sqrt()).max(self.scatter);
        match known.len() {
            0 => (mean, USUAL_BEND * outside.scale.max(self.scatter)),
            count => (mean, typical / (count as f64).sqrt().min(2.0)),
        }
    }
}
