//! A search under way in a folder of results: its counts, its progress lines and its checkpoints.

use std::{
    fs::{self, File, TryLockError},
    time::{Duration, Instant},
};

use anyhow::{Result, anyhow};
use peakflock_learn::{Award, AwardError, Search, Turn};

use super::{
    checkpoint::{self, Checkpoint},
    outcome::{self, mean_award},
    problem::Job,
    program::WRONG_COMMAND,
};
use crate::{failure::bad_input, figures::figure, options::Destination, output::Results};

/// Checkpoints are at least this far apart, and take at most one part in `SAVE_RATIO` of the time.
const SAVE_INTERVAL: Duration = Duration::from_millis(250);
const SAVE_RATIO: u32 = 20;
const PROGRESS_INTERVAL: Duration = Duration::from_secs(2);

pub(super) struct Journal {
    state: Checkpoint,
    results: Results,
    resumed: bool,
    unsaved: bool,
    started: Instant,
    next_save: Instant,
    next_progress: Instant,
    /// The count of evaluations at which the convergence curve gets its next point.
    next_point: u64,
    _lock: File,
}

impl Journal {
    /// Resumes the run in the folder, if there is an unfinished one, and otherwise starts afresh.
    pub(super) fn open(job: &Job, destination: &Destination) -> Result<Self> {
        let unfinished = destination.out.as_ref().filter(|_| !destination.force);
        let stored = unfinished.map(|folder| Checkpoint::find(folder, job)).transpose()?.flatten();
        let resumed = stored.is_some();
        let destination = Destination { force: destination.force || resumed, ..destination.clone() };
        let results = Results::claim(&destination, "learn", outcome::FILES)?;
        let (lock, folder) = (File::open(results.folder())?, results.folder().display());
        if matches!(lock.try_lock(), Err(TryLockError::WouldBlock)) {
            return Err(bad_input(format!("another run is writing to {folder}")));
        }
        let state = stored.map_or_else(|| Checkpoint::start(job), Ok)?;
        let (species, budget) = (job.problem.species(), job.problem.budget());
        match resumed {
            true => tracing::info!("resuming the run in {folder} after {} evaluations", state.evaluations()),
            false => tracing::info!(
                "learning with {species} species and at most {budget} evaluations, into {folder}"
            ),
        }
        let started = Instant::now();
        let (next_save, next_progress) = (started + SAVE_INTERVAL, started + PROGRESS_INTERVAL);
        Ok(Self {
            state,
            results,
            resumed,
            unsaved: false,
            started,
            next_save,
            next_progress,
            next_point: 1,
            _lock: lock,
        })
    }

    pub(super) fn search(&self) -> &Search {
        &self.state.search
    }

    pub(super) fn count(&mut self, worker: &str, evaluations: u64) {
        match self.state.workers.iter_mut().rfind(|(name, _)| name == worker) {
            Some((_, count)) => *count = count.saturating_add(evaluations),
            None if evaluations > 0 => self.state.workers.push((worker.to_owned(), evaluations)),
            None => {}
        }
        self.unsaved |= evaluations > 0;
    }

    /// Takes a finished turn, if it is plausible.
    pub(super) fn complete(&mut self, turn: Turn) -> bool {
        self.unsaved = true;
        self.state.search.complete(turn)
    }

    /// Runs the next turn. If the award `may_break`, it runs a copy, so that the search stays whole.
    pub(super) fn run_here(&mut self, award: &mut dyn Award, may_break: bool) -> Result<(), AwardError> {
        let search = &mut self.state.search;
        let Some(mut turn) = search.turns(0).next().filter(|_| may_break).cloned() else {
            return search.step(award).map(drop);
        };
        turn.run(search.problem(), award)?;
        assert!(self.complete(turn), "a turn that ran here is sound");
        Ok(())
    }

    pub(super) fn award_broke(&mut self, message: String) -> anyhow::Error {
        self.state.command = None;
        if message.starts_with(WRONG_COMMAND) { bad_input(message) } else { anyhow!(message) }
    }

    /// Does whichever of the curve, the progress line and the checkpoint is due.
    pub(super) fn keep_up(&mut self, workers: usize) -> Result<()> {
        let evaluations = self.state.evaluations();
        if evaluations >= self.next_point {
            self.add_point();
            self.next_point = evaluations + evaluations / 16 + self.search().problem().species() as u64 / 8;
        }
        let now = Instant::now();
        if now >= self.next_progress {
            self.next_progress = now + PROGRESS_INTERVAL.max(self.started.elapsed() / 20);
            let best = self.state.convergence.last().map_or("unknown".to_owned(), |point| figure(point[1]));
            let budget = self.search().problem().budget();
            tracing::info!(
                "{evaluations} of at most {budget} evaluations; mean best award {best}; workers: {workers}"
            );
        }
        if self.unsaved && now >= self.next_save && !self.search().is_finished() {
            self.state.save(&self.results)?;
            (self.unsaved, self.next_save) =
                (false, Instant::now() + SAVE_INTERVAL.max(SAVE_RATIO * now.elapsed()));
        }
        Ok(())
    }

    /// A mean over fewer species cannot be compared, so the curve starts again whenever more have an answer.
    fn add_point(&mut self) {
        let samples = self.search().samples();
        let answered = samples.iter().filter(|sample| sample.best.is_some()).count();
        if std::mem::replace(&mut self.state.answered, answered) < answered {
            self.state.convergence.clear();
        }
        let point = mean_award(&samples).map(|award| [self.state.evaluations() as f64, award]);
        self.state.convergence.extend(point);
    }

    /// Writes the results or, if the run ended early, a last checkpoint.
    pub(super) fn close(mut self, ending: Result<()>) -> Result<()> {
        if let Err(error) = ending {
            // With no result to keep, a checkpoint would only stand in the way of a corrected problem.
            if self.search().evaluations() == 0 {
                let _ = fs::remove_file(self.results.folder().join(checkpoint::FILE));
                return Err(error);
            }
            self.state.save(&self.results)?;
            let folder = self.results.folder().display();
            tracing::info!("the run is saved; to resume it, give the same command with --out {folder}");
            return Err(error);
        }
        self.add_point();
        let finish = outcome::write(&self.state, &self.results, self.resumed, self.started.elapsed());
        // Results that could not be written must not cost the evaluations behind them.
        match &finish {
            Err(error)
                if !error.is::<peakflock_learn::Error>() && !error.is::<crate::output::ReaderLeft>() =>
            {
                self.state.save(&self.results)?;
            }
            _ => _ = fs::remove_file(self.results.folder().join(checkpoint::FILE)),
        }
        finish
    }
}
