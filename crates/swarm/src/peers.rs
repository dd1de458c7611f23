//! What an agent remembers of the neighbours that it has heard for itself.

use std::collections::BTreeMap;

use peakflock_core::{AgentId, Pose, Tick, Vec2};

/// A neighbour's last word on where it was going is kept this long.
const MEMORY_TICKS: Tick = 100;
/// Its pose is extrapolated over this many missed broadcasts.
const COASTING_TICKS: Tick = 3;
/// A craft is steered clear of for this long after its last word. With half of all broadcasts lost, one in a million
/// silences is longer.
const HAZARD_TICKS: Tick = 20;
pub(crate) const MAX_PEERS: usize = 256;
/// The weight that the estimate of loss keeps from one tick to the next.
const LOSS_MEMORY: f64 = 0.93;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Peer {
    pub(crate) tick: Tick,
    pub(crate) pose: Pose,
    pub(crate) target: Option<Vec2>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Peers {
    peers: BTreeMap<AgentId, Peer>,
    /// Neighbours that were heard last tick from well within range, and so should be heard again.
    expected: Vec<AgentId>,
    /// A fading count of the ticks in which any were expected, and a sum of the shares missed in them. Ticks weigh
    /// the same however many were expected, since that number falls as the loss rises.
    tally: [f64; 2],
}

impl Peers {
    pub(crate) fn hear(&mut self, id: AgentId, peer: Peer) {
        let known = self.peers.entry(id).or_insert(peer);
        if peer.tick > known.tick {
            *known = peer;
        }
    }

    /// Ends a tick's hearing. A neighbour within `sure_range` of `position` cannot leave range by the next.
    pub(crate) fn settle(&mut self, now: Tick, position: Vec2, sure_range: f64) {
        let is_missed = |id: &&AgentId| self.peers.get(id).is_none_or(|peer| peer.tick < now);
        if !self.expected.is_empty() {
            let missed = self.expected.iter().filter(is_missed).count() as f64 / self.expected.len() as f64;
            self.tally = [LOSS_MEMORY * self.tally[0] + 1.0, LOSS_MEMORY * self.tally[1] + missed];
        }
        let is_near = |peer: &Peer| peer.tick == now && (peer.pose.position - position).norm() < sure_range;
        self.expected.clear();
        self.expected.extend(self.peers.iter().filter(|(_, peer)| is_near(peer)).map(|(id, _)| id));

        self.peers.retain(|_, peer| now - peer.tick <= MEMORY_TICKS);
        if self.peers.len() > MAX_PEERS {
            let mut ranked: Vec<_> = std::mem::take(&mut self.peers).into_iter().collect();
            let rank = |peer: &Peer| (now - peer.tick, (peer.pose.position - position).norm().to_bits());
            ranked.sort_by_key(|(_, peer)| rank(peer));
            self.peers.extend(ranked.into_iter().take(MAX_PEERS));
        }
    }

    /// The chance that a broadcast from within range is missed.
    pub(crate) fn loss(&self) -> f64 {
        self.tally[1] / (self.tally[0] + 0.1)
    }

    pub(crate) fn all(&self) -> &BTreeMap<AgentId, Peer> {
        &self.peers
    }

    /// The neighbours heard lately, each where it should be by now.
    pub(crate) fn around(&self, now: Tick) -> impl Iterator<Item = (AgentId, Pose)> {
        self.heard_within(now, COASTING_TICKS).map(|(id, pose, _)| (id, pose))
    }

    /// Where other craft may be, and for how many ticks that is a guess. One that has fallen silent for long, or beyond
    /// `sure_range` of `position`, has stopped or left, and is only steered clear of.
    pub(crate) fn hazards(
        &self,
        now: Tick,
        position: Vec2,
        sure_range: f64,
    ) -> impl Iterator<Item = (Pose, f64)> {
        self.heard_within(now, HAZARD_TICKS).map(move |(_, pose, age)| {
            let is_only_missed = age <= HAZARD_TICKS / 2 && (pose.position - position).norm() < sure_range;
            (pose, if is_only_missed { age.min(COASTING_TICKS) as f64 } else { 0.0 })
        })
    }

    fn heard_within(&self, now: Tick, ticks: Tick) -> impl Iterator<Item = (AgentId, Pose, Tick)> {
        self.peers.iter().filter(move |(_, peer)| now - peer.tick <= ticks).map(move |(&id, peer)| {
            let age = now - peer.tick;
            let coasted = age.min(COASTING_TICKS) as f64 * peer.pose.velocity;
            (id, Pose { position: peer.pose.position + coasted, ..peer.pose }, age)
        })
    }
}

#[cfg(test)]
mod tests {
    use peakflock_core::random::stream;
    use rand::RngExt;

    use super::*;

    #[test]
    fn the_estimate_of_loss_follows_a_radio_that_worsens() {
        let mut peers = Peers::default();
        let mut random = stream(1, "loss", &[]);
        for (ticks, loss) in [(0..100, 0.1), (100..140, 0.7)] {
            for tick in ticks {
                for id in (0..6).filter(|_| !random.random_bool(loss)) {
                    peers.hear(id, Peer { tick, pose: Pose::default(), target: None });
                }
                peers.settle(tick, Vec2::zeros(), 1.0);
            }
            assert!((peers.loss() - loss).abs() < 0.15, "{} for {loss}", peers.loss());
        }
    }
}
