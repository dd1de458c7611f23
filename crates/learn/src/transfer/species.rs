//! One species, and one turn of it. What it does in a turn is in `waking`, `listening`, `excursion` and `job`.

use serde::{Deserialize, Serialize};

use super::{
    Note,
    excursion::{Excursion, Findings},
    geometry::inside,
    job::Job,
    listening::Memory,
    note::Lore,
};
use crate::trials::{Point, Trial, Trials};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Visit {
    pub(crate) species: Species,
    /// What to start if the species is idle. Without one, it reviews what its neighbours have found.
    pub(super) excursion: Option<Excursion>,
    /// Nearest first.
    pub(super) notes: Vec<Note>,
    /// No new step starts after this many evaluations.
    pub(super) length: u64,
}

impl Visit {
    pub(crate) fn run(&mut self, trials: &mut Trials) {
        let (species, notes) = (&mut self.species, std::mem::take(&mut self.notes));
        match self.excursion {
            _ if species.job.is_some() => species.catch_up(&notes, trials),
            _ if species.is_lost() => species.wake(None, &notes, trials),
            Some(excursion) => species.set_out(excursion, &notes, trials),
            None => species.review(&notes, trials),
        };
        species.work(&notes, self.length, trials);
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Species {
    /// Its observation, in grid steps.
    pub(super) place: Vec<f64>,
    pub(super) best: Option<Trial>,
    /// A better particle that it passed over to start from the middle.
    pub(super) passed_over: Option<Trial>,
    pub(super) lore: Lore,
    pub(super) job: Option<Job>,
    /// How much its best may still be short of the bottom of its basin.
    pub(super) slack: f64,
    /// If its descent did not end cleanly: how widely a search by ranks should look, at most.
    pub(super) rough: Option<f64>,
    pub(super) findings: Findings,
    pub(super) memory: Memory,
    /// How often it has woken, or begun a descent again.
    pub(super) starts: u32,
    /// How often it has looked at the broad trend. Each look is longer.
    pub(super) trends: u32,
}

impl Species {
    pub(super) fn new(place: Vec<f64>) -> Self {
        Self { place, ..Self::default() }
    }

    /// A whole search within one turn, which tries `hint` besides the neighbours' guesses.
    pub(crate) fn solve(place: Vec<f64>, hint: &Point, notes: &[Note], trials: &mut Trials) -> Self {
        let mut species = Self::new(place);
        species.wake(Some(hint), notes, trials);
        species.work(notes, trials.allowance, trials);
        if species.job.is_none() {
            species.review(notes, trials);
            species.work(notes, trials.allowance, trials);
        }
        species
    }

    pub(crate) fn note(&self) -> Option<Note> {
        Some(Note { place: self.place.clone(), best: self.best.clone()?, lore: self.lore.clone() })
    }

    /// Whether what other species and the results will read of it has the right shape.
    pub(crate) fn is_sound(&self, dimensions: usize, axes: usize) -> bool {
        let plausible = |Trial { point, loss }: &Trial| {
            point.len() == dimensions && *point == inside(point.clone()) && loss.is_finite()
        };
        self.place.len() == axes && self.best.iter().all(plausible) && self.lore.is_sound(dimensions, axes)
    }

    /// Whether it has seen nothing but failures and one plateau.
    pub(super) fn is_lost(&self) -> bool {
        self.best.is_none() || self.lore.terrain.is_none()
    }

    pub(super) fn is_noisy(&self) -> bool {
        self.lore.terrain.is_some_and(|terrain| terrain.noisy)
    }

    /// Whether its best is near enough to final for neighbours to start from.
    pub(super) fn is_settled(&self) -> bool {
        match &self.job {
            Some(Job::Average(survey)) => survey.steady,
            Some(Job::Descend(descent)) => self.lore.terrain.is_some_and(|terrain| descent.is_near(&terrain)),
            job => job.is_none(),
        }
    }

    /// Whether its best is more than a guess.
    pub(super) fn has_moved(&self) -> bool {
        !matches!(&self.job, Some(Job::Descend(descent)) if descent.steps == 0)
    }

    /// About what its next turn will gain. Under noise all species are alike in this.
    pub(super) fn promise(&self) -> f64 {
        let scale = self.lore.terrain.map_or(0.0, |terrain| terrain.scale);
        match &self.job {
            Some(Job::Descend(descent)) if descent.steps > 0 => descent.slack,
            Some(Job::Descend(_)) => self.lore.haul,
            Some(Job::Average(_) | Job::Contest(_)) => 0.0,
            Some(Job::Polish(..)) => self.slack,
            Some(_) => 1e-2 * scale,
            None => 1e-3 * scale,
        }
    }

    /// Whether `trial` beats the best by more than a longer descent would have.
    pub(super) fn is_better(&self, trial: &Trial) -> bool {
        let margin = self.lore.terrain.map_or(0.0, |terrain| (10.0 * self.slack).min(1e-4 * terrain.scale));
        self.best.as_ref().is_none_or(|best| trial.loss < best.loss - margin - 1e-12 * best.loss.abs())
    }

    /// Keeps `trial` if it is better at all.
    pub(super) fn offer(&mut self, trial: Option<Trial>) {
        if let Some(trial) =
            trial.filter(|trial| self.best.as_ref().is_none_or(|best| trial.loss < best.loss))
        {
            if self.is_better(&trial) {
                self.findings.gain += self.best.as_ref().map_or(0.0, |best| best.loss - trial.loss);
            }
            self.best = Some(trial);
        }
    }
}
