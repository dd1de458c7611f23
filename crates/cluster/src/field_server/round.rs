//! One question put to many agents, and asked again until each has answered. It has no socket and no clock.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use peakflock_core::{Action, AgentId, MAX_BROADCAST_BYTES, Tick};
use peakflock_net::MAX_PAYLOAD_BYTES;
use peakflock_world::Prompt;
use serde_bytes::ByteBuf;

use crate::protocol::{Answer, BURST, Call, Content, HEARTBEAT, Order, Part, Stamp};

/// Room for broadcasts in one part, and the most that one broadcast's length takes of it.
const PART_BYTES: usize = MAX_PAYLOAD_BYTES - 32;
const LENGTH_BYTES: usize = 3;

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
        parts: Vec<Vec<Arc<[u8]>>>,
        lacking: Vec<u16>,
    },
    /// Goes over TCP, so it is repeated only on a new connection.
    Order(Order),
}

impl Question {
    /// Packs whole broadcasts into as few datagrams as keeps their order.
    pub(super) fn inbox(broadcasts: Vec<Arc<[u8]>>) -> Self {
        let mut parts = Vec::new();
        let mut part = Vec::new();
        let mut used = 0;
        for broadcast in broadcasts {
            let bytes = broadcast.len() + LENGTH_BYTES;
            if used + bytes > PART_BYTES {
                parts.push(std::mem::take(&mut part));
                used = 0;
            }
            used += bytes;
            part.push(broadcast);
        }
        parts.push(part);
        parts.truncate(u16::MAX.into());
        Self::Inbox { lacking: (0..parts.len() as u16).collect(), parts }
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
            (Question::Inbox { parts, lacking }, Content::Lacking(mut indices)) => {
                indices.retain(|&index| usize::from(index) < parts.len());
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
            Question::Inbox { parts, lacking } => {
                let burst = &lacking[..lacking.len().min(most_parts)];
                self.calls.extend(burst.iter().enumerate().map(|(position, &index)| {
                    let broadcasts =
                        parts[usize::from(index)].iter().map(|bytes| ByteBuf::from(&**bytes)).collect();
                    let ends_burst = position + 1 == burst.len();
                    let part = Part { tick, index, count: parts.len() as u16, ends_burst, broadcasts };
                    (id, Call::Inbox { stamp, part })
                }));
            }
            Question::Order(_) => {}
        }
    }
}
