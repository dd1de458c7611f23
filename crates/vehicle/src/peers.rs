//! What vehicles say to each other: an agent's broadcast as it is, under a header that carries the time.

use std::collections::{BTreeSet, VecDeque};

use peakflock_core::{AgentId, Bounds, Tick, codec};
use serde::{Deserialize, Serialize};

/// Broadcasts that wait for the agent. Beyond this, the oldest are dropped.
const INBOX_BROADCASTS: usize = 4096;
/// Two machines may project the same region a little differently.
const REGION_TOLERANCE: f64 = 1e-6;

/// What vehicles must share for their positions and ticks to mean the same.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Terms {
    /// In the field's own coordinates.
    pub region: Bounds,
    pub tick_seconds: f64,
    pub ticks: Tick,
}

impl Terms {
    /// The setting in which these differ from `other`, if any.
    pub fn difference(&self, other: &Self) -> Option<&'static str> {
        let apart = (self.region.min - other.region.min).norm() + (self.region.max - other.region.max).norm();
        let agreed = [
            (apart <= REGION_TOLERANCE * self.region.scale(), "region"),
            (self.tick_seconds == other.tick_seconds, "--tick"),
            (self.ticks == other.ticks, "number of ticks"),
        ];
        agreed.into_iter().find(|(same, _)| !same).map(|(_, setting)| setting)
    }
}

/// A datagram from one vehicle to all its peers.
#[derive(Serialize, Deserialize)]
pub struct Message {
    pub id: AgentId,
    /// Tells a vehicle's own echo from another vehicle with its id.
    pub instance: u64,
    pub terms: Terms,
    pub time: f64,
    /// Empty while the vehicle has no position.
    pub broadcast: Vec<u8>,
}

pub(crate) struct Peers {
    id: AgentId,
    instance: u64,
    terms: Terms,
    inbox: VecDeque<(Tick, Vec<u8>)>,
    pub(crate) heard: BTreeSet<AgentId>,
}

impl Peers {
    pub(crate) fn new(id: AgentId, instance: u64, terms: Terms) -> Self {
        Self { id, instance, terms, inbox: VecDeque::new(), heard: BTreeSet::new() }
    }

    pub(crate) fn message(&self, time: f64, broadcast: Vec<u8>) -> Vec<u8> {
        codec::encode(&Message { id: self.id, instance: self.instance, terms: self.terms, time, broadcast })
    }

    /// Keeps a peer's broadcast and gives its time, or says why the peer is ignored.
    pub(crate) fn hear(&mut self, bytes: &[u8]) -> Result<Option<f64>, String> {
        let Message { id, instance, terms, time, broadcast } =
            codec::decode(bytes).map_err(|_| "ignoring a peer that is not a vehicle of this version")?;
        if instance == self.instance {
            return Ok(None);
        }
        if id == self.id {
            return Err(format!("ignoring another vehicle that also has --id {id}"));
        }
        if let Some(setting) = self.terms.difference(&terms) {
            return Err(format!("ignoring vehicle {id}, whose {setting} is not this one's"));
        }
        if !(0.0..=self.terms.ticks as f64).contains(&time) {
            return Err(format!("ignoring vehicle {id}, whose time is outside the mission"));
        }
        self.heard.insert(id);
        if !broadcast.is_empty() {
            self.inbox.push_back((time as Tick, broadcast));
            self.inbox.drain(..self.inbox.len().saturating_sub(INBOX_BROADCASTS));
        }
        Ok(Some(time))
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
    use peakflock_core::MAX_BROADCAST_BYTES;

    use super::*;

    fn terms() -> Terms {
        Terms { region: [5.0, 50.0, 5.1, 50.1].into(), tick_seconds: 1.0, ticks: 300 }
    }

    #[test]
    fn the_largest_message_fits_a_datagram() {
        let sender = Peers::new(AgentId::MAX, u64::MAX, Terms { ticks: Tick::MAX, ..terms() });
        assert!(
            sender.message(1.0, vec![255; MAX_BROADCAST_BYTES]).len() <= peakflock_net::MAX_PAYLOAD_BYTES
        );
    }

    #[test]
    fn only_peers_on_the_same_mission_are_heard_and_none_early() {
        let mut own = Peers::new(0, 10, terms());
        assert_eq!(own.hear(&own.message(9.0, vec![1])), Ok(None));
        let elsewhere = Terms { region: [5.0, 50.0, 5.1, 50.2].into(), ..terms() };
        for (peer, time, cause) in [
            (Peers::new(0, 11, terms()), 1.0, "--id 0"),
            (Peers::new(1, 11, elsewhere), 1.0, "region"),
            (Peers::new(1, 11, Terms { tick_seconds: 2.0, ..terms() }), 1.0, "--tick"),
            (Peers::new(1, 11, terms()), f64::NAN, "time"),
            (Peers::new(1, 11, terms()), 1e12, "time"),
        ] {
            assert!(own.hear(&peer.message(time, vec![2])).unwrap_err().contains(cause));
        }
        let peer = Peers::new(1, 11, terms());
        for (time, byte) in [(8.01, 4), (7.2, 3)] {
            assert_eq!(own.hear(&peer.message(time, vec![byte])), Ok(Some(time)));
        }
        assert_eq!([own.take_inbox(7), own.take_inbox(8)], [[[3]], [[4]]]);
    }
}
