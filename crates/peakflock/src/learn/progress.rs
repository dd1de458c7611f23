//! A search under way. Its stored form is `checkpoint.json`: all that a broken run needs to go on.

use std::sync::Arc;

use peakflock_cluster::learning::{Learning, Meter};
use peakflock_core::{Error, Result, bad_input, failed};
use peakflock_learn::{Award, AwardError, Sample, Search};
use serde::{Deserialize, Serialize};

use super::{Job, Recipe, program::WRONG_COMMAND};
use crate::Folder;

const VERSION: u64 = 1;

#[derive(Serialize, Deserialize)]
pub struct Progress {
    version: u64,
    pub(super) recipe: Recipe,
    /// Only compared, never run. `None` after the program broke down, since the cure may be another command.
    command: Option<Vec<String>>,
    pub search: Search,
    /// The evaluations that each worker was asked for, including any whose results were lost.
    pub workers: Vec<(String, u64)>,
    /// Evaluations so far, and the mean best award of the `answered` species.
    pub convergence: Vec<[f64; 2]>,
    answered: usize,
    #[serde(skip)]
    pub resumed: bool,
    /// The count of evaluations at which the convergence curve gets its next point.
    #[serde(skip)]
    next_point: u64,
}

impl Progress {
    pub fn start(job: &Job) -> Result<Self> {
        Ok(Self {
            version: VERSION,
            recipe: job.recipe.clone(),
            command: job.program.as_ref().map(|program| program.words.clone()),
            search: Search::new(job.problem.clone())?,
            workers: Vec::new(),
            convergence: Vec::new(),
            answered: 0,
            resumed: false,
            next_point: 0,
        })
    }

    /// The unfinished search in the folder, or else a new one. One that cannot continue `job` is an error.
    pub fn resume(job: &Job, folder: &Folder) -> Result<Self> {
        let Some(stored) = folder.state::<Self>(VERSION)? else { return Self::start(job) };
        let command = job.program.as_ref().map(|program| program.words.clone());
        let same_award =
            stored.recipe == job.recipe && (stored.command.is_none() || stored.command == command);
        if !same_award || *stored.search.problem() != job.problem {
            return Err(
                folder.cannot_resume("it is an unfinished run of another problem, or of other settings")
            );
        }
        Ok(Self { command, resumed: true, ..stored })
    }

    pub fn evaluations(&self) -> u64 {
        self.workers.iter().map(|worker| worker.1).sum()
    }

    /// Runs the search to its end on this thread, and shows `observer` each step.
    pub fn advance(&mut self, job: &Job, mut observer: impl FnMut(&Self) -> Result<()>) -> Result<()> {
        let meter = Arc::<Meter>::default();
        let mut award = job.recipe.open(job.program.as_ref(), &meter)?;
        while !self.search.is_finished() {
            let outcome = self.run_turn(&mut award, job.program.is_some());
            self.count("this process", meter.take());
            outcome.map_err(|error| self.award_broke(error.0))?;
            observer(self)?;
        }
        Ok(())
    }

    /// If the award `may_break`, this runs a copy of the turn, so that the search stays whole.
    fn run_turn(&mut self, award: &mut dyn Award, may_break: bool) -> Result<(), AwardError> {
        let Some(mut turn) = self.search.turns(0).next().filter(|_| may_break).cloned() else {
            return self.search.step(award).map(drop);
        };
        turn.run(self.search.problem(), award)?;
        assert!(self.search.complete(turn), "a turn that ran here is sound");
        Ok(())
    }

    /// A mean over fewer species cannot be compared, so the curve starts again whenever more have an answer.
    pub(super) fn add_point(&mut self) {
        let samples = self.search.samples();
        let evaluations = self.evaluations();
        let answered = samples.iter().filter(|sample| sample.best.is_some()).count();
        if std::mem::replace(&mut self.answered, answered) < answered {
            self.convergence.clear();
        }
        self.convergence.extend(mean_award(&samples).map(|award| [evaluations as f64, award]));
        self.next_point = evaluations + evaluations / 16 + samples.len() as u64 / 8;
    }
}

impl Learning for Progress {
    fn search(&mut self) -> &mut Search {
        &mut self.search
    }

    fn count(&mut self, worker: &str, evaluations: u64) {
        match self.workers.iter_mut().rfind(|(name, _)| name == worker) {
            Some((_, count)) => *count = count.saturating_add(evaluations),
            None if evaluations > 0 => self.workers.push((worker.to_owned(), evaluations)),
            None => {}
        }
        if self.evaluations() >= self.next_point.max(1) {
            self.add_point();
        }
    }

    fn award_broke(&mut self, message: String) -> Error {
        self.command = None;
        if message.starts_with(WRONG_COMMAND) { bad_input(message) } else { failed(message) }
    }
}

pub(super) fn mean_award(samples: &[Sample]) -> Option<f64> {
    let awards: Vec<f64> = samples.iter().filter_map(|sample| Some(sample.best.as_ref()?.1)).collect();
    (!awards.is_empty()).then(|| awards.iter().sum::<f64>() / awards.len() as f64)
}
