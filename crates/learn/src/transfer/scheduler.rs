//! Whose turn it is.
//!
//! In order of priority: species that others will start from; the next species to start; unfinished work and
//! reviews of what neighbours found; and last, the operators.

use std::collections::{BTreeSet, VecDeque};

use peakflock_response::KdTree;
use serde::{Deserialize, Serialize};

use super::{
    growth::Growth,
    message::Finding,
    population::{Member, Population, heard},
    portfolio::Portfolio,
    queue::Queue,
    species::Species,
    task::{Corrector, Operator, Report},
    visit::Visit,
};
use crate::{
    neighbours::{coarse_to_fine, far_apart_first},
    problem::{Placement, Problem},
    progress::{Plan, Progress},
    tuning::{FIRST_PASS_SHARE, MIN_OPEN, PIONEERS},
};

/// How often a species that has found nothing scatters its particles again.
const RESCUES: u32 = 4;

/// A species, and the operator that it is to start.
type Choice = (usize, Option<Operator>);

#[derive(Serialize, Deserialize)]
pub(crate) struct Scheduler {
    population: Population,
    portfolio: Portfolio,
    /// Set if the method places species.
    growth: Option<Growth>,
    /// What the first pass over the given places may spend, divided by the sum of the ranks' weights.
    share: f64,
    /// The ranks of those whose first search is under way.
    urgent: BTreeSet<usize>,
    waiting: Queue,
    rough: VecDeque<usize>,
    /// Those that have found nothing.
    lost: VecDeque<usize>,
    next_explorer: usize,
    found_anything: bool,
}

fn weight(rank: usize) -> f64 {
    1.0 / rank.max(PIONEERS) as f64
}

impl Scheduler {
    /// Species at their given places, or else at those of the `earlier` findings, whose bests they keep.
    pub(crate) fn new(problem: &Problem, budget: u64, earlier: Vec<Finding>) -> Self {
        let places: Vec<Vec<f64>> = match &problem.placement {
            Placement::Grid => {
                (0..problem.species()).map(|point| problem.observation.fractions(point)).collect()
            }
            Placement::Points(points) => points.iter().map(|point| problem.place_of(point)).collect(),
            Placement::Adaptive => earlier.iter().map(|finding| finding.place.clone()).collect(),
        };
        let on_grid = problem.placement == Placement::Grid;
        let order = if on_grid { coarse_to_fine(&problem.observation) } else { far_apart_first(&places) };
        let mut bests = earlier.into_iter().map(|finding| Some(finding.message?.best));
        let member = |place: &Vec<f64>| {
            Member::new(0, Species { best: bests.next().flatten(), ..Species::new(place.clone()) })
        };
        let mut members: Vec<Member> = places.iter().map(member).collect();
        order.iter().enumerate().for_each(|(rank, &species)| members[species].rank = rank);
        let spare = budget.saturating_sub(order.len() as u64) as f64;
        Self {
            share: FIRST_PASS_SHARE * spare / (0..order.len().max(1)).map(weight).sum::<f64>(),
            population: Population { members, given: KdTree::new(places), order, started: 0, established: 0 },
            portfolio: Portfolio::new(problem),
            growth: (problem.placement == Placement::Adaptive).then(|| Growth::new(Corrector::TrustRegion)),
            urgent: BTreeSet::new(),
            waiting: Queue::default(),
            rough: VecDeque::new(),
            lost: VecDeque::new(),
            next_explorer: 0,
            found_anything: false,
        }
    }

    /// Goes on from the species at the centre, whose neighbours are expected to `cost` this much each.
    pub(super) fn around(
        problem: &Problem,
        centre: Species,
        cost: u64,
        portfolio: Portfolio,
        corrector: Corrector,
    ) -> Self {
        let mut scheduler =
            Self { portfolio, growth: Some(Growth::new(corrector)), ..Self::new(problem, 0, Vec::new()) };
        scheduler.adopt(problem, centre, cost);
        scheduler
    }

    fn adopt(&mut self, problem: &Problem, species: Species, cost: u64) {
        let index = self.population.add(Species::new(species.place.clone()));
        self.population.members[index].established = Some(cost);
        self.population.started += 1;
        self.population.established += 1;
        self.absorb(problem, index, Species { report: Report::default(), ..species }, 1);
    }

    /// Goes on after it had finished. If it places species, those that searched at `held_out` places join.
    pub(crate) fn reopen(&mut self, problem: &Problem, held_out: Vec<Species>) {
        self.portfolio.reopen(problem);
        for species in 0..self.population.members.len() {
            let member = &mut self.population.members[species];
            if std::mem::take(&mut member.starved) > 2 {
                member.queued = false;
                self.enqueue(species);
            }
            self.rough
                .extend(self.population.members[species].idle().and_then(|idle| idle.rough).map(|_| species));
        }
        if self.growth.is_some() && self.population.unstarted() == 0 {
            let cost = self.population.members.last().and_then(|member| member.established).unwrap_or(0);
            held_out.into_iter().for_each(|species| self.adopt(problem, species, cost));
        }
    }

