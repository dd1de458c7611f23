//! `seek`: agents share out the places that could still hold the peak, with no leader.
//!
//! Lengths in the constants are shares of the region's size.

mod team;

use peakflock_core::{Mode, Tick, Vec2};

use self::team::{Team, cut_off, fade};
use crate::{
    Situation, Strategy, Target, Tuning,
    cells::{Blocks, score_cells},
    estimate::Estimate,
    terrain::TIE_BREAK,
};

/// Agents take turns to choose, each once in this many ticks, or two would dodge each other for ever.
const TURNS: Tick = 3;
/// Only the best cell of each block is a candidate, and a square region has this many blocks along a side.
const BLOCKS: f64 = 24.0;
/// The confidence that no place is worth a visit at which an agent gathers, and under which it goes back out.
const SURE: f64 = 0.95;
const UNSURE: f64 = 0.9;
/// A place is worth a visit only if it could beat the best by this share of the estimate's slack.
const WORTHWHILE: f64 = 0.4;
/// Ground that nobody has seen could rise this many times as far above the mean as the best so far.
const UNSEEN_REACH: f64 = 1.3;
/// The time that a visit takes, as a distance to add to the journey.
const VISIT: f64 = 0.15;
/// What counts as close to the peak, and the extra worth of such places to the agent that is nearest.
const CLOSE: f64 = 0.15;
const KEEPING: f64 = 18.0;
/// The extra worth of places around the present target, and how far around.
const LOYALTY: f64 = 0.3;
const LOYAL_WITHIN: f64 = 0.1;
/// Until an agent is this near its target, it feels only this share of the strain that has built up on the way,
/// and none if nobody has been there.
const ARRIVED: f64 = 0.08;
const STRAIN_FELT: f64 = 0.3;
/// Unseen ground takes one trip and not a watch, so its strain is less by this share.
const UNSEEN_RELIEF: f64 = 0.4;
/// The strain that divides a place's worth by e, at a cohesion of 1.
const STRAIN_UNIT: f64 = 0.25;

#[derive(Clone, Debug, Default)]
pub(crate) struct Seek {
    target: Option<Target>,
    /// The strain that this agent accepted in choosing its target.
    strain: f64,
    team: Team,
    blocks: Blocks,
}

impl Strategy for Seek {
    fn target(&mut self, situation: &Situation) -> Target {
        let scores = &mut **situation.scores.borrow_mut();
        let Situation { mission, estimate, position, peers, tick, id, .. } = *situation;
        let peak = estimate.peak.position();
        let is_turn = tick % TURNS == Tick::from(id) % TURNS;
        let is_under_way = |target: &Target| (target.position - position).norm() > 1.5 * mission.max_speed;
        if let Some(target) = self.target.filter(|target| !is_turn && is_under_way(target)) {
            return target;
        }
        if !situation.can_sense {
            return *self.target.insert(Target::new(peak, Mode::Gather));
        }
        let tuning = match &mission.policy {
            Some(policy) => policy.respond(&mission.tuning, peers.loss(), mission.ticks),
            None => mission.tuning.clone(),
        };
        self.team.update(situation);
        if let Some(place) = self.team.errand(position) {
            return *self.target.insert(Target::new(place, Mode::Explore));
        }
        let was_sure = self.target.is_some_and(|target| target.mode == Mode::Gather);
        let strict = Estimate { slack: WORTHWHILE * estimate.slack, ..*estimate };
        let confidence = strict.confidence(situation.belief, situation.unseen, situation.terrain, scores);
        let is_sure = confidence >= if was_sure { UNSURE } else { SURE };
        score_promise(situation, tuning.optimism, scores);
        let target = self.worthiest(situation, &tuning, scores, is_sure);
        let mode = match target.filter(|_| !is_sure) {
            Some(target) if (target - peak).norm() < CLOSE * mission.region.bounds.scale() => Mode::Inspect,
            Some(_) => Mode::Explore,
            None => Mode::Gather,
        };
        *self.target.insert(Target::new(target.unwrap_or(peak), mode))
    }
}

impl Seek {
    /// The place with the most promise for the time that it takes, given what the team is doing.
    fn worthiest(
        &mut self,
        situation: &Situation,
        tuning: &Tuning,
        promise: &[f64],
        is_sure: bool,
    ) -> Option<Vec2> {
        let Situation { mission, estimate, terrain, routes, position, .. } = *situation;
        let scale = mission.region.bounds.scale();
        let peak = estimate.peak.position();
        let visit = VISIT * scale / tuning.haste;
        let close = CLOSE * scale;
        // Whoever is nearest to the best place so far climbs it and watches it, while the rest look elsewhere.
        let keeping = KEEPING * cut_off(self.team.nearer(peak, (position - peak).norm()), 0.8);

        self.blocks.pool(promise, &terrain.grid, BLOCKS);
        let mut best_worth = 0.0;
        let mut best = None;
        for (block, gain) in self.blocks.bests().enumerate() {
            if gain * (1.0 + keeping) * (1.0 + LOYALTY) <= best_worth * visit {
                continue;
            }
            let cell = self.blocks.best_cell(promise, block);
            let is_allowed = |place: &Vec2| !is_sure || (place - peak).norm() < 0.5 * close;
            let Some(place) = terrain.spot(cell).filter(is_allowed) else { continue };
            let distance = (place - position).norm();
            let as_planned = self
                .target
                .map_or(0.0, |target| fade((place - target.position).norm(), LOYAL_WITHIN * scale));
            let alone = gain / (visit + distance + routes.detour(terrain, cell))
                * (1.0 + keeping * cut_off((place - peak).norm(), close))
                * (1.0 + LOYALTY * as_planned);
            // The team can only lower a place's worth, so most places need not be put to it.
            if alone <= best_worth {
                continue;
            }
            let mut strain = self.team.strain(place, mission.range);
            // Losing touch on the way was foreseen, and is little reason to turn back short of the target.
            let is_unseen = situation.unseen[cell] > 0.5;
            if (is_unseen || distance > ARRIVED * scale) && as_planned > 0.7 {
                let felt = if is_unseen { 0.0 } else { STRAIN_FELT };
                strain = strain.min(self.strain + felt * (strain - self.strain));
            }
            let relief = 1.0 - UNSEEN_RELIEF * situation.unseen[cell].powi(2);
            let in_touch = (-(tuning.cohesion * relief * strain / (STRAIN_UNIT * scale)).min(200.0)).exp();
            let worth = alone * self.team.share(place, distance, scale) * in_touch;
            if worth > best_worth {
                (best_worth, best) = (worth, Some((place, strain)));
            }
        }
        self.strain = best.map_or(0.0, |(_, strain)| strain);
        best.map(|(place, _)| place)
    }
}

/// What there is to learn in each cell, weighted by how near it could come to beating the best. It is not
/// positive where even `optimism` standard deviations would not be enough.
fn score_promise(situation: &Situation, optimism: f64, scores: &mut [f64]) {
    let Situation { belief, estimate, unseen, terrain, .. } = *situation;
    let bar = estimate.best + WORTHWHILE * estimate.slack;
    let unseen_variance = (UNSEEN_REACH * (bar - belief.prior_mean) / optimism).powi(2);
    let per_variance = belief.prior_variance.recip();
    score_cells(belief.maps, unseen, terrain, scores, move |mean, variance, unseen| {
        let variance = variance.max(unseen_variance * unseen);
        let hope = (1.0 + (mean - bar) / (optimism * variance.sqrt() + f64::MIN_POSITIVE)).clamp(0.0, 2.0);
        hope * hope * hope * variance * per_variance - TIE_BREAK
    });
}
