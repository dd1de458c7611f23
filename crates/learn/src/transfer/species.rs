//! The state of one species. What it does in a turn is in `visit`.

use serde::{Deserialize, Serialize};

use super::{
    message::{Finding, LocalModel, Message},
    task::{Corrector, Report, Task},
};
use crate::{
    objective::{Point, Solution},
    optimise::geometry::inside,
};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Species {
    /// Its observation, as fractions of the bounds.
    pub(super) place: Vec<f64>,
    /// Set if the method placed it.
    pub(super) corrector: Option<Corrector>,
    pub(super) best: Option<Solution>,
    /// A better particle that it passed over to start from the middle.
    pub(super) passed_over: Option<Solution>,
    pub(super) model: LocalModel,
    pub(super) task: Option<Task>,
    pub(super) report: Report,
    /// The loss of its neighbours' first guess, and the likely error of the last one that it followed.
    pub(super) guessed: Option<f64>,
    pub(super) miss: Option<f64>,
    /// How much its best may still be short of the bottom of its basin.
    pub(super) slack: f64,
    /// If its descent did not end cleanly: how widely a search by ranks should look, at most.
    pub(super) rough: Option<f64>,
    pub(super) converged: bool,
    /// Whether its basin is too narrow or too jagged for neighbours to land in.
    pub(super) rippled: bool,
    /// The sum of the directions from nearby cliffs to its best.
    pub(super) inward: Option<Point>,
    /// Guesses that it has already followed up.
    pub(super) tried: Vec<Point>,
    pub(super) turns_until_catch_up: u32,
    /// How often it has begun a descent, looked at the broad trend, and under noise tried a guess or a basin.
    pub(super) starts: u32,
    pub(super) trends: u32,
    pub(super) duels: usize,
    pub(super) comparisons: u32,
}

impl Species {
    pub(crate) fn new(place: Vec<f64>) -> Self {
        Self { place, ..Self::default() }
    }

    pub(crate) fn message(&self) -> Option<Message> {
        Some(Message { place: self.place.clone(), best: self.best.clone()?, model: self.model.clone() })
    }

    pub(super) fn finding(&self) -> Finding {
        Finding {
            place: self.place.clone(),
            message: self.message(),
            converged: self.converged || (self.is_noisy() && self.is_settled()),
            inward: self.inward.clone(),
            regret: self
                .guessed
                .zip(self.best.as_ref())
                .map(|(guessed, best)| (guessed - best.loss).max(0.0)),
        }
    }

    /// Whether what other species and the results will read of it has the right shape.
    pub(crate) fn is_sound(&self, dimensions: usize, axes: usize) -> bool {
        let plausible = |Solution { point, loss }: &Solution| {
            point.len() == dimensions && *point == inside(point.clone()) && loss.is_finite()
        };
        self.place.len() == axes
            && self.best.iter().all(plausible)
            && self.inward.iter().all(|inward| inward.len() == dimensions)
            && self.model.is_sound(dimensions, axes)
    }

    /// Whether it has seen nothing but failures and one plateau.
    pub(super) fn is_lost(&self) -> bool {
        self.best.is_none() || self.model.profile.is_none()
    }

    pub(super) fn is_noisy(&self) -> bool {
        self.model.profile.is_some_and(|profile| profile.noisy)
    }

    pub(super) fn scale(&self) -> f64 {
        self.model.profile.map_or(0.0, |profile| profile.scale)
    }

    /// Whether its best is near enough to final for neighbours to start from.
    pub(super) fn is_settled(&self) -> bool {
        match &self.task {
            Some(Task::Average(region)) => region.steady,
            Some(Task::Descend(descent)) => descent.near.is_near(self.scale()),
            task => task.is_none(),
        }
    }

    /// Whether its best is more than a guess.
    pub(super) fn has_moved(&self) -> bool {
        !matches!(&self.task, Some(Task::Descend(descent)) if descent.near.steps == 0)
    }

    /// About what its next turn will gain. Under noise all species are alike in this.
    pub(super) fn promise(&self) -> f64 {
        match &self.task {
            Some(Task::Descend(_)) if !self.has_moved() => self.model.first_gain,
            Some(Task::Descend(_) | Task::Polish(..)) => self.slack,
            Some(Task::Average(_) | Task::Compare(_)) => 0.0,
            Some(_) => 1e-2 * self.scale(),
            None => 1e-3 * self.scale(),
        }
    }

    /// Whether `other` beats the best by more than a longer descent would have.
    pub(super) fn is_better(&self, other: &Solution) -> bool {
        let margin = (10.0 * self.slack).min(1e-4 * self.scale());
        self.best.as_ref().is_none_or(|best| other.loss < best.loss - margin - 1e-12 * best.loss.abs())
    }

    /// Keeps `other` if it is better at all.
    pub(super) fn offer(&mut self, other: Option<Solution>) {
        if let Some(other) =
            other.filter(|other| self.best.as_ref().is_none_or(|best| other.loss < best.loss))
        {
            if self.is_better(&other) {
                self.report.gain += self.best.as_ref().map_or(0.0, |best| best.loss - other.loss);
            }
            self.best = Some(other);
        }
    }
}
