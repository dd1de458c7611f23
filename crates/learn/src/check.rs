//! The network's regret at observations that it was not trained on: how far its award falls short of what a
//! fresh search there finds.

use peakflock_core::random::stream;
use serde::{Deserialize, Serialize};

use crate::{
    Network, Problem, Turn,
    method::{Ledger, Planner},
    neighbours::nearest,
    transfer::{Note, Species, heard, latin_hypercube},
    trials::{FAILED, Point, Trials},
    turn::Work,
};

const MAX_CHECKS: u64 = 24;
/// The checks may take one part in this many of the budget.
const SHARE: u64 = 12;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Regret {
    pub mean: f64,
    pub standard_error: Option<f64>,
    pub worst: f64,
    /// How many observations these figures cover.
    pub observations: usize,
    /// Further observations where the network's response could not be evaluated.
    pub unevaluated: usize,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Checks {
    count: usize,
    allowance: u64,
    planned: usize,
    regrets: Vec<f64>,
}

impl Checks {
    pub(crate) fn new(problem: &Problem) -> Self {
        let step = problem.response.len() as u64 + 2;
        let reserve = (problem.budget() / SHARE).min(problem.budget() - problem.species() as u64);
        let count = (reserve / (6 * step)).clamp(u64::from(reserve >= 4 * step), MAX_CHECKS);
        let allowance = (reserve / count.max(1)).min(16 * step);
        Self { count: count as usize, allowance, planned: 0, regrets: Vec::new() }
    }

    pub(crate) fn reserve(&self) -> u64 {
        self.count as u64 * self.allowance
    }

    pub(crate) fn plan(&mut self, ledger: &Ledger, planner: &Planner, network: &Network) -> Option<Turn> {
        let Problem { seed, observation: lattice, response, .. } = ledger.problem;
        let mut spots =
            latin_hypercube(self.count, lattice.axes(), &mut stream(*seed, "check", &[])).into_iter();
        let fractions = spots.nth(self.planned)?;
        self.planned += 1;
        let observation = lattice.observation(fractions.as_slice());
        let answer = network.predict(&observation);
        let answer = Point::from_fn(answer.len(), |index, _| response[index].fraction(answer[index]));
        let species = lattice.nearest(fractions.as_slice());
        let others =
            nearest(lattice, species, heard(lattice), f64::INFINITY, |other| planner.best(other).is_some());
        let notes =
            [species].into_iter().chain(others).filter_map(|other| planner.note(ledger.problem, other));
        let place =
            fractions.iter().zip(&lattice.samples).map(|(fraction, count)| fraction * (count - 1) as f64);
        let check =
            Check { observation, place: place.collect(), answer, notes: notes.collect(), regret: None };
        Some(ledger.turn(species, self.allowance, Work::Check(Box::new(check))))
    }

    pub(crate) fn absorb(&mut self, check: &Check) {
        self.regrets.extend(check.regret);
    }

    pub(crate) fn regret(&self) -> Option<Regret> {
        let observations = self.regrets.len();
        let worst = self.regrets.iter().copied().reduce(f64::max)?;
        let mean = self.regrets.iter().sum::<f64>() / observations as f64;
        let squares: f64 = self.regrets.iter().map(|regret| (regret - mean).powi(2)).sum();
        let standard_error =
            (observations > 1).then(|| (squares / (observations * (observations - 1)) as f64).sqrt());
        // Only noise can make the network seem better than a search that started from it.
        Some(Regret {
            mean: mean.max(0.0),
            standard_error,
            worst: worst.max(0.0),
            observations,
            unevaluated: self.planned - observations,
        })
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Check {
    pub(crate) observation: Vec<f64>,
    place: Vec<f64>,
    answer: Point,
    notes: Vec<Note>,
    pub(crate) regret: Option<f64>,
}

impl Check {
    pub(crate) fn run(&mut self, trials: &mut Trials) {
        let (notes, held_back) = (std::mem::take(&mut self.notes), (trials.allowance / 4).max(2));
        trials.allowance -= held_back;
        let species = Species::solve(self.place.clone(), &self.answer, &notes, trials);
        trials.allowance += held_back;
        self.regret = species.note().and_then(|note| {
            // Fresh pairs under a shared seed, so that a lucky draw during the search is not counted.
            let pairs = if note.is_noisy() { held_back / 2 } else { 1 };
            let pair = [self.answer.clone(), note.best.point];
            let outcomes = (0..pairs).map_while(|_| trials.batch(&pair));
            let gaps: Vec<f64> = outcomes
                .filter(|losses| !losses.contains(&FAILED))
                .map(|losses| losses[0] - losses[1])
                .collect();
            (!gaps.is_empty()).then(|| gaps.iter().sum::<f64>() / gaps.len() as f64)
        });
    }
}
