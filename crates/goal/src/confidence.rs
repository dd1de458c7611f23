//! The chance that an answer is right, whatever the goal.

use peakflock_core::Sites;

use crate::{Answer, Draws, Goal, TOLERANCE, draws::COUNT};

/// The share of the fields that `sites` allow in which the answer's loss is within [`TOLERANCE`], less the chance
/// that a source which nobody has seen makes it wrong.
pub fn confidence(goal: &dyn Goal, sites: &Sites, answer: &Answer, draws: &mut Draws) -> f64 {
    let mut right = 0.0;
    draws.each(sites, |field| right += f64::from(goal.loss(answer, field) <= TOLERANCE));
    // So few draws cannot show that an answer is certain.
    (right / COUNT as f64).min(0.99) * (1.0 - goal.chance_of_unseen_source(sites))
}
