//! What `map` found, as JSON and in words.

use peakflock_core::Peak;
use peakflock_survey::{KrigingModel, Method, Survey, Validation};
use serde::Serialize;

use super::plan::Plan;
use crate::figures::{beside, figure, place};

const FORMAT_VERSION: u32 = 1;

/// The posterior at one point of `--at`.
#[derive(Serialize)]
pub(super) struct Answer {
    pub(super) x: f64,
    pub(super) y: f64,
    pub(super) mean: f64,
    pub(super) variance: f64,
}

/// Positions are in the table's own coordinates.
#[derive(Serialize)]
pub(super) struct Summary<'a> {
    format: u32,
    variable: &'a str,
    readings: usize,
    skipped: usize,
    estimate: Peak,
    estimate_sd: f64,
    highest_reading: Peak,
    cross_validation: Option<Validation>,
    model: Method,
    #[serde(skip_serializing_if = "Option::is_none")]
    at: Option<&'a [Answer]>,
    #[serde(skip)]
    plan: &'a Plan,
}

impl<'a> Summary<'a> {
    pub(super) fn new(
        plan: &'a Plan,
        survey: &Survey,
        estimate: Peak,
        variance: f64,
        at: Option<&'a [Answer]>,
    ) -> Self {
        Self {
            format: FORMAT_VERSION,
            variable: &plan.samples.name,
            readings: plan.samples.values.len(),
            skipped: plan.samples.skipped,
            estimate: Peak::new(plan.frame.to_file(estimate.position()), estimate.value),
            estimate_sd: variance.sqrt(),
            highest_reading: plan.samples.highest(),
            cross_validation: survey.validation(),
            model: survey.method(),
            at,
            plan,
        }
    }

    pub(super) fn facts(&self) -> Vec<(String, String)> {
        let samples = &self.plan.samples;
        let range = self.highest_reading.value - samples.values.iter().copied().fold(f64::MAX, f64::min);
        let extent = samples.bounds().size().max();
        let (value, at) = (|value| beside(value, range), |peak: Peak| place(peak.position(), extent));
        let (estimate, highest) = (self.estimate, self.highest_reading);
        let checked = self.cross_validation.map_or("too few readings to hold any out".into(), |checked| {
            format!(
                "{} on held-out readings ({} for a flat map); {:.0}% lie in their 95% intervals",
                figure(checked.rmse),
                figure(checked.flat_rmse),
                100.0 * checked.coverage
            )
        });
        let facts = [
            ("Peak", format!("{} ± {} at {}", value(estimate.value), value(self.estimate_sd), at(estimate))),
            ("Highest reading", format!("{} at {}", value(highest.value), at(highest))),
            ("Error", checked),
            ("Readings", format!("{} of {} used, {} skipped", self.readings, self.variable, self.skipped)),
            ("Model", self.model_in_words()),
        ];
        facts.map(|(label, text)| (label.into(), text)).into()
    }

    fn model_in_words(&self) -> String {
        match &self.model {
            Method::Kriging(model) => self.kriging_in_words(model),
            Method::Filter(model) => {
                let ([across, up], noise) = (model.basis, figure(model.noise_sd));
                format!("the agents' filter, {across} x {up} basis functions, noise {noise}")
            }
        }
    }

    fn kriging_in_words(&self, model: &KrigingModel) -> String {
        let metres = if self.plan.frame.is_lon_lat() { " m" } else { "" };
        let lengths = match model.length_scales.map(figure) {
            [along, across] if along == across => format!("length scale {along}{metres}"),
            [along, across] => format!("length scales {along} by {across}{metres}"),
        };
        let logs = if model.log_floor.is_some() { " of logarithms" } else { "" };
        let time = match model.time_scale {
            Some(scale) => format!(
                "; the field changes over {} {}, and is mapped at the last reading",
                figure(scale),
                self.plan.samples.time_unit
            ),
            None if model.changes_too_fast => {
                "; the field changes too fast to map one moment, so all times are pooled".into()
            }
            None => String::new(),
        };
        format!("kriging{logs}, {lengths}, noise {}{time}", figure(model.noise_sd))
    }

    pub(super) fn in_words(&self) -> String {
        let lines = self
            .facts()
            .into_iter()
            .map(|(label, text)| format!("{label:<17}{}", text.replace(char::is_control, " ")));
        lines.collect::<Vec<_>>().join("\n")
    }
}
