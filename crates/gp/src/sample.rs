//! A reading as an estimator takes it, with who took it.

use peakflock_core::{Tick, Vec2};

/// A run of one sensor's readings with no jump between them. A sensor that fails or recovers begins a new one, so
/// the readings of a stretch are believed or doubted together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Stretch {
    pub sensor: u32,
    pub start: Tick,
}

impl Stretch {
    /// For readings that are believed as they are.
    pub const SETTLED: Self = Self { sensor: u32::MAX, start: 0 };
}

/// The mean of `count` readings taken close together.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sample {
    pub tick: f64,
    pub position: Vec2,
    pub value: f64,
    pub count: f64,
    /// The change in each tick since the sensor's reading before. At the start of a stretch, it is the jump.
    pub rise: f64,
    pub stretch: Stretch,
}

impl Sample {
    pub fn single(tick: Tick, position: Vec2, value: f64) -> Self {
        Self { tick: tick as f64, position, value, count: 1.0, rise: 0.0, stretch: Stretch::SETTLED }
    }

    /// Whether this is the reading with which its stretch began.
    pub(crate) fn is_opening(&self) -> bool {
        self.tick == self.stretch.start as f64
    }

    pub(crate) fn absorb(&mut self, other: &Self) {
        self.count += other.count;
        let share = other.count / self.count;
        self.tick += share * (other.tick - self.tick);
        self.position += share * (other.position - self.position);
        self.value += share * (other.value - self.value);
        self.rise += share * (other.rise - self.rise);
    }
}
