//! `seek`: each agent goes where readings are worth most to the goal for the time that they take. It leaves to its
//! teammates what they have claimed, and keeps within reach of them. There is no leader.

mod scores;
mod team;
mod weights;

use peakflock_core::{Mode, Tick, Vec2};
use peakflock_goal::Outlook;

pub use self::weights::Weights;
use self::{scores::Scores, team::Team};
use crate::{Situation, Strategy, Target, Tuning, strategy::STALL_TICKS};

/// A teammate's answer to a choice is heard two ticks later, so there is little to gain by choosing more often.
const TURN_TICKS: Tick = 2;
/// A value has one chance in twenty of lying this many standard deviations out. Doubts are widened so that it has
/// that chance at `optimism` of them.
const UNLIKELY: f64 = 1.645;
/// A target is left alone this long after a stall, so that stalls take at most a quarter of the time.
const BLOCKED_TICKS: Tick = 3 * STALL_TICKS;

#[derive(Clone, Debug, Default)]
pub struct Seek {
    weights: Weights,
    target: Option<Target>,
    chosen_at: Tick,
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
        if let Some(target) = self.target.filter(|_| tick < self.chosen_at + TURN_TICKS) {
            return target;
        }
        let tuning = match &mission.policy {
            Some(policy) => policy.respond(&mission.tuning, peers.loss(), mission.ticks),
            None => mission.tuning.clone(),
        };
        let sites = situation.sites();
        let place = self.worthiest(situation, &tuning).map_or(position, |site| sites.positions[site]);
        let is_among_readings = sites.void[sites.grid.nearest(place)] < sites.grid.spacing().max();
        self.chosen_at = tick;
        *self.target.insert(Target::new(place, if is_among_readings { Mode::Inspect } else { Mode::Explore }))
    }
}

impl Seek {
    pub fn new(weights: Weights) -> Self {
        Self { weights, ..Self::default() }
    }

    fn worthiest(&mut self, situation: &Situation, tuning: &Tuning) -> Option<usize> {
        let Situation { mission, knowledge, belief, terrain, routes, position, .. } = *situation;
        let Self { weights, team, scores, worth, .. } = self;
        let sites = situation.sites();
        let step = mission.max_speed;
        let length = belief.length.max(2.0 * step);
        let gap_at = |point: Vec2| sites.void[sites.grid.nearest(point)];

        let outlook = Outlook {
            noise_sd: knowledge.estimator.noise_sd(),
            widening: tuning.optimism / UNLIKELY,
            unseen: weights.unseen,
            breadth: weights.breadth / length,
            patience: weights.patience,
        };
        worth.resize(sites.median.len(), 0.0);
        knowledge.goal.worth(sites, &knowledge.answer(), outlook, worth);
        scores.restart(sites, worth, position, length);
        if let Some(obstacles) = &terrain.obstacles {
            for site in (0..worth.len()).filter(|&site| worth[site] >= 0.0) {
                scores.journeys[site] += (routes.detour(obstacles, sites.positions[site]) / length) as f32;
            }
        }
        let cell = sites.grid.spacing().max();
        if mission.goal.kind.is_one_place() && belief.pace > 0.0 {
            let estimate = situation.peak().position();
            let last = knowledge
                .estimator
                .samples()
                .iter()
                .rfind(|sample| (sample.position - estimate).norm() < cell);
            let moved_on =
                last.map_or(1.0, |last| belief.pace * (situation.tick as f64 - last.tick)).clamp(0.0, 1.0);
            scores.scale_near([estimate; 2], cell, 1.0 + weights.watch * moved_on);
        }
        for &(place, _) in &self.blocked {
            scores.scale_near([place; 2], step.max(cell), 0.0);
        }
        // The team follows whoever is nearest to the best place of all.
        let visit = (weights.visit / tuning.haste) as f32;
        let at_work = team.teammates.iter().filter(|teammate| teammate.is_at_work);
        let mut present: Vec<Vec2> = at_work.map(|teammate| teammate.position).chain([position]).collect();
        let lead = sites.positions[scores.best_for_any(&present, visit)?];
        present.pop();

        for teammate in &team.teammates {
            // Of two that choose alike, the farther gives way.
            let is_theirs = |target: &Vec2| (teammate.position - target).norm() < (position - target).norm();
            if let Some(target) = teammate.target.filter(is_theirs) {
                let radius = weights.claim * (length + gap_at(target).min(2.0 * length));
                scores.scale_near([target.lerp(&teammate.position, 0.5), target], radius, 0.0);
            }
        }
        scores.add_the_way(sites, step, weights.on_the_way);
        let lost = 1.0 - weights.behind as f32;
        let per_lead = (weights.claim as f32).max(1e-3).recip();
        scores.scale_by_distance(
            &present,
            #[inline(always)]
            |journey, other| {
                (1.0 - lost * (0.5 + 0.5 * ((journey - other) * per_lead).clamp(-1.0, 1.0)))
                    / (visit + journey)
            },
        );
        if let Some(target) = self.target {
            scores.scale_near([target.position; 2], 0.5 * gap_at(target.position) + step, weights.loyalty);
        }

        // Each agent keeps within reach of one that is nearer to the lead, so the links form a tree. In a large team
        // news also travels by chance meetings, whose rate grows with the square of its size.
        let onward = |teammate: &team::Teammate| {
            teammate.position
                + (teammate.target.unwrap_or(teammate.position) - teammate.position).cap_magnitude(length)
        };
        let anchors: Vec<Vec2> = team.nearer(lead, position).map(onward).collect();
        let reach = ((mission.range - 2.0 * step).max(0.5 * mission.range) / length) as f32;
        let pairs = (team.teammates.len() + 1).pow(2) as f64;
        let steepness =
            (weights.strain * tuning.cohesion / pairs * length / mission.range.max(length)) as f32;
        if !anchors.is_empty() {
            scores.scale_by_distance(
                &anchors,
                #[inline(always)]
                |_, anchor| (1.0 + steepness * (anchor - reach).max(0.0)).powi(-4),
            );
        }
        scores.best()
    }
}
