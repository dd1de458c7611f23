//! One agent's choice of where to read next: what each site is worth, and then each reason to prefer another.

use std::f64::consts::PI;

use peakflock_core::{Tick, Vec2};
use peakflock_goal::Outlook;

use super::{
    Weights,
    scores::Scores,
    team::{Team, Teammate},
};
use crate::{Situation, Tuning};

/// A value has one chance in twenty of lying this many standard deviations out. Doubts are widened so that it has
/// that chance at `optimism` of them.
const UNLIKELY: f64 = 1.645;

pub(super) struct Choice<'a, 'b> {
    situation: &'a Situation<'b>,
    tuning: &'a Tuning,
    weights: &'a Weights,
    team: &'a Team,
    scores: &'a mut Scores,
    /// The unit of the scores' distances.
    length: f64,
}

impl<'a, 'b> Choice<'a, 'b> {
    pub(super) fn new(
        situation: &'a Situation<'b>,
        tuning: &'a Tuning,
        weights: &'a Weights,
        team: &'a Team,
        scores: &'a mut Scores,
    ) -> Self {
        let length = situation.belief.length.max(2.0 * situation.mission.max_speed);
        Self { situation, tuning, weights, team, scores, length }
    }

    /// The site to go to. `heading` is the recent velocity over the speed limit, and `worth` is working space.
    pub(super) fn worthiest(
        mut self,
        heading: Vec2,
        blocked: &[(Vec2, Tick)],
        worth: &mut Vec<f64>,
    ) -> Option<usize> {
        let Situation { mission, position, .. } = *self.situation;
        let sites = self.situation.sites();
        self.value_sites(worth);
        for &(place, _) in blocked {
            self.scores.avoid(place, mission.max_speed.max(sites.grid.spacing().max()));
        }
        let visit = (self.weights.visit / self.tuning.haste) as f32;
        let at_work = self.team.teammates.iter().filter(|teammate| teammate.is_at_work);
        let mut present: Vec<Vec2> = at_work.map(|teammate| teammate.position).chain([position]).collect();
        // The team follows whoever is nearest to the best place of all.
        let lead = sites.positions[self.scores.best_for_any(&present, visit)?];
        present.pop();

        self.give_room();
        self.weigh_journeys(&present, visit);
        self.scores.scale_along(self.weights.ahead * heading);
        self.keep_in_touch(lead);
        // In a still field, news keeps until the next meeting, and carrying it gained nothing.
        if mission.goal.kind.is_one_place() && self.situation.belief.pace > 0.0 {
            self.carry_news();
        }
        // Vehicles that must get home meet there.
        if self.situation.routes.leash.is_none() {
            self.meet_by_the_end();
        }
        self.scores.best()
    }

    /// Starts the scores from what a reading is worth to the goal, and finds how far off each site is.
    fn value_sites(&mut self, worth: &mut Vec<f64>) {
        let Situation { knowledge, belief, terrain, routes, position, .. } = *self.situation;
        let Self { weights, length, .. } = *self;
        let sites = self.situation.sites();
        let outlook = Outlook {
            best: knowledge.best_value(),
            noise_sd: knowledge.estimator.noise_sd(),
            widening: self.tuning.optimism / UNLIKELY,
            tilt: if belief.pace > 0.0 { weights.tilt } else { 0.0 },
            unseen: weights.unseen,
            breadth: weights.breadth / length,
            sources: weights.sources,
            flank: weights.flank,
            doubt: weights.doubt,
        };
        worth.resize(sites.median.len(), 0.0);
        knowledge.goal.worth(sites, outlook, worth);
        self.scores.restart(sites, worth, position, length);
        if let Some(obstacles) = &terrain.obstacles {
            for site in (0..worth.len()).filter(|&site| worth[site] >= 0.0) {
                self.scores.journeys[site] +=
                    (routes.detour(obstacles, sites.positions[site]) / length) as f32;
            }
        }
    }

    /// Leaves to a teammate the ground that its reading will speak for, which is half the gap at its target. Craft that
    /// make for one place meet there, and over a bad radio they may not hear each other in time, so they leave at
    /// least room for both.
    fn give_room(&mut self) {
        let Situation { mission, position, .. } = *self.situation;
        let sites = self.situation.sites();
        let least = mission.craft.map_or(0.5 * sites.grid.spacing().max(), |_| 2.0 * mission.spacing());
        for teammate in &self.team.teammates {
            let is_theirs = |target: &Vec2| (teammate.position - target).norm() < (position - target).norm();
            if let Some(target) = teammate.target.filter(is_theirs) {
                self.scores.avoid(target, least.max(0.5 * sites.void[sites.grid.nearest(target)]));
            }
        }
    }

