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
    pub tick_seconds: Option<f64>,
}

/// The share of runs that succeed, against one setting.
pub struct Sweep {
    pub label: String,
    /// The name of a curve, with the setting's value, the share, and the two ends of its interval.
    pub points: Vec<(String, [f64; 4])>,
}

pub struct Comparison<'a> {
    pub table: Table,
    pub sweeps: Vec<Sweep>,
    pub measures: Vec<&'a str>,
    pub contenders: Vec<Scores<'a>>,
}

impl Comparison<'_> {
    /// Success against each swept setting, the table, regret over time, and the spread of each measure over the seeds.
    pub fn report(self, title: &str, facts: &Facts) -> Page {
        let Self { table, sweeps, measures, contenders } = self;
        let time = if contenders.iter().all(|contender| contender.tick_seconds.is_some()) {
            "minutes"
        } else {
            "tick"
        };
        let regret = Figure::Lines {
            title: "Regret: median and quartiles over seeds".to_owned(),
            labels: [time.to_owned(), "regret".to_owned()],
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
        let figures =
            sweeps.into_iter().map(Sweep::figure).chain([Figure::Table(table), regret]).chain(strips);
        figure::page(title, facts, figures.collect())
    }
}

impl Sweep {
    fn figure(mut self) -> Figure {
        let mut curves: Vec<Curve> = Vec::new();
        self.points.sort_by(|(_, a), (_, b)| a[0].total_cmp(&b[0]));
        for (name, [value, share, low, high]) in self.points {
            let at = curves.iter().position(|curve| curve.name == name).unwrap_or_else(|| {
                curves.push(Curve { name, ..Curve::default() });
                curves.len() - 1
            });
            curves[at].points.push([value, 100.0 * share]);
            curves[at].band.push([value, 100.0 * low, 100.0 * high]);
        }
        let title = "Success: the right answer, and no vehicle stranded".to_owned();
        Figure::Lines { title, labels: [self.label, "% of runs".to_owned()], curves }
    }
}

fn regret_curve(contender: &Scores) -> Curve {
    let ticks = along_curve(contender.regret.iter().map(|run| run.len()).max().unwrap_or(0));
    let at = |tick: usize, share| {
        quantile(contender.regret.iter().filter_map(|run| run.get(tick).copied()), share).unwrap_or(f64::NAN)
    };
    let time = |tick: usize| tick as f64 * contender.tick_seconds.map_or(1.0, |seconds| seconds / 60.0);
    Curve {
        name: contender.name.clone(),
        points: ticks.clone().map(|tick| [time(tick), at(tick, 0.5)]).collect(),
        band: ticks.map(|tick| [time(tick), at(tick, 0.25), at(tick, 0.75)]).collect(),
        dots: false,
    }
}
