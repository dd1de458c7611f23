//! The species, what the scheduler keeps about each, and who is near whom.

use peakflock_response::{KdTree, squared_distance};
use serde::{Deserialize, Serialize};

use super::{
    message::Finding,
    species::Species,
    task::{Operator, Task},
};
use crate::{
    objective::Point,
    optimise::geometry::gap,
    problem::Problem,
    tuning::{SAME_BASIN, SETTLED_GAIN},
};

/// How many neighbours a species hears: on a plane, enough for a quartic.
pub(crate) fn heard(problem: &Problem) -> usize {
    (2 + 7 * problem.observation.axes()).min(32)
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Member {
    /// Its place in the order of starting.
    pub(super) rank: usize,
    /// `None` while it is away on a turn.
    pub(super) species: Option<Species>,
    pub(super) finding: Finding,
    /// Its best when its neighbours were last told to look. They hear it only once there is one.
    pub(super) announced: Option<Point>,
    pub(super) spent: u64,
    /// What it had spent when its first search was over, or had had its share.
    pub(super) established: Option<u64>,
    pub(super) queued: bool,
    pub(super) review_due: bool,
    /// Turns in a row in which it could not afford its next step.
    pub(super) starved: u32,
    /// The operator that it is applying, and what it had spent before.
    pub(super) operator: Option<(Operator, u64)>,
}

impl Member {
    pub(super) fn new(rank: usize, species: Species) -> Self {
        Self { rank, finding: species.finding(), species: Some(species), ..Self::default() }
    }

    /// The species, if it is free for an operator. Under noise it never is.
    pub(super) fn idle(&self) -> Option<&Species> {
        self.species.as_ref().filter(|idle| !self.queued && idle.task.is_none() && !idle.is_noisy())
    }

    /// Whether the first search of `species`, just back from a turn, is over. A placed species goes further
    /// than one on a grid, since the next will extrapolate from it.
    pub(super) fn has_settled(&self, species: &Species, finding: &Finding) -> bool {
        let gains = self.finding.regret.zip(finding.regret);
        match &species.task {
            _ if species.corrector.is_none() || species.is_noisy() => species.is_settled(),
            Some(Task::Descend(_)) => {
                gains.is_some_and(|(before, now)| now > before && now - before < SETTLED_GAIN * now)
            }
            Some(_) => false,
            None => species.rough.is_none() || species.converged || self.operator.is_some(),
        }
    }

    /// Makes its best known, if that is news, and says whether idle neighbours should take a look.
    pub(super) fn announce(&mut self) -> bool {
        let Some((species, Some(best))) = self.species.as_ref().map(|species| (species, &species.best))
        else {
            return false;
        };
        let first = self.announced.is_none();
        let worth_hearing = match species.is_noisy() {
            true => first,
            false => self.established.is_some() && (species.task.is_none() || (first && species.has_moved())),
        };
        let news = worth_hearing
            && self.announced.as_ref().is_none_or(|old| gap(old, &best.point) > 0.5 * SAME_BASIN);
        if news {
            self.announced = Some(best.point.clone());
        }
        // A placed species that ends where its neighbours pointed has nothing to teach them.
        let foreseen = species.tried.first().is_some_and(|guess| gap(guess, &best.point) < SAME_BASIN);
        news && !(first && foreseen && species.corrector.is_some())
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct Population {
    /// First those whose places were given, and then those that the method placed.
    pub(super) members: Vec<Member>,
    pub(super) given: KdTree,
    /// The members in the order of starting, how many have started, and how many are established.
    pub(super) order: Vec<usize>,
    pub(super) started: usize,
    pub(super) established: usize,
}

impl Population {
    pub(super) fn add(&mut self, species: Species) -> usize {
        let rank = self.members.len();
        self.members.push(Member::new(rank, species));
        self.order.push(rank);
        rank
    }

    pub(super) fn unstarted(&self) -> usize {
        self.order.len() - self.started
    }

    /// Up to `count` other species that `admit` accepts, nearest first.
    pub(super) fn nearest(
        &self,
        species: usize,
        count: usize,
        admit: impl Fn(&Member) -> bool,
    ) -> Vec<usize> {
        let place = |species: usize| &self.members[species].finding.place;
        let admit = |other: usize| other != species && admit(&self.members[other]);
        let mut near = self.given.nearest(place(species), count, admit);
        near.extend((self.given.points().len()..self.members.len()).filter(|&other| admit(other)));
        // Floats that are not negative sort as their bits do.
        near.sort_by_cached_key(|&other| squared_distance(place(species), place(other)).to_bits());
        near.truncate(count);
        near
    }
}
