//! How a species that has come to rest starts each operator.

use rand::seq::SliceRandom;

use super::{
    message::Message,
    prediction::guesses,
    species::Species,
    task::{Operator, Task},
};
use crate::{
    objective::{FAILED, Objective, Solution},
    optimise::{
        Cma, NoisyRegion,
        geometry::{gap, latin_hypercube},
    },
    tuning::{COLD_RADIUS, FEW_DIMENSIONS, FINEST_POLISH, SAME_BASIN},
};

impl Species {
    pub(super) fn apply(
        &mut self,
        operator: Operator,
        messages: &[Message],
        objective: &mut Objective,
    ) -> Option<()> {
        let best = self.best.clone()?;
        self.task = Some(match operator {
            Operator::Restart => self.race(far_start(&best, objective)?),
            Operator::Sweep => {
                let mut axes: Vec<usize> = (0..best.point.len()).collect();
                axes.shuffle(&mut objective.random);
                Task::Sweep(axes)
            }
            Operator::Trend => Task::Trend(NoisyRegion::of_trend(best.point.len(), self.scale())),
            Operator::Evolve => {
                Task::Evolve(Cma::new(best.point.map(|x| x.midpoint(0.5)), None, [COLD_RADIUS, 0.01], 2))
            }
            Operator::Polish => self.polish(best, messages, objective)?,
        });
        Some(())
    }

    /// One stage of polishing narrows the search tenfold. It starts as wide as the neighbours disagree.
    fn polish(&mut self, before: Solution, messages: &[Message], objective: &mut Objective) -> Option<Task> {
        let widest = self.rough.take().unwrap_or(SAME_BASIN);
        let (guesses, _) = self.try_all(
            guesses(&self.place, messages).into_iter().map(|guess| guess.point).collect(),
            objective,
        )?;
        let distances =
            guesses.iter().map(|guess| guess.metric_distance(&before.point) / (guess.len() as f64).sqrt());
        let spread =
            distances.reduce(f64::min).filter(|_| widest <= SAME_BASIN).map_or(widest, |near| 0.5 * near);
        // Among coarse steps, a narrow search would see only the step that it stands on.
        let narrowest = if self.model.profile?.is_coarse() { 2.0 * SAME_BASIN } else { 0.0 };
        self.rough = Some(spread.min(widest).max(narrowest)).filter(|&spread| spread > FINEST_POLISH);
        let start = Solution { point: self.best.clone()?.point, loss: before.loss };
        Some(self.polish_from(start, [self.rough?, 0.1 * self.rough?], messages))
    }
}

/// The best of a few random points, leaving out those that would only lead back to `best`.
fn far_start(best: &Solution, objective: &mut Objective) -> Option<Solution> {
    let dimensions = objective.dimensions();
    let count = if dimensions <= FEW_DIMENSIONS { 8 * dimensions } else { 4 };
    let points = latin_hypercube(count, dimensions, &mut objective.random);
    let mut losses = objective.batch(&points)?;
    for (point, loss) in points.iter().zip(&mut losses) {
        if gap(point, &best.point) < 0.15 && *loss >= best.loss {
            *loss = FAILED;
        }
    }
    Solution::best(&points, &losses)
}
