//! What the real network did to a run: the `transport` part of its summary.

use peakflock_core::{AgentId, Tick};
use peakflock_net::Dropped;
use serde::{Deserialize, Serialize};

/// The most entries in each list, since a link that flaps could otherwise fill the memory.
const MAX_LISTED: usize = 1000;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Transport {
    /// Datagrams sent again because no answer came in time.
    pub(super) resent: u64,
    #[serde(flatten)]
    pub(super) dropped: Dropped,
    /// The expected places that nobody had taken when the run started.
    pub(super) missing: Vec<AgentId>,
    pub(super) left_out: Vec<Departure>,
    pub(super) joined_late: Vec<Arrival>,
    /// The ticks from which a restarted field-server went on.
    pub(super) resumed_at: Vec<Tick>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Departure {
    pub(super) agent: AgentId,
    pub(super) tick: Tick,
    pub(super) cause: Cause,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Cause {
    Disconnected,
    Silent,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Arrival {
    pub(super) agent: AgentId,
    pub(super) tick: Tick,
    /// Whether it had its own memory or a snapshot to go on from.
    pub(super) with_state: bool,
}

pub(super) fn list<T>(entries: &mut Vec<T>, entry: T) {
    if entries.len() < MAX_LISTED {
        entries.push(entry);
    }
}
