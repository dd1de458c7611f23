//! A search as version 2 of the checkpoint stored it. Only what its species had found is read.

use serde::Deserialize;

use crate::{
    objective::Solution,
    outcome::Sample,
    paper::{Joint, MultiSpecies},
    problem::Problem,
    scaling::Scaling,
    search::Search,
};

#[derive(Deserialize)]
pub struct SearchVersion2 {
    problem: Problem,
    scaling: Scaling,
    planner: Planner,
    turns: Tally,
}

#[derive(Deserialize)]
enum Planner {
    MultiStart { leader: Leader },
    Transfer { population: Population },
    MultiSpecies(MultiSpecies),
    Joint(Joint),
}

#[derive(Deserialize)]
struct Leader {
    place: Vec<f64>,
    best: Option<Solution>,
}

#[derive(Deserialize)]
struct Population {
    members: Vec<Member>,
}

#[derive(Deserialize)]
struct Member {
    finding: Finding,
}

#[derive(Deserialize)]
struct Finding {
    place: Vec<f64>,
    message: Option<Leader>,
}

#[derive(Deserialize)]
struct Tally {
    spent: u64,
    failed: u64,
}

impl SearchVersion2 {
    pub fn budget(&self) -> u64 {
        self.problem.budget()
    }

    /// A search of the stored problem with the budget of `later`, from the stored bests and with the stored
    /// evaluations spent. `None` if that budget does not suit it.
    pub fn resume(self, later: &Problem) -> Option<Search> {
        let Self { problem, scaling, planner, turns } = self;
        let on_grid = |best: &dyn Fn(usize) -> Option<Solution>| {
            (0..problem.species()).map(|point| (problem.observation.fractions(point), best(point))).collect()
        };
        let bests: Vec<(Vec<f64>, Option<Solution>)> = match planner {
            Planner::MultiStart { leader } => vec![(leader.place, leader.best)],
            Planner::Transfer { population } => {
                let findings = population.members.into_iter().map(|member| member.finding);
                findings.map(|finding| (finding.place, finding.message.and_then(|told| told.best))).collect()
            }
            Planner::MultiSpecies(swarms) => on_grid(&|species| swarms.best(species)),
            Planner::Joint(swarm) => on_grid(&|species| swarm.best(species)),
        };
        let sample = |(species, (place, best)): (usize, (Vec<f64>, Option<Solution>))| Sample {
            observation: problem.observation_of(species, &place),
            best: best.map(|best| (scaling.response(best.point.as_slice()), scaling.award(best.loss))),
        };
        let samples = bests.into_iter().enumerate().map(sample).collect();
        let problem = Problem { budget: later.budget, evaluations: later.evaluations, ..problem };
        Search::from_samples(problem, samples, turns.spent, turns.failed).ok()
    }
}
