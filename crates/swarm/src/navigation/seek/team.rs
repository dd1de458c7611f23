//! What an agent supposes that its teammates are doing, and what that makes a place worth to it.
//!
//! Lengths in the constants are shares of the region's size, and so are times: the distance that could be
//! covered in them.

use std::collections::BTreeMap;

use peakflock_core::{AgentId, Tick, Vec2};

use crate::Situation;

/// Only the nearest teammates are weighed, so a choice costs the same in any swarm.
const NEAREST: usize = 12;
/// A teammate whose readings are this fresh is in touch, if only through others.
const IN_TOUCH_TICKS: Tick = 4;
/// The silences after which a teammate is missed, its plans are stale, and it is more likely dead than lost.
const MISSED_AFTER: f64 = 0.3;
const STALE_AFTER: f64 = 0.6;
const DEAD_AFTER: f64 = 1.5;
/// The silence after which teammates at the wrong peak are worth a journey to tell.
const TELL_AFTER: f64 = 1.0;
/// The tug of a teammate that is in touch, beside 1 for one that is missed.
const LEAST_TUG: f64 = 0.04;
/// A missed teammate is looked for this far along the way from its last place to the peak.
const TOWARDS_PEAK: f64 = 0.7;
/// The share of the radio's range within which a place is in easy reach.
const EASY_REACH: f64 = 0.75;
/// What a place loses to a teammate that is clearly nearer, and by how much is clearly.
const LOST_TO_NEARER: f64 = 0.45;
const CLEAR_LEAD: f64 = 0.05;
/// What a place loses to a teammate that is on its way there, and how far such a claim reaches.
const LOST_TO_CLAIM: f64 = 0.85;
const CLAIM_RADIUS: f64 = 0.16;

#[derive(Clone, Debug)]
struct Teammate {
    position: Vec2,
    target: Option<Vec2>,
    /// How far its position and target can still be relied on, from 0 to 1.
    weight: f64,
    /// Where to look for it, and how much it matters to be within range of there.
    rendezvous: Vec2,
    tug: f64,
    /// The place that it takes for the peak, if it has long been silent and that place is clearly not.
    mistaken: Option<Vec2>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Team {
    teammates: Vec<Teammate>,
    /// Where this agent put the peak when it was last in touch with each teammate, and so where that one does.
    agreed: BTreeMap<AgentId, Vec2>,
}

/// Falls from 1 to a half as `value` rises to `half`, and on to 0.
pub(super) fn fade(value: f64, half: f64) -> f64 {
    (1.0 + (value / half).powi(2)).recip()
}

/// As [`fade`], with a flatter top and a steeper side.
pub(super) fn cut_off(value: f64, half: f64) -> f64 {
    (1.0 + (value / half).powi(4)).recip()
}

impl Team {
    pub(super) fn update(&mut self, situation: &Situation) {
        let Situation { mission, belief, estimate, routes, peers, relay, tick, id, position, .. } =
            *situation;
        let bounds = &mission.region.bounds;
        let peak = estimate.peak.position();
        let earlier = std::mem::take(&mut self.agreed);
        self.teammates.clear();
        for (other, age, place) in relay.last_positions().filter(|(other, ..)| *other != id) {
            // One that is not to be heard even from there has moved on, or died.
            let is_elsewhere =
                |agreed: &Vec2| (agreed - position).norm() > (0.25 * mission.range).max(mission.spacing());
            let agreed = earlier
                .get(&other)
                .copied()
                .filter(|agreed| age > IN_TOUCH_TICKS && is_elsewhere(agreed))
                .unwrap_or(peak);
            self.agreed.insert(other, agreed);

            let word = peers.all().get(&other).filter(|peer| tick - peer.tick <= age + IN_TOUCH_TICKS);
            let target = word.and_then(|peer| peer.target);
            let mut position = place.point(bounds);
            let travel = age as f64 * mission.max_speed;
            position += (target.unwrap_or(position) - position).cap_magnitude(travel);

            let silence = travel / bounds.scale();
            let missed = 1.0 - fade(silence, MISSED_AFTER);
            let is_looking = word.is_none() || target.is_some();
            let cell = belief.maps.grid.nearest(agreed);
            let is_mistaken = silence > TELL_AFTER
                && routes.reaches(cell)
                && estimate.best - belief.maps.mean[cell] > estimate.slack;
            self.teammates.push(Teammate {
                position,
                target,
                weight: f64::from(is_looking) * fade(silence, STALE_AFTER),
                rendezvous: position.lerp(&agreed, TOWARDS_PEAK * missed),
                tug: (LEAST_TUG + missed) * cut_off(silence, DEAD_AFTER),
                mistaken: is_mistaken.then_some(agreed),
            });
        }
        self.teammates.sort_by_key(|teammate| (teammate.position - position).norm_squared().to_bits());
        self.teammates.truncate(NEAREST);
    }

    /// Where to take the news of a better peak, if a third of the team lacks it and nobody else is nearer.
    pub(super) fn errand(&self, position: Vec2) -> Option<Vec2> {
        let mistaken = || self.teammates.iter().filter_map(|teammate| teammate.mistaken);
        let place = mistaken().next().filter(|_| 3 * mistaken().count() >= self.teammates.len())?;
        let is_nearer = |other: &Teammate| {
            other.weight > 0.9 && (other.position - place).norm() < (position - place).norm()
        };
        (!self.teammates.iter().any(is_nearer)).then_some(place)
    }

    /// About how many teammates are nearer to `place` than `distance`.
    pub(super) fn nearer(&self, place: Vec2, distance: f64) -> f64 {
        let is_nearer = |teammate: &&Teammate| (teammate.position - place).norm() < distance;
        self.teammates.iter().filter(is_nearer).map(|teammate| teammate.weight).sum()
    }

    /// The share of a place's worth that is left to this agent, which is `distance` from it.
    pub(super) fn share(&self, place: Vec2, distance: f64, scale: f64) -> f64 {
        let left_by = |teammate: &Teammate| {
            let ahead = (distance - (place - teammate.position).norm()) / (CLEAR_LEAD * scale);
            let lead = 0.5 * (1.0 + ahead.clamp(-1.0, 1.0));
            let overlap = |target: Vec2| cut_off((place - target).norm(), CLAIM_RADIUS * scale);
            // The one that is farther away gives way more, or both would.
            let claim = teammate.target.map_or(0.0, overlap) * 0.5 * (1.0 + lead);
            (1.0 - teammate.weight * LOST_TO_NEARER * lead) * (1.0 - teammate.weight * LOST_TO_CLAIM * claim)
        };
        self.teammates.iter().map(left_by).product()
    }

    /// How far `place` is out of the teammates' reach, on average and by how much each is missed.
    pub(super) fn strain(&self, place: Vec2, range: f64) -> f64 {
        let beyond =
            |teammate: &Teammate| ((place - teammate.rendezvous).norm() - EASY_REACH * range).max(0.0);
        let total: f64 = self.teammates.iter().map(|teammate| teammate.tug * beyond(teammate)).sum();
        total / self.teammates.len().max(1) as f64
    }
}
