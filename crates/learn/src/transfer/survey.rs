//! Finding an optimum through noise. Mirrored particles sample a region just wide enough for the award to
//! fall clearly across it, and the region moves to the optimum of a quadratic fitted to them. The neighbours'
//! optima are mixed in as far as they agree.

use serde::{Deserialize, Serialize};

use super::{
    Matrix, Note,
    geometry::{bounded_step, eigen, inside, is_finite, rotation},
    kriging::Layout,
    note::Evidence,
    regression::{Batch, Prior, fit},
};
use crate::trials::{FAILED, Point, Trial, Trials};

/// The longest move, in half-axes of the region.
const MAX_MOVE: f64 = 2.0;
/// The survey ends when its optimum is this sure, or when it holds this many trials.
const PRECISION: f64 = 1e-4;
const MAX_TRIALS: usize = 6000;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Survey {
    /// The centre of the region, with its fitted loss.
    pub(super) centre: Trial,
    pub(super) curvature: Option<Matrix>,
    pub(super) evidence: Option<Evidence>,
    /// The scatter about the last fit, and an upper limit on how much of it is noise and not misfit.
    noise: f64,
    quiet: f64,
    /// How much the centre's loss changes from one step to the next, which is another such limit.
    jitter: f64,
    last_centre_loss: Option<f64>,
    /// Whether the region keeps its size, to see past ripples that are not noise.
    rigid: bool,
    /// Whether the last move stayed within the region.
    pub(super) steady: bool,
    pub(super) steps: usize,
    /// The last centre that could be evaluated, kept once any response has failed.
    haven: Option<Trial>,
    /// The region's half-axes, as columns.
    axes: Matrix,
    batches: Vec<Batch>,
}

/// What a survey knows from outside.
pub(super) struct Surroundings<'a> {
    pub(super) place: &'a [f64],
    pub(super) notes: &'a [Note],
    /// How far an ordinary response falls short of a good one.
    pub(super) scale: f64,
}

fn widest(dimensions: usize) -> f64 {
    0.28 * (dimensions as f64).sqrt()
}

impl Survey {
    pub(super) fn new(centre: Trial, axes: Matrix, noise: f64) -> Self {
        Self {
            centre,
            curvature: None,
            evidence: None,
            noise,
            quiet: 1.3 * noise,
            jitter: noise,
            last_centre_loss: None,
            rigid: false,
            steady: false,
            steps: 0,
            haven: None,
            axes,
            batches: Vec::new(),
        }
    }

    /// A survey of the whole cube, which takes everything but the broad bowl for noise.
    pub(super) fn of_trend(dimensions: usize, scale: f64) -> Self {
        let middle = Trial { point: Point::repeat(dimensions, 0.5), loss: 0.0 };
        Self { rigid: true, ..Self::new(middle, Self::round(dimensions, 1.0), scale) }
    }

    /// The best estimate of the noise alone.
    pub(super) fn grain(&self) -> f64 {
        self.noise.min(self.limit())
    }

    fn limit(&self) -> f64 {
        self.quiet.min(1.1 * self.jitter)
    }

    /// Half-axes for a region that is `fraction` as wide as any may be.
    pub(super) fn round(dimensions: usize, fraction: f64) -> Matrix {
        Matrix::from_diagonal_element(dimensions, dimensions, fraction * widest(dimensions))
    }

    pub(super) fn remember(&mut self, points: &[Point], losses: &[f64]) {
        self.batches.extend(Batch::new(points, losses, self.noise));
    }

    pub(super) fn trials(&self) -> usize {
        self.batches.iter().map(Batch::size).sum()
    }

    /// The response to report. Near responses that fail, it is one that was seen to work.
    pub(super) fn answer(&self) -> &Trial {
        self.haven.as_ref().unwrap_or(&self.centre)
    }

    pub(super) fn covers(&self, point: &Point) -> bool {
        self.axes.clone().lu().solve(&(point - &self.centre.point)).is_some_and(|z| z.norm() < MAX_MOVE)
    }

