//! Whether to place another species, and where.
//!
//! Species spread outwards from the centre in steps that double, so that each can start in the basin of those
//! before it (Allgower and Georg, "Introduction to Numerical Continuation Methods", 2003). Once they cover the
//! bounds, more are added for as long as the regret of the guesses outweighs what refining would gain.

use peakflock_core::{median, random::stream};
use peakflock_response::squared_distance;
use rand::RngExt;
use serde::{Deserialize, Serialize};

use super::{population::Population, portfolio::Portfolio, species::Species, task::Corrector};
use crate::{problem::Problem, progress::Progress, tuning::*};

#[derive(Serialize, Deserialize)]
pub(super) struct Growth {
    corrector: Corrector,
    /// The share of the budget that was spent when it began.
    start: Option<f64>,
    /// What a placed species may spend on its first search.
    pub(super) quota: u64,
    /// Whether the bounds are still to be covered, which comes before all other work.
    pub(super) covering: bool,
    /// Whether a look for other basins comes before the next species.
    pub(super) exploring: bool,
}

impl Growth {
    pub(super) fn new(corrector: Corrector) -> Self {
        Self { corrector, start: None, quota: 0, covering: false, exploring: false }
    }

    /// The next species, if that is the best use of a turn. `promise` is what the best other turn would gain.
    pub(super) fn next(
        &mut self,
        population: &Population,
        portfolio: &Portfolio,
        promise: f64,
        progress: &Progress,
    ) -> Option<Species> {
        let problem = progress.problem;
        let axes = problem.observation.bounds.iter().filter(|bounds| bounds.0 < bounds.1).count();
        let count = population.members.len();
        let profile = population.members.iter().find_map(|member| member.finding.message.as_ref()?.profile());
        let noisy = profile.is_some_and(|profile| profile.noisy);
        let narrow = portfolio.is_rugged() && self.corrector != Corrector::Cma && !noisy;
        let step = problem.step_cost() as f64;
        let steps = (1.0 - *self.start.get_or_insert(progress.share_spent())) * progress.limit as f64 / step;
        let covering = covering_species(axes, steps, noisy);
        let wanting = (covering - population.established as f64).max(0.3 * covering);
        self.quota = (1.1 * progress.unspent as f64 / wanting).min(100.0 * step) as u64;

        let recent = || population.members.iter().rev().filter(|member| member.established.is_some()).take(8);
        let cost =
            median(recent().filter_map(|member| Some(member.established? as f64))).unwrap_or(0.0).max(step);
        let affordable_lanes = (progress.limit as f64 / (SPECIES_PER_LANE * cost)) as usize;
        let least_lanes = (problem.budget() / (STEPS_PER_LANE * problem.step_cost())) as usize;
        let lanes = affordable_lanes.max(least_lanes).clamp(1, MIN_OPEN);
        let unsettled = count - population.established;
        let most = (MAX_SPECIES_PER_AXIS * axes).min((problem.budget() as usize / 500).max(MANY_SPECIES));
        let affordable = progress.unspent as f64 >= (unsettled + 1) as f64 * cost.min(self.quota as f64);
        let open = count < most.min(problem.max_species()) && (affordable || count <= axes + 1);
        self.covering = open && (count as f64) < covering;
        self.exploring = !self.covering
            && !noisy
            && portfolio.exploring < lanes.div_ceil(2) as u32
            && portfolio.fruitless_explorations < PATIENCE / 2;

        let regret = recent().filter_map(|member| member.finding.regret).sum::<f64>() / 8.0;
        let flawed = regret > NEGLIGIBLE * profile.map_or(0.0, |profile| profile.scale);
        let worthwhile = !noisy && flawed && regret >= TURNS_PER_SPECIES * promise;
        let room = unsettled < if narrow { lanes.min(population.established) } else { lanes };
        (open && room && (self.covering || (worthwhile && !self.exploring))).then(|| {
            let known = if narrow { population.established } else { count } - 1;
            let reach = if self.covering && profile.is_some() && !noisy {
                reach(FIRST_REACHES[usize::from(narrow)], known, count, axes, covering)
            } else {
                0.5
            };
            let place = widest_gap(problem, population, reach, noisy);
            Species { corrector: Some(self.corrector), ..Species::new(place) }
        })
    }
}

/// How many species must be placed before any is refined, if the budget pays for so many quasi-Newton `steps`.
fn covering_species(axes: usize, steps: f64, noisy: bool) -> f64 {
    let simplex = (axes + 1) as f64;
    let affordable = steps / STEPS_PER_SPECIES;
    let count = match noisy {
        true => (steps / STEPS_PER_NOISY_SPECIES).max(affordable.min(3.0 * simplex)),
        false => affordable.min(COVERING_SPECIES * simplex),
    };
    count.max(simplex + 1.0)
}

/// How far from the centre the next species may lie. It doubles with each simplex of `known` species, and
/// never outruns an even spread of the `covering` ones.
fn reach(first: f64, known: usize, count: usize, axes: usize, covering: f64) -> f64 {
    let doublings = (0.5 / first).log2();
    let species_per_doubling = ((axes + 1) as f64).min(0.55 * covering / doublings);
    let even = 0.5 * ((count + axes + 1) as f64 / (SPREADING_SHARE * covering)).powf(1.0 / axes as f64);
    (first * (known as f64 / species_per_doubling).exp2()).min(even).min(0.5)
}

/// The random place within `reach` that is furthest from any species. A gap counts for up to twice its width
/// where the guess for the nearest species was poor.
fn widest_gap(problem: &Problem, population: &Population, reach: f64, noisy: bool) -> Vec<f64> {
    let members = &population.members;
    let mut random = stream(problem.seed, "place", &[members.len() as u64]);
    let regrets =
        members.iter().map(|member| member.finding.regret.filter(|_| member.established.is_some() && !noisy));
    let usual = median(regrets.clone().rev().flatten().take(16)).unwrap_or(0.0).max(1e-300);
    let weights: Vec<f64> =
        regrets.map(|regret| (regret.unwrap_or(0.0) / usual).powf(0.25).clamp(1.0, 4.0)).collect();
    let candidate = |_| {
        let coordinate = |_| 0.5 + (OVERSHOOT * reach * random.random_range(-1.0..1.0)).clamp(-reach, reach);
        let place = problem.reachable(&(0..problem.observation.axes()).map(coordinate).collect::<Vec<f64>>());
        let gaps = members.iter().map(|member| squared_distance(&place, &member.finding.place)).zip(&weights);
        let worth = gaps.min_by(|a, b| a.0.total_cmp(&b.0)).map_or(0.0, |(gap, weight)| gap * weight);
        (worth, place)
    };
    // With many axes, the best of many candidates would always be a corner.
    let count = if problem.observation.axes() > 3 { 8 } else { 32 };
    (0..count).map(candidate).max_by(|a, b| a.0.total_cmp(&b.0)).map(|best| best.1).unwrap_or_default()
}
