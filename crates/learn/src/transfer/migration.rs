//! What a species that is already under way does with its neighbours' messages.

use super::{
    message::Message,
    prediction::{Guess, guesses},
    species::Species,
    task::Task,
};
use crate::{
    objective::{FAILED, Objective, Point, Solution},
    optimise::geometry::gap,
    tuning::SAME_BASIN,
};

const REMEMBERED_GUESSES: usize = 8;
const TURNS_BETWEEN_CATCH_UPS: u32 = 3;

impl Species {
    /// Takes the slope of the guess, and the curvature of the neighbour, that are closest to its best.
    pub(super) fn borrow_model(&mut self, guesses: &[Guess], messages: &[Message]) {
        let Some(best) = &self.best else { return };
        let by_gap = |a: &Point, b: &Point| gap(a, &best.point).total_cmp(&gap(b, &best.point));
        let sloped = guesses.iter().filter(|guess| guess.slope.is_some());
        self.model.slope =
            sloped.min_by(|a, b| by_gap(&a.point, &b.point)).and_then(|guess| guess.slope.clone());
        let lenders = messages.iter().filter(|message| message.model.curvature.is_some()).take(4);
        if let Some(lender) = lenders.min_by(|a, b| by_gap(&a.best.point, &b.best.point)) {
            self.model.curvature = self.model.curvature.take().or_else(|| lender.model.curvature.clone());
        }
    }

    /// Goes on from where the neighbours now point, if they have overtaken it.
    pub(super) fn catch_up(&mut self, messages: &[Message], objective: &mut Objective) -> Option<()> {
        let best =
            self.best.as_ref().filter(|_| matches!(self.task, Some(Task::Descend(_) | Task::Polish(..))))?;
        self.turns_until_catch_up = self.turns_until_catch_up.saturating_sub(1);
        let guesses = (self.turns_until_catch_up == 0).then(|| guesses(&self.place, messages))?;
        let Guess { point, miss, .. } = guesses.iter().min_by(|a, b| a.miss.total_cmp(&b.miss))?;
        let doubt = miss.max(1e-5) * if self.rough.is_some() { 1.0 } else { 3.0 };
        let point = (gap(point, &best.point) > doubt).then(|| point.clone())?;
        let guess = Solution { loss: objective.one(&point)?, point };
        self.turns_until_catch_up = TURNS_BETWEEN_CATCH_UPS;
        self.is_better(&guess).then(|| {
            self.offer(Some(guess.clone()));
            if let Some(Task::Polish(cma, _)) = &mut self.task {
                cma.mean = guess.point;
                cma.spread = cma.spread.min(miss.max(0.3 * cma.spread));
                return;
            }
            self.model.curvature = None;
            self.miss = Some(*miss);
            self.borrow_model(&guesses, messages);
            self.task = self.descend();
        })
    }

    /// Tries whatever the neighbours now point to that it has not tried: adopts it if better, or races it
    /// if it lies in another basin.
    pub(super) fn review(&mut self, messages: &[Message], objective: &mut Objective) -> Option<()> {
        let best = self.best.clone().filter(|_| !self.is_lost() && !self.is_noisy())?;
        // What it took for roughness is more likely the noise that a neighbour has proved.
        if let Some(warning) = messages.iter().find(|message| message.is_noisy() && self.rough.is_some()) {
            self.model.profile = warning.model.profile;
            self.task = Some(Task::Average(self.noisy_region(messages)?));
            return Some(());
        }
        let guesses = guesses(&self.place, messages);
        self.borrow_model(&guesses, messages);
        let fresh =
            |point: &Point| self.tried.iter().chain([&best.point]).all(|old| gap(old, point) > SAME_BASIN);
        let points: Vec<Point> = guesses.into_iter().map(|guess| guess.point).filter(fresh).collect();
        let losses = objective.batch(&points)?;
        self.tried.extend(points.iter().cloned());
        self.tried.drain(..self.tried.len().saturating_sub(REMEMBERED_GUESSES));
        let leader = Solution::best(&points, &losses)?;
        self.task = if self.is_better(&leader) {
            self.miss = Some(0.3 * gap(&leader.point, &best.point));
            self.offer(Some(leader));
            self.descend()
        } else {
            // Where descents do not end cleanly, a race over a short distance would prove nothing.
            let far =
                |other: &Solution| self.rough.is_none() || gap(&other.point, &best.point) > 8.0 * SAME_BASIN;
            let others =
                points.into_iter().zip(losses).map(|(point, loss)| Solution { point, loss }).filter(far);
            Some(self.race(self.in_another_basin(others, &best, objective)?))
        };
        Some(())
    }

    /// In its own basin the loss rises about as its curvature says, and is convex on the way back.
    fn in_another_basin(
        &self,
        others: impl Iterator<Item = Solution>,
        best: &Solution,
        objective: &mut Objective,
    ) -> Option<Solution> {
        let rise = |other: &Solution| {
            let offset = &other.point - &best.point;
            let expected =
                self.model.curvature.as_deref().map(|curvature| 0.5 * offset.dot(&(curvature * &offset)));
            expected.map_or(0.0, |expected| (other.loss - best.loss) / expected)
        };
        let low = others.filter(|other| other.loss < FAILED && rise(other) < 0.6);
        let lowest = low.min_by(|a, b| rise(a).total_cmp(&rise(b)))?;
        let between = objective.one(&best.point.lerp(&lowest.point, 0.5))?;
        (between > best.loss + 0.7 * (lowest.loss - best.loss)).then_some(lowest)
    }
}
