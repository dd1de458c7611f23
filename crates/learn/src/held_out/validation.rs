//! The steps of a validation, in turn. Each plans all its turns at once.

use serde::{Deserialize, Serialize};

use super::{
    constraint::{Margin, Projection},
    lean::Lean,
    regret::Checks,
    samples::Samples,
    selection::Selection,
    steps::HeldOutWork,
};
use crate::{
    problem::Problem,
    progress::{Plan, Progress},
    transfer::Finding,
    tuning::{HELD_OUT_SHARES, MAX_CHECKS, PROBES, STEPS_PER_CHECK},
};

/// The evaluations that are kept back for a validation.
pub(crate) fn reserve(problem: &Problem, constrained: bool) -> u64 {
    let share = (HELD_OUT_SHARES[usize::from(constrained || problem.baseline.is_some())]
        * problem.budget() as f64) as u64;
    let checks = MAX_CHECKS as u64 * STEPS_PER_CHECK[1] * problem.step_cost();
    let probes = PROBES[1] as u64 * if constrained { 16 } else { 6 };
    share.min(checks + probes).min(problem.budget().saturating_sub(problem.species() as u64))
}

#[derive(Serialize, Deserialize)]
pub(crate) enum Validation {
    Projection(Projection),
    Margin(Margin),
    Selection(Selection),
    Checks(Box<Checks>),
}

impl Validation {
    /// The step after `last`, and its turns. `None` after the checks, or if no species found a response.
    /// `failure_cost` is the regret of a response that fails.
    pub(crate) fn after(
        last: Option<&Self>,
        findings: &[Finding],
        failure_cost: f64,
        lean: &Lean,
        progress: &Progress,
    ) -> Option<(Self, Vec<Plan<HeldOutWork>>)> {
        fn step<S, W>(
            (step, plans): (S, Vec<Plan<W>>),
            name: fn(S) -> Validation,
            work: fn(W) -> HeldOutWork,
        ) -> (Validation, Vec<Plan<HeldOutWork>>) {
            (name(step), plans.into_iter().map(|plan| plan.map(work)).collect())
        }
        let samples = &Samples::new(progress.problem, findings, lean.direction())?;
        Some(match last {
            None if samples.is_constrained() && progress.problem.chooses_function() => {
                step(Projection::start(samples, progress), Self::Projection, HeldOutWork::Crossing)
            }
            None => step(Selection::start(samples, None, progress), Self::Selection, HeldOutWork::Probe),
            Some(Self::Projection(projection)) => step(
                Margin::start(projection.examples.clone(), samples, progress),
                Self::Margin,
                HeldOutWork::Crossing,
            ),
            Some(Self::Margin(margin)) => {
                let projected = Some((&margin.examples[..], margin.margin())).filter(|pair| pair.1 > 0.0);
                step(Selection::start(samples, projected, progress), Self::Selection, HeldOutWork::Probe)
            }
            Some(Self::Selection(selection)) => {
                let checks = Checks::start(samples, selection.winner(samples, failure_cost), progress);
                step(
                    checks,
                    |checks| Self::Checks(Box::new(checks)),
                    |check| HeldOutWork::Check(Box::new(check)),
                )
            }
            Some(Self::Checks(_)) => return None,
        })
    }

    pub(crate) fn absorb(&mut self, owner: usize, work: HeldOutWork) {
        match (self, work) {
            (Self::Projection(projection), HeldOutWork::Crossing(crossing)) => {
                projection.absorb(owner, &crossing)
            }
            (Self::Margin(margin), HeldOutWork::Crossing(crossing)) => margin.absorb(&crossing),
            (Self::Selection(selection), HeldOutWork::Probe(probe)) => selection.absorb(owner, probe),
            (Self::Checks(checks), HeldOutWork::Check(check)) => checks.absorb(owner, *check),
            _ => unreachable!("a step gets back the kind of turn that it planned"),
        }
    }

    /// The last step, which holds the outcome.
    pub(crate) fn checks(&self) -> Option<&Checks> {
        if let Self::Checks(checks) = self { Some(checks) } else { None }
    }
}
