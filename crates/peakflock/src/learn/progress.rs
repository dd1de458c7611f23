//! A search under way, with its counts.

use std::sync::Arc;

use peakflock_cluster::learning::Learning;
use peakflock_core::{Error, Result, bad_input, failed};
use peakflock_learn::{Award, AwardError, Evaluations, Method, Placement, Sample, Search, Turn};
use peakflock_response::Names;
use serde::{Deserialize, Serialize};

use super::{
    award::{AwardIdentity, Metered},
    columns::header,
    job::Job,
    program::WRONG_COMMAND,
};
use crate::memory::require_room;

/// What each species takes at the least, as `benches/learning/speed.py species` shows.
const TRANSFER_BYTES: f64 = 7e3;
const PAPER_BYTES: f64 = 3e3;

#[derive(Serialize, Deserialize)]
pub struct Progress<S = Search> {
    pub(super) award: AwardIdentity,
    pub(super) names: Names,
    pub search: S,
    /// The evaluations that each worker was asked for, including any whose results were lost.
    pub workers: Vec<(String, u64)>,
    /// Evaluations so far, and the mean best award of the `answered` species.
    pub convergence: Vec<[f64; 2]>,
    answered: usize,
    /// The evaluations that the last step took in, and the count of all that steps have shown so.
    #[serde(skip)]
    pub latest: Vec<Evaluations>,
    pub(super) logged: u64,
    #[serde(skip)]
    pub resumed: bool,
    /// The count of evaluations at which the convergence curve gets its next point.
    #[serde(skip)]
    next_point: u64,
}

impl<S> Progress<S> {
    /// The same counts, with the search that `convert` makes of an older one.
    pub(super) fn map(self, convert: impl FnOnce(S) -> Option<Search>) -> Option<Progress> {
        let Self {
            award,
            names,
            search,
            workers,
            convergence,
            answered,
            latest,
            logged,
            resumed,
            next_point,
        } = self;
        let search = convert(search)?;
        Some(Progress {
            award,
            names,
            search,
            workers,
            convergence,
            answered,
            latest,
            logged,
            resumed,
            next_point,
        })
    }
}

impl Progress {
    pub fn start(job: &Job) -> Result<Self> {
        let species = job.problem.species();
        let each = if job.problem.method == Method::Transfer { TRANSFER_BYTES } else { PAPER_BYTES };
        require_room(
            format_args!("{species} species"),
            species as f64 * each,
            1,
            "use fewer observation.samples",
        )?;
        Ok(Self::of(job, Search::new(job.problem.clone())?, Vec::new()))
    }

    pub(super) fn of(job: &Job, mut search: Search, workers: Vec<(String, u64)>) -> Self {
        Self {
            award: job.award.clone(),
            names: job.names.clone(),
            latest: search.take_log(),
            search,
            workers,
            convergence: Vec::new(),
            answered: 0,
            logged: 0,
            resumed: false,
            next_point: 0,
        }
    }

    pub fn evaluations(&self) -> u64 {
        self.workers.iter().fold(0, |sum, worker| sum.saturating_add(worker.1))
    }

    /// That of the samples and of the log.
    pub(super) fn header(&self) -> String {
        header(self.names.all()) + ",award"
    }

    /// Runs the search to its end on this thread, and shows `observer` each step.
    pub fn advance(&mut self, job: &Job, observer: impl FnMut(&Self) -> Result<()>) -> Result<()> {
        let (award, _) = job.recipe.open(job.program.as_ref(), &Arc::default())?;
        self.run_turns(award, job.program.is_some(), observer)
    }

    /// The same with the caller's own award.
    pub fn advance_with(
        &mut self,
        award: impl Award + Send + 'static,
        observer: impl FnMut(&Self) -> Result<()>,
    ) -> Result<()> {
        self.run_turns(Metered { award: Box::new(award), meter: Arc::default() }, true, observer)
    }

    /// Takes one of the search's open turns, which `worker` has run.
    pub fn complete(&mut self, worker: &str, turn: Turn) -> Result<()> {
        let evaluations = turn.evaluations();
        let is_sound = self.search.complete(turn);
        self.count(worker, evaluations);
        is_sound.then_some(()).ok_or_else(|| failed(format!("the results of {worker} make no sense")))
    }

    fn run_turns(
        &mut self,
        mut award: Metered,
        may_break: bool,
        mut observer: impl FnMut(&Self) -> Result<()>,
    ) -> Result<()> {
        while !self.search.is_finished() {
            let outcome = self.run_turn(&mut award, may_break);
            self.count("this process", award.meter.take());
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
    /// Placed species join until the end, so their curve goes on.
    pub(super) fn add_point(&mut self) {
        let samples = self.search.samples();
        let evaluations = self.evaluations();
        let answered = samples.iter().filter(|sample| sample.best.is_some()).count();
        let given = self.search.problem().placement != Placement::Adaptive;
        if std::mem::replace(&mut self.answered, answered) < answered && given {
            self.convergence.clear();
        }
        self.convergence.extend(mean_award(&samples).map(|award| [evaluations as f64, award]));
        self.next_point = evaluations.saturating_add(evaluations / 16 + samples.len() as u64 / 8);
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
        self.latest = self.search.take_log();
        self.logged += self.latest.iter().map(|batch| batch.awards.len() as u64).sum::<u64>();
        if self.evaluations() >= self.next_point.max(1) {
            self.add_point();
        }
    }

    fn admits(&mut self, program: Option<&str>) -> bool {
        self.award.admits(program)
    }

    fn award_broke(&mut self, message: String) -> Error {
        if message.starts_with(WRONG_COMMAND) { bad_input(message) } else { failed(message) }
    }
}

pub(super) fn mean_award(samples: &[Sample]) -> Option<f64> {
    let awards: Vec<f64> = samples.iter().filter_map(|sample| Some(sample.best.as_ref()?.1)).collect();
    (!awards.is_empty()).then(|| awards.iter().map(|award| award / awards.len() as f64).sum())
}