    pub(crate) fn findings(&self) -> Vec<Finding> {
        self.population.members.iter().map(|member| member.finding.clone()).collect()
    }

    pub(crate) fn unseen_gain(&self) -> f64 {
        self.portfolio.unseen_gain()
    }

    /// The most for a species' first turn, and after how many evaluations it must let later ones start. Of
    /// given places, the early get more since more will build on them, and the last half only try their guesses.
    fn share_and_quota(&self, rank: usize, problem: &Problem) -> (u64, u64) {
        let given = self.population.given.points().len();
        if let Some(growth) = self.growth.as_ref().filter(|_| rank >= given) {
            return (growth.quota.max(1), growth.quota);
        }
        let share = 1 + (self.share * weight(rank)) as u64;
        let enough = (problem.step_cost() as usize * given.max(16 * PIONEERS)) as f64 * weight(rank);
        (share, if rank >= PIONEERS.max(given / 2) { 0 } else { share.min(enough as u64).saturating_sub(3) })
    }

    /// When a species' turn should end, and what it may spend at most.
    fn length_and_allowance(&self, member: &Member, problem: &Problem) -> (u64, u64) {
        let stencil = 2 * problem.response.len() as u64 + 1;
        let noisy = member.species.as_ref().is_some_and(Species::is_noisy);
        let each = problem.budget() / problem.species().max(1) as u64;
        // Turns of like length keep workers evenly loaded. Averaging needs ever more to make a difference.
        let usual = (stencil + 3).min(each / 8).max(if noisy { member.spent / 6 } else { 0 });
        let quota_left = self.share_and_quota(member.rank, problem).1.saturating_sub(member.spent);
        let length = if member.established.is_some() { usual } else { usual.min(quota_left) }.max(1);
        (length, length + if noisy { stencil + 8 } else { 2 * stencil + 46 })
    }

    pub(crate) fn plan(&mut self, progress: &Progress) -> Option<Plan<Visit>> {
        let problem = progress.problem;
        if progress.free == 0 || progress.open >= MIN_OPEN.max(self.population.established / 4) {
            return None;
        }
        if let Some(growth) =
            self.growth.as_mut().filter(|_| self.population.unstarted() == 0 && self.urgent.is_empty())
        {
            let polishing = !self.rough.is_empty() && self.portfolio.wants_polish();
            let promise = self.waiting.best_promise().max(if polishing {
                0.3 * self.portfolio.polish_gain
            } else {
                0.0
            });
            growth
                .next(&self.population, &self.portfolio, promise, progress)
                .map(|species| self.population.add(species));
        }
        let unstarted = self.population.unstarted() as u64;
        let free = progress.free.saturating_sub(unstarted);
        // Open turns will give back what they do not spend.
        let modest = 4 * problem.step_cost();
        let short = free < if progress.open > 0 { modest } else { 1 };
        // The last few evaluations could only be spent one turn at a time.
        let dregs = progress.unspent < (6 * modest).min(problem.budget() / 30);
        if (short || dregs) && unstarted == 0 {
            return None;
        }
        let (owner, operator) = self.choose(!short, progress.open == 0)?;
        let member = &self.population.members[owner];
        let (length, wanted) = self.length_and_allowance(member, problem);
        // Near the end of the budget, a few large allowances would leave none for other workers.
        let wanted = if progress.open > 0 { wanted.min((free / 8).max(modest)) } else { wanted };
        let starts = member.rank == self.population.started;
        let allowance = wanted.min(if starts {
            (free + 1).min(self.share_and_quota(member.rank, problem).0)
        } else {
            free
        });
        // Under noise nobody explores, so the first placed species look for basins of their own.
        let central = self.population.members[0].finding.message.as_ref().filter(|_| self.growth.is_some());
        let deaf = starts && owner < PIONEERS && central.is_some_and(|message| message.is_noisy());
        let senders =
            self.population.nearest(owner, heard(problem), |other| !deaf && other.announced.is_some());
        let arrived = senders.into_iter().filter(|&sender| problem.delivers(progress.number, sender));
        let messages =
            arrived.filter_map(|sender| self.population.members[sender].finding.message.clone()).collect();

        self.population.started += usize::from(starts);
        let member = &mut self.population.members[owner];
        let species = member.species.take()?;
        member.review_due &= species.task.is_some() || operator.is_some();
        if let Some(operator) = operator {
            member.operator = Some((operator, member.spent));
            self.portfolio.start(operator);
        }
        Some(Plan {
            owner,
            place: species.place.clone(),
            allowance,
            work: Visit { species, operator, messages, length },
        })
    }

