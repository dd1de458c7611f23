//! When a battery will be down to its reserve, judged by how it has been falling.

use std::collections::VecDeque;

/// A vehicle is home with this much left, since PX4 takes over at 15% by default.
const RESERVE_PERCENT: u8 = 20;
/// The rate is measured over the last ten steps down, and over no fewer than two. One is mostly rounding.
const STEPS: [usize; 2] = [2, 10];
/// A gauge that goes by voltage recovers a little at rest. A rise of more than this is a new battery.
const NEW_BATTERY_PERCENT: u8 = 10;

/// Times are in seconds on a steady clock.
#[derive(Default)]
pub(crate) struct Battery {
    pub(crate) percent: Option<u8>,
    /// The lowest level so far, and when each of the latest was first reached.
    lowest: Option<u8>,
    falls: VecDeque<(f64, u8)>,
}

impl Battery {
    pub(crate) fn take(&mut self, now: f64, percent: u8) {
        self.percent = Some(percent);
        match self.lowest {
            Some(lowest) if percent < lowest => {
                self.falls.push_back((now, percent));
                self.falls.drain(..self.falls.len().saturating_sub(STEPS[1] + 1));
            }
            Some(lowest) if percent - lowest <= NEW_BATTERY_PERCENT => return,
            _ => self.falls.clear(),
        }
        let before = self.lowest.replace(percent);
        if percent <= RESERVE_PERCENT && before.is_none_or(|before| before > RESERVE_PERCENT) {
            tracing::warn!("the battery is down to {percent}%, so the vehicle makes only for home");
        }
    }

    /// When it reaches the reserve, once that can be told.
    pub(crate) fn spent_at(&self) -> Option<f64> {
        if self.lowest? <= RESERVE_PERCENT {
            return Some(0.0);
        }
        let (&(then, from), &(latest, to)) =
            self.falls.front().zip(self.falls.back()).filter(|_| self.falls.len() > STEPS[0])?;
        Some(latest + (latest - then) * f64::from(to - RESERVE_PERCENT) / f64::from(from - to))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_reserve_is_foreseen_from_the_latest_rate_and_a_new_battery_starts_afresh() {
        let mut battery = Battery::default();
        // It idles at 90% for ten minutes, and then loses 1% in 30 s, so it is at 20% after 2,700 s.
        for second in 0..1500 {
            battery.take(f64::from(second), 90 - (second.max(600) / 30 - 20) as u8);
            assert_eq!(battery.spent_at(), (second >= 690).then_some(2700.0), "{second}");
        }
        battery.take(1500.0, 65);
        assert_eq!(battery.spent_at(), Some(2700.0));
        battery.take(1600.0, 100);
        assert_eq!(battery.spent_at(), None);
        battery.take(1601.0, 20);
        assert_eq!(battery.spent_at(), Some(0.0));
    }
}
