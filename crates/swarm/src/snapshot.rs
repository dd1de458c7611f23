//! What an agent keeps across a restart: what it has read, from which the rest is rebuilt.

use peakflock_core::{Counts, Tick, stored};
use peakflock_gp::{Sample, Stretch};
use serde::{Deserialize, Serialize};

use crate::relay::MAX_VALUE;

const VERSION: u64 = 2;

#[derive(Debug, thiserror::Error)]
pub enum BadSnapshot {
    #[error("cannot read an agent's snapshot: {0}")]
    Unreadable(#[from] stored::Unreadable),
    #[error("the snapshot holds a reading that no sensor gives")]
    Implausible,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Snapshot {
    version: u64,
    pub(crate) tick: Option<Tick>,
    pub(crate) counts: Counts,
    /// Tick, x, y, value and count.
    samples: Vec<[f64; 5]>,
    /// For each sample: its sensor, the start of its stretch, and its rise. Version 1 has none, and its samples
    /// had all been believed.
    #[serde(default)]
    origins: Vec<(u32, Tick, f32)>,
}

impl Snapshot {
    pub(crate) fn write(tick: Option<Tick>, counts: Counts, samples: &[Sample]) -> Vec<u8> {
        let row =
            |sample: &Sample| [sample.tick, sample.position.x, sample.position.y, sample.value, sample.count];
        let origin = |sample: &Sample| (sample.stretch.sensor, sample.stretch.start, sample.rise as f32);
        let origins = samples.iter().map(origin).collect();
        let snapshot =
            Self { version: VERSION, tick, counts, samples: samples.iter().map(row).collect(), origins };
        serde_json::to_vec(&snapshot).expect("a snapshot is plain numbers")
    }

    pub(crate) fn read(bytes: &[u8]) -> Result<Self, BadSnapshot> {
        let snapshot: Self = stored::read(bytes, VERSION)?;
        let is_plausible =
            |row: &[f64; 5]| row[4] > 0.0 && row.iter().all(|number| number.abs() <= MAX_VALUE);
        let is_sound = snapshot.samples.iter().all(is_plausible)
            && snapshot.origins.iter().all(|(.., rise)| rise.is_finite());
        is_sound.then_some(snapshot).ok_or(BadSnapshot::Implausible)
    }

    pub(crate) fn samples(&self) -> Vec<Sample> {
        let origins =
            self.origins.iter().map(|&(sensor, start, rise)| (Stretch { sensor, start }, rise.into()));
        let origins = origins.chain(std::iter::repeat((Stretch::SETTLED, 0.0)));
        let sample = |(&[tick, x, y, value, count], (stretch, rise)): (&[f64; 5], _)| Sample {
            tick,
            position: [x, y].into(),
            value,
            count,
            rise,
            stretch,
        };
        self.samples.iter().zip(origins).map(sample).collect()
    }
}
