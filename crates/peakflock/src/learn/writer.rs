//! The observer that stores a search.

use std::{
    fs::{self, File},
    io::{self, BufRead, BufReader, BufWriter, Seek, Write},
    time::{Duration, Instant},
};

use peakflock_core::{Result, failed};

use super::{columns::write_row, outcome::Outcome, progress::Progress};
use crate::{
    Folder,
    folder::names::{CHECKPOINT, EVALUATIONS, SEARCH},
};

/// Checkpoints are at least this far apart, and take at most one part in `SAVE_RATIO` of the time.
const SAVE_INTERVAL: Duration = Duration::from_millis(250);
const SAVE_RATIO: u32 = 20;

/// Keeps a checkpoint and a log of the evaluations as the search goes, and writes the results at
/// [`Writer::finish`].
pub struct Writer<'a> {
    folder: &'a Folder,
    started: Instant,
    next_save: Instant,
    /// The evaluations asked for, and those answered, in the latest checkpoint.
    saved: [u64; 2],
    /// Opened with the first new row, and the count of rows so far.
    log: Option<BufWriter<File>>,
    logged: u64,
}

impl<'a> Writer<'a> {
    pub fn new(folder: &'a Folder, progress: &Progress) -> Self {
        let started = Instant::now();
        let next_save = started + SAVE_INTERVAL;
        Self { folder, started, next_save, saved: [0; 2], log: None, logged: progress.logged }
    }

    /// Logs the latest evaluations, and writes a checkpoint if one is due. It must see every step.
    pub fn observe(&mut self, progress: &Progress) -> Result<()> {
        self.log(progress, false)?;
        let now = Instant::now();
        if now >= self.next_save && !progress.search.is_finished() {
            let counts = [progress.evaluations(), progress.search.evaluations()];
            if std::mem::replace(&mut self.saved, counts) != counts {
                self.save(progress, CHECKPOINT)?;
                self.next_save = Instant::now() + SAVE_INTERVAL.max(SAVE_RATIO * now.elapsed());
            }
        }
        Ok(())
    }

    /// Writes the results or, if the search has had an early `ending`, a last checkpoint.
    pub fn finish(mut self, progress: &mut Progress, ending: Result<()>) -> Result<Outcome> {
        // With no result to keep, these would only stand in the way of a corrected problem.
        let folder = self.folder;
        let forget = || [CHECKPOINT, EVALUATIONS].map(|name| fs::remove_file(folder.file(name)).is_ok());
        let written = match ending {
            Ok(()) => {
                let outcome = Outcome::new(progress, self.started.elapsed()).inspect_err(|_| _ = forget())?;
                self.save(progress, SEARCH).and_then(|()| outcome.write(self.folder)).map(|()| outcome)
            }
            Err(error) => Err(error),
        };
        if written.is_err() && progress.search.evaluations() == 0 {
            forget();
        } else if written.is_err() {
            self.save(progress, CHECKPOINT)?;
            let folder = self.folder.path().display();
            tracing::info!("the run is saved; to resume it, give the same command with --out {folder}");
        }
        written
    }

    /// The log is never behind a stored search.
    fn save(&mut self, progress: &Progress, name: &str) -> Result<()> {
        self.log(progress, true)?;
        progress.save(self.folder, name)
    }

    fn log(&mut self, progress: &Progress, flush: bool) -> Result<()> {
        let mut append = || {
            if self.log.is_none() && progress.logged > 0 {
                self.log = Some(self.open_log(progress)?);
            }
            let Some(log) = &mut self.log else { return Ok(()) };
            if std::mem::replace(&mut self.logged, progress.logged) < progress.logged {
                for batch in &progress.latest {
                    let responses = batch.responses.chunks(progress.names.response.len());
                    for (response, award) in responses.zip(&batch.awards) {
                        let numbers = batch.observation.iter().chain(response).copied();
                        write_row(log, numbers.chain([award.unwrap_or(f64::NAN)]))?;
                    }
                }
            }
            if flush { log.flush() } else { Ok(()) }
        };
        append().map_err(|error: io::Error| {
            failed(format!("cannot write {}: {error}", self.folder.file(EVALUATIONS).display()))
        })
    }

    /// Keeps the rows that the resumed search knows of. Any later ones will be evaluated again.
    fn open_log(&self, progress: &Progress) -> io::Result<BufWriter<File>> {
        self.folder.carry_over(EVALUATIONS)?;
        let path = self.folder.file(EVALUATIONS);
        let mut file = File::options().read(true).append(true).create(true).open(path)?;
        let known = self.logged as usize + usize::from(self.logged > 0);
        let lines = BufReader::new(&file).split(b'\n').take(known);
        let kept = lines.map(|line| Ok(line?.len() as u64 + 1)).sum::<io::Result<u64>>()?;
        file.set_len(kept.min(file.metadata()?.len()))?;
        if file.seek(io::SeekFrom::End(0))? == 0 {
            writeln!(file, "{}", progress.header())?;
        }
        Ok(BufWriter::new(file))
    }
}
