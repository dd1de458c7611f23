//! What the scheduler keeps about each species.

use serde::{Deserialize, Serialize};

use super::{message::Finding, species::Species, task::Task};
use crate::{objective::Point, optimise::gap, tuning::*};

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Member {
    /// `None` while it is away on a turn.
    pub(super) species: Option<Species>,
    pub(super) finding: Finding,
    /// What it has gained on its neighbours' guess, which is their regret at a held-out observation.
    pub(super) regret: f64,
    /// Its best when its neighbours were last told to look. They hear it only once there is one.
    pub(super) announced: Option<Point>,
    pub(super) spent: u64,
    /// The most for its first turn, and after how many evaluations it must let later ones start.
    pub(super) share: u64,
    pub(super) quota: u64,
    /// What it had spent when its first search was over, or had had its quota.
    pub(super) established: Option<u64>,
    pub(super) queued: bool,
    pub(super) review_due: bool,
    /// Turns in a row in which it could not afford its next step.
    pub(super) starved: u32,
}

impl Member {
    pub(super) fn new(species: Species, share: u64, quota: u64) -> Self {
        Self { finding: species.finding(), species: Some(species), share, quota, ..Self::default() }
    }

    /// The species, if it is at home and waits for no turn. One that starves again and again has met the end of
    /// the budget.
    pub(super) fn available(&self) -> Option<&Species> {
        let waits = self.queued || self.starved >= MAX_STARVED;
        self.species.as_ref().filter(|species| species.turns > 0 && !waits)
    }

    /// Takes a species back from a turn, and says whether its neighbours should look at its best.
    pub(super) fn welcome(&mut self, species: Species, spent: u64) -> bool {
        let guessed = species.guessed.filter(|_| !species.is_noisy());
        let regret = guessed.map_or(0.0, |guessed| (guessed - species.loss()).max(0.0));
        // A placed species goes further than one on a grid, since the next will extrapolate from it.
        let settled = match &species.task {
            Some(Task::Average(_)) => species.converged,
            Some(Task::Descend(descent)) if species.corrector.is_none() => descent.near,
            Some(Task::Polish(..)) => false,
            Some(_) => regret > self.regret && regret - self.regret < SETTLED_GAIN * regret,
            None => !species.is_lost() || species.starts >= MAX_STARTS,
        };
        self.regret = regret;
        self.spent += spent;
        self.starved =
            if spent == 0 && (species.task.is_some() || species.is_lost()) { self.starved + 1 } else { 0 };
        self.established =
            self.established.or((settled || self.spent >= self.quota || spent == 0).then_some(self.spent));
        let first = self.announced.is_none();
        let unmoved = matches!(&species.task, Some(Task::Descend(descent)) if descent.steps == 0);
        let guessing = unmoved && species.corrector.is_none();
        let is_near = matches!(&species.task, Some(Task::Descend(descent)) if descent.near);
        let worth_hearing = match species.is_noisy() {
            true => first,
            false => {
                self.established.is_some() && (species.task.is_none() || ((first || is_near) && !guessing))
            }
        };
        let best = species.best.as_ref().map(|best| best.point.clone()).filter(|_| worth_hearing);
        let news = best.filter(|best| self.announced.as_ref().is_none_or(|old| gap(old, best) > NEWS));
        self.finding = species.finding();
        self.species = Some(species);
        news.map(|best| self.announced = Some(best)).is_some()
    }
}
