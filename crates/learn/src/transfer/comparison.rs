//! The steps of a species under noise, where no single award can be believed: pooling with the neighbours,
//! and changing basin only after a paired comparison.

use std::{
    ops::ControlFlow::{Break, Continue},
    sync::Arc,
};

use super::{
    kriging::Layout, message::Message, prediction::guesses, species::Species, steps::Step, task::Task,
};
use crate::{
    objective::{FAILED, Objective, Point, Solution},
    optimise::{
        Evidence, NoisyRegion, Outside,
        geometry::{Matrix, latin_hypercube},
    },
    tuning::FEW_DIMENSIONS,
};

/// How many stencils a challenger gets to find the bottom of its basin.
const CHALLENGER_STENCILS: usize = 3;
const ROUNDS: u32 = 4;

impl Species {
    pub(super) fn step_region(
        &self,
        region: &mut NoisyRegion,
        wanted: usize,
        messages: &[Message],
        objective: &mut Objective,
    ) -> Option<bool> {
        let lenders = messages.iter().filter(|message| message.model.evidence.is_some());
        let outside = Outside {
            curvatures: lenders.filter_map(|message| message.model.curvature.as_deref()).take(8).collect(),
            pool: &|own, directions| pool(own, directions, &self.place, messages),
            scale: self.scale(),
        };
        region.step(wanted, &outside, objective)
    }

    pub(super) fn step_average(
        &mut self,
        region: &mut NoisyRegion,
        wanted: usize,
        messages: &[Message],
        objective: &mut Objective,
    ) -> Step {
        if let Some(challenger) = self.challenger(region, messages, objective) {
            return Some(Break(Some(Task::Compare(Box::new([region.clone(), challenger])))));
        }
        // One outsider in turn takes over, if it clearly beats the centre as it stands.
        let outsiders = self.outsiders(region, messages);
        self.duels += 1;
        let outsider = outsiders.get(self.duels % outsiders.len().max(1));
        if let Some(better) = outsider.and_then(|outsider| duel(outsider, false, region, objective)) {
            *region = region.restarted_at(better);
        }
        let ended = self.step_region(region, wanted, messages, objective)?;
        self.best = Some(region.answer().clone());
        self.model.curvature = region.curvature.clone().map(Arc::new);
        self.model.evidence = region.evidence.clone().map(Arc::new);
        self.model.profile.as_mut()?.grain = region.noise.grain();
        Some(if ended { Break(None) } else { Continue(()) })
    }

    pub(super) fn step_comparison(
        &mut self,
        [holder, challenger]: &mut [NoisyRegion; 2],
        objective: &mut Objective,
    ) -> Step {
        let distinct = !holder.covers(&challenger.centre.point);
        if distinct && challenger.steps < CHALLENGER_STENCILS {
            return self.step_region(challenger, 0, &[], objective).map(|_| Continue(()));
        }
        let won = distinct && duel(&challenger.answer().point, true, holder, objective).is_some();
        Some(Break(Some(Task::Average(if won { challenger.clone() } else { holder.clone() }))))
    }

    /// The neighbours' guesses that lie outside the region.
    fn outsiders(&self, region: &NoisyRegion, messages: &[Message]) -> Vec<Point> {
        let points = guesses(&self.place, messages).into_iter().map(|guess| guess.point);
        points.filter(|point| !region.covers(point)).collect()
    }

    /// Now and then, a region in another basin that might be deeper. Species that do worse than a
    /// neighbour look early, and the rest once their own basin is well known.
    fn challenger(
        &mut self,
        region: &NoisyRegion,
        messages: &[Message],
        objective: &mut Objective,
    ) -> Option<NoisyRegion> {
        let dimensions = objective.dimensions();
        let lagging =
            messages.iter().any(|message| message.best.loss < region.centre.loss - region.noise.grain());
        let due = (if lagging { 4 } else { 24 }) << self.comparisons;
        let mut points = (region.stencils() >= due).then(|| self.outsiders(region, messages))?;
        if dimensions <= FEW_DIMENSIONS {
            let scattered = latin_hypercube(10, dimensions, &mut objective.random);
            points.extend(scattered.into_iter().filter(|point| !region.covers(point)));
        }
        points.truncate(objective.left());
        self.comparisons += 1;
        Some(region.restarted_at(Solution::best(&points, &objective.batch(&points)?)?))
    }
}

/// Pits `rival` against the region's centre, and gives it back if it wins. A mere guess must keep ahead
/// and win clearly, while one that has been `searched` gets every round and needs less.
fn duel(rival: &Point, searched: bool, region: &NoisyRegion, objective: &mut Objective) -> Option<Solution> {
    let pair = [rival.clone(), region.centre.point.clone()];
    let mut sums = Point::zeros(2);
    for round in 1..=ROUNDS {
        sums += Point::from_vec(objective.batch(&pair).filter(|losses| !losses.contains(&FAILED))?);
        let deviations = (sums[1] - sums[0]) / (region.noise.grain() * (2.0 * f64::from(round)).sqrt());
        if deviations < if searched { -1.5 } else { 0.3 } {
            return None;
        } else if (deviations > 2.2 && round > 1) || (searched && deviations > 0.8 && round == ROUNDS) {
            return Some(Solution { point: rival.clone(), loss: sums[0] / f64::from(round) });
        }
    }
    None
}

/// The optimum, smoothed over the neighbours along each of the `directions`.
fn pool(own: &Evidence, directions: &Matrix, place: &[f64], messages: &[Message]) -> Point {
    let others = messages
        .iter()
        .filter_map(|message| Some((message.offset(place), message.model.evidence.as_deref()?)));
    let (offsets, evidence): (Vec<Point>, Vec<&Evidence>) =
        [(Point::zeros(place.len()), own)].into_iter().chain(others).unzip();
    let layout = Layout::new(offsets);
    let along = directions.column_iter().map(|direction| {
        let values = Point::from_fn(evidence.len(), |index, _| direction.dot(&evidence[index].optimum));
        let variance = |index: usize, _| direction.dot(&(&evidence[index].covariance * direction)).max(1e-20);
        let smoothed =
            (evidence.len() > 2).then(|| layout.smooth(&values, &Point::from_fn(evidence.len(), variance)));
        smoothed.flatten().unwrap_or(values[0])
    });
    directions * Point::from_iterator(directions.ncols(), along)
}
