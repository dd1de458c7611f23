//! The page of a comparison.

use peakflock_core::figures::period;
use peakflock_view::{Comparison, Page, Scores, Sweep};
use toml::Value;

use super::{Case, Outcome, Run, Statistic, Summary};

type Chart = (&'static str, fn(&Case, &Run) -> Option<f64>);

const TICKS: Chart = ("Ticks to peak", |_, run| run.found.then_some(run.ticks_to_peak as f64));
const MINUTES: Chart = ("Minutes to peak", |case, run| Some(TICKS.1(case, run)? * case.tick_seconds? / 60.0));
const REGRET: Chart = ("Mean regret", |_, run| Some(run.mean_regret));
const LOSS: Chart = ("Loss", |_, run| Some(run.loss));
const ERROR: Chart = ("Map error (rmse)", |_, run| run.rmse);

/// Keys whose values are seconds. They are drawn in hours, or in minutes if none reaches one.
const PERIODS: [&str; 2] = ["duration", "vehicle.endurance"];

impl Outcome {
    pub fn report(&self) -> Page {
        let Self { summary, runs } = self;
        let charts: &[Chart] = match (summary.seeks_one_place(), summary.has_clock()) {
            (true, false) => &[TICKS, REGRET, ERROR],
            (true, true) => &[MINUTES, REGRET, ERROR],
            (false, _) => &[LOSS, ERROR],
        };
        let contender = |(index, case): (usize, &Case)| {
            let scores = |(_, score): &Chart| {
                runs[index].iter().map(|run| score(case, run).unwrap_or(f64::NAN)).collect()
            };
            Scores {
                name: summary.name(case, None),
                scores: charts.iter().map(scores).collect(),
                regret: runs[index].iter().map(|run| &run.regret[..]).collect(),
                tick_seconds: case.tick_seconds.filter(|_| summary.has_clock()),
            }
        };
        let facts = [("Seeds", summary.seed_range()), ("Brackets", "95% confidence intervals".to_owned())];
        let comparison = Comparison {
            table: summary.whole_table(),
            sweeps: (0..summary.sweeps.len()).filter_map(|axis| summary.sweep_along(axis)).collect(),
            measures: charts.iter().map(|(name, _)| *name).collect(),
            contenders: summary.cases.iter().enumerate().map(contender).collect(),
        };
        comparison.report(
            &format!("Strategies on {}", summary.field),
            &facts.map(|(label, text)| (label.to_owned(), text)).into(),
        )
    }
}

impl Summary {
    /// What tells a case from the others, apart from its value of the swept key `left_out`.
    fn name(&self, case: &Case, left_out: Option<usize>) -> String {
        let setting = |(axis, text): (usize, String)| match number(&case.values[axis]) {
            Some(seconds) if PERIODS.contains(&&*self.sweeps[axis]) => period(seconds),
            _ if self.sweeps[axis] == "swarm.agents" => {
                format!("{text} {}", if text == "1" { "agent" } else { "agents" })
            }
            _ => format!("{}={text}", self.sweeps[axis]),
        };
        let settings =
            case.value_texts().enumerate().filter(|(axis, _)| Some(*axis) != left_out).map(setting);
        [case.strategy.clone()].into_iter().chain(settings).collect::<Vec<_>>().join(", ")
    }

    /// Success against one swept key, if its values are numbers.
    fn sweep_along(&self, axis: usize) -> Option<Sweep> {
        let key = &self.sweeps[axis];
        let values = self.cases.iter().map(|case| number(&case.values[axis])).collect::<Option<Vec<_>>>()?;
        let (label, per_unit) = match PERIODS.contains(&&**key) {
            true if values.iter().any(|&seconds| seconds >= 3600.0) => (format!("{key} (hours)"), 3600.0),
            true => (format!("{key} (minutes)"), 60.0),
            false => (key.clone(), 1.0),
        };
        let point = |(case, value): (&Case, f64)| {
            let Statistic { value: share, low, high } = case.success_share;
            (
                self.name(case, Some(axis)),
                [value / per_unit, share, low.unwrap_or(share), high.unwrap_or(share)],
            )
        };
        Some(Sweep { label, points: self.cases.iter().zip(values).map(point).collect() })
    }
}

fn number(value: &Value) -> Option<f64> {
    value.as_float().or(value.as_integer().map(|whole| whole as f64))
}
