//! The paper's rivals (section III): one swarm whose particles each hold a response for every observation.
//!
//! Conventional PSO ranks particles by the sum of the local awards. MO-PSO (Coello Coello and Lechuga, 2002)
//! ranks them by Pareto dominance, and draws leaders from an archive. With so many objectives each member of
//! the archive has a grid cell to itself, so the draw is uniform. Its answer for each observation is the
//! extreme of the front in that objective.

use peakflock_core::random::{Stream, stream};
use rand::{RngExt, seq::IndexedRandom};
use serde::{Deserialize, Serialize};

use super::particle::{Improvement, PARTICLES, fly};
use crate::{
    Method, Problem,
    objective::{FAILED, Point, Solution},
    progress::{Plan, Progress},
};

/// The population matches MS-PSO's, unless that leaves fewer generations or needs more numbers than these.
const MIN_GENERATIONS: u64 = 10;
const MAX_COORDINATES: usize = 4_000_000;
const ARCHIVE: usize = 100;
/// A record for the whole sum falls far more rarely than one for a single species.
const PATIENCE: u32 = 25;

/// A response for each species, laid end to end, and a loss for each.
#[derive(Clone, Serialize, Deserialize)]
struct Candidate {
    position: Vec<f64>,
    losses: Vec<f64>,
}

impl Candidate {
    /// Failures first, then the sum of the other losses.
    fn total(&self) -> (usize, f64) {
        let evaluated = self.losses.iter().filter(|&&loss| loss < FAILED);
        (self.losses.len() - evaluated.clone().count(), evaluated.sum())
    }

    fn dominates(&self, other: &Self) -> bool {
        self.losses.iter().zip(&other.losses).all(|(ours, theirs)| ours <= theirs)
    }
}

#[derive(Serialize, Deserialize)]
struct Particle {
    now: Candidate,
    velocity: Vec<f64>,
    own_best: Candidate,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Joint {
    particles: Vec<Particle>,
    leaders: Vec<Candidate>,
    answer: Candidate,
    dimensions: usize,
    next: usize,
    generations_left: u64,
    improvement: Improvement,
}

impl Joint {
    pub(crate) fn new<'a>(
        problem: &Problem,
        budget: u64,
        earlier: impl Iterator<Item = Option<&'a Solution>>,
    ) -> Self {
        let species = problem.species();
        let dimensions = problem.response.len();
        let each = budget / species as u64;
        let affordable = ((each / MIN_GENERATIONS) as usize).min(MAX_COORDINATES / (species * dimensions));
        let population = (PARTICLES * species).min(affordable.max(PARTICLES)).min(each.max(1) as usize);
        let mut random = stream(problem.seed, "swarm", &[]);
        let mut particle = || {
            let position: Vec<f64> = (0..species * dimensions).map(|_| random.random()).collect();
            let now = Candidate { position, losses: vec![FAILED; species] };
            Particle { velocity: vec![0.0; species * dimensions], own_best: now.clone(), now }
        };
        let particles: Vec<_> = (0..population).map(|_| particle()).collect();
        let mut answer = particles[0].now.clone();
        for (index, best) in earlier.enumerate().filter_map(|(index, best)| Some((index, best?))) {
            answer.position[index * dimensions..][..dimensions].copy_from_slice(best.point.as_slice());
            answer.losses[index] = best.loss;
        }
        Self {
            answer,
            particles,
            leaders: Vec::new(),
            dimensions,
            next: 0,
            generations_left: each / population as u64,
            improvement: Improvement::default(),
        }
    }

    fn row(&self, species: usize) -> std::ops::Range<usize> {
        species * self.dimensions..(species + 1) * self.dimensions
    }

    pub(crate) fn plan(&mut self, progress: &Progress) -> Option<Plan<Vec<f64>>> {
        let problem = progress.problem;
        if self.next == problem.species() && progress.open == 0 {
            self.end_generation(problem.method, &mut stream(problem.seed, "swarm", &[progress.number]));
        }
        if self.generations_left == 0 || self.next == problem.species() {
            return None;
        }
        let species = self.next;
        self.next += 1;
        let points = self.particles.iter().flat_map(|particle| &particle.now.position[self.row(species)]);
        let place = problem.observation.fractions(species);
        Some(Plan {
            owner: species,
            place,
            allowance: self.particles.len() as u64,
            work: points.copied().collect(),
        })
    }

    pub(crate) fn absorb(&mut self, species: usize, losses: Vec<f64>) {
        self.particles
            .iter_mut()
            .zip(losses)
            .for_each(|(particle, loss)| particle.now.losses[species] = loss);
    }

    fn end_generation(&mut self, method: Method, random: &mut Stream) {
        if method == Method::MoPso {
            self.rank_by_dominance(random)
        } else {
            self.rank_by_sum()
        }
        let ended = self.improvement.has_ended(self.answer.losses.iter().copied(), PATIENCE);
        self.generations_left = if ended { 0 } else { self.generations_left - 1 };
        self.next = 0;
        for Particle { now, velocity, own_best } in &mut self.particles {
            let leader = self.leaders.choose(random).unwrap_or(&self.answer);
            let targets = own_best.position.iter().zip(&leader.position);
            for ((x, velocity), (own, leader)) in now.position.iter_mut().zip(velocity).zip(targets) {
                fly(x, velocity, [own - *x, leader - *x], random);
            }
        }
    }

    fn rank_by_sum(&mut self) {
        let mut record = self.answer.total();
        for Particle { now, own_best, .. } in &mut self.particles {
            let total = now.total();
            if total < own_best.total() {
                *own_best = now.clone();
            }
            if total < record {
                record = total;
                self.answer = now.clone();
            }
        }
    }

    fn rank_by_dominance(&mut self, random: &mut Stream) {
        for Particle { now, own_best, .. } in &mut self.particles {
            if now.dominates(own_best) || (!own_best.dominates(now) && random.random()) {
                *own_best = now.clone();
            }
            if !self.leaders.iter().any(|leader| leader.dominates(now)) {
                self.leaders.retain(|leader| !now.dominates(leader));
                if self.leaders.len() == ARCHIVE {
                    self.leaders.swap_remove(random.random_range(0..ARCHIVE));
                }
                self.leaders.push(now.clone());
            }
            let answers = self.answer.position.chunks_mut(self.dimensions).zip(&mut self.answer.losses);
            for ((answer, record), (response, &loss)) in
                answers.zip(now.position.chunks(self.dimensions).zip(&now.losses))
            {
                if loss < *record {
                    *record = loss;
                    answer.copy_from_slice(response);
                }
            }
        }
    }

    pub(crate) fn reopen(&mut self, problem: &Problem, unspent: u64) {
        self.generations_left = unspent / (self.particles.len() * problem.species()) as u64;
        self.improvement.idle_generations = 0;
    }

    pub(crate) fn has_converged(&self) -> bool {
        self.improvement.idle_generations >= PATIENCE
    }

    pub(crate) fn best(&self, species: usize) -> Option<Solution> {
        let point = &self.answer.position[self.row(species)];
        let loss = self.answer.losses[species];
        (loss < FAILED).then(|| Solution { point: Point::from_column_slice(point), loss })
    }
}
