//! What passes between an agent and whatever carries it, simulated or real.

use serde::{Deserialize, Serialize};

use crate::{Command, Pose, Tick, Vec2};

/// The largest broadcast, chosen so that it fits one datagram with its envelope.
pub const MAX_BROADCAST_BYTES: usize = 1024;
/// The most that a datagram between real vehicles adds to a broadcast.
pub const DATAGRAM_OVERHEAD_BYTES: usize = 80;

/// What an agent learns of itself at the start of a tick.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sense {
    pub tick: Tick,
    pub pose: Pose,
    /// The noisy reading of Eq. 2, if the sensor gave one.
    pub value: Option<f64>,
}

/// What an agent answers at the end of a tick.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Action {
    pub command: Command,
    pub report: Report,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Peak {
    pub x: f64,
    pub y: f64,
    pub value: f64,
}

impl Peak {
    pub fn new(position: Vec2, value: f64) -> Self {
        Self { x: position.x, y: position.y, value }
    }

    pub fn position(&self) -> Vec2 {
        Vec2::new(self.x, self.y)
    }
}

/// All that the world knows of an agent's belief.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Report {
    pub estimate: Peak,
    /// The agent's own probability that its answer to the goal is right.
    pub confidence: f64,
    pub max_variance: f64,
    pub mode: Mode,
    /// Where the agent is heading.
    pub target: Vec2,
    pub counts: Counts,
}

/// What an agent is doing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    #[default]
    Explore,
    Trace,
    Avoid,
    Sweep,
    Inspect,
    /// Only in the tracks of the first release.
    Gather,
    Home,
}

/// What became of the things one agent has heard, since it started.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Counts {
    /// Readings that entered the filter.
    pub used: u64,
    /// Readings that it already had.
    pub repeated: u64,
    /// Readings older than its window.
    pub expired: u64,
    /// Readings put down to a faulty sensor.
    pub distrusted: u64,
    /// Broadcasts that were damaged or implausible.
    pub malformed: u64,
}
