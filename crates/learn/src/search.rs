//! The whole job as a state machine: search, fit the network, then check it on new observations.
//!
//! Turns may finish in any order, but they are taken in strictly by number, and new ones are planned only
//! then. The result therefore depends on the problem alone, and not on who ran what when.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use crate::{
    Award, AwardError, Error, InvalidSetting, Network, Problem, Regret, Turn,
    check::Checks,
    method::{Ledger, Planner},
    trials::Tally,
    turn::Work,
};

/// The most turns that are open at once.
const MAX_OPEN: usize = 4096;

/// A search can be stored at any moment. Its open turns are then simply run again.
#[derive(Serialize, Deserialize)]
pub struct Search {
    problem: Problem,
    planner: Planner,
    checks: Checks,
    stage: Stage,
    open: VecDeque<Slot>,
    absorbed: u64,
    tally: Tally,
    promised: u64,
}

#[derive(Serialize, Deserialize)]
enum Stage {
    Searching,
    Fitting,
    Checking(Network),
    Barren,
}

#[derive(Serialize, Deserialize)]
struct Slot {
    turn: Turn,
    done: bool,
}

/// An observation and, if any could be evaluated, the best response found there with its award.
#[derive(Clone, Debug, PartialEq)]
pub struct Sample {
    pub observation: Vec<f64>,
    pub best: Option<(Vec<f64>, f64)>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Learnt {
    pub samples: Vec<Sample>,
    pub network: Network,
    /// `None` if the budget was too small to measure it.
    pub regret: Option<Regret>,
    /// All of them, including those that measured the regret.
    pub evaluations: u64,
    /// Evaluations that gave no number.
    pub failed: u64,
}

impl Search {
    pub fn new(problem: Problem) -> Result<Self, InvalidSetting> {
        problem.check()?;
        let checks = Checks::new(&problem);
        let mut search = Self {
            planner: Planner::new(&problem, problem.budget() - checks.reserve()),
            problem,
            checks,
            stage: Stage::Searching,
            open: VecDeque::new(),
            absorbed: 0,
            tally: Tally::default(),
            promised: 0,
        };
        search.plan();
        Ok(search)
    }

    pub fn problem(&self) -> &Problem {
        &self.problem
    }

    /// The evaluations of every finished turn.
    pub fn evaluations(&self) -> u64 {
        self.tally.spent + self.open.iter().map(|slot| slot.turn.tally.spent).sum::<u64>()
    }

    /// Whether the samples can still change.
    pub fn is_searching(&self) -> bool {
        matches!(self.stage, Stage::Searching)
    }

    pub fn is_finished(&self) -> bool {
        self.open.is_empty() && !matches!(self.stage, Stage::Fitting)
    }

    /// The turns that can be run now, from number `first` on.
    pub fn turns(&self, first: u64) -> impl Iterator<Item = &Turn> {
        let passed = (first.saturating_sub(self.absorbed) as usize).min(self.open.len());
        self.open.range(passed..).filter(|slot| !slot.done).map(|slot| &slot.turn)
    }

    /// Takes a turn that was run elsewhere. Refuses, with no change, one that is not open or not plausible.
    #[must_use]
    pub fn complete(&mut self, turn: Turn) -> bool {
        let slot = turn.number.checked_sub(self.absorbed).and_then(|index| self.open.get_mut(index as usize));
        let Some(slot) = slot.filter(|slot| !slot.done && turn.answers(&slot.turn, &self.problem)) else {
            return false;
        };
        *slot = Slot { turn, done: true };
        self.absorb();
        self.fit();
        true
    }

    /// Runs the next turn here, or fits the network. Gives `false` once there is nothing left to do.
    /// After an error the search is spoilt; to survive one, run copies of [`Self::turns`] instead.
    pub fn step(&mut self, award: &mut dyn Award) -> Result<bool, AwardError> {
        if let Some(slot) = self.open.front_mut() {
            slot.turn.run(&self.problem, award)?;
            slot.done = true;
            self.absorb();
        } else {
            self.fit();
        }
        Ok(!self.is_finished())
    }

    pub fn samples(&self) -> Vec<Sample> {
        let Problem { observation, response, .. } = &self.problem;
        let sample = |species| Sample {
            observation: observation.observation(&observation.fractions(species)),
            best: self.planner.best(species).map(|best| {
                (response.iter().zip(&best.point).map(|(bounds, &x)| bounds.at(x)).collect(), 0.0 - best.loss)
            }),
        };
        (0..self.problem.species()).map(sample).collect()
    }

    /// The result of a finished search.
    pub fn learnt(&self) -> Result<Learnt, Error> {
        let Stage::Checking(network) = &self.stage else { return Err(Error::NothingEvaluated) };
        Ok(Learnt {
            samples: self.samples(),
            network: network.clone(),
            regret: self.checks.regret(),
            evaluations: self.tally.spent,
            failed: self.tally.failed,
        })
    }

    fn absorb(&mut self) {
        while let Some(Slot { turn, .. }) = self.open.pop_front_if(|slot| slot.done) {
            self.absorbed += 1;
            self.promised -= turn.allowance;
            self.tally.spent += turn.tally.spent;
            self.tally.failed += turn.tally.failed;
            match &turn.work {
                Work::Check(check) => self.checks.absorb(check),
                _ => self.planner.absorb(&self.problem, turn),
            }
            self.plan();
        }
    }

    fn plan(&mut self) {
        let budget = self.problem.budget() - self.checks.reserve();
        while self.open.len() < MAX_OPEN {
            let ledger = Ledger {
                problem: &self.problem,
                number: self.absorbed + self.open.len() as u64,
                unspent: budget.saturating_sub(self.tally.spent),
                free: budget.saturating_sub(self.tally.spent + self.promised),
                open: self.open.len(),
            };
            let turn = match &self.stage {
                Stage::Searching => self.planner.plan(&ledger),
                Stage::Checking(network) => self.checks.plan(&ledger, &self.planner, network),
                Stage::Fitting | Stage::Barren => None,
            };
            let Some(turn) = turn else { break };
            self.promised += turn.allowance;
            self.open.push_back(Slot { turn, done: false });
        }
        if self.open.is_empty() && self.is_searching() {
            self.stage = Stage::Fitting;
        }
    }

    fn fit(&mut self) {
        if matches!(self.stage, Stage::Fitting) {
            let Problem { observation, response, network, .. } = &self.problem;
            let responses: Vec<_> = self.samples().into_iter().map(|sample| Some(sample.best?.0)).collect();
            self.stage = Network::fit(observation, response, &responses, *network)
                .map_or(Stage::Barren, Stage::Checking);
            self.plan();
        }
    }
}
