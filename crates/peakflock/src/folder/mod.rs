//! The folder of results. One job owns it at a time, and an old result stays until the new one is whole.

mod kind;

use std::{
    fmt::Display,
    fs::{self, File, TryLockError},
    io::{self, BufRead, BufReader, BufWriter, Write},
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
};

use peakflock_core::{Error, Result, bad_input, failed, stored};
use serde::{Serialize, de::DeserializeOwned};

pub use self::kind::JobKind;
pub(crate) use self::kind::names;
use self::kind::names::{CHECKPOINT, READINGS, SEARCH, SUMMARY};

/// Inside a folder that holds a result, the folder in which its replacement grows.
const STAGING: &str = "replacement.partial";

/// A folder that one job owns, until this is dropped or the process ends.
pub struct Folder {
    path: PathBuf,
    /// Where files are written: `path`, or its [`STAGING`].
    work: PathBuf,
    pub kind: JobKind,
    inputs: Vec<PathBuf>,
    /// Whether the job goes on from the finished one in `path`, which it will replace.
    continued: bool,
    _lock: File,
}

impl Folder {
    /// Makes and locks the folder. Results in it are replaced only by `force`, and never if they are among the
    /// `inputs`. Without `force`, a job that keeps its state may go on with an unfinished one, and a
    /// search with a finished one too.
    pub fn claim(path: &Path, kind: JobKind, force: bool, inputs: Vec<PathBuf>) -> Result<Self> {
        let unusable = |error| bad_input(format!("cannot write to the folder {}: {error}", path.display()));
        let refuse = |cause: String| Err(bad_input(format!("{} {cause}", path.display())));
        let lock = fs::create_dir_all(path).and_then(|()| File::open(path)).map_err(unusable)?;
        // Some network file systems have no locks, and are still good for results.
        if matches!(lock.try_lock(), Err(TryLockError::WouldBlock)) {
            return refuse("is in use by another job; choose another --out".into());
        }
        tempfile::tempfile_in(path).map_err(unusable)?;
        let staging = path.join(STAGING);
        let mut folder =
            Self { path: path.into(), work: path.into(), kind, inputs, continued: false, _lock: lock };
        // A job that was killed as it moved its result in had done all its work.
        if staging.join(SUMMARY).exists() {
            folder.move_in(&[]).map_err(unusable)?;
        }

        let written = kind.files().map(|name| path.join(name));
        let staged = fs::read_dir(&staging).into_iter().flatten().flatten().map(|entry| entry.path());
        if let Some(file) = written.chain(staged).find(|file| file.is_dir() || folder.is_input(file)) {
            let what = if file.is_dir() { "a folder" } else { "an input of this job" };
            return refuse(format!(
                "cannot take the results, since {} is {what}; choose another --out",
                file.display()
            ));
        }
        let resumable = [&staging, path].into_iter().find(|place| !force && kind.is_unfinished_in(place));
        let taken = folder.old_files().chain([STAGING]).find(|name| path.join(name).exists());
        folder.continued = resumable.is_none() && !force && kind.can_continue_in(path);
        match (resumable, taken) {
            (Some(place), _) => folder.work = place.into(),
            (None, Some(name)) if !force && !folder.continued => {
                return refuse(format!(
                    "already holds {name}; choose another --out, or pass --force to replace it"
                ));
            }
            (None, Some(_)) => {
                folder.clear_staging().and_then(|()| fs::create_dir(&staging)).map_err(unusable)?;
                folder.work = staging;
            }
            (None, None) => {}
        }
        Ok(folder)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Where a file is until the job has finished.
    pub(crate) fn file(&self, name: &str) -> PathBuf {
        self.work.join(name)
    }

    /// What an unfinished job of this kind left to go on from, in a format of at most version `newest`.
    pub(crate) fn state<T: DeserializeOwned>(&self, newest: u64) -> Result<Option<T>> {
        let Some(path) = self.state_file().filter(|path| path.exists()) else { return Ok(None) };
        let json = fs::read(path).map_err(|error| self.cannot_resume(error))?;
        stored::read(&json, newest).map(Some).map_err(|error| self.cannot_resume(error))
    }

    fn state_file(&self) -> Option<PathBuf> {
        self.kind.state().map(|name| if self.continued { self.path.join(SEARCH) } else { self.file(name) })
    }

    pub(crate) fn is_continued(&self) -> bool {
        self.continued
    }

    /// Copies a file of the finished job that this one continues, if there is one.
    pub(crate) fn carry_over(&self, name: &str) -> io::Result<()> {
        let old = self.path.join(name);
        if self.continued && old.exists() { fs::copy(old, self.file(name)).map(drop) } else { Ok(()) }
    }

    pub(crate) fn cannot_resume(&self, cause: impl Display) -> Error {
        let path = self.state_file().unwrap_or_default();
        bad_input(format!(
            "cannot resume from {}: {cause}; choose another --out, or pass --force to start again",
            path.display()
        ))
    }

    pub(crate) fn write(
        &self,
        name: &str,
        fill: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>,
    ) -> Result<()> {
        write_whole(&self.file(name), fill)
    }

    /// Writes the summary, which marks the job as finished, and replaces any old result.
    pub(crate) fn finish(&self, summary: &impl Serialize) -> Result<()> {
        self.write(SUMMARY, |file| writeln!(file, "{}", serde_json::to_string_pretty(summary)?))?;
        if self.kind.state() == Some(CHECKPOINT) {
            let _ = fs::remove_file(self.file(CHECKPOINT));
        }
        if self.work == self.path {
            return Ok(());
        }
        self.move_in(&self.old_files().collect::<Vec<_>>()).map_err(|error| {
            failed(format!(
                "cannot replace the old result: {error}; the new one is in {}",
                self.work.display()
            ))
        })
    }

    /// The names that this job writes, and those of whichever job left a result here.
    fn old_files(&self) -> impl Iterator<Item = &'static str> + use<> {
        [self.kind].into_iter().chain(JobKind::found_in(&self.path)).flat_map(JobKind::files)
    }

