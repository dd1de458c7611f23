//! The broadcast: everything one agent says in one tick. It stands alone, so any one may be lost.

use peakflock_core::{AgentId, Bounds, Pose, Tick, Vec2, codec};
use peakflock_gp::{Sample, Stretch};
use serde::{Deserialize, Serialize};

use super::ages::WINDOW;

/// Squares and sums of readings must stay finite.
pub(crate) const MAX_VALUE: f64 = 1e60;
const CHECKSUM_BYTES: usize = 4;

/// A point of the region, to one part in 65,535 of each side.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct PackedPoint([[u8; 2]; 2]);

impl PackedPoint {
    pub(crate) fn new(bounds: &Bounds, point: Vec2) -> Self {
        let fractions: [f64; 2] = bounds.fractions(point).into();
        // Rounding at a half would turn on the last bit for a point such as the region's middle.
        Self(fractions.map(|fraction| ((fraction * f64::from(u16::MAX) + 0.49) as u16).to_le_bytes()))
    }

    pub(crate) fn point(self, bounds: &Bounds) -> Vec2 {
        bounds.at(self.0.map(|bytes| f64::from(u16::from_le_bytes(bytes)) / f64::from(u16::MAX)).into())
    }
}

/// What a sensor said, and enough of what it said before to judge that by.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Reading {
    pub(crate) value: f64,
    /// See [`Sample::rise`].
    pub(crate) rise: f32,
    /// The ticks since its stretch began.
    pub(crate) since: u16,
}

impl Reading {
    pub(crate) fn sample(self, sensor: AgentId, tick: Tick, position: Vec2) -> Sample {
        let stretch = Stretch { sensor, start: tick.saturating_sub(self.since.into()) };
        Sample { rise: self.rise.into(), stretch, ..Sample::single(tick, position, self.value) }
    }
}

/// What one agent read at one tick. An agent reads once a tick, so the tick is its sequence number, and that
/// holds across restarts.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Entry {
    pub(crate) origin: AgentId,
    /// Ticks before the broadcast's own.
    pub(crate) age: u16,
    pub(crate) position: PackedPoint,
    /// A tick without a reading is passed on too, so that nobody goes on asking for it.
    pub(crate) reading: Option<Reading>,
}

/// Which readings the sender lacks, for the origins from `first` to `last`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Wants {
    pub(crate) first: AgentId,
    pub(crate) last: AgentId,
    /// Of origins that are not listed, it wants what is younger than this.
    pub(crate) unlisted_age: u16,
    /// Each origin, in order, with ranges of ages.
    pub(crate) gaps: Vec<(AgentId, Vec<[u16; 2]>)>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Broadcast {
    pub(crate) origin: AgentId,
    pub(crate) tick: Tick,
    pub(crate) position: PackedPoint,
    /// In 127ths of the speed limit.
    pub(crate) velocity: [i8; 2],
    /// Where the sender is going to look. It claims nothing while its sensor is faulty.
    pub(crate) target: Option<PackedPoint>,
    pub(crate) reading: Option<Reading>,
    /// Where the reading was taken, if not at `position`.
    pub(crate) place: Option<PackedPoint>,
    pub(crate) wants: Option<Wants>,
    pub(crate) relayed: Vec<Entry>,
}

impl Broadcast {
    pub(crate) fn new(origin: AgentId, tick: Tick, pose: Pose, bounds: &Bounds, max_speed: f64) -> Self {
        Self {
            origin,
            tick,
            position: PackedPoint::new(bounds, pose.position),
            velocity: [0, 1].map(|axis| (127.0 * pose.velocity[axis] / max_speed).round() as i8),
            target: None,
            reading: None,
            place: None,
            wants: None,
            relayed: Vec::new(),
        }
    }

    pub(crate) fn pose(&self, bounds: &Bounds, max_speed: f64) -> Pose {
        let velocity = Vec2::from(self.velocity.map(f64::from)) * (max_speed / 127.0);
        Pose { position: self.position.point(bounds), velocity }
    }

    pub(crate) fn own_entry(&self) -> Entry {
        Entry {
            origin: self.origin,
            age: 0,
            position: self.place.unwrap_or(self.position),
            reading: self.reading,
        }
    }

    pub(crate) fn encode(&self) -> Vec<u8> {
        let mut bytes = codec::encode(self);
        bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
        bytes
    }

    /// Nothing, if the bytes were damaged on the way or hold a number that no sensor gives.
    pub(crate) fn decode(bytes: &[u8]) -> Option<Self> {
        let (body, checksum) = bytes.split_last_chunk::<CHECKSUM_BYTES>()?;
        let is_whole = crc32fast::hash(body).to_le_bytes() == *checksum;
        let broadcast: Self = codec::decode(is_whole.then_some(body)?).ok()?;
        let is_plausible = |reading: Option<Reading>| {
            reading.is_none_or(|reading| reading.value.abs() <= MAX_VALUE && reading.rise.is_finite())
        };
        let is_sound = |entry: &Entry| {
            is_plausible(entry.reading)
                && usize::from(entry.age) < WINDOW
                && Tick::from(entry.age) <= broadcast.tick
        };
        (is_plausible(broadcast.reading) && broadcast.relayed.iter().all(is_sound)).then_some(broadcast)
    }
}
