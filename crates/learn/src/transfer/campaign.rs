//! Which kind of excursion is worth its evaluations, and when none is.

use serde::{Deserialize, Serialize};

use super::species::Findings;

/// Fruitless excursions in a row that end polishing, and that end exploring on a simple or a rugged award.
const POLISH_PATIENCE: u32 = 8;
const SIMPLE_PATIENCE: u32 = 16;
const RUGGED_PATIENCE: u32 = 40;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum Excursion {
    /// A descent from a random point.
    Restart,
    /// Jumps in one coordinate at a time.
    Sweep,
    /// A descent from the bottom of the broad trend.
    Trend,
    /// A large population that starts wide.
    Evolve,
    /// A search by ranks close to the best.
    Polish,
}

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
    records: [Record; 4],
    ridges: u32,
    fruitless_explorations: u32,
    fruitless_polishes: u32,
    exploring: u32,
    polishing: u32,
}

impl Campaign {
    /// Excursions under way count against the patience, so that no more start than could be needed.
    pub(super) fn wants_polish(&self, fruitful_so_far: bool) -> bool {
        self.fruitless_polishes + if fruitful_so_far { 0 } else { self.polishing } < POLISH_PATIENCE
    }

    pub(super) fn wants_exploration(&self) -> bool {
        let patience = if self.is_rugged() { RUGGED_PATIENCE } else { SIMPLE_PATIENCE };
        self.fruitless_explorations + self.exploring < patience && self.exploring < SIMPLE_PATIENCE
    }

    fn is_rugged(&self) -> bool {
        self.ridges >= 3
    }

    /// The kind with the most gain for its cost, with a bonus for those that have been tried least.
    pub(super) fn choose(&self, dimensions: usize) -> Excursion {
        let kinds = match dimensions {
            1 => 1,
            _ if self.is_rugged() => 4,
            _ if self.records[0].started > 6 * (self.records[1].started + 1) => return Excursion::Sweep,
            _ => 1,
        };
        let finished: u32 = self.records.iter().map(|record| record.finished).sum();
        let typical = self.records.iter().map(|record| record.gain).sum::<f64>()
            / f64::from(finished.clamp(1, 10))
            + 1e-200;
        let promise = |kind: usize| {
            let Record { started, finished, gain, cost } = self.records[kind];
            let nominal = [8.0, 24.0, 60.0, 200.0][kind] * dimensions as f64;
            (gain + typical / f64::from(1 + started).sqrt())
                / (cost + nominal * f64::from(1 + started - finished))
        };
        EXPLORATIONS[(0..kinds).max_by(|&a, &b| promise(a).total_cmp(&promise(b))).unwrap_or_default()]
    }

    pub(super) fn start(&mut self, excursion: Excursion) {
        match self.records.get_mut(excursion as usize) {
            Some(record) => {
                record.started += 1;
                self.exploring += 1;
            }
            None => self.polishing += 1,
        }
    }

    pub(super) fn finish(&mut self, excursion: Excursion, findings: Findings, cost: u64) {
        let fruitless = |count: u32| if findings.gain > 0.0 { 0 } else { count + 1 };
        self.ridges += u32::from(findings.rugged);
        let Some(record) = self.records.get_mut(excursion as usize) else {
            self.polishing -= 1;
            self.fruitless_polishes = fruitless(self.fruitless_polishes);
            return;
        };
        record.finished += 1;
        record.gain = 0.9 * record.gain + findings.gain;
        record.cost = 0.9 * record.cost + cost as f64;
        self.exploring -= 1;
        self.fruitless_explorations = fruitless(self.fruitless_explorations);
        self.ridges += u32::from(findings.gain > 0.0);
    }
}
