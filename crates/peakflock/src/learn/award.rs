//! The `[award]` table, and the recipe by which a worker makes that award for itself.

use std::{path::PathBuf, sync::Arc};

use peakflock_cluster::learning::Meter;
use peakflock_core::{Result, bad_input};
use peakflock_learn::{Award, AwardError, Benchmark, Builtin, Problem};
use peakflock_sim::Scenario;
use serde::{Deserialize, Serialize};

use super::{invocation::Invocation, navigation::Training, program::AwardProgram};
use crate::{Settings, settings::Identity};

const MAX_TIMEOUT_SECONDS: f64 = 1e7;
const NEEDS_NAVIGATION: &str = "needs builtin = \"navigation\"";

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct AwardTable {
    command: Option<Vec<String>>,
    timeout: Option<f64>,
    builtin: Option<Name>,
    noise_sd: f64,
    scenario: Option<PathBuf>,
    missions: Option<u32>,
    pub(super) minimise: bool,
    /// Whether the caller brings the award.
    #[serde(skip)]
    pub(super) is_own: bool,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Name {
    A1,
    A2,
    Arm,
    Rastrigin,
    Ellipsoid,
    Jump,
    Navigation,
}

/// What a coordinator tells its workers about the award. It is data alone, and names nothing for a worker to run or open.
#[derive(Clone, Serialize, Deserialize)]
pub enum Recipe {
    Builtin(Builtin),
    Navigation(Training),
    /// Whatever program the worker was itself given, or the caller's own award.
    Program,
}

/// What a stored search keeps of its award, to tell it from another.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct AwardIdentity {
    pub(super) name: String,
    pub(super) builtin: Option<Builtin>,
    missions: Option<u32>,
    scenario: Option<Identity>,
    /// The program's fingerprint. A coordinator that lacks the script takes its first worker's.
    pub(super) program: Option<String>,
}

impl AwardIdentity {
    pub(super) fn new(recipe: &Recipe, program: Option<&Invocation>) -> Self {
        let training = if let Recipe::Navigation(training) = recipe { Some(training) } else { None };
        Self {
            name: recipe.name(),
            builtin: if let Recipe::Builtin(builtin) = recipe { Some(*builtin) } else { None },
            missions: training.map(|training| training.missions),
            scenario: training.and_then(|training| training.identity.clone()),
            program: program.and_then(Invocation::fingerprint),
        }
    }

    /// Whether all but the programs are the same.
    pub(super) fn is_same_kind(&self, other: &Self) -> bool {
        let same_scenario = match (&self.scenario, &other.scenario) {
            (Some(ours), Some(theirs)) => ours.is_same::<Scenario>(theirs),
            (ours, theirs) => ours.is_none() && theirs.is_none(),
        };
        same_scenario
            && self.name == other.name
            && self.builtin == other.builtin
            && self.missions == other.missions
    }

    /// A program that cannot be read will fail by itself, with a better message.
    pub(super) fn admits(&mut self, program: Option<&str>) -> bool {
        program.is_none_or(|program| self.program.get_or_insert_with(|| program.to_owned()) == program)
    }
}

impl AwardTable {
    pub(super) fn is_named(&self) -> bool {
        self.is_own || self.command.is_some() || self.builtin.is_some()
    }

