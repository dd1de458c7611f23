//! Passing on other agents' readings.
//!
//! Each broadcast says which readings its sender lacks. Neighbours that hold them send them, the most
//! informative first, as far as the byte budget goes. Nothing is remembered about any one neighbour, so loss,
//! restarts and partitions need no special handling. In a crowd, agents take turns to ask and to send, so the traffic
//! that each one hears is the same in any.

mod ages;
mod history;
mod message;
#[cfg(test)]
mod tests;

use peakflock_core::{AgentId, Tick, codec, random::stream};
use rand::RngExt;

use self::{
    ages::{Ages, WINDOW},
    history::{History, Track},
    message::Wants,
};
pub(crate) use self::{
    history::{MAX_ORIGINS, Receipt},
    message::{Broadcast, Entry, MAX_VALUE, PackedPoint, Reading},
};

/// The least budget that holds an agent's own pose and reading.
pub const MIN_BUDGET_BYTES: usize = 48;
/// The origin of a listener's broadcasts: beyond every slot, and no longer on the air than the highest of them.
pub(crate) const LISTENER: AgentId = u16::MAX as AgentId;
/// The fewest bytes that a relayed reading takes.
const ENTRY_BYTES: usize = 20;
/// The gaps named for one origin: this many of the youngest, and this many of the oldest.
const GAPS: [usize; 2] = [3, 2];
/// The most readings that are weighed for one broadcast.
const MAX_CANDIDATES: usize = 1024;
/// A reading stops being the tip at this age, so that an old peak does not hide a new one.
const TIP_TICKS: Tick = 100;
/// About this many of an agent's neighbours ask and send in one tick. In the default swarm that is all of them, and with 16
/// or 40 agents `compare` shows the same regret as when all do.
const SPEAKERS: usize = 8;

#[derive(Clone, Debug)]
pub(crate) struct Relay {
    id: AgentId,
    history: History,
    /// The first origin whose gaps the next broadcast names, when they do not all fit.
    cursor: AgentId,
    /// The highest recent reading, with its tick. Every agent repeats it unasked, so it crosses
    /// a swarm of any size.
    tip: Option<(Tick, Entry)>,
    /// How many were heard in the last tick.
    neighbours: usize,
}

impl Relay {
    /// Readings before `floor` are refused.
    pub(crate) fn new(id: AgentId, floor: Tick) -> Self {
        Self { id, history: History::new(floor), cursor: 0, tip: None, neighbours: 0 }
    }

    pub(crate) fn advance(&mut self, now: Tick) {
        self.history.advance(now);
        self.tip = self.tip.filter(|(tick, _)| now - tick < TIP_TICKS);
    }

    /// Records one reading of a broadcast that is `delay` ticks old. `worth` is asked only if it is new. A reading
    /// over `ceiling` is more likely a glitch than the tip.
    pub(crate) fn receive(
        &mut self,
        entry: &Entry,
        delay: Tick,
        ceiling: f64,
        worth: impl FnOnce() -> f32,
    ) -> Receipt {
        let value =
            |entry: Entry| entry.reading.map(|reading| reading.value).filter(|value| *value <= ceiling);
        let is_record = delay.saturating_add(entry.age.into()) < TIP_TICKS
            && value(*entry) > self.tip.and_then(|(_, tip)| value(tip));
        let receipt = self.history.insert(entry, delay, entry.age == 0 || is_record, worth);
        if receipt == Receipt::New && is_record {
            self.tip = Some((self.history.now - delay - Tick::from(entry.age), *entry));
        }
        receipt
    }

    /// Notes what a neighbour lacked `delay` ticks ago. It lacked everything that is newer still.
    pub(crate) fn note(&mut self, sender: AgentId, wants: &Wants, delay: Tick) {
        let delay = delay.min(WINDOW as Tick) as usize;
        let span =
            |[start, end]: [u16; 2]| Ages::between(usize::from(start) + delay..usize::from(end) + delay);
        let named = self.history.tracks.range_mut(wants.first..=wants.last.max(wants.first));
        for (&origin, track) in named {
            let lacking = match wants.gaps.binary_search_by_key(&origin, |(origin, _)| *origin) {
                Ok(index) => {
                    wants.gaps[index].1.iter().fold(Ages::default(), |ages, &gap| ages.or(&span(gap)))
                }
                Err(_) if origin == sender => continue,
                Err(_) => span([0, wants.unlisted_age]),
            };
            track.wanted[0] = track.wanted[0].or(&lacking);
        }
    }

    /// The newest place known for each origin, with its age.
    pub(crate) fn last_positions(&self) -> impl Iterator<Item = (AgentId, Tick, PackedPoint)> {
        self.history.tracks.iter().filter_map(|(&origin, track)| {
            let age = track.held.iter().next()?;
            Some((origin, age as Tick, track.readings[age].position))
        })
    }

