//! The state of one species. What it does in a turn is in `visit`.

use serde::{Deserialize, Serialize};

use super::{
    message::{Finding, LocalModel, Message},
    task::{Corrector, Report, Task},
};
use crate::{
    objective::{FAILED, Point, Solution},
    optimise::{Matrix, inside, is_finite},
    tuning::*,
};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Species {
    /// Its observation, as fractions of the bounds.
    pub(super) place: Vec<f64>,
    /// Set if the method placed it.
    pub(super) corrector: Option<Corrector>,
    pub(super) best: Option<Solution>,
    pub(super) model: LocalModel,
    /// During a turn, the messages of its neighbours, nearest first.
    pub(crate) inbox: Vec<Message>,
    pub(super) task: Option<Task>,
    pub(super) report: Report,
    /// The loss of its neighbours' first guess.
    pub(super) guessed: Option<f64>,
    /// About what its next step will gain.
    pub(super) promise: f64,
    /// If its search did not end cleanly: the widest step size with which CMA-ES should go on.
    pub(super) rough: Option<f64>,
    pub(super) converged: bool,
    /// At the centre, the shape of its basin.
    pub(super) rise_ratio: Option<f64>,
    /// The sum of the directions from nearby cliffs to its best.
    pub(super) inward: Option<Point>,
    /// Guesses that it has already followed up.
    pub(super) tried: Vec<Point>,
    pub(super) turns: u32,
    /// How often it has scattered its particles or ended a descent.
    pub(super) starts: u32,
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
            converged: self.converged,
            inward: self.inward.clone(),
        }
    }

    pub(super) fn loss(&self) -> f64 {
        self.best.as_ref().map_or(FAILED, |best| best.loss)
    }

    /// Whether what other species and the results will read of it has the right shape.
    pub(crate) fn is_sound(&self, dimensions: usize, axes: usize) -> bool {
        let LocalModel { hessian, covariance, evidence, .. } = &self.model;
        let square = |matrix: &Matrix| matrix.shape() == (dimensions, dimensions) && is_finite(matrix);
        let within = |point: &Point| point.len() == dimensions && *point == inside(point.clone());
        self.place.len() == axes
            && self.inbox.is_empty()
            && self.best.iter().all(|best| within(&best.point) && best.loss.is_finite())
            && self.inward.iter().all(|inward| inward.len() == dimensions)
            && hessian.iter().chain(covariance).all(|matrix| square(matrix))
            && evidence.iter().all(|evidence| {
                evidence.optimum.len() == dimensions && square(&evidence.covariance) && square(&evidence.axes)
            })
    }

    /// Whether it has seen nothing but failures and one plateau.
    pub(super) fn is_lost(&self) -> bool {
        self.best.is_none() || self.model.profile.is_none()
    }

    pub(super) fn is_noisy(&self) -> bool {
        self.model.profile.is_some_and(|profile| profile.noisy)
    }

    pub(super) fn needs_polish(&self) -> bool {
        self.task.is_none() && self.rough.is_some() && !self.is_noisy()
    }

    pub(super) fn scale(&self) -> f64 {
        self.model.profile.map_or(0.0, |profile| profile.scale)
    }

    /// Whether `other` beats the best by more than a longer descent would have.
    pub(super) fn is_better(&self, other: &Solution) -> bool {
        let margin = (HOPE * self.promise).min(MAX_SLACK * self.scale());
        other.loss < self.loss() - margin - NEGLIGIBLE * self.loss().abs()
    }

    /// Keeps `other` if it is better at all.
    pub(super) fn offer(&mut self, other: Option<Solution>) {
        if let Some(other) = other.filter(|other| other.loss < self.loss()) {
            if self.is_better(&other) {
                self.report.gain += self.best.as_ref().map_or(0.0, |best| best.loss - other.loss);
            }
            self.best = Some(other);
        }
    }
}
