//! One question put to many agents, and asked again until each has answered. It has no socket and no clock.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use peakflock_core::{Action, AgentId, MAX_BROADCAST_BYTES, Tick};
use peakflock_net::MAX_PAYLOAD_BYTES;
use peakflock_world::Prompt;
use serde_bytes::ByteBuf;

use crate::{
    inbox,
    protocol::{Answer, BURST, Call, Content, HEARTBEAT, Order, Part, Stamp},
};

/// What a datagram holds of an inbox, beside the other fields of its call.
const PART_BYTES: usize = MAX_PAYLOAD_BYTES - 32;

/// Silence more often means a slow agent than a lost inbox, so only a few parts go out again unasked.
const PARTS_RESENT: usize = 4;

/// Timers have steps of a millisecond.
const SHORTEST_WAIT: Duration = Duration::from_millis(2);

/// An agent is asked this often before it counts as silent, in case it was this process that stood still.
const FEWEST_TRIES: u32 = 8;

/// When the whole swarm is silent, the tick is more likely long than every agent lost.
const PATIENCE_WITH_ALL: u32 = 12;

/// How long an agent takes to answer, smoothed as in RFC 6298.
#[derive(Clone, Copy, Default)]
pub(super) struct RoundTrip {
    mean: Duration,
    deviation: Duration,
}

impl RoundTrip {
    pub(super) fn observe(&mut self, sample: Duration) {
        self.deviation = (3 * self.deviation + self.mean.abs_diff(sample)) / 4;
        self.mean = (7 * self.mean + sample) / 8;
    }

    pub(super) fn wait(self) -> Duration {
        (self.mean + 4 * self.deviation).clamp(SHORTEST_WAIT, 4 * HEARTBEAT)
    }
}

pub(super) enum Question {
    Sense(Prompt),
    Inbox {
        packed: Vec<u8>,
        count: u16,
        lacking: Vec<u16>,
    },
    /// Goes over TCP, so it is repeated only on a new connection.
    Order(Order),
}

impl Question {
    /// An empty inbox has one part too, which asks for the action.
    pub(super) fn inbox(broadcasts: Vec<Arc<[u8]>>) -> Self {
        let packed = inbox::pack(&broadcasts);
        let count = packed.len().div_ceil(PART_BYTES).clamp(1, u16::MAX.into()) as u16;
        Self::Inbox { packed, count, lacking: (0..count).collect() }
    }
}

struct Pending {
    question: Question,
    asked: Duration,
    wait: Duration,
    tries: u32,
}

impl Pending {
    /// While others' answers still come, this one is more likely queued behind them than lost (RFC 6298, rule 5.3).
    fn due(&self, last_answer: Option<Duration>) -> Duration {
        self.asked.max(last_answer.unwrap_or_default()) + self.wait
    }
}

/// What a round has gathered.
#[derive(Default)]
pub(super) struct Answers {
    pub(super) broadcasts: Vec<(AgentId, Vec<u8>)>,
    pub(super) actions: Vec<(AgentId, Action)>,
}

/// Times are counted from the field-server's start.
#[derive(Default)]
pub(super) struct Round {
    tick: Tick,
    opened: Duration,
    last_answer: Option<Duration>,
    pending: BTreeMap<AgentId, Pending>,
    pub(super) answers: Answers,
    /// Datagrams for the driver to send.
    pub(super) calls: Vec<(AgentId, Call)>,
}

impl Round {
    pub(super) fn new(tick: Tick, now: Duration) -> Self {
        Self { tick, opened: now, ..Self::default() }
    }

    /// Asks, and will ask again after `wait`.
    pub(super) fn ask(&mut self, id: AgentId, question: Question, wait: Duration, now: Duration) {
        self.pending.insert(id, Pending { question, asked: now, wait, tries: 1 });
        self.call(id, BURST, now);
    }

    pub(super) fn is_complete(&self) -> bool {
        self.pending.is_empty()
    }

    pub(super) fn unanswered(&self) -> usize {
        self.pending.len()
    }

