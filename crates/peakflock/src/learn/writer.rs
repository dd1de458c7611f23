//! The observer that stores a search.

use std::{
    fs,
    time::{Duration, Instant},
};

use peakflock_core::Result;

use super::{Outcome, Progress};
use crate::{Folder, folder::names::CHECKPOINT};

/// Checkpoints are at least this far apart, and take at most one part in `SAVE_RATIO` of the time.
const SAVE_INTERVAL: Duration = Duration::from_millis(250);
const SAVE_RATIO: u32 = 20;

/// Keeps a checkpoint as the search goes, and writes the results at [`Writer::finish`].
pub struct Writer<'a> {
    folder: &'a Folder,
    started: Instant,
    next_save: Instant,
    /// The evaluations asked for, and those answered, in the latest checkpoint.
    saved: [u64; 2],
}

impl<'a> Writer<'a> {
    pub fn new(folder: &'a Folder) -> Self {
        let started = Instant::now();
        Self { folder, started, next_save: started + SAVE_INTERVAL, saved: [0; 2] }
    }

    /// Writes a checkpoint, if one is due.
    pub fn observe(&mut self, progress: &Progress) -> Result<()> {
        let now = Instant::now();
        if now >= self.next_save && !progress.search.is_finished() {
            let counts = [progress.evaluations(), progress.search.evaluations()];
            if std::mem::replace(&mut self.saved, counts) != counts {
                self.save(progress)?;
                self.next_save = Instant::now() + SAVE_INTERVAL.max(SAVE_RATIO * now.elapsed());
            }
        }
        Ok(())
    }

    /// Writes the results or, if the search has had an early `ending`, a last checkpoint.
    pub fn finish(self, progress: &mut Progress, ending: Result<()>) -> Result<Outcome> {
        // With no result to keep, a checkpoint would only stand in the way of a corrected problem.
        let forget = || _ = fs::remove_file(self.folder.file(CHECKPOINT));
        let written = match ending {
            Ok(()) => {
                let outcome = Outcome::new(progress, self.started.elapsed()).inspect_err(|_| forget())?;
                outcome.write(self.folder).map(|()| outcome)
            }
            Err(error) => Err(error),
        };
        if written.is_err() && progress.search.evaluations() == 0 {
            forget();
        } else if written.is_err() {
            self.save(progress)?;
            let folder = self.folder.path().display();
            tracing::info!("the run is saved; to resume it, give the same command with --out {folder}");
        }
        written
    }

    fn save(&self, progress: &Progress) -> Result<()> {
        self.folder.write(CHECKPOINT, |file| Ok(serde_json::to_writer(file, progress)?))
    }
}
