//! Which operator is worth its evaluations, and when none is.

use serde::{Deserialize, Serialize};

use super::task::{Operator, Report};
use crate::{
    problem::{Problem, USUAL_EVALUATIONS},
    tuning::*,
};

/// The tries of one kind that are under way, and the fruitless ones in a row.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Streak {
    pub(super) open: u32,
    pub(super) fruitless: u32,
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Portfolio {
    /// For each operator, how often it was started and a fading mean of its gains.
    started: [f64; 4],
    gains: [f64; 4],
    pub(super) exploring: Streak,
    polishing: Streak,
    pub(super) rugged: bool,
    pub(super) ties: bool,
    /// The least amounts by which other basins fell short of the best, and how often that was found again.
    shortfalls: Vec<f64>,
    rediscoveries: i32,
    overtaken: bool,
}

impl Portfolio {
    /// Forgets the tries that are under way, and gives those to come their patience back.
    pub(super) fn reopen(&mut self) {
        self.exploring = Streak::default();
        self.polishing = Streak::default();
    }

    /// How much deeper a basin that nobody found may be. The best of many is likely beaten by about as much as
    /// it leads the runners-up (Robson and Whitlock, 1964). Each time that it is found again halves that.
    pub(super) fn unseen_gain(&self) -> f64 {
        // A curved valley can pass for many basins, but there the best is found again and never overtaken.
        let lead =
            self.shortfalls.last().filter(|_| self.rugged && (self.overtaken || self.rediscoveries < 2));
        lead.map_or(0.0, |lead| 2.0 * lead * 0.5_f64.powi(self.rediscoveries))
    }

    pub(super) fn is_promising(&self) -> bool {
        self.rugged && self.exploring.fruitless < GAINING_STREAK
    }

    /// Until a polish has paid, those under way count as fruitless.
    pub(super) fn wants_polish(&self) -> bool {
        let paid = self.gains[Operator::Polish as usize] > 0.0;
        self.polishing.fruitless + if paid { 0 } else { self.polishing.open } < POLISH_PATIENCE
    }

    pub(super) fn polish_promise(&self, scale: f64) -> f64 {
        let gain = self.gains[Operator::Polish as usize];
        if gain > 0.0 { POLISH_PROMISE * gain } else { EXPLORER_PROMISE * scale }
    }

    /// The explorer to start, unless so many tries in a row are fruitless or under way that none is needed. More
    /// species make for more patience, and so does a larger budget.
    ///
    /// This is probability matching without the dice: each one's share of the tries follows its share of the gains.
    pub(super) fn explorer(&self, problem: &Problem) -> Option<Operator> {
        let species = if problem.species() == 0 { MAX_SPECIES_PER_AXIS } else { problem.species() } as u32;
        let generosity = (problem.budget() as f64 / f64::from(species) / USUAL_EVALUATIONS as f64).sqrt();
        let plain = (f64::from(PATIENCE + species / SPECIES_PER_TRY) * generosity.max(1.0)) as u32;
        let patience = plain.max(if self.rugged { species.clamp(2 * PATIENCE, MAX_PATIENCE) } else { 0 });
        let Streak { open, fruitless } = self.exploring;
        let floor = LEAST_SHARE * self.gains[..3].iter().sum::<f64>() + TINY;
        let due = |&kind: &Operator| self.started[kind as usize] / (self.gains[kind as usize] + floor);
        let kinds = [Operator::Sweep, Operator::Trend, Operator::Restart]
            .into_iter()
            .filter(|&kind| self.rugged || kind == Operator::Restart);
        kinds
            .min_by(|a, b| due(a).total_cmp(&due(b)))
            .filter(|_| fruitless + open < patience && open < PATIENCE)
    }

    pub(super) fn start(&mut self, operator: Operator) {
        self.streak(operator).open += 1;
        self.started[operator as usize] += 1.0;
    }

    fn streak(&mut self, operator: Operator) -> &mut Streak {
        if operator == Operator::Polish { &mut self.polishing } else { &mut self.exploring }
    }

    /// Takes the report of a species that has come to rest.
    pub(super) fn finish(&mut self, report: Report) {
        self.ties |= report.tie;
        self.rugged |= report.rugged;
        let Some(operator) = report.operator else { return };
        let streak = self.streak(operator);
        streak.open = streak.open.saturating_sub(1);
        streak.fruitless = if report.gain > 0.0 { 0 } else { streak.fruitless + 1 };
        let mean = &mut self.gains[operator as usize];
        *mean += (report.gain - *mean) / self.started[operator as usize].clamp(1.0, REMEMBERED_TRIES);
        match report.shortfall {
            Some(..0.0) if report.gain > 0.0 => {
                self.shortfalls.push(0.0);
                self.shortfalls.iter_mut().for_each(|shortfall| *shortfall += report.gain);
                self.rediscoveries = 0;
                self.overtaken |= report.rugged || operator == Operator::Sweep;
            }
            Some(..=0.0) => self.rediscoveries += i32::from(operator == Operator::Restart),
            shortfall => self.shortfalls.extend(shortfall),
        }
        self.shortfalls.sort_by(f64::total_cmp);
        self.shortfalls.truncate(RUNNERS_UP);
    }
}