    /// Divides by the time that each site takes, and lowers those that one of `others` is nearer to.
    fn weigh_journeys(&mut self, others: &[Vec2], visit: f32) {
        let behind = self.weights.behind as f32;
        self.scores.scale_by_distance(
            others,
            #[inline(always)]
            |journey, other| if other < journey { behind } else { 1.0 } / (visit + journey),
        );
    }

    /// How far off a teammate may be, in lengths, and still be heard after a step by each.
    fn reach(&self) -> f32 {
        let mission = self.situation.mission;
        ((mission.range - 2.0 * mission.max_speed).max(0.5 * mission.range) / self.length) as f32
    }

    /// Where the teammates that are nearer to `root` will soon be. If each agent keeps within reach of one of its
    /// own, the links form a tree.
    fn anchors(&self, root: Vec2) -> Vec<Vec2> {
        let onward = |teammate: &Teammate| {
            let leg = teammate.target.unwrap_or(teammate.position) - teammate.position;
            teammate.position + leg.cap_magnitude(self.length)
        };
        self.team.nearer(root, self.situation.position).map(onward).collect()
    }

    /// Lowers the sites that are out of reach of every anchor, the more steeply the greater the `need`.
    fn pull_towards(&mut self, anchors: &[Vec2], need: f64) {
        let reach = self.reach();
        let length_in_ranges = self.length / self.situation.mission.range.max(self.length);
        let steepness = (need * self.tuning.cohesion * length_in_ranges) as f32;
        if !anchors.is_empty() {
            self.scores.scale_by_distance(
                anchors,
                #[inline(always)]
                |_, anchor| (1.0 + steepness * (anchor - reach).max(0.0)).powi(-4),
            );
        }
    }

    fn keep_in_touch(&mut self, lead: Vec2) {
        // In a large team news also travels by chance meetings, whose rate grows with the square of its size.
        let pairs = (self.team.teammates.len() + 1).pow(2) as f64;
        self.pull_towards(&self.anchors(lead), pairs.recip());
    }

    /// Once the best place has moved, those who are out of touch still name the old one. The need to tell them is
    /// the mean regret that this costs the team, by the chance of hearing one whose place is only a guess.
    fn carry_news(&mut self) {
        let sites = self.situation.sites();
        let answer = self.situation.peak().position();
        let best = self.situation.knowledge.best_value();
        let mut anchors = Vec::new();
        let mut shortfall = 0.0;
        for teammate in &self.team.teammates {
            let outdated = teammate.old_answer.filter(|old| (old - answer).norm() >= self.length);
            let value = outdated.map(|old| sites.median[sites.grid.nearest(old)]);
            if let Some(value) = value.filter(|&value| value < best) {
                anchors.push(teammate.position);
                shortfall += best - value;
            }
        }
        if !anchors.is_empty() {
            let range = best - sites.median.iter().copied().fold(best, f64::min);
            let regret = shortfall / range / (self.team.teammates.len() + 1) as f64;
            let mission = self.situation.mission;
            let chance = (PI * mission.range.powi(2) / mission.region.bounds.size().product()).min(1.0);
            self.pull_towards(&anchors, self.weights.news * regret * chance);
        }
    }

    /// An answer about the whole region needs everybody's readings, so the team joins up in time for the last tick.
    /// Its tree grows from the highest place, which agents that are out of touch are likeliest to agree on.
    fn meet_by_the_end(&mut self) {
        let Situation { mission, tick, .. } = *self.situation;
        let is_wanted = mission.agents > 1 && self.tuning.cohesion > 0.0 && !mission.goal.kind.is_one_place();
        let Some(end) = mission.ticks.filter(|&end| is_wanted && tick < end) else { return };
        let root = self.situation.peak().position();
        let mut anchors = self.anchors(root);
        anchors.push(root);
        let reach = self.reach();
        let ticks_per_length = (self.length / mission.max_speed) as f32;
        let ticks_left = (end - tick) as f32;
        self.scores.scale_by_distance(
            &anchors,
            #[inline(always)]
            |journey, anchor| {
                let late = (journey + (anchor - reach).max(0.0)) * ticks_per_length - ticks_left;
                (1.0 + late.max(0.0)).powi(-4)
            },
        );
    }
}
