//! A comparison as a table on the terminal, as CSV files and as a report.

use std::{
    fmt::{self, Display},
    io,
};

use peakflock_core::{Result, figures::beside};
use peakflock_view::{Scores, Table, compare_report};
use serde_json::{Map, Value};

use super::{Case, Outcome, Run, Statistic, Summary};
use crate::{
    Folder, export,
    folder::names::{CASES, RUNS},
};

type Chart = (&'static str, fn(&Run) -> Option<f64>);
type Column = (&'static str, fn(&Case) -> String);

const SEARCH: [Column; 5] = [
    ("found", |case| format!("{}/{}", case.found, case.runs)),
    ("ticks to peak", |case| with_interval(case.ticks_to_peak, |ticks| ticks.to_string())),
    ("mean regret", |case| with_interval(case.mean_regret, |regret| format!("{regret:.3}"))),
    ("after tick 60", |case| with_interval(case.regret_after_60, |regret| format!("{regret:.3}"))),
    ("regret / first's", |case| with_interval(case.regret_ratio, |ratio| format!("{ratio:.2}"))),
];

/// In place of [`SEARCH`], for a goal whose answer is more than one place.
const ANSWER: [Column; 3] = [
    ("right", |case| format!("{}/{}", case.found, case.runs)),
    ("loss", |case| with_interval(case.loss, |loss| format!("{loss:.3}"))),
    ("loss / first's", |case| with_interval(case.loss_ratio, |ratio| format!("{ratio:.2}"))),
];

const BELIEF: [Column; 5] = [
    ("map rmse", |case| with_interval(case.rmse, |rmse| beside(rmse, 10.0 * rmse))),
    ("centralised", |case| alone(case.central_rmse, |rmse| beside(rmse, 10.0 * rmse))),
    ("95% covers", |case| alone(case.coverage, |share| format!("{:.1}%", 100.0 * share))),
    ("confidence", |case| alone(case.confidence, |share| format!("{:.1}%", 100.0 * share))),
    ("calibration error", |case| format!("{:.3}", case.calibration_error)),
];

fn alone(estimate: Option<Statistic>, text: fn(f64) -> String) -> String {
    estimate.map_or("-".to_owned(), |estimate| text(estimate.value))
}

fn with_interval(estimate: Option<Statistic>, text: fn(f64) -> String) -> String {
    match estimate.and_then(|estimate| estimate.low.zip(estimate.high)) {
        Some((low, high)) => format!("{} [{}, {}]", alone(estimate, text), text(low), text(high)),
        None => alone(estimate, text),
    }
}

impl Summary {
    fn table(&self, columns: &[Column]) -> Table {
        let names = self.sweep.iter().map(String::as_str).chain(["strategy"]);
        let header = names.chain(columns.iter().map(|(name, _)| *name)).map(str::to_owned).collect();
        let row = |case: &Case| {
            let names = case.value_text().into_iter().chain([case.strategy.clone()]);
            names.chain(columns.iter().map(|(_, cell)| cell(case))).collect()
        };
        Table { header, rows: self.cases.iter().map(row).collect() }
    }

    fn seeks_one_place(&self) -> bool {
        self.cases.iter().all(|case| case.goal.is_one_place())
    }

    fn main_columns(&self) -> &'static [Column] {
        if self.seeks_one_place() { &SEARCH } else { &ANSWER }
    }

    fn seed_range(&self) -> String {
        format!("{} to {}", self.first_seed, self.first_seed + u64::from(self.seeds) - 1)
    }

    /// The columns that say which case a row of a CSV file is about.
    fn labels(&self, case: &Case) -> Map<String, Value> {
        let swept = self.sweep.clone().zip(case.value_text().map(inert));
        let labels = swept.into_iter().chain([("strategy".to_owned(), inert(case.strategy.clone()))]);
        labels.map(|(name, text)| (name, text.into())).collect()
    }
}

/// Keeps a spreadsheet from taking a user's text for a formula.
fn inert(text: String) -> String {
    if text.starts_with(['=', '+', '-', '@']) && text.parse::<f64>().is_err() {
        format!("'{text}")
    } else {
        text
    }
}

impl Display for Summary {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(
            out,
            "{}, seeds {}. Brackets hold 95% confidence intervals.",
            self.field,
            self.seed_range()
        )?;
        for Table { header, rows } in [self.table(self.main_columns()), self.table(&BELIEF)] {
            let lines = || [&header].into_iter().chain(&rows);
            let width = |column: usize| lines().map(|line| line[column].chars().count()).max().unwrap_or(0);
            for line in lines() {
                let cells = line.iter().enumerate().map(|(column, cell)| format!("{cell:0$}", width(column)));
                write!(out, "\n{}", cells.collect::<Vec<_>>().join("  ").trim_end())?;
            }
            writeln!(out)?;
        }
        Ok(())
    }
}

