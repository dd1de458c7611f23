//! Closing in on an optimum by derivatives: BFGS with bounds and a line search (Nocedal and Wright, "Numerical
//! Optimization", 2006, chapters 3, 6 and 8). The gradient comes from finite differences, and the first
//! curvature is usually a neighbour's.

use serde::{Deserialize, Serialize};

use super::{
    curvature::{Measurement, updated},
    geometry::{Matrix, bounded_step, gap, inside, is_finite},
    gradient::Slopes,
    profile::Profile,
};
use crate::{
    objective::{FAILED, Objective, Point, Solution},
    tuning::{FORESEEN, NEAR, PRECISION, SAME_BASIN},
};

const MAX_BACKTRACKS: usize = 8;
const SHORTEST_STEP: f64 = 1e-7;
/// A step that seems this much too long has gone over a cliff, or to a response that cannot be evaluated.
const CLIFF: f64 = 1e-5;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Status {
    Running,
    Converged,
    /// The model no longer describes the award.
    Stalled,
    /// The way down leads over a cliff.
    Blocked,
    /// The probes saw no difference.
    Flat,
    /// It cannot beat its rival.
    Beaten,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct QuasiNewton {
    pub(crate) here: Solution,
    /// The curvature to lend. Near a kink the working one grows without limit, and this one stays behind.
    pub(crate) lendable: Option<Matrix>,
    /// The gain of the last step, which is about how much may be left.
    pub(crate) slack: f64,
    pub(crate) steps: usize,
    curvature: Option<Matrix>,
    /// Whether the curvature came from a neighbour or a measurement, and not just from a few steps.
    informed: bool,
    measurement: Option<Measurement>,
    slopes: Option<Slopes>,
    /// The last step, and the slopes before it.
    last: Option<(Point, Slopes)>,
    /// The longest step in any coordinate.
    radius: f64,
    record: Record,
}

/// How the steps have gone.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Record {
    /// In a row: those that went as foreseen, that were short, that were next to nothing, and that met a cliff.
    foreseen: usize,
    near: usize,
    crawls: usize,
    falls: usize,
    /// Short ones that were still far too long, which is the mark of a kink.
    overshoots: usize,
    /// Those since the last measurement that were far too short, which is the mark of a poor curvature.
    undershoots: usize,
}

impl QuasiNewton {
    pub(crate) fn new(here: Solution, curvature: Option<Matrix>) -> Self {
        Self {
            here,
            lendable: None,
            slack: 0.0,
            steps: 0,
            informed: curvature.is_some(),
            curvature,
            measurement: None,
            slopes: None,
            last: None,
            radius: 0.1,
            record: Record::default(),
        }
    }

    /// Whether it is close enough for neighbours to start from.
    pub(crate) fn is_near(&self, scale: f64) -> bool {
        let small_gain =
            self.informed && self.steps > 0 && self.slack < NEAR * scale && self.record.undershoots == 0;
        small_gain || self.record.near > self.doubts()
    }

    /// How many more good steps it takes to believe one.
    fn doubts(&self) -> usize {
        usize::from(!self.informed && self.here.point.len() > 1) + (self.record.overshoots / 3).min(2)
    }

