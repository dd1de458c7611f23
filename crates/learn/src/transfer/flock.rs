//! Whose turn it is.
//!
//! In order of priority: coarse species that others will start from; the next species to wake; unfinished
//! work and reviews of what neighbours found, in turn; and last, excursions.

use std::collections::{BTreeSet, VecDeque};

use serde::{Deserialize, Serialize};

use super::{
    Note, SAME_BASIN, Species, Visit,
    campaign::{Campaign, Excursion},
    geometry::gap,
};
use crate::{
    Lattice, Problem, Turn,
    method::Ledger,
    neighbours::{coarse_to_fine, nearest, place},
    trials::Point,
    turn::Work,
};

/// Species that start with nobody to learn from.
const PIONEERS: usize = 8;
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
struct Member {
    /// Its place in the order of waking.
    rank: usize,
    /// `None` while it is away on a turn.
    species: Option<Species>,
    note: Option<Note>,
    /// Its best when its neighbours were last told to look. They hear it only once there is one.
    announced: Option<Point>,
    spent: u64,
    /// Whether its first descent is over, or has had its share.
    established: bool,
    queued: bool,
    review_due: bool,
    rescues: u32,
    /// The excursion that it is on, and what it had spent before.
    trip: Option<(Excursion, u64)>,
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
    waiting: VecDeque<usize>,
    rough: VecDeque<usize>,
    lagging: VecDeque<usize>,
    next_explorer: usize,
    campaign: Campaign,
    polish_pays: bool,
    found_anything: bool,
}

fn weight(rank: usize) -> f64 {
    1.0 / rank.max(PIONEERS) as f64
}

