//! The window of recent readings: which have been seen, so that none counts twice, and which are held to pass on.

use std::collections::{BTreeMap, VecDeque};

use peakflock_core::{AgentId, Tick};

use super::{
    ages::{Ages, WINDOW},
    message::{Entry, PackedPoint, Reading},
};

/// The most origins followed at once. It bounds memory, and the readings that can be new in one tick.
pub(crate) const MAX_ORIGINS: usize = 64;
/// Origins that were dropped share this many records of when.
const FLOORS: usize = 1024;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Held {
    pub(super) position: PackedPoint,
    /// How much it taught this agent.
    pub(super) worth: f32,
    pub(super) reading: Option<Reading>,
}

/// What is known of one origin.
#[derive(Clone, Debug, Default)]
pub(super) struct Track {
    /// Ticks to refuse: those that are held, and those that may have been used before this track began.
    pub(super) seen: Ages,
    pub(super) held: Ages,
    /// What neighbours lacked when they spoke in this tick, and in the one before.
    pub(super) wanted: [Ages; 2],
    /// What went out in the last broadcast, too late for the neighbours' own to mention.
    pub(super) sent: Ages,
    /// By age.
    pub(super) readings: VecDeque<Held>,
    /// The last tick at which this origin was worth a track of its own.
    last_favoured: Tick,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Receipt {
    New,
    Repeated,
    Expired,
    /// Its origin is not followed, and there is no room to.
    NoRoom,
}

#[derive(Clone, Debug)]
pub(super) struct History {
    pub(super) now: Tick,
    pub(super) tracks: BTreeMap<AgentId, Track>,
    /// An origin that is not followed is refused before its floor, which starts at `first`.
    first: Tick,
    floors: Vec<Tick>,
    /// Readings accepted, less those that have left the window. It must equal the number held.
    balance: u64,
}

impl History {
    /// Readings before `floor` are refused.
    pub(super) fn new(floor: Tick) -> Self {
        Self {
            now: floor.saturating_sub(1),
            tracks: BTreeMap::new(),
            first: floor,
            floors: vec![floor; FLOORS],
            balance: 0,
        }
    }

    pub(super) fn advance(&mut self, now: Tick) {
        let ticks = now.saturating_sub(self.now).min(WINDOW as Tick) as usize;
        self.now = self.now.max(now);
        self.tracks.retain(|_, track| {
            self.balance -= track.held.and(&Ages::between(WINDOW - ticks..WINDOW)).count();
            for ages in [&mut track.seen, &mut track.held, &mut track.sent] {
                *ages = ages.older_by(ticks);
            }
            track.wanted = [Ages::default(), track.wanted[0].older_by(ticks)];
            track.readings.truncate(WINDOW - ticks);
            (0..ticks).for_each(|_| track.readings.push_front(Held::default()));
            !track.seen.is_empty()
        });
    }

    /// The age from which every origin that is not followed would be refused.
    pub(super) fn unlisted_age(&self) -> usize {
        if self.tracks.len() == MAX_ORIGINS { 0 } else { self.age_limit(self.first) }
    }

    fn age_limit(&self, floor: Tick) -> usize {
        self.now.saturating_add(1).saturating_sub(floor).min(WINDOW as Tick) as usize
    }

    /// Records a reading whose broadcast is `delay` ticks old. A favoured one may push out another origin.
    pub(super) fn insert(
        &mut self,
        entry: &Entry,
        delay: Tick,
        is_favoured: bool,
        worth: impl FnOnce() -> f32,
    ) -> Receipt {
        let age = delay.saturating_add(entry.age.into());
        if age >= WINDOW as Tick {
            return Receipt::Expired;
        }
        if self.tracks.len() == MAX_ORIGINS
            && !self.tracks.contains_key(&entry.origin)
            && !(is_favoured && self.evict())
        {
            return Receipt::NoRoom;
        }
        let refused = self.age_limit(self.floors[entry.origin as usize % FLOORS])..WINDOW;
        let track = self
            .tracks
            .entry(entry.origin)
            .or_insert_with(|| Track { seen: Ages::between(refused), ..Track::default() });
        if is_favoured {
            track.last_favoured = self.now;
        }
        let age = age as usize;
        if track.seen.contains(age) {
            return if track.held.contains(age) { Receipt::Repeated } else { Receipt::Expired };
        }
        track.seen.insert(age);
        track.held.insert(age);
        track.readings.resize(track.readings.len().max(age + 1), Held::default());
        track.readings[age] = Held { position: entry.position, worth: worth(), reading: entry.reading };
        self.balance += 1;
        Receipt::New
    }

    /// Drops the origin that has gone longest without favour, unless all are in use.
    fn evict(&mut self) -> bool {
        let idle = self.tracks.iter().filter(|(_, track)| track.last_favoured + 1 < self.now);
        let Some((&origin, track)) = idle.min_by_key(|(_, track)| track.last_favoured) else { return false };
        let youngest = track.seen.iter().next().unwrap_or(0) as Tick;
        let floor = &mut self.floors[origin as usize % FLOORS];
        *floor = (*floor).max((self.now + 1).saturating_sub(youngest));
        self.balance -= track.held.count();
        self.tracks.remove(&origin);
        true
    }

    pub(super) fn audit(&self) -> Result<(), String> {
        let held: u64 = self.tracks.values().map(|track| track.held.count()).sum();
        if held != self.balance {
            return Err(format!("{} readings were accepted for {held} different ticks", self.balance));
        }
        let is_bounded = self.tracks.len() <= MAX_ORIGINS
            && self.tracks.values().all(|track| track.readings.len() <= WINDOW);
        is_bounded.then_some(()).ok_or_else(|| "the window of readings has outgrown its bound".to_owned())
    }
}