    /// Takes one step. With a `rival` that is still ahead, it gives up once it cannot win.
    pub(crate) fn step(
        &mut self,
        profile: &Profile,
        rival: Option<&Solution>,
        objective: &mut Objective,
    ) -> Option<Status> {
        if let Some(measurement) = &mut self.measurement {
            if measurement.extend(&self.here, objective)? {
                self.adopt_measurement();
            }
            return Some(Status::Running);
        }
        if self.slopes.is_none() {
            self.here.point = objective.rounded(&self.here.point);
            let slopes = Slopes::measure(&self.here, self.curvature.as_ref(), profile, objective)?;
            self.learn_from(slopes);
        }
        let gradient = self.slopes.as_ref()?.gradient(self.curvature.as_ref());
        let grain = profile.grain_at(self.here.loss);
        if gradient.amax() == 0.0 {
            return Some(Status::Flat);
        }
        let Some((full, curvature)) = self.propose(&gradient) else { return Some(Status::Stalled) };
        let full = whole_step(&self.here.point, full, &gradient, &curvature, objective);
        let promise = -gradient.dot(&full) - 0.5 * full.dot(&(&curvature * &full));
        let hopeless =
            |rival: &Solution| self.record.foreseen > 0 && self.here.loss - 4.0 * promise > rival.loss;
        if rival.is_some_and(|rival| hopeless(rival) || self.steps > 6 + 2 * full.len()) {
            return Some(Status::Beaten);
        }
        let trusted = self.record.foreseen > self.doubts() || self.steps == 0;
        let end = |converged: bool| Some(if converged { Status::Converged } else { Status::Stalled });
        if promise <= 0.5 * grain {
            return end(trusted || full.amax() == 0.0 || self.record.overshoots < 2);
        }
        let coarsest = objective.integers().map(|(_, step)| step).fold(self.radius, f64::max);
        let fraction = (coarsest / full.amax()).min(1.0);
        let Some((reached, multiple)) =
            search_line(&self.here, &(fraction * &full), fraction * gradient.dot(&full), objective)?
        else {
            return end(
                ((trusted || self.record.overshoots < 2) && full.amax() < PRECISION) || promise < 5.0 * grain
            );
        };
        let ratio = multiple * fraction;
        let taken = &reached.point - &self.here.point;
        let length = taken.amax();
        // On a line, the ratio tells the whole error of the step. In more dimensions it tells only a part.
        let error =
            length * if full.len() == 1 { (0.2 * (ratio - 1.0).abs() + 2.0 * length).min(1.0) } else { 1.0 };
        self.record.add(ratio, error, self.steps == 0 && !self.informed);
        let gain = self.here.loss - reached.loss;
        // Among kinks a small gain is often just bad luck.
        self.slack = if FORESEEN.contains(&ratio) && self.record.overshoots < 3 {
            gain
        } else {
            gain.max(0.6 * self.slack)
        };
        self.radius = (4.0 * length).max(0.5 * self.radius).min(0.5);
        // A gain near the grain says nothing about curvature.
        self.last = self.slopes.take().filter(|_| gain > 30.0 * grain).map(|slopes| (taken, slopes));
        self.here = reached;
        self.steps += 1;
        self.consider_measuring(&curvature, grain, objective);
        if length > NEAR / 3.0 || (FORESEEN.contains(&ratio) && self.record.overshoots < 3) {
            self.lendable = Some(curvature);
        }
        Some(self.verdict(error, rival).unwrap_or(Status::Running))
    }

    fn verdict(&self, error: f64, rival: Option<&Solution>) -> Option<Status> {
        let dimensions = self.here.point.len();
        let rival = rival.filter(|rival| rival.loss <= self.here.loss);
        if rival.is_some_and(|rival| gap(&rival.point, &self.here.point) < SAME_BASIN) {
            Some(Status::Beaten)
        } else if error < PRECISION && self.record.foreseen > self.doubts() {
            Some(Status::Converged)
        } else if self.record.falls >= 3 {
            Some(Status::Blocked)
        } else {
            (self.record.crawls > 1 + dimensions || self.steps > 60 + 30 * dimensions)
                .then_some(Status::Stalled)
        }
    }

    fn learn_from(&mut self, slopes: Slopes) {
        if let (Some((step, before)), Some(mut curvature)) = (self.last.take(), self.curvature.clone()) {
            let change = slopes.gradient(Some(&curvature)) - before.gradient(Some(&curvature));
            let stiffer = step.dot(&change) / step.dot(&(&curvature * &step));
            // The first step tells whether the whole scale is off.
            if self.steps == 1 && stiffer > 0.0 && !(self.informed && (0.5..2.0).contains(&stiffer)) {
                curvature *= if self.informed { stiffer.clamp(0.01, 100.0) } else { stiffer };
            }
            self.curvature = updated(curvature, &step, change);
        }
        self.slopes = Some(slopes);
    }

    /// Updates are slow to correct too high a curvature. Measuring it costs a step for every two dimensions.
    fn consider_measuring(&mut self, curvature: &Matrix, grain: f64, objective: &Objective) {
        let free: Vec<usize> = (0..self.here.point.len())
            .filter(|&axis| {
                self.here.point[axis].fract() != 0.0 && objective.integers().all(|integer| integer.0 != axis)
            })
            .collect();
        if free.len() > 1
            && self.record.undershoots >= 2 + free.len() / 12
            && self.record.overshoots < self.steps / 3 + 1
        {
            let reach = (1e8 * grain / curvature.diagonal().mean()).sqrt().clamp(1e-6, 0.02);
            self.measurement = Some(Measurement::new(free, reach));
            self.record.undershoots = 0;
        }
    }

