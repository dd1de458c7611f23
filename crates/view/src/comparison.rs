//! The report of strategies run side by side.

use peakflock_core::quantile;

use crate::{
    Facts, Page, Table,
    figure::{self, Curve, Figure, along_curve, spread},
};

const MOST_SEEDS_SHOWN: usize = 1000;

/// One strategy's results over all seeds.
pub struct Scores<'a> {
    pub name: String,
    /// By seed, and then by tick.
    pub regret: Vec<&'a [f64]>,
    /// By measure, and then by seed. NaN marks a seed without a score.
    pub scores: Vec<Vec<f64>>,
}

/// The table, regret over time, and the spread of each of the `measures` over the seeds.
pub fn compare_report(
    title: &str,
    facts: Facts,
    measures: &[&str],
    contenders: &[Scores],
    table: Table,
) -> Page {
    let regret = Figure::Lines {
        title: "Regret: median and quartiles over seeds".to_owned(),
        labels: ["tick".to_owned(), "regret".to_owned()],
        curves: contenders.iter().map(regret_curve).collect(),
    };
    let strips = measures.iter().enumerate().map(|(measure, name)| {
        let row = |contender: &Scores| {
            let scores = &contender.scores[measure];
            let shown = spread(scores.len(), MOST_SEEDS_SHOWN).map(|seed| scores[seed] as f32);
            (contender.name.clone(), shown.collect())
        };
        Figure::Strips { title: (*name).to_owned(), rows: contenders.iter().map(row).collect() }
    });
    figure::page(title, &facts, [Figure::Table(table), regret].into_iter().chain(strips).collect())
}

fn regret_curve(contender: &Scores) -> Curve {
    let ticks = along_curve(contender.regret.iter().map(|run| run.len()).max().unwrap_or(0));
    let at = |tick: usize, share| {
        quantile(contender.regret.iter().filter_map(|run| run.get(tick).copied()), share).unwrap_or(f64::NAN)
    };
    Curve {
        name: contender.name.clone(),
        points: ticks.clone().map(|tick| [tick as f64, at(tick, 0.5)]).collect(),
        band: ticks.map(|tick| [tick as f64, at(tick, 0.25), at(tick, 0.75)]).collect(),
        dots: false,
    }
}