    pub(super) fn restarted_at(&self, centre: Trial) -> Self {
        Self::new(centre, self.axes.clone(), self.noise)
    }

    /// Takes about `wanted` more samples and moves. Says whether the survey has ended.
    pub(super) fn step(&mut self, wanted: usize, around: &Surroundings, trials: &mut Trials) -> Option<bool> {
        let dimensions = self.centre.point.len();
        let stencil = 2 * dimensions + 1;
        let stencils = if self.steady { (wanted.min(trials.left()) / stencil).max(1) } else { 1 };
        let mut failed_centres = 0;
        let before = self.centre.clone();
        for round in 0..stencils {
            let mut points = vec![self.centre.point.clone()];
            for (index, arm) in
                (&self.axes * rotation(dimensions, &mut trials.random)).column_iter().enumerate()
            {
                // Arms of unequal length tell the curvature apart from the centre's own luck.
                let arm = arm * [1.0, 0.7, 1.2][(index + round + self.batches.len()) % 3];
                points.extend([inside(&self.centre.point + &arm), inside(&self.centre.point - &arm)]);
            }
            let losses = trials.batch(&points)?;
            if losses[0] == FAILED {
                failed_centres += 1;
            } else if round == 0
                && let Some(last) = self.last_centre_loss.replace(losses[0])
            {
                let change = ((losses[0] - last).abs() / 2_f64.sqrt()).min(3.0 * self.jitter);
                self.jitter = (0.8 * self.jitter.powi(2) + 0.2 * change.powi(2)).sqrt().max(1e-30);
            }
            if losses.contains(&FAILED) && self.haven.is_none() {
                self.haven = Trial::best(&points, &losses).or(Some(before.clone()));
            }
            self.remember(&points, &losses);
        }
        self.steps += 1;
        if let Some(haven) = self.haven.clone().filter(|_| failed_centres == stencils) {
            self.centre.point = self.centre.point.lerp(&haven.point, 0.6);
            self.axes *= 0.8;
            return Some(self.axes.amax() < PRECISION);
        }
        let sure = self.advance(around);
        if let Some(haven) = &mut self.haven {
            *haven = before;
        }
        Some(sure.unwrap_or(false) || self.trials() > MAX_TRIALS || self.axes.amax() < 0.01 * PRECISION)
    }

