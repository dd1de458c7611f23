//! `seek`: agents share out the places that could still hold the peak, with no leader.

use peakflock_core::{Mode, Vec2};

use super::{Goal, Situation};
use crate::{
    cells::{Blocks, score_cells},
    knob,
};

#[derive(Clone, Debug, Default)]
pub(crate) struct Seek {
    target: Option<Vec2>,
    blocks: Blocks,
}

struct Rival {
    position: Vec2,
    target: Option<Vec2>,
    weight: f64,
    tug: f64,
}

impl Seek {
    pub(super) fn goal(&mut self, situation: &Situation, scores: &mut [f64]) -> Goal {
        let Situation {
            mission, belief, estimate, terrain, routes, position, peers, tick, relay, id, ..
        } = *situation;
        // Agents take turns to choose, or two would dodge each other's claims for ever.
        let is_on_its_way = |target: &Vec2| {
            (target - position).norm() > 1.5 * mission.max_speed
                && (tick + u64::from(id)) % knob!("TURN", 3.0) as u64 != 0
        };
        if let Some(target) = self.target.filter(is_on_its_way) {
            return Goal::alone(target, Mode::Explore);
        }
        let tuning = match &mission.policy {
            Some(policy) => policy.respond(&mission.tuning, peers.loss(), mission.ticks),
            None => mission.tuning.clone(),
        };
        let (optimism, bar) = (tuning.optimism, estimate.best + knob!("SLACK", 0.2) * estimate.slack);
        let per_sd = belief.prior_variance.max(f64::MIN_POSITIVE).sqrt().recip();
        let (p2, p4, b2) = (knob!("P2", 0.0), knob!("P4", 0.0), knob!("B2", 1.0));
        let doubt = estimate.doubt;
        score_cells(belief, terrain, scores, move |mean, variance, trend| {
            let sd = doubt.added_to(variance, trend).sqrt();
            let t = (1.0 + (mean - bar) / (optimism * sd + 1e-300)).max(0.0);
            let s = sd * per_sd;
            t * (1.0 - p2 + p2 * t) * (1.0 - p4 + p4 * t * t) * s * (1.0 - b2 + b2 * s) - 1e-7
        });
        self.blocks.pool(scores, &terrain.grid, 24.0);

        let (scale, speed) = (mission.region.bounds.scale(), mission.max_speed);
        let mut rivals = Vec::new();
        for (other, age, place) in relay.last_places().filter(|(other, ..)| *other != id) {
            let mut at = place.point(&mission.region.bounds);
            let heard = peers.all().get(&other);
            if heard.is_some_and(|peer| peer.target.is_none() && tick - peer.tick < 5) {
                continue;
            }
            let target = heard.filter(|peer| tick - peer.tick <= age + 3).and_then(|peer| peer.target);
            if let Some(target) = target {
                at += (target - at).cap_magnitude(age as f64 * speed);
            }
            let apart = age as f64 * speed / scale;
            let x = apart / knob!("LONELY", 0.4);
            let tug = knob!("TUG0", 0.1) + x * x / (1.0 + x * x);
            let tug = tug / (1.0 + (apart / knob!("DEAD", 1.5)).powi(4));
            rivals.push(Rival {
                position: at,
                target,
                weight: 1.0 / (1.0 + (apart / knob!("STALE", 0.5)).powi(2)),
                tug,
            });
        }
        rivals.sort_by_key(|rival| (rival.position - position).norm_squared().to_bits());
        rivals.truncate(12);

        let (near, stick) = (knob!("NEAR", 0.1) / tuning.haste * scale, knob!("STICK", 0.3));
        let (per_soft, vor, per_claim, claimw) = (
            0.5 / (knob!("SOFT", 0.05) * scale),
            knob!("VOR", 0.6),
            (knob!("CLAIM", 0.15) * scale).powi(-2),
            knob!("CLAIMW", 0.9),
        );
        let (reach, pull) = (
            knob!("REACH", 0.8) * mission.range,
            tuning.cohesion / (rivals.len().max(1) as f64 * 0.25 * scale),
        );
        let peak = estimate.peak.position();
        let ahead = rivals
            .iter()
            .filter(|rival| (rival.position - peak).norm() < (position - peak).norm())
            .map(|rival| rival.weight)
            .sum::<f64>();
        let keep = knob!("KEEP", 20.0) / (1.0 + (ahead / knob!("KEEPN", 0.7)).powi(4));
        let per_keep = (knob!("KEEPR", 0.1) * scale).powi(-2);
        let mut best = (0.0, None);
        for (block, gain) in
            self.blocks.bests().enumerate().filter(|(_, gain)| *gain > 0.0 && situation.can_sense)
        {
            if gain * (1.0 + stick) * (1.0 + keep) <= best.0 * near {
                continue;
            }
            let cell = self.blocks.best_cell(scores, block);
            let Some(place) = terrain.spot(cell) else { continue };
            let distance = (place - position).norm();
            let mut worth = gain / (distance + routes.detour(terrain, cell) + near);
            if let Some(target) = self.target {
                worth *= 1.0 + stick / (1.0 + (place - target).norm_squared() / (0.1 * scale).powi(2));
            }
            worth *= 1.0 + keep / (1.0 + ((place - peak).norm_squared() * per_keep).powi(2));
            if worth <= best.0 {
                continue;
            }
            let mut strain = 0.0;
            for rival in &rivals {
                let theirs = (place - rival.position).norm();
                let lead = ((distance - theirs) * per_soft + 0.5).clamp(0.0, 1.0);
                worth *= 1.0 - rival.weight * vor * lead;
                if let Some(target) = rival.target {
                    let gap = (place - target).norm_squared() * per_claim;
                    worth *= 1.0
                        - rival.weight * claimw * (lead + (1.0 - lead) * knob!("YIELD", 0.5))
                            / (1.0 + gap * gap);
                }
                strain += rival.tug * (theirs - reach).max(0.0);
            }
            worth *= (-(pull * strain).min(100.0)).exp();
            if worth > best.0 {
                best = (worth, Some(place));
            }
        }
        self.target = best.1;
        match self.target {
            Some(target) => Goal::alone(target, Mode::Explore),
            None => Goal::alone(estimate.peak.position(), Mode::Gather),
        }
    }
}
