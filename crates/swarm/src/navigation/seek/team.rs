//! What an agent supposes that its teammates are doing.

use std::collections::BTreeMap;

use peakflock_core::{AgentId, Tick, Vec2};

use crate::Situation;

/// Only the nearest teammates are weighed, so a choice costs the same in any swarm.
const NEAREST: usize = 12;
/// A teammate whose readings are this fresh is in touch, if only through others. A relay takes two ticks a hop.
const IN_TOUCH_TICKS: Tick = 5;

#[derive(Clone, Copy, Debug)]
pub(super) struct Teammate {
    pub(super) position: Vec2,
    /// Known only of a neighbour, and not while it doubts its sensor.
    pub(super) target: Option<Vec2>,
    /// Whether it is in touch, with a sensor that is believed.
    pub(super) is_at_work: bool,
    /// Where it last knew the best place to be, if it is out of touch.
    pub(super) old_answer: Option<Vec2>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Team {
    pub(super) teammates: Vec<Teammate>,
    /// Where this agent put the best place when it was last in touch with each teammate, and so where that one does.
    agreed: BTreeMap<AgentId, Vec2>,
}

impl Team {
    /// A silent teammate is taken to finish its leg, and then to make for the best place that both know of. So two
    /// that have lost each other look in the same place. After the time to cross the region and come back, it is
    /// taken for dead.
    pub(super) fn update(&mut self, situation: &Situation) {
        let Situation { mission, peers, relay, tick, id, position, .. } = *situation;
        let bounds = &mission.region.bounds;
        let earlier = std::mem::take(&mut self.agreed);
        self.teammates.clear();
        for (other, age, place) in relay.last_positions().filter(|(other, ..)| *other != id) {
            let travel = age as f64 * mission.max_speed;
            let is_in_touch = age <= IN_TOUCH_TICKS;
            if travel > 2.0 * bounds.size().max() && !is_in_touch {
                continue;
            }
            let agreed =
                earlier.get(&other).copied().filter(|_| !is_in_touch).unwrap_or(situation.peak().position());
            self.agreed.insert(other, agreed);
            let word = peers.all().get(&other).filter(|peer| tick - peer.tick < age + IN_TOUCH_TICKS);
            let target = word.and_then(|peer| peer.target);
            let mut position = place.point(bounds);
            position += (target.unwrap_or(position) - position).cap_magnitude(travel);
            position += (agreed - position).cap_magnitude((travel - mission.range).max(0.0));
            self.teammates.push(Teammate {
                position,
                target: target.filter(|_| is_in_touch),
                is_at_work: is_in_touch && situation.knowledge.believes(other),
                old_answer: (!is_in_touch).then_some(agreed),
            });
        }
        self.teammates.sort_by_key(|teammate| (teammate.position - position).norm_squared().to_bits());
        self.teammates.truncate(NEAREST);
    }

    /// The teammates that are nearer to `place` than `position` is.
    pub(super) fn nearer(&self, place: Vec2, position: Vec2) -> impl Iterator<Item = &Teammate> {
        let own = (position - place).norm_squared();
        self.teammates.iter().filter(move |teammate| (teammate.position - place).norm_squared() < own)
    }
}
