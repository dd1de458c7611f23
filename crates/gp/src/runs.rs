//! The mean of a short run of one sensor's readings.
//!
//! Undoing a lag multiplies the noise of a reading's rise by that lag. The rises of a run add up to the difference
//! between its two ends, so their mean has far less noise, and the run's mean is corrected as exactly as one reading.

use crate::{Sample, Stretch};

/// The most ticks from the middle of a run to its end.
pub(crate) const RUN_TICKS: f64 = 4.0;

/// How far a run goes from its middle.
#[derive(Clone, Copy)]
pub(crate) struct Reach {
    ticks: f64,
    length: f64,
}

impl Reach {
    /// For finding the lag in a region with this `side`. With a third of this length, maps from sensors that lag by three
    /// ticks had 1.4 times the error.
    pub(crate) fn of_crossings(side: f64) -> Self {
        Self { ticks: RUN_TICKS, length: 0.045 * side }
    }

    /// For undoing a `lag`, which blurs less than the sensor itself has.
    pub(crate) fn of_lag(lag: f64) -> Self {
        Self { ticks: RUN_TICKS.min(0.5 * lag), length: f64::INFINITY }
    }
}

/// The run around `middle`, among `others` that hold it too.
pub(crate) fn run_around<'a>(
    middle: &Sample,
    others: impl Iterator<Item = &'a Sample>,
    reach: Reach,
) -> Sample {
    let belongs = |other: &&Sample| {
        other.stretch == middle.stretch
            && (other.tick - middle.tick).abs() <= reach.ticks
            && (other.position - middle.position).norm() <= reach.length
            && !other.is_opening()
    };
    let mut run = Sample { count: 0.0, ..*middle };
    others.filter(belongs).for_each(|other| run.absorb(other));
    if run.count > 0.0 && middle.stretch != Stretch::SETTLED { run } else { *middle }
}

/// The samples' indices, by stretch and then by tick.
pub(crate) fn in_order(samples: &[Sample]) -> Vec<usize> {
    let mut order: Vec<usize> = (0..samples.len()).collect();
    order.sort_by_key(|&index| (samples[index].stretch, samples[index].tick.to_bits()));
    order
}

/// The run around each sample.
pub(crate) fn runs(samples: &[Sample], reach: Reach) -> Vec<Sample> {
    let order = in_order(samples);
    let most = RUN_TICKS as usize;
    let mut runs = samples.to_vec();
    for (rank, &index) in order.iter().enumerate() {
        let near = &order[rank.saturating_sub(most)..order.len().min(rank + most + 1)];
        runs[index] = run_around(&samples[index], near.iter().map(|&other| &samples[other]), reach);
    }
    runs
}
