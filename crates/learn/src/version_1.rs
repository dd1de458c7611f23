//! A search as version 1 of the checkpoint stored it. Only what its species had found is read.

use serde::{Deserialize, de::IgnoredAny};

use crate::{
    objective::{FAILED, Point, Solution},
    outcome::Sample,
    problem::Problem,
    search::Search,
};

#[derive(Deserialize)]
pub struct SearchVersion1 {
    problem: Problem,
    planner: Planner,
    open: Vec<Slot>,
    tally: Tally,
}

#[derive(Deserialize)]
enum Planner {
    Transfer { members: Vec<Member> },
    MultiSpecies { bests: Vec<f64>, losses: Vec<f64> },
    Joint { answer: Answer },
}

#[derive(Deserialize)]
struct Member {
    note: Option<Holder>,
}

#[derive(Deserialize)]
struct Holder {
    best: Option<Solution>,
}

#[derive(Deserialize)]
struct Answer {
    position: Vec<f64>,
    losses: Vec<f64>,
}

#[derive(Deserialize)]
struct Slot {
    turn: Turn,
}

#[derive(Deserialize)]
struct Turn {
    species: usize,
    tally: Tally,
    work: Work,
}

#[derive(Deserialize)]
enum Work {
    Visit { species: Holder },
    Fly(IgnoredAny),
    Evaluate(IgnoredAny),
    Check(IgnoredAny),
}

#[derive(Clone, Copy, Deserialize)]
struct Tally {
    spent: u64,
    failed: u64,
}

impl SearchVersion1 {
    /// Whether `problem` is the stored one. Its budget may differ, and its species may be the method's to place.
    pub fn is_for(&self, problem: &Problem) -> bool {
        problem.continues(&self.problem)
    }

    /// A search of `problem` from the stored bests, with the stored evaluations spent. `None` if it is damaged.
    pub fn resume(self, problem: Problem) -> Option<Search> {
        let Self { problem: stored, planner, open, tally } = self;
        stored.check().ok()?;
        let dimensions = stored.response.len();
        let rows = |points: Vec<f64>, losses: Vec<f64>| {
            let solution = |(point, loss)| {
                (loss < FAILED).then(|| Solution { point: Point::from_column_slice(point), loss })
            };
            points.chunks(dimensions).zip(losses).map(solution).collect::<Vec<_>>()
        };
        let mut bests = match planner {
            Planner::Transfer { members } => members.into_iter().map(|member| member.note?.best).collect(),
            Planner::MultiSpecies { bests, losses } => rows(bests, losses),
            Planner::Joint { answer } => rows(answer.position, answer.losses),
        };
        let mut spent = tally.spent;
        let mut failed = tally.failed;
        for Slot { turn } in open {
            spent = spent.checked_add(turn.tally.spent)?;
            failed = failed.checked_add(turn.tally.failed)?;
            if let Work::Visit { species: Holder { best: Some(best) } } = turn.work {
                *bests.get_mut(turn.species)? = Some(best);
            }
        }
        let sound = |best: &Solution| {
            best.point.len() == dimensions && best.point.iter().all(|x| (0.0..=1.0).contains(x))
        };
        let whole = bests.len() == stored.species() && bests.iter().flatten().all(sound);
        (whole && failed <= spent && spent <= stored.budget()).then_some(())?;
        let sample = |(species, best): (usize, Option<Solution>)| Sample {
            observation: stored.observation.observation(&stored.observation.fractions(species)),
            best: best.map(|best| {
                (
                    stored.response.iter().zip(&best.point).map(|(bounds, &x)| bounds.at(x)).collect(),
                    -best.loss,
                )
            }),
        };
        Search::from_samples(problem, bests.into_iter().enumerate().map(sample).collect(), spent, failed).ok()
    }
}
