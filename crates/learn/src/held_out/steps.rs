//! What a worker does at a held-out observation.

use serde::{Deserialize, Serialize};

use super::{constraint::Crossing, regret::Check, selection::Probe};
use crate::objective::Objective;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum HeldOutWork {
    Crossing(Crossing),
    Probe(Probe),
    Check(Box<Check>),
}

impl HeldOutWork {
    pub(crate) fn run(&mut self, objective: &mut Objective) {
        match self {
            Self::Crossing(crossing) => _ = crossing.run(objective),
            Self::Probe(probe) => probe.run(objective),
            Self::Check(check) => check.run(objective),
        }
    }

    /// Whether this could be what running `asked` gave.
    pub(crate) fn follows(&self, asked: &Self, dimensions: usize, axes: usize) -> bool {
        let finite = |numbers: &[f64]| numbers.iter().all(|number| number.is_finite());
        match (self, asked) {
            (Self::Crossing(after), Self::Crossing(before)) => after.follows(before),
            (Self::Probe(after), Self::Probe(before)) => {
                after.losses.len() == before.answers.len() && finite(&after.losses)
            }
            (Self::Check(check), Self::Check(_)) => {
                finite(check.regret.as_slice()) && check.species.is_sound(dimensions, axes)
            }
            _ => false,
        }
    }
}
