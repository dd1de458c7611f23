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
    /// A table with the columns x, y (or longitude and latitude), value and, if the field changes, t
    readings: PathBuf,
    /// A scenario whose [model], [region] and sensor.noise_sd apply
    #[arg(long, value_name = "SCENARIO.toml")]
    scenario: Option<PathBuf>,
    /// Print the mean and variance at the points of this table, as CSV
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
    let job = Job::new(&choice.apply(overrides.apply(scenario.as_deref())?)?, readings)?;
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
    let row = |Prediction { x, y, mean, variance }: &Prediction| format!("\n{x},{y},{mean:?},{variance:?}");
    print(format_args!("x,y,mean,variance{}", predictions.iter().map(row).collect::<String>()))
}
