//! What an estimator goes by: the readings that are believed, with each sensor's lag and offset undone.

use std::collections::BTreeMap;

use peakflock_core::Bounds;

use crate::{
    Calibration, Crossing, Sample, Stretch, Verdict,
    archive::{Archive, CAPACITY},
    runs::{RUN_TICKS, Reach, in_order, run_around, runs},
    verdicts::Verdicts,
};

/// A new reading's run is sought among this many of the latest samples, which holds it in a swarm of 50.
const RECENT: usize = 256;

#[derive(Clone, Debug)]
pub(crate) struct Evidence {
    archive: Archive,
    side: f64,
    pub(crate) stated_lag: f64,
    verdicts: Verdicts,
    pub(crate) calibration: Calibration,
    /// Each sensor's index in the calibration.
    sensors: BTreeMap<u32, usize>,
}

/// How the believed readings have changed.
pub(crate) enum News {
    Added(Vec<Sample>),
    /// Some were taken back or merged, so start again from [`Evidence::believed`].
    Revised,
}

impl Evidence {
    pub(crate) fn new(bounds: Bounds, finest: f64) -> Self {
        Self {
            archive: Archive::new(bounds, finest),
            side: bounds.scale(),
            stated_lag: 0.0,
            verdicts: Verdicts::default(),
            calibration: Calibration::default(),
            sensors: BTreeMap::new(),
        }
    }

    /// `memory_ticks` is about how long a reading stays as good as a new one.
    pub(crate) fn take(&mut self, samples: &[Sample], memory_ticks: f64) -> News {
        if samples.is_empty() {
            return News::Added(Vec::new());
        }
        let before = self.verdicts.all.clone();
        let owners: Vec<usize> = samples.iter().map(|sample| self.archive.add(*sample)).collect();
        self.verdicts.review(&self.archive);
        if self.archive.samples.len() >= CAPACITY {
            let judged = self.clone();
            self.archive.compact(memory_ticks, |sample, owner| {
                let settled =
                    Sample { rise: 0.0, stretch: Stretch::SETTLED, ..judged.corrected(sample, sample) };
                judged.verdicts.believes(owner).then_some(settled)
            });
            self.verdicts = Verdicts::default();
            self.verdicts.review(&self.archive);
            return News::Revised;
        }
        let was_believed = |owner: usize| before.get(owner) == Some(&Verdict::Believed);
        let is_believed = |owner: usize| self.verdicts.believes(owner);
        if (0..before.len()).any(|owner| was_believed(owner) && !is_believed(owner)) {
            return News::Revised;
        }
        // A stretch that is believed at last brings all its readings with it.
        let is_cleared = |owner: usize| owner < before.len() && !was_believed(owner) && is_believed(owner);
        let fresh =
            samples.iter().zip(owners).filter(|(_, owner)| is_believed(*owner) && !is_cleared(*owner));
        let held = if (0..before.len()).any(is_cleared) { &self.archive.samples[..] } else { &[] };
        let cleared =
            held.iter().zip(self.archive.owners.iter().copied()).filter(|(_, owner)| is_cleared(*owner));
        let recent = &self.archive.samples[self.archive.samples.len().saturating_sub(RECENT)..];
        let run = |sample: &Sample| {
            if self.has_lag() {
                run_around(sample, recent.iter(), Reach::of_lag(self.calibration.lag))
            } else {
                *sample
            }
        };
        News::Added(fresh.chain(cleared).map(|(sample, _)| self.corrected(sample, &run(sample))).collect())
    }

    pub(crate) fn believed(&self) -> Vec<Sample> {
        let Archive { samples, owners, .. } = &self.archive;
        let runs = self.has_lag().then(|| runs(samples, Reach::of_lag(self.calibration.lag)));
        let owned = samples.iter().zip(runs.as_ref().unwrap_or(samples)).zip(owners);
        owned
            .filter(|(_, owner)| self.verdicts.believes(**owner))
            .map(|((sample, run), _)| self.corrected(sample, run))
            .collect()
    }

