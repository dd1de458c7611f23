//! A descent to the nearest optimum: by trust region while it is far, and then by quasi-Newton steps.

use serde::{Deserialize, Serialize};

use super::{
    geometry::Matrix,
    profile::Profile,
    quasi_newton::{QuasiNewton, Status},
    trust_region::TrustRegion,
};
use crate::{
    objective::{Objective, Solution},
    tuning::{MAX_TRUST_REGION_RESPONSES, MIN_RADIUS},
};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Descent {
    far: Option<TrustRegion>,
    /// It also holds where the descent stands while that is still far.
    pub(crate) near: QuasiNewton,
}

impl Descent {
    /// `radius` is about how far away the optimum may be. With zero, there is no trust region.
    pub(crate) fn new(start: Solution, curvature: Option<Matrix>, radius: f64) -> Self {
        let suits = radius > MIN_RADIUS && (2..=MAX_TRUST_REGION_RESPONSES).contains(&start.point.len());
        let far = suits.then(|| TrustRegion::new(start.clone(), curvature.clone(), radius));
        Self { far, near: QuasiNewton::new(start, curvature) }
    }

    /// With a `rival` that is still ahead, quasi-Newton steps give up once they cannot win.
    pub(crate) fn step(
        &mut self,
        profile: &Profile,
        rival: Option<&Solution>,
        objective: &mut Objective,
    ) -> Option<Status> {
        let Some(region) = self.far.as_mut().filter(|_| objective.integers().next().is_none()) else {
            return self.near.step(profile, rival, objective);
        };
        let ended = region.step(objective)?;
        let curvature = region.positive_curvature();
        self.near = QuasiNewton::new(region.here.clone(), curvature.clone());
        self.near.lendable = curvature;
        self.near.slack = region.slack;
        self.near.steps = if ended { 0 } else { region.steps };
        self.far.take_if(|_| ended);
        Some(Status::Running)
    }
}
