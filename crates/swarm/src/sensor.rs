//! An agent's own sensor: where its readings jump, and which jump needs a second look.
//!
//! Every reading is passed on. Whether to believe it is each estimator's own business.

use peakflock_core::{Tick, Vec2};
use peakflock_gp::{JUMP_SHARE, STUCK_READINGS, Sample, Verdict};

use crate::relay::Reading;

/// A step between readings is a jump from this many times their median size, which for noise alone is five standard
/// deviations.
const JUMP: f64 = 7.5;
/// The factor by which the running median moves towards each step. It follows a tenfold change in a dozen ticks.
const MEDIAN_PACE: f64 = 1.2;
/// The median starts as the least of this many steps, since some may be spikes.
const FIRST_STEPS: u32 = 3;
/// A second look is given up this many ticks after the reading. Turning round and back takes about four.
const PATIENCE: f64 = 12.0;
/// A sensor that has had this many jumps outvoted is no longer worth going back for.
const LOST_JUMPS: usize = 3;

#[derive(Clone, Copy, Debug)]
struct Last {
    tick: Tick,
    value: f64,
    step: f64,
    /// The tick at which its stretch began.
    start: Tick,
    /// The readings in a row that have had this value, and whether they are the whole stretch.
    repeats: u32,
    is_flat: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Sensor {
    noise_sd: f64,
    median_step: f64,
    /// How many steps have gone into it, up to [`FIRST_STEPS`].
    steps: u32,
    last: Option<Last>,
}

impl Sensor {
    pub(crate) fn new(noise_sd: f64) -> Self {
        Self { noise_sd, median_step: f64::INFINITY, steps: 0, last: None }
    }

    /// `span` is the least and the greatest value that are believed so far.
    pub(crate) fn read(&mut self, tick: Tick, value: f64, span: Option<[f64; 2]>) -> Reading {
        let step = self.last.map_or(0.0, |last| value - last.value);
        let fresh = Last { tick, value, step, start: tick, repeats: 1, is_flat: true };
        let Some(last) = self.last.replace(fresh) else { return Reading { value, rise: 0.0, since: 0 } };
        let usual =
            if self.steps < FIRST_STEPS { self.noise_sd } else { self.median_step.max(self.noise_sd) };
        let is_jump =
            step.abs() > (JUMP * usual).max(span.map_or(0.0, |[low, high]| JUMP_SHARE * (high - low)));
        // The least difference among three readings, or frequent spikes would become the usual step.
        let size = step.abs().min(last.step.abs()).min((last.step + step).abs());
        if size > 0.0 && self.steps < FIRST_STEPS {
            self.median_step = self.median_step.min(size);
            self.steps += 1;
        } else if size > 0.0 {
            self.median_step = size.clamp(self.median_step / MEDIAN_PACE, self.median_step * MEDIAN_PACE);
        }
        let repeats = if step == 0.0 { last.repeats.saturating_add(1) } else { 1 };
        let sticks = repeats == STUCK_READINGS && !last.is_flat;
        let comes_unstuck = step != 0.0 && last.repeats >= STUCK_READINGS;
        let since = u16::try_from(tick - last.start).ok().filter(|_| !(is_jump || sticks || comes_unstuck));
        self.last = Some(match since {
            Some(_) => Last { start: last.start, repeats, is_flat: last.is_flat && step == 0.0, ..fresh },
            None => Last { repeats, ..fresh },
        });
        let rise = match since {
            Some(_) => step / (tick - last.tick).max(1) as f64,
            None if is_jump => step,
            None => 0.0,
        };
        Reading { value, rise: (rise as f32).clamp(f32::MIN, f32::MAX), since: since.unwrap_or(0) }
    }
}

/// Where to go so that a wild stretch is put to the test, given the verdicts on this sensor, oldest first. From inside
/// one, that is back to the last reading before it. From outside, it is back in.
pub(crate) fn second_look<'a>(
    verdicts: impl DoubleEndedIterator<Item = (Verdict, &'a Sample)> + Clone,
    now: Tick,
) -> Option<Vec2> {
    if verdicts.clone().filter(|(verdict, _)| *verdict == Verdict::Outvoted).count() >= LOST_JUMPS {
        return None;
    }
    let mut recent = verdicts.rev();
    let (latest, _) = recent.next()?;
    let (earlier, sample) = recent.next()?;
    let is_due = [latest, earlier].contains(&Verdict::Untested) && now as f64 - sample.tick <= PATIENCE;
    is_due.then_some(sample.position)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stretches_begin_at_jumps_and_where_a_value_sticks() {
        for (case, values, starts) in [
            ("noise", &[0.0, 0.1, -0.05, 0.02][..], &[0][..]),
            ("a spike", &[0.0, 0.1, 5.0, 0.05, 0.0], &[0, 2, 3]),
            ("a spike at once", &[0.0, 5.0, 0.1, 0.05], &[0, 1, 2]),
            ("spikes from the start", &[5.0, 0.1, 5.1, 0.0, 0.05, 5.0, 0.1], &[0, 1, 2, 3, 5, 6]),
            (
                "spikes on flat ground",
                &[0.0, 5.0, 0.0, 0.0, 5.0, 0.0, 0.0, 5.0, 0.0, 0.0, 5.0],
                &[0, 1, 2, 4, 5, 7, 8, 10],
            ),
            ("a glitch of three", &[0.0, 0.1, 5.0, 5.1, 4.9, 0.05], &[0, 2, 5]),
            ("stuck on a wild value", &[0.0, 0.1, 5.0, 5.0, 5.0, 5.0, 0.2], &[0, 2, 6]),
            ("stuck on its last value", &[0.0, 0.1, 0.1, 0.1, 0.1, 0.1, 0.2], &[0, 3, 6]),
        ] {
            let mut sensor = Sensor::new(0.05);
            let is_start = |(tick, value): &(Tick, &f64)| sensor.read(*tick, **value, None).since == 0;
            let found: Vec<Tick> = (0..).zip(values).filter(is_start).map(|(tick, _)| tick).collect();
            assert_eq!(found, starts, "{case}");
        }
    }
}
