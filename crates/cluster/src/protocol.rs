//! What a field-server and its agents say to each other.
//!
//! A change to any type here, or to one that they hold, needs a new [`peakflock_net::PROTOCOL_VERSION`].

use std::{sync::Arc, time::Duration};

use peakflock_core::{Action, AgentId, Grid, Maps, Sense, Tick};
use peakflock_swarm::Mission;
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

/// Names one agent process for as long as it lives, whatever its address and connection.
pub type Token = u64;

/// Names one round of snapshots, across restarts of the field-server.
pub type Mark = u64;

/// The field-server's clock in microseconds. An answer repeats it, which times the round trip.
pub type Stamp = u64;

/// An idle agent says hello this often, so silence for much longer means trouble.
pub(crate) const HEARTBEAT: Duration = Duration::from_millis(250);

/// Parts of an inbox that are sent or asked for at once. The usual receive buffer holds about 90.
pub(crate) const BURST: usize = 64;

/// An agent's first frame on a connection.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Join {
    pub token: Token,
    /// The only slot that it will take.
    pub demanded: Option<AgentId>,
    /// The slot that it had before this connection.
    pub previous: Option<AgentId>,
    /// The checkpoints that it can go back to, in that slot.
    pub marks: Vec<Mark>,
}

/// A frame from the field-server.
#[derive(Clone, Serialize, Deserialize)]
pub enum Order {
    Welcome {
        id: AgentId,
        mission: Arc<Mission>,
        start: Start,
    },
    Refusal(String),
    Draw {
        tick: Tick,
        grid: Grid,
    },
    /// `rewindable` says that the field-server may come back to this moment after a restart.
    Save {
        mark: Mark,
        rewindable: bool,
    },
    /// The agent acknowledges it by closing the connection.
    End,
}

/// What an agent knows when it takes its slot.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Start {
    /// All that it knew: it has only been out of touch.
    Continue,
    /// What it knew at a checkpoint, from which the field-server has resumed.
    Rewind(Mark),
    /// What the slot's last holder saved, or nothing.
    New { incarnation: u32, snapshot: Option<ByteBuf> },
}

/// A frame that answers an [`Order`].
#[derive(Serialize, Deserialize)]
pub enum Delivery {
    Maps(Tick, Maps),
    Snapshot(Mark, ByteBuf),
}

/// A datagram from the field-server. Getting one twice does no harm.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Call {
    /// Answers a hello.
    Here,
    Sense {
        stamp: Stamp,
        incarnation: u32,
        sense: Sense,
    },
    Inbox {
        stamp: Stamp,
        part: Part,
    },
}

/// Part `index` of `count` of what the radio let through to one agent.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Part {
    pub tick: Tick,
    pub index: u16,
    pub count: u16,
    /// Nothing follows until the agent answers, with its action or with the parts that it lacks.
    pub ends_burst: bool,
    /// The parts together hold each broadcast after its length. One may begin in a part and end in the next.
    pub bytes: ByteBuf,
}

/// A datagram from an agent.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reply {
    pub token: Token,
    /// `None` is a hello.
    pub answer: Option<Answer>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Answer {
    pub stamp: Stamp,
    pub tick: Tick,
    pub content: Content,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Content {
    Broadcast(ByteBuf),
    Lacking(Vec<u16>),
    Action(Box<Action>),
}
