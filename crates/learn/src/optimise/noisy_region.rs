//! Finding an optimum through noise, by response-surface methodology (Box and Wilson, 1951). Mirrored points
//! sample a region just wide enough for the loss to rise clearly across it, and the region moves to the optimum
//! of a quadratic fitted to them.

use nalgebra::{Dyn, SymmetricEigen};
use serde::{Deserialize, Serialize};

use super::{
    geometry::{Matrix, bounded_step, eigen, inside, is_finite, rotation},
    noise::Noise,
    regression::{Batch, Prior, Quadratic, fit},
};
use crate::{
    objective::{FAILED, Objective, Point, Solution},
    tuning::{MAX_NOISY_EVALUATIONS, NOISY_PRECISION},
};

/// The longest move, in half-axes of the region.
const MAX_MOVE: f64 = 2.0;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct NoisyRegion {
    /// The centre of the region, with its estimated loss.
    pub(crate) centre: Solution,
    pub(crate) curvature: Option<Matrix>,
    pub(crate) evidence: Option<Evidence>,
    pub(crate) noise: Noise,
    /// Whether the last move stayed within the region.
    pub(crate) steady: bool,
    pub(crate) steps: usize,
    /// The count and the sum of the centre's own losses, since it last moved far.
    centre_losses: (f64, f64),
    /// The last centre that could be evaluated, kept once any response has failed.
    last_feasible: Option<Solution>,
    /// The region's half-axes, as columns.
    axes: Matrix,
    /// Whether the region keeps its size, to see past ripples that are not noise.
    rigid: bool,
    batches: Vec<Batch>,
}

/// What a region's own evaluations say.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Evidence {
    pub(crate) optimum: Point,
    pub(crate) covariance: Matrix,
    /// The half-axes of the region that it samples.
    pub(crate) axes: Matrix,
}

/// What a region is told from outside.
pub(crate) struct Outside<'a> {
    /// Those of losses that are much like this one.
    pub(crate) curvatures: Vec<&'a Matrix>,
    /// Mixes other evidence into the region's own, along each of the given directions, and gives the optimum.
    pub(crate) pool: &'a dyn Fn(&Evidence, &Matrix) -> Point,
    /// How far an ordinary response falls short of a good one.
    pub(crate) scale: f64,
}

fn widest(dimensions: usize) -> f64 {
    0.28 * (dimensions as f64).sqrt()
}

impl NoisyRegion {
    pub(crate) fn new(centre: Solution, axes: Matrix, noise: f64) -> Self {
        Self {
            centre,
            curvature: None,
            evidence: None,
            noise: Noise::new(noise),
            steady: false,
            steps: 0,
            centre_losses: (0.0, 0.0),
            last_feasible: None,
            axes,
            rigid: false,
            batches: Vec::new(),
        }
    }

    /// A region of the whole cube, which takes everything but the broad bowl for noise.
    pub(crate) fn of_trend(dimensions: usize, scale: f64) -> Self {
        let middle = Solution { point: Point::repeat(dimensions, 0.5), loss: 0.0 };
        Self { rigid: true, ..Self::new(middle, Self::round(dimensions, 1.0), scale) }
    }

    pub(crate) fn restarted_at(&self, centre: Solution) -> Self {
        Self::new(centre, self.axes.clone(), self.noise.grain())
    }

    /// Half-axes for a region that is `fraction` as wide as any may be.
    pub(crate) fn round(dimensions: usize, fraction: f64) -> Matrix {
        Matrix::from_diagonal_element(dimensions, dimensions, fraction * widest(dimensions))
    }

    pub(crate) fn remember(&mut self, points: &[Point], losses: &[f64]) {
        self.batches.extend(Batch::new(points, losses, self.noise.scatter));
    }

    fn evaluations(&self) -> usize {
        self.batches.iter().map(Batch::size).sum()
    }

    /// How many stencils its evaluations amount to. A stencil is the centre and a mirrored pair for each dimension.
    pub(crate) fn stencils(&self) -> usize {
        self.evaluations() / (2 * self.axes.ncols() + 1)
    }

