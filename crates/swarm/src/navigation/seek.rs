//! `seek`: agents share out the places that could still hold the peak, with no leader.

use peakflock_core::{Mode, Vec2};

use super::{Goal, Situation};
use crate::{
    estimate::{best_of_blocks, score_cells},
    knob,
};

#[derive(Clone, Debug, Default)]
pub(crate) struct Seek {
    target: Option<Vec2>,
    blocks: Vec<(f64, usize)>,
}

struct Rival {
    position: Vec2,
    target: Option<Vec2>,
    weight: f64,
}

impl Seek {
    pub(super) fn goal(&mut self, situation: &Situation, scores: &mut [f64]) -> Goal {
        let Situation {
            mission, belief, estimate, terrain, routes, position, peers, tick, relay, id, ..
        } = *situation;
        let tuning = match &mission.policy {
            Some(policy) => policy.respond(&mission.tuning, peers.loss(), mission.ticks),
            None => mission.tuning.clone(),
        };
        let (optimism, doubt, bar) =
            (tuning.optimism, estimate.doubt, estimate.best + knob!("SLACK", 0.2) * estimate.slack);
        let per_variance = (belief.prior_variance * (1.0 + doubt)).max(f64::MIN_POSITIVE).recip();
        score_cells(belief, terrain, scores, move |mean, variance, trend| {
            let sd = (variance + doubt * trend).sqrt();
            (mean + optimism * sd - bar) * sd * per_variance - 1e-7
        });
        let side = ((scores.len() as f64).sqrt() / 27.0).ceil() as usize;
        best_of_blocks(scores, terrain.grid.counts[0], side, &mut self.blocks);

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
            rivals.push(Rival {
                position: at,
                target,
                weight: 1.0 / (1.0 + (age as f64 * speed / scale / knob!("STALE", 0.5)).powi(2)),
            });
        }
        rivals.sort_by_key(|rival| (rival.position - position).norm_squared().to_bits());
        rivals.truncate(12);

        let mut best = (0.0, None);
        for &(gain, cell) in self.blocks.iter().filter(|(gain, _)| *gain > 0.0 && situation.can_sense) {
            let Some(place) = terrain.spot(cell) else { continue };
            let distance = (place - position).norm();
            let mut worth = gain
                / ((distance + routes.detour(terrain, cell)) / scale + knob!("NEAR", 0.1)).powf(tuning.haste);
            let mut nearest = f64::INFINITY;
            for rival in &rivals {
                let theirs = (place - rival.position).norm();
                let lead = ((distance - theirs) / (knob!("SOFT", 0.05) * scale) * 0.5 + 0.5).clamp(0.0, 1.0);
                worth *= 1.0 - rival.weight * knob!("VOR", 0.6) * lead;
                if let Some(target) = rival.target {
                    let gap = (place - target).norm_squared() / (knob!("CLAIM", 0.15) * scale).powi(2);
                    worth *= 1.0 - rival.weight * knob!("CLAIMW", 0.9) / (1.0 + gap * gap);
                }
                nearest = nearest.min(theirs);
            }
            if nearest.is_finite() {
                worth /= 1.0 + tuning.cohesion * (nearest / mission.range - 0.8).max(0.0);
            }
            if let Some(target) = self.target {
                worth *= 1.0
                    + knob!("STICK", 0.3) / (1.0 + (place - target).norm_squared() / (0.1 * scale).powi(2));
            }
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
