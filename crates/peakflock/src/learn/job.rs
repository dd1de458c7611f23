//! The problem file.

use std::{collections::BTreeSet, path::PathBuf};

use peakflock_cluster::learning::{self, protocol::Welcome};
use peakflock_core::{InvalidSetting, Result, require};
use peakflock_learn::{Interval, Lattice, Method, Placement, Problem, Scale};
use peakflock_net::Key;
use peakflock_response::Names;
use serde::Deserialize;

use super::{
    award::{AwardIdentity, AwardTable, Recipe},
    invocation::Invocation,
    navigation::Training,
    points::Points,
};
use crate::Settings;

const USUAL_SPECIES: usize = 100;

/// A problem that is checked, and the award that it is about.
pub struct Job {
    pub problem: Problem,
    pub recipe: Recipe,
    pub names: Names,
    /// The files that it reads.
    pub inputs: Vec<PathBuf>,
    pub(super) award: AwardIdentity,
    pub(super) program: Option<Invocation>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct File {
    seed: Option<u64>,
    award: AwardTable,
    observation: ObservationTable,
    response: ResponseTable,
    search: SearchTable,
    network: peakflock_response::Settings,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct ObservationTable {
    bounds: Option<Vec<[f64; 2]>>,
    samples: Option<Vec<usize>>,
    points: Option<PathBuf>,
    names: Option<Vec<String>>,
    scales: Vec<Scale>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct ResponseTable {
    bounds: Option<Vec<[f64; 2]>>,
    names: Option<Vec<String>>,
    scales: Vec<Scale>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct SearchTable {
    method: Method,
    budget: Option<u64>,
    evaluations: Option<u64>,
    neighbourhood: Option<f64>,
    message_loss: f64,
}

/// Serves a coordinator until its search ends. Of the `settings`, a worker takes only the award's program.
pub async fn work(settings: &Settings, coordinator: &str, key: &Key) -> Result<()> {
    let program = settings.parse::<File>()?.award.program(settings)?;
    learning::work(coordinator, key, |recipe: Recipe, meter| recipe.open(program.as_ref(), meter)).await
}

impl Job {
    /// What a coordinator tells each worker.
    pub fn welcome(&self) -> Welcome<Recipe> {
        Welcome { problem: self.problem.clone(), recipe: self.recipe.clone() }
    }

    pub fn new(settings: &Settings) -> Result<Self> {
        Self::read(settings, None)
    }

    /// For an award that the caller evaluates, through [`Progress::advance_with`](super::Progress::advance_with). A
    /// stored search resumes only with the same `fingerprint`.
    pub fn with_own_award(settings: &Settings, fingerprint: &str) -> Result<Self> {
        Self::read(settings, Some(fingerprint))
    }

    fn read(settings: &Settings, fingerprint: Option<&str>) -> Result<Self> {
        let File { seed, mut award, observation, response, search, network } = settings.parse()?;
        award.is_own = fingerprint.is_some();
        let mut inputs = settings.files();
        let is_observed = observation.bounds.is_some() || observation.points.is_some();
        let has_award = award.is_named() || !is_observed || response.bounds.is_none();
        settings.require(
            has_award,
            "award.command",
            "is missing; name your program, or set award.builtin",
        )?;
        let is_placed_once = observation.points.is_none() || observation.samples.is_none();
        settings.require(
            is_placed_once,
            "observation.points",
            "cannot be set as well as observation.samples",
        )?;
        let (recipe, brought) = award.recipe(settings, &mut inputs)?;
        let bounds = |key: &str, given: Option<Vec<Interval>>, brought: Option<&Vec<Interval>>| {
            let missing = || settings.invalid(key, "is needed with an award of your own, such as [[0, 1]]");
            let bounds = given.or_else(|| brought.cloned()).ok_or_else(missing)?;
            let pairs = brought.unwrap_or(&bounds).len();
            let reason = format!("needs {pairs} pairs for the award {}", recipe.name());
            settings.require(bounds.len() == pairs, key, reason).map(|()| bounds)
        };
        let intervals =
            |pairs: Vec<[f64; 2]>| pairs.into_iter().map(|[low, high]| Interval(low, high)).collect();
        let axes =
            observation.bounds.as_ref().map(Vec::len).or(brought.as_ref().map(|own| own.observation.axes()));
        let read = |path: PathBuf| Points::read(settings, &path, observation.names.clone(), axes);
        let points = observation.points.map(read).transpose()?;
        let observed = observation.bounds.map(intervals).or(points.as_ref().map(Points::bounds));
        let observed =
            bounds("observation.bounds", observed, brought.as_ref().map(|own| &own.observation.bounds))?;
        let responded = response.bounds.map(intervals);
        let responded = bounds("response.bounds", responded, brought.as_ref().map(|own| &own.response))?;
        let numbered = Names::numbered(observed.len(), responded.len());
        let given_names = points.as_ref().map(|points| points.names.clone()).or(observation.names);
        let names = Names {
            observation: given_names.unwrap_or(numbered.observation),
            response: response.names.unwrap_or(numbered.response),
        };

        // A budget for each species, a built-in award's own grid and the paper's methods all call for a grid.
        let is_open = search.budget.is_some() || (search.evaluations.is_none() && brought.is_none());
        let placement = match points {
            Some(points) => Placement::Points(points.rows),
            None if observation.samples.is_none() && is_open && search.method == Method::Transfer => {
                Placement::Adaptive
            }
            None => Placement::Grid,
        };
        let samples = observation.samples.unwrap_or_else(|| default_samples(&observed, brought.as_ref()));
        let usual = Problem::new(Lattice { bounds: observed, samples }, responded);
        let usual_budget = usual.evaluations * usual.species().min(USUAL_SPECIES) as u64;
        let problem = Problem {
            seed: seed.unwrap_or(usual.seed),
            method: search.method,
            evaluations: search.evaluations.unwrap_or(brought.as_ref().unwrap_or(&usual).evaluations),
            budget: search.budget.or((placement == Placement::Adaptive).then_some(usual_budget)),
            placement,
            minimise: award.minimise,
            observation_scales: observation.scales,
            response_scales: response.scales,
            neighbourhood: search.neighbourhood.unwrap_or(usual.neighbourhood),
            message_loss: search.message_loss,
            network,
            baseline: brought.and_then(|own| own.baseline),
            ..usual
        };
        check_names(&names, &problem)
            .and_then(|()| problem.check())
            .map_err(|invalid| settings.explain(invalid))?;
        if matches!(recipe, Recipe::Navigation(_)) {
            Training::check(&problem, settings)?;
        }
        let program = award.program(settings)?;
        let mut award = AwardIdentity::new(&recipe, program.as_ref());
        award.program = fingerprint.map(str::to_owned).or(award.program);
        Ok(Self { problem, names, award, recipe, inputs, program })
    }
}

/// Names head the columns of tables, so none may pass for a number, a formula or another column.
fn check_names(names: &Names, problem: &Problem) -> Result<(), InvalidSetting> {
    let mut taken = BTreeSet::from(["award".to_owned()]);
    for (key, names, axes) in [
        ("observation.names", &names.observation, problem.observation.bounds.len()),
        ("response.names", &names.response, problem.response.len()),
    ] {
        require(names.len() == axes, key, format!("needs one name for each of the {axes} pairs of bounds"))?;
        for name in names {
            let plain = name.trim() == name
                && !name.contains(char::is_control)
                && !name.starts_with(['=', '+', '-', '@', '#']);
            let word = plain && !name.is_empty() && name.parse::<f64>().is_err();
            require(
                word,
                key,
                format!("{name:?} must be text that starts with none of = + - @ # or a space"),
            )?;
            let is_new = taken.insert(name.to_lowercase());
            require(is_new, key, format!("{name:?} is the name of another column"))?;
        }
    }
    Ok(())
}

/// A built-in award's own counts, or else about a hundred species. An observation that cannot vary gets one.
fn default_samples(bounds: &[Interval], brought: Option<&Problem>) -> Vec<usize> {
    let varying = bounds.iter().filter(|pair| pair.0 != pair.1).count();
    let even = ((USUAL_SPECIES as f64).powf(1.0 / varying as f64).round() as usize).clamp(2, 20);
    let count = |axis: usize| brought.map_or(even, |own| own.observation.samples[axis]);
    bounds.iter().enumerate().map(|(axis, pair)| if pair.0 == pair.1 { 1 } else { count(axis) }).collect()
}
