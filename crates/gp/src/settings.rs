//! The `[model]` table: what the user has chosen, with the rest left to be derived or learnt.

use std::path::PathBuf;

use peakflock_core::{Bounds, Grid, InvalidSetting, require};
use serde::{Deserialize, Serialize};

use crate::Basis;

/// P has m² entries, so this many functions take 160 MB for each agent.
const MAX_BASIS_SIZE: usize = 6400;
const MAX_BASIS_SIDE: usize = 400;
const MAX_GRID_POINTS: usize = 4 << 20;
/// Products of variances must stay finite.
const MAX_MAGNITUDE: f64 = 1e100;

const BASIS_SIDE: usize = 16;
const GRID_SIDE: usize = 48;
/// The basis width in lattice steps. Narrower functions ripple, and wider ones waste the lattice.
const WIDTH_IN_STEPS: f64 = 1.1;

/// The keys are those of [`crate::Model`]. One that is set is used as it is.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ModelSettings {
    /// Centres along x and y, ends included, over the region grown by `margin`.
    pub basis: Option<[usize; 2]>,
    pub margin: Option<f64>,
    pub basis_width: Option<f64>,
    pub mean: Option<f64>,
    pub prior_variance: Option<f64>,
    pub decay: Option<f64>,
    pub process_variance: Option<f64>,
    pub residual_variance: Option<f64>,
    pub residual_width: Option<f64>,
    /// Where the maps are evaluated.
    pub grid: Option<[usize; 2]>,
    /// A map or a log to start from. Whoever reads it passes it to [`crate::Estimator::start_from`].
    pub prior: Option<PathBuf>,
}

impl ModelSettings {
    pub fn check(&self) -> Result<(), InvalidSetting> {
        for (key, counts, side, total) in [
            ("basis", self.basis, MAX_BASIS_SIDE, MAX_BASIS_SIZE),
            ("grid", self.grid, 1 << 14, MAX_GRID_POINTS),
        ] {
            let fits = |[across, up]: [usize; 2]| {
                across.min(up) >= 2 && across.max(up) <= side && across * up <= total
            };
            let reason = format!("must have 2 to {side} points along each axis, and at most {total} in all");
            require(counts.is_none_or(fits), format_args!("model.{key}"), reason)?;
        }
        let tiny = MAX_MAGNITUDE.recip();
        let huge = MAX_MAGNITUDE;
        for (key, value, range, reason) in [
            ("margin", self.margin, 0.0..=huge, "must be 0 or more, up to 1e100"),
            ("basis_width", self.basis_width, tiny..=huge, "must be more than 0, up to 1e100"),
            ("mean", self.mean, -huge..=huge, "must lie within ±1e100"),
            ("prior_variance", self.prior_variance, 0.0..=huge, "must be 0 or more, up to 1e100"),
            ("decay", self.decay, 0.0..=1.0, "must be from 0 to 1"),
            ("process_variance", self.process_variance, 0.0..=huge, "must be 0 or more, up to 1e100"),
            ("residual_variance", self.residual_variance, 0.0..=huge, "must be 0 or more, up to 1e100"),
            ("residual_width", self.residual_width, tiny..=huge, "must be more than 0, up to 1e100"),
        ] {
            require(value.is_none_or(|value| range.contains(&value)), format_args!("model.{key}"), reason)?;
        }
        let reason =
            "cannot be used with the keys of the paper's filter; leave out all others of [model] but grid";
        require(self.prior.is_none() || !self.asks_for_filter(), "model.prior", reason)
    }

    /// Whether nothing is left to learn.
    pub fn is_complete(&self) -> bool {
        [self.mean, self.prior_variance, self.decay, self.process_variance, self.residual_variance]
            .iter()
            .all(Option::is_some)
    }

    /// Whether any key speaks of the paper's model, which only its filter can honour.
    pub(crate) fn asks_for_filter(&self) -> bool {
        *self != Self { grid: self.grid, prior: self.prior.clone(), ..Self::default() }
    }

    pub fn basis_over(&self, bounds: Bounds) -> Basis {
        let step =
            self.basis_width.map_or(bounds.scale() / (BASIS_SIDE - 2) as f64, |width| width / WIDTH_IN_STEPS);
        let bounds = bounds.grown(self.margin.unwrap_or(step));
        let side = match self.basis_width {
            Some(_) => ((bounds.scale() / step).ceil().clamp(2.0, 39.0)) as usize + 1,
            None => BASIS_SIDE,
        };
        let counts = self.basis.unwrap_or(Grid::about(bounds, side).counts);
        let centres = Grid { bounds, counts };
        Basis { centres, width: self.basis_width.unwrap_or(WIDTH_IN_STEPS * centres.spacing().max()) }
    }

    pub fn grid_over(&self, bounds: Bounds) -> Grid {
        self.grid.map_or(Grid::about(bounds, GRID_SIDE), |counts| Grid { bounds, counts })
    }
}
