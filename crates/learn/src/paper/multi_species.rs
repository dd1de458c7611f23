//! MS-PSO (section IV): a small swarm for each local award, pulled towards its neighbours' bests.

use peakflock_core::random::stream;
use rand::RngExt;
use serde::{Deserialize, Serialize};

use super::particle::{Improvement, PARTICLES, fly};
use crate::{
    Problem,
    neighbours::nearest,
    objective::{FAILED, Objective, Point, Solution},
    progress::{Plan, Progress},
};

/// The neighbours' pulls are summed, and many more than this would make every swarm diverge.
const MAX_NEIGHBOURS: usize = 48;
const PATIENCE: u32 = 3;

/// One generation of one species. Each vector of coordinates has a row for each particle.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Generation {
    positions: Vec<f64>,
    velocities: Vec<f64>,
    own_bests: Vec<f64>,
    own_losses: Vec<f64>,
    /// The sum of the neighbours' bests that arrived (the a_{i,k}), and their number.
    heard_sum: Vec<f64>,
    heard: usize,
}

impl Generation {
    fn new(particles: usize, dimensions: usize) -> Self {
        let zeros = vec![0.0; particles * dimensions];
        Self {
            positions: zeros.clone(),
            velocities: zeros.clone(),
            own_bests: zeros,
            own_losses: vec![FAILED; particles],
            heard_sum: vec![0.0; dimensions],
            heard: 0,
        }
    }

    fn leader(&self) -> (&[f64], f64) {
        let rows = self.own_bests.chunks(self.heard_sum.len()).zip(self.own_losses.iter().copied());
        rows.min_by(|a, b| a.1.total_cmp(&b.1)).expect("a swarm has particles")
    }

    pub(crate) fn run(&mut self, objective: &mut Objective) {
        let dimensions = objective.dimensions();
        let (leader, loss) = self.leader();
        let leader = leader.to_vec();
        // A swarm that has found nothing has nothing to fly towards, so it scatters again.
        if loss == FAILED {
            self.positions.fill_with(|| objective.random.random());
            self.own_bests.clone_from(&self.positions);
        } else {
            let states = self.positions.iter_mut().zip(&mut self.velocities).zip(&self.own_bests);
            for (((x, velocity), own), (leader, heard_sum)) in
                states.zip(leader.iter().zip(&self.heard_sum).cycle())
            {
                let pulls = [own - *x, leader - *x, heard_sum - self.heard as f64 * *x];
                fly(x, velocity, pulls, &mut objective.random);
            }
        }
        for (particle, loss) in objective.flat(&self.positions).into_iter().flatten().enumerate() {
            if loss < self.own_losses[particle] {
                let row = particle * dimensions..(particle + 1) * dimensions;
                self.own_losses[particle] = loss;
                self.own_bests[row.clone()].copy_from_slice(&self.positions[row]);
            }
        }
    }

    fn numbers(&self) -> [&Vec<f64>; 5] {
        [&self.positions, &self.velocities, &self.own_bests, &self.own_losses, &self.heard_sum]
    }

    pub(crate) fn follows(&self, before: &Self) -> bool {
        let mut pairs = self.numbers().into_iter().zip(before.numbers());
        pairs.all(|(now, before)| now.len() == before.len() && now.iter().all(|number| number.is_finite()))
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) struct MultiSpecies {
    generations: Vec<Generation>,
    /// Each species' best at the end of the last generation, one row each, and its loss.
    bests: Vec<f64>,
    losses: Vec<f64>,
    #[serde(skip)]
    neighbours: Vec<Vec<usize>>,
    next: usize,
    generations_left: u64,
    improvement: Improvement,
}

impl MultiSpecies {
    pub(crate) fn new<'a>(
        problem: &Problem,
        budget: u64,
        earlier: impl Iterator<Item = Option<&'a Solution>>,
    ) -> Self {
        let species = problem.species();
        let dimensions = problem.response.len();
        let each = budget / species as u64;
        let particles = each.clamp(1, PARTICLES as u64);
        let mut swarms = Self {
            generations: vec![Generation::new(particles as usize, dimensions); species],
            bests: vec![0.0; species * dimensions],
            losses: vec![FAILED; species],
            neighbours: Vec::new(),
            next: 0,
            generations_left: each / particles,
            improvement: Improvement::default(),
        };
        let mut random = stream(problem.seed, "swarm", &[]);
        for (index, best) in earlier.enumerate().filter_map(|(index, best)| Some((index, best?))) {
            let generation = &mut swarms.generations[index];
            generation.positions.fill_with(|| random.random());
            generation.own_bests.clone_from(&generation.positions);
            generation.own_bests[..dimensions].copy_from_slice(best.point.as_slice());
            generation.own_losses[0] = best.loss;
            swarms.bests[index * dimensions..][..dimensions].copy_from_slice(best.point.as_slice());
            swarms.losses[index] = best.loss;
        }
        swarms
    }

    pub(crate) fn plan(&mut self, progress: &Progress) -> Option<Plan<Generation>> {
        let problem = progress.problem;
        if self.next == self.generations.len() && progress.open == 0 {
            self.end_generation();
        }
        if self.generations_left == 0 || self.next == self.generations.len() {
            return None;
        }
        if self.neighbours.is_empty() {
            self.neighbours = nearest(&problem.observation, MAX_NEIGHBOURS, problem.neighbourhood);
        }
        let species = self.next;
        self.next += 1;
        let mut generation = std::mem::take(&mut self.generations[species]);
        let arrives =
            |other: &&usize| self.losses[**other] < FAILED && problem.delivers(progress.number, **other);
        let senders = self.neighbours[species].iter().filter(arrives);
        for (axis, sum) in generation.heard_sum.iter_mut().enumerate() {
            let coordinates = senders.clone().map(|other| self.bests[other * problem.response.len() + axis]);
            (*sum, generation.heard) = coordinates.fold((0.0, 0), |(sum, count), x| (sum + x, count + 1));
        }
        let place = problem.observation.fractions(species);
        Some(Plan { owner: species, place, allowance: generation.own_losses.len() as u64, work: generation })
    }

    fn end_generation(&mut self) {
        self.bests.clear();
        for (generation, loss) in self.generations.iter().zip(&mut self.losses) {
            let leader = generation.leader();
            self.bests.extend(leader.0);
            *loss = leader.1;
        }
        let ended = self.improvement.has_ended(self.losses.iter().copied(), PATIENCE);
        self.generations_left = if ended { 0 } else { self.generations_left - 1 };
        self.next = 0;
    }

    pub(crate) fn absorb(&mut self, species: usize, generation: Generation) {
        self.generations[species] = generation;
    }

    pub(crate) fn reopen(&mut self, unspent: u64) {
        self.generations_left = unspent
            / self.generations.iter().map(|generation| generation.own_losses.len() as u64).sum::<u64>();
        self.improvement.idle_generations = 0;
    }

    pub(crate) fn has_converged(&self) -> bool {
        self.improvement.idle_generations >= PATIENCE
    }

    pub(crate) fn best(&self, species: usize) -> Option<Solution> {
        let point = self.bests.chunks(self.bests.len() / self.losses.len()).nth(species)?;
        let loss = self.losses[species];
        (loss < FAILED).then(|| Solution { point: Point::from_column_slice(point), loss })
    }
}
