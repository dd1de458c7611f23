//! What a species that is already under way does with its neighbours' notes.

use serde::{Deserialize, Serialize};

use super::{
    Note, SAME_BASIN, Species,
    geometry::{gap, quantile},
    job::Job,
    transport::{Guess, guesses},
};
use crate::trials::{FAILED, Point, Trial, Trials};

const REMEMBERED_GUESSES: usize = 8;
const TURNS_BETWEEN_CATCH_UPS: u32 = 3;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Memory {
    /// Whether its best was much worse than its neighbours' when it last heard them.
    pub(super) lagging: bool,
    /// Guesses that it has already followed up.
    tried: Vec<Point>,
    turns_until_catch_up: u32,
    pub(super) polishes: u32,
    pub(super) duels: usize,
    pub(super) contests: u32,
}

impl Species {
    /// Takes the slope of the guess, and the curvature of the neighbour, that are closest to its best.
    pub(super) fn borrow_lore(&mut self, guesses: &[Guess], notes: &[Note]) {
        let Some(best) = &self.best else { return };
        let by_gap = |a: &Point, b: &Point| gap(a, &best.point).total_cmp(&gap(b, &best.point));
        let sloped = guesses.iter().filter(|guess| guess.slope.is_some());
        self.lore.slope =
            sloped.min_by(|a, b| by_gap(&a.point, &b.point)).and_then(|guess| guess.slope.clone());
        let lenders = notes.iter().filter(|note| note.lore.curvature.is_some()).take(4);
        if let Some(lender) = lenders.min_by(|a, b| by_gap(&a.best.point, &b.best.point)) {
            self.lore.curvature = self.lore.curvature.take().or_else(|| lender.lore.curvature.clone());
        }
    }

    /// Goes on from where the neighbours now point, if they have overtaken it.
    pub(super) fn catch_up(&mut self, notes: &[Note], trials: &mut Trials) -> Option<()> {
        let best = self
            .best
            .as_ref()
            .filter(|_| matches!(self.job, None | Some(Job::Descend(_) | Job::Polish(..))))?;
        self.memory.turns_until_catch_up = self.memory.turns_until_catch_up.saturating_sub(1);
        let guesses = (self.memory.turns_until_catch_up == 0).then(|| guesses(&self.place, notes))?;
        let Guess { point, miss, .. } = guesses.iter().min_by(|a, b| a.miss.total_cmp(&b.miss))?;
        let point = (gap(point, &best.point) > if self.rough.is_some() { 1.0 } else { 3.0 } * miss.max(1e-5))
            .then(|| point.clone())?;
        let trial = Trial { loss: trials.one(&point)?, point };
        self.memory.turns_until_catch_up = TURNS_BETWEEN_CATCH_UPS;
        self.is_better(&trial).then(|| {
            self.offer(Some(trial.clone()));
            if let Some(Job::Polish(evolution, _)) = &mut self.job {
                evolution.mean = trial.point;
                evolution.spread = evolution.spread.min(miss.max(0.3 * evolution.spread));
                return;
            }
            self.lore.curvature = None;
            self.borrow_lore(&guesses, notes);
            self.job = self.descend();
        })
    }

    /// Tries whatever the neighbours now point to that it has not tried: adopts it if better, or races it
    /// if it lies in another basin.
    pub(super) fn review(&mut self, notes: &[Note], trials: &mut Trials) -> Option<()> {
        let (best, terrain) = (self.best.clone()?, self.lore.terrain.filter(|terrain| !terrain.noisy)?);
        // What it took for roughness is more likely the noise that a neighbour has proved.
        if let Some(warning) = notes.iter().find(|note| note.is_noisy() && self.rough.is_some()) {
            self.lore.terrain = warning.lore.terrain;
            self.job = Some(Job::Average(self.survey(notes)?));
            return Some(());
        }
        let quartile = |fraction| quantile(notes.iter().map(|note| note.best.loss), fraction);
        let fence = quartile(0.25).zip(quartile(0.75)).map(|(low, high)| high + 1.5 * (high - low));
        self.memory.lagging = fence.is_some_and(|fence| best.loss > fence + 1e-3 * terrain.scale);
        if self.rough.is_some() && self.catch_up(notes, trials).is_some() {
            return Some(());
        }
        let guesses = guesses(&self.place, notes);
        self.borrow_lore(&guesses, notes);
        let tried = &mut self.memory.tried;
        let fresh = |point: &Point| tried.iter().chain([&best.point]).all(|old| gap(old, point) > SAME_BASIN);
        let points: Vec<Point> = guesses.into_iter().map(|guess| guess.point).filter(fresh).collect();
        let losses = trials.batch(&points)?;
        tried.extend(points.iter().cloned());
        tried.drain(..tried.len().saturating_sub(REMEMBERED_GUESSES));
        let leader = Trial::best(&points, &losses)?;
        self.job = if self.is_better(&leader) {
            self.offer(Some(leader));
            self.descend()
        } else {
            // Where descents do not end cleanly, a race over a short distance would prove nothing.
            let far =
                |other: &Trial| self.rough.is_none() || gap(&other.point, &best.point) > 8.0 * SAME_BASIN;
            let others =
                points.into_iter().zip(losses).map(|(point, loss)| Trial { point, loss }).filter(far);
            Some(self.challenge(self.in_another_basin(others, &best, trials)?))
        };
        Some(())
    }

    /// In its own basin the loss rises about as its curvature says, and is convex on the way back.
    fn in_another_basin(
        &self,
        others: impl Iterator<Item = Trial>,
        best: &Trial,
        trials: &mut Trials,
    ) -> Option<Trial> {
        let rise = |other: &Trial| {
            let offset = &other.point - &best.point;
            let expected =
                self.lore.curvature.as_deref().map(|curvature| 0.5 * offset.dot(&(curvature * &offset)));
            expected.map_or(0.0, |expected| (other.loss - best.loss) / expected)
        };
        let low = others.filter(|other| other.loss < FAILED && rise(other) < 0.6);
        let lowest = low.min_by(|a, b| rise(a).total_cmp(&rise(b)))?;
        let between = trials.one(&best.point.lerp(&lowest.point, 0.5))?;
        (between > best.loss + 0.7 * (lowest.loss - best.loss)).then_some(lowest)
    }
}
