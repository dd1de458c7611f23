//! What goes wrong in a mission, and when. Each fault lasts from tick `from` up to, but not including, `until`.

use peakflock_core::{AgentId, Tick};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Faults {
    pub crash: Vec<Crash>,
    pub partition: Vec<Partition>,
    pub stuck: Vec<Stuck>,
    pub spike: Vec<Spike>,
    pub radio: Vec<RadioChange>,
}

/// The agents stop, and at `until` start again where they stand, remembering nothing.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Crash {
    pub agents: Vec<AgentId>,
    pub from: Tick,
    pub until: Option<Tick>,
}

/// The agents are cut off from the rest. If `one_way`, they still hear the rest but are not heard.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Partition {
    pub agents: Vec<AgentId>,
    pub from: Tick,
    pub until: Option<Tick>,
    pub one_way: bool,
}

/// The agents' sensors repeat `value`, or else their last reading.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Stuck {
    pub agents: Vec<AgentId>,
    pub from: Tick,
    pub until: Option<Tick>,
    pub value: Option<f64>,
}

/// The agents' sensors add `size` to a reading, with this `chance`.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Spike {
    pub agents: Vec<AgentId>,
    pub from: Tick,
    pub until: Option<Tick>,
    pub chance: f64,
    /// By default, five times the field's range.
    pub size: Option<f64>,
}

impl Default for Spike {
    fn default() -> Self {
        Self { agents: Vec::new(), from: 0, until: None, chance: 0.1, size: None }
    }
}

/// For a while, these settings replace those of the [`Radio`](crate::Radio).
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct RadioChange {
    pub from: Tick,
    pub until: Option<Tick>,
    pub loss: Option<f64>,
    pub burst_loss: Option<f64>,
    pub delay: Option<Tick>,
    pub jitter: Option<Tick>,
    pub duplication: Option<f64>,
    pub reordering: Option<f64>,
    pub corruption: Option<f64>,
}

/// What every kind of fault has.
pub trait Fault {
    fn span(&self) -> (Tick, Option<Tick>);

    /// The agents that it strikes; `None` if it is not about agents.
    fn agents(&self) -> Option<&[AgentId]>;

    fn is_active(&self, tick: Tick) -> bool {
        let (from, until) = self.span();
        from <= tick && until.is_none_or(|until| tick < until)
    }

    fn strikes(&self, id: AgentId, tick: Tick) -> bool {
        self.is_active(tick) && self.agents().is_some_and(|agents| agents.contains(&id))
    }
}

macro_rules! strikes_agents {
    ($($kind:ty),*) => {$(
        impl Fault for $kind {
            fn span(&self) -> (Tick, Option<Tick>) {
                (self.from, self.until)
            }

            fn agents(&self) -> Option<&[AgentId]> {
                Some(&self.agents)
            }
        }
    )*};
}

strikes_agents!(Crash, Partition, Stuck, Spike);

impl Fault for RadioChange {
    fn span(&self) -> (Tick, Option<Tick>) {
        (self.from, self.until)
    }

    fn agents(&self) -> Option<&[AgentId]> {
        None
    }
}
