//! One face for the two ways of mapping a survey.

use peakflock_core::{Bounds, Grid, Maps, Peak, Region, Vec2};
use peakflock_gp::ModelSettings;
use serde::Serialize;

use crate::{
    FilterModel, KrigingModel, Readings, Validation, filtered::Filtered, kriging::Kriging,
    peak::highest_point,
};

/// The fewest and the most points along a side of a square map.
const GRID_SIDES: [usize; 2] = [128, 400];

/// What a survey says of the noise-free field, at the time of its last reading.
pub struct Survey<'a> {
    readings: Readings<'a>,
    posterior: Posterior,
}

enum Posterior {
    Kriging(Box<Kriging>),
    Filter(Box<Filtered>),
}

#[derive(Clone, Debug, Serialize)]
#[serde(tag = "method", rename_all = "lowercase")]
pub enum Method {
    Kriging(KrigingModel),
    Filter(FilterModel),
}

impl<'a> Survey<'a> {
    /// Whether the settings describe a model, and so call for the filter.
    pub fn is_filtered(settings: &ModelSettings) -> bool {
        *settings != ModelSettings { grid: settings.grid, ..ModelSettings::default() }
    }

    /// `bounds` is the region that a filter's basis covers. The noise is learnt unless it is given.
    pub fn new(
        readings: Readings<'a>,
        settings: &ModelSettings,
        bounds: Bounds,
        noise_sd: Option<f64>,
    ) -> Self {
        let posterior = if Self::is_filtered(settings) {
            Posterior::Filter(Box::new(Filtered::run(readings, settings, bounds, noise_sd)))
        } else {
            Posterior::Kriging(Box::new(Kriging::fit(readings, noise_sd)))
        };
        Self { readings, posterior }
    }

    /// The mean and the variance at each point.
    pub fn at(&self, points: &[Vec2]) -> Vec<(f64, f64)> {
        match &self.posterior {
            Posterior::Kriging(kriging) => kriging.at(points),
            Posterior::Filter(filtered) => {
                points.iter().map(|&point| filtered.filter.predict(point)).collect()
            }
        }
    }

    /// A grid that is fine enough for what the survey has resolved.
    pub fn grid_over(&self, bounds: Bounds) -> Grid {
        let wanted = match &self.posterior {
            Posterior::Kriging(kriging) => kriging.points_across(bounds.scale()) as usize,
            Posterior::Filter(_) => 0,
        };
        Grid::about(bounds, wanted.clamp(GRID_SIDES[0], GRID_SIDES[1]))
    }

    pub fn maps(&self, grid: &Grid) -> Maps {
        match &self.posterior {
            Posterior::Kriging(kriging) => {
                let (mean, variance) = kriging.at(&grid.points().collect::<Vec<_>>()).into_iter().unzip();
                Maps::normal(*grid, mean, variance)
            }
            Posterior::Filter(filtered) => filtered.filter.maps(grid),
        }
    }

    /// The peak in the free part of the region, with its variance. `None` if no part is free.
    pub fn peak(&self, maps: &Maps, region: &Region) -> Option<(Peak, f64)> {
        // A learnt trend can run on past the last reading, to a height that nothing vouches for.
        let caution = if matches!(self.posterior, Posterior::Kriging(_)) { 1.0 } else { 0.0 };
        highest_point(|points| self.at(points), caution, maps, region, self.readings)
    }

    /// `None` if there are too few readings to hold any out.
    pub fn validation(&self) -> Option<Validation> {
        match &self.posterior {
            Posterior::Kriging(kriging) => kriging.validation,
            Posterior::Filter(filtered) => filtered.validation(),
        }
    }

    pub fn method(&self) -> Method {
        match &self.posterior {
            Posterior::Kriging(kriging) => Method::Kriging(kriging.model()),
            Posterior::Filter(filtered) => Method::Filter(filtered.model()),
        }
    }

    /// Where the result departs from what was asked.
    pub fn notes(&self) -> &[String] {
        match &self.posterior {
            Posterior::Kriging(_) => &[],
            Posterior::Filter(filtered) => &filtered.notes,
        }
    }
}
