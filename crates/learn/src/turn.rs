//! The unit of work: one observation, something to do there, and an allowance of evaluations.

use std::sync::Arc;

use peakflock_core::random::stream;
use serde::{Deserialize, Serialize};

use crate::{
    Award, AwardError, Problem,
    held_out::HeldOutWork,
    objective::{Evaluations, Objective},
    paper::Generation,
    scaling::Scaling,
    transfer::Visit,
};

/// A turn carries all that it needs, so any worker can run it, and running it again gives the same result.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Turn {
    pub(crate) number: u64,
    /// Which species, or which held-out observation, it is for.
    pub(crate) owner: usize,
    pub(crate) allowance: u64,
    pub(crate) scaling: Arc<Scaling>,
    pub(crate) log: Evaluations,
    pub(crate) work: Work,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Work {
    Fly(Generation),
    /// Holds points laid end to end before the turn, and their losses after it.
    Evaluate(Vec<f64>),
    Visit(Box<Visit>),
    HeldOut(HeldOutWork),
}

impl Turn {
    pub fn number(&self) -> u64 {
        self.number
    }

    /// The evaluations that the turn took.
    pub fn evaluations(&self) -> u64 {
        self.log.awards.len() as u64
    }

    /// Runs the turn. After an error it is spoilt, and a fresh copy must be run.
    pub fn run(&mut self, problem: &Problem, award: &mut dyn Award) -> Result<(), AwardError> {
        let mut objective = Objective {
            award,
            scaling: &self.scaling,
            random: stream(problem.seed, "turn", &[self.number]),
            allowance: self.allowance,
            log: &mut self.log,
            error: None,
        };
        match &mut self.work {
            Work::Fly(generation) => generation.run(&mut objective),
            Work::Evaluate(numbers) => *numbers = objective.flat(numbers).unwrap_or_default(),
            Work::Visit(visit) => visit.run(problem.baseline_fractions().map(Into::into), &mut objective),
            Work::HeldOut(work) => work.run(&mut objective),
        }
        objective.error.map_or(Ok(()), Err)
    }

    /// Whether this could be what running `asked` gave.
    pub(crate) fn answers(&self, asked: &Self) -> bool {
        let dimensions = asked.scaling.axes.len();
        let axes = asked.log.observation.len();
        let finite = |numbers: &[f64]| numbers.iter().all(|number| number.is_finite());
        let sound = match (&self.work, &asked.work) {
            (Work::Fly(after), Work::Fly(before)) => after.follows(before),
            (Work::Evaluate(losses), Work::Evaluate(points)) => {
                losses.len() * dimensions == points.len() && finite(losses)
            }
            (Work::Visit(visit), Work::Visit(_)) => visit.species.is_sound(dimensions, axes),
            (Work::HeldOut(after), Work::HeldOut(before)) => after.follows(before, dimensions, axes),
            _ => false,
        };
        sound
            && self.owner == asked.owner
            && self.allowance == asked.allowance
            && self.log.observation == asked.log.observation
            && self.log.responses.len() == self.log.awards.len() * dimensions
            && self.log.awards.iter().flatten().all(|award| award.is_finite())
            && self.evaluations() <= self.allowance
    }
}
