//! What `map` found, as JSON.

use peakflock_core::{Maps, Peak, Vec2};
use peakflock_goal::GoalKind;
use peakflock_survey::{Belief, Method, Survey, Validation};
use serde::Serialize;

use super::{Job, Prediction};
use crate::findings::Findings;

const FORMAT: u32 = 1;

/// What `summary.json` holds, as the manual describes it. Positions are in the table's own coordinates.
#[derive(Serialize)]
pub struct Summary {
    pub format: u32,
    pub variable: String,
    pub readings: usize,
    pub skipped: usize,
    /// The highest place, or the lowest if that is the goal.
    pub estimate: Peak,
    pub estimate_sd: f64,
    pub highest_reading: Peak,
    pub cross_validation: Option<Validation>,
    pub model: Method,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub at: Option<Vec<Prediction>>,
    pub goal: GoalKind,
    /// The 95% interval of the field at the place of the estimate.
    pub estimate_interval: [f64; 2],
    pub lowest_reading: Peak,
    /// In the order of the model's offsets.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sensors: Option<Vec<String>>,
    #[serde(flatten)]
    pub findings: Findings,
}

impl Summary {
    pub(super) fn new(job: &Job, survey: &Survey, maps: &Maps, place: Vec2, belief: Belief) -> Self {
        let samples = &job.samples;
        let lowest =
            (0..samples.values.len()).min_by(|&a, &b| samples.values[a].total_cmp(&samples.values[b]));
        let lowest = lowest.unwrap_or(0);
        Self {
            format: FORMAT,
            variable: samples.name.clone(),
            readings: samples.values.len(),
            skipped: samples.skipped,
            estimate: Peak::new(job.frame.to_file(place), belief.mean),
            estimate_sd: belief.variance.sqrt(),
            highest_reading: samples.highest(),
            cross_validation: survey.validation(job.points.as_ref().map(|[_, local]| &local[..])),
            model: survey.method(),
            at: job.predictions(survey),
            goal: job.scenario.goal.kind,
            estimate_interval: belief.interval,
            lowest_reading: Peak::new(samples.positions[lowest], samples.values[lowest]),
            sensors: samples.sensors.as_ref().map(|sensors| sensors.names.clone()),
            findings: Findings::new(&job.backdrop(), &job.frame, maps),
        }
    }
}
