//! Closing in on a smooth optimum: probe particles measure the gradient, and a scout takes a bounded
//! quasi-Newton step. The curvature is borrowed from a neighbour and kept up by damped BFGS (Nocedal and
//! Wright, Numerical Optimization, procedure 18.2).

use serde::{Deserialize, Serialize};

use super::{
    Matrix, SAME_BASIN,
    geometry::{bounded_step, gap, inside, is_finite},
    terrain::Terrain,
};
use crate::trials::{FAILED, Point, Trial, Trials};

/// A step this short, whose gain the model foresaw, ends the descent.
const PRECISION: f64 = 1e-4;
const MIN_PROBE: f64 = 1e-8;
const MAX_PROBE: f64 = 0.15;
const MAX_BACKTRACKS: usize = 5;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Ending {
    Converged,
    /// The model no longer describes the award.
    Stalled,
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
    curvature: Option<Matrix>,
    gradient: Option<Point>,
    /// The last step, and the gradient before it.
    last: Option<(Point, Point)>,
    /// The longest step in any coordinate.
    radius: f64,
    steps: usize,
    /// Steps in a row that went as the model foresaw.
    foreseen: usize,
    /// Steps in a row that were tiny all the same.
    crawls: usize,
    borrowed: bool,
}

impl Descent {
    pub(super) fn new(here: Trial, curvature: Option<Matrix>, radius: f64) -> Self {
        Self {
            here,
            lendable: None,
            slack: 0.0,
            borrowed: curvature.is_some(),
            curvature,
            gradient: None,
            last: None,
            radius,
            steps: 0,
            foreseen: 0,
            crawls: 0,
        }
    }

    /// Takes one step. With a `rival` that is still ahead, it gives up once it cannot win.
    pub(super) fn step(
        &mut self,
        terrain: &Terrain,
        rival: Option<&Trial>,
        trials: &mut Trials,
    ) -> Option<Option<Ending>> {
        let grain = terrain.grain.max(4.0 * f64::EPSILON * self.here.loss.abs());
        if self.gradient.is_none() {
            self.probe(terrain, grain, trials)?;
        }
        let gradient = self.gradient.clone()?;
        if gradient.iter().all(|&slope| slope == 0.0) {
            return Some(Some(Ending::Flat));
        }
        let Some((full, curvature)) = self.propose(&gradient) else { return Some(Some(Ending::Stalled)) };
        let promise = -gradient.dot(&full) - 0.5 * full.dot(&(&curvature * &full));
        if let Some(rival) = rival {
            let hopeless = self.foreseen > 0 && self.here.loss - 4.0 * promise > rival.loss;
            if hopeless || self.steps > 6 + 2 * full.len() {
                return Some(Some(Ending::Beaten));
            }
        }
        if promise <= 0.5 * grain {
            let trusted = full.amax() == 0.0 || self.foreseen > 0 || self.steps == 0;
            return Some(Some(if trusted { Ending::Converged } else { Ending::Stalled }));
        }
        let step = &full * (self.radius / full.amax()).min(1.0);
        let Some((reached, best_multiple)) = self.search_line(&step, gradient.dot(&step), trials)? else {
            let settled = full.amax() < 0.1 * PRECISION && (self.foreseen > 0 || self.steps == 0);
            return Some(Some(if settled || promise < 5.0 * grain {
                Ending::Converged
            } else {
                Ending::Stalled
            }));
        };
        let foreseen = (0.7..1.4).contains(&(best_multiple * step.amax() / full.amax()));
        let taken = &reached.point - &self.here.point;
        let length = taken.amax();
        self.slack = self.here.loss - reached.loss;
        self.radius = (4.0 * length).max(0.5 * self.radius).min(0.5);
        self.foreseen = if foreseen { self.foreseen + 1 } else { 0 };
        self.crawls = if length < 0.1 * PRECISION { self.crawls + 1 } else { 0 };
        if foreseen || length > 10.0 * PRECISION {
            self.lendable = Some(curvature);
        }
        // A gain near the grain says nothing about curvature.
        self.last = (self.slack > 30.0 * grain).then_some((taken, gradient));
        (self.here, self.gradient) = (reached, None);
        self.steps += 1;
        Some(self.verdict(length, rival))
    }

    fn verdict(&self, length: f64, rival: Option<&Trial>) -> Option<Ending> {
        let dimensions = self.here.point.len();
        let rival = rival.filter(|rival| rival.loss <= self.here.loss);
        if rival.is_some_and(|rival| gap(&rival.point, &self.here.point) < SAME_BASIN) {
            Some(Ending::Beaten)
        } else if length < PRECISION && self.foreseen > usize::from(!self.borrowed && dimensions > 1) {
            Some(Ending::Converged)
        } else {
            (self.crawls > 2 + dimensions / 4 || self.steps > 60 + 20 * dimensions).then_some(Ending::Stalled)
        }
    }

