//! The function's regret: how far its award falls short of what a fresh search finds, at held-out observations.
//!
//! A few corners often hold most of the regret, and a search costs many evaluations. So this is double sampling
//! for stratification (Neyman, 1938): the cheap probes of the selection rank the observations, the worst of
//! them are all searched, and the rest are represented by an even sample.

use serde::{Deserialize, Serialize};

use super::{
    samples::Samples,
    selection::{Candidate, Winner},
};
use crate::{
    objective::{FAILED, Objective, Point},
    progress::{Plan, Progress},
    transfer::Species,
    tuning::{MAX_CHECKS, STEPS_PER_CHECK},
};

/// All but the counts are in the award's units.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Regret {
    pub mean: f64,
    pub standard_error: Option<f64>,
    pub worst: f64,
    /// How many observations these figures cover.
    pub observations: usize,
    /// Those of them where the function's response could not be evaluated. Each counts as a poor response.
    pub unevaluated: usize,
    /// An allowance for what the checks cannot show: basins that no species found, and what unfinished
    /// searches had left to gain. It is not part of `mean`.
    pub unseen: f64,
}

impl Regret {
    /// The one figure to quote: the mean, a standard error for caution, and the allowance for what is unseen.
    pub fn stated(&self) -> f64 {
        (self.mean + self.standard_error.unwrap_or(self.mean) + self.unseen).min(f64::MAX)
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Checks {
    pub(crate) function: Candidate,
    /// Those that the checks leave, and fresh ones where the function failed.
    pub(crate) species: Vec<Species>,
    /// How many observations each check stands for, and its regret.
    weights: Vec<f64>,
    regrets: Vec<Option<f64>>,
    observations: usize,
    unevaluated: usize,
    unfinished: f64,
}

impl Checks {
    pub(super) fn start(samples: &Samples, winner: Winner, progress: &Progress) -> (Self, Vec<Plan<Check>>) {
        let Winner { function, mut losses } = winner;
        losses.retain(|(place, loss)| *loss < FAILED || samples.is_answerable(place));
        let observations = losses.len();
        let failures = losses
            .iter()
            .filter(|pair| pair.1 == FAILED)
            .take(MAX_CHECKS)
            .map(|pair| Species::new(pair.0.clone()))
            .collect();
        losses.retain(|(_, loss)| *loss < FAILED);
        losses.iter_mut().for_each(|(place, loss)| *loss -= samples.expected_loss(place));
        losses.sort_by(|a, b| b.1.total_cmp(&a.1));

        let step = progress.problem.step_cost();
        let affordable = (progress.free / (STEPS_PER_CHECK[0] * step)) as usize;
        let count = affordable.min(MAX_CHECKS).min(losses.len());
        let worst = count / 3;
        let weight = (losses.len() - worst) as f64 / (count - worst) as f64;
        let rank = |check: usize| {
            if check < worst {
                check
            } else {
                worst + ((check - worst) as f64 * weight + 0.5 * (weight - 1.0)).round() as usize
            }
        };
        let plan = |owner: usize| {
            let place = losses[rank(owner)].0.clone();
            let mut species = Species::new(place.clone());
            species.inbox = samples.messages_near(&place);
            let work = Check { species, answer: function.network.predict(&place).into(), regret: None };
            Plan {
                owner,
                place,
                allowance: (progress.free / count as u64).min(STEPS_PER_CHECK[1] * step),
                work,
            }
        };
        let plans = (0..count).map(plan).collect();
        let checks = Self {
            function,
            species: failures,
            weights: (0..count).map(|check| if check < worst { 1.0 } else { weight }).collect(),
            regrets: vec![None; count],
            observations,
            unevaluated: observations - losses.len(),
            unfinished: samples.unfinished(),
        };
        (checks, plans)
    }

    pub(super) fn absorb(&mut self, index: usize, check: Check) {
        self.regrets[index] = check.regret;
        self.species.push(check.species);
    }

    pub(crate) fn regret(&self, failure_cost: f64) -> Option<Regret> {
        let measured =
            self.weights.iter().zip(&self.regrets).filter_map(|(&weight, &regret)| Some((weight, regret?)));
        let mut strata: Vec<(f64, f64)> = measured.collect();
        let failure_cost = strata.iter().map(|stratum| stratum.1).fold(failure_cost, f64::max);
        strata.extend(std::iter::repeat_n((1.0, failure_cost), self.unevaluated));
        let worst = strata.iter().map(|stratum| stratum.1).reduce(f64::max)?;
        let total: f64 = strata.iter().map(|stratum| stratum.0).sum();
        let mean = strata.iter().map(|(weight, regret)| weight * regret).sum::<f64>() / total;
        let squares: f64 = strata.iter().map(|(weight, regret)| (weight * (regret - mean)).powi(2)).sum();
        let count = strata.len() as f64;
        // Only noise can make the function seem better than a search that started from it.
        Some(Regret {
            mean: mean.max(0.0),
            standard_error: (count > 1.0).then(|| (squares * count / (count - 1.0)).sqrt() / total),
            worst: worst.max(0.0),
            observations: self.observations,
            unevaluated: self.unevaluated,
            unseen: self.unfinished,
        })
    }
}

/// A search from the function's answer at one observation.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Check {
    pub(crate) species: Species,
    answer: Point,
    pub(crate) regret: Option<f64>,
}

impl Check {
    pub(crate) fn run(&mut self, objective: &mut Objective) {
        let messages = &self.species.inbox;
        let held_back =
            if messages.iter().all(|message| message.model.profile.is_some_and(|profile| !profile.noisy)) {
                2
            } else {
                (objective.allowance / 4).max(2)
            };
        objective.allowance -= held_back;
        self.species.solve(&self.answer, objective);
        objective.allowance += held_back;
        self.regret = self.species.message().and_then(|message| {
            // Fresh pairs under a shared seed, so that a lucky draw during the search is not counted.
            let pairs = if message.is_noisy() { held_back / 2 } else { 1 };
            let pair = [self.answer.clone(), message.best.point];
            let outcomes = (0..pairs).map_while(|_| objective.batch(&pair));
            let gaps: Vec<f64> = outcomes
                .filter(|losses| !losses.contains(&FAILED))
                .map(|losses| losses[0] - losses[1])
                .collect();
            (!gaps.is_empty()).then(|| gaps.iter().sum::<f64>() / gaps.len() as f64)
        });
    }
}
