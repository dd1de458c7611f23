//! The steps of a species under noise, where no single award can be believed: pooling with the neighbours,
//! and changing basin only after a paired comparison.

use std::ops::ControlFlow::{Break, Continue};

use rand::seq::IteratorRandom;

use super::{kriging::smooth, message::Message, species::Species, steps::Step};
use crate::{
    objective::{FAILED, Objective, Point, Solution},
    optimise::{Evidence, Matrix, Outside, ResponseSurface, eigen, latin_hypercube},
    tuning::*,
};

impl Species {
    /// A region round `start`: shaped like a neighbour's, else by the Hessian, else round.
    pub(super) fn surface(&self, start: Solution) -> Option<ResponseSurface> {
        let profile = self.model.profile?;
        let mut surface = ResponseSurface::new(start, profile.grain);
        let hessian = self.model.hessian.as_deref().filter(|_| !profile.is_coarse());
        if let Some(evidence) = self.inbox.iter().find_map(|message| message.model.evidence.as_ref()) {
            surface.axes = evidence.axes.clone();
        } else if let Some(shape) = hessian.cloned().and_then(eigen) {
            let squares = shape.eigenvalues.map(|bend| 2.0 * FIRST_RISE * profile.grain / bend.max(TINY));
            let radii = squares.map(|square| square.sqrt().clamp(SHORTEST_STEP, WIDEST_REGION));
            surface.axes = shape.eigenvectors * Matrix::from_diagonal(&radii);
        }
        Some(surface)
    }

    pub(super) fn step_surface(
        &self,
        surface: &mut ResponseSurface,
        objective: &mut Objective,
    ) -> Option<bool> {
        let lenders = self.inbox.iter().filter(|message| message.model.evidence.is_some());
        let hessians = lenders.filter_map(|message| message.model.hessian.as_deref()).take(LENDERS).collect();
        let pool = &|own: &Evidence, directions: &Matrix| pool(own, directions, &self.place, &self.inbox);
        surface.step(&Outside { hessians, pool, scale: self.scale() }, objective)
    }

    pub(super) fn step_average(&mut self, surface: &mut ResponseSurface, objective: &mut Objective) -> Step {
        if let Some(better) = self.challenge(surface, objective) {
            *surface = ResponseSurface::new(better, surface.noise());
        }
        let ended = self.step_surface(surface, objective)?;
        self.best = Some(surface.answer().clone());
        self.converged = surface.steady;
        self.promise = 0.0;
        self.model.hessian = surface.hessian.clone().map(Into::into);
        self.model.evidence = surface.evidence.clone().map(Into::into);
        self.model.profile.as_mut()?.grain = surface.noise();
        Some(if ended { Break(None) } else { Continue(()) })
    }

    /// Pits a guess from outside the region against its centre, and gives it back if it keeps ahead and wins
    /// clearly. In few dimensions, a species that does no better than its neighbours tries random points too.
    fn challenge(&self, surface: &ResponseSurface, objective: &mut Objective) -> Option<Solution> {
        let guesses = self.guesses().into_iter().map(|guess| guess.point);
        let mut rival = guesses.filter(|point| !surface.covers(point)).choose(&mut objective.random);
        let leads = !self.inbox.is_empty()
            && self.inbox.iter().all(|message| message.best.loss > surface.centre.loss - surface.noise());
        let due = surface.steps >= FIRST_SCATTER && surface.steps.is_power_of_two();
        if objective.dimensions() <= FEW_DIMENSIONS && !leads && due {
            let mut points = latin_hypercube(PARTICLES, objective.dimensions(), &mut objective.random);
            points.retain(|point| !surface.covers(point));
            points.extend(rival);
            rival = Solution::best(&points, &objective.batch(&points)?).map(|best| best.point);
        }
        let pair = [rival?, surface.centre.point.clone()];
        let mut sums = Point::zeros(2);
        for round in (1..=ROUNDS).map(f64::from) {
            sums += Point::from_vec(objective.batch(&pair).filter(|losses| !losses.contains(&FAILED))?);
            let lead = (sums[1] - sums[0]) / (surface.noise() * (2.0 * round).sqrt());
            (lead > LEAST_LEAD).then_some(())?;
            if lead > WINNING_LEAD && round > 1.0 {
                return Some(Solution { point: pair[0].clone(), loss: sums[0] / round });
            }
        }
        None
    }
}

/// The optimum, smoothed over the neighbours along each of the `directions`.
fn pool(own: &Evidence, directions: &Matrix, place: &[f64], messages: &[Message]) -> Point {
    let told = messages.iter().map(|message| (message.offset(place), message.model.evidence.as_deref()));
    let others = told.filter_map(|(offset, evidence)| Some((offset, evidence?)));
    let (offsets, all): (Vec<Point>, Vec<&Evidence>) =
        [(Point::zeros(place.len()), own)].into_iter().chain(others).unzip();
    let along = directions.column_iter().map(|way| {
        let values = Point::from_fn(all.len(), |index, _| way.dot(&all[index].optimum));
        let variances =
            Point::from_fn(all.len(), |index, _| way.dot(&(&all[index].covariance * way)).max(LEAST_NOISE));
        (all.len() > 2).then(|| smooth(&offsets, &values, &variances)).flatten().unwrap_or(values[0])
    });
    directions * Point::from_iterator(directions.ncols(), along)
}
