//! What a species that is already under way does with its neighbours' messages.

use super::{prediction::Guess, species::Species, task::Task};
use crate::{
    objective::{Objective, Point, Solution},
    optimise::gap,
    tuning::*,
};

impl Species {
    /// Goes on from where the neighbours now point, if they have overtaken it.
    pub(super) fn catch_up(&mut self, objective: &mut Objective) -> Option<()> {
        let improving = matches!(self.task, Some(Task::Approach(_) | Task::Descend(_) | Task::Polish(..)));
        let best = self.best.as_ref().filter(|_| improving)?;
        let Guess { point, miss } = self.guesses().into_iter().min_by(|a, b| a.miss.total_cmp(&b.miss))?;
        (gap(&point, &best.point) > CATCH_UP_MISSES * miss.max(PRECISION)).then_some(())?;
        let guess =
            Some(Solution { loss: objective.one(&point)?, point }).filter(|guess| self.is_better(guess))?;
        self.offer(Some(guess.clone()));
        if let Some(Task::Polish(cma, _)) = &mut self.task {
            cma.mean = guess.point;
        } else {
            self.model.hessian = None;
            self.task = Some(self.correct(guess, Some(miss), objective));
        }
        Some(())
    }

    /// Tries whatever the neighbours now point to that it has not tried: adopts it if better, or races it
    /// if it lies in another basin.
    pub(super) fn review(&mut self, objective: &mut Objective) -> Option<()> {
        let best = self.best.clone().filter(|_| !self.is_lost() && !self.is_noisy())?;
        // What it took for roughness is more likely the noise or the rounding that a neighbour has proved.
        let is_exact = self.model.profile?.grain == 0.0;
        let mut profiles = self.inbox.iter().filter_map(|message| message.model.profile);
        let warning = profiles.find(|profile| profile.noisy || (is_exact && profile.grain > 0.0));
        if let Some(profile) = warning.filter(|_| self.rough.is_some()) {
            self.model.profile = Some(profile);
            self.task = if profile.noisy {
                self.surface(best).map(Task::Average)
            } else {
                self.model.hessian = None;
                Some(self.correct(best, Some(0.0), objective))
            };
            return Some(());
        }
        let mut points: Vec<Point> = self.guesses().into_iter().map(|guess| guess.point).collect();
        points.retain(|point| self.tried.iter().chain([&best.point]).all(|old| gap(old, point) > SAME_BASIN));
        let losses = objective.batch(&points)?;
        self.tried.extend(points.iter().cloned());
        self.tried.drain(..self.tried.len().saturating_sub(REMEMBERED_GUESSES));
        let leader = Solution::best(&points, &losses)?;
        self.task = if self.is_better(&leader) {
            self.offer(Some(leader.clone()));
            Some(self.correct(leader, Some(NEWS), objective))
        } else {
            // In its own basin, the loss is convex on the way back.
            let between = objective.one(&best.point.lerp(&leader.point, 0.5))?;
            (between > best.loss + CONVEX * (leader.loss - best.loss)).then(|| self.race(leader))
        };
        Some(())
    }
}
