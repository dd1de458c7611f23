//! How a search begins when the method places the species: several starts at the central observation share
//! their best, and explore until that stops paying. One basin is thus found once, and then followed outwards.

use serde::{Deserialize, Serialize};

use super::{
    message::Finding,
    portfolio::Portfolio,
    scheduler::Scheduler,
    species::Species,
    task::{Corrector, Operator, Report, Task},
    visit::Visit,
};
use crate::{
    objective::Solution,
    optimise::geometry::gap,
    problem::Problem,
    progress::{Plan, Progress},
    tuning::{CENTRE_SHARES, PATIENCE, PIONEERS, SAME_BASIN, STEPS_PER_LANE, TIE},
};

/// The share of the budget that the leader may run over by, and the most that noise or a plateau may take.
const GRACE: f64 = 0.1;

#[derive(Serialize, Deserialize)]
pub(crate) struct MultiStart {
    starts: Vec<Start>,
    /// The best so far, and what its first descent cost.
    leader: Species,
    cost: u64,
    /// Which start is improving the leader, if one is.
    leading: Option<usize>,
    portfolio: Portfolio,
    starved: bool,
}

#[derive(Serialize, Deserialize)]
struct Start {
    /// `None` while it is away on a turn.
    species: Option<Species>,
    operator: Option<Operator>,
    spent: u64,
}

impl MultiStart {
    pub(crate) fn new(problem: &Problem, best: Option<Solution>) -> Self {
        let fresh = Species {
            corrector: Some(Corrector::TrustRegion),
            ..Species::new(vec![0.5; problem.observation.axes()])
        };
        let leader = Species { best, ..fresh.clone() };
        // Only the first sets out from the middle, or from what is already known.
        let others = std::iter::repeat(Species { starts: 1, ..fresh });
        let count = (problem.budget() / (STEPS_PER_LANE * problem.step_cost())).clamp(1, PIONEERS as u64);
        let starts = [leader.clone()].into_iter().chain(others).take(count as usize);
        Self {
            starts: starts
                .map(|species| Start { species: Some(species), operator: None, spent: 0 })
                .collect(),
            leader,
            cost: 0,
            leading: None,
            portfolio: Portfolio::new(problem),
            starved: false,
        }
    }

    pub(crate) fn finding(&self) -> Finding {
        self.leader.finding()
    }

    /// Hands the leader on, with the corrector that suits what the starts have met.
    pub(crate) fn conclude(&mut self, problem: &Problem) -> Scheduler {
        let mut portfolio = std::mem::take(&mut self.portfolio);
        portfolio.reopen(problem);
        let stepped = self.leader.model.profile.is_some_and(|profile| profile.is_coarse());
        let corrector = match () {
            () if portfolio.is_rugged() && self.leader.rippled => Corrector::Cma,
            () if (portfolio.ties && !stepped) || self.leader.inward.is_some() => Corrector::QuasiNewton,
            () => Corrector::TrustRegion,
        };
        // A warm descent costs a fraction of a cold one.
        Scheduler::around(problem, std::mem::take(&mut self.leader), self.cost / 2, portfolio, corrector)
    }

    pub(crate) fn plan(&mut self, progress: &Progress) -> Option<Plan<Visit>> {
        let length = 2 * progress.problem.step_cost();
        let allowance = (3 * length + 40).min(progress.free).min((progress.limit / 4).max(1));
        let overrun = progress.share_spent() - CENTRE_SHARES[usize::from(self.portfolio.is_rugged())];
        // Under noise or on a plateau, species at other observations are worth more than starts at this one.
        let futile = (self.leader.is_noisy() || self.leader.is_lost()) && progress.share_spent() > GRACE;
        if allowance == 0 || self.starved || futile || (self.leader.is_noisy() && self.leader.is_settled()) {
            return None;
        }
        // Once exploring is over, the leader's polish would keep all other workers waiting.
        if self.portfolio.exploring == 0
            && !self.explores(overrun)
            && matches!(self.leader.task, Some(Task::Polish(..)))
            && self.starts.len() > 2
        {
            return None;
        }
        let on_time = |index: usize| overrun <= if self.leading == Some(index) { GRACE } else { 0.0 };
        let mut at_home =
            (0..self.starts.len()).filter(|&index| self.starts[index].species.is_some() && on_time(index));
        let (owner, operator) = at_home.find_map(|index| Some((index, self.next_for(index, overrun)?)))?;
        let start = &mut self.starts[owner];
        let mut species = start.species.take()?;
        if let Some(operator) = operator {
            species = Species { task: None, report: Report::default(), ..self.leader.clone() };
            start.operator = Some(operator);
            start.spent = 0;
            self.leading = if operator == Operator::Polish { Some(owner) } else { self.leading };
            self.portfolio.start(operator);
        }
        let place = species.place.clone();
        Some(Plan {
            owner,
            place,
            allowance,
            work: Visit { species, operator, messages: Vec::new(), length },
        })
    }

    /// Whether a start has anything to do and, unless that is its own task, the operator to apply to the leader.
    fn next_for(&self, index: usize, overrun: f64) -> Option<Option<Operator>> {
        let Start { species, spent, .. } = &self.starts[index];
        let species = species.as_ref()?;
        if species.task.is_some() || (species.is_lost() && (self.leader.is_lost() || *spent == 0)) {
            return Some(None);
        }
        if self.leading.is_none() && self.leader.rough.is_some() && self.portfolio.wants_polish() {
            return Some(Some(Operator::Polish));
        }
        self.explores(overrun).then(|| Some(self.portfolio.choose()))
    }

    fn explores(&self, overrun: f64) -> bool {
        let tries = self.portfolio.fruitless_explorations + self.portfolio.exploring;
        let patient =
            self.portfolio.wants_exploration() && (self.portfolio.is_rugged() || tries < PATIENCE / 2);
        patient && overrun <= 0.0 && !self.leader.is_noisy() && !self.leader.is_lost()
    }

    pub(crate) fn absorb(&mut self, index: usize, mut species: Species, spent: u64) {
        let start = &mut self.starts[index];
        start.spent += spent;
        self.starved |= spent == 0 && (species.task.is_some() || species.is_lost());
        let wins = species.best.as_ref().is_some_and(|best| self.leader.is_better(best))
            && (!self.leader.is_noisy() || index == 0);
        let leads = wins || self.leading == Some(index) || (self.leader.is_lost() && !species.is_lost());
        if let Some((own, best)) = species.best.as_ref().zip(self.leader.best.as_ref()) {
            let apart = gap(&own.point, &best.point) > SAME_BASIN;
            let tie = (own.loss - best.loss).abs() < TIE * species.scale();
            self.portfolio.ties |= species.task.is_none() && apart && tie;
            if !leads {
                // A start that has come near the leader would only repeat its work.
                species.task.take_if(|task| !apart && matches!(task, Task::Descend(_) | Task::Polish(..)));
                species.report.gain = 0.0;
                let first_descent = species.task.is_none() && start.operator.is_none();
                self.portfolio.note_ridge(first_descent && species.converged && apart && !tie);
            }
        }
        if leads {
            self.leader = species.clone();
            self.leading = species.task.is_some().then_some(index);
            self.cost = if start.operator.is_none() { start.spent } else { self.cost };
        }
        if species.task.is_none() {
            self.portfolio.finish(start.operator.take(), std::mem::take(&mut species.report), start.spent);
        }
        start.species = Some(species);
    }
}
