//! How close the swarm's beliefs are to the truth.

use peakflock_core::{AgentId, Grid, Maps, Peak, Report, Vec2, median};
use serde::{Deserialize, Serialize};

use crate::{Setup, field::Truth};

/// The peak counts as found while the regret is at or under this.
pub const FOUND_REGRET: f64 = 0.1;

/// Before the last tick, only this many estimates compete to be the medoid, so that its cost stays linear.
pub(crate) const MEDOID_CANDIDATES: usize = 32;

/// The swarm in one tick, judged by the agents that answered.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Score {
    pub truth: Peak,
    /// The medoid of the agents' estimates, and whose it is.
    pub estimate: Option<(AgentId, Peak)>,
    /// The median of the agents' own.
    pub confidence: f64,
    /// The median over agents of how far the truth at their estimate is under the maximum, as a share of the
    /// field's range. An estimate where no agent may go counts as 1, and so does a swarm with no answer.
    pub regret: f64,
}

impl Score {
    pub(crate) fn new(
        reports: &[(AgentId, Report)],
        truth: &Truth,
        setup: &Setup,
        candidates: usize,
    ) -> Self {
        let region = &setup.region;
        let (peak, sign) =
            if setup.seeks_minimum { (truth.extremes.lowest, -1.0) } else { (truth.extremes.peak, 1.0) };
        let range = truth.extremes.range();
        let regret = |point: Vec2| {
            let point = region.bounds.clamp(point);
            let shortfall =
                if region.is_free(point) { sign * (peak.value - truth.value(point)) } else { f64::NAN };
            if shortfall <= 0.0 || (range == 0.0 && shortfall.is_finite()) {
                0.0
            } else {
                // `min` also turns NaN into 1.
                (shortfall / range).min(1.0)
            }
        };
        let estimates = || reports.iter().map(|(_, report)| report.estimate.position());
        let spread = |point: Vec2| estimates().map(|other| (other - point).norm()).sum::<f64>();
        let medoid = reports
            .iter()
            .step_by(reports.len().div_ceil(candidates).max(1))
            .map(|(id, report)| (spread(report.estimate.position()), (*id, report.estimate)))
            .min_by(|a, b| a.0.total_cmp(&b.0));
        Self {
            truth: peak,
            estimate: medoid.map(|(_, estimate)| estimate),
            confidence: median(reports.iter().map(|(_, report)| report.confidence)).unwrap_or(0.0),
            regret: median(estimates().map(regret)).unwrap_or(1.0),
        }
    }
}

/// Maps against the truth over the free part of the region, as medians over the maps.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Accuracy {
    pub rmse: f64,
    /// The share of the region where the truth is inside the map's 95% interval.
    pub coverage: f64,
}

impl Accuracy {
    /// `truth` is NaN where it does not count. Maps on another grid are left out.
    pub(crate) fn new<'a>(grid: &Grid, truth: &[f64], maps: impl Iterator<Item = &'a Maps>) -> Option<Self> {
        let fits = |maps: &&Maps| maps.grid == *grid && maps.is_whole();
        let judge = |maps: &Maps| {
            let mut points = 0.0;
            let mut squares = 0.0;
            let mut covered = 0.0;
            for (index, (truth, mean)) in truth.iter().zip(&maps.mean).enumerate() {
                if !truth.is_nan() {
                    let [low, high] = maps.interval(index);
                    points += 1.0;
                    squares += (truth - mean).powi(2);
                    covered += f64::from((low..=high).contains(truth));
                }
            }
            Self { rmse: (squares / points).sqrt(), coverage: covered / points }
        };
        let each: Vec<_> = maps.filter(fits).map(judge).filter(|one| one.rmse.is_finite()).collect();
        Some(Self {
            rmse: median(each.iter().map(|one| one.rmse))?,
            coverage: median(each.iter().map(|one| one.coverage))?,
        })
    }
}
