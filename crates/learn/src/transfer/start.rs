//! A species' first turn: where it starts, and with which optimiser.

use rand::RngExt;

use super::{
    message::Message,
    prediction::{guesses, refined_guess},
    species::Species,
    task::{Corrector, Task},
};
use crate::{
    objective::{Objective, Point, Solution},
    optimise::{
        Cma, Descent, NoisyRegion, Profile,
        geometry::{Matrix, eigen, inside, latin_hypercube, quantile},
    },
    tuning::{COLD_RADIUS, FEW_DIMENSIONS, MAX_WARM_RADIUS, RADIUS_PER_MISS, RIPPLE_SPREAD},
};

impl Species {
    /// Starts from the best of the neighbours' guesses, or of scattered particles if those fall short.
    pub(super) fn start(
        &mut self,
        hint: Option<&Point>,
        messages: &[Message],
        objective: &mut Objective,
    ) -> Option<()> {
        let few = objective.dimensions() <= FEW_DIMENSIONS;
        let mut guesses = guesses(&self.place, messages);
        let refined = self.corrector.and_then(|_| refined_guess(&self.place, messages, guesses.first()?));
        guesses.splice(..0, refined);
        let alone = self.starts == 0 && guesses.is_empty() && hint.is_none() && self.best.is_none();
        self.starts += 1;
        let suggested = hint.into_iter().chain(guesses.iter().map(|guess| &guess.point));
        let (mut points, mut losses) = self.try_all(suggested.cloned().collect(), objective)?;
        if let Some(best) = self.best.as_ref().filter(|_| !guesses.is_empty()) {
            self.guessed = Some(best.loss);
            self.tried.extend(self.corrector.map(|_| best.point.clone()));
            self.miss = guesses.iter().find(|guess| guess.point == best.point).map(|guess| guess.reach);
        }
        // A neighbour may have missed a grain, but will hardly have made one up.
        let inherited =
            messages.iter().filter_map(Message::profile).take(8).min_by_key(|profile| profile.grain == 0.0);
        let usual = quantile(messages.iter().map(|message| message.best.loss), 0.5);
        let enough =
            inherited.zip(usual).map(|(profile, usual)| usual + (0.3 * profile.scale).max(profile.grain));
        if self.best.as_ref().zip(enough).is_none_or(|(best, enough)| few && best.loss > enough) {
            (points, losses) = self.try_all(scatter(alone, objective), objective)?;
        }
        let best = self.best.as_ref()?.loss;
        let profile = inherited.or_else(|| Profile::sense(&points, &losses, objective))?;
        self.model.profile = Some(profile);
        let first_gains = messages.iter().take(5).map(|message| message.model.first_gain);
        self.model.first_gain = quantile(first_gains, 0.75).unwrap_or(profile.scale);
        if profile.noisy && few && points.len() > guesses.len() + 1 {
            self.best = run_off(&points, &losses, objective).or(self.best.take());
        }
        self.borrow_model(&guesses, messages);
        // Lone species all start from the middle unless it is poor. Where many responses are equally good,
        // they then choose alike, and the response function is smooth.
        if alone && !few && losses[0] < best + 3.0 * (profile.scale + profile.grain) {
            self.passed_over = self.best.replace(Solution { point: points[0].clone(), loss: losses[0] });
        }
        self.task = if profile.noisy && profile.is_coarse() {
            let mut region = self.noisy_region(messages)?;
            region.remember(&points, &losses);
            Some(Task::Average(region))
        } else if self.corrector == Some(Corrector::Cma) && self.guessed.is_some() {
            Some(self.polish_from(self.best.clone()?, [RIPPLE_SPREAD, 0.03 * RIPPLE_SPREAD], messages))
        } else {
            self.descend()
        };
        Some(())
    }

    /// Evaluates as many of the points as the turn can afford, and keeps the best.
    pub(super) fn try_all(
        &mut self,
        points: Vec<Point>,
        objective: &mut Objective,
    ) -> Option<(Vec<Point>, Vec<f64>)> {
        let points: Vec<Point> =
            points.iter().take(objective.left()).map(|point| objective.rounded(point)).collect();
        let losses = objective.batch(&points)?;
        self.offer(Solution::best(&points, &losses));
        Some((points, losses))
    }

