//! What an agent supposes that its teammates are doing, and what that makes a place worth to it.
//!
//! Lengths are shares of the region's size, and so is time: the distance that could be covered in it.

use std::collections::BTreeMap;

use peakflock_core::{AgentId, Tick, Vec2};

use crate::{knob, navigation::Situation};

/// Only the nearest teammates are weighed, so a choice costs the same in any swarm.
const NEAREST: usize = 12;
/// A teammate whose readings are this fresh is in touch, if only through others.
const IN_TOUCH_TICKS: Tick = 4;

#[derive(Clone, Debug)]
struct Teammate {
    position: Vec2,
    target: Option<Vec2>,
    /// How far its position and target can still be relied on, from 0 to 1.
    weight: f64,
    /// Where to look for it, and how much it matters to be within range of there.
    rendezvous: Vec2,
    tug: f64,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Team {
    teammates: Vec<Teammate>,
    /// Where this agent put the peak when it was last in touch with each teammate, and so where that one does.
    agreed: BTreeMap<AgentId, Vec2>,
}

/// Falls from 1 to a half as `value` rises to `half`, and on to 0.
pub(super) fn fade(value: f64, half: f64) -> f64 {
    half * half / (half * half + value * value)
}

impl Team {
    pub(super) fn update(&mut self, situation: &Situation) {
        let Situation { mission, belief, estimate, peers, relay, tick, id, position, .. } = *situation;
        let (bounds, peak) = (&mission.region.bounds, estimate.peak.position());
        let earlier = std::mem::take(&mut self.agreed);
        self.teammates.clear();
        for (other, age, place) in relay.last_places().filter(|(other, ..)| *other != id) {
            let agreed = earlier.get(&other).copied().filter(|_| age > IN_TOUCH_TICKS).unwrap_or(peak);
            self.agreed.insert(other, agreed);

            let word = peers.all().get(&other).filter(|peer| tick - peer.tick <= age + IN_TOUCH_TICKS);
            let target = word.and_then(|peer| peer.target);
            let (mut position, travel) = (place.point(bounds), age as f64 * mission.max_speed);
            position += (target.unwrap_or(position) - position).cap_magnitude(travel);

            let apart = travel / bounds.scale();
            let missed = 1.0 - fade(apart, knob!("LONELY", 0.3));
            let news = (estimate.best - belief.maps.mean[belief.maps.grid.nearest(agreed)]) / estimate.slack;
            // After long enough, a silent teammate is more likely dead than lost.
            let is_alive = fade(apart * apart, knob!("DEAD", 1.5).powi(2));
            let is_looking = word.is_none() || target.is_some();
            self.teammates.push(Teammate {
                position,
                target,
                weight: f64::from(is_looking) * fade(apart, knob!("STALE", 0.6)),
                rendezvous: position.lerp(&agreed, knob!("HUB", 0.7) * missed),
                tug: (knob!("TUG0", 0.04) + missed)
                    * (1.0 + knob!("NEWS", 1.0) * news.clamp(0.0, 2.0))
                    * is_alive,
            });
        }
        self.teammates.sort_by_key(|teammate| (teammate.position - position).norm_squared().to_bits());
        self.teammates.truncate(NEAREST);
    }

    /// About how many teammates are nearer to `place` than `distance`.
    pub(super) fn nearer(&self, place: Vec2, distance: f64) -> f64 {
        let is_nearer = |teammate: &&Teammate| (teammate.position - place).norm() < distance;
        self.teammates.iter().filter(is_nearer).map(|teammate| teammate.weight).sum()
    }

    /// The share of a place's worth that is left to this agent, which is `distance` from it.
    pub(super) fn share(&self, place: Vec2, distance: f64, scale: f64) -> f64 {
        let left_by = |teammate: &Teammate| {
            let lead = ((distance - (place - teammate.position).norm()) / (knob!("SOFT", 0.1) * scale) + 0.5)
                .clamp(0.0, 1.0);
            let overlap =
                |target: Vec2| fade((place - target).norm_squared(), (knob!("CLAIM", 0.16) * scale).powi(2));
            // The one that is farther away gives way more, or both would.
            let claim = teammate.target.map_or(0.0, overlap) * knob!("CLAIMW", 0.85) * 0.5 * (1.0 + lead);
            (1.0 - teammate.weight * knob!("VOR", 0.45) * lead) * (1.0 - teammate.weight * claim)
        };
        self.teammates.iter().map(left_by).product()
    }

    /// How far `place` is out of the teammates' range, on average and by how much each is missed.
    pub(super) fn strain(&self, place: Vec2, range: f64) -> f64 {
        let strain = |teammate: &Teammate| {
            teammate.tug * ((place - teammate.rendezvous).norm() - knob!("REACH", 0.75) * range).max(0.0)
        };
        self.teammates.iter().map(strain).sum::<f64>() / self.teammates.len().max(1) as f64
    }
}
