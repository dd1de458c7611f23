//! What a species tells its neighbours, and what it has to show in the end.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{
    objective::{Point, Solution},
    optimise::{
        Evidence, Profile,
        geometry::{Matrix, is_finite},
    },
};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Message {
    /// The sender's observation, as fractions of its bounds.
    pub(super) place: Vec<f64>,
    pub(crate) best: Solution,
    pub(super) model: LocalModel,
}

/// What a species knows besides its best.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct LocalModel {
    /// `None` until it has seen two different awards.
    pub(super) profile: Option<Profile>,
    /// How the best response changes with the observation: a row for each response, a column for each axis.
    pub(super) slope: Option<Matrix>,
    /// The second derivatives of the loss.
    pub(super) curvature: Option<Arc<Matrix>>,
    /// What the first step from its guess gained.
    pub(super) first_gain: f64,
    /// The covariance, up to scale, that a search by ranks found useful.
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
    /// What it gained on its neighbours' guess, which is their regret at a held-out observation.
    pub(super) regret: Option<f64>,
}

impl Finding {
    pub(crate) fn plain(place: Vec<f64>, best: Option<Solution>, converged: bool) -> Self {
        let message = best.map(|best| Message { place: place.clone(), best, model: LocalModel::default() });
        Self { place, converged: converged && message.is_some(), message, inward: None, regret: None }
    }
}

impl Message {
    pub(crate) fn profile(&self) -> Option<Profile> {
        self.model.profile
    }

    pub(crate) fn is_noisy(&self) -> bool {
        self.profile().is_some_and(|profile| profile.noisy)
    }

    /// From `place` to the sender.
    pub(super) fn offset(&self, place: &[f64]) -> Point {
        Point::from_iterator(place.len(), self.place.iter().zip(place).map(|(there, here)| there - here))
    }
}

impl LocalModel {
    pub(super) fn is_sound(&self, dimensions: usize, axes: usize) -> bool {
        let fits = |matrix: &Matrix, columns| matrix.shape() == (dimensions, columns) && is_finite(matrix);
        let evidence = self.evidence.iter().flat_map(|evidence| [&evidence.covariance, &evidence.axes]);
        let mut squares =
            self.curvature.as_deref().into_iter().chain(self.covariance.as_deref()).chain(evidence);
        squares.all(|matrix| fits(matrix, dimensions))
            && self.slope.iter().all(|slope| fits(slope, axes))
            && self.evidence.iter().all(|evidence| evidence.optimum.len() == dimensions)
    }
}