    fn adopt_measurement(&mut self) {
        let measured = self.measurement.take().zip(self.curvature.as_ref());
        if let Some(curvature) = measured.and_then(|(measurement, old)| measurement.result(&self.here, old)) {
            self.lendable = Some(curvature.clone());
            self.curvature = Some(curvature);
            self.informed = true;
            self.last = None;
            self.radius = self.radius.max(0.1);
        } else {
            self.record.overshoots += self.steps;
        }
    }

    /// The model's step and curvature. A missing or broken curvature is replaced by a round one.
    fn propose(&mut self, gradient: &Point) -> Option<(Point, Matrix)> {
        let round = || Matrix::identity(gradient.len(), gradient.len()) * gradient.amax() / self.radius;
        let mut curvatures =
            self.curvature.take().into_iter().chain(std::iter::once_with(round).filter(is_finite));
        let (step, curvature) = curvatures
            .find_map(|curvature| Some((bounded_step(&self.here.point, gradient, &curvature)?, curvature)))?;
        self.curvature = Some(curvature.clone());
        Some((step, curvature))
    }
}

impl Record {
    /// A `blind` step had no curvature to go by, so its length is no evidence.
    fn add(&mut self, ratio: f64, error: f64, blind: bool) {
        let in_a_row = |count: &mut usize, again: bool| *count = if again { *count + 1 } else { 0 };
        in_a_row(&mut self.foreseen, FORESEEN.contains(&ratio));
        in_a_row(&mut self.near, error < NEAR && ratio < FORESEEN.end);
        in_a_row(&mut self.crawls, error < 0.05 * PRECISION);
        in_a_row(&mut self.falls, ratio < CLIFF);
        self.overshoots += usize::from((CLIFF..0.5).contains(&ratio) && error < 2.0 * NEAR);
        self.undershoots += usize::from(ratio > 4.0 && !blind);
    }
}

/// The step with its integer coordinates rounded, and the others made the best for that.
fn whole_step(
    point: &Point,
    step: Point,
    gradient: &Point,
    curvature: &Matrix,
    objective: &Objective,
) -> Point {
    let mut end = point + step;
    let mut stiff = curvature.clone();
    for (axis, _) in objective.integers() {
        end[axis] = objective.rounded(&end)[axis];
        stiff[(axis, axis)] *= 1e12;
        end += bounded_step(&end, &(gradient + curvature * (&end - point)), &stiff).unwrap_or(end.scale(0.0));
    }
    objective.rounded(&end) - point
}

/// A better point along `step`, if there is one, and the multiple of it that the first try pointed to.
fn search_line(
    here: &Solution,
    step: &Point,
    slope: f64,
    objective: &mut Objective,
) -> Option<Option<(Solution, f64)>> {
    let at = |multiple: f64| inside(&here.point + multiple * step);
    let mut try_at = |multiple: f64| {
        let point = objective.rounded(&at(multiple));
        let loss = objective.one(&point)?;
        // The lowest point of the parabola through this loss and the starting slope.
        let bend = (loss - here.loss - slope * multiple) / multiple.powi(2);
        let lowest = if loss == FAILED { 0.0 } else { -0.5 * slope / bend.max(1e-300) };
        Some((Solution { point, loss }, lowest))
    };
    let (mut reached, pointed) = try_at(1.0)?;
    let mut multiple = 1.0;
    let mut lowest = pointed;
    for _ in 0..MAX_BACKTRACKS {
        if reached.loss >= here.loss && multiple * step.amax() > SHORTEST_STEP {
            // A cliff gives no hint of how far back its edge is.
            let hint = if lowest < CLIFF * multiple { 0.3 * multiple } else { lowest };
            multiple = hint.clamp(0.05 * multiple, 0.5 * multiple);
            (reached, lowest) = try_at(multiple)?;
        }
    }
    if reached.loss >= here.loss {
        return Some(None);
    }
    // Another try costs one evaluation, and another gradient costs one for each dimension.
    while step.len() > 1 && !FORESEEN.contains(&(lowest / multiple)) && multiple >= 1.0 {
        multiple = lowest.min(8.0 * multiple);
        match (at(multiple) != reached.point).then(|| try_at(multiple)).flatten() {
            Some((trial, next)) if trial.loss < reached.loss => (reached, lowest) = (trial, next),
            _ => break,
        }
    }
    Some(Some((reached, pointed)))
}
