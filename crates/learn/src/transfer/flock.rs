//! Whose turn it is.
//!
//! In order of priority: coarse species that others will start from; the next species to wake; unfinished
//! work and reviews of what neighbours found; and last, excursions.

use std::collections::{BTreeSet, VecDeque};

use serde::{Deserialize, Serialize};

use super::{Note, Species, Visit, campaign::Campaign, excursion::Excursion, member::Member, queue::Queue};
use crate::{
    Lattice, Problem, Turn,
    method::Ledger,
    neighbours::{coarse_to_fine, nearest, place},
    turn::Work,
};

/// The most species that start with nobody to learn from.
const PIONEERS: usize = 8;
/// How many turns may be open. It grows with the flock, as more workers can be kept busy.
const MIN_OPEN: usize = 24;
/// The part of the budget that first descents may take before every species has had its turn.
const FIRST_PASS_SHARE: f64 = 0.7;
/// How often a species explores because it lags behind its neighbours, or has found nothing.
const RESCUES: u32 = 4;

/// How many neighbours a species hears.
pub(crate) fn heard(lattice: &Lattice) -> usize {
    (2 + 7 * lattice.axes()).min(32)
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Flock {
    members: Vec<Member>,
    order: Vec<usize>,
    awake: usize,
    established: usize,
    /// What the first pass may spend, divided by the sum of the ranks' weights.
    share: f64,
    /// Ranks.
    urgent: BTreeSet<usize>,
    waiting: Queue,
    rough: VecDeque<usize>,
    lagging: VecDeque<usize>,
    next_explorer: usize,
    campaign: Campaign,

    found_anything: bool,
}

fn weight(rank: usize) -> f64 {
    1.0 / rank.max(PIONEERS) as f64
}

impl Flock {
    pub(crate) fn new(problem: &Problem, budget: u64) -> Self {
        let order = coarse_to_fine(&problem.observation);
        let species = |index| Some(Species::new(place(&problem.observation, index)));
        let member = |index| Member { species: species(index), ..Member::default() };
        let mut members: Vec<Member> = (0..order.len()).map(member).collect();
        order.iter().enumerate().for_each(|(rank, &species)| members[species].rank = rank);
        let spare = (budget - order.len() as u64) as f64;
        Self {
            share: FIRST_PASS_SHARE * spare / (0..order.len()).map(weight).sum::<f64>(),
            members,
            order,
            awake: 0,
            established: 0,
            urgent: BTreeSet::new(),
            waiting: Queue::default(),
            rough: VecDeque::new(),
            lagging: VecDeque::new(),
            next_explorer: 0,
            campaign: Campaign::new(problem),

            found_anything: false,
        }
    }

    pub(crate) fn note(&self, species: usize) -> Option<&Note> {
        self.members[species].note.as_ref()
    }

    /// The part of the first pass that falls to a rank: more, the more species will build on it.
    fn share_of(&self, rank: usize) -> u64 {
        1 + (self.share * weight(rank)) as u64
    }

    /// After how many evaluations a species must let finer ones wake. The finest half only try their guesses.
    fn quota(&self, rank: usize, dimensions: usize) -> u64 {
        let enough = ((dimensions + 2) * self.order.len().max(16 * PIONEERS)) as f64 * weight(rank);
        let is_finest = rank >= PIONEERS.max(self.order.len() / 2);
        if is_finest { 0 } else { self.share_of(rank).min(enough as u64).saturating_sub(3) }
    }

    /// When a species' turn should end, and what it may spend at most.
    fn length_and_allowance(&self, member: &Member, problem: &Problem) -> (u64, u64) {
        let dimensions = problem.response.len();
        let (stencil, noisy) =
            (2 * dimensions as u64 + 1, member.species.as_ref().is_some_and(Species::is_noisy));
        // Turns of like length keep workers evenly loaded. Averaging needs ever more to make a difference.
        let usual = (stencil + 3).min(problem.evaluations / 8).max(if noisy { member.spent / 6 } else { 0 });
        let quota_left = self.quota(member.rank, dimensions).saturating_sub(member.spent);
        let length = if member.established { usual } else { usual.min(quota_left) }.max(1);
        let longest_step = if noisy { stencil + 8 } else { 2 * stencil + 46 };
        (length, length + longest_step)
    }

    pub(crate) fn plan(&mut self, ledger: &Ledger) -> Option<Turn> {
        let (problem, lattice) = (ledger.problem, &ledger.problem.observation);
        let asleep = (self.order.len() - self.awake) as u64;
        let free = ledger.free.saturating_sub(asleep);
        // Open turns will give back what they do not spend.
        let modest = 4 * problem.response.len() as u64 + 8;
        let short = free < if ledger.open > 0 { modest } else { 1 };
        // The last few evaluations could only be spent one turn at a time.
        let dregs = ledger.unspent < (6 * modest).min(problem.budget() / 30);
        if ledger.open >= MIN_OPEN.max(self.established / 4) || ((short || dregs) && asleep == 0) {
            return None;
        }
        let (species, excursion) = self.choose(!short, ledger.open == 0)?;
        let member = &self.members[species];
        let (length, wanted) = self.length_and_allowance(member, problem);
        // Near the end of the budget, a few large allowances would leave none for other workers.
        let wanted = if ledger.open > 0 { wanted.min((free / 8).max(modest)) } else { wanted };
        let waking = member.rank == self.awake;
        let allowance =
            if waking { wanted.min(free + 1).min(self.share_of(member.rank)) } else { wanted.min(free) };
        self.awake += usize::from(waking);
        let audible = |other: usize| self.members[other].announced.is_some();
        let senders = nearest(lattice, species, heard(lattice), f64::INFINITY, audible).into_iter();
        let arrived = senders.filter(|&sender| problem.delivers(ledger.number, sender));
        let notes = arrived.filter_map(|sender| self.note(sender).cloned()).collect();
        let member = &mut self.members[species];
        let traveller = member.species.take()?;
        member.review_due &= traveller.job.is_some() || excursion.is_some();
        if let Some(excursion) = excursion {
            member.trip = Some((excursion, member.spent));
            self.campaign.start(excursion);
        }
        let visit = Visit { species: traveller, excursion, notes, length };
        Some(ledger.turn(species, allowance, Work::Visit(Box::new(visit))))
    }

    /// With nothing `spare`, the rest of the budget is kept for the species that still sleep.
    fn choose(&mut self, spare: bool, alone: bool) -> Option<(usize, Option<Excursion>)> {
        if let Some(rank) = spare.then(|| self.urgent.pop_first()).flatten() {
            return Some((self.order[rank], None));
        }
        if let Some(&next) = self.order.get(self.awake) {
            let pioneers = (self.order.len() / 5).clamp(3, PIONEERS);
            let room = self.awake - self.established < pioneers.max(self.established);
            return (alone || (room && spare)).then_some((next, None));
        }
        let polished = self.rough.is_empty() || !self.campaign.wants_polish();
        if let Some(explorer) =
            (polished && self.campaign.is_on_a_roll()).then(|| self.choose_explorer()).flatten()
        {
            return Some(explorer);
        }
        if self.campaign.prefers_polish(self.waiting.best_promise())
            && let Some(polisher) = self.choose_polisher()
        {
            return Some(polisher);
        }
        if let Some(species) = self.waiting.pop() {
            self.members[species].queued = false;
            return Some((species, None));
        }
        self.choose_polisher().or_else(|| self.choose_explorer())
    }

    fn choose_polisher(&mut self) -> Option<(usize, Option<Excursion>)> {
        while self.campaign.wants_polish()
            && let Some(species) = self.rough.pop_front()
        {
            if self.members[species].idle().is_some_and(|idle| idle.rough.is_some()) {
                return Some((species, Some(Excursion::Polish)));
            }
        }
        None
    }

    fn choose_explorer(&mut self) -> Option<(usize, Option<Excursion>)> {
        if self.campaign.is_polishing() {
            return None;
        }
        while let Some(species) = self.lagging.pop_front() {
            let member = &mut self.members[species];
            if member.idle().is_some() && member.rescues < RESCUES {
                member.rescues += 1;
                return Some((species, Some(self.campaign.choose_rescue(member.rescues))));
            }
        }
        if !self.campaign.wants_exploration() && self.found_anything {
            return None;
        }
        (0..self.order.len().min(4 * MIN_OPEN)).find_map(|_| {
            let species = self.order[self.next_explorer % self.order.len()];
            self.next_explorer += 1;
            self.members[species].idle().map(|_| (species, Some(self.campaign.choose())))
        })
    }

    pub(crate) fn absorb(&mut self, problem: &Problem, species: usize, visit: Visit, spent: u64) {
        let quota = self.quota(self.members[species].rank, problem.response.len());
        let (member, mut back) = (&mut self.members[species], visit.species);
        let working = back.job.is_some();
        member.spent += spent;
        member.note = back.note();
        member.starved = if spent == 0 && (working || back.is_lost()) { member.starved + 1 } else { 0 };
        // A species that starves again and again has met the end of the budget, and is given no more turns.
        member.queued = member.starved > 2;
        self.found_anything |= !back.is_lost();
        if !member.established && (back.is_settled() || member.spent >= quota || spent == 0) {
            member.established = true;
            self.established += 1;
        }
        // After an excursion it takes stock again, which costs nothing if there is nothing new.
        member.review_due |= member.trip.is_some();
        self.campaign.hear(back.findings, member.trip.map(|trip| trip.0));
        if !working {
            let findings = std::mem::take(&mut back.findings);
            match member.trip.take() {
                Some((excursion, before)) => self.campaign.finish(excursion, findings, member.spent - before),
                None if findings.rugged => self.campaign.note_ridge(),
                None => {}
            }
            self.rough.extend(back.rough.map(|_| species));
            self.lagging.extend((back.memory.lagging || back.is_lost()).then_some(species));
        }
        member.species = Some(back);
        let news = member.announce();
        if !member.established {
            self.urgent.insert(member.rank);
        } else if working || member.review_due {
            self.enqueue(species);
        }
        if news {
            let lattice = &problem.observation;
            for listener in nearest(lattice, species, heard(lattice) / 2, f64::INFINITY, |_| true) {
                self.members[listener].review_due = true;
                self.enqueue(listener);
            }
        }
    }

    fn enqueue(&mut self, species: usize) {
        let member = &mut self.members[species];
        if let Some(idle) = member.species.as_ref().filter(|_| member.established && !member.queued) {
            member.queued = true;
            self.waiting.push(species, idle.promise());
        }
    }
}
