//! One turn's access to its local award.

use nalgebra::DVector;
use peakflock_core::random::Stream;
use rand::RngExt;
use serde::{Deserialize, Serialize};

use crate::{Award, AwardError, Interval};

/// The loss of a response that could not be evaluated. It is finite so that JSON can hold it.
pub(crate) const FAILED: f64 = f64::MAX;
/// Larger awards are cut to this size, so that their squares are finite.
const HUGE: f64 = 1e100;

pub(crate) type Point = DVector<f64>;

/// A response and its loss.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Trial {
    pub(crate) point: Point,
    pub(crate) loss: f64,
}

impl Trial {
    /// The lowest of the trials that did not fail; of equals, the first.
    pub(crate) fn best(points: &[Point], losses: &[f64]) -> Option<Self> {
        let (point, &loss) = points.iter().zip(losses).min_by(|a, b| a.1.total_cmp(b.1))?;
        (loss < FAILED).then(|| Self { point: point.clone(), loss })
    }
}

/// Evaluations that were asked for, and how many of them gave no number.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Tally {
    pub(crate) spent: u64,
    pub(crate) failed: u64,
}

/// Each method gives `None` when the allowance is too small or the award has broken down. A search then
/// stops where it is, and must be able to go on from there in a later turn.
pub(crate) struct Trials<'a> {
    pub(crate) award: &'a mut dyn Award,
    pub(crate) observation: Vec<f64>,
    pub(crate) bounds: &'a [Interval],
    pub(crate) random: Stream,
    pub(crate) allowance: u64,
    pub(crate) tally: Tally,
    pub(crate) error: Option<AwardError>,
}

impl Trials<'_> {
    pub(crate) fn dimensions(&self) -> usize {
        self.bounds.len()
    }

    pub(crate) fn left(&self) -> usize {
        (self.allowance - self.tally.spent) as usize
    }

    /// The losses of points laid end to end, all under one seed.
    pub(crate) fn flat(&mut self, mut points: Vec<f64>) -> Option<Vec<f64>> {
        let count = points.len() / self.dimensions();
        if count > self.left() || self.error.is_some() {
            return None;
        }
        for (value, bounds) in points.iter_mut().zip(self.bounds.iter().cycle()) {
            *value = bounds.at(if value.is_nan() { 0.5 } else { *value });
        }
        // Every language's generator takes a seed of 31 bits.
        let seed = u64::from(self.random.random::<u32>() >> 1);
        let mut losses = vec![f64::NAN; count];
        if count > 0 {
            self.error = self.award.evaluate(&self.observation, &points, seed, &mut losses).err();
        }
        self.tally.spent += count as u64;
        for loss in &mut losses {
            self.tally.failed += u64::from(!loss.is_finite());
            *loss = if loss.is_finite() { -loss.clamp(-HUGE, HUGE) } else { FAILED };
        }
        self.error.is_none().then_some(losses)
    }

    pub(crate) fn batch(&mut self, points: &[Point]) -> Option<Vec<f64>> {
        self.flat(points.iter().flatten().copied().collect())
    }

    pub(crate) fn one(&mut self, point: &Point) -> Option<f64> {
        Some(self.flat(point.as_slice().to_vec())?[0])
    }
}
