//! Which kind of excursion is worth its evaluations, and when none is.

use serde::{Deserialize, Serialize};

use super::excursion::{Excursion, Findings};
use crate::Problem;

/// Fruitless excursions in a row that end polishing, and that end exploring. More species make for more
/// patience, and on a rugged award each of them may have a go.
const POLISH_PATIENCE: u32 = 8;
const SIMPLE_PATIENCE: u32 = 16;
const MAX_PATIENCE: u32 = 400;
/// A larger budget than this asks for a more thorough search.
const USUAL_EVALUATIONS: f64 = 200.0;
/// How many of the ridges that reviews meet are worth one that an exploration meets.
const EXPLORED_RIDGE: u32 = 8;

const EXPLORATIONS: [Excursion; 4] =
    [Excursion::Restart, Excursion::Sweep, Excursion::Trend, Excursion::Evolve];

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct Record {
    started: u32,
    finished: u32,
    /// Both fade, since what paid early may not pay later.
    gain: f64,
    cost: f64,
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Campaign {
    species: u32,
    dimensions: usize,
    least_patience: u32,
    /// One for each of [`EXPLORATIONS`], which are the first kinds of excursion.
    records: [Record; 4],
    glances: u32,
    /// Signs of several basins.
    ridges: u32,
    fruitless_explorations: u32,
    fruitless_polishes: u32,
    exploring: u32,
    polishing: u32,
    /// A fading mean of what polishing has gained.
    polish_gain: f64,
    /// Descents that met a cliff or steps.
    blocked: u32,
}

impl Campaign {
    pub(super) fn new(problem: &Problem) -> Self {
        let species = problem.species() as u32;
        let generosity = (problem.evaluations as f64 / USUAL_EVALUATIONS).sqrt().max(1.0);
        let least_patience = (f64::from(SIMPLE_PATIENCE + species / 8) * generosity) as u32;
        Self { species, dimensions: problem.response.len(), least_patience, ..Self::default() }
    }

    pub(super) fn note_ridge(&mut self) {
        self.ridges = self.ridges.saturating_add(1);
    }
    /// Excursions under way count against the patience, so that no more start than could be needed.
    pub(super) fn wants_polish(&self) -> bool {
        self.fruitless_polishes + if self.polish_gain > 0.0 { 0 } else { self.polishing } < POLISH_PATIENCE
    }

    fn derivatives_fail(&self) -> bool {
        self.blocked > self.species / 8
    }

    /// Whether polishing comes before work that promises this much.
    pub(super) fn prefers_polish(&self, promise: f64) -> bool {
        promise < self.polish_gain || (self.derivatives_fail() && self.polish_gain == 0.0)
    }

    /// Exploring waits for polishing, since it cannot tell a better basin from a better spot in its own.
    pub(super) fn is_polishing(&self) -> bool {
        self.polishing >= POLISH_PATIENCE
    }

    /// Takes what a species has to tell at the end of any turn.
    pub(super) fn hear(&mut self, findings: Findings, excursion: Option<Excursion>) {
        self.blocked = self.blocked.saturating_add(findings.blocked.into());
        if excursion == Some(Excursion::Polish) && self.polish_gain == 0.0 && self.derivatives_fail() {
            self.polish_gain = findings.gain;
        }
    }

    fn patience(&self) -> u32 {
        let rugged = if self.is_rugged() { self.species.clamp(2 * SIMPLE_PATIENCE, MAX_PATIENCE) } else { 0 };
        self.least_patience.max(rugged)
    }

    pub(super) fn wants_exploration(&self) -> bool {
        self.fruitless_explorations + self.exploring < self.patience() && self.exploring < SIMPLE_PATIENCE
    }

    /// While explorations keep finding better basins, spreading each find at once would be wasted.
    pub(super) fn is_on_a_roll(&self) -> bool {
        self.is_rugged() && self.fruitless_explorations < 3
    }

    /// On a line, restarts see everything, however many basins there are.
    fn is_rugged(&self) -> bool {
        self.dimensions > 1 && self.ridges >= 3 * EXPLORED_RIDGE
    }

    pub(super) fn choose_rescue(&self, attempt: u32) -> Excursion {
        if self.derivatives_fail() && attempt % 2 == 1 { Excursion::Polish } else { self.choose() }
    }

    /// The kind with the most gain for its cost, with a bonus for those that have been tried least.
    pub(super) fn choose(&self) -> Excursion {
        if !self.is_rugged() {
            let glance = self.dimensions > 1 && self.records[0].started >= 3 * self.glances;
            return if glance { Excursion::Glance } else { Excursion::Restart };
        }
        if let Some(untried) = self.records.iter().rposition(|record| record.started == 0) {
            return EXPLORATIONS[untried];
        }
        // A long one that starts near the end would leave all other workers waiting.
        let kinds = if 3 * self.fruitless_explorations > self.patience() { 2 } else { EXPLORATIONS.len() };
        let finished: u32 = self.records.iter().map(|record| record.finished).sum();
        let typical = self.records.iter().map(|record| record.gain).sum::<f64>()
            / f64::from(finished.clamp(1, 10))
            + 1e-200;
        let promise = |kind: usize| {
            let Record { started, finished, gain, cost } = self.records[kind];
            let nominal = [8.0, 24.0, 30.0, 200.0][kind] * self.dimensions as f64;
            (gain + typical / f64::from(1 + started).sqrt())
                / (cost + nominal * f64::from(1 + started - finished))
        };
        EXPLORATIONS[(0..kinds).max_by(|&a, &b| promise(a).total_cmp(&promise(b))).unwrap_or_default()]
    }

    pub(super) fn start(&mut self, excursion: Excursion) {
        self.glances += u32::from(excursion == Excursion::Glance);
        *if excursion == Excursion::Polish { &mut self.polishing } else { &mut self.exploring } += 1;
        if let Some(record) = self.records.get_mut(excursion as usize) {
            record.started += 1;
        }
    }

    pub(super) fn finish(&mut self, excursion: Excursion, findings: Findings, cost: u64) {
        let fruitless = |count: u32| if findings.gain > 0.0 { 0 } else { count + 1 };

        if excursion == Excursion::Polish {
            self.polishing -= 1;
            self.polish_gain += 0.1 * (findings.gain - self.polish_gain);
            self.fruitless_polishes = fruitless(self.fruitless_polishes);
            return;
        }
        if let Some(record) = self.records.get_mut(excursion as usize) {
            record.finished += 1;
            record.gain = 0.9 * record.gain + findings.gain;
            record.cost = 0.9 * record.cost + cost as f64;
        }
        self.exploring -= 1;
        self.fruitless_explorations = fruitless(self.fruitless_explorations);
        self.ridges = self.ridges.saturating_add(EXPLORED_RIDGE * u32::from(findings.rugged));
    }
}
