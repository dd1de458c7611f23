//! What an agent keeps across a restart: what it has read, from which the rest is rebuilt.

use peakflock_core::{Counts, Tick, stored};
use peakflock_gp::Sample;
use serde::{Deserialize, Serialize};

use crate::relay::MAX_VALUE;

const VERSION: u64 = 1;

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
}

impl Snapshot {
    pub(crate) fn write(tick: Option<Tick>, counts: Counts, samples: &[Sample]) -> Vec<u8> {
        let row =
            |sample: &Sample| [sample.tick, sample.position.x, sample.position.y, sample.value, sample.count];
        let snapshot = Self { version: VERSION, tick, counts, samples: samples.iter().map(row).collect() };
        serde_json::to_vec(&snapshot).expect("a snapshot is plain numbers")
    }

    pub(crate) fn read(bytes: &[u8]) -> Result<Self, BadSnapshot> {
        let snapshot: Self = stored::read(bytes, VERSION)?;
        let is_plausible =
            |row: &[f64; 5]| row[4] > 0.0 && row.iter().all(|number| number.abs() <= MAX_VALUE);
        snapshot.samples.iter().all(is_plausible).then_some(snapshot).ok_or(BadSnapshot::Implausible)
    }

    pub(crate) fn samples(&self) -> Vec<Sample> {
        self.samples
            .iter()
            .map(|&[tick, x, y, value, count]| Sample { tick, position: [x, y].into(), value, count })
            .collect()
    }
}
