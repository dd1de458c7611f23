//! What a species tells its neighbours, and what it has to show in the end.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{
    objective::{Point, Solution},
    optimise::{Evidence, Matrix, Profile},
    problem::Problem,
    tuning::*,
};

/// How many neighbours a species hears.
pub(crate) fn heard(problem: &Problem) -> usize {
    (2 + HEARD_PER_AXIS * problem.observation.axes()).min(MAX_HEARD)
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Message {
    /// The sender's observation, as fractions of its bounds.
    pub(super) place: Vec<f64>,
    pub(crate) best: Solution,
    pub(crate) model: LocalModel,
}

/// What a species knows besides its best.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct LocalModel {
    /// `None` until it has seen two different awards.
    pub(crate) profile: Option<Profile>,
    pub(super) hessian: Option<Arc<Matrix>>,
    /// That of its CMA-ES.
    pub(super) covariance: Option<Arc<Matrix>>,
    /// Under noise, what its own evaluations say, before the neighbours' are mixed in.
    pub(super) evidence: Option<Arc<Evidence>>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Finding {
    pub(crate) place: Vec<f64>,
    /// `None` if it could evaluate nothing.
    pub(crate) message: Option<Message>,
    pub(crate) converged: bool,
    /// If its best lies beside a cliff: the way back from it.
    pub(crate) inward: Option<Point>,
}

impl Finding {
    pub(crate) fn plain(place: Vec<f64>, best: Option<Solution>, converged: bool) -> Self {
        let message = best.map(|best| Message { place: place.clone(), best, model: LocalModel::default() });
        Self { place, converged: converged && message.is_some(), message, inward: None }
    }
}

impl Message {
    pub(crate) fn is_noisy(&self) -> bool {
        self.model.profile.is_some_and(|profile| profile.noisy)
    }

    /// From `place` to the sender.
    pub(super) fn offset(&self, place: &[f64]) -> Point {
        Point::from_column_slice(&self.place) - Point::from_column_slice(place)
    }
}
