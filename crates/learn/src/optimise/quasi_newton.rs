//! Closing in on an optimum by derivatives: BFGS with bounds and a line search (Nocedal and Wright, "Numerical
//! Optimization", 2006, chapters 3 and 6). The first Hessian is usually a neighbour's.

use serde::{Deserialize, Serialize};

use super::{Matrix, Profile, bounded_step, differences, inside, is_finite};
use crate::{
    objective::{FAILED, Objective, Point, Solution},
    tuning::*,
};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Status {
    Running,
    Converged,
    /// The model no longer describes the award, or cannot reach the target.
    Stalled,
    /// The probes saw no difference.
    Flat,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct QuasiNewton {
    pub(crate) here: Solution,
    /// The Hessian to lend. Near a kink the working one grows without limit, and this one stays behind.
    pub(crate) lendable: Option<Matrix>,
    /// The gain of the last step, which is about how much may be left.
    pub(crate) gain: f64,
    pub(crate) steps: usize,
    /// Whether it is close enough for neighbours to start from.
    pub(crate) near: bool,
    hessian: Option<Matrix>,
    /// Whether that came from a neighbour or a measurement, and not just from a few steps.
    informed: bool,
    gradient: Option<Point>,
    /// The last step, and the gradient before it.
    last: Option<(Point, Point)>,
    /// The longest step in any coordinate.
    radius: f64,
    /// Steps in a row that went as foreseen, and that were next to nothing.
    foreseen: usize,
    crawls: usize,
    /// Short steps that were still far too long, which is the mark of a kink.
    overshoots: usize,
    /// Steps that were far too short, and the second differences that then measure the Hessian.
    undershoots: usize,
    rows: Vec<Vec<f64>>,
}

impl QuasiNewton {
    pub(crate) fn new(here: Solution, hessian: Option<Matrix>) -> Self {
        Self { here, informed: hessian.is_some(), hessian, radius: FIRST_STEP, ..Self::default() }
    }

    /// Takes one step. It gives up once it cannot get below the `target`.
    pub(crate) fn step(
        &mut self,
        profile: &Profile,
        target: f64,
        objective: &mut Objective,
    ) -> Option<Status> {
        let dimensions = self.here.point.len();
        // Updates are slow to correct too high a Hessian.
        let poor = self.undershoots >= UNDERSHOOTS + dimensions / RESPONSES_PER_UNDERSHOOT;
        if dimensions > 1 && poor && self.overshoots <= self.steps / KINK_OVERSHOOTS {
            let old = self.hessian.as_ref()?;
            let measured = differences::hessian(&self.here, old, &mut self.rows, profile, objective)?;
            if measured.is_some() {
                let Self { steps, gain, overshoots, .. } = *self;
                *self = Self { steps, gain, overshoots, ..Self::new(self.here.clone(), measured) };
            }
            return Some(Status::Running);
        }
        if self.gradient.is_none() {
            self.here.point = objective.rounded(&self.here.point);
            self.gradient =
                Some(differences::gradient(&self.here, self.hessian.as_ref(), profile, objective)?);
            self.update_hessian();
        }
        let gradient = self.gradient.clone()?;
        if gradient.amax() == 0.0 {
            return Some(Status::Flat);
        }
        let Some((full, hessian)) = self.propose(&gradient, objective) else { return Some(Status::Stalled) };
        let promise = -gradient.dot(&full) - 0.5 * full.dot(&(&hessian * &full));
        if self.foreseen > 1 && self.here.loss - HOPE * promise > target {
            return Some(Status::Stalled);
        }
        let grain = profile.grain_at(self.here.loss);
        let fraction = (objective.whole_steps().max().max(self.radius) / full.amax()).min(1.0);
        let step = fraction * &full;
        let found =
            if promise > 0.5 * grain { search_line(&self.here, &step, &gradient, objective)? } else { None };
        let Some((reached, multiple)) = found else {
            let arrived = self.overshoots < KINK_OVERSHOOTS - 1
                && (full.amax() < PRECISION || promise < FAINT_GAIN * grain);
            return Some(if arrived { Status::Converged } else { Status::Stalled });
        };
        Some(self.advance(reached, multiple * fraction, profile.scale))
    }

    /// Moves to the point that a line search `reached`. It pointed to `ratio` times the model's step.
    fn advance(&mut self, reached: Solution, ratio: f64, scale: f64) -> Status {
        let taken = &reached.point - &self.here.point;
        let dimensions = taken.len();
        let length = taken.amax();
        // On a line, the ratio tells the whole error of the step. In more dimensions it tells only a part.
        let share = if dimensions == 1 { LINE_ERROR * (ratio - 1.0).abs() + 2.0 * length } else { 1.0 };
        let error = length * share.min(1.0);
        self.foreseen = if FORESEEN.contains(&ratio) { self.foreseen + 1 } else { 0 };
        self.crawls = if error < CRAWL || ratio < CLIFF_RATIO { self.crawls + 1 } else { 0 };
        self.overshoots += usize::from(ratio < 0.5 && error < 2.0 * NEAR);
        self.undershoots += usize::from(ratio > UNDERSHOOT && (self.informed || self.steps > 0));
        let smooth = self.foreseen > 0 && self.overshoots < KINK_OVERSHOOTS;
        // Among kinks a small gain is often just bad luck.
        self.gain = (self.here.loss - reached.loss).max(if smooth { 0.0 } else { FADING * self.gain });
        self.radius = (STEP_GROWTH * length).max(0.5 * self.radius).min(0.5);
        self.last = Some(taken).zip(self.gradient.take());
        self.here = reached;
        self.steps += 1;
        if smooth || length > LENDABLE_STEP {
            self.lendable.clone_from(&self.hessian);
        }
        let doubts =
            usize::from(!self.informed && dimensions > 1) + (self.overshoots / KINK_OVERSHOOTS).min(2);
        let close = error < NEAR || (self.informed && self.gain < NEAR * scale);
        self.near = close && (self.foreseen > doubts || (self.informed && self.undershoots == 0));
        let stalled = self.crawls > 1 + dimensions || self.steps > STEPS_PER_RESPONSE * (2 + dimensions);
        match error < PRECISION && self.foreseen > doubts {
            true => Status::Converged,
            false if stalled => Status::Stalled,
            false => Status::Running,
        }
    }

    /// Damped BFGS (procedure 18.2). The first step also sets the scale of a Hessian that was only a guess.
    fn update_hessian(&mut self) -> Option<()> {
        let (step, before) = self.last.take()?;
        let mut change = self.gradient.as_ref()? - before;
        let mut hessian = self.hessian.take()?;
        let seen = step.dot(&change);
        if self.steps == 1 && seen > 0.0 && !self.informed {
            hessian *= seen / step.dot(&(&hessian * &step));
        }
        let pushed = &hessian * &step;
        let expected = step.dot(&pushed);
        if seen < DAMPED_BELOW * expected {
            change = change.lerp(&pushed, 1.0 - 0.9 * expected / (expected - seen));
        }
        hessian.ger(-1.0 / expected, &pushed, &pushed, 1.0);
        hessian.ger(1.0 / step.dot(&change), &change, &change, 1.0);
        self.hessian = Some(hessian).filter(is_finite);
        Some(())
    }

    /// The model's step and Hessian. A missing or broken Hessian is replaced by a round one. Each integer is
    /// rounded in turn, and the other coordinates are made the best for that.
    fn propose(&mut self, gradient: &Point, objective: &Objective) -> Option<(Point, Matrix)> {
        let point = &self.here.point;
        let round = Matrix::identity(point.len(), point.len()) * gradient.amax() / self.radius;
        let mut hessians = self.hessian.take().into_iter().chain([round]).filter(is_finite);
        let (step, hessian) =
            hessians.find_map(|hessian| Some((bounded_step(point, gradient, &hessian)?, hessian)))?;
        let mut end = point + step;
        let mut stiff = hessian.clone();
        for (axis, _) in objective.integers() {
            end[axis] = objective.rounded(&end)[axis];
            stiff[(axis, axis)] /= NEGLIGIBLE;
            end += bounded_step(&end, &(gradient + &hessian * (&end - point)), &stiff)?;
        }
        self.hessian = Some(hessian.clone());
        Some((objective.rounded(&end) - point, hessian))
    }
}

/// A better point along `step`, if there is one, and the multiple of it that the first try pointed to.
fn search_line(
    here: &Solution,
    step: &Point,
    gradient: &Point,
    objective: &mut Objective,
) -> Option<Option<(Solution, f64)>> {
    let slope = gradient.dot(step);
    let mut try_at = |multiple: f64| {
        let point = objective.rounded(&inside(&here.point + multiple * step));
        let loss = objective.one(&point)?;
        // The lowest point of the parabola through this loss and the starting slope.
        let bend = (loss - here.loss - slope * multiple) / multiple.powi(2);
        let lowest = if loss == FAILED { 0.0 } else { -0.5 * slope / bend.max(TINY) };
        Some((Solution { point, loss }, lowest))
    };
    let (mut reached, pointed) = try_at(1.0)?;
    let mut multiple = 1.0;
    let mut lowest = pointed;
    for _ in 0..MAX_BACKTRACKS {
        if reached.loss >= here.loss && multiple * step.amax() > SHORTEST_STEP {
            let share = lowest / multiple;
            multiple *= if share < CLIFF_RATIO { CLIFF_BACKTRACK } else { share.clamp(MIN_BACKTRACK, 0.5) };
            (reached, lowest) = try_at(multiple)?;
        }
    }
    // Another try costs one evaluation, and another gradient costs one for each dimension.
    let extends = step.len() > 1 && multiple == 1.0 && reached.loss < here.loss;
    while extends && multiple >= 1.0 && !FORESEEN.contains(&(lowest / multiple)) {
        multiple = lowest.min(MAX_EXTENSION * multiple);
        let Some(better) = try_at(multiple).filter(|trial| trial.0.loss < reached.loss) else { break };
        (reached, lowest) = better;
    }
    Some((reached.loss < here.loss).then_some((reached, pointed)))
}
