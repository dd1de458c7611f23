//! The stored form of a search: `checkpoint.json` while it runs, and `search.json` once it has finished.

use std::io::Write;

use peakflock_core::Result;
use peakflock_learn::{Builtin, SearchVersion1, SearchVersion2};
use serde::{Deserialize, Serialize, de::IgnoredAny};
use serde_json::value::{RawValue, to_raw_value};

use super::{award::Recipe, job::Job, progress::Progress};
use crate::Folder;

const VERSION: u64 = 3;
const DAMAGED: &str = "it is damaged";
const OTHER_PROBLEM: &str = "it is of another problem, or of other settings";

/// A search has too many parts to check one by one, so a checksum vouches for them all.
#[derive(Serialize, Deserialize)]
struct Envelope {
    version: u64,
    /// The award's name, by which a folder tells whose file this is.
    recipe: Box<RawValue>,
    checksum: Option<String>,
    progress: Option<Box<RawValue>>,
}

#[derive(Deserialize)]
struct Version1 {
    recipe: RecipeVersion1,
    /// `None` after the program broke down.
    command: Option<Vec<String>>,
    search: SearchVersion1,
    workers: Vec<(String, u64)>,
}

#[derive(Deserialize)]
enum RecipeVersion1 {
    Builtin(Builtin),
    /// Its digest cannot be made again.
    Navigation(IgnoredAny),
    Program,
}

impl Progress {
    /// Goes on with the search in the folder, if there is one, and else starts anew. One that is of another
    /// job is an error, and so is one whose award program has changed, unless the user says it is the `same_award`.
    pub fn resume(job: &Job, folder: &Folder, same_award: bool) -> Result<Self> {
        let Some(envelope) = folder.state::<Envelope>(VERSION)? else { return Self::start(job) };
        let (mut stored, budget) = Self::open(envelope, job, folder)?;
        if folder.is_continued() && job.problem.budget() <= budget {
            return Err(folder.cannot_resume(format_args!(
                "it is finished, and only a search.budget above {budget} continues it"
            )));
        } else if job.problem.budget() < budget {
            return Err(folder.cannot_resume(format_args!(
                "it has a budget of {budget}, which may be raised but not lowered"
            )));
        }
        if !stored.award.is_same_kind(&job.award) || !stored.search.extend(&job.problem) {
            return Err(folder.cannot_resume(OTHER_PROBLEM));
        }
        if same_award {
            stored.award.program.clone_from(&job.award.program);
        } else if !stored.award.admits(job.award.program.as_deref()) {
            return Err(folder.cannot_resume(
                "the award's script or its arguments have changed since, and results of two awards cannot be \
                 mixed. If it still gives the same awards, pass --same-award",
            ));
        }
        stored.names = job.names.clone();
        stored.resumed = true;
        stored.search.take_log();
        Ok(stored)
    }

    /// The stored search, and the budget that it was stored with.
    fn open(envelope: Envelope, job: &Job, folder: &Folder) -> Result<(Self, u64)> {
        let Envelope { version, checksum, progress, .. } = envelope;
        if version == 1 {
            return Ok((Self::from_version_1(job, folder)?, job.problem.budget()));
        }
        let whole = progress.filter(|json| Some(checksum_of(json)) == checksum);
        let json = whole.ok_or_else(|| folder.cannot_resume(DAMAGED))?;
        if version == 2 {
            let stored: Progress<SearchVersion2> =
                serde_json::from_str(json.get()).map_err(|error| folder.cannot_resume(error))?;
            let budget = stored.search.budget();
            let resumed = stored.map(|search| search.resume(&job.problem));
            return Ok((resumed.ok_or_else(|| folder.cannot_resume(OTHER_PROBLEM))?, budget));
        }
        let stored: Self = serde_json::from_str(json.get()).map_err(|error| folder.cannot_resume(error))?;
        let budget = stored.search.problem().budget();
        Ok((stored, budget))
    }

    fn from_version_1(job: &Job, folder: &Folder) -> Result<Self> {
        let Version1 { recipe, command, search, workers } =
            folder.state(1)?.ok_or_else(|| folder.cannot_resume(DAMAGED))?;
        let same_award = match (recipe, &job.recipe) {
            (RecipeVersion1::Builtin(stored), Recipe::Builtin(builtin)) => stored == *builtin,
            (RecipeVersion1::Navigation(_), Recipe::Navigation(_)) => true,
            (RecipeVersion1::Program, Recipe::Program) => {
                command.is_none() || command.as_ref() == job.program.as_ref().map(|program| &program.words)
            }
            _ => false,
        };
        if !same_award || !search.is_for(&job.problem) {
            return Err(folder.cannot_resume(OTHER_PROBLEM));
        }
        let search = search.resume(job.problem.clone()).ok_or_else(|| folder.cannot_resume(DAMAGED))?;
        Ok(Self::of(job, search, workers))
    }

    pub(super) fn save(&self, folder: &Folder, name: &str) -> Result<()> {
        folder.write(name, |file| {
            let progress = to_raw_value(self)?;
            let recipe = to_raw_value(&self.award.name)?;
            let checksum = Some(checksum_of(&progress));
            serde_json::to_writer(
                &mut *file,
                &Envelope { version: VERSION, recipe, checksum, progress: Some(progress) },
            )?;
            writeln!(file)
        })
    }
}

fn checksum_of(json: &RawValue) -> String {
    blake3::hash(json.get().as_bytes()).to_string()
}
