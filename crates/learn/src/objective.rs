//! One turn's access to its local award.

use nalgebra::DVector;
use peakflock_core::random::Stream;
use rand::RngExt;
use serde::{Deserialize, Serialize};

pub(crate) use crate::scaling::FAILED;
use crate::{Award, AwardError, Scale, scaling::Scaling};

pub(crate) type Point = DVector<f64>;

/// A response and its loss.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Solution {
    pub(crate) point: Point,
    pub(crate) loss: f64,
}

impl Solution {
    /// The lowest of the points that did not fail; of equals, the first.
    pub(crate) fn best(points: &[Point], losses: &[f64]) -> Option<Self> {
        let (point, &loss) = points.iter().zip(losses).min_by(|a, b| a.1.total_cmp(b.1))?;
        (loss < FAILED).then(|| Self { point: point.clone(), loss })
    }
}

/// All that the award was asked at one observation, in order, and what it answered.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Evaluations {
    pub observation: Vec<f64>,
    /// Laid end to end.
    pub responses: Vec<f64>,
    /// `None` where the award gave no number.
    pub awards: Vec<Option<f64>>,
}

/// Each method gives `None` when the allowance is too small or the award has broken down. A search then
/// stops where it is, and must be able to go on from there in a later turn.
pub(crate) struct Objective<'a> {
    pub(crate) award: &'a mut dyn Award,
    pub(crate) scaling: &'a Scaling,
    pub(crate) random: Stream,
    pub(crate) allowance: u64,
    pub(crate) log: &'a mut Evaluations,
    pub(crate) error: Option<AwardError>,
}

impl Objective<'_> {
    pub(crate) fn dimensions(&self) -> usize {
        self.scaling.axes.len()
    }

    pub(crate) fn spent(&self) -> u64 {
        self.log.awards.len() as u64
    }

    pub(crate) fn left(&self) -> usize {
        self.allowance.saturating_sub(self.spent()) as usize
    }

    /// Each integer coordinate, and the distance between two of its whole numbers.
    pub(crate) fn integers(&self) -> impl Iterator<Item = (usize, f64)> {
        let integers = self.scaling.axes.iter().enumerate().filter(|(_, axis)| axis.scale == Scale::Integer);
        integers.map(|(index, axis)| (index, (axis.bounds.1 - axis.bounds.0).max(1.0).recip()))
    }

    /// That distance for every coordinate, or zero where it is no integer.
    pub(crate) fn whole_steps(&self) -> Point {
        let mut steps = Point::zeros(self.dimensions());
        self.integers().for_each(|(axis, step)| steps[axis] = step);
        steps
    }

    /// The point that the award is really asked about.
    pub(crate) fn rounded(&self, point: &Point) -> Point {
        let mut point = point.clone();
        self.integers()
            .for_each(|(axis, step)| point[axis] = ((point[axis] / step).round() * step).clamp(0.0, 1.0));
        point
    }

    /// The points of this turn whose loss was at least `ceiling`.
    pub(crate) fn points_above(&self, ceiling: f64) -> impl Iterator<Item = Solution> {
        let losses = self.log.awards.iter().map(|&award| self.scaling.loss(award));
        let high =
            self.log.responses.chunks(self.dimensions()).zip(losses).filter(move |pair| pair.1 >= ceiling);
        high.map(|(response, loss)| Solution { point: self.scaling.point(response).into(), loss })
    }

    /// The losses of points laid end to end, all under one seed.
    pub(crate) fn flat(&mut self, points: &[f64]) -> Option<Vec<f64>> {
        let count = points.len() / self.dimensions();
        if count > self.left() || self.error.is_some() {
            return None;
        }
        let first = self.log.responses.len();
        let coordinates = points.iter().zip(self.scaling.axes.iter().cycle());
        self.log.responses.extend(coordinates.map(|(&x, axis)| axis.at(if x.is_nan() { 0.5 } else { x })));
        // Every language's generator takes a seed of 31 bits.
        let seed = u64::from(self.random.random::<u32>() >> 1);
        let mut numbers = vec![f64::NAN; count];
        if count > 0 {
            let responses = &self.log.responses[first..];
            self.error = self.award.evaluate(&self.log.observation, responses, seed, &mut numbers).err();
        }
        for number in &mut numbers {
            let award = number.is_finite().then_some(*number);
            self.log.awards.push(award);
            *number = self.scaling.loss(award);
        }
        self.error.is_none().then_some(numbers)
    }

    pub(crate) fn batch(&mut self, points: &[Point]) -> Option<Vec<f64>> {
        self.flat(&points.iter().flatten().copied().collect::<Vec<f64>>())
    }

    pub(crate) fn one(&mut self, point: &Point) -> Option<f64> {
        Some(self.flat(point.as_slice())?[0])
    }
}
