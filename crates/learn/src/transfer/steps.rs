//! One step of each task, and what a species turns to when that task ends.

use std::{
    ops::ControlFlow::{self, Break, Continue},
    sync::Arc,
};

use super::{species::Species, task::Task};
use crate::{
    objective::{FAILED, Objective},
    optimise::{Cma, QuasiNewton, Status, TrustRegion, positive, rise_ratio},
    tuning::*,
};

/// The task goes on, or ends and names the next. `None` means that the turn cannot afford the step.
pub(super) type Step = Option<ControlFlow<Option<Task>>>;

impl Species {
    /// Takes steps until it has spent `length` evaluations, or has nothing to do.
    pub(super) fn work(&mut self, length: u64, objective: &mut Objective) {
        let before = self.loss();
        while objective.spent() < length
            && let Some(mut task) = self.task.take()
        {
            let step = match &mut task {
                Task::Approach(region) => self.step_approach(region, before, objective),
                Task::Descend(descent) => self.step_descent(descent, objective),
                Task::Polish(cma, before) => self.step_polish(cma, *before, objective),
                Task::Average(surface) => self.step_average(surface, objective),
                Task::Race(descent) => self.step_race(descent, objective),
                Task::Sweep(axes) => self.step_sweep(axes, objective),
                Task::Trend(surface) => self.step_trend(surface, objective),
            };
            let afforded = step.is_some();
            self.task = if let Some(Break(next)) = step { next } else { Some(task) };
            if !afforded {
                break;
            }
        }
    }

    /// `before` is the best loss at the start of the turn.
    fn step_approach(&mut self, region: &mut TrustRegion, before: f64, objective: &mut Objective) -> Step {
        let ended = region.step(objective)?;
        self.offer(Some(region.here.clone()));
        self.promise = (before - self.loss()).max(APPROACH_FADING * self.promise);
        let hessian = region.hessian.clone().and_then(positive);
        self.model.hessian = hessian.clone().map(Arc::new);
        Some(if ended {
            Break(Some(Task::Descend(QuasiNewton::new(region.here.clone(), hessian))))
        } else {
            Continue(())
        })
    }

    fn step_descent(&mut self, descent: &mut QuasiNewton, objective: &mut Objective) -> Step {
        let status = descent.step(&self.model.profile?, FAILED, objective)?;
        self.offer(Some(descent.here.clone()));
        self.promise = descent.gain;
        self.model.hessian = descent.lendable.clone().map(Arc::new).or(self.model.hessian.take());
        if status == Status::Running {
            return Some(Continue(()));
        }
        let best = self.best.clone()?;
        let profile = self.model.profile.as_mut()?;
        if self.corrector.is_some() && self.place.iter().all(|&x| x == 0.5) {
            self.rise_ratio = rise_ratio(&best, objective);
        }
        let flat = status == Status::Flat;
        let new_grain = status != Status::Converged && profile.examine(&best, flat, objective) == Some(true);
        if profile.noisy {
            return Some(Break(self.surface(best).map(Task::Average)));
        }
        // On a line, a kink or an edge that stops a descent is the optimum.
        let arrived = status == Status::Converged || (best.point.len() == 1 && !flat);
        let clean = arrived && profile.grain < TIE * profile.scale;
        self.converged |= arrived;
        self.rough = (!clean).then_some(if flat { PLATEAU_SIGMA } else { SAME_BASIN });
        self.starts += 1;
        let again = best.loss < descent.here.loss || (new_grain && self.starts <= MAX_STARTS);
        Some(Break(again.then(|| self.correct(best, Some(0.0), objective))))
    }

    fn step_polish(&mut self, cma: &mut Cma, before: f64, objective: &mut Objective) -> Step {
        let last = self.loss();
        let ended = cma.step(objective)?;
        self.offer(cma.leader.clone());
        self.model.covariance = Some(Arc::new(cma.covariance.clone()));
        let hope = (cma.relief * HOPE_FADING.powi(cma.generations)).max(FADING * self.promise);
        self.promise = (last - self.loss()).max(hope / (1 + cma.ties).pow(2) as f64);
        if !ended {
            return Some(Continue(()));
        }
        let fruitful = before - self.loss() > FRUITFUL * cma.relief;
        self.report.gain = if fruitful { before - self.loss() } else { 0.0 };
        let worth_more = cma.ties < 2 && (fruitful || self.rough > Some(2.0 * cma.sigma));
        self.rough = Some(cma.sigma).filter(|&sigma| worth_more && sigma > FINEST_POLISH);
        self.converged |= self.rough.is_none_or(|sigma| sigma < NEAR);
        Some(Break(None))
    }
}
