//! One step of each task, and what a species turns to when that task ends.

use std::{
    ops::ControlFlow::{self, Break, Continue},
    sync::Arc,
};

use super::{message::Message, species::Species, task::Task};
use crate::{
    objective::{FAILED, Objective, Point, Solution},
    optimise::{
        Cma, Descent, NoisyRegion, Status,
        geometry::{gap, latin_hypercube},
        rise_ratio,
    },
    tuning::{FAINT, FINEST_POLISH, NEAR, SAME_BASIN, TIE},
};

const SWEEP_POINTS: usize = 24;
const TREND_STENCILS: usize = 12;
const MAX_STARTS: u32 = 8;

/// The task goes on, or ends and names the next. `None` means that the turn cannot afford the step.
pub(super) type Step = Option<ControlFlow<Option<Task>>>;

impl Species {
    /// Takes steps until it has spent `length` evaluations, or has nothing to do.
    pub(super) fn work(&mut self, messages: &[Message], length: u64, objective: &mut Objective) {
        while objective.spent() < length
            && let Some(mut task) = self.task.take()
        {
            let wanted = (length - objective.spent()) as usize;
            let step = match &mut task {
                Task::Descend(descent) => self.step_descent(descent, messages, objective),
                Task::Race(descent) => self.step_race(descent, objective),
                Task::Polish(cma, before) => self.step_polish(cma, *before, objective),
                Task::Evolve(cma) => self.step_evolution(cma, objective),
                Task::Sweep(axes) => self.step_sweep(axes, objective),
                Task::Trend(region) => self.step_trend(region, wanted, messages, objective),
                Task::Average(region) => self.step_average(region, wanted, messages, objective),
                Task::Compare(regions) => self.step_comparison(regions, objective),
            };
            let afforded = step.is_some();
            self.task = if let Some(Break(next)) = step { next } else { Some(task) };
            if !afforded {
                break;
            }
        }
    }

    fn step_descent(
        &mut self,
        descent: &mut Descent,
        messages: &[Message],
        objective: &mut Objective,
    ) -> Step {
        let status = descent.step(&self.model.profile?, None, objective)?;
        self.offer(Some(descent.near.here.clone()));
        self.slack = descent.near.slack;
        if let Some(curvature) = &descent.near.lendable {
            self.model.curvature = Some(Arc::new(curvature.clone()));
            self.model.first_gain = if descent.near.steps == 1 { self.slack } else { self.model.first_gain };
        }
        Some(if status == Status::Running {
            Continue(())
        } else {
            Break(self.after_descent(status, messages, objective))
        })
    }

    fn after_descent(
        &mut self,
        status: Status,
        messages: &[Message],
        objective: &mut Objective,
    ) -> Option<Task> {
        let best = self.best.clone()?;
        let profile = self.model.profile.as_mut()?;
        // A parabola rises 100 times as much at ten times the distance.
        let mut smooth =
            |reach: f64, least: f64| rise_ratio(&best, reach, objective).map(|ratio| ratio > least);
        let false_alarm =
            status == Status::Stalled && profile.grain == 0.0 && smooth(1e-4, 90.0) == Some(true);
        self.rippled =
            self.corrector.is_some() && messages.is_empty() && smooth(0.5 * SAME_BASIN, 45.0) == Some(false);
        let status = if false_alarm { Status::Converged } else { status };
        let doubtful = status != Status::Converged;
        let new_grain = doubtful && profile.examine(&best, status == Status::Flat, objective) == Some(true);
        if profile.noisy {
            return Some(Task::Average(self.noisy_region(messages)?));
        }
        // On a line, a kink or an edge that stops a descent is the optimum.
        let arrived = status == Status::Converged || (best.point.len() == 1 && status == Status::Stalled);
        let clean = arrived && profile.grain < TIE * profile.scale;
        self.converged |= arrived;
        self.rough = (!clean).then_some(if status == Status::Flat { 0.1 } else { SAME_BASIN });
        self.report.blocked = status == Status::Blocked;
        // A stall that cut short good progress may be the fault of the curvature alone.
        let cut_short = status == Status::Stalled && self.slack > 1e-5 * profile.scale && self.starts < 3;
        self.model.curvature.take_if(|_| cut_short);
        let overlooked = self.passed_over.take().filter(|other| other.loss < best.loss);
        let again = overlooked.is_some() || ((new_grain || cut_short) && self.starts < MAX_STARTS);
        self.offer(overlooked);
        self.starts += u32::from(again);
        self.descend().filter(|_| again)
    }

