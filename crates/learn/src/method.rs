//! What the search asks of a method: plan the next turn, take in a finished one, say what each species found.

use serde::{Deserialize, Serialize};

use crate::{
    Method, Problem,
    paper::{Joint, MultiSpecies},
    progress::{Plan, Progress},
    transfer::{Finding, Scheduler, Species},
    turn::{Turn, Work},
};

#[derive(Serialize, Deserialize)]
pub(crate) enum Planner {
    Transfer(Box<Scheduler>),
    MultiSpecies(MultiSpecies),
    Joint(Joint),
}

impl Planner {
    /// The species keep the bests of any `earlier` findings.
    pub(crate) fn new(problem: &Problem, budget: u64, earlier: Vec<Finding>) -> Self {
        let bests = || earlier.iter().map(|finding| Some(&finding.message.as_ref()?.best));
        match problem.method {
            Method::Transfer => Self::Transfer(Box::new(Scheduler::new(problem, budget, earlier))),
            Method::MsPso => Self::MultiSpecies(MultiSpecies::new(problem, budget, bests())),
            Method::Pso | Method::MoPso => Self::Joint(Joint::new(problem, budget, bests())),
        }
    }

    /// `None` means that it waits for an open turn or, if there is none, that it has finished.
    pub(crate) fn plan(&mut self, progress: &Progress) -> Option<Plan<Work>> {
        let visit = |visit| Work::Visit(Box::new(visit));
        match self {
            Self::Transfer(scheduler) => Some(scheduler.plan(progress)?.map(visit)),
            Self::MultiSpecies(swarms) => Some(swarms.plan(progress)?.map(Work::Fly)),
            Self::Joint(swarm) => Some(swarm.plan(progress)?.map(Work::Evaluate)),
        }
    }

    pub(crate) fn absorb(&mut self, problem: &Problem, turn: Turn) {
        let spent = turn.evaluations();
        match (self, turn.work) {
            (Self::Transfer(scheduler), Work::Visit(visit)) => {
                scheduler.absorb(problem, turn.owner, visit.species, spent)
            }
            (Self::MultiSpecies(swarms), Work::Fly(generation)) => swarms.absorb(turn.owner, generation),
            (Self::Joint(swarm), Work::Evaluate(losses)) => swarm.absorb(turn.owner, losses),
            _ => unreachable!("a method gets back the kind of turn that it planned"),
        }
    }

    /// Goes on after it had finished, with `unspent` evaluations and what the checks found.
    pub(crate) fn reopen(&mut self, problem: &Problem, unspent: u64, held_out: Vec<Species>) {
        match self {
            Self::Transfer(scheduler) => scheduler.reopen(problem, held_out),
            Self::MultiSpecies(swarms) => swarms.reopen(unspent),
            Self::Joint(swarm) => swarm.reopen(problem, unspent),
        }
    }

    /// One for each species.
    pub(crate) fn findings(&self, problem: &Problem) -> Vec<Finding> {
        let on_grid = |best: &dyn Fn(usize) -> _, converged: bool| {
            let finding =
                |species| Finding::plain(problem.observation.fractions(species), best(species), converged);
            (0..problem.species()).map(finding).collect()
        };
        match self {
            Self::Transfer(scheduler) => scheduler.findings(),
            Self::MultiSpecies(swarms) => on_grid(&|species| swarms.best(species), swarms.has_converged()),
            Self::Joint(swarm) => on_grid(&|species| swarm.best(species), swarm.has_converged()),
        }
    }

    /// How much lower the loss may be in a basin that no species found.
    pub(crate) fn unseen_gain(&self) -> f64 {
        if let Self::Transfer(scheduler) = self { scheduler.unseen_gain() } else { 0.0 }
    }
}
