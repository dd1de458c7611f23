//! Whether to place another species, and where.
//!
//! Several starts search at the central observation, and the best is kept. Species then spread outwards in steps
//! that grow, so that each can start in the basin of those before it (Allgower and Georg, "Introduction to
//! Numerical Continuation Methods", 2003). Once they cover the bounds, more are added for as long as the regret of
//! the guesses outweighs what refining would gain.

use peakflock_core::{median, random::stream};
use peakflock_response::squared_distance;
use rand::RngExt;

use super::{
    member::Member,
    scheduler::{Choice, Scheduler, Spread, Stage},
    species::Species,
    task::Corrector,
};
use crate::{problem::Problem, progress::Progress, tuning::*};

impl Scheduler {
    pub(super) fn choose_at_the_centre(&mut self, progress: &Progress) -> Option<Choice> {
        let problem = progress.problem;
        let starts = lanes(problem).min(PIONEERS);
        let spent = progress.share_spent();
        if self.members.len() < starts {
            let mut species = Species::new(vec![0.5; problem.observation.axes()]);
            // Only the first sets out from the middle.
            species.starts = self.members.len() as u32;
            let quota = PLAIN_CENTRE_SHARE * progress.limit as f64 / starts as f64;
            return self.add(species, Corrector::TrustRegion, quota);
        }
        // Under noise or on a plateau, species at other observations are worth more than starts at this one.
        let scale = self.profile().filter(|profile| !profile.noisy).map(|profile| profile.scale);
        let on_time = spent < if self.portfolio.rugged { RUGGED_CENTRE_SHARE } else { PLAIN_CENTRE_SHARE };
        let tries = self.portfolio.exploring.fruitless + self.portfolio.exploring.open;
        let goes_on = on_time && (self.portfolio.rugged || tries < CENTRE_PATIENCE);
        let refines = on_time && (goes_on || progress.open > 0);
        let choice = match scale {
            Some(scale) if refines && self.promise() > CENTRE_PROMISE * scale => self.choose_waiting(),
            Some(_) if goes_on => self.choose_explorer(problem).or_else(|| self.choose_waiting()),
            _ => None,
        };
        choice.or_else(|| (progress.open == 0).then(|| self.leave_the_centre(progress))?)
    }

    /// Keeps the best start, and chooses the corrector and the first reach that suit its basin.
    fn leave_the_centre(&mut self, progress: &Progress) -> Option<Choice> {
        let loss = |member: &Member| member.species.as_ref().map_or(f64::MAX, Species::loss);
        let best = self.members.drain(..).min_by(|a, b| loss(a).total_cmp(&loss(b)))?;
        let mut centre = best.species?;
        let rugged = self.portfolio.rugged;
        let ties = self.portfolio.ties && !centre.model.profile.is_some_and(|profile| profile.is_coarse());
        let corrector = match centre.rise_ratio {
            _ if ties || centre.inward.is_some() => Corrector::QuasiNewton,
            Some(ratio) if ratio < if rugged { RUGGED_RISE } else { PLAIN_RISE } => Corrector::Cma,
            _ => Corrector::TrustRegion,
        };
        let first = match corrector {
            _ if centre.is_noisy() || centre.is_lost() || centre.inward.is_some() => 0.5,
            _ if corrector != Corrector::Cma && rugged => NARROW_REACH,
            Corrector::TrustRegion if centre.rise_ratio > Some(RUGGED_RISE) => FIRST_REACH,
            _ => WIDE_REACH,
        };
        centre.corrector = Some(corrector);
        self.stage = Stage::Spreading(Spread { corrector, first, start: progress.share_spent() });
        self.waiting.clear();
        self.portfolio.reopen();
        self.established = 0;
        // A warm descent costs a fraction of a cold one.
        self.adopt(progress.problem, centre, best.established.unwrap_or(0) / 2);
        self.choose(true, progress)
    }