    pub(crate) fn count_neighbours(&mut self, senders: impl Iterator<Item = AgentId>) {
        let mut senders: Vec<_> = senders.filter(|&sender| sender != LISTENER).collect();
        senders.sort_unstable();
        senders.dedup();
        self.neighbours = senders.len();
    }

    /// Whether this agent is among those that ask and send in this tick.
    pub(crate) fn has_turn(&self) -> bool {
        let mut random = stream(u64::from(self.id), "turn", &[self.history.now]);
        random.random_range(0..self.neighbours.max(1)) < SPEAKERS
    }

    /// Adds to `broadcast` what this agent lacks and what its neighbours do, within `budget` bytes in all.
    pub(crate) fn fill(&mut self, broadcast: &mut Broadcast, budget: usize) -> Vec<u8> {
        let spare = budget.saturating_sub(broadcast.encode().len());
        broadcast.wants = self.wants(spare / 2);
        let room = spare.saturating_sub(codec::encode(&broadcast.wants).len() - 1) / ENTRY_BYTES;
        broadcast.relayed = self.most_informative(room);
        let mut bytes = broadcast.encode();
        while bytes.len() > budget && !broadcast.relayed.is_empty() {
            let excess = (bytes.len() - budget).div_ceil(ENTRY_BYTES + 6);
            broadcast.relayed.truncate(broadcast.relayed.len().saturating_sub(excess));
            bytes = broadcast.encode();
        }
        self.history.tracks.values_mut().for_each(|track| track.sent = Ages::default());
        for entry in &broadcast.relayed {
            self.history.tracks.entry(entry.origin).and_modify(|track| track.sent.insert(entry.age.into()));
        }
        bytes
    }

    fn wants(&mut self, budget: usize) -> Option<Wants> {
        let unlisted_age = self.history.unlisted_age() as u16;
        let mut wants = Wants { first: self.cursor, last: AgentId::MAX, unlisted_age, gaps: Vec::new() };
        let mut spare = budget.checked_sub(codec::encode(&wants).len())?;
        let since_start = Ages::between(0..self.history.now.saturating_add(1).min(WINDOW as Tick) as usize);
        self.cursor = 0;
        for (&origin, track) in self.history.tracks.range(wants.first..) {
            let runs = track.seen.not().and(&since_start).runs();
            let mut gaps: Vec<[u16; 2]> = runs.map(|run| [run.start as u16, run.end as u16]).collect();
            gaps.drain(
                GAPS[0].min(gaps.len())..gaps.len().saturating_sub(GAPS[1]).max(GAPS[0].min(gaps.len())),
            );
            let listing = (origin, gaps);
            let Some(left) = spare.checked_sub(codec::encode(&listing).len()) else {
                // An origin whose gaps never fit must not stop the turn from passing on.
                self.cursor = if wants.gaps.is_empty() { origin.wrapping_add(1) } else { origin };
                wants.last = origin.checked_sub(1).filter(|last| *last >= wants.first)?;
                break;
            };
            spare = left;
            wants.gaps.push(listing);
        }
        Some(wants)
    }

    fn most_informative(&self, room: usize) -> Vec<Entry> {
        let History { now, tracks, .. } = &self.history;
        let entry = |origin: AgentId, track: &Track, age: usize| {
            let held = track.readings[age];
            (held.worth, Entry { origin, age: age as u16, position: held.position, reading: held.reading })
        };
        let mut candidates = Vec::new();
        for (&origin, track) in tracks {
            let due = track.held.and(&track.wanted[1]).and(&track.sent.not());
            candidates
                .extend(due.iter().take(MAX_CANDIDATES / tracks.len()).map(|age| entry(origin, track, age)));
        }
        if candidates.len() >= room {
            // Neighbours that hold the same readings should not all choose the same ones.
            let mut random = stream(u64::from(self.id), "relay", &[*now]);
            candidates.iter_mut().for_each(|(worth, _)| *worth *= random.random_range(1.0..2.0));
            candidates.sort_by(|a, b| b.0.total_cmp(&a.0));
        }
        // With room for one reading, the tip takes turns with the rest.
        let tip = self.tip.filter(|(tick, _)| tick < now && (room > 1 || now % 2 == 0));
        let tip = tip.map(|(tick, entry)| Entry { age: (now - tick) as u16, ..entry });
        let rest = candidates.into_iter().map(|(_, entry)| entry).filter(|entry| Some(*entry) != tip);
        tip.into_iter().chain(rest).take(room).collect()
    }

    pub(crate) fn audit(&self) -> Result<(), String> {
        self.history.audit()
    }
}
