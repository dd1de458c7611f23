//! The air between agents: it passes bytes, unread, through a seeded model of a bad radio.

use std::{collections::BTreeMap, sync::Arc};

use peakflock_core::{
    AgentId, MAX_BROADCAST_BYTES, Tick,
    random::{Stream, stream},
};
use rand::RngExt;
use serde::{Deserialize, Serialize};

use crate::faults::{Fault, Faults, RadioChange};

/// A reordered message is held long enough for its successor to arrive first.
const REORDER_TICKS: Tick = 2;

/// How the radio treats one broadcast on its way to one receiver.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Radio {
    pub loss: f64,
    /// The share of the time that a link is dark, both ways, in spells of `burst_ticks`.
    pub burst_loss: f64,
    pub burst_ticks: Tick,
    pub delay: Tick,
    /// A further delay, uniform from 0 to this many ticks.
    pub jitter: Tick,
    pub duplication: f64,
    pub reordering: f64,
    /// The chance of one flipped bit.
    pub corruption: f64,
    /// The most that an agent may broadcast in one tick.
    pub budget_bytes: Option<usize>,
}

impl Default for Radio {
    fn default() -> Self {
        Self {
            loss: 0.0,
            burst_loss: 0.0,
            burst_ticks: 10,
            delay: 0,
            jitter: 0,
            duplication: 0.0,
            reordering: 0.0,
            corruption: 0.0,
            budget_bytes: None,
        }
    }
}

impl Radio {
    pub fn changed_by(self, change: &RadioChange) -> Self {
        Self {
            loss: change.loss.unwrap_or(self.loss),
            burst_loss: change.burst_loss.unwrap_or(self.burst_loss),
            delay: change.delay.unwrap_or(self.delay),
            jitter: change.jitter.unwrap_or(self.jitter),
            duplication: change.duplication.unwrap_or(self.duplication),
            reordering: change.reordering.unwrap_or(self.reordering),
            corruption: change.corruption.unwrap_or(self.corruption),
            ..self
        }
    }

    fn is_perfect(&self) -> bool {
        *self == Self { burst_ticks: self.burst_ticks, budget_bytes: self.budget_bytes, ..Self::default() }
    }
}

/// What became of the broadcasts. From `offered` on, one broadcast counts once for each receiver in range.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct RadioCounts {
    pub broadcasts: u64,
    pub bytes: u64,
    /// Broadcasts that were not sent, for being over the budget.
    pub oversized: u64,
    pub offered: u64,
    pub delivered: u64,
    pub lost: u64,
    pub burst_lost: u64,
    pub partitioned: u64,
    /// Delayed messages whose receiver had crashed by the time they came.
    pub missed: u64,
    pub delayed: u64,
    pub duplicated: u64,
    pub reordered: u64,
    pub corrupted: u64,
}

impl RadioCounts {
    /// Deliveries that failed, for whatever reason.
    pub fn dropped(&self) -> u64 {
        self.lost + self.burst_lost + self.partitioned + self.missed
    }
}

/// Delayed messages and their receivers, by the tick when they arrive.
pub(crate) type InFlight = BTreeMap<Tick, Vec<(AgentId, Arc<[u8]>)>>;

/// The radio in one tick.
pub(crate) struct Air<'a> {
    seed: u64,
    tick: Tick,
    radio: Radio,
    is_perfect: bool,
    /// For each partition in force, its sorted agents and whether it is one-way.
    cuts: Vec<(Vec<AgentId>, bool)>,
    in_flight: &'a mut InFlight,
    counts: &'a mut RadioCounts,
}

impl<'a> Air<'a> {
    pub(crate) fn new(
        seed: u64,
        radio: Radio,
        faults: &Faults,
        tick: Tick,
        in_flight: &'a mut InFlight,
        counts: &'a mut RadioCounts,
    ) -> Self {
        let changes = faults.radio.iter().filter(|change| change.is_active(tick));
        let radio = changes.fold(radio, Radio::changed_by);
        let partitions = faults.partition.iter().filter(|partition| partition.is_active(tick));
        let mut cuts: Vec<_> = partitions.map(|cut| (cut.agents.clone(), cut.one_way)).collect();
        cuts.iter_mut().for_each(|(agents, _)| agents.sort_unstable());
        Self { seed, tick, radio, is_perfect: radio.is_perfect(), cuts, in_flight, counts }
    }