    /// The response to report. Near responses that fail, it is one that was seen to work.
    pub(crate) fn answer(&self) -> &Solution {
        self.last_feasible.as_ref().unwrap_or(&self.centre)
    }

    pub(crate) fn covers(&self, point: &Point) -> bool {
        self.axes.clone().lu().solve(&(point - &self.centre.point)).is_some_and(|z| z.norm() < MAX_MOVE)
    }

    /// Takes about `wanted` more samples and moves. Says whether the region has ended.
    pub(crate) fn step(
        &mut self,
        wanted: usize,
        outside: &Outside,
        objective: &mut Objective,
    ) -> Option<bool> {
        let stencil = 2 * self.axes.ncols() + 1;
        let stencils =
            if self.steady { wanted.div_ceil(stencil).min(objective.left() / stencil).max(1) } else { 1 };
        let before = self.centre.clone();
        let mut centre_works = false;
        for _ in 0..stencils {
            let loss = self.sample(objective)?;
            if loss < FAILED {
                self.centre_losses = (self.centre_losses.0 + 1.0, self.centre_losses.1 + loss);
                if !std::mem::replace(&mut centre_works, true) {
                    self.noise.note_centre(loss);
                }
            }
        }
        self.steps += 1;
        if let Some(last_feasible) = self.last_feasible.as_ref().filter(|_| !centre_works) {
            self.centre.point = self.centre.point.lerp(&last_feasible.point, 0.6);
            self.axes *= 0.8;
            return Some(self.axes.amax() < NOISY_PRECISION);
        }
        let sure = self.advance(outside).unwrap_or(false);
        self.last_feasible = self.last_feasible.take().and(Some(before));
        Some(sure || self.evaluations() > MAX_NOISY_EVALUATIONS || self.axes.amax() < 0.01 * NOISY_PRECISION)
    }

    /// Evaluates one stencil, turned at random, and gives the centre's loss.
    fn sample(&mut self, objective: &mut Objective) -> Option<f64> {
        let centre = &self.centre.point;
        let arms = &self.axes * rotation(self.axes.ncols(), &mut objective.random);
        let mut points = vec![centre.clone()];
        for (index, arm) in arms.column_iter().enumerate() {
            // Arms of unequal length tell the curvature apart from the centre's own luck.
            let arm = arm * [1.0, 0.7, 1.2][(index + self.batches.len()) % 3];
            points.extend([inside(centre + &arm), inside(centre - &arm)]);
        }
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
        let model = fit(&self.batches, &self.centre.point, &whiten, &self.prior(outside))?;
        let (bowl, mut evidence) = self.weigh(&model, &whiten)?;
        let shape = eigen(whiten.transpose() * &bowl * &whiten)?;
        let step = inside((outside.pool)(&evidence, &shape.eigenvectors)) - &self.centre.point;
        let length = (&whiten * &step).norm();
        let step = step * (MAX_MOVE / length).min(1.0);
        let z = &whiten * &step;
        let gain = -model.gradient.dot(&z) - 0.5 * z.dot(&(&bowl * &z));

        // The centre's own losses are free of the misfit that the model's level has.
        self.centre_losses = if length < 0.5 { self.centre_losses } else { (0.0, 0.0) };
        let loss = (self.centre_losses.1 + model.level) / (self.centre_losses.0 + 1.0);
        self.centre = Solution { point: inside(&self.centre.point + step), loss };
        self.steady = length < 1.0;
        // Misfit flattens the fitted bowl, which would otherwise call for a still wider region.
        let growth = match self.noise.note_fit(model.noise, model.spare) {
            false => 1.5,
            true if length > 1.5 => 1.1,
            true => 0.75,
        };
        if !self.rigid {
            self.reshape(shape, &whiten, &model, self.wanted_rise(outside.scale).max(0.5 * gain), growth);
        }
        let sure = evidence.covariance.diagonal().max() < NOISY_PRECISION.powi(2) && gain < model.noise;
        evidence.axes = self.axes.clone();
        self.evidence = Some(evidence);
        self.curvature = Some(whiten.transpose() * model.curvature * &whiten).filter(is_finite);
        Some(sure && self.batches.len() > 2)
    }

