//! What vehicles say to each other: an agent's broadcast as it is, under a header that carries the time.

use std::collections::{BTreeSet, VecDeque};

use peakflock_core::{AgentId, Bounds, Tick, codec};
use peakflock_swarm::Listener;
use serde::{Deserialize, Serialize};

use crate::{Directive, Membership, Rumour};

/// Broadcasts that wait for the agent. Beyond this, the oldest are dropped.
const INBOX_BROADCASTS: usize = 4096;
/// Two machines may project the same region a little differently, so its edges are compared to this share of its side.
const REGION_TOLERANCE: f64 = 1e-6;
/// The time is sent in this many parts of a tick, which fits the longest mission into four bytes.
const TICK_PARTS: f64 = 256.0;
const MOST_WARNINGS: usize = 100;
const SETTINGS: [&str; 3] = ["region", "tick_seconds (--tick)", "goal, duration or number of ticks"];

/// What vehicles must share for their positions, ticks and readings to mean the same.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Terms {
    /// In the field's own coordinates.
    pub region: Bounds,
    pub tick_seconds: f64,
    pub ticks: Tick,
    /// Whether readings travel with their sign changed.
    #[serde(default)]
    pub seeks_minimum: bool,
}

/// A hash of each of the settings that peers must share.
pub type Digest = [[u8; 2]; SETTINGS.len()];

impl Terms {
    pub fn digest(&self) -> Digest {
        let step = 2_f64.powf((REGION_TOLERANCE * self.region.scale()).log2().round());
        // Edges are often round numbers, so those are kept clear of the steps.
        let edges = <[f64; 4]>::from(self.region).map(|edge| (edge / step + 0.382).floor() * step);
        let parts = [
            codec::encode(&edges),
            codec::encode(&self.tick_seconds),
            codec::encode(&(self.ticks, self.seeks_minimum)),
        ];
        parts.map(|bytes| (crc32fast::hash(&bytes) as u16).to_le_bytes())
    }

    /// The setting in which these differ from the terms that have the digest `other`, if any.
    pub fn difference(&self, other: Digest) -> Option<&'static str> {
        let own = self.digest();
        (0..own.len()).find(|&part| own[part] != other[part]).map(|part| SETTINGS[part])
    }
}

/// A datagram from one vehicle to all its peers.
#[derive(Serialize, Deserialize)]
pub struct Message {
    pub id: AgentId,
    /// Tells a vehicle's own echo from another vehicle with its id.
    pub instance: [u8; 2],
    pub terms: Digest,
    pub membership: Membership,
    /// In 256ths of a tick, least byte first.
    pub time: [u8; 4],
    pub directive: Directive,
    /// That of a base means nothing.
    pub rumour: Rumour,
    /// Empty while the vehicle has no position.
    pub broadcast: Vec<u8>,
}

/// What changes from one of a sender's messages to the next, besides the broadcast.
#[derive(Clone, Copy)]
pub(crate) struct Header {
    pub(crate) membership: Membership,
    pub(crate) time: f64,
    pub(crate) directive: Directive,
    pub(crate) rumour: Rumour,
}

impl Message {
    pub(crate) fn is_from_base(&self) -> bool {
        self.id == Listener::ID
    }

    pub(crate) fn time(&self) -> f64 {
        f64::from(u32::from_le_bytes(self.time)) / TICK_PARTS
    }
}

pub(crate) struct Peers {
    id: AgentId,
    instance: [u8; 2],
    terms: Terms,
    inbox: VecDeque<(Tick, Vec<u8>)>,
    pub(crate) heard: BTreeSet<AgentId>,
    warnings: BTreeSet<String>,
}

impl Peers {
    pub(crate) fn new(id: AgentId, instance: [u8; 2], terms: Terms) -> Self {
        Self {
            id,
            instance,
            terms,
            inbox: VecDeque::new(),
            heard: BTreeSet::new(),
            warnings: BTreeSet::new(),
        }
    }

    pub(crate) fn message(&self, header: Header, broadcast: Vec<u8>) -> Vec<u8> {
        let Header { membership, time, directive, rumour } = header;
        let time = ((time.min(self.terms.ticks as f64) * TICK_PARTS) as u32).to_le_bytes();
        let Self { id, instance, .. } = *self;
        codec::encode(&Message {
            id,
            instance,
            terms: self.terms.digest(),
            membership,
            time,
            directive,
            rumour,
            broadcast,
        })
    }

    /// A peer's message. Why one is ignored is logged once.
    pub(crate) fn open(&mut self, bytes: &[u8]) -> Option<Message> {
        self.read(bytes).unwrap_or_else(|warning| {
            if self.warnings.len() < MOST_WARNINGS && self.warnings.insert(warning.clone()) {
                tracing::warn!("{warning}");
            }
            None
        })
    }

