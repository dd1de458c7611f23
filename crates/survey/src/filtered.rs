//! The agents' own kriged Kalman filter, run over a finished survey.

use peakflock_core::{Bounds, Grid, Maps, Tick, Vec2};
use peakflock_gp::{Filter, ModelSettings, Reading, Sample, fit_model};
use serde::Serialize;

use crate::{
    Belief, Readings,
    kriging::Kriging,
    scattered,
    validation::{HeldOut, Validation},
};

/// Readings of one tick share a residual, at a cost of the cube of their number. Past this many, the rest are taken
/// to have residuals of their own.
const MAX_SHARING: usize = 2000;
/// The same where the residual is learnt, and so only approximate.
const MAX_SHARING_LEARNT: usize = 300;
const FOLDS: usize = 10;
/// Folds are run until about this many readings have been held out.
const HELD_OUT: usize = 200;
/// One fold holds out no more than this, which gives the error to 2%.
const MAX_HELD_OUT: usize = 2000;

pub(crate) struct Filtered {
    filter: Filter,
    noise_variance: f64,
    max_sharing: usize,
    /// In order of time.
    samples: Vec<Sample>,
    pub(crate) notes: Vec<String>,
}

/// The filter's model, whether set or learnt.
#[derive(Clone, Debug, Serialize)]
pub struct FilterModel {
    pub basis: [usize; 2],
    pub basis_width: f64,
    pub mean: f64,
    pub prior_variance: f64,
    pub decay: f64,
    pub process_variance: f64,
    pub residual_variance: f64,
    pub residual_width: f64,
    pub noise_sd: f64,
}

impl Filtered {
    pub(crate) fn run(
        readings: Readings,
        settings: &ModelSettings,
        bounds: Bounds,
        noise_sd: Option<f64>,
    ) -> Self {
        let first = readings.times.map_or(0.0, |times| times.iter().copied().fold(f64::MAX, f64::min));
        let elapsed = |row: usize| readings.times.map_or(0.0, |times| times[row] - first);
        let rows = 0..readings.values.len();
        let sample =
            |row| Sample::single(elapsed(row).round() as Tick, readings.positions[row], readings.values[row]);
        let mut samples: Vec<_> = rows.clone().map(sample).collect();
        samples.sort_by(|a, b| a.tick.total_cmp(&b.tick));

        let noise_variance = noise_sd.unwrap_or_else(|| Kriging::noise_sd(readings)).powi(2);
        let model = fit_model(settings, bounds, noise_variance, &samples);
        let max_sharing = if settings.residual_variance.is_some() { MAX_SHARING } else { MAX_SHARING_LEARNT };
        let mut notes = Vec::new();
        if rows.map(elapsed).any(|time| (time - time.round()).abs() > 1e-6) {
            notes.push("the filter steps by whole ticks, or seconds, so times are rounded to them".into());
        }
        if settings.residual_variance.is_some_and(|variance| variance > 0.0)
            && samples.chunk_by(|a, b| a.tick == b.tick).any(|tick| tick.len() > MAX_SHARING)
        {
            notes.push(format!(
                "only {MAX_SHARING} readings of a tick share its residual, so the map is approximate"
            ));
        }
        let mut filtered = Self { filter: Filter::new(&model), noise_variance, max_sharing, samples, notes };
        filtered.filter = filtered.replay(|_| false, |_, _| {});
        filtered
    }

    pub(crate) fn at(&self, point: Vec2) -> Belief {
        let (mean, variance) = self.filter.predict(point);
        Belief::normal(mean, variance, self.noise_variance)
    }

    pub(crate) fn over(&self, grid: &Grid) -> Vec<Belief> {
        let Maps { mean, variance, .. } = self.filter.maps(grid);
        mean.into_iter()
            .zip(variance)
            .map(|(mean, variance)| Belief::normal(mean, variance, self.noise_variance))
            .collect()
    }

    /// Runs a new filter over the samples, apart from those that `is_held_out`, which it is shown after their tick.
    fn replay(&self, is_held_out: impl Fn(usize) -> bool, mut show: impl FnMut(&Filter, &Sample)) -> Filter {
        let mut filter = Filter::new(self.filter.model());
        let mut reached = 0;
        let mut start = 0;
        let mut sharing = Vec::new();
        let mut apart = Vec::new();
        for samples in self.samples.chunk_by(|a, b| a.tick == b.tick) {
            let tick = samples[0].tick as Tick;
            filter.advance(tick - reached);
            let share = self.max_sharing as f64 / samples.len() as f64;
            let rows = || samples.iter().zip(start..);
            for (sample, row) in rows().filter(|(_, row)| !is_held_out(*row)) {
                let Sample { position, value, .. } = *sample;
                // Not the same sequence as picks the held-out rows.
                let shares = scattered(7 * row) < share;
                if shares { &mut sharing } else { &mut apart }.push(Reading {
                    position,
                    value,
                    noise_variance: self.noise_variance,
                });
            }
            filter.update_independent(&apart);
            filter.update(&sharing);
            rows().filter(|(_, row)| is_held_out(*row)).for_each(|(sample, _)| show(&filter, sample));
            sharing.clear();
            apart.clear();
            reached = tick;
            start += samples.len();
        }
        filter
    }

    /// Holds out a tenth at a time. A changing field is predicted from the readings up to the same tick.
    pub(crate) fn validation(&self) -> Option<Validation> {
        let count = self.samples.len();
        let model = self.filter.model();
        let is_still = model.decay == 1.0 && model.process_variance == 0.0;
        let share = (MAX_HELD_OUT as f64 / count as f64).min(1.0 / FOLDS as f64);
        let held = |filter: &Filter, sample: &Sample| {
            let (mean, variance) = filter.predict(sample.position);
            let error = mean - sample.value;
            let sd = (variance + self.noise_variance).sqrt();
            HeldOut { error, score: error / sd, sd, expected: sd * sd, weight: 1.0 }
        };
        let mut held_out = Vec::new();
        for fold in 0..(FOLDS * HELD_OUT / count).clamp(1, FOLDS) {
            let mut waiting = Vec::new();
            let last = self.replay(
                |row| (scattered(row) / share) as usize == fold,
                |filter, sample| {
                    if is_still { waiting.push(*sample) } else { held_out.push(held(filter, sample)) }
                },
            );
            held_out.extend(waiting.iter().map(|sample| held(&last, sample)));
        }
        Validation::of(&held_out, self.samples.iter().map(|sample| sample.value))
    }

    pub(crate) fn model(&self) -> FilterModel {
        let model = self.filter.model();
        FilterModel {
            basis: model.basis.centres.counts,
            basis_width: model.basis.width,
            mean: model.mean,
            prior_variance: model.prior_variance,
            decay: model.decay,
            process_variance: model.process_variance,
            residual_variance: model.residual_variance,
            residual_width: model.residual_width,
            noise_sd: self.noise_variance.sqrt(),
        }
    }
}