    /// The model's curvature, made positive, and the optimum that it points to.
    fn weigh(&self, model: &Quadratic, whiten: &Matrix) -> Option<(Matrix, Evidence)> {
        // Curvature that the data cannot tell from zero is taken as their doubt, which keeps moves modest.
        let mut bends = eigen(model.curvature.clone())?;
        let floor = model.curvature_doubt.max(1e-4 * bends.eigenvalues.amax()).max(1e-30);
        bends.eigenvalues.apply(|bend| *bend = bend.max(floor));
        let bowl = bends.recompose();
        let inverse = bowl.clone().cholesky()?.inverse();
        let gradient = whiten.transpose() * &model.gradient;
        let curvature = whiten.transpose() * &bowl * whiten;
        let step = bounded_step(&self.centre.point, &gradient, &curvature)?;
        let offset = (whiten * &step).cap_magnitude(2.0 * MAX_MOVE);
        // An optimum that presses on a bound is placed a little beyond it, so that averaging keeps it there.
        let beyond = (gradient + &curvature * step)
            .zip_map(&curvature.diagonal(), |push, bend| (-push / bend).clamp(-0.2, 0.2));
        // An error in the curvature matters more the further away the optimum is.
        let covariance =
            &inverse * &model.gradient_covariance * &inverse + 0.1 * &offset * offset.transpose();
        let covariance = Some(&self.axes * covariance * self.axes.transpose()).filter(is_finite)?;
        Some((
            bowl,
            Evidence {
                optimum: &self.centre.point + &self.axes * offset + beyond,
                covariance,
                axes: self.axes.clone(),
            },
        ))
    }

    /// How far the loss should rise from the centre to the rim. A wide region averages noise quickly but is
    /// misled by lopsided peaks, so it narrows as the evaluations grow.
    fn wanted_rise(&self, scale: f64) -> f64 {
        let grain = self.noise.grain();
        ((8.0 / (self.stencils().max(1) as f64).cbrt()) * grain).min(0.4 * scale).max(1.5 * grain)
    }

    fn reshape(
        &mut self,
        shape: SymmetricEigen<f64, Dyn>,
        whiten: &Matrix,
        model: &Quadratic,
        rise: f64,
        growth: f64,
    ) {
        let at_bound = |slope: f64, x: f64| if x.fract() == 0.0 { slope } else { 0.0 };
        let lean = (whiten.transpose() * &model.gradient).zip_map(&self.centre.point, at_bound);
        let radii = shape.eigenvectors.column_iter().zip(&shape.eigenvalues).map(|(direction, bend)| {
            let now = (whiten * direction).norm().recip();
            // Against a bound the loss rises in a straight line too, so a flat bowl is no reason to grow.
            let wanted =
                (2.0 * rise / bend.max(1e-300)).sqrt().min((rise / direction.dot(&lean).abs()).max(now));
            wanted.max(0.5 * now).min(growth * now).min(widest(lean.len()))
        });
        self.axes = &shape.eigenvectors * Matrix::from_diagonal(&Point::from_iterator(lean.len(), radii));
    }

    /// The mean of the lent curvatures, or else its own last estimate, loosely.
    fn prior(&self, outside: &Outside) -> Prior {
        let size = self.axes.nrows();
        let noise = self.noise.scatter;
        let lent = outside.curvatures.iter().copied().filter(|_| !self.rigid);
        let known: Vec<&Matrix> = lent.chain(&self.curvature).collect();
        let mean = known
            .iter()
            .fold(Matrix::zeros(size, size), |sum, &curvature| sum + curvature / known.len() as f64);
        let curvature = self.axes.transpose() * mean * &self.axes;
        let typical = (curvature.norm() / (size as f64).sqrt()).max(noise);
        let doubt = match known.len() {
            0 => 4.0 * outside.scale.max(noise),
            1 | 2 => typical,
            _ => 0.5 * typical,
        };
        Prior { curvature, doubt, noise }
    }
}