    pub(super) fn choose_outwards(&mut self, spread: Spread, progress: &Progress) -> Option<Choice> {
        let Spread { corrector, first, start } = spread;
        let problem = progress.problem;
        let axes = problem.observation.bounds.iter().filter(|bounds| bounds.0 < bounds.1).count();
        let count = self.members.len();
        let noisy = self.profile().is_some_and(|profile| profile.noisy);
        let step = problem.step_cost() as f64;
        let covering = covering_species(axes, (1.0 - start) * progress.limit as f64 / step, noisy);
        let wanting = (covering - self.established as f64).max(LAST_SPECIES_SHARE * covering);
        let quota = (QUOTA * progress.unspent as f64 / wanting).min(MAX_QUOTA_STEPS * step);

        let recent = self.members.iter().rev().filter(|member| member.established.is_some()).take(PIONEERS);
        let costs = recent.clone().filter_map(|member| Some(member.established? as f64));
        let cost = median(costs).unwrap_or(0.0).max(step);
        let regret = recent.map(|member| member.regret).sum::<f64>() / PIONEERS as f64;
        let lanes = lanes(problem).max((progress.limit as f64 / (SPECIES_PER_LANE * cost)) as usize);
        // Where basins are narrow, each step outwards must rest on finished species.
        let narrow = first == NARROW_REACH;
        let room = self.unsettled() < if narrow { lanes.min(self.established) } else { lanes };
        let payable = MANY_SPECIES.max(problem.budget() as usize / EVALUATIONS_PER_MANY);
        let most = payable.min(MAX_SPECIES_PER_AXIS * axes).min(problem.max_species());
        let affordable = progress.unspent as f64 >= (self.unsettled() + 1) as f64 * cost.min(quota);
        let open = count < most && (affordable || count <= axes + 1);
        let mut reach = 0.5;
        if open && (count as f64) < covering {
            // The reach doubles with each simplex of species, or faster if there are few.
            let doublings = (reach / first).log2();
            let per_doubling = ((axes + 1) as f64).min(DOUBLING_SHARE * covering / doublings);
            let known = if narrow { self.established } else { count } - 1;
            reach = reach.min(first * (known as f64 / per_doubling).exp2());
            (room || progress.open == 0).then_some(())?;
        } else {
            let streak = &self.portfolio.exploring;
            let explores =
                !noisy && streak.open < lanes.div_ceil(2) as u32 && streak.fruitless < SPREAD_PATIENCE;
            let flawed = regret > NEGLIGIBLE * self.profile().map_or(0.0, |profile| profile.scale);
            if explores || !open || !room || !flawed || regret < TURNS_PER_SPECIES * self.promise() {
                return self.choose_among_all(explores, progress);
            }
        }
        self.add(Species::new(self.widest_gap(problem, reach)), corrector, quota)
    }

    fn add(&mut self, species: Species, corrector: Corrector, quota: f64) -> Option<Choice> {
        let species = Species { corrector: Some(corrector), ..species };
        self.members.push(Member::new(species, (quota as u64).max(1), quota as u64));
        Some((self.members.len() - 1, None))
    }

    /// The random place within `reach` of the centre that is furthest from any species. A gap counts for more
    /// where the guess for the nearest species was poor.
    fn widest_gap(&self, problem: &Problem, reach: f64) -> Vec<f64> {
        let mut random = stream(problem.seed, "place", &[self.members.len() as u64]);
        let axes = problem.observation.axes();
        let usual = median(self.members.iter().map(|member| member.regret)).unwrap_or(0.0).max(TINY);
        let candidate = |_| {
            let way = |_| (OVERSHOOT * random.random_range(-1.0..1.0_f64)).clamp(-1.0, 1.0) * reach + 0.5;
            let place = problem.reachable(&(0..axes).map(way).collect::<Vec<f64>>());
            let gap = |member: &Member| (squared_distance(&place, &member.finding.place), member.regret);
            let (gap, regret) = self.members.iter().map(gap).min_by(|a, b| a.0.total_cmp(&b.0)).unzip();
            let weight = (regret.unwrap_or(0.0) / usual).powf(GAP_POWER).clamp(1.0, MAX_GAP_WEIGHT);
            (gap.unwrap_or(0.0) * weight, place)
        };
        let candidates = (0..CANDIDATE_PLACES / axes).map(candidate);
        candidates.max_by(|a, b| a.0.total_cmp(&b.0)).map(|best| best.1).unwrap_or_default()
    }
}

/// How many species may be unfinished at once.
fn lanes(problem: &Problem) -> usize {
    (problem.budget() / (STEPS_PER_LANE * problem.step_cost())).max(1) as usize
}

/// How many species must be placed before any is refined, if the budget pays for so many quasi-Newton `steps`.
fn covering_species(axes: usize, steps: f64, noisy: bool) -> f64 {
    let simplex = (axes + 1) as f64;
    let affordable = steps / STEPS_PER_SPECIES;
    let count = match noisy {
        true => (steps / STEPS_PER_NOISY_SPECIES).max(affordable.min(NOISY_COVERING_SPECIES * simplex)),
        false => affordable.min(COVERING_SPECIES * simplex),
    };
    count.max(simplex + 1.0)
}
