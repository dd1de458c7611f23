//! What an estimator goes by: the readings that are believed, with each sensor's lag and offset undone.

use std::collections::BTreeMap;

use peakflock_core::Bounds;

use crate::{
    Calibration, Crossing, Sample, Stretch, Verdict,
    archive::{Archive, CAPACITY},
    verdicts::Verdicts,
};

#[derive(Clone, Debug)]
pub(crate) struct Evidence {
    archive: Archive,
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
                let settled = Sample { rise: 0.0, stretch: Stretch::SETTLED, ..judged.corrected(sample) };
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
        News::Added(fresh.chain(cleared).map(|(sample, _)| self.corrected(sample)).collect())
    }

    pub(crate) fn believed(&self) -> Vec<Sample> {
        let owned = self.archive.samples.iter().zip(&self.archive.owners);
        owned
            .filter(|(_, owner)| self.verdicts.believes(**owner))
            .map(|(sample, _)| self.corrected(sample))
            .collect()
    }

    /// Undoing a lag adds the noise of a difference, which the sample's count is lowered to allow for. Within a run
    /// of readings, all but the first and the last cancel.
    fn corrected(&self, sample: &Sample) -> Sample {
        let Some(&sensor) = self.sensors.get(&sample.stretch.sensor) else { return *sample };
        let lag = if sample.stretch == Stretch::SETTLED { 0.0 } else { self.calibration.lag };
        let value = self.calibration.correct(sensor, sample.value, sample.rise);
        Sample { value, count: sample.count / (1.0 + 2.0 * lag * (lag + 1.0) / sample.count), ..*sample }
    }

    /// Fits the sensors' lag and offsets again. `variance` is that of the difference between two true readings.
    pub(crate) fn calibrate(&mut self, variance: impl Fn(&Sample, &Sample) -> f64) {
        let Archive { samples, owners, pairs, .. } = &self.archive;
        self.sensors = samples.iter().map(|sample| (sample.stretch.sensor, 0)).collect();
        self.sensors.values_mut().enumerate().for_each(|(index, slot)| *slot = index);
        let trends = trends(samples);
        let is_believed = |sample: &usize| self.verdicts.believes(owners[*sample]);
        let crossing = |[first, second]: [usize; 2]| Crossing {
            sensors: [first, second].map(|sample| self.sensors[&samples[sample].stretch.sensor]),
            difference: samples[first].value - samples[second].value,
            rise: samples[first].rise - samples[second].rise,
            trend: trends[first] - trends[second],
            variance: variance(&samples[first], &samples[second]),
        };
        let believed =
            pairs.iter().map(|pair| pair.samples).filter(|samples| samples.iter().all(is_believed));
        let crossings: Vec<Crossing> = believed.map(crossing).filter(|one| one.variance > 0.0).collect();
        self.calibration = Calibration::fit(self.sensors.len(), &crossings);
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
    let mut order: Vec<usize> = (0..samples.len()).collect();
    order.sort_by_key(|&index| (samples[index].stretch, samples[index].tick.to_bits()));
    let mut trends = vec![0.0; samples.len()];
    for window in order.windows(4) {
        let [before, after] = [window[0], window[3]].map(|index| &samples[index]);
        if before.stretch == after.stretch && after.stretch != Stretch::SETTLED && after.tick > before.tick {
            trends[window[2]] = (after.value - before.value) / (after.tick - before.tick);
        }
    }
    trends
}
