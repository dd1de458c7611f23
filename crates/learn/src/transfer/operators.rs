//! The ways in which a species that has come to rest can look for something better.

use std::ops::ControlFlow::{Break, Continue};

use rand::seq::SliceRandom;

use super::{
    species::Species,
    steps::Step,
    task::{Operator, Task},
};
use crate::{
    objective::{FAILED, Objective, Point, Solution},
    optimise::{QuasiNewton, ResponseSurface, Status, gap, latin_hypercube},
    tuning::*,
};

impl Species {
    pub(super) fn apply(&mut self, operator: Operator, objective: &mut Objective) -> Option<()> {
        let best = self.best.clone()?;
        let dimensions = best.point.len();
        self.task = Some(match operator {
            Operator::Trend => {
                let middle = Solution { point: Point::repeat(dimensions, 0.5), ..best };
                Task::Trend(ResponseSurface::of_trend(middle, self.scale()))
            }
            Operator::Sweep => {
                let mut axes: Vec<usize> = (0..dimensions).collect();
                axes.shuffle(&mut objective.random);
                Task::Sweep(axes)
            }
            Operator::Restart => {
                let count =
                    if dimensions <= FEW_DIMENSIONS { PARTICLES * dimensions } else { RESTART_PARTICLES };
                let mut points = latin_hypercube(count, dimensions, &mut objective.random);
                points.retain(|point| gap(point, &best.point) > FAR);
                self.race(Solution::best(&points, &objective.batch(&points)?)?)
            }
            Operator::Polish => {
                // It starts as wide as the neighbours disagree with it.
                let widest = self.rough.take()?;
                let guesses = self.guesses().into_iter().map(|guess| guess.point).collect();
                let distance = |guess: &Point| (guess - &best.point).norm() / (dimensions as f64).sqrt();
                let nearest = self.try_all(guesses, objective)?.0.iter().map(distance).reduce(f64::min);
                let sigma = nearest
                    .filter(|_| widest <= SAME_BASIN)
                    .map_or(widest, |near| widest.min(SIGMA_PER_GAP * near));
                // Among coarse steps, a narrow search would see only the step that it stands on.
                let narrowest = if self.model.profile?.is_coarse() { STEPPED_SIGMA } else { 0.0 };
                self.rough = Some(sigma.max(narrowest)).filter(|&sigma| sigma > FINEST_POLISH);
                self.polish(Solution { loss: best.loss, ..self.best.clone()? }, self.rough?)
            }
        });
        Some(())
    }

    pub(super) fn race(&self, start: Solution) -> Task {
        Task::Race(QuasiNewton::new(start, self.model.hessian.as_deref().cloned()))
    }

    pub(super) fn step_race(&mut self, descent: &mut QuasiNewton, objective: &mut Objective) -> Step {
        let best = self.best.clone()?;
        let status = descent.step(&self.model.profile?, best.loss, objective)?;
        let racer = &descent.here;
        let shortfall = racer.loss - best.loss;
        let distinct = shortfall.abs() > FAINT * self.scale();
        let elsewhere = gap(&racer.point, &best.point) > SAME_BASIN;
        // A best that is still rough would lose to its equals by luck, and the function would jump.
        let wins = self.is_better(racer) && (self.rough.is_none() || distinct);
        if !wins
            && status == Status::Running
            && elsewhere
            && descent.steps <= RACE_STEPS * (3 + best.point.len())
        {
            return Some(Continue(()));
        }
        self.report.tie |= !wins && elsewhere && shortfall.abs() < TIE * self.scale();
        self.report.shortfall = Some(if elsewhere { shortfall } else { 0.0 });
        // A ridge lies between them. If they differ clearly, so does any loss that is not convex. On a line
        // that is no matter, since restarts see everything.
        let low = if distinct { racer.loss.midpoint(best.loss) } else { racer.loss.max(best.loss) };
        let between = (elsewhere && best.point.len() > 1)
            .then(|| objective.one(&best.point.lerp(&racer.point, 0.5)))
            .flatten();
        self.report.rugged |= between > Some(low + TIE * self.scale()) && !self.report.tie;
        self.offer(wins.then(|| racer.clone()));
        Some(Break(wins.then(|| self.correct(racer.clone(), Some(NEAR), objective))))
    }

    pub(super) fn step_sweep(&mut self, axes: &mut Vec<usize>, objective: &mut Objective) -> Step {
        let best = self.best.clone()?;
        let Some(&axis) = axes.last() else {
            return Some(Break((self.report.gain > 0.0).then(|| self.correct(best, Some(NEAR), objective))));
        };
        let along =
            |spot: Point| best.point.map_with_location(|row, _, x| if row == axis { spot[0] } else { x });
        let line: Vec<Point> =
            latin_hypercube(SWEEP_POINTS, 1, &mut objective.random).into_iter().map(along).collect();
        let found = Solution::best(&line, &objective.batch(&line)?);
        if let Some(found) = found.filter(|found| self.is_better(found)) {
            let elsewhere = gap(&found.point, &best.point) > SAME_BASIN;
            self.report.shortfall = self.report.shortfall.or(elsewhere.then_some(found.loss - best.loss));
            self.offer(Some(found));
        }
        axes.pop();
        Some(Continue(()))
    }

    pub(super) fn step_trend(&mut self, surface: &mut ResponseSurface, objective: &mut Objective) -> Step {
        let ended = self.step_surface(surface, objective)?;
        if !ended && surface.batches.len().max(surface.steps) < TREND_STENCILS {
            return Some(Continue(()));
        }
        let point = surface.answer().point.clone();
        let loss = objective.one(&point)?;
        self.model.evidence = surface.evidence.clone().map(Into::into);
        Some(Break((loss < FAILED).then(|| self.race(Solution { point, loss }))))
    }
}