    /// The recipe and, for a built-in award, the bounds, samples and budget that it brings. Adds the files that it reads to `inputs`.
    pub(super) fn recipe(
        &self,
        settings: &Settings,
        inputs: &mut Vec<PathBuf>,
    ) -> Result<(Recipe, Option<Problem>)> {
        let is_quiet = self.noise_sd == 0.0;
        let is_noise_fit = is_quiet || (self.noise_sd > 0.0 && self.command.is_none() && !self.is_own);
        settings.require(
            is_noise_fit,
            "award.noise_sd",
            "must not be negative, and is for built-in awards only",
        )?;
        let navigates = self.builtin == Some(Name::Navigation);
        settings.require(navigates || self.scenario.is_none(), "award.scenario", NEEDS_NAVIGATION)?;
        settings.require(navigates || self.missions.is_none(), "award.missions", NEEDS_NAVIGATION)?;
        settings.require(!navigates || is_quiet, "award.noise_sd", "does not apply to navigation")?;
        let benchmark = match (&self.command, self.builtin) {
            (None, None) if self.is_own => return Ok((Recipe::Program, None)),
            (command, _) if self.is_own => {
                let key = if command.is_some() { "award.command" } else { "award.builtin" };
                return Err(settings.invalid(key, "cannot be set, since the award is a function"));
            }
            (Some(_), Some(_)) => {
                return Err(settings.invalid("award.builtin", "cannot be set as well as award.command"));
            }
            (Some(_), None) => return Ok((Recipe::Program, None)),
            (None, Some(Name::Navigation)) => {
                let training = Training::read(settings, self.scenario.as_deref(), self.missions, inputs)?;
                let problem = training.problem();
                return Ok((Recipe::Navigation(training), Some(problem)));
            }
            (None, Some(Name::A1)) => Benchmark::A1,
            (None, Some(Name::A2) | None) => Benchmark::A2,
            (None, Some(Name::Arm)) => Benchmark::Arm,
            (None, Some(Name::Rastrigin)) => Benchmark::Rastrigin,
            (None, Some(Name::Ellipsoid)) => Benchmark::Ellipsoid,
            (None, Some(Name::Jump)) => Benchmark::Jump,
        };
        Ok((Recipe::Builtin(Builtin { benchmark, noise_sd: self.noise_sd }), Some(benchmark.problem())))
    }

    pub(super) fn program(&self, settings: &Settings) -> Result<Option<Invocation>> {
        let is_timely = self.timeout.is_none_or(|seconds| seconds > 0.0 && seconds <= MAX_TIMEOUT_SECONDS);
        let range = format!("must be above 0 and at most {MAX_TIMEOUT_SECONDS} seconds");
        settings.require(is_timely, "award.timeout", range)?;
        let has_words = self.command.as_ref().is_none_or(|words| !words.is_empty());
        settings.require(
            has_words,
            "award.command",
            r#"must name a program, such as ["python3", "award.py"]"#,
        )?;
        let folder = settings.folder().to_owned();
        Ok(self.command.clone().map(|words| Invocation { words, folder, timeout: self.timeout }))
    }
}

impl Recipe {
    /// What `model.json` and the summary call the award.
    pub(super) fn name(&self) -> String {
        match self {
            Self::Builtin(builtin) => format!("{:?}", builtin.benchmark).to_lowercase(),
            Self::Navigation(_) => "navigation".to_owned(),
            Self::Program => "program".to_owned(),
        }
    }

    /// A built-in award, for a caller that runs turns itself.
    pub fn award(&self) -> Result<impl Award + Send + use<>> {
        self.open(None, &Arc::default()).map(|(award, _)| award)
    }

    /// The award, counting what it is asked on `meter`, and the fingerprint of `program`, which is this process's own.
    pub(super) fn open(
        &self,
        program: Option<&Invocation>,
        meter: &Arc<Meter>,
    ) -> Result<(Metered, Option<String>)> {
        let fingerprint = program.filter(|_| matches!(self, Self::Program)).and_then(Invocation::fingerprint);
        let award: Box<dyn Award + Send> = match (self, program) {
            (Self::Builtin(builtin), _) => Box::new(*builtin),
            (Self::Navigation(training), _) => Box::new(training.open()?),
            (Self::Program, Some(program)) => {
                Box::new(AwardProgram::new(program.clone(), fingerprint.clone(), Arc::clone(meter)))
            }
            (Self::Program, None) => {
                return Err(bad_input(
                    "the coordinator's award is a program, and a worker runs only one that it was given itself: \
                     pass the problem file, as in `peakflock worker PROBLEM.toml --coordinator HOST:PORT`",
                ));
            }
        };
        Ok((Metered { award, meter: Arc::clone(meter) }, fingerprint))
    }
}

pub(super) struct Metered {
    pub(super) award: Box<dyn Award + Send>,
    pub(super) meter: Arc<Meter>,
}

impl Award for Metered {
    fn evaluate(
        &mut self,
        observation: &[f64],
        responses: &[f64],
        seed: u64,
        awards: &mut [f64],
    ) -> Result<(), AwardError> {
        self.meter.add(awards.len());
        self.award.evaluate(observation, responses, seed, awards)
    }
}
