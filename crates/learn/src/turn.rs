//! The unit of work: one species, what it has heard, and an allowance of evaluations.

use peakflock_core::random::stream;
use serde::{Deserialize, Serialize};

use crate::{
    Award, AwardError, Problem,
    check::Check,
    paper::Flight,
    transfer::Visit,
    trials::{Tally, Trials},
};

/// A turn carries all that it needs, so any worker can run it, and running it again gives the same result.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Turn {
    pub(crate) number: u64,
    pub(crate) species: usize,
    pub(crate) allowance: u64,
    pub(crate) tally: Tally,
    pub(crate) work: Work,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Work {
    Fly(Flight),
    /// Holds points laid end to end before the turn, and their losses after it.
    Evaluate(Vec<f64>),
    Visit(Box<Visit>),
    Check(Box<Check>),
}

impl Turn {
    pub fn number(&self) -> u64 {
        self.number
    }

    /// The evaluations that the turn took.
    pub fn evaluations(&self) -> u64 {
        self.tally.spent
    }

    /// Runs the turn. After an error it is spoilt, and a fresh copy must be run.
    pub fn run(&mut self, problem: &Problem, award: &mut dyn Award) -> Result<(), AwardError> {
        let observation = match &self.work {
            Work::Check(check) => check.observation.clone(),
            _ => problem.observation.observation(&problem.observation.fractions(self.species)),
        };
        let mut trials = Trials {
            award,
            observation,
            bounds: &problem.response,
            random: stream(problem.seed, "turn", &[self.number]),
            allowance: self.allowance,
            tally: Tally::default(),
            error: None,
        };
        match &mut self.work {
            Work::Fly(flight) => flight.run(&mut trials),
            Work::Evaluate(numbers) => *numbers = trials.flat(std::mem::take(numbers)).unwrap_or_default(),
            Work::Visit(visit) => visit.run(&mut trials),
            Work::Check(check) => check.run(&mut trials),
        }
        self.tally = trials.tally;
        trials.error.map_or(Ok(()), Err)
    }

    /// Whether this could be what running `asked` gave.
    pub(crate) fn answers(&self, asked: &Self, problem: &Problem) -> bool {
        let dimensions = problem.response.len();
        let sound = match (&self.work, &asked.work) {
            (Work::Fly(after), Work::Fly(before)) => after.follows(before),
            (Work::Evaluate(losses), Work::Evaluate(points)) => {
                losses.len() * dimensions == points.len() && losses.iter().all(|loss| loss.is_finite())
            }
            (Work::Visit(visit), Work::Visit(_)) => {
                visit.species.is_sound(dimensions, problem.observation.axes())
            }
            (Work::Check(check), Work::Check(_)) => check.regret.is_none_or(f64::is_finite),
            _ => false,
        };
        sound
            && (self.species, self.allowance) == (asked.species, asked.allowance)
            && self.tally.failed <= self.tally.spent
            && self.tally.spent <= self.allowance
    }
}
