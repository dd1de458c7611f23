//! The whole job as a state machine. A round is a search, and then a validation of the function that it gives.
//! If the method places the species and budget is left, a further round repairs what the validation found.

use std::sync::Arc;

use peakflock_core::InvalidSetting;
use serde::{Deserialize, Serialize};

use crate::{
    award::{Award, AwardError},
    error::Error,
    held_out::{Lean, Regret, Validation, reserve},
    method::Planner,
    objective::{Evaluations, FAILED, Solution},
    open_turns::{OpenTurns, Slot},
    outcome::{Learnt, Sample},
    problem::{Method, Placement, Problem},
    scaling::Scaling,
    transfer::Finding,
    tuning::{FIRST_ROUND_SHARE, MANY_SPECIES, NEGLIGIBLE, PIONEERS, STEPS_FOR_A_REPAIR, STEPS_PER_CHECK},
    turn::{Turn, Work},
};

/// The most turns that are open at once.
const MAX_OPEN: usize = 4096;

/// A search can be stored at any moment. Its open turns are then simply run again.
#[derive(Serialize, Deserialize)]
pub struct Search {
    problem: Problem,
    scaling: Arc<Scaling>,
    planner: Planner,
    stage: Stage,
    turns: OpenTurns,
    /// The budget that this round began with, and whether it leaves a part of that for a repair.
    round_budget: u64,
    repair_follows: bool,
    /// Whether some best lies beside a cliff.
    constrained: bool,
    /// The widest gap between two losses of one early turn, which is what a failed response counts as.
    failure_cost: f64,
    lean: Lean,
    /// After how many evaluations the species' findings are next reviewed.
    next_review: u64,
    #[serde(skip)]
    log: Option<Vec<Evaluations>>,
}

#[derive(Serialize, Deserialize)]
enum Stage {
    Searching,
    /// Waits for the open turns, and then starts again with this scaling.
    Rescaling(Scaling),
    /// Without a validation, the first step has yet to be planned.
    Validating(Option<Validation>),
    /// Without a validation, nothing could be evaluated.
    Finished(Option<Validation>),
}

impl Search {
    pub fn new(problem: Problem) -> Result<Self, InvalidSetting> {
        Self::from_samples(problem, Vec::new(), 0, 0)
    }

    /// Starts from the `samples` of an earlier search, which took `spent` evaluations.
    pub(crate) fn from_samples(
        problem: Problem,
        samples: Vec<Sample>,
        spent: u64,
        failed: u64,
    ) -> Result<Self, InvalidSetting> {
        problem.check()?;
        let roomy = problem.budget() - reserve(&problem, false) > STEPS_FOR_A_REPAIR * problem.step_cost();
        let repair_follows = roomy && problem.placement == Placement::Adaptive;
        let scaling = Scaling::new(&problem);
        let unspent = limit(&problem, false, repair_follows).saturating_sub(spent);
        let mut search = Self {
            planner: Planner::new(&problem, unspent, findings(&problem, &scaling, samples)),
            scaling: Arc::new(scaling),
            stage: Stage::Searching,
            turns: OpenTurns::default(),
            round_budget: problem.budget(),
            repair_follows,
            constrained: false,
            failure_cost: 0.0,
            lean: Lean::default(),
            next_review: spent + STEPS_PER_CHECK[1] * problem.step_cost(),
            log: None,
            problem,
        };
        search.turns.spent = spent;
        search.turns.failed = failed;
        search.plan();
        if spent > 0 {
            search.advance();
        }
        Ok(search)
    }

    pub fn problem(&self) -> &Problem {
        &self.problem
    }

    /// Goes on with `problem`, if that is this search's own but for a budget that is no smaller. With a larger
    /// one, a finished search has more to do. Gives `false`, with no change, for any other problem.
    #[must_use]
    pub fn extend(&mut self, problem: &Problem) -> bool {
        let alike =
            Problem { budget: problem.budget, evaluations: problem.evaluations, ..self.problem.clone() };
        let extends = problem.continues(&self.problem)
            && alike.budget() >= self.problem.budget()
            && alike.check().is_ok();
        if extends {
            self.problem = alike;
            if let Stage::Finished(validation) = &mut self.stage {
                let validation = validation.take();
                self.end_round(validation);
                self.advance();
            }
        }
        extends
    }

    /// The evaluations of every finished turn.
    pub fn evaluations(&self) -> u64 {
        self.turns.evaluations()
    }

    /// The evaluations that were taken in since the last call, in an order that depends on the problem alone.
    /// The first call starts the keeping of them.
    pub fn take_log(&mut self) -> Vec<Evaluations> {
        self.log.replace(Vec::new()).unwrap_or_default()
    }

    /// Whether the species are at work.
    pub fn is_searching(&self) -> bool {
        matches!(self.stage, Stage::Searching | Stage::Rescaling(_))
    }

