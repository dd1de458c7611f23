//! The folder of results, and standard output.

use std::{
    fmt::Display,
    fs,
    io::{self, BufWriter, Write},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use serde::Serialize;

use crate::{failure::bad_input, options::Destination};

pub(crate) const DEFAULT_PARENT: &str = "peakflock-out";
pub(crate) const SUMMARY: &str = "summary.json";

/// A folder that one job writes its results into.
#[derive(Clone)]
pub(crate) struct Results {
    folder: PathBuf,
    json: bool,
}

impl Results {
    /// Makes the folder, or refuses if it holds a summary or any of the `files` that the job will write.
    pub(crate) fn claim(destination: &Destination, job: &str, files: &[&str]) -> Result<Self> {
        let Some(folder) = destination.out.clone() else {
            return Ok(Self { folder: new_numbered_folder(job)?, json: destination.json });
        };
        let existing = [SUMMARY].iter().chain(files).find(|name| folder.join(name).exists());
        if let Some(name) = existing.filter(|_| !destination.force) {
            return Err(bad_input(format!(
                "{} already holds {name}; choose another --out, or pass --force to replace it",
                folder.display()
            )));
        }
        fs::create_dir_all(&folder)
            .map_err(|error| bad_input(format!("cannot make the folder {}: {error}", folder.display())))?;
        // An old summary would mark the new job as finished before it is.
        let summary = folder.join(SUMMARY);
        if summary.exists() {
            fs::remove_file(&summary).with_context(|| format!("cannot replace {}", summary.display()))?;
        }
        Ok(Self { folder, json: destination.json })
    }

    pub(crate) fn folder(&self) -> &Path {
        &self.folder
    }

    /// Writes one file so that a crash leaves either the old one or the whole new one.
    pub(crate) fn write(
        &self,
        name: &str,
        fill: impl FnOnce(&mut BufWriter<fs::File>) -> Result<()>,
    ) -> Result<()> {
        let (path, partial) = (self.folder.join(name), self.folder.join(format!(".{name}.partial")));
        let write = || -> Result<()> {
            let mut file = BufWriter::new(fs::File::create(&partial)?);
            fill(&mut file)?;
            file.into_inner()?.sync_data()?;
            Ok(fs::rename(&partial, &path)?)
        };
        write().with_context(|| format!("cannot write {}", path.display()))
    }

    /// The summary marks the job as finished.
    pub(crate) fn write_summary(&self, summary: &impl Serialize) -> Result<()> {
        self.write(SUMMARY, |file| Ok(writeln!(file, "{}", serde_json::to_string_pretty(summary)?)?))
    }

    /// Writes the summary, and prints it as JSON or in `words`.
    pub(crate) fn finish(&self, summary: &impl Serialize, words: impl Display) -> Result<()> {
        self.write_summary(summary)?;
        if self.json {
            print(serde_json::to_string(summary)?)
        } else {
            print(format_args!("{words}\nResults are in {}", self.folder.display()))
        }
    }
}

fn new_numbered_folder(job: &str) -> Result<PathBuf> {
    let cannot = || format!("cannot make a folder under {DEFAULT_PARENT}; choose one with --out");
    fs::create_dir_all(DEFAULT_PARENT).with_context(cannot)?;
    let mut number = 0;
    loop {
        number += 1;
        let folder = Path::new(DEFAULT_PARENT).join(format!("{job}-{number:03}"));
        match fs::create_dir(&folder) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
            made => return made.map(|()| folder).with_context(cannot),
        }
    }
}

/// Standard output was closed by its reader.
#[derive(Debug)]
pub(crate) struct ReaderLeft;

impl Display for ReaderLeft {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("standard output is closed")
    }
}

/// Prints a line on standard output. Unlike `println!`, it does not panic on a closed pipe.
pub(crate) fn print(text: impl Display) -> Result<()> {
    let mut out = BufWriter::new(io::stdout().lock());
    writeln!(out, "{text}").and_then(|()| out.flush()).map_err(|error| match error.kind() {
        io::ErrorKind::BrokenPipe => anyhow::Error::msg(ReaderLeft),
        _ => error.into(),
    })
}