    fn step_race(&mut self, descent: &mut Descent, objective: &mut Objective) -> Step {
        let best = self.best.clone()?;
        let status = descent.step(&self.model.profile?, Some(&best), objective)?;
        let racer = &descent.near.here;
        let shortfall = racer.loss - best.loss;
        let distinct = shortfall.abs() > FAINT * self.scale();
        let elsewhere = gap(&racer.point, &best.point) > SAME_BASIN;
        // A best that is still rough would lose to its equals by luck, and the function would jump.
        if self.is_better(racer) && (self.rough.is_none() || distinct) {
            self.report.rugged |= distinct;
            self.report.shortfall = elsewhere.then_some(shortfall);
            // What the racer learnt on its way across other basins would only mislead.
            self.offer(Some(racer.clone()));
            return Some(Break(self.descend()));
        }
        // Nor need a race against it go on once it is level and gains no more.
        let level = self.rough.is_some() && !distinct && descent.near.slack < 0.1 * FAINT * self.scale();
        if status == Status::Running && !level {
            return Some(Continue(()));
        }
        self.report.tie |= elsewhere && status != Status::Beaten && shortfall.abs() < TIE * self.scale();
        self.report.shortfall = Some(if elsewhere { shortfall.max(0.0) } else { 0.0 });
        if distinct && elsewhere {
            let between = objective.one(&best.point.lerp(&racer.point, 0.5));
            self.report.rugged |= between.is_some_and(|loss| loss > racer.loss);
        }
        Some(Break(None))
    }

    fn step_polish(&mut self, cma: &mut Cma, before: f64, objective: &mut Objective) -> Step {
        let last = self.best.as_ref()?.loss;
        let ended = cma.step(objective)?;
        self.offer(cma.leader.clone());
        let now = self.best.as_ref()?.loss;
        let hope = (cma.relief * 0.7_f64.powi(cma.generations)).max(0.8 * self.slack);
        self.slack = (last - now).max(hope / (1 + cma.ties).pow(2) as f64);
        let fruitful = before - now > 0.02 * cma.relief;
        if !ended && (fruitful || cma.generations < 20 + 2 * objective.dimensions() as i32) {
            return Some(Continue(()));
        }
        self.report.gain = if fruitful { before - now } else { 0.0 };
        self.model.covariance = Some(Arc::new(cma.covariance.clone()));
        let worth_more = cma.ties < 2 && (fruitful || self.rough > Some(2.0 * cma.spread));
        self.rough = Some(cma.spread).filter(|&spread| worth_more && spread > FINEST_POLISH);
        self.converged |= self.rough.is_none_or(|spread| spread < NEAR);
        Some(Break(None))
    }

    fn step_evolution(&mut self, cma: &mut Cma, objective: &mut Objective) -> Step {
        let ended = cma.step(objective)?;
        self.offer(cma.leader.clone().filter(|leader| self.is_better(leader)));
        let leads = self.report.gain > 0.0;
        // One that has gathered round the best would only repeat its work.
        if !leads
            && cma.spread < 2.0 * SAME_BASIN
            && gap(&cma.mean, &self.best.as_ref()?.point) < 2.0 * SAME_BASIN
        {
            self.report.shortfall = Some(0.0);
            return Some(Break(None));
        }
        self.rippled |= leads;
        if ended && leads {
            self.report.shortfall = Some(-self.report.gain);
            self.model.covariance = Some(Arc::new(cma.covariance.clone()));
            self.miss = Some(NEAR);
            return Some(Break(self.descend()));
        }
        Some(if ended { Break(cma.leader.take().map(|start| self.race(start))) } else { Continue(()) })
    }

    fn step_sweep(&mut self, axes: &mut Vec<usize>, objective: &mut Objective) -> Step {
        let best = &self.best.as_ref()?.point;
        let axis = *axes.last()?;
        let along = |spot: Point| best.map_with_location(|row, _, x| if row == axis { spot[0] } else { x });
        let line: Vec<Point> =
            latin_hypercube(SWEEP_POINTS, 1, &mut objective.random).into_iter().map(along).collect();
        let found = Solution::best(&line, &objective.batch(&line)?);
        self.offer(found.filter(|found| self.is_better(found)));
        self.report.rugged |= self.report.gain > FAINT * self.scale() && self.rough.is_none();
        axes.pop();
        Some(if axes.is_empty() {
            Break(self.descend().filter(|_| self.report.gain > 0.0))
        } else {
            Continue(())
        })
    }

    fn step_trend(
        &mut self,
        region: &mut NoisyRegion,
        wanted: usize,
        messages: &[Message],
        objective: &mut Objective,
    ) -> Step {
        let enough = TREND_STENCILS << self.trends.min(3);
        if !self.step_region(region, wanted, messages, objective)?
            && region.stencils() < enough
            && region.steps < 2 * enough
        {
            return Some(Continue(()));
        }
        let point = region.answer().point.clone();
        let loss = objective.one(&point)?;
        self.trends += 1;
        self.model.evidence = region.evidence.clone().map(Arc::new);
        Some(Break((loss < FAILED).then(|| self.race(Solution { point, loss }))))
    }
}