    pub(super) fn descend(&self) -> Option<Task> {
        let radius = match self.corrector.unwrap_or_default() {
            Corrector::QuasiNewton => 0.0,
            _ => self.miss.map_or(COLD_RADIUS, |miss| (RADIUS_PER_MISS * miss).min(MAX_WARM_RADIUS)),
        };
        Some(Task::Descend(Descent::new(
            self.best.clone()?,
            self.model.curvature.as_deref().cloned(),
            radius,
        )))
    }

    pub(super) fn race(&self, start: Solution) -> Task {
        Task::Race(Descent::new(start, self.model.curvature.as_deref().cloned(), 0.0))
    }

    /// With its own covariance, or else the nearest neighbour's.
    pub(super) fn polish_from(&self, start: Solution, spreads: [f64; 2], messages: &[Message]) -> Task {
        let models = [&self.model].into_iter().chain(messages.iter().map(|message| &message.model));
        let covariance = models.filter_map(|model| model.covariance.as_deref()).next().cloned();
        Task::Polish(Cma::new(start.point, covariance, spreads, 1), start.loss)
    }

    /// A region round the best: shaped like a neighbour's, else by the curvature, else round.
    pub(super) fn noisy_region(&self, messages: &[Message]) -> Option<NoisyRegion> {
        let best = self.best.clone()?;
        let profile = self.model.profile?;
        let dimensions = best.point.len();
        let lent = messages.iter().find_map(|message| Some(message.model.evidence.as_ref()?.axes.clone()));
        let fitted = || {
            let shape = eigen(self.model.curvature.as_deref().filter(|_| !profile.is_coarse())?.clone())?;
            let radius = |bend: f64| (16.0 * profile.grain / bend.max(1e-300)).sqrt().clamp(1e-7, 0.3);
            Some(shape.eigenvectors * Matrix::from_diagonal(&shape.eigenvalues.map(radius)))
        };
        let round = || NoisyRegion::round(dimensions, if dimensions > FEW_DIMENSIONS { 0.8 } else { 0.25 });
        Some(NoisyRegion::new(best, lent.or_else(fitted).unwrap_or_else(round), profile.grain))
    }
}

/// The best of the three leading points, over two more rounds.
fn run_off(points: &[Point], losses: &[f64], objective: &mut Objective) -> Option<Solution> {
    let third = quantile(losses.iter().copied(), 2.0 / (losses.len() - 1) as f64)?;
    let leading = points.iter().zip(losses).filter(|pair| *pair.1 <= third).take(3);
    let (points, first): (Vec<Point>, Vec<f64>) = leading.map(|(point, loss)| (point.clone(), loss)).unzip();
    let rounds = [first, objective.batch(&points)?, objective.batch(&points)?];
    let mean = |index: usize| rounds.iter().map(|losses| losses[index]).sum::<f64>() / 3.0;
    Solution::best(&points, &(0..points.len()).map(mean).collect::<Vec<f64>>())
        .filter(|best| best.loss < 1e200)
}

/// Particles all over the cube. A species that is `alone` tries the middle first.
fn scatter(alone: bool, objective: &mut Objective) -> Vec<Point> {
    let dimensions = objective.dimensions();
    let mut points: Vec<Point> = alone.then(|| Point::repeat(dimensions, 0.5)).into_iter().collect();
    if dimensions == 1 {
        let shift = if alone { 0.0 } else { objective.random.random::<f64>() - 0.5 };
        let places = (0..=8).filter(|&place| !(alone && place == 4));
        points.extend(places.map(|place| inside(Point::repeat(1, (f64::from(place) + shift) / 8.0))));
    } else {
        let count = if alone && dimensions > FEW_DIMENSIONS { 4 + dimensions / 2 } else { 10 + dimensions };
        points.extend(latin_hypercube(count, dimensions, &mut objective.random));
    }
    points
}