impl Outcome {
    /// Writes the tables, the report and the summary.
    pub fn write(&self, folder: &Folder) -> Result<()> {
        let Self { summary, runs } = self;
        write_csv(folder, CASES, summary.cases.iter().map(|case| Ok(case_row(summary.labels(case), case))))?;
        let each_run =
            summary.cases.iter().zip(runs).flat_map(|(case, runs)| runs.iter().map(move |run| (case, run)));
        let run_row = |(case, run)| {
            let measures: Map<_, _> = serde_json::from_value(serde_json::to_value::<&Run>(run)?)?;
            Ok(summary.labels(case).into_iter().chain(measures).collect())
        };
        write_csv(folder, RUNS, each_run.map(run_row))?;

        let charts: &[Chart] = match summary.seeks_one_place() {
            true => &[
                ("Ticks to peak", |run| run.found.then_some(run.ticks_to_peak as f64)),
                ("Mean regret", |run| Some(run.mean_regret)),
                ("Map error (rmse)", |run| run.rmse),
            ],
            false => &[("Loss", |run| Some(run.loss)), ("Map error (rmse)", |run| run.rmse)],
        };
        let strategy = |(index, case): (usize, &Case)| {
            let runs = &runs[index];
            let scores = |score: fn(&Run) -> Option<f64>| {
                runs.iter().map(|run| score(run).unwrap_or(f64::NAN)).collect()
            };
            let swept = summary.sweep.as_ref().zip(case.value_text());
            Scores {
                name: swept.map_or(case.strategy.clone(), |(key, value)| {
                    format!("{}, {key}={value}", case.strategy)
                }),
                scores: charts.iter().map(|(_, score)| scores(*score)).collect(),
                regret: runs.iter().map(|run| &run.regret[..]).collect(),
            }
        };
        let strategies: Vec<_> = summary.cases.iter().enumerate().map(strategy).collect();
        let facts = [("Seeds", summary.seed_range()), ("Brackets", "95% confidence intervals".to_owned())];
        let page = compare_report(
            &format!("Strategies on {}", summary.field),
            facts.map(|(label, text)| (label.to_owned(), text)).into(),
            &charts.iter().map(|(name, _)| *name).collect::<Vec<_>>(),
            &strategies,
            summary.table(&[summary.main_columns(), &BELIEF].concat()),
        );
        export::report(folder, &page)?;
        folder.finish(summary)
    }
}

fn case_row(mut row: Map<String, Value>, case: &Case) -> Map<String, Value> {
    row.insert("runs".to_owned(), case.runs.into());
    row.insert("found".to_owned(), case.found.into());
    let insert = |row: &mut Map<String, Value>, (name, estimate): (&str, Option<Statistic>)| {
        row.insert(name.to_owned(), estimate.map(|estimate| estimate.value).into());
        row.insert(format!("{name}_low"), estimate.and_then(|estimate| estimate.low).into());
        row.insert(format!("{name}_high"), estimate.and_then(|estimate| estimate.high).into());
    };
    for column in [
        ("found_share", Some(case.found_share)),
        ("ticks_to_peak", case.ticks_to_peak),
        ("mean_regret", case.mean_regret),
        ("regret_after_60", case.regret_after_60),
        ("regret_ratio", case.regret_ratio),
        ("rmse", case.rmse),
        ("central_rmse", case.central_rmse),
        ("coverage", case.coverage),
        ("confidence", case.confidence),
    ] {
        insert(&mut row, column);
    }
    row.insert("calibration_error".to_owned(), case.calibration_error.into());
    insert(&mut row, ("loss", case.loss));
    insert(&mut row, ("loss_ratio", case.loss_ratio));
    row
}

fn write_csv(
    folder: &Folder,
    name: &str,
    rows: impl Iterator<Item = io::Result<Map<String, Value>>>,
) -> Result<()> {
    folder.write(name, |file| {
        let mut writer = csv::Writer::from_writer(file);
        for (index, row) in rows.enumerate() {
            let row = row?;
            if index == 0 {
                writer.write_record(row.keys())?;
            }
            writer.serialize(row.values().collect::<Vec<_>>())?;
        }
        writer.flush()
    })
}
