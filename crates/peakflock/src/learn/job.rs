//! The problem file.

use std::path::PathBuf;

use peakflock_cluster::learning::{self, protocol::Welcome};
use peakflock_core::Result;
use peakflock_learn::{Interval, Lattice, Method, Problem};
use peakflock_net::Key;
use serde::Deserialize;

use super::{
    award::{AwardTable, Recipe},
    program::Invocation,
};
use crate::Settings;

/// A problem that is checked, and the award that it is about.
pub struct Job {
    pub problem: Problem,
    pub recipe: Recipe,
    /// The files that it reads.
    pub inputs: Vec<PathBuf>,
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
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct ResponseTable {
    bounds: Option<Vec<[f64; 2]>>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct SearchTable {
    method: Method,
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
        let File { seed, award, observation, response, search, network } = settings.parse()?;
        let mut inputs = settings.files();
        if !award.is_named() && observation.bounds.is_some() && response.bounds.is_some() {
            return Err(
                settings.invalid("award.command", "is missing; name your program, or set award.builtin")
            );
        }
        let (recipe, brought) = award.recipe(settings, &mut inputs)?;
        let bounds =
            |key: &str, given: Option<Vec<[f64; 2]>>, brought: Option<&Vec<Interval>>| match (given, brought)
            {
                (Some(given), Some(brought)) if given.len() != brought.len() => Err(settings
                    .invalid(key, format!("needs {} pairs for the award {}", brought.len(), recipe.name()))),
                (Some(given), _) => Ok(given.into_iter().map(|[low, high]| Interval(low, high)).collect()),
                (None, Some(brought)) => Ok(brought.clone()),
                (None, None) => Err(settings.invalid(key, "is needed with award.command, such as [[0, 1]]")),
            };
        let observed = bounds(
            "observation.bounds",
            observation.bounds,
            brought.as_ref().map(|own| &own.observation.bounds),
        )?;
        let response = bounds("response.bounds", response.bounds, brought.as_ref().map(|own| &own.response))?;
        let samples = observation.samples.unwrap_or_else(|| default_samples(&observed, brought.as_ref()));
        let usual = Problem::new(Lattice { bounds: observed, samples }, response);
        let problem = Problem {
            seed: seed.unwrap_or(usual.seed),
            method: search.method,
            evaluations: search.evaluations.unwrap_or(brought.as_ref().unwrap_or(&usual).evaluations),
            neighbourhood: search.neighbourhood.unwrap_or(usual.neighbourhood),
            message_loss: search.message_loss,
            network,
            ..usual
        };
        problem.check().map_err(|invalid| settings.explain(invalid))?;
        recipe.check(&problem, settings)?;
        Ok(Self { problem, recipe, inputs, program: award.program(settings)? })
    }
}

/// A built-in award's own counts, or else about a hundred species. An observation that cannot vary gets one.
fn default_samples(bounds: &[Interval], brought: Option<&Problem>) -> Vec<usize> {
    let varying = bounds.iter().filter(|pair| pair.0 != pair.1).count();
    let even = (100_f64.powf(1.0 / varying as f64).round() as usize).clamp(2, 20);
    let count = |axis: usize| brought.map_or(even, |own| own.observation.samples[axis]);
    bounds.iter().enumerate().map(|(axis, pair)| if pair.0 == pair.1 { 1 } else { count(axis) }).collect()
}