    fn has_lag(&self) -> bool {
        self.calibration.lag > 0.0
    }

    /// A sample as its `run` tells it. Undoing a lag adds the noise of the run's two ends, which the count is lowered
    /// to allow for.
    fn corrected(&self, sample: &Sample, run: &Sample) -> Sample {
        let Some(&sensor) = self.sensors.get(&sample.stretch.sensor) else { return *sample };
        let lag = if sample.stretch == Stretch::SETTLED { 0.0 } else { self.calibration.lag };
        // A jump may be the step back from a spike, which no lag has slowed.
        let rise = if run.is_opening() { 0.0 } else { run.rise };
        let value = self.calibration.correct(sensor, run.value, rise);
        let count = sample.count / (1.0 + 2.0 * lag * (lag + 1.0) * sample.count / run.count.powi(2));
        Sample { value, count, ..*run }
    }

    /// Fits the sensors' lag and offsets again. `variance` is that of the difference between two true readings.
    pub(crate) fn calibrate(&mut self, variance: impl Fn(&Sample, &Sample) -> f64) {
        let Archive { samples, owners, pairs, .. } = &self.archive;
        self.sensors = samples.iter().map(|sample| (sample.stretch.sensor, 0)).collect();
        self.sensors.values_mut().enumerate().for_each(|(index, slot)| *slot = index);
        let trends = trends(samples);
        let runs = runs(samples, Reach::of_crossings(self.side));
        let is_believed = |sample: &usize| self.verdicts.believes(owners[*sample]);
        let crossing = |[first, second]: [usize; 2]| Crossing {
            sensors: [first, second].map(|sample| self.sensors[&samples[sample].stretch.sensor]),
            difference: runs[first].value - runs[second].value,
            rise: runs[first].rise - runs[second].rise,
            trend: trends[first] - trends[second],
            variance: variance(&runs[first], &runs[second]),
        };
        let is_one_run = |&[first, second]: &[usize; 2]| {
            owners[first] == owners[second]
                && (samples[first].tick - samples[second].tick).abs() <= 2.0 * RUN_TICKS
        };
        let believed = pairs
            .iter()
            .map(|pair| pair.samples)
            .filter(|pair| pair.iter().all(is_believed) && !is_one_run(pair));
        let crossings: Vec<Crossing> = believed.map(crossing).filter(|one| one.variance > 0.0).collect();
        self.calibration = Calibration::fit(self.sensors.len(), &crossings, self.stated_lag);
    }

    pub(crate) fn samples(&self) -> &[Sample] {
        &self.archive.samples
    }

    pub(crate) fn span(&self) -> Option<[f64; 2]> {
        self.verdicts.span
    }

    /// The verdict on each of one sensor's stretches, with the sample that it gained last, oldest first.
    pub(crate) fn record(&self, sensor: u32) -> impl DoubleEndedIterator<Item = (Verdict, &Sample)> + Clone {
        let Archive { samples, summaries, summary_of, .. } = &self.archive;
        let own = summary_of.range(Stretch { sensor, start: 0 }..=Stretch { sensor, start: u64::MAX });
        own.map(|(_, &index)| (self.verdicts.all[index], &samples[summaries[index].latest]))
    }
}

/// For each sample, how fast its stretch rose from the second sample before it to the one after. That shares no
/// noise with the sample's value or its rise.
fn trends(samples: &[Sample]) -> Vec<f64> {
    let mut trends = vec![0.0; samples.len()];
    for window in in_order(samples).windows(4) {
        let [before, after] = [window[0], window[3]].map(|index| &samples[index]);
        if before.stretch == after.stretch && after.stretch != Stretch::SETTLED && after.tick > before.tick {
            trends[window[2]] = (after.value - before.value) / (after.tick - before.tick);
        }
    }
    trends
}