impl Flock {
    pub(crate) fn new(problem: &Problem, budget: u64) -> Self {
        let order = coarse_to_fine(&problem.observation);
        let member = |species| Member {
            rank: 0,
            species: Some(Species::new(place(&problem.observation, species))),
            note: None,
            announced: None,
            spent: 0,
            established: false,
            queued: false,
            review_due: false,
            rescues: 0,
            trip: None,
        };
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
            waiting: VecDeque::new(),
            rough: VecDeque::new(),
            lagging: VecDeque::new(),
            next_explorer: 0,
            campaign: Campaign::default(),
            polish_pays: false,
            found_anything: false,
        }
    }

    pub(crate) fn note(&self, species: usize) -> Option<&Note> {
        self.members[species].note.as_ref()
    }

    /// What a species may spend before finer ones wake: more, the more of them will build on it.
    fn quota(&self, rank: usize, dimensions: usize) -> u64 {
        let enough = 2 * (dimensions + 2) * self.order.len().max(8 * PIONEERS);
        1 + (self.share.min(enough as f64) * weight(rank)) as u64
    }

    pub(crate) fn plan(&mut self, ledger: &Ledger) -> Option<Turn> {
        let Problem { observation: lattice, response, evaluations, .. } = ledger.problem;
        let dimensions = response.len() as u64;
        // Turns of like length keep workers evenly loaded. They grow with the budget, and with the work done.
        let base = (2 * dimensions + 4).min(evaluations / 8).max(1);
        let longest_step = 4 * dimensions + 48;
        let asleep = (self.order.len() - self.awake) as u64;
        let free = ledger.free.saturating_sub(asleep);
        let crowded = ledger.open >= MIN_OPEN.max(self.established / 4);
        if crowded || (ledger.open > 0 && free < 2 * (base + longest_step) && asleep == 0) || ledger.free == 0
        {
            return None;
        }
        let (species, excursion) = self.choose(free > 0, ledger.open == 0)?;
        let member = &self.members[species];
        let length = base.max(if member.species.as_ref()?.is_noisy() { member.spent / 6 } else { 0 });
        let mut allowance = (length + longest_step).min(free);
        if member.rank == self.awake {
            self.awake += 1;
            let fair = 1 + (self.share * weight(member.rank)) as u64;
            allowance = (allowance + 1).min(fair);
        }
        let audible = |other: usize| self.members[other].announced.is_some();
        let senders = nearest(lattice, species, heard(lattice), f64::INFINITY, audible).into_iter();
        let arrived = senders.filter(|&sender| ledger.problem.delivers(ledger.number, sender));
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

    /// With nothing `spare`, the rest of the budget is one evaluation for each species that still sleeps.
    fn choose(&mut self, spare: bool, alone: bool) -> Option<(usize, Option<Excursion>)> {
        if let Some(rank) = spare.then(|| self.urgent.pop_first()).flatten() {
            return Some((self.order[rank], None));
        }
        if let Some(&next) = self.order.get(self.awake) {
            let room = self.awake - self.established < PIONEERS.max(self.established);
            return (alone || (room && spare)).then_some((next, None));
        }
        if let Some(species) = self.waiting.pop_front() {
            self.members[species].queued = false;
            return Some((species, None));
        }
        while self.campaign.wants_polish(self.polish_pays)
            && let Some(species) = self.rough.pop_front()
        {
            if self.idle(species).is_some_and(|idle| idle.rough.is_some()) {
                return Some((species, Some(Excursion::Polish)));
            }
        }
        self.choose_explorer()
    }

    fn choose_explorer(&mut self) -> Option<(usize, Option<Excursion>)> {
        while let Some(species) = self.lagging.pop_front() {
            if let Some(excursion) =
                self.exploration(species).filter(|_| self.members[species].rescues < RESCUES)
            {
                self.members[species].rescues += 1;
                return Some((species, Some(excursion)));
            }
        }
        if !self.campaign.wants_exploration() && self.found_anything {
            return None;
        }
        (0..self.order.len().min(4 * MIN_OPEN)).find_map(|_| {
            let species = self.order[self.next_explorer % self.order.len()];
            self.next_explorer += 1;
            Some((species, Some(self.exploration(species)?)))
        })
    }

    fn idle(&self, species: usize) -> Option<&Species> {
        let member = &self.members[species];
        member.species.as_ref().filter(|idle| !member.queued && idle.job.is_none() && !idle.is_noisy())
    }

    fn exploration(&self, species: usize) -> Option<Excursion> {
        Some(self.campaign.choose(self.idle(species)?.best.as_ref().map_or(1, |best| best.point.len())))
    }

    pub(crate) fn absorb(&mut self, problem: &Problem, species: usize, visit: Visit, spent: u64) {
        let quota = self.quota(self.members[species].rank, problem.response.len());
        let (member, back) = (&mut self.members[species], visit.species);
        member.spent += spent;
        member.note = back.note();
        self.found_anything |= !back.is_lost();
        let working = back.job.is_some();
        // Only at the end of the budget can a turn with work to do spend nothing.
        if spent == 0 && (working || back.is_lost()) && self.awake == self.order.len() {
            member.species = Some(back);
            member.queued = true;
            return;
        }
        if !member.established && (back.is_settled() || member.spent >= quota || spent == 0) {
            member.established = true;
            self.established += 1;
        }
        if let Some((excursion, before)) = member.trip.take_if(|_| !working) {
            self.campaign.finish(excursion, back.findings, member.spent - before);
            self.polish_pays |= excursion == Excursion::Polish && back.findings.gain > 0.0;
        }
        if !working && back.rough.is_some() {
            self.rough.push_back(species);
        }
        if !working && (back.lagging || back.is_lost()) {
            self.lagging.push_back(species);
        }
        let ready = back.is_noisy() || (member.established && (!working || member.announced.is_none()));
        let moved =
            |best: &&Point| member.announced.as_ref().is_none_or(|old| gap(old, best) > 0.5 * SAME_BASIN);
        let news = back.best.as_ref().map(|best| &best.point).filter(moved).filter(|_| ready).cloned();
        let noisy = back.is_noisy();
        member.species = Some(back);
        if !member.established {
            self.urgent.insert(member.rank);
        } else if working || member.review_due {
            member.queued = true;
            self.waiting.push_back(species);
        }
        if news.is_some() {
            member.announced = news;
            let lattice = &problem.observation;
            let listeners = nearest(lattice, species, heard(lattice) / 2, f64::INFINITY, |_| true);
            listeners.into_iter().filter(|_| !noisy).for_each(|listener| self.ask_for_review(listener));
        }
    }

    fn ask_for_review(&mut self, species: usize) {
        let member = &mut self.members[species];
        member.review_due = true;
        if member.established && member.species.is_some() && !member.queued {
            member.queued = true;
            self.waiting.push_back(species);
        }
    }
}
