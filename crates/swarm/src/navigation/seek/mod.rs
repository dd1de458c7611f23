//! `seek`: each agent goes where readings are worth most to the goal for the time that they take. It leaves to its
//! teammates what they are nearer to, and keeps within reach of them. There is no leader.

mod choice;
mod scores;
mod team;
mod weights;

use peakflock_core::{Mode, Tick, Vec2};

pub use self::weights::Weights;
use self::{choice::Choice, scores::Scores, team::Team};
use crate::{Situation, Strategy, Target, strategy::STALL_TICKS};

/// A teammate's answer to a choice is heard two ticks later, so there is little to gain by choosing more often.
const TURN_TICKS: Tick = 2;
/// A target is left alone this long after a stall, so that stalls take at most a quarter of the time.
const BLOCKED_TICKS: Tick = 3 * STALL_TICKS;

#[derive(Clone, Debug, Default)]
pub struct Seek {
    weights: Weights,
    target: Option<Target>,
    /// Where and when it last chose.
    chosen: Option<(Vec2, Tick)>,
    team: Team,
    /// Targets that this agent stalled at or on its way to, and when.
    blocked: Vec<(Vec2, Tick)>,
    worth: Vec<f64>,
    scores: Scores,
}

impl Strategy for Seek {
    fn target(&mut self, situation: &Situation) -> Target {
        let Situation { mission, position, peers, tick, .. } = *situation;
        self.team.update(situation);
        self.blocked
            .extend(self.target.take_if(|_| situation.is_stalled).map(|target| (target.position, tick)));
        self.blocked.retain(|(_, since)| tick < since.saturating_add(BLOCKED_TICKS));
        self.target = self.target.filter(|target| (target.position - position).norm() > mission.max_speed);
        let (chosen_from, chosen_at) = *self.chosen.get_or_insert((position, tick));
        if let Some(target) = self.target.filter(|_| tick < chosen_at + TURN_TICKS) {
            return target;
        }
        let tuning = match &mission.policy {
            Some(policy) => policy.respond(&mission.tuning, peers.loss(), mission.ticks),
            None => mission.tuning.clone(),
        };
        let sites = situation.sites();
        let heading =
            (position - chosen_from) / (mission.max_speed * tick.saturating_sub(chosen_at).max(1) as f64);
        let choice = Choice::new(situation, &tuning, &self.weights, &self.team, &mut self.scores);
        let site = choice.worthiest(heading.cap_magnitude(1.0), &self.blocked, &mut self.worth);
        let place = site.map_or(position, |site| sites.positions[site]);
        let is_among_readings = sites.void[sites.grid.nearest(place)] < sites.grid.spacing().max();
        self.chosen = Some((position, tick));
        *self.target.insert(Target::new(place, if is_among_readings { Mode::Inspect } else { Mode::Explore }))
    }
}

impl Seek {
    pub fn new(weights: Weights) -> Self {
        Self { weights, ..Self::default() }
    }
}