    /// With nothing `spare`, the rest of the budget is kept for the species that have yet to start.
    fn choose(&mut self, spare: bool, alone: bool) -> Option<Choice> {
        let Population { members, order, started, established, given } = &self.population;
        if let Some(rank) = spare.then(|| self.urgent.pop_first()).flatten() {
            let polish = members[order[rank]].idle().is_some_and(|idle| idle.rough.is_some());
            return Some((order[rank], polish.then_some(Operator::Polish)));
        }
        if let Some(&next) = order.get(*started) {
            let pioneers = (order.len() / 5).clamp(3, PIONEERS);
            let room = *started >= given.points().len() || started - established < pioneers.max(*established);
            return (alone || (room && spare)).then_some((next, None));
        }
        if !alone && self.growth.as_ref().is_some_and(|growth| growth.covering) {
            return None;
        }
        let polished = self.rough.is_empty() || !self.portfolio.wants_polish();
        let keen = self.growth.as_ref().is_some_and(|growth| growth.exploring);
        if (keen || (polished && self.portfolio.keeps_gaining()))
            && let Some(explorer) = self.choose_explorer()
        {
            return Some(explorer);
        }
        if self.portfolio.prefers_polish(self.waiting.best_promise())
            && let Some(polisher) = self.choose_polisher()
        {
            return Some(polisher);
        }
        if let Some(species) = self.waiting.pop() {
            self.population.members[species].queued = false;
            return Some((species, None));
        }
        self.choose_polisher().or_else(|| self.choose_explorer())
    }

    fn choose_polisher(&mut self) -> Option<Choice> {
        while self.portfolio.wants_polish()
            && let Some(species) = self.rough.pop_front()
        {
            if self.population.members[species].idle().is_some_and(|idle| idle.rough.is_some()) {
                return Some((species, Some(Operator::Polish)));
            }
        }
        None
    }

    fn choose_explorer(&mut self) -> Option<Choice> {
        let Population { members, order, established, .. } = &self.population;
        if let Some(species) =
            std::iter::from_fn(|| self.lost.pop_front()).find(|&lost| members[lost].idle().is_some())
        {
            return Some((species, None));
        }
        let busy = self.growth.as_ref().is_some_and(|growth| !growth.exploring && *established < order.len());
        if busy || (!self.portfolio.wants_exploration() && self.found_anything) {
            return None;
        }
        (0..order.len().min(4 * MIN_OPEN)).find_map(|_| {
            let turn = self.next_explorer % order.len();
            self.next_explorer += 1;
            // The centre has been explored, so placed species take their turns from the outside in.
            let species = order[if self.growth.is_some() { order.len() - 1 - turn } else { turn }];
            members[species].idle().map(|_| (species, Some(self.portfolio.choose())))
        })
    }

    pub(crate) fn absorb(&mut self, problem: &Problem, owner: usize, mut species: Species, spent: u64) {
        let quota = self.share_and_quota(self.population.members[owner].rank, problem).1;
        let member = &mut self.population.members[owner];
        let working = species.task.is_some();
        let finding = species.finding();
        member.spent += spent;
        member.starved = if spent == 0 && (working || species.is_lost()) { member.starved + 1 } else { 0 };
        // A species that starves again and again has met the end of the budget, and is given no more turns.
        member.queued = member.starved > 2;
        self.found_anything |= !species.is_lost();
        if member.established.is_none()
            && (member.has_settled(&species, &finding) || member.spent >= quota || spent == 0)
        {
            member.established = Some(member.spent);
            self.population.established += 1;
        }
        if !working {
            let (operator, before) = member.operator.take().unzip();
            self.portfolio.finish(
                operator,
                std::mem::take(&mut species.report),
                member.spent - before.unwrap_or(0),
            );
            self.rough.extend(species.rough.map(|_| owner));
            self.lost.extend((species.is_lost() && species.starts <= RESCUES).then_some(owner));
        }
        member.finding = finding;
        member.species = Some(species);
        let news = member.announce();
        if member.established.is_none() {
            self.urgent.insert(member.rank);
        } else if working || member.review_due {
            self.enqueue(owner);
        }
        if news {
            for listener in self.population.nearest(owner, (heard(problem) / 2).min(8), |_| true) {
                self.population.members[listener].review_due = true;
                self.enqueue(listener);
            }
        }
    }

    fn enqueue(&mut self, species: usize) {
        let member = &mut self.population.members[species];
        if let Some(idle) = member.species.as_ref().filter(|_| member.established.is_some() && !member.queued)
        {
            member.queued = true;
            self.waiting.push(species, idle.promise());
        }
    }
}
