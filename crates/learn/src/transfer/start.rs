//! A species' first turn: where it starts, and with which optimiser.

use rand::RngExt;

use super::{
    species::Species,
    task::{Corrector, Task},
};
use crate::{
    objective::{Objective, Point, Solution},
    optimise::{Cma, Profile, QuasiNewton, TrustRegion, inside, latin_hypercube, quantile},
    tuning::*,
};

impl Species {
    /// Starts from the best of the neighbours' guesses, or of scattered particles if those fall short.
    pub(super) fn start(&mut self, hint: Option<&Point>, objective: &mut Objective) -> Option<()> {
        let few = objective.dimensions() <= FEW_DIMENSIONS;
        let guesses = self.guesses();
        let alone = self.starts == 0 && guesses.is_empty() && hint.is_none() && self.best.is_none();
        self.starts += 1;
        let suggested = hint.into_iter().chain(guesses.iter().map(|guess| &guess.point));
        let (mut points, mut losses) = self.try_all(suggested.cloned().collect(), objective)?;
        self.guessed = self.best.as_ref().filter(|_| !guesses.is_empty()).map(|best| best.loss);
        // A neighbour may have missed a grain, but will hardly have made one up.
        let profiles = self.inbox.iter().filter_map(|message| message.model.profile);
        let inherited = profiles.take(LENDERS).min_by_key(|profile| profile.grain == 0.0);
        let usual = quantile(self.inbox.iter().map(|message| message.best.loss), 0.5);
        let excess = self.best.as_ref().zip(usual).map_or(f64::MAX, |(best, usual)| best.loss - usual);
        let poor = |profile: Profile| few && excess > profile.grain.max(POOR_GUESS * profile.scale);
        if self.best.is_none() || inherited.is_none_or(poor) {
            (points, losses) = self.try_all(scatter(alone, objective), objective)?;
        }
        let mut start = self.best.clone()?;
        let profile = inherited.or_else(|| Profile::sense(&points, &losses, objective))?;
        self.model.profile = Some(profile);
        self.promise = excess.abs().min(profile.scale);
        // Lone species all start from the middle unless it is penalised. Where many responses are equally good,
        // they then choose alike, and the response function is smooth.
        if alone && !few && losses[0] < start.loss + POOR_MIDDLE * (profile.scale + profile.grain) {
            start = Solution { point: points[0].clone(), loss: losses[0] };
        }
        self.task = Some(if profile.noisy && profile.is_coarse() {
            let mut surface = self.surface(start)?;
            surface.remember(&points, &losses);
            Task::Average(surface)
        } else {
            let miss = guesses.iter().find(|guess| guess.point == start.point).map(|guess| guess.miss);
            self.correct(start, miss, objective)
        });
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

    /// A local search from a guess that is likely to `miss` by so much, or else from just anywhere. Without a
    /// Hessian of its own, it borrows that of the near neighbour who did best.
    pub(super) fn correct(&mut self, start: Solution, miss: Option<f64>, objective: &Objective) -> Task {
        let lenders =
            self.inbox.iter().filter(|message| message.model.hessian.is_some()).take(HESSIAN_LENDERS);
        let lender = lenders.min_by(|a, b| a.best.loss.total_cmp(&b.best.loss));
        self.model.hessian = self.model.hessian.take().or_else(|| lender?.model.hessian.clone());
        let hessian = self.model.hessian.as_deref().cloned();
        let radius = miss.map_or(COLD_RADIUS, |miss| (RADIUS_PER_MISS * miss).min(MAX_WARM_RADIUS));
        let sigma = (SIGMA_PER_RADIUS * radius).clamp(MIN_RIPPLE_SIGMA, MAX_RIPPLE_SIGMA);
        let suits = (2..=MAX_TRUST_REGION_RESPONSES).contains(&start.point.len())
            && objective.integers().count() == 0;
        match self.corrector {
            Some(Corrector::Cma) => self.polish(start, sigma),
            Some(Corrector::TrustRegion) if suits && radius > MIN_RADIUS => {
                Task::Approach(TrustRegion::new(start, hessian, radius))
            }
            _ => Task::Descend(QuasiNewton::new(start, hessian)),
        }
    }

    /// One stage of CMA-ES, with its own covariance or else the nearest neighbour's.
    pub(super) fn polish(&self, start: Solution, sigma: f64) -> Task {
        let mut models = [&self.model].into_iter().chain(self.inbox.iter().map(|message| &message.model));
        let covariance = models.find_map(|model| model.covariance.as_deref()).cloned();
        Task::Polish(Cma::new(start.point, covariance, sigma, POLISH_STAGE * sigma), start.loss)
    }
}

/// Particles all over the cube. A species that is `alone` tries the middle first.
fn scatter(alone: bool, objective: &mut Objective) -> Vec<Point> {
    let dimensions = objective.dimensions();
    let mut points: Vec<Point> = alone.then(|| Point::repeat(dimensions, 0.5)).into_iter().collect();
    if dimensions == 1 {
        let shift = if alone { 0.0 } else { objective.random.random::<f64>() - 0.5 };
        let places = (0..=LINE_SLICES).map(|slice| (f64::from(slice) + shift) / f64::from(LINE_SLICES));
        points.extend(places.filter(|&place| place != 0.5).map(|place| inside(Point::repeat(1, place))));
    } else {
        let count = (dimensions + PARTICLES) / if alone && dimensions > FEW_DIMENSIONS { 2 } else { 1 };
        points.extend(latin_hypercube(count, dimensions, &mut objective.random));
    }
    points
}
