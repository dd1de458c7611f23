//! The gentle side of lopsided peaks. Where the award falls far faster on one side, as it does at a soft
//! constraint, a function through the peaks loses much for half of its errors. One that leans away loses little.

use serde::{Deserialize, Serialize};

use crate::{
    objective::{Evaluations, FAILED, Point},
    scaling::Scaling,
    tuning::*,
};

/// The sum of one vote from each turn of the search, and the count of the votes.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Lean {
    sum: Option<Point>,
    votes: f64,
}

impl Lean {
    /// A turn votes for the directions in which the loss rose least from its best, for their distance.
    pub(crate) fn note(&mut self, log: &Evaluations, scaling: &Scaling) -> Option<()> {
        let points =
            log.responses.chunks(scaling.axes.len()).map(|response| Point::from_vec(scaling.point(response)));
        let trials: Vec<(Point, f64)> =
            points.zip(log.awards.iter().map(|&award| scaling.loss(award))).collect();
        let (best, least) = trials.iter().min_by(|a, b| a.1.total_cmp(&b.1))?;
        let others =
            trials.iter().filter(|(point, loss)| *loss < FAILED && (point - best).norm() > PRECISION);
        let mut ways: Vec<(Point, f64)> = others
            .map(|(point, loss)| ((point - best).normalize(), (loss - least) / (point - best).norm()))
            .collect();
        ways.sort_by(|a, b| a.1.total_cmp(&b.1));
        let middle = (ways.len() as f64 - 1.0) / 2.0;
        let votes = ways.iter().enumerate().map(|(rank, (way, _))| (middle - rank as f64) * way);
        let vote = votes.reduce(|sum, vote| sum + vote)?.try_normalize(0.0)?;
        self.sum = Some(self.sum.take().map_or(vote.clone(), |sum| sum + vote));
        self.votes += 1.0;
        Some(())
    }

    /// The unit vector that the votes agree on, if they agree by far more than chance would have it.
    pub(super) fn direction(&self) -> Option<Point> {
        let agreed = |sum: &&Point| {
            sum.norm() > (LEAN_SIGNIFICANCE * self.votes.sqrt()).max(LEAN_AGREEMENT * self.votes)
        };
        self.sum.as_ref().filter(agreed).map(Point::normalize)
    }
}
