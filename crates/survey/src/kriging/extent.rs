//! Takes units and offsets out of places and times.

use peakflock_core::{Bounds, Vec2};

use super::kernel::Point;
use crate::Readings;

/// Drops the last bits, which are all that a change of units or offset can reach.
pub(super) fn rounded(value: f64) -> f64 {
    const STEPS: f64 = (1_u64 << 30) as f64;
    (value * STEPS).round() / STEPS
}

#[derive(Clone, Copy)]
pub(super) struct Extent {
    origin: Vec2,
    /// The longer side of the survey.
    pub(super) size: f64,
    last: f64,
    pub(super) duration: f64,
}

impl Extent {
    pub(super) fn of(readings: Readings) -> Self {
        let bounds =
            Bounds::around(readings.positions.iter().copied()).expect("there is at least one reading");
        let times = || readings.times.unwrap_or(&[0.0]).iter().copied();
        let first = times().fold(f64::MAX, f64::min);
        let last = times().fold(f64::MIN, f64::max);
        let or_one = |span: f64| if span > 0.0 { span } else { 1.0 };
        Self { origin: bounds.min, size: or_one(bounds.size().max()), last, duration: or_one(last - first) }
    }

    /// With no time, the point is at the last reading's.
    pub(super) fn point(&self, position: Vec2, time: Option<f64>) -> Point {
        let age = time.map_or(0.0, |time| (self.last - time) / self.duration);
        ((position - self.origin) / self.size).push(age).map(rounded)
    }

    pub(super) fn points(&self, readings: Readings) -> Vec<Point> {
        let point = |(row, &position)| self.point(position, readings.times.map(|times: &[f64]| times[row]));
        readings.positions.iter().enumerate().map(point).collect()
    }
}
