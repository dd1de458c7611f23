//! Where a command's results go: a folder, and standard output.

use std::{
    fmt::Display,
    fs,
    io::{self, BufWriter, Write},
    path::{Path, PathBuf},
};

use peakflock_core::{Result, bad_input, failed};
use serde::Serialize;

use crate::{Folder, JobKind};

pub(super) const DEFAULT_PARENT: &str = "peakflock-out";

#[derive(clap::Args, Clone, Default)]
pub(super) struct Destination {
    /// The folder for results [default: a new one under peakflock-out]
    #[arg(long, value_name = "DIR")]
    pub(super) out: Option<PathBuf>,
    /// Replace results that are already in the folder
    #[arg(long)]
    pub(super) force: bool,
    /// Print the summary as one JSON object
    #[arg(long)]
    pub(super) json: bool,
}

impl Destination {
    pub(super) fn claim(&self, kind: JobKind, inputs: Vec<PathBuf>) -> Result<Folder> {
        let path = self.out.clone().map_or_else(|| new_numbered_folder(kind), Ok)?;
        Folder::claim(&path, kind, self.force, inputs)
    }

    /// Prints the summary as JSON or in `words`.
    pub(super) fn announce(
        &self,
        folder: &Folder,
        summary: &impl Serialize,
        words: impl Display,
    ) -> Result<()> {
        if self.json {
            print_json(summary)
        } else {
            print(format_args!("{words}\nResults are in {}", folder.path().display()))
        }
    }
}

fn new_numbered_folder(kind: JobKind) -> Result<PathBuf> {
    let job = format!("{:?}", if kind == JobKind::FieldServer { JobKind::Run } else { kind }).to_lowercase();
    let cannot = |error| {
        bad_input(format!("cannot make a folder under {DEFAULT_PARENT}: {error}; choose one with --out"))
    };
    fs::create_dir_all(DEFAULT_PARENT).map_err(cannot)?;
    let mut number = 0;
    loop {
        number += 1;
        let folder = Path::new(DEFAULT_PARENT).join(format!("{job}-{number:03}"));
        match fs::create_dir(&folder) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
            made => return made.map(|()| folder).map_err(cannot),
        }
    }
}

/// Labels and their texts, a pair to a line, with the texts `indent` from the margin.
pub(super) fn aligned(facts: &[(impl Display, String)], indent: usize) -> String {
    let lines =
        facts.iter().map(|(label, text)| format!("{label:<indent$}{}", text.replace(char::is_control, " ")));
    lines.collect::<Vec<_>>().join("\n")
}

pub(super) fn print_json(value: &impl Serialize) -> Result<()> {
    print(serde_json::to_string(value).map_err(failed)?)
}

/// Prints a line on standard output. Every result is on the disk by then.
pub(super) fn print(text: impl Display) -> Result<()> {
    let mut out = BufWriter::new(io::stdout().lock());
    match writeln!(out, "{text}").and_then(|()| out.flush()) {
        // The reader of a pipe, such as `head`, has all that it wants.
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => std::process::exit(0),
        printed => Ok(printed?),
    }
}
