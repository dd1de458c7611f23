//! `checkpoint.json`: all that a broken run needs to go on.

use std::{fs, io, path::Path};

use anyhow::Result;
use peakflock_learn::Search;
use serde::{Deserialize, Serialize};

use super::{award::Recipe, problem::Job};
use crate::{failure::bad_input, output::Results};

pub(super) const FILE: &str = "checkpoint.json";
const VERSION: u64 = 1;

#[derive(Serialize, Deserialize)]
pub(super) struct Checkpoint {
    version: u64,
    recipe: Recipe,
    /// Only compared, never run. `None` after the program broke down, since the cure may be another command.
    pub(super) command: Option<Vec<String>>,
    pub(super) search: Search,
    /// The evaluations that each worker was asked for, including any whose results were lost.
    pub(super) workers: Vec<(String, u64)>,
    /// Evaluations so far, and the mean best award of the `answered` species.
    pub(super) convergence: Vec<[f64; 2]>,
    pub(super) answered: usize,
}

impl Checkpoint {
    pub(super) fn start(job: &Job) -> Result<Self> {
        Ok(Self {
            version: VERSION,
            recipe: job.recipe.clone(),
            command: command(job),
            search: Search::new(job.problem.clone())?,
            workers: Vec::new(),
            convergence: Vec::new(),
            answered: 0,
        })
    }

    /// The checkpoint in `folder`, if there is one. One that cannot continue `job` is an error.
    pub(super) fn find(folder: &Path, job: &Job) -> Result<Option<Self>> {
        #[derive(Deserialize)]
        struct Header {
            version: u64,
        }
        let path = folder.join(FILE);
        let refuse = |cause: &dyn std::fmt::Display| {
            bad_input(format!(
                "cannot resume from {}: {cause}; choose another --out, or pass --force to start again",
                path.display()
            ))
        };
        let bytes = match fs::read(&path) {
            Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => {
                return Ok(None);
            }
            bytes => bytes.map_err(|error| refuse(&error))?,
        };
        let Header { version } = serde_json::from_slice(&bytes).map_err(|error| refuse(&error))?;
        if version > VERSION {
            return Err(refuse(&format_args!("it has format version {version}, from a newer peakflock")));
        }
        let stored: Self = serde_json::from_slice(&bytes).map_err(|error| refuse(&error))?;
        let same_award =
            stored.recipe == job.recipe && (stored.command.is_none() || stored.command == command(job));
        if !same_award || *stored.search.problem() != job.problem {
            return Err(refuse(&"it is an unfinished run of another problem, or of other settings"));
        }
        Ok(Some(Self { command: command(job), ..stored }))
    }

    pub(super) fn save(&self, results: &Results) -> Result<()> {
        results.write(FILE, |file| Ok(serde_json::to_writer(file, self)?))
    }

    pub(super) fn recipe(&self) -> &Recipe {
        &self.recipe
    }

    pub(super) fn evaluations(&self) -> u64 {
        self.workers.iter().map(|worker| worker.1).sum()
    }
}

fn command(job: &Job) -> Option<Vec<String>> {
    Some(job.program.as_ref()?.words.clone())
}
