//! Which operator is worth its evaluations, and when none is: adaptive operator selection by an upper
//! confidence bound (Da Costa, Fialho, Schoenauer and Sebag, 2008).

use serde::{Deserialize, Serialize};

use super::task::{Operator, Report};
use crate::{
    problem::{Problem, USUAL_EVALUATIONS},
    tuning::{MAX_PATIENCE, MAX_SPECIES_PER_AXIS, PATIENCE, POLISH_PATIENCE, RIDGES_TO_BE_RUGGED},
};

/// Each exploring operator, and about what it costs for each response.
const EXPLORERS: [(Operator, f64); 4] =
    [(Operator::Restart, 8.0), (Operator::Sweep, 24.0), (Operator::Trend, 30.0), (Operator::Evolve, 200.0)];
/// A review meets the same ridge from many sides, so this many count as one that an exploration meets.
const REVIEWS_PER_RIDGE: u32 = 8;

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct Record {
    started: u32,
    finished: u32,
    /// Both fade, since what paid early may not pay later.
    gain: f64,
    cost: f64,
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Portfolio {
    species: u32,
    dimensions: usize,
    least_patience: u32,
    /// One for each of [`EXPLORERS`], which are the first kinds of operator.
    records: [Record; 4],
    /// Signs of several basins, of equally good responses, and of cliffs.
    ridges: u32,
    pub(super) ties: bool,
    blocked: u32,
    /// Tries that are under way, and fruitless ones in a row.
    pub(super) exploring: u32,
    pub(super) fruitless_explorations: u32,
    polishing: u32,
    fruitless_polishes: u32,
    /// A fading mean of what polishing has gained.
    pub(super) polish_gain: f64,
    /// The least amounts by which other basins fell short of the best, and how often that was found again.
    shortfalls: Vec<f64>,
    rediscoveries: i32,
    /// Whether an exploration has ever found a better basin.
    overtaken: bool,
}

impl Portfolio {
    /// More species make for more patience, and so does a larger budget than usual.
    pub(super) fn new(problem: &Problem) -> Self {
        let species = if problem.species() == 0 { MAX_SPECIES_PER_AXIS } else { problem.species() } as u32;
        let generosity =
            (problem.budget() as f64 / f64::from(species) / USUAL_EVALUATIONS as f64).sqrt().max(1.0);
        let least_patience = (f64::from(PATIENCE + species / 8) * generosity) as u32;
        Self { species, dimensions: problem.response.len(), least_patience, ..Self::default() }
    }

    /// Forgets the tries that are under way, and gives those to come their patience back.
    pub(super) fn reopen(&mut self, problem: &Problem) {
        self.least_patience = Self::new(problem).least_patience;
        self.fruitless_explorations = if self.is_rugged() { self.fruitless_explorations / 2 } else { 0 };
        self.fruitless_polishes = 0;
        self.exploring = 0;
        self.polishing = 0;
        self.records.iter_mut().for_each(|record| record.started = record.finished);
    }

    /// On a line, restarts see everything, however many basins there are.
    pub(super) fn is_rugged(&self) -> bool {
        self.dimensions > 1 && self.ridges >= RIDGES_TO_BE_RUGGED * REVIEWS_PER_RIDGE
    }

    /// How much deeper a basin that nobody found may be. The best of many is likely beaten by about as much as
    /// it leads the runners-up (Robson and Whitlock, 1964). Each time that it is found again halves that.
    pub(super) fn unseen_gain(&self) -> f64 {
        let spacing = 2.0 * self.shortfalls.last().unwrap_or(&0.0);
        // A curved valley can pass for many basins, but there the best is found again and never overtaken.
        let one_of_many = self.is_rugged() && (self.overtaken || self.rediscoveries < 2);
        if one_of_many { spacing * 0.5_f64.powi(self.rediscoveries) } else { 0.0 }
    }

    /// Tries under way count against the patience, so that no more start than could be needed.
    pub(super) fn wants_polish(&self) -> bool {
        self.fruitless_polishes + if self.polish_gain > 0.0 { 0 } else { self.polishing } < POLISH_PATIENCE
    }

    /// Whether polishing comes before work that promises this much.
    pub(super) fn prefers_polish(&self, promise: f64) -> bool {
        promise < self.polish_gain || (self.blocked > self.species / 8 && self.polish_gain == 0.0)
    }

    fn patience(&self) -> u32 {
        self.least_patience.max(if self.is_rugged() {
            self.species.clamp(2 * PATIENCE, MAX_PATIENCE)
        } else {
            0
        })
    }

    pub(super) fn wants_exploration(&self) -> bool {
        self.fruitless_explorations + self.exploring < self.patience() && self.exploring < PATIENCE
    }

    /// While explorations keep finding better basins, spreading each find at once would be wasted.
    pub(super) fn keeps_gaining(&self) -> bool {
        self.is_rugged() && self.fruitless_explorations < 3
    }

    /// The explorer with the most gain for its cost, with a bonus for those that have been tried least.
    pub(super) fn choose(&self) -> Operator {
        let finished: u32 = self.records.iter().map(|record| record.finished).sum();
        let gains: f64 = self.records.iter().map(|record| record.gain).sum();
        let typical = gains / f64::from(finished.clamp(1, 10)) + 1e-200;
        let promise = |kind: usize| {
            let Record { started, finished, gain, cost } = self.records[kind];
            let nominal = EXPLORERS[kind].1 * self.dimensions as f64;
            (gain + typical / f64::from(1 + started).sqrt())
                / (cost + nominal * f64::from(1 + started - finished))
        };
        // A long one that starts near the end would leave all other workers waiting.
        let kinds = if 3 * self.fruitless_explorations > self.patience() { 2 } else { EXPLORERS.len() };
        let untried = self.records[..kinds].iter().rposition(|record| record.started == 0);
        let best = untried.or_else(|| (0..kinds).max_by(|&a, &b| promise(a).total_cmp(&promise(b))));
        EXPLORERS[best.filter(|_| self.is_rugged()).unwrap_or_default()].0
    }

    pub(super) fn start(&mut self, operator: Operator) {
        match self.records.get_mut(operator as usize) {
            Some(record) => {
                record.started += 1;
                self.exploring += 1;
            }
            None => self.polishing += 1,
        }
    }

    /// Takes the report of a species that has come to rest, after `operator` or else after its own work.
    pub(super) fn finish(&mut self, operator: Option<Operator>, report: Report, cost: u64) {
        let fruitless = |count: u32| if report.gain > 0.0 { 0 } else { count + 1 };
        self.ties |= report.tie;
        self.blocked = self.blocked.saturating_add(report.blocked.into());
        let Some(operator) = operator else {
            self.ridges = self.ridges.saturating_add(report.rugged.into());
            return;
        };
        let Some(record) = self.records.get_mut(operator as usize) else {
            self.polishing = self.polishing.saturating_sub(1);
            self.polish_gain +=
                if self.polish_gain == 0.0 { 1.0 } else { 0.1 } * (report.gain - self.polish_gain);
            self.fruitless_polishes = fruitless(self.fruitless_polishes);
            return;
        };
        record.finished = record.started.min(record.finished + 1);
        record.gain = 0.9 * record.gain + report.gain;
        record.cost = 0.9 * record.cost + cost as f64;
        self.exploring = self.exploring.saturating_sub(1);
        self.fruitless_explorations = fruitless(self.fruitless_explorations);
        self.note_ridge(report.rugged);
        self.overtaken |= report.gain > 0.0 && (report.rugged || operator == Operator::Evolve);
        match report.shortfall {
            Some(0.0) => self.rediscoveries += i32::from(operator != Operator::Trend),
            Some(..0.0) => {
                self.shortfalls.iter_mut().for_each(|shortfall| *shortfall += report.gain);
                self.shortfalls.push(report.gain);
                self.rediscoveries = 0;
            }
            shortfall => self.shortfalls.extend(shortfall),
        }
        self.shortfalls.sort_by(f64::total_cmp);
        self.shortfalls.truncate(4);
    }

    pub(super) fn note_ridge(&mut self, met: bool) {
        self.ridges = self.ridges.saturating_add(REVIEWS_PER_RIDGE * u32::from(met));
    }
}
