//! The `map` command: a table of readings in; a map, its uncertainty and its peak out.

mod plan;
mod summary;

use std::{
    fmt::Write,
    path::{Path, PathBuf},
};

use anyhow::Result;
use peakflock_core::{Peak, Vec2};
use peakflock_geo::{Table, read_points};
use peakflock_survey::Survey;
use peakflock_view::{Setting, map_report};

use self::{
    plan::Plan,
    summary::{Answer, Summary},
};
use crate::{
    export,
    failure::bad_input,
    field_file::{Choice, in_file, tell},
    options::{Destination, Overrides},
    output::{Results, print},
    view,
};

#[derive(clap::Args)]
pub(crate) struct Args {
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

pub(crate) fn execute(args: Args) -> Result<()> {
    let plan = Plan::load(&args)?;
    let points = args.at.as_deref().map(|path| points_in(path, &plan)).transpose()?;
    // The table that `--at` prints is the whole result, unless more is asked for.
    let wants_files = points.is_none() || args.destination.out.is_some() || args.destination.json;
    let files = [&export::FILES[..], &[view::REPORT]].concat();
    let results = wants_files.then(|| Results::claim(&args.destination, "map", &files)).transpose()?;

    let survey = plan.survey();
    tell(&args.readings, survey.notes());
    let answers = points.map(|points| answer(&survey, &points));
    if let Some(results) = results {
        let summary = write_files(&results, &plan, &survey, answers.as_deref())?;
        if answers.is_none() || args.destination.json {
            return results.finish(&summary, summary.in_words());
        }
        results.write_summary(&summary)?;
    }
    let mut table = String::from("x,y,mean,variance");
    for Answer { x, y, mean, variance } in answers.into_iter().flatten() {
        write!(table, "\n{x},{y},{mean:?},{variance:?}")?;
    }
    print(table)
}

/// The points of a table: as it gives them, and in the local frame.
fn points_in(path: &Path, plan: &Plan) -> Result<[Vec<Vec2>; 2]> {
    let choice = plan.choice.parsed()?;
    let read = Table::open(path).and_then(|table| read_points(table, &choice, plan.frame.crs()));
    let [given, converted] = read.map_err(in_file(path))?;
    Ok([given, converted.into_iter().map(|point| plan.frame.to_local(point)).collect()])
}

fn answer(survey: &Survey, [given, local]: &[Vec<Vec2>; 2]) -> Vec<Answer> {
    let answer = |(point, (mean, variance)): (&Vec2, _)| Answer { x: point.x, y: point.y, mean, variance };
    given.iter().zip(survey.at(local)).map(answer).collect()
}

fn write_files<'a>(
    results: &Results,
    plan: &'a Plan,
    survey: &Survey,
    at: Option<&'a [Answer]>,
) -> Result<Summary<'a>> {
    let maps = survey.maps(&plan.grid(survey));
    let Some((estimate, variance)) = survey.peak(&maps, &plan.region) else {
        return Err(bad_input("the fence and the no-go zones leave nothing of the area to map"));
    };
    let summary = Summary::new(plan, survey, estimate, variance, at);
    export::maps(results, &plan.frame, &plan.region, &maps)?;
    export::peaks(results, &plan.frame, &[("estimate", estimate)])?;

    let setting = Setting::new(&plan.title, &plan.samples.name, &plan.region)
        .located(plan.frame.is_lon_lat(), |local| plan.frame.to_file(local));
    let samples: Vec<_> =
        plan.positions.iter().zip(&plan.samples.values).map(|(&at, &value)| Peak::new(at, value)).collect();
    view::write_report(results, &map_report(&setting, summary.facts(), &maps, &samples, estimate))?;
    Ok(summary)
}
