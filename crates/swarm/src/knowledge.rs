//! A belief about the field, and what it makes of the mission's goal.
//!
//! Values in here are multiplied by the goal's sign, so that higher is always better.

use std::sync::Arc;

use peakflock_core::{AgentId, Grid, Maps, Peak, Sites, Tick};
use peakflock_goal::{Answer, Draws, Goal, confidence};
use peakflock_gp::{Estimator, Sample, Verdict};

use crate::{Mission, terrain::Terrain};

/// The draws behind the confidence cost as much as the rest of a tick, so they are made once in this many.
const CONFIDENCE_TICKS: Tick = 4;

#[derive(Clone, Debug)]
pub(crate) struct Knowledge {
    pub(crate) goal: Arc<dyn Goal>,
    pub(crate) estimator: Estimator,
    pub(crate) terrain: Terrain,
    estimate: Peak,
    draws: Draws,
    /// The last confidence, and the tick from which another is due.
    confidence: (f64, Tick),
}

impl Knowledge {
    pub(crate) fn new(mission: &Arc<Mission>) -> Self {
        let bounds = mission.region.bounds;
        let finest = mission.goal.finest(bounds);
        let goal = mission.goal.goal(bounds);
        let mut model = mission.model.clone();
        model.mean = model.mean.map(|mean| goal.sign() * mean);
        let mut estimator = Estimator::resolving(finest, &model, bounds, mission.noise_sd.powi(2));
        let terrain = Terrain::new(&mission.region, estimator.sites().grid);
        estimator.expect_lag(mission.lag);
        if let Some(prior) = &mission.prior {
            estimator.start_from(prior.scaled(goal.sign()));
        }
        let shared = mission.clone();
        estimator.confine(|cell| terrain.spot(cell), Arc::new(move |point| shared.region.is_free(point)));
        if mission.goal.kind.is_one_place() {
            estimator.favour_high_ground();
        }
        Self {
            goal,
            draws: Draws::new(estimator.sites()),
            estimator,
            terrain,
            estimate: Peak::new(mission.start, 0.0),
            confidence: (0.0, 0),
        }
    }

    pub(crate) fn observe(&mut self, tick: Tick, samples: &[Sample]) {
        self.estimator.observe(tick, samples);
        let sites = self.estimator.sites();
        self.estimate = sites.best().map_or(self.estimate, |site| sites.peak(site));
    }

    /// The value at the best place.
    pub(crate) fn best_value(&self) -> f64 {
        self.estimate.value
    }

    /// The best place, with its value in the field's own sign.
    pub(crate) fn estimate(&self) -> Peak {
        Peak { value: self.goal.sign() * self.estimate.value, ..self.estimate }
    }

    /// Whether a sensor's latest readings are believed.
    pub(crate) fn believes(&self, sensor: AgentId) -> bool {
        self.estimator.verdicts(sensor).next_back().is_none_or(|(verdict, _)| verdict == Verdict::Believed)
    }

    /// The chance that the answer is right.
    pub(crate) fn confidence(&mut self, tick: Tick) -> f64 {
        if tick >= self.confidence.1 {
            let sites = self.estimator.sites();
            let hot_spots = self.goal.hot_spots(sites);
            let answer = Answer { estimate: self.estimate, map: &sites.median, hot_spots: &hot_spots };
            let chance = confidence(&*self.goal, sites, &answer, &mut self.draws);
            self.confidence = (chance, tick.saturating_add(CONFIDENCE_TICKS));
        }
        self.confidence.0 * self.estimator.credit()
    }

    /// The posterior of the noise-free field in its own sign, with the goal's findings.
    pub(crate) fn maps(&self, mission: &Mission, grid: &Grid) -> Maps {
        let own = self.estimator.sites();
        let cells = own.grid.point_count();
        // A coarse grid is for a glance, such as a frame of the live page.
        let mut maps =
            if grid.point_count() < cells { self.estimator.sketch(grid) } else { self.estimator.maps(grid) };
        let mut sites = Sites::of_maps(&maps, |point| mission.region.is_free(point));
        sites.gap = own.grid.resample(&own.gap[..cells], grid);
        sites.reach = own.grid.resample(&own.reach[..cells], grid);
        for site in (cells..own.median.len()).filter(|&site| !own.median[site].is_nan()) {
            sites.push(own.positions[site], own.median[site], own.interval(site));
        }
        maps.findings = self.goal.findings(&sites);
        if self.goal.sign() < 0.0 { maps.negated() } else { maps }
    }
}
