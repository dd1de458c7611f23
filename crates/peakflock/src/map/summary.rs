//! What `map` found, as JSON and in words.

use peakflock_core::{
    Peak,
    figures::{beside, figure, place},
};
use peakflock_survey::{KrigingModel, Method, Survey, Validation};
use serde::Serialize;

use super::{Job, Prediction};

const FORMAT: u32 = 1;

/// What `summary.json` holds, as the manual describes it. Positions are in the table's own coordinates.
#[derive(Serialize)]
pub struct Summary {
    pub format: u32,
    pub variable: String,
    pub readings: usize,
    pub skipped: usize,
    pub estimate: Peak,
    pub estimate_sd: f64,
    pub highest_reading: Peak,
    pub cross_validation: Option<Validation>,
    pub model: Method,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub at: Option<Vec<Prediction>>,
}

impl Summary {
    pub(super) fn new(job: &Job, survey: &Survey, estimate: Peak, variance: f64) -> Self {
        Self {
            format: FORMAT,
            variable: job.samples.name.clone(),
            readings: job.samples.values.len(),
            skipped: job.samples.skipped,
            estimate: Peak::new(job.frame.to_file(estimate.position()), estimate.value),
            estimate_sd: variance.sqrt(),
            highest_reading: job.samples.highest(),
            cross_validation: survey.validation(),
            model: survey.method(),
            at: job.predictions(survey),
        }
    }

    /// The headline figures, each a label and a text.
    pub fn facts(&self, job: &Job) -> Vec<(String, String)> {
        let samples = &job.samples;
        let range = self.highest_reading.value - samples.values.iter().copied().fold(f64::MAX, f64::min);
        let extent = samples.bounds().size().max();
        let value = |value| beside(value, range);
        let at = |peak: Peak| place(peak.position(), extent);
        let estimate = self.estimate;
        let highest = self.highest_reading;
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
            ("Model", self.model_in_words(job)),
        ];
        facts.map(|(label, text)| (label.into(), text)).into()
    }

    fn model_in_words(&self, job: &Job) -> String {
        match &self.model {
            Method::Kriging(model) => Self::kriging_in_words(model, job),
            Method::Filter(model) => {
                let [across, up] = model.basis;
                let noise = figure(model.noise_sd);
                format!("the agents' filter, {across} x {up} basis functions, noise {noise}")
            }
        }
    }

    fn kriging_in_words(model: &KrigingModel, job: &Job) -> String {
        let metres = if job.frame.is_lon_lat() { " m" } else { "" };
        let lengths = match model.length_scales.map(figure) {
            [along, across] if along == across => format!("length scale {along}{metres}"),
            [along, across] => format!("length scales {along} by {across}{metres}"),
        };
        let logs = if model.log_floor.is_some() { " of logarithms" } else { "" };
        let time = match model.time_scale {
            Some(scale) => format!(
                "; the field changes over {} {}, and is mapped at the last reading",
                figure(scale),
                job.samples.time_unit
            ),
            None if model.changes_too_fast => {
                "; the field changes too fast to map one moment, so all times are pooled".into()
            }
            None => String::new(),
        };
        format!("kriging{logs}, {lengths}, noise {}{time}", figure(model.noise_sd))
    }
}