    fn is_input(&self, file: &Path) -> bool {
        is_among(file, &self.inputs)
    }

    /// Swaps the `old` files for the staged ones. The summary comes last, so a swap that is cut short can go on.
    fn move_in(&self, old: &[&str]) -> io::Result<()> {
        let staging = self.path.join(STAGING);
        let mut new =
            fs::read_dir(&staging)?.map(|entry| Ok(entry?.file_name())).collect::<io::Result<Vec<_>>>()?;
        new.sort_by_key(|name| name == SUMMARY);
        old.iter().try_for_each(|name| self.discard(&self.path.join(name)))?;
        for name in new {
            self.discard(&self.path.join(&name))?;
            fs::rename(staging.join(&name), self.path.join(name))?;
        }
        fs::remove_dir(staging)
    }

    fn clear_staging(&self) -> io::Result<()> {
        let staging = self.path.join(STAGING);
        self.discard(&staging.join(READINGS))?;
        if staging.exists() { fs::remove_dir_all(staging) } else { Ok(()) }
    }

    /// Removes a file that is not an input. A vehicle's readings cannot be taken again, so they are only set aside.
    fn discard(&self, file: &Path) -> io::Result<()> {
        match file {
            _ if !file.exists() || self.is_input(file) => Ok(()),
            _ if file.ends_with(READINGS) => set_aside(file, &self.path),
            _ => fs::remove_file(file),
        }
    }
}

/// Whether `file` is one of the `files`, by any path or link.
pub(crate) fn is_among(file: &Path, files: &[PathBuf]) -> bool {
    let identity = |path: &Path| fs::metadata(path).ok().map(|file| (file.dev(), file.ino()));
    identity(file).is_some_and(|file| files.iter().any(|other| identity(other) == Some(file)))
}

/// Moves a vehicle's log to a numbered name in `folder`, or removes it if it has no readings.
pub(crate) fn set_aside(log: &Path, folder: &Path) -> io::Result<()> {
    let mut asides = (1..).map(|number| folder.join(format!("readings-{number}.csv")));
    match asides.find(|aside| !aside.exists()) {
        Some(aside) if has_rows(log) => fs::rename(log, aside),
        _ => fs::remove_file(log),
    }
}

impl Drop for Folder {
    /// A replacement that failed, and cannot be resumed, is of no use.
    fn drop(&mut self) {
        let mut kept = self.kind.state().into_iter().chain([SUMMARY]);
        if self.work != self.path && !kept.any(|name| self.file(name).exists()) {
            let _ = self.clear_staging();
        }
    }
}

/// Whether a table has more than its header.
pub(crate) fn has_rows(path: &Path) -> bool {
    File::open(path).is_ok_and(|file| BufReader::new(file).lines().nth(1).is_some())
}

/// Writes a file so that a crash leaves either the old one or the whole new one.
pub(crate) fn write_whole(
    path: &Path,
    fill: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>,
) -> Result<()> {
    let partial = path.with_file_name(format!(".{}.partial", path.file_name().unwrap_or_default().display()));
    let write = || {
        let mut file = BufWriter::new(File::create(&partial)?);
        fill(&mut file)?;
        file.into_inner()?.sync_data()?;
        fs::rename(&partial, path)
    };
    write().map_err(|error| failed(format!("cannot write {}: {error}", path.display())))
}