    fn advance(&mut self, around: &Surroundings) -> Option<bool> {
        let whiten = self.axes.clone().try_inverse()?;
        let model = fit(&self.batches, &self.centre.point, &whiten, &self.prior(around))?;
        // Curvature that the data cannot tell from zero is taken as their doubt, which keeps moves modest.
        let mut bends = eigen(model.curvature.clone())?;
        let floor = model.curvature_doubt.max(1e-4 * bends.eigenvalues.amax()).max(1e-30);
        bends.eigenvalues.apply(|bend| *bend = bend.max(floor));
        let bowl = bends.recompose();
        let inverse = bowl.clone().cholesky()?.inverse();
        let mut offset = -&inverse * &model.gradient;
        offset *= (2.0 * MAX_MOVE / offset.norm()).min(1.0);
        // An error in the curvature matters more the further away the optimum is.
        let covariance =
            &inverse * &model.gradient_covariance * &inverse + 0.1 * &offset * offset.transpose();
        let mut evidence = Evidence {
            optimum: &self.centre.point + &self.axes * offset,
            covariance: &self.axes * covariance * self.axes.transpose(),
            axes: self.axes.clone(),
        };
        let curvature = whiten.transpose() * &bowl * &whiten;
        let shape = eigen(curvature.clone()).filter(|_| is_finite(&evidence.covariance))?;
        let target = pool(&evidence, &shape.eigenvectors, around);
        let step =
            bounded_step(&self.centre.point, &(&curvature * (&self.centre.point - target)), &curvature)?;
        let length = (&whiten * &step).norm();
        let step = step * (MAX_MOVE / length).min(1.0);
        let z = &whiten * &step;
        let gain = -model.gradient.dot(&z) - 0.5 * z.dot(&(&bowl * &z));

        // A wide region averages noise quickly but is misled by lopsided peaks, so it narrows as trials grow.
        let stencils = self.trials() as f64 / (2 * z.len() + 1) as f64;
        let noise = model.noise.min(self.limit());
        let clear = (8.0 / stencils.cbrt()).max(1.5) * noise;
        let rise = clear.min((0.4 * around.scale).max(1.5 * noise)).max(0.5 * gain);
        // Misfit flattens the fitted bowl, which would otherwise call for a still wider region.
        let misfit = model.noise > 1.3 * self.limit();
        let growth = if !misfit {
            1.5
        } else if length > 1.5 {
            1.1
        } else {
            0.75
        };
        let proven = model.noise * (1.0 + 2.0 / model.spare.max(1e-6).sqrt());
        self.quiet = proven.min(self.quiet * if misfit { 1.15 } else { 1.0 });
        let radii = Point::from_fn(z.len(), |axis, _| {
            let now = (&whiten * shape.eigenvectors.column(axis)).norm().recip();
            let wanted = (2.0 * rise / shape.eigenvalues[axis].max(1e-300)).sqrt();
            wanted.clamp(0.5 * now, growth * now).min(widest(z.len()))
        });
        if !self.rigid {
            self.axes = &shape.eigenvectors * Matrix::from_diagonal(&radii);
        }
        self.centre = Trial {
            point: inside(&self.centre.point + step),
            loss: model.level - gain.max(0.0) * f64::from(length < 1.0),
        };
        evidence.axes = self.axes.clone();
        let sure = evidence.covariance.diagonal().max() < PRECISION.powi(2) && gain < model.noise;
        self.curvature = Some(whiten.transpose() * model.curvature * &whiten).filter(is_finite);
        (self.noise, self.steady, self.evidence) = (model.noise.max(1e-30), length < 1.0, Some(evidence));
        Some(sure && self.batches.len() > 2)
    }

    /// The neighbours' mean curvature, or else its own last estimate, loosely.
    fn prior(&self, around: &Surroundings) -> Prior {
        let size = self.axes.nrows();
        let lent = around
            .notes
            .iter()
            .filter(|note| note.lore.evidence.is_some() && !self.rigid)
            .filter_map(|note| note.lore.curvature.as_deref());
        let known: Vec<&Matrix> = lent.take(8).chain(&self.curvature).collect();
        let mean = known
            .iter()
            .fold(Matrix::zeros(size, size), |sum, &curvature| sum + curvature / known.len() as f64);
        let curvature = self.axes.transpose() * mean * &self.axes;
        let typical = (curvature.norm() / (size as f64).sqrt()).max(self.noise);
        let doubt = match known.len() {
            0 => 4.0 * around.scale.max(self.noise),
            1 | 2 => typical,
            _ => 0.5 * typical,
        };
        Prior { curvature, doubt, noise: self.noise }
    }
}

/// The optimum, smoothed over the neighbours along each of the `directions`.
fn pool(own: &Evidence, directions: &Matrix, around: &Surroundings) -> Point {
    let others = around
        .notes
        .iter()
        .filter_map(|note| Some((note.offset(around.place), note.lore.evidence.as_deref()?)));
    let (offsets, evidence): (Vec<Point>, Vec<&Evidence>) =
        [(Point::zeros(around.place.len()), own)].into_iter().chain(others).unzip();
    let layout = Layout::new(offsets);
    let along = directions.column_iter().map(|direction| {
        let values = Point::from_fn(evidence.len(), |index, _| direction.dot(&evidence[index].optimum));
        let variance = |index: usize, _| direction.dot(&(&evidence[index].covariance * direction)).max(1e-20);
        let smoothed =
            (evidence.len() > 2).then(|| layout.smooth(&values, &Point::from_fn(evidence.len(), variance)));
        smoothed.flatten().unwrap_or(values[0])
    });
    directions * Point::from_iterator(directions.ncols(), along)
}
