//! A comparison as a table on the terminal and as CSV files.

use std::fmt::{self, Display};

use peakflock_core::{Result, figures::beside};
use peakflock_view::Table;
use serde_json::{Map, Value};

use super::{Case, Outcome, Run, Statistic, Summary};
use crate::{
    Folder, export,
    folder::names::{CASES, RUNS},
};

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

/// In place of the ticks, where the scenario speaks of seconds.
const MINUTES: Column = ("minutes to peak", |case| {
    with_interval(case.minutes_to_peak, |minutes| beside(minutes, 10.0 * minutes))
});

/// Where vehicles must come home.
const HOMECOMING: [Column; 2] = [
    ("stranded", |case| alone(case.stranded, |vehicles| format!("{vehicles:.2}"))),
    ("success", |case| with_interval(Some(case.success_share), |share| format!("{:.0}%", 100.0 * share))),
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
        let names = self.sweeps.iter().map(String::as_str).chain(["strategy"]);
        let header = names.chain(columns.iter().map(|(name, _)| *name)).map(str::to_owned).collect();
        let row = |case: &Case| {
            let names = case.value_texts().chain([case.strategy.clone()]);
            names.chain(columns.iter().map(|(_, cell)| cell(case))).collect()
        };
        Table { header, rows: self.cases.iter().map(row).collect() }
    }

    /// Every measure.
    pub(super) fn whole_table(&self) -> Table {
        self.table(&[&self.main_columns()[..], &BELIEF].concat())
    }

    pub(super) fn seeks_one_place(&self) -> bool {
        self.cases.iter().all(|case| case.goal.is_one_place())
    }

    fn main_columns(&self) -> Vec<Column> {
        let mut columns = if self.seeks_one_place() { SEARCH.to_vec() } else { ANSWER.to_vec() };
        if self.seeks_one_place() && self.has_clock() {
            columns[1] = MINUTES;
        }
        columns.extend(HOMECOMING.iter().filter(|_| self.cases.iter().any(|case| case.stranded.is_some())));
        columns
    }

    pub(super) fn has_clock(&self) -> bool {
        self.cases.iter().all(|case| case.tick_seconds.is_some())
    }

    pub(super) fn seed_range(&self) -> String {
        format!("{} to {}", self.first_seed, self.first_seed + u64::from(self.seeds) - 1)
    }

    /// The columns that say which case a row of a CSV file is about.
    fn labels(&self, case: &Case) -> Map<String, Value> {
        let swept = self.sweeps.iter().cloned().zip(case.value_texts().map(inert));
        let labels = swept.chain([("strategy".to_owned(), inert(case.strategy.clone()))]);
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
        for Table { header, rows } in [self.table(&self.main_columns()), self.table(&BELIEF)] {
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
        write_csv(folder, CASES, self.case_rows())?;
        write_csv(folder, RUNS, self.run_rows())?;
        export::report(folder, &self.report())?;
        folder.finish(&self.summary)
    }

    /// One row for each strategy and swept value.
    pub fn case_rows(&self) -> impl Iterator<Item = Map<String, Value>> {
        self.summary.cases.iter().map(|case| case_row(self.summary.labels(case), case))
    }

    /// One row for each run.
    pub fn run_rows(&self) -> impl Iterator<Item = Map<String, Value>> {
        let Self { summary, runs } = self;
        let each_run =
            summary.cases.iter().zip(runs).flat_map(|(case, runs)| runs.iter().map(move |run| (case, run)));
        each_run.map(|(case, run): (_, &Run)| {
            let Ok(Value::Object(measures)) = serde_json::to_value(run) else {
                unreachable!("a run is an object")
            };
            summary.labels(case).into_iter().chain(measures).collect()
        })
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
    insert(&mut row, ("success_share", Some(case.success_share)));
    insert(&mut row, ("stranded", case.stranded));
    insert(&mut row, ("minutes_to_peak", case.minutes_to_peak));
    row
}

fn write_csv(folder: &Folder, name: &str, rows: impl Iterator<Item = Map<String, Value>>) -> Result<()> {
    folder.write(name, |file| {
        let mut writer = csv::Writer::from_writer(file);
        for (index, row) in rows.enumerate() {
            if index == 0 {
                writer.write_record(row.keys())?;
            }
            writer.serialize(row.values().collect::<Vec<_>>())?;
        }
        writer.flush()
    })
}
