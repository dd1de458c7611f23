//! What a species tells its neighbours.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Matrix, geometry::is_finite, terrain::Terrain};
use crate::trials::{Point, Trial};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Note {
    /// The sender's observation, in grid steps.
    pub(super) place: Vec<f64>,
    pub(crate) best: Trial,
    pub(super) lore: Lore,
}

/// What a species knows besides its best.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Lore {
    /// `None` until it has seen two different awards.
    pub(super) terrain: Option<Terrain>,
    /// How the best response changes with the observation: a row for each response, a column for each axis.
    pub(super) slope: Option<Matrix>,
    /// The second derivatives of the loss.
    pub(super) curvature: Option<Arc<Matrix>>,
    /// What the first step from its guess gained.
    pub(super) haul: f64,
    /// The covariance, up to scale, that a search by ranks found useful.
    pub(super) cloud: Option<Arc<Matrix>>,
    /// Under noise, what its own evaluations say, before the neighbours' are mixed in.
    pub(super) evidence: Option<Arc<Evidence>>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Evidence {
    pub(super) optimum: Point,
    pub(super) covariance: Matrix,
    /// The half-axes of the region that it samples.
    pub(super) axes: Matrix,
}

impl Note {
    pub(crate) fn plain(place: Vec<f64>, best: Trial) -> Self {
        Self { place, best, lore: Lore::default() }
    }

    pub(crate) fn is_noisy(&self) -> bool {
        self.lore.terrain.is_some_and(|terrain| terrain.noisy)
    }

    /// From `place` to the sender.
    pub(super) fn offset(&self, place: &[f64]) -> Point {
        Point::from_iterator(place.len(), self.place.iter().zip(place).map(|(there, here)| there - here))
    }
}

impl Lore {
    pub(super) fn is_sound(&self, dimensions: usize, axes: usize) -> bool {
        let fits = |matrix: &Matrix, columns| matrix.shape() == (dimensions, columns) && is_finite(matrix);
        let evidence = self.evidence.iter().flat_map(|evidence| [&evidence.covariance, &evidence.axes]);
        let mut squares = self.curvature.as_deref().into_iter().chain(self.cloud.as_deref()).chain(evidence);
        squares.all(|matrix| fits(matrix, dimensions))
            && self.slope.iter().all(|slope| fits(slope, axes))
            && self.evidence.iter().all(|evidence| evidence.optimum.len() == dimensions)
    }
}
