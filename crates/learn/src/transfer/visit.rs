//! One turn of one species.

use serde::{Deserialize, Serialize};

use super::{species::Species, task::Operator};
use crate::{
    objective::{FAILED, Objective, Point},
    tuning::*,
};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Visit {
    pub(crate) species: Species,
    /// What to start if the species is idle. Without one, it reviews what its neighbours have found.
    pub(super) operator: Option<Operator>,
    /// No new step starts after this many evaluations.
    pub(super) length: u64,
}

impl Visit {
    pub(crate) fn run(&mut self, baseline: Option<Point>, objective: &mut Objective) {
        let species = &mut self.species;
        match self.operator {
            _ if species.task.is_some() => species.catch_up(objective),
            _ if species.is_lost() => species.start(baseline.as_ref(), objective),
            Some(operator) => species.apply(operator, objective),
            None => species.review(objective),
        };
        species.work(self.length, objective);
        species.note_cliffs(objective);
        species.inbox.clear();
        species.turns += 1;
        species.report.operator = species.report.operator.or(self.operator);
    }
}

impl Species {
    /// A whole search within one turn, which tries `hint` besides the neighbours' guesses.
    pub(crate) fn solve(&mut self, hint: &Point, objective: &mut Objective) {
        self.start(Some(hint), objective);
        self.work(objective.allowance, objective);
        if self.task.is_none() {
            self.review(objective);
            self.work(objective.allowance, objective);
        }
        if self.needs_polish() {
            self.apply(Operator::Polish, objective);
            self.work(objective.allowance, objective);
        }
        self.note_cliffs(objective);
        self.inbox.clear();
    }

    /// Every point beyond a cliff that the best stands on lies on the outer side, so their mean points out.
    fn note_cliffs(&mut self, objective: &Objective) -> Option<()> {
        let best = self.best.as_ref()?;
        let ceiling =
            if self.is_noisy() { FAILED } else { best.loss + CLIFF_HEIGHT * self.model.profile?.scale };
        let ways_back = objective.points_above(ceiling).filter_map(|other| {
            let reach = if other.loss == FAILED { FAILURE_REACH } else { CLIFF_WIDTH };
            Some(&best.point - other.point).filter(|way| way.amax() < reach)?.try_normalize(0.0)
        });
        let sum = ways_back.reduce(|sum, way| sum + way)?;
        self.inward = Some(self.inward.take().map_or(sum.clone(), |earlier| CLIFF_FADING * earlier + sum));
        Some(())
    }
}
