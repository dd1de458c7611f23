//! Chooses between the values as they are and their logarithms.

use super::{
    fit::{self, RoughFit},
    holdout,
    process::{Process, Scaled},
    search::Fit,
    warp::Warp,
};
use crate::validation::{HeldOut, Validation, is_better};

/// Where errors are under this share of the values' spread, any scale is straight across them, and no other is tried.
const NEARLY_EXACT: f64 = 0.03;

/// A scale for the values, and a first fit on it.
pub(super) struct Scale<'a> {
    pub(super) warp: Warp,
    pub(super) rough: RoughFit<'a>,
}

impl<'a> Scale<'a> {
    /// `readings` and `noise_sd` are in the values' own units.
    pub(super) fn fit(mut warp: Warp, readings: Scaled<'a>, noise_sd: Option<f64>) -> Self {
        if warp.sd == 0.0 {
            warp.sd = noise_sd.unwrap_or(0.0);
        }
        let noise = noise_sd.map(|sd| if sd > 0.0 { (sd / warp.sd).powi(2) } else { 0.0 });
        Self { warp, rough: RoughFit::new(readings.points, warp.apply_to(readings.values), noise) }
    }

    /// This scale, or a logarithmic one if that predicts held-out readings better.
    pub(super) fn or_logarithm(self, readings: Scaled<'a>) -> Self {
        let warps = Warp::logarithmic(readings.values);
        if warps.is_empty() || readings.values.len() < Validation::MIN_READINGS {
            return self;
        }
        let first = self.process();
        let trials = holdout::at_readings(&first);
        let mut held = holdout::run(&trials, &first, &self.warp, readings);
        let errors = held.iter().flatten().map(|held| held.weight * held.error.powi(2));
        if errors.sum::<f64>() < (NEARLY_EXACT * self.warp.sd).powi(2) * trials.len() as f64 {
            return self;
        }
        let mut best = self;
        // Each logarithm is stronger than the last, so it needs more evidence, and one that lacks it ends the search.
        for (warp, clearly) in warps.into_iter().zip([1.0, 2.0]) {
            let other = Self::fit(warp, readings, None);
            let challenge = holdout::run(&trials, &other.process(), &warp, readings);
            let (challenger, holder): (Vec<HeldOut>, Vec<_>) =
                challenge.iter().zip(&held).filter_map(|(new, old)| new.zip(*old)).unzip();
            if !is_better(&challenger, &holder, clearly) {
                break;
            }
            best = other;
            held = challenge;
        }
        best
    }

    /// Over the sample that the fit saw.
    fn process(&self) -> Process {
        let Fit { kernel, variance, .. } = self.rough.simple();
        let readings = self.rough.readings();
        Process::of_rows(kernel, variance, readings, fit::sample(readings.values.len()))
    }
}