    pub fn is_finished(&self) -> bool {
        matches!(self.stage, Stage::Finished(_))
    }

    /// The turns that can be run now, from number `first` on.
    pub fn turns(&self, first: u64) -> impl Iterator<Item = &Turn> {
        self.turns.pending(first)
    }

    /// Takes a turn that was run elsewhere. Refuses, with no change, one that is not open or not plausible.
    #[must_use]
    pub fn complete(&mut self, turn: Turn) -> bool {
        let Some(slot) = self.turns.pending_slot(turn.number).filter(|slot| turn.answers(&slot.turn)) else {
            return false;
        };
        *slot = Slot { turn, done: true };
        self.absorb();
        self.advance();
        true
    }

    /// Runs the next turn here, or fits functions. Gives `false` once there is nothing left to do.
    /// After an error the search is spoilt; to survive one, run copies of [`Self::turns`] instead.
    pub fn step(&mut self, award: &mut dyn Award) -> Result<bool, AwardError> {
        if let Some(slot) = self.turns.pending_slot(self.turns.absorbed) {
            slot.turn.run(&self.problem, award)?;
            slot.done = true;
            self.absorb();
        } else {
            self.advance();
        }
        Ok(!self.is_finished())
    }

    pub fn samples(&self) -> Vec<Sample> {
        let in_awards =
            |best: Solution| (self.scaling.response(best.point.as_slice()), self.scaling.award(best.loss));
        let sample = |(species, finding): (usize, Finding)| Sample {
            observation: self.problem.observation_of(species, &finding.place),
            best: finding.message.map(|message| in_awards(message.best)),
        };
        self.planner.findings(&self.problem).into_iter().enumerate().map(sample).collect()
    }

    /// The result of a finished search.
    pub fn learnt(&self) -> Result<Learnt, Error> {
        let Stage::Finished(Some(Validation::Checks(checks))) = &self.stage else {
            return Err(Error::NothingEvaluated);
        };
        let in_awards = |regret: Regret| Regret {
            mean: self.scaling.regret(regret.mean),
            standard_error: regret.standard_error.map(|error| self.scaling.regret(error)),
            worst: self.scaling.regret(regret.worst),
            unseen: self.scaling.regret(regret.unseen + self.planner.unseen_gain()),
            ..regret
        };
        Ok(Learnt {
            samples: self.samples(),
            converged: self
                .planner
                .findings(&self.problem)
                .iter()
                .filter(|finding| finding.converged)
                .count(),
            network: checks
                .function
                .network
                .clone()
                .on_axes(&self.problem.observation_axes(), &self.scaling.axes),
            function: checks.function.name.clone(),
            regret: checks.regret(self.failure_cost).map(in_awards),
            evaluations: self.turns.spent,
            failed: self.turns.failed,
        })
    }

    fn limit(&self) -> u64 {
        limit(&self.problem, self.constrained, self.repair_follows)
    }

    fn absorb(&mut self) {
        while let Some(turn) = self.turns.take() {
            if let Some(log) = &mut self.log {
                log.push(turn.log.clone());
            }
            match (&mut self.stage, turn) {
                (Stage::Validating(Some(validation)), Turn { owner, work: Work::HeldOut(work), .. }) => {
                    validation.absorb(owner, work);
                }
                (_, turn) => {
                    self.study_awards(&turn.log);
                    if self.problem.chooses_function() {
                        self.lean.note(&turn.log, &self.scaling);
                    }
                    self.planner.absorb(&self.problem, turn);
                    self.plan();
                }
            }
        }
    }

    /// The first turns scatter their particles, so they show how large the awards are and how much they vary.
    fn study_awards(&mut self, log: &Evaluations) {
        if self.turns.absorbed > PIONEERS as u64 && self.failure_cost > 0.0 {
            return;
        }
        let awards: Vec<f64> = log.awards.iter().flatten().copied().collect();
        if let Some(scaling) = self.scaling.for_awards(&awards).filter(|_| self.failure_cost == 0.0) {
            self.stage = Stage::Rescaling(scaling);
        }
        let losses = awards.iter().map(|&award| self.scaling.loss(Some(award)));
        self.failure_cost =
            self.failure_cost.max(losses.clone().fold(-FAILED, f64::max) - losses.fold(FAILED, f64::min));
    }

    fn plan(&mut self) {
        if matches!(self.stage, Stage::Searching) && self.turns.spent >= self.next_review {
            self.next_review = self.turns.spent + self.turns.spent / 4;
            self.review();
        }
        if self.turns.count() == 0 {
            self.rescale();
        }
        while self.turns.count() < MAX_OPEN && matches!(self.stage, Stage::Searching) {
            match self.planner.plan(&self.turns.progress(&self.problem, self.limit())) {
                Some(plan) => {
                    let observation = self.problem.observation_of(plan.owner, &plan.place);
                    self.turns.open(plan, observation, &self.scaling);
                }
                None if self.turns.count() == 0 => self.stage = Stage::Validating(None),
                None => break,
            }
        }
    }

