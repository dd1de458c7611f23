//! The turns that are planned and not yet taken in, and the counts of all so far.
//!
//! Turns may finish in any order, but they are taken in strictly by number, and new ones are planned only
//! then. The result therefore depends on the problem alone, and not on who ran what when.

use std::{collections::VecDeque, sync::Arc};

use serde::{Deserialize, Serialize};

use crate::{
    objective::Evaluations,
    problem::Problem,
    progress::{Plan, Progress},
    scaling::Scaling,
    turn::{Turn, Work},
};

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct OpenTurns {
    slots: VecDeque<Slot>,
    /// Turns that were taken in, their evaluations, and those of them that gave no number.
    pub(crate) absorbed: u64,
    pub(crate) spent: u64,
    pub(crate) failed: u64,
    /// The sum of the open turns' allowances.
    promised: u64,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Slot {
    pub(crate) turn: Turn,
    pub(crate) done: bool,
}

impl OpenTurns {
    pub(crate) fn count(&self) -> usize {
        self.slots.len()
    }

    pub(crate) fn evaluations(&self) -> u64 {
        self.spent + self.slots.iter().map(|slot| slot.turn.evaluations()).sum::<u64>()
    }

    pub(crate) fn progress<'a>(&self, problem: &'a Problem, limit: u64) -> Progress<'a> {
        Progress {
            problem,
            number: self.absorbed + self.slots.len() as u64,
            limit: limit.max(self.spent),
            unspent: limit.saturating_sub(self.spent),
            free: limit.saturating_sub(self.spent + self.promised),
            open: self.slots.len(),
        }
    }

    pub(crate) fn open(&mut self, plan: Plan<Work>, observation: Vec<f64>, scaling: &Arc<Scaling>) {
        let turn = Turn {
            number: self.absorbed + self.slots.len() as u64,
            owner: plan.owner,
            allowance: plan.allowance,
            scaling: Arc::clone(scaling),
            log: Evaluations { observation, ..Evaluations::default() },
            work: plan.work,
        };
        self.promised += turn.allowance;
        self.slots.push_back(Slot { turn, done: false });
    }

    /// Those that have yet to be run, from number `first` on.
    pub(crate) fn pending(&self, first: u64) -> impl Iterator<Item = &Turn> {
        let passed = (first.saturating_sub(self.absorbed) as usize).min(self.slots.len());
        self.slots.range(passed..).filter(|slot| !slot.done).map(|slot| &slot.turn)
    }

    pub(crate) fn pending_slot(&mut self, number: u64) -> Option<&mut Slot> {
        self.slots.get_mut(number.checked_sub(self.absorbed)? as usize).filter(|slot| !slot.done)
    }

    /// The oldest turn, if it is done.
    pub(crate) fn take(&mut self) -> Option<Turn> {
        let turn = self.slots.pop_front_if(|slot| slot.done)?.turn;
        self.absorbed += 1;
        self.promised -= turn.allowance;
        self.spent += turn.evaluations();
        self.failed += turn.log.awards.iter().filter(|award| award.is_none()).count() as u64;
        Some(turn)
    }
}