    pub(super) fn unanswered_order(&self, id: AgentId) -> Option<&Order> {
        match &self.pending.get(&id)?.question {
            Question::Order(order) => Some(order),
            _ => None,
        }
    }

    pub(super) fn excuse(&mut self, id: AgentId) {
        self.pending.remove(&id);
    }

    pub(super) fn settle(&mut self, id: AgentId, now: Duration) {
        self.pending.remove(&id);
        self.last_answer = Some(now);
    }

    /// Takes a datagram. If it settles the agent's question, gives the time that the round trip took.
    pub(super) fn take(&mut self, id: AgentId, answer: Answer, now: Duration) -> Option<Duration> {
        let pending = self.pending.get_mut(&id).filter(|_| answer.tick == self.tick)?;
        match (&mut pending.question, answer.content) {
            (Question::Sense(_), Content::Broadcast(bytes)) if bytes.len() <= MAX_BROADCAST_BYTES => {
                self.answers.broadcasts.push((id, bytes.into_vec()));
            }
            (Question::Inbox { .. }, Content::Action(action)) => self.answers.actions.push((id, *action)),
            (Question::Inbox { count, lacking, .. }, Content::Lacking(mut indices)) => {
                indices.retain(|&index| index < *count);
                if !indices.is_empty() {
                    *lacking = indices;
                    pending.asked = now;
                    self.call(id, BURST, now);
                }
                return None;
            }
            _ => return None,
        }
        self.settle(id, now);
        now.checked_sub(Duration::from_micros(answer.stamp))
    }

    /// Asks again those whose answer is overdue, and says how many datagrams that takes.
    pub(super) fn repeat(&mut self, now: Duration) -> usize {
        let mut overdue = Vec::new();
        for (&id, pending) in
            self.pending.iter_mut().filter(|(_, pending)| pending.due(self.last_answer) <= now)
        {
            // Backing off gently, since loss on a radio link is no sign of congestion.
            pending.wait = (pending.wait * 5 / 4).min(HEARTBEAT.max(pending.wait));
            pending.asked = now;
            pending.tries += 1;
            overdue.push(id);
        }
        let before = self.calls.len();
        for id in overdue {
            self.call(id, PARTS_RESENT, now);
        }
        self.calls.len() - before
    }

    pub(super) fn next_repeat(&self) -> Option<Duration> {
        self.pending.values().map(|pending| pending.due(self.last_answer)).min()
    }

    /// Those who have taken `deadline` longer than the others' pace explains.
    pub(super) fn silent(&self, deadline: Duration, swarm_size: usize, now: Duration) -> Vec<AgentId> {
        let limit = match self.last_answer {
            Some(answered) => answered + 2 * (answered - self.opened).min(deadline) + deadline,
            None if self.pending.len() < swarm_size => self.opened + deadline,
            None => self.opened + PATIENCE_WITH_ALL * deadline,
        };
        let silent = self.pending.iter().filter(|(_, pending)| now > limit && pending.tries > FEWEST_TRIES);
        silent.map(|(&id, _)| id).collect()
    }

    fn call(&mut self, id: AgentId, most_parts: usize, now: Duration) {
        let tick = self.tick;
        let stamp = now.as_micros() as Stamp;
        match &self.pending[&id].question {
            &Question::Sense(Prompt { incarnation, sense, .. }) => {
                self.calls.push((id, Call::Sense { stamp, incarnation, sense }));
            }
            &Question::Inbox { ref packed, count, ref lacking } => {
                let burst = &lacking[..lacking.len().min(most_parts)];
                self.calls.extend(burst.iter().enumerate().map(|(position, &index)| {
                    let bytes =
                        ByteBuf::from(packed.chunks(PART_BYTES).nth(index.into()).unwrap_or_default());
                    let ends_burst = position + 1 == burst.len();
                    let part = Part { tick, index, count, ends_burst, bytes };
                    (id, Call::Inbox { stamp, part })
                }));
            }
            Question::Order(_) => {}
        }
    }
}