    /// Measures the gradient: on one side if the award is exact, on both and more widely if it has a grain.
    fn probe(&mut self, terrain: &Terrain, grain: f64, trials: &mut Trials) -> Option<()> {
        let Trial { point, loss } = &self.here;
        let both_sides = terrain.grain > 0.0;
        let bend = |axis: usize| self.curvature.as_ref().map(|curvature| curvature[(axis, axis)]);
        let moved = |axis: usize, way: f64| {
            let rise = if both_sides { 200.0 } else { 4.0 } * grain;
            let reach =
                (rise / bend(axis).unwrap_or(10.0 * terrain.scale)).sqrt().clamp(MIN_PROBE, MAX_PROBE);
            let mut probe = point.clone();
            // At a bound, both probes go inwards.
            let wanted = point[axis] + way * reach;
            probe[axis] =
                if (0.0..=1.0).contains(&wanted) { wanted } else { point[axis] - 2.0 * way * reach };
            probe
        };
        let mut chords = vec![Vec::new(); point.len()];
        for way in [1.0, -1.0] {
            let axes: Vec<usize> =
                (0..point.len()).filter(|&axis| both_sides || chords[axis].is_empty()).collect();
            let probes: Vec<Point> = axes.iter().map(|&axis| moved(axis, way)).collect();
            for ((axis, probe), probed) in axes.into_iter().zip(&probes).zip(trials.batch(&probes)?) {
                let run = probe[axis] - point[axis];
                chords[axis].extend((probed < FAILED).then(|| (run, (probed - loss) / run)));
            }
        }
        let mut bends = Vec::new();
        let gradient = Point::from_fn(point.len(), |axis, _| match chords[axis][..] {
            [(run, slope), (other_run, other_slope)] => {
                let bend = 2.0 * (slope - other_slope) / (run - other_run);
                bends.push(bend.max(10.0 * grain / (run * other_run).abs()));
                slope - 0.5 * bend * run
            }
            [(run, slope)] if slope != 0.0 => slope - 0.5 * bend(axis).unwrap_or(0.0) * run,
            _ => 0.0,
        });
        self.update_curvature(&gradient);
        if bends.len() == gradient.len() {
            self.match_diagonal(Point::from_vec(bends));
        }
        self.gradient = Some(gradient);
        Some(())
    }

    fn update_curvature(&mut self, gradient: &Point) {
        let (Some((step, before)), Some(curvature)) = (self.last.take(), &mut self.curvature) else { return };
        let mut change = gradient - before;
        let (seen, expected) = (step.dot(&change), step.dot(&(&*curvature * &step)));
        // The first step tells whether the whole scale is off.
        if self.steps == 1 && seen > 0.0 && !(self.borrowed && (0.5..2.0).contains(&(seen / expected))) {
            *curvature *= if self.borrowed { (seen / expected).clamp(0.01, 100.0) } else { seen / expected };
        }
        let pushed = &*curvature * &step;
        let expected = step.dot(&pushed);
        if seen < 0.05 * expected {
            change = change.lerp(&pushed, 1.0 - 0.95 * expected / (expected - seen));
        }
        curvature.ger(-1.0 / expected, &pushed, &pushed, 1.0);
        curvature.ger(1.0 / step.dot(&change), &change, &change, 1.0);
        self.curvature.take_if(|curvature| !is_finite(curvature));
    }

    /// Rescales the axes whose measured curvature is far from the model's.
    fn match_diagonal(&mut self, bends: Point) {
        let curvature = self.curvature.get_or_insert_with(|| Matrix::from_diagonal(&bends));
        let ratios = bends.component_div(&curvature.diagonal());
        let factors = ratios.map(|ratio| if (0.4..2.5).contains(&ratio) { 1.0 } else { ratio.sqrt() });
        curvature.component_mul_assign(&(&factors * factors.transpose()));
        self.curvature.take_if(|curvature| !is_finite(curvature));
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

    /// A better point along `step`, if there is one, and the multiple of it that the first try pointed to.
    fn search_line(&self, step: &Point, slope: f64, trials: &mut Trials) -> Option<Option<(Trial, f64)>> {
        let mut try_at = |multiple: f64| {
            let point = inside(&self.here.point + multiple * step);
            let loss = trials.one(&point)?;
            // The lowest point of the parabola through this loss and the starting slope.
            let bend = (loss - self.here.loss - slope * multiple) / multiple.powi(2);
            let lowest = if loss == FAILED { 0.3 * multiple } else { -0.5 * slope / bend.max(1e-300) };
            Some((Trial { point, loss }, lowest))
        };
        let (mut reached, pointed) = try_at(1.0)?;
        let (mut multiple, mut lowest) = (1.0, pointed);
        for _ in 0..MAX_BACKTRACKS {
            if reached.loss >= self.here.loss {
                multiple = lowest.clamp(0.05 * multiple, 0.5 * multiple);
                (reached, lowest) = try_at(multiple)?;
            }
        }
        if reached.loss >= self.here.loss {
            return Some(None);
        }
        // Another try costs one evaluation, and another gradient costs one for each dimension.
        while step.len() > 1 && !(0.7..1.4).contains(&(lowest / multiple)) {
            multiple = lowest.min(8.0 * multiple);
            let next = inside(&self.here.point + multiple * step);
            match (next != reached.point).then(|| try_at(multiple)).flatten() {
                Some((trial, next)) if trial.loss < reached.loss => (reached, lowest) = (trial, next),
                _ => break,
            }
        }
        Some(Some((reached, pointed)))
    }
}