    /// Puts a broadcast on the air, unless it is over the budget.
    pub(crate) fn accept(&mut self, bytes: Vec<u8>) -> Option<Arc<[u8]>> {
        if bytes.len() > self.radio.budget_bytes.unwrap_or(MAX_BROADCAST_BYTES) {
            self.counts.oversized += 1;
            return None;
        }
        self.counts.broadcasts += 1;
        self.counts.bytes += bytes.len() as u64;
        Some(bytes.into())
    }

    /// Carries a broadcast over one link: into the receiver's `inbox`, to a later tick, or nowhere.
    pub(crate) fn carry(
        &mut self,
        from: AgentId,
        to: AgentId,
        bytes: &Arc<[u8]>,
        inbox: &mut Vec<Arc<[u8]>>,
    ) {
        self.counts.offered += 1;
        if self.is_cut(from, to) {
            self.counts.partitioned += 1;
        } else if self.is_perfect {
            self.counts.delivered += 1;
            inbox.push(bytes.clone());
        } else if self.is_dark(from, to) {
            self.counts.burst_lost += 1;
        } else {
            let mut random = stream(self.seed, "link", &[from.into(), to.into(), self.tick]);
            if random.random_bool(self.radio.loss) {
                self.counts.lost += 1;
                return;
            }
            if random.random_bool(self.radio.duplication) {
                self.counts.duplicated += 1;
                self.send_copy(to, bytes, inbox, &mut random);
            }
            self.send_copy(to, bytes, inbox, &mut random);
        }
    }

    fn is_cut(&self, from: AgentId, to: AgentId) -> bool {
        self.cuts.iter().any(|(agents, one_way)| {
            let [sender_inside, receiver_inside] = [from, to].map(|id| agents.binary_search(&id).is_ok());
            sender_inside != receiver_inside && (sender_inside || !one_way)
        })
    }

    /// Each link's time is cut into spells, at an offset of its own, and each spell is dark or not.
    fn is_dark(&self, from: AgentId, to: AgentId) -> bool {
        if self.radio.burst_loss == 0.0 {
            return false;
        }
        let low = from.min(to).into();
        let high = from.max(to).into();
        let offset = stream(self.seed, "offset", &[low, high]).random_range(0..self.radio.burst_ticks);
        let spell = (self.tick + offset) / self.radio.burst_ticks;
        stream(self.seed, "burst", &[low, high, spell]).random_bool(self.radio.burst_loss)
    }

    fn send_copy(&mut self, to: AgentId, bytes: &Arc<[u8]>, inbox: &mut Vec<Arc<[u8]>>, random: &mut Stream) {
        let mut bytes = bytes.clone();
        if random.random_bool(self.radio.corruption) && !bytes.is_empty() {
            self.counts.corrupted += 1;
            let bit = random.random_range(0..8 * bytes.len());
            Arc::make_mut(&mut bytes)[bit / 8] ^= 1 << (bit % 8);
        }
        let mut delay = self.radio.delay + random.random_range(0..=self.radio.jitter);
        if random.random_bool(self.radio.reordering) {
            self.counts.reordered += 1;
            delay += REORDER_TICKS;
        }
        if delay == 0 {
            self.counts.delivered += 1;
            inbox.push(bytes);
        } else {
            self.counts.delayed += 1;
            self.in_flight.entry(self.tick + delay).or_default().push((to, bytes));
        }
    }

    /// Hands over the delayed messages that are due. `deliver` says whether the receiver was there.
    pub(crate) fn land(&mut self, mut deliver: impl FnMut(AgentId, Arc<[u8]>) -> bool) {
        for (to, bytes) in self.in_flight.remove(&self.tick).unwrap_or_default() {
            *if deliver(to, bytes) { &mut self.counts.delivered } else { &mut self.counts.missed } += 1;
        }
    }
}
