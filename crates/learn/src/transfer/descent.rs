//! Closing in on an optimum by derivatives: probe particles measure the gradient, and a scout takes a bounded
//! quasi-Newton step, with a curvature that is usually borrowed from a neighbour.

use serde::{Deserialize, Serialize};

use super::{
    Matrix, SAME_BASIN,
    curvature::{Measurement, updated, with_diagonal},
    geometry::{bounded_step, gap, inside, is_finite},
    probes::Slopes,
    terrain::Terrain,
};
use crate::trials::{FAILED, Point, Trial, Trials};

/// The error in the response at which a descent ends, and at which neighbours can already start from it.
const PRECISION: f64 = 2e-5;
const NEAR: f64 = 3e-3;
const MAX_BACKTRACKS: usize = 8;
const SHORTEST_STEP: f64 = 1e-7;
/// A step that seems this much too long has gone over a cliff, or to a response that cannot be evaluated.
const CLIFF: f64 = 1e-5;
/// The ratios of the best step to the model's that count as foreseen.
const FORESEEN: std::ops::Range<f64> = 0.7..1.4;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Ending {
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
pub(super) struct Descent {
    pub(super) here: Trial,
    /// The curvature to lend. Near a kink the working one grows without limit, and this one stays behind.
    pub(super) lendable: Option<Matrix>,
    /// The gain of the last step, which is about how much may be left.
    pub(super) slack: f64,
    pub(super) steps: usize,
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

impl Descent {
    pub(super) fn new(here: Trial, curvature: Option<Matrix>) -> Self {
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
    pub(super) fn is_near(&self, terrain: &Terrain) -> bool {
        let small_gain = self.informed
            && self.steps > 0
            && self.slack < NEAR * terrain.scale
            && self.record.undershoots == 0;
        small_gain || self.record.near > self.doubts()
    }

    /// How many more good steps it takes to believe one.
    fn doubts(&self) -> usize {
        usize::from(!self.informed && self.here.point.len() > 1) + (self.record.overshoots / 3).min(2)
    }

    /// Takes one step. With a `rival` that is still ahead, it gives up once it cannot win.
    pub(super) fn step(
        &mut self,
        terrain: &Terrain,
        rival: Option<&Trial>,
        trials: &mut Trials,
    ) -> Option<Option<Ending>> {
        if let Some(measurement) = &mut self.measurement {
            if measurement.extend(&self.here, trials)? {
                self.adopt_measurement();
            }
            return Some(None);
        }
        if self.slopes.is_none() {
            let slopes = Slopes::measure(&self.here, self.curvature.as_ref(), terrain, trials)?;
            self.learn_from(slopes);
        }
        let (gradient, grain) =
            (self.slopes.as_ref()?.gradient(self.curvature.as_ref()), terrain.grain_at(self.here.loss));
        if gradient.amax() == 0.0 {
            return Some(Some(Ending::Flat));
        }
        let Some((full, curvature)) = self.propose(&gradient) else { return Some(Some(Ending::Stalled)) };
        let promise = -gradient.dot(&full) - 0.5 * full.dot(&(&curvature * &full));
        let hopeless =
            |rival: &Trial| self.record.foreseen > 0 && self.here.loss - 4.0 * promise > rival.loss;
        if rival.is_some_and(|rival| hopeless(rival) || self.steps > 6 + 2 * full.len()) {
            return Some(Some(Ending::Beaten));
        }
        let trusted = self.record.foreseen > self.doubts() || self.steps == 0;
        let end = |converged: bool| Some(Some(if converged { Ending::Converged } else { Ending::Stalled }));
        if promise <= 0.5 * grain {
            return end(trusted || full.amax() == 0.0 || self.record.overshoots < 2);
        }
        let fraction = (self.radius / full.amax()).min(1.0);
        let Some((reached, multiple)) =
            search_line(&self.here, &(fraction * &full), fraction * gradient.dot(&full), trials)?
        else {
            return end(
                ((trusted || self.record.overshoots < 2) && full.amax() < PRECISION) || promise < 5.0 * grain
            );
        };
        let (ratio, taken) = (multiple * fraction, &reached.point - &self.here.point);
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
        (self.here, self.steps) = (reached, self.steps + 1);
        self.consider_measuring(&curvature, grain);
        if length > NEAR / 3.0 || (FORESEEN.contains(&ratio) && self.record.overshoots < 3) {
            self.lendable = Some(curvature);
        }
        Some(self.verdict(error, rival))
    }

    fn verdict(&self, error: f64, rival: Option<&Trial>) -> Option<Ending> {
        let dimensions = self.here.point.len();
        let rival = rival.filter(|rival| rival.loss <= self.here.loss);
        if rival.is_some_and(|rival| gap(&rival.point, &self.here.point) < SAME_BASIN) {
            Some(Ending::Beaten)
        } else if error < PRECISION && self.record.foreseen > self.doubts() {
            Some(Ending::Converged)
        } else if self.record.falls >= 3 {
            Some(Ending::Blocked)
        } else {
            (self.record.crawls > 1 + dimensions || self.steps > 60 + 30 * dimensions)
                .then_some(Ending::Stalled)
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
        if let Some(bends) = &slopes.bends {
            self.curvature = with_diagonal(self.curvature.take(), bends);
        }
        self.slopes = Some(slopes);
    }

    /// Updates are slow to correct too high a curvature. Measuring it costs a step for every two dimensions.
    fn consider_measuring(&mut self, curvature: &Matrix, grain: f64) {
        let free: Vec<usize> =
            (0..self.here.point.len()).filter(|&axis| self.here.point[axis].fract() != 0.0).collect();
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
            (self.lendable, self.curvature) = (Some(curvature.clone()), Some(curvature));
            (self.informed, self.last, self.radius) = (true, None, self.radius.max(0.1));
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

/// A better point along `step`, if there is one, and the multiple of it that the first try pointed to.
fn search_line(here: &Trial, step: &Point, slope: f64, trials: &mut Trials) -> Option<Option<(Trial, f64)>> {
    let at = |multiple: f64| inside(&here.point + multiple * step);
    let mut try_at = |multiple: f64| {
        let (point, loss) = (at(multiple), trials.one(&at(multiple))?);
        // The lowest point of the parabola through this loss and the starting slope.
        let bend = (loss - here.loss - slope * multiple) / multiple.powi(2);
        let lowest = if loss == FAILED { 0.0 } else { -0.5 * slope / bend.max(1e-300) };
        Some((Trial { point, loss }, lowest))
    };
    let (mut reached, pointed) = try_at(1.0)?;
    let (mut multiple, mut lowest) = (1.0, pointed);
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
