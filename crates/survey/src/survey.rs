//! One face for the two ways of mapping a survey.

use peakflock_core::{Bounds, Grid, Maps, Region, Vec2};
use peakflock_goal::GoalSettings;
use peakflock_gp::ModelSettings;
use serde::Serialize;

use crate::{
    Belief, DataSheet, FilterModel, KrigingModel, Readings, Validation,
    filtered::Filtered,
    kriging::{Corrected, Kriging},
    peak::highest_point,
    places, range, sites,
    surface::{Posterior, Surface},
};

/// The fewest and the most points along a side of a square map.
const GRID_SIDES: [usize; 2] = [128, 400];

/// What a survey says of the noise-free field, at the time of its last reading.
pub struct Survey<'a> {
    readings: Corrected<'a>,
    sheet: DataSheet,
    /// A sample of the map, at which its error is measured.
    places: Vec<Vec2>,
    surface: Surface,
}

#[derive(Clone, Debug, Serialize)]
#[serde(tag = "method", rename_all = "lowercase")]
pub enum Method {
    Kriging(Box<KrigingModel>),
    Filter(FilterModel),
}

impl<'a> Survey<'a> {
    /// Whether the settings describe a model, and so call for the filter.
    pub fn is_filtered(settings: &ModelSettings) -> bool {
        *settings != ModelSettings { grid: settings.grid, ..ModelSettings::default() }
    }

    /// A filter's basis covers the region's bounds, and kriging states its error for the region's free part.
    pub fn new(readings: Readings<'a>, settings: &ModelSettings, region: &Region, sheet: &DataSheet) -> Self {
        let noise_sd = sheet.whole_noise_sd();
        let places = places::among(readings.positions, region);
        let range = range(readings.values);
        let (readings, posterior) = if Self::is_filtered(settings) {
            let filtered = Filtered::run(readings, settings, region.bounds, noise_sd);
            (Corrected::none(readings), Posterior::Filter(Box::new(filtered)))
        } else {
            let corrected = Corrected::new(readings, sheet);
            let noise_sd = noise_sd.map(|sd| sd * corrected.noise_gain());
            let kriging = Kriging::fit(corrected.readings(), noise_sd, &places);
            (corrected, Posterior::Kriging(Box::new(kriging)))
        };
        let surface = Surface { posterior, range, level_variance: readings.level_variance };
        Self { readings, sheet: *sheet, places, surface }
    }

    pub fn at(&self, points: &[Vec2]) -> Vec<Belief> {
        self.surface.at(points)
    }

    pub fn into_surface(self) -> Surface {
        self.surface
    }

    /// A grid that is fine enough for what the survey has resolved.
    pub fn grid_over(&self, bounds: Bounds) -> Grid {
        let wanted = match &self.surface.posterior {
            Posterior::Kriging(kriging) => kriging.points_across(bounds.scale()) as usize,
            Posterior::Filter(_) => 0,
        };
        Grid::about(bounds, wanted.clamp(GRID_SIDES[0], GRID_SIDES[1]))
    }

    /// The maps, with what they say of the goal.
    pub fn maps(&self, grid: &Grid, region: &Region, goal: &GoalSettings) -> Maps {
        let beliefs = match &self.surface.posterior {
            Posterior::Kriging(_) => self.at(&grid.points().collect::<Vec<_>>()),
            Posterior::Filter(filtered) => filtered.over(grid),
        };
        let findings = goal.threshold.map(|level| {
            let readings = self.readings.readings();
            let sites =
                sites::for_level(level, (*grid, &beliefs), |points| self.at(points), region, readings);
            goal.goal(region.bounds).findings(&sites)
        });
        Maps {
            grid: *grid,
            mean: beliefs.iter().map(|belief| belief.mean).collect(),
            variance: beliefs.iter().map(|belief| belief.variance).collect(),
            intervals: Some(beliefs.iter().map(|belief| belief.interval).collect()),
            findings: findings.unwrap_or_default(),
        }
    }

    /// The highest place in the free part of the region, or the lowest if `sign` is −1. `None` if no part is free.
    pub fn peak(&self, maps: &Maps, region: &Region, sign: f64) -> Option<(Vec2, Belief)> {
        // A learnt trend can run on past the last reading, to a height that nothing vouches for.
        let caution = if matches!(self.surface.posterior, Posterior::Kriging(_)) { 1.0 } else { 0.0 };
        highest_point(|points| self.at(points), [sign, caution], maps, region, self.readings.readings())
    }

    /// The error of the map among the readings, or else at these `points`. `None` if there are too few readings to hold
    /// any out.
    pub fn validation(&self, points: Option<&[Vec2]>) -> Option<Validation> {
        let asked = points.filter(|points| !points.is_empty()).map(places::thinned);
        match &self.surface.posterior {
            Posterior::Kriging(kriging) => kriging.validation(asked.as_ref().unwrap_or(&self.places)),
            Posterior::Filter(filtered) => filtered.validation(),
        }
    }

    pub fn method(&self) -> Method {
        match &self.surface.posterior {
            Posterior::Kriging(kriging) => Method::Kriging(Box::new(KrigingModel {
                lag: self.readings.lag,
                offsets: self.readings.offsets.clone(),
                ..kriging.model()
            })),
            Posterior::Filter(filtered) => Method::Filter(filtered.model()),
        }
    }

    /// Where the result departs from what was asked.
    pub fn notes(&self) -> Vec<String> {
        let mut notes = Vec::new();
        let is_stated = |stated: Option<f64>| stated.is_some_and(|size| size > 0.0);
        match &self.surface.posterior {
            Posterior::Kriging(_) if is_stated(self.sheet.lag) && self.readings.lag == 0.0 => {
                notes.push("sensor.lag is not used, since the rows have no times or follow no track".into());
            }
            Posterior::Kriging(_) => {}
            Posterior::Filter(filtered) => {
                notes.clone_from(&filtered.notes);
                if is_stated(self.sheet.lag) || is_stated(self.sheet.offset_sd) {
                    notes.push(
                        "with a [model], readings are taken as they are, without lag or offsets".into(),
                    );
                }
            }
        }
        notes
    }
}
