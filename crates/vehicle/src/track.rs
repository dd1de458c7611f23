//! Where the vehicle has lately been, for placing a reading that comes late or apart from a position.

use std::collections::VecDeque;

use peakflock_core::Vec2;

use crate::{Fix, Reading};

/// At 20 fixes a second, this reaches back over three minutes.
const KEPT_FIXES: usize = 4096;

/// A reading, with the place and the moment at which it was taken.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Placed {
    pub(crate) value: f64,
    pub(crate) position: Vec2,
    /// On this machine's steady clock.
    pub(crate) taken: f64,
}

/// The mean value and place of the readings that lie within `reach` of the last.
pub(crate) fn mean_of_latest(readings: &[Placed], reach: f64) -> Option<(f64, Vec2)> {
    let last = readings.last()?;
    let near = readings.iter().filter(|reading| (reading.position - last.position).norm() <= reach);
    // Sums are taken from the last reading, so that a value that has stuck stays exactly as it is.
    let (value, position, count) =
        near.fold((0.0, Vec2::zeros(), 0.0), |(value, position, count), reading| {
            (value + (reading.value - last.value), position + (reading.position - last.position), count + 1.0)
        });
    Some((last.value + value / count, last.position + position / count))
}

/// Each fix's stamp and position, oldest first, and when the last one came.
#[derive(Default)]
pub(crate) struct Track {
    fixes: VecDeque<(f64, Vec2)>,
    last_came: f64,
}

impl Track {
    pub(crate) fn add(&mut self, now: f64, fix: Fix) {
        // Without a stamp, or after its clock has been reset, a fix cannot be compared with those before.
        let stamp = fix.stamp.unwrap_or(f64::NAN);
        if !self.fixes.back().is_some_and(|&(last, _)| last < stamp) {
            self.fixes.clear();
        }
        self.fixes.push_back((stamp, fix.position));
        self.fixes.drain(..self.fixes.len().saturating_sub(KEPT_FIXES));
        self.last_came = now;
    }

    /// `None` if the reading has no position of its own, and none is known within `stale_seconds` of its time.
    pub(crate) fn place(&self, now: f64, reading: Reading, stale_seconds: f64) -> Option<Placed> {
        let last = self.fixes.back().copied();
        let age =
            last.zip(reading.stamp).map(|((last, _), stamp)| last - stamp).filter(|age| age.is_finite());
        let taken = age.map_or(now, |age| (self.last_came - age).min(now));
        let on_the_track = || match (reading.stamp, age) {
            (Some(stamp), Some(age)) if age > 0.0 => self.at(stamp, stale_seconds),
            _ => last.filter(|_| taken - self.last_came < stale_seconds).map(|(_, position)| position),
        };
        Some(Placed { value: reading.value, position: reading.position.or_else(on_the_track)?, taken })
    }

    /// For a `stamp` before the last fix's.
    fn at(&self, stamp: f64, stale_seconds: f64) -> Option<Vec2> {
        let next = self.fixes.partition_point(|&(known, _)| known <= stamp);
        let (earlier, from) = self.fixes[next.checked_sub(1)?];
        let (later, to) = self.fixes[next];
        ((stamp - earlier).min(later - stamp) < stale_seconds)
            .then(|| from.lerp(&to, (stamp - earlier) / (later - earlier)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reading_is_placed_by_its_own_position_or_else_by_its_time() {
        let mut track = Track::default();
        // The driver's clock is 1,000 s ahead, and the receiver was out from 1,004 to 1,020.
        for second in [0.0, 2.0, 4.0, 20.0, 21.0] {
            track.add(
                second,
                Fix { position: Vec2::new(second, 0.0), value: None, stamp: Some(1000.0 + second) },
            );
        }
        let own = Some(Vec2::new(7.0, 7.0));
        for (now, stamp, position, expected) in [
            (21.5, Some(1003.0), None, Some((3.0, 3.0))),
            (21.5, Some(1003.0), own, Some((7.0, 3.0))),
            (21.5, Some(1012.0), None, None),
            (21.5, Some(900.0), None, None),
            (21.5, Some(1021.25), None, Some((21.0, 21.25))),
            (21.5, None, None, Some((21.0, 21.5))),
            (30.0, None, None, None),
            (30.0, None, own, Some((7.0, 30.0))),
        ] {
            let placed = track.place(now, Reading { value: 1.0, position, stamp }, 2.0);
            assert_eq!(
                placed.map(|placed| (placed.position.x, placed.taken)),
                expected,
                "{stamp:?} at {now}"
            );
        }
    }
}
