//! The `map` command.

use std::path::PathBuf;

use peakflock_core::Result;

use super::{
    options::{Choice, Overrides},
    output::{Destination, aligned, print},
};
use crate::{
    JobKind,
    map::{Job, Prediction, map},
};

#[derive(clap::Args)]
pub(super) struct Args {
    /// Tables with the columns x, y (or longitude and latitude), value and, if known, t and sensor
    #[arg(required = true)]
    readings: Vec<PathBuf>,
    /// A scenario whose [goal], [model], [region] and [sensor] apply
    #[arg(long, value_name = "SCENARIO.toml")]
    scenario: Option<PathBuf>,
    /// Print the mean, the variance and the 95% intervals at the points of this table, as CSV
    #[arg(long, value_name = "POINTS.csv")]
    at: Option<PathBuf>,
    #[command(flatten)]
    choice: Choice,
    #[command(flatten)]
    overrides: Overrides,
    #[command(flatten)]
    destination: Destination,
}

pub(super) fn execute(Args { readings, scenario, at, choice, overrides, destination }: Args) -> Result<()> {
    let job = Job::of_logs(&choice.apply(overrides.apply(scenario.as_deref())?)?, &readings)?;
    let job = at.as_deref().into_iter().try_fold(job, Job::with_points)?;
    // The table that `--at` prints is the whole result, unless more is asked for.
    if at.is_some() && destination.out.is_none() && !destination.json {
        return print_table(&job.predict());
    }
    let folder = destination.claim(JobKind::Map, job.inputs.clone())?;
    let outcome = map(&job)?;
    outcome.write(&job, &folder)?;
    match &outcome.summary.at {
        Some(predictions) if !destination.json => print_table(predictions),
        _ => destination.announce(&folder, &outcome.summary, aligned(&outcome.summary.facts(&job), 17)),
    }
}

fn print_table(predictions: &[Prediction]) -> Result<()> {
    let row = |Prediction { x, y, mean, variance, low, high, reading_low, reading_high }: &Prediction| {
        format!("\n{x},{y},{mean:?},{variance:?},{low:?},{high:?},{reading_low:?},{reading_high:?}")
    };
    let rows: String = predictions.iter().map(row).collect();
    print(format_args!("x,y,mean,variance,low,high,reading_low,reading_high{rows}"))
}
