//! Whose turn it is.
//!
//! In order of priority: species that others will start from; the next species to start; unfinished work and
//! reviews of what neighbours found, by what they promise; and last, the explorers.

use std::{cmp::Reverse, collections::BTreeSet};

use peakflock_response::{KdTree, squared_distance};
use serde::{Deserialize, Serialize};

use super::{
    member::Member,
    message::{Finding, heard},
    portfolio::Portfolio,
    species::Species,
    task::{Corrector, Operator, Task},
    visit::Visit,
};
use crate::{
    neighbours::{coarse_to_fine, far_apart_first, scattered},
    optimise::Profile,
    problem::{Placement, Problem},
    progress::{Plan, Progress},
    tuning::*,
};

/// A species, and the operator that it is to start.
pub(super) type Choice = (usize, Option<Operator>);

/// A waiting species' place in the queue: the bits of its promise, what it has spent, and its number.
type Ticket = (u64, Reverse<u64>, usize);

fn ticket(promise: f64, spent: u64, species: usize) -> Ticket {
    // Floats that are not negative sort as their bits do.
    (promise.abs().to_bits(), Reverse(spent), species)
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) enum Stage {
    /// The user has placed the species.
    Given,
    Centre,
    Spreading(Spread),
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Spread {
    pub(super) corrector: Corrector,
    /// How far from the centre the first species go.
    pub(super) first: f64,
    /// The share of the budget that was spent at the centre.
    pub(super) start: f64,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Scheduler {
    pub(super) stage: Stage,
    /// First those whose places were `given`, and then those that the method placed.
    pub(super) members: Vec<Member>,
    given: KdTree,
    /// The next to start comes last.
    unstarted: Vec<usize>,
    pub(super) established: usize,
    pub(super) waiting: BTreeSet<Ticket>,
    pub(super) portfolio: Portfolio,
    explorations: usize,
}

impl Scheduler {
    /// Species at their given places, or else at those of the `earlier` findings, whose bests they keep.
    pub(crate) fn new(problem: &Problem, budget: u64, earlier: Vec<Finding>) -> Self {
        let places: Vec<Vec<f64>> = match &problem.placement {
            Placement::Grid => (0..problem.species()).map(|at| problem.observation.fractions(at)).collect(),
            Placement::Points(points) => points.iter().map(|point| problem.place_of(point)).collect(),
            Placement::Adaptive => earlier.iter().map(|finding| finding.place.clone()).collect(),
        };
        let on_grid = problem.placement == Placement::Grid;
        let order = if on_grid { coarse_to_fine(&problem.observation) } else { far_apart_first(&places) };
        let mut bests = earlier.into_iter().map(|finding| Some(finding.message?.best));
        let species =
            |place: &Vec<f64>| Species { best: bests.next().flatten(), ..Species::new(place.clone()) };
        let mut members: Vec<Member> = places.iter().map(species).map(|one| Member::new(one, 0, 0)).collect();
        // The early get more since more will build on them, and the last half only try their guesses.
        let count = order.len();
        let weight = |rank: usize| 1.0 / rank.max(PIONEERS) as f64;
        let spare = FIRST_PASS_SHARE * budget.saturating_sub(count as u64) as f64
            / (0..count).map(weight).sum::<f64>();
        let enough = (problem.step_cost() as usize * count.max(PIONEER_STEPS * PIONEERS)) as f64;
        for (rank, &species) in order.iter().enumerate() {
            members[species].share = 1 + (spare * weight(rank)) as u64;
            if rank < PIONEERS.max(count / 2) {
                members[species].quota = ((spare.min(enough) * weight(rank)) as u64).saturating_sub(2);
            }
        }
        let stage = match problem.placement {
            Placement::Adaptive if places.iter().flatten().all(|&x| x == 0.5) => Stage::Centre,
            Placement::Adaptive => Stage::Spreading(Spread { first: 0.5, ..Spread::default() }),
            _ => Stage::Given,
        };
        Self {
            stage,
            members,
            given: KdTree::new(if stage == Stage::Centre { Vec::new() } else { places }),
            unstarted: order.into_iter().rev().collect(),
            established: 0,
            waiting: BTreeSet::new(),
            portfolio: Portfolio::default(),
            explorations: 0,
        }
    }

    /// Goes on after it had finished. If it places species, those that searched at `held_out` places join.
    pub(crate) fn reopen(&mut self, problem: &Problem, held_out: Vec<Species>) {
        self.portfolio.reopen();
        for species in 0..self.members.len() {
            self.members[species].starved = 0;
            self.enqueue(species);
        }
        if matches!(self.stage, Stage::Spreading(_)) {
            let cost = self.members.last().and_then(|member| member.established).unwrap_or(0);
            held_out.into_iter().for_each(|species| self.adopt(problem, species, cost));
        }
    }

    /// Takes in a species whose first search is over, and counts as having had this `cost`.
    pub(super) fn adopt(&mut self, problem: &Problem, species: Species, cost: u64) {
        let announced = species.best.as_ref().map(|best| best.point.clone());
        self.members.push(Member { announced, review_due: true, ..Member::default() });
        self.absorb(problem, self.members.len() - 1, Species { turns: 1, ..species }, cost);
    }

    pub(crate) fn findings(&self) -> Vec<Finding> {
        self.members.iter().map(|member| member.finding.clone()).collect()
    }

    pub(crate) fn unseen_gain(&self) -> f64 {
        self.portfolio.unseen_gain()
    }

    pub(super) fn profile(&self) -> Option<Profile> {
        self.members.iter().find_map(|member| member.finding.message.as_ref()?.model.profile)
    }

    /// How many have started and are not yet established.
    pub(super) fn unsettled(&self) -> usize {
        self.members.len() - self.unstarted.len() - self.established
    }

    /// The most that any waiting species promises.
    pub(super) fn promise(&self) -> f64 {
        self.waiting.last().map_or(0.0, |keenest| f64::from_bits(keenest.0))
    }

    pub(crate) fn plan(&mut self, progress: &Progress) -> Option<Plan<Visit>> {
        let problem = progress.problem;
        let unstarted = self.unstarted.len() as u64;
        let free = progress.free.saturating_sub(unstarted);
        // Open turns will give back what they do not spend, and the last few could only be spent one at a time.
        let modest = MODEST_STEPS * problem.step_cost();
        let short = free < if progress.open > 0 { modest } else { 1 };
        let dregs = progress.unspent < (DREGS * modest).min(problem.budget() / DREGS_DIVISOR);
        let crowded = progress.open >= MIN_OPEN.max(self.established / SPECIES_PER_OPEN);
        (progress.free > 0 && !crowded && (unstarted > 0 || !(short || dregs))).then_some(())?;
        let (owner, operator) = self.choose(!short, progress)?;
        let fresh = self.members[owner].species.as_ref()?.turns == 0;
        // The starts at the centre look for basins of their own. So do the next under noise, where nobody explores.
        let noisy = || self.stage != Stage::Given && self.profile().is_some_and(|profile| profile.noisy);
        let deaf = fresh && owner < PIONEERS && (self.stage == Stage::Centre || noisy());
        let senders = self.nearest(owner, heard(problem), |other| !deaf && other.announced.is_some());
        let arrived = senders.into_iter().filter(|&sender| problem.delivers(progress.number, sender));
        let inbox = arrived.filter_map(|sender| self.members[sender].finding.message.clone()).collect();

        let member = &mut self.members[owner];
        let species = Species { inbox, ..member.species.take()? };
        member.review_due &= species.task.is_some() || operator.is_some();
        operator.inspect(|&operator| self.portfolio.start(operator));
        // Turns of like length keep workers evenly loaded. Averaging starts with single steps, so that it is soon
        // pooled, and then needs ever more to make a difference.
        let stencil = 2 * problem.step_cost();
        let usual = stencil.min(problem.budget() / problem.species().max(1) as u64 / TURNS_EACH);
        let usual = if species.is_noisy() { member.spent / NOISY_TURNS } else { usual };
        let left = member.established.map_or(member.quota.saturating_sub(member.spent), |_| usual);
        let length = usual.min(left).max(1);
        let overrun = stencil + if species.is_noisy() { PARTICLES as u64 } else { stencil + LONGEST_STEP };
        // Near the end of the budget, a few large allowances would leave none for other workers.
        let most = if progress.open > 0 { (free / PIONEERS as u64).max(modest) } else { u64::MAX };
        let wanted = (length + overrun).min(most);
        let allowance = wanted.min(if fresh { (free + unstarted.min(1)).min(member.share) } else { free });
        let place = species.place.clone();
        Some(Plan { owner, place, allowance, work: Visit { species, operator, length } })
    }

    /// With nothing `spare`, the rest of the budget is kept for the species that have yet to start.
    pub(super) fn choose(&mut self, spare: bool, progress: &Progress) -> Option<Choice> {
        if spare && self.promise() == f64::INFINITY {
            return self.choose_waiting();
        }
        if !self.unstarted.is_empty() {
            let pioneers = (self.members.len() / SPECIES_PER_PIONEER).clamp(MIN_PIONEERS, PIONEERS);
            let room = spare && self.unsettled() < pioneers.max(self.established);
            return self.unstarted.pop_if(|_| room || progress.open == 0).map(|next| (next, None));
        }
        match self.stage {
            Stage::Given => self.choose_among_all(false, progress),
            Stage::Centre => self.choose_at_the_centre(progress),
            Stage::Spreading(spread) => self.choose_outwards(spread, progress),
        }
    }

    /// An explorer goes first if it is `keen`, or while a rugged award may hold better basins: to refine or spread
    /// each find at once would be wasted.
    pub(super) fn choose_among_all(&mut self, keen: bool, progress: &Progress) -> Option<Choice> {
        let keen = keen || self.portfolio.is_promising();
        let explorer = if keen { self.choose_explorer(progress.problem) } else { None };
        let choice = explorer.or_else(|| self.choose_waiting());
        choice.or_else(|| (self.unsettled() == 0).then(|| self.choose_explorer(progress.problem))?)
    }

    pub(super) fn choose_waiting(&mut self) -> Option<Choice> {
        let (.., index) = self.waiting.pop_last()?;
        let member = &mut self.members[index];
        member.queued = false;
        let rough = member.species.as_ref()?.needs_polish() && !member.review_due;
        Some((index, (rough && self.portfolio.wants_polish()).then_some(Operator::Polish)))
    }

    /// While nobody has found anything, there is no end to the tries.
    pub(super) fn choose_explorer(&mut self, problem: &Problem) -> Option<Choice> {
        let hopeless = || self.members.iter().all(|member| member.announced.is_none());
        let operator =
            self.portfolio.explorer(problem).or_else(|| hopeless().then_some(Operator::Restart))?;
        (0..MIN_OPEN * PIONEERS).find_map(|_| {
            self.explorations += 1;
            let index =
                (scattered(self.explorations) as f64 / 64_f64.exp2() * self.members.len() as f64) as usize;
            let idle = self.members.get(index)?.available()?;
            (idle.task.is_none() && !idle.is_noisy()).then_some((index, Some(operator)))
        })
    }

    pub(crate) fn absorb(&mut self, problem: &Problem, owner: usize, mut species: Species, spent: u64) {
        if species.task.is_none() {
            self.portfolio.finish(std::mem::take(&mut species.report));
        }
        let member = &mut self.members[owner];
        let unsettled = member.established.is_none();
        let loss = species.loss();
        let news = member.welcome(species, spent);
        self.established += usize::from(unsettled && member.established.is_some());
        self.enqueue(owner);
        let listeners = if news { (heard(problem) / 2).min(LENDERS) } else { return };
        for listener in self.nearest(owner, listeners, |_| true) {
            self.members[listener].review_due = true;
            self.urge(listener, loss);
            self.enqueue(listener);
        }
    }

    /// A descent that lags a neighbour's `loss` may gain the difference by catching up, however little its own next
    /// step would. Otherwise it would wait behind those that are only refining.
    fn urge(&mut self, index: usize, loss: f64) {
        let member = &mut self.members[index];
        let is_descending = |species: &&mut Species| matches!(species.task, Some(Task::Descend(_)));
        let Some(species) = member.species.as_mut().filter(is_descending) else { return };
        if self.waiting.remove(&ticket(species.promise, member.spent, index)) {
            member.queued = false;
            species.promise =
                species.promise.max((species.loss() - loss).min(REVIEW_PROMISE * species.scale()));
        }
    }

    /// Lets a species wait for a turn, if it has anything to do.
    fn enqueue(&mut self, index: usize) {
        let member = &mut self.members[index];
        let Some(species) = member.available() else { return };
        let promise = match &species.task {
            _ if member.established.is_none() => f64::INFINITY,
            Some(Task::Race(_) | Task::Sweep(_) | Task::Trend(_)) => EXPLORER_PROMISE * species.scale(),
            Some(_) => species.promise,
            None if member.review_due => REVIEW_PROMISE * species.scale(),
            None if species.is_lost() && species.starts < MAX_STARTS => 0.0,
            None if species.needs_polish() && self.portfolio.wants_polish() => {
                species.promise.max(self.portfolio.polish_promise(species.scale()))
            }
            None => return,
        };
        member.queued = true;
        self.waiting.insert(ticket(promise, member.spent, index));
    }

    /// Up to `count` other species that `admit` accepts, nearest first.
    fn nearest(&self, species: usize, count: usize, admit: impl Fn(&Member) -> bool) -> Vec<usize> {
        let place = |species: usize| &self.members[species].finding.place;
        let admit = |other: usize| other != species && admit(&self.members[other]);
        let mut near = self.given.nearest(place(species), count, admit);
        near.extend((self.given.points().len()..self.members.len()).filter(|&other| admit(other)));
        near.sort_by_cached_key(|&other| squared_distance(place(species), place(other)).to_bits());
        near.truncate(count);
        near
    }
}
