//! What the search asks of a method: plan the next turn, take in a finished one, name each species' best.

use serde::{Deserialize, Serialize};

use crate::{
    Method, Problem,
    paper::{Joint, MultiSpecies},
    transfer::{Flock, Note},
    trials::Trial,
    turn::{Turn, Work},
};

/// Where the search stands when it asks for a turn.
pub(crate) struct Ledger<'a> {
    pub(crate) problem: &'a Problem,
    /// The number that the turn will have.
    pub(crate) number: u64,
    /// Evaluations that are not yet spent, and those of them that are not promised either.
    pub(crate) unspent: u64,
    pub(crate) free: u64,
    /// Turns that are planned and not yet taken in.
    pub(crate) open: usize,
}

impl Ledger<'_> {
    pub(crate) fn turn(&self, species: usize, allowance: u64, work: Work) -> Turn {
        Turn { number: self.number, species, allowance, tally: Default::default(), work }
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) enum Planner {
    Transfer(Box<Flock>),
    MultiSpecies(MultiSpecies),
    Joint(Joint),
}

impl Planner {
    pub(crate) fn new(problem: &Problem, budget: u64) -> Self {
        match problem.method {
            Method::Transfer => Self::Transfer(Box::new(Flock::new(problem, budget))),
            Method::MsPso => Self::MultiSpecies(MultiSpecies::new(problem, budget)),
            Method::Pso | Method::MoPso => Self::Joint(Joint::new(problem, budget)),
        }
    }

    /// `None` means that it waits for an open turn or, if there is none, that it has finished.
    pub(crate) fn plan(&mut self, ledger: &Ledger) -> Option<Turn> {
        match self {
            Self::Transfer(flock) => flock.plan(ledger),
            Self::MultiSpecies(swarms) => swarms.plan(ledger),
            Self::Joint(swarm) => swarm.plan(ledger),
        }
    }

    pub(crate) fn absorb(&mut self, problem: &Problem, turn: Turn) {
        match (self, turn.work) {
            (Self::Transfer(flock), Work::Visit(visit)) => {
                flock.absorb(problem, turn.species, *visit, turn.tally.spent)
            }
            (Self::MultiSpecies(swarms), Work::Fly(flight)) => swarms.absorb(turn.species, flight),
            (Self::Joint(swarm), Work::Evaluate(losses)) => swarm.absorb(turn.species, losses),
            _ => unreachable!("a method gets back the kind of turn that it planned"),
        }
    }

    pub(crate) fn best(&self, species: usize) -> Option<Trial> {
        match self {
            Self::Transfer(flock) => flock.note(species).map(|note| note.best.clone()),
            Self::MultiSpecies(swarms) => swarms.best(species),
            Self::Joint(swarm) => swarm.best(species),
        }
    }

    pub(crate) fn note(&self, problem: &Problem, species: usize) -> Option<Note> {
        match self {
            Self::Transfer(flock) => flock.note(species).cloned(),
            _ => Some(Note::plain(
                crate::neighbours::place(&problem.observation, species),
                self.best(species)?,
            )),
        }
    }
}