    /// Looks for a constraint, and for a scaling that suits the responses better. Either needs budget, so
    /// neither is acted on late.
    fn review(&mut self) {
        // A baseline is held in fractions of the first scaling.
        if self.problem.method != Method::Transfer
            || self.problem.baseline.is_some()
            || 3 * self.turns.spent > 2 * self.limit()
        {
            return;
        }
        self.constrained |=
            self.planner.findings(&self.problem).iter().any(|finding| finding.inward.is_some());
        let responses: Vec<_> =
            self.samples().into_iter().filter_map(|sample| Some(sample.best?.0)).collect();
        if let Some(scaling) = self.scaling.for_responses(&self.problem, &responses) {
            self.stage = Stage::Rescaling(scaling);
        }
    }

    fn rescale(&mut self) {
        let Stage::Rescaling(scaling) = &self.stage else { return };
        // Losses that were cut to size are of no use in a new unit.
        let samples = if scaling.axes == self.scaling.axes { Vec::new() } else { self.samples() };
        let unspent = self.limit().saturating_sub(self.turns.spent);
        self.planner = Planner::new(&self.problem, unspent, findings(&self.problem, scaling, samples));
        self.scaling = Arc::new(scaling.clone());
        self.constrained = false;
        self.failure_cost = 0.0;
        self.lean = Lean::default();
        self.next_review = self.turns.spent + STEPS_PER_CHECK[1] * self.problem.step_cost();
        self.stage = Stage::Searching;
    }

    /// Moves through the steps of the validation, and on to the next round, until there are turns to run.
    fn advance(&mut self) {
        while self.turns.count() == 0
            && let Stage::Validating(last) = &self.stage
        {
            let most = self.limit() + reserve(&self.problem, self.constrained);
            let progress = self.turns.progress(&self.problem, most.min(self.problem.budget()));
            let findings = self.planner.findings(&self.problem);
            if let Some((validation, plans)) =
                Validation::after(last.as_ref(), &findings, self.failure_cost, &self.lean, &progress)
            {
                self.stage = Stage::Validating(Some(validation));
                for plan in plans {
                    let observation = self.problem.observation_at(&plan.place);
                    self.turns.open(plan.map(Work::HeldOut), observation, &self.scaling);
                }
            } else if let Stage::Validating(last) = std::mem::replace(&mut self.stage, Stage::Searching) {
                self.end_round(last);
            }
        }
    }

    /// Starts another round if the budget has grown, or if a part of it was kept for a repair that is needed.
    fn end_round(&mut self, validation: Option<Validation>) {
        let checks = validation.as_ref().and_then(Validation::checks);
        let regret = checks.and_then(|checks| checks.regret(self.failure_cost));
        let flawed = regret.is_none_or(|regret| regret.stated() > NEGLIGIBLE * self.failure_cost);
        // A few more species would hardly change a function that has so many, unless they are unfinished.
        let first_round = self.limit();
        let sparse = self.samples().len() < MANY_SPECIES;
        let kept_back = std::mem::take(&mut self.repair_follows);
        let unspent = self.limit().saturating_sub(self.turns.spent);
        let has_grown =
            std::mem::replace(&mut self.round_budget, self.problem.budget()) < self.problem.budget();
        if unspent > 0 && (has_grown || (kept_back && flawed && (sparse || self.turns.spent > first_round))) {
            self.planner.reopen(
                &self.problem,
                unspent,
                checks.map_or(Vec::new(), |checks| checks.species.clone()),
            );
            self.stage = Stage::Searching;
            self.plan();
        } else {
            self.stage = Stage::Finished(validation);
        }
    }
}

/// The most that may be spent when the search of a round ends.
fn limit(problem: &Problem, constrained: bool, repair_follows: bool) -> u64 {
    let whole = problem.budget() - reserve(problem, constrained);
    let first = (FIRST_ROUND_SHARE * whole as f64) as u64;
    // A validation near a constraint would itself use up what is left.
    if repair_follows && !constrained { first } else { whole }
}

/// Responses that lie outside the scaling's cube are dropped.
fn findings(problem: &Problem, scaling: &Scaling, samples: Vec<Sample>) -> Vec<Finding> {
    let solution = |(response, award): (Vec<f64>, f64)| {
        scaling
            .holds(&response)
            .then(|| Solution { point: scaling.point(&response).into(), loss: scaling.loss(Some(award)) })
    };
    let finding = |sample: Sample| {
        Finding::plain(problem.place_of(&sample.observation), sample.best.and_then(solution), false)
    };
    samples.into_iter().map(finding).collect()
}
