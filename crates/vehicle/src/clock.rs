//! The swarm's time, agreed without a leader or a calendar.
//!
//! Each vehicle counts ticks from zero on its own steady clock, and jumps forward to any later time that it
//! hears. A time that is heard is always a little old, so the swarm follows its earliest starter and cannot
//! run ahead of it.

use peakflock_core::Tick;

/// The share of a tick between broadcasting and acting, for the peers' broadcasts to arrive in.
const LISTENING_SHARE: f64 = 0.3;
/// Ticks for which a vehicle that has just started only listens, so that its first reading has the right time.
const SETTLING_TICKS: f64 = 3.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Step {
    /// Say what time it is, and no more.
    Settle,
    Sense(Tick),
    Act(Tick),
}

/// `now` is in seconds on this machine's steady clock, and the swarm's time is in ticks.
pub(crate) struct Clock {
    tick_seconds: f64,
    /// The swarm's time at the start, before any peer is heard.
    resumed: f64,
    /// The swarm's time at `now` = 0. The clock stands still until it is set.
    offset: Option<f64>,
    settled_at: f64,
    next_tick: Tick,
    /// The tick that has been sensed, and when to act on it.
    acting: Option<(Tick, f64)>,
}

impl Clock {
    pub(crate) fn new(tick_seconds: f64, resumed: f64) -> Self {
        Self { tick_seconds, resumed, offset: None, settled_at: 0.0, next_tick: 0, acting: None }
    }

    /// Sets the clock going, if it is not yet.
    pub(crate) fn start(&mut self, now: f64) {
        if self.offset.is_none() {
            self.offset = Some(self.resumed - now / self.tick_seconds);
            self.settled_at = now + SETTLING_TICKS * self.tick_seconds;
        }
    }

    pub(crate) fn is_running(&self) -> bool {
        self.offset.is_some()
    }

    pub(crate) fn time(&self, now: f64) -> f64 {
        self.offset.map_or(self.resumed, |offset| offset + now / self.tick_seconds)
    }

    pub(crate) fn hear(&mut self, now: f64, time: f64) {
        self.start(now);
        self.offset = self.offset.map(|offset| offset.max(time - now / self.tick_seconds));
    }

    /// Takes the time of another mission, even if that is earlier.
    pub(crate) fn reset(&mut self, now: f64, time: f64) {
        *self = Self { offset: Some(time - now / self.tick_seconds), next_tick: 0, acting: None, ..*self };
    }

    /// Whether it has listened for as long as a vehicle does before it first moves.
    pub(crate) fn is_settled(&self, now: f64) -> bool {
        self.offset.is_some() && now >= self.settled_at
    }

    /// When the next step falls due.
    pub(crate) fn deadline(&self) -> Option<f64> {
        let next_tick = self.offset.map(|offset| (self.next_tick as f64 - offset) * self.tick_seconds);
        self.acting.map(|(_, due)| due).or(next_tick)
    }

    /// The step that is due, if any. Ticks that a jump or a stall passed over are skipped.
    pub(crate) fn step(&mut self, now: f64) -> Option<Step> {
        self.deadline().filter(|&deadline| deadline <= now)?;
        if let Some((tick, _)) = self.acting.take() {
            return Some(Step::Act(tick));
        }
        let tick = self.next_tick.max(self.time(now) as Tick);
        self.next_tick = tick + 1;
        if now < self.settled_at {
            return Some(Step::Settle);
        }
        self.acting = Some((tick, now + LISTENING_SHARE * self.tick_seconds));
        Some(Step::Sense(tick))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Five vehicles in a chain start minutes apart, with clocks that differ by hours and drift by 0.1%.
    #[test]
    fn vehicles_agree_on_the_tick_and_do_not_run_ahead() {
        let starts = [130.4, 7.7, 61.2, 0.0, 200.9];
        let own_time =
            |vehicle: usize, real: f64| 3600.0 * vehicle as f64 + real * (0.999 + 0.0005 * vehicle as f64);
        let mut clocks = starts.map(|_| Clock::new(1.0, 0.0));
        let mut sensed: [Vec<(f64, Tick)>; 5] = Default::default();
        let mut in_flight: Vec<(usize, f64)> = Vec::new();
        for real in (0..30_000).map(|step| f64::from(step) * 0.02) {
            for (to, time) in std::mem::take(&mut in_flight) {
                if starts.get(to).is_some_and(|&start| real >= start) {
                    clocks[to].hear(own_time(to, real), time);
                }
            }
            for (vehicle, clock) in
                clocks.iter_mut().enumerate().filter(|(vehicle, _)| real >= starts[*vehicle])
            {
                let now = own_time(vehicle, real);
                clock.start(now);
                let step = clock.step(now);
                if let Some(Step::Sense(tick)) = step {
                    sensed[vehicle].push((real, tick));
                }
                if matches!(step, Some(Step::Settle | Step::Sense(_))) {
                    in_flight.extend([vehicle.wrapping_sub(1), vehicle + 1].map(|to| (to, clock.time(now))));
                }
            }
        }
        assert!(sensed[4][0].1 >= 200, "a late starter takes the swarm's time before its first reading");
        let when = |vehicle: usize| sensed[vehicle].iter().find(|&&(_, tick)| tick == 590).unwrap().0;
        for (vehicle, sensed) in sensed.iter().enumerate() {
            assert!(sensed.is_sorted_by(|a, b| a.1 < b.1));
            assert!((when(vehicle) - when(4)).abs() < LISTENING_SHARE);
            assert!((when(vehicle) - 590.0).abs() < 0.7);
        }
    }

    #[test]
    fn the_clock_waits_for_its_start_and_skips_what_a_stall_missed() {
        let mut clock = Clock::new(0.5, 40.0);
        assert_eq!((clock.step(100.0), clock.time(100.0)), (None, 40.0));
        clock.start(100.0);
        let steps = [100.0, 100.1, 101.5, 101.6, 101.7, 110.0].map(|now| clock.step(now));
        let sense = |tick| Some(Step::Sense(tick));
        let act = |tick| Some(Step::Act(tick));
        assert_eq!(steps, [Some(Step::Settle), None, sense(43), None, act(43), sense(60)]);
    }
}
