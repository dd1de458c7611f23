//! What the real network did to a run: the `transport` part of its summary.

use peakflock_core::{AgentId, Tick};
use peakflock_net::Dropped;
use serde::{Deserialize, Serialize};

/// The most entries in each list, since a link that flaps could otherwise fill the memory.
const MAX_LISTED: usize = 1000;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Transport {
    /// Datagrams sent again because no answer came in time.
    pub resent: u64,
    #[serde(flatten)]
    pub dropped: Dropped,
    /// The expected slots that nobody had taken when the run started.
    pub missing: Vec<AgentId>,
    pub left_out: Vec<Departure>,
    pub joined_late: Vec<Arrival>,
    /// The ticks from which a restarted field-server went on.
    pub resumed_at: Vec<Tick>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Departure {
    pub agent: AgentId,
    pub tick: Tick,
    pub cause: Cause,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Cause {
    Disconnected,
    Silent,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Arrival {
    pub agent: AgentId,
    pub tick: Tick,
    /// Whether it had its own memory or a snapshot to go on from.
    pub with_state: bool,
}

pub(super) fn list<T>(entries: &mut Vec<T>, entry: T) {
    if entries.len() < MAX_LISTED {
        entries.push(entry);
    }
}
