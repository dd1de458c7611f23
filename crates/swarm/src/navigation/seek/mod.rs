//! `seek`: agents share out the places that could still hold the peak, with no leader.
//!
//! Lengths in the constants are shares of the region's size.

mod team;

use peakflock_core::{Mode, Tick, Vec2};

use self::team::{Team, fade};
use super::{Goal, Situation};
use crate::{
    Tuning,
    cells::{Blocks, score_cells},
    estimate::Estimate,
    knob,
};

/// Agents take turns to choose, each once in this many ticks, or two would dodge each other for ever.
const TURNS: Tick = 3;
/// Only the best cell of each block is a candidate, and a square region has this many blocks along a side.
const BLOCKS: f64 = 24.0;

#[derive(Clone, Debug, Default)]
pub(crate) struct Seek {
    goal: Option<Goal>,
    /// The strain that this agent accepted in choosing its goal.
    strain: f64,
    team: Team,
    blocks: Blocks,
}

impl Seek {
    pub(super) fn goal(&mut self, situation: &Situation, scores: &mut [f64]) -> Goal {
        let Situation { mission, estimate, position, peers, tick, id, .. } = *situation;
        let peak = estimate.peak.position();
        let is_turn = tick % TURNS == Tick::from(id) % TURNS;
        let is_under_way = |goal: &Goal| (goal.target - position).norm() > 1.5 * mission.max_speed;
        if let Some(goal) = self.goal.filter(|goal| !is_turn && is_under_way(goal)) {
            return goal;
        }
        if !situation.can_sense {
            return *self.goal.insert(Goal::alone(peak, Mode::Gather));
        }
        let tuning = match &mission.policy {
            Some(policy) => policy.respond(&mission.tuning, peers.loss(), mission.ticks),
            None => mission.tuning.clone(),
        };
        score_promise(situation, tuning.optimism, scores);
        self.team.update(situation);
        let is_sure = situation.confidence
            >= knob!("SURE", 0.98)
                - if self.goal.is_some_and(|goal| goal.mode == Mode::Gather) {
                    knob!("UNSURE", 0.03)
                } else {
                    0.0
                };
        let target = self.worthiest(situation, &tuning, scores, is_sure);
        let is_close =
            |target: Vec2| (target - peak).norm() < knob!("KEEPR", 0.15) * mission.region.bounds.scale();
        let mode = match target {
            Some(target) if !is_sure => {
                if is_close(target) {
                    Mode::Inspect
                } else {
                    Mode::Explore
                }
            }
            _ => Mode::Gather,
        };
        *self.goal.insert(Goal::alone(target.unwrap_or(peak), mode))
    }

    /// The place with the most promise for the time that it takes to reach, given what the team is doing.
    fn worthiest(
        &mut self,
        situation: &Situation,
        tuning: &Tuning,
        promise: &[f64],
        is_sure: bool,
    ) -> Option<Vec2> {
        let Situation { mission, estimate, terrain, routes, position, .. } = *situation;
        let (scale, peak) = (mission.region.bounds.scale(), estimate.peak.position());
        let (stay, close) = (knob!("NEAR", 0.15) * scale / tuning.haste, knob!("KEEPR", 0.15) * scale);
        // Whoever is nearest to the best place so far climbs it and watches it, while the rest look elsewhere.
        let rank = self.team.nearer(peak, (position - peak).norm());
        let (keeping, loyalty) =
            (knob!("KEEP", 18.0) * fade(rank * rank, knob!("KEEPN", 0.6)), knob!("STICK", 0.3));

        self.blocks.pool(promise, &terrain.grid, BLOCKS);
        let mut best = (0.0, None, 0.0);
        for (block, gain) in self.blocks.bests().enumerate() {
            if gain * (1.0 + keeping) * (1.0 + loyalty) <= best.0 * stay {
                continue;
            }
            let cell = self.blocks.best_cell(promise, block);
            let is_near_peak = |place: &Vec2| (place - peak).norm() < 0.5 * close;
            let Some(place) = terrain.spot(cell).filter(|place| !is_sure || is_near_peak(place)) else {
                continue;
            };
            let distance = (place - position).norm();
            let is_as_planned = self.goal.map_or(0.0, |goal| fade((place - goal.target).norm(), 0.1 * scale));
            let mut worth = gain / (stay + distance + routes.detour(terrain, cell))
                * (1.0 + keeping * fade((place - peak).norm_squared(), close * close))
                * (1.0 + loyalty * is_as_planned);
            // The team can only lower a place's worth, so most places need not be put to it.
            if worth > best.0 {
                // Losing touch on the way was foreseen, and is no reason to turn back short of the goal.
                let strain = self.team.strain(place, mission.range);
                let is_kept = distance > knob!("ARRIVED", 0.08) * scale && is_as_planned > knob!("SAME", 0.7);
                let strain = if is_kept {
                    strain.min(self.strain + knob!("CREEP", 0.0) * (strain - self.strain))
                } else {
                    strain
                };
                worth *= self.team.share(place, distance, scale)
                    * (-(tuning.cohesion * strain / (0.25 * scale)).min(200.0)).exp();
                if worth > best.0 {
                    best = (worth, Some(place), strain);
                }
            }
        }
        self.strain = best.2;
        best.1
    }
}

/// What there is to learn in each cell, weighted by how near it could come to beating the best. It is not
/// positive where even `optimism` standard deviations would not be enough.
fn score_promise(situation: &Situation, optimism: f64, scores: &mut [f64]) {
    let Estimate { best, slack, doubt, .. } = *situation.estimate;
    let (belief, bar) = (situation.belief, best + knob!("SLACK", 0.4) * slack);
    let per_variance = belief.prior_variance.max(f64::MIN_POSITIVE).recip();
    score_cells(belief.maps, situation.unseen, situation.terrain, scores, move |mean, variance, unseen| {
        let variance = variance.max(doubt * unseen);
        let hope = (1.0 + (mean - bar) / (optimism * variance.sqrt() + f64::MIN_POSITIVE)).clamp(0.0, 2.0);
        hope * hope * hope * variance * per_variance - crate::terrain::TIE_BREAK
    });
}