    /// A peer's message, or why the peer is ignored. An echo is nothing.
    fn read(&self, bytes: &[u8]) -> Result<Option<Message>, String> {
        let message: Message =
            codec::decode(bytes).map_err(|_| "ignoring a peer that is not a vehicle of this version")?;
        let id = message.id;
        let sender = if message.is_from_base() { "a base".to_owned() } else { format!("vehicle {id}") };
        if id == self.id {
            // Two bases have nothing to tell each other.
            let is_echo = message.instance == self.instance || message.is_from_base();
            return if is_echo {
                Ok(None)
            } else {
                Err(format!("ignoring another vehicle that also has --id {id}"))
            };
        }
        if let Some(setting) = self.terms.difference(message.terms) {
            return Err(format!("ignoring {sender}, whose {setting} is not this one's"));
        }
        if message.time() > self.terms.ticks as f64 {
            return Err(format!("ignoring {sender}, whose time is outside the mission"));
        }
        Ok(Some(message))
    }

    /// Holds a peer's broadcast for the agent.
    pub(crate) fn keep(&mut self, message: Message) {
        self.heard.extend((!message.is_from_base()).then_some(message.id));
        if !message.broadcast.is_empty() {
            self.inbox.push_back((message.time() as Tick, message.broadcast));
            self.inbox.drain(..self.inbox.len().saturating_sub(INBOX_BROADCASTS));
        }
    }

    pub(crate) fn forget(&mut self) {
        *self = Self::new(self.id, self.instance, self.terms);
    }

    /// The broadcasts made up to `tick`. Later ones wait, so that the agent never hears from its future.
    pub(crate) fn take_inbox(&mut self, tick: Tick) -> Vec<Vec<u8>> {
        let (due, early): (VecDeque<_>, _) = self.inbox.drain(..).partition(|(made, _)| *made <= tick);
        self.inbox = early;
        due.into_iter().map(|(_, broadcast)| broadcast).collect()
    }
}

#[cfg(test)]
mod tests {
    use peakflock_core::{DATAGRAM_OVERHEAD_BYTES, MAX_BROADCAST_BYTES};
    use peakflock_net::{MAX_DATAGRAM_BYTES, MAX_PAYLOAD_BYTES};

    use super::*;
    use crate::{Activity, Standing, Status};

    fn at(time: f64) -> Header {
        Header {
            membership: Membership { mission: [255; 4], standing: Standing::Flying },
            time,
            directive: Directive { tick: [255; 3], ..Directive::default() },
            rumour: Rumour::new(9_999, 255.0, Status::new(Activity::OutsideFence, None)),
        }
    }

    fn terms() -> Terms {
        Terms { region: [5.0, 50.0, 5.1, 50.1].into(), tick_seconds: 1.0, ticks: 300, seeks_minimum: false }
    }

    #[test]
    fn a_datagram_adds_no_more_than_is_allowed_for() {
        let sender = Peers::new(9_999, [255; 2], Terms { ticks: 10_000_000, ..terms() });
        let header = sender.message(at(1e7), vec![255; MAX_BROADCAST_BYTES]).len() - MAX_BROADCAST_BYTES;
        assert!(header + MAX_DATAGRAM_BYTES - MAX_PAYLOAD_BYTES <= DATAGRAM_OVERHEAD_BYTES);
    }

    #[test]
    fn only_peers_on_the_same_terms_are_heard_and_none_early() {
        let mut own = Peers::new(0, [1, 0], terms());
        assert!(own.read(&own.message(at(9.0), vec![1])).unwrap().is_none());
        for (id, terms, cause) in [
            (0, terms(), "--id 0"),
            (1, Terms { region: [5.0, 50.0, 5.1, 50.2].into(), ..terms() }, "region"),
            (1, Terms { tick_seconds: 2.0, ..terms() }, "--tick"),
            (1, Terms { ticks: 301, ..terms() }, "number of ticks"),
            (1, Terms { seeks_minimum: true, ..terms() }, "goal"),
        ] {
            let message = Peers::new(id, [1, 1], terms).message(at(1.0), vec![2]);
            assert!(own.read(&message).err().unwrap().contains(cause));
        }
        let peer =
            Peers::new(1, [1, 1], Terms { region: [5.0 - 1e-13, 50.0, 5.1, 50.1 + 1e-13].into(), ..terms() });
        let mut late: Message = codec::decode(&peer.message(at(1.0), Vec::new())).unwrap();
        late.time = [255; 4];
        assert!(own.read(&codec::encode(&late)).err().unwrap().contains("time"));
        for (time, byte) in [(8.01, 4), (7.2, 3)] {
            own.keep(own.read(&peer.message(at(time), vec![byte])).unwrap().unwrap());
        }
        assert_eq!([own.take_inbox(7), own.take_inbox(8)], [[[3]], [[4]]]);
    }
}
