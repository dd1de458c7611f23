//! Staying feasible. A function through optima that lie on a constraint breaks it about half the time.
//!
//! The species' bests scatter along the constraint, and a fit to them wobbles across it. So a smooth fit is
//! first projected onto the constraint by bisection, and fitted again. That function is then moved inward, by
//! more than any held-out observation turns out to need.

use peakflock_response::{Example, Kernel, Network, Pieces, Regression};
use serde::{Deserialize, Serialize};

use super::{samples::Samples, selection::try_until_evaluated};
use crate::{
    neighbours::far_apart_first,
    objective::{Objective, Point},
    optimise::{gap, inside},
    progress::{Plan, Progress},
    tuning::{CLIFF_HEIGHT, MAX_MARGIN, PROBES},
};

/// Seven halvings place a crossing to a tenth of its distance, or better.
const EVALUATIONS: u64 = 8;

/// The first step.
#[derive(Serialize, Deserialize)]
pub(crate) struct Projection {
    pub(super) examples: Vec<Example>,
}

impl Projection {
    /// Where the budget cannot pay for all the species, a spread of them stands in.
    pub(super) fn start(samples: &Samples, progress: &Progress) -> (Self, Vec<Plan<Crossing>>) {
        let all = samples.examples(false);
        let network =
            Network::fit_scattered(&Pieces::smooth(&all), Regression::RobustKriging(Kernel::Matern));
        let mut order = far_apart_first(&all.iter().map(|example| example.place.clone()).collect::<Vec<_>>());
        let affordable = (progress.free / 2 / EVALUATIONS) as usize;
        if affordable < order.len().min(PROBES[0]) {
            return (Self { examples: all }, Vec::new());
        }
        order.truncate(affordable);
        let examples: Vec<Example> = order.into_iter().map(|index| all[index].clone()).collect();
        let places = examples.iter().map(|example| example.place.clone());
        let plans = Crossing::plans(places, &network, true, samples);
        (Self { examples }, plans)
    }

    pub(super) fn absorb(&mut self, index: usize, crossing: &Crossing) {
        let example = &mut self.examples[index];
        let projected = crossing.offset.map(|offset| inside(&crossing.answer + offset * &crossing.inward));
        // A fit that is far from the species' own best, and worse, has smoothed over a jump.
        let own = Point::from_column_slice(&example.response);
        if let Some(projected) =
            projected.filter(|projected| crossing.beats_nearest || gap(projected, &own) < MAX_MARGIN)
        {
            example.response = projected.data.into();
            example.doubt = 1.0;
        }
    }
}

/// The second step.
#[derive(Serialize, Deserialize)]
pub(crate) struct Margin {
    pub(super) examples: Vec<Example>,
    needed: Vec<f64>,
}

impl Margin {
    pub(super) fn start(
        examples: Vec<Example>,
        samples: &Samples,
        progress: &Progress,
    ) -> (Self, Vec<Plan<Crossing>>) {
        // Half of them end at once, and the later steps get back what is left.
        let places =
            samples.held_out_places(((progress.free / EVALUATIONS) as usize).min(PROBES[1]), progress);
        let plans = Crossing::plans(places.into_iter(), &smooth_fit(&examples), false, samples);
        (Self { examples, needed: Vec::new() }, plans)
    }

    pub(super) fn absorb(&mut self, crossing: &Crossing) {
        self.needed.push(crossing.offset.unwrap_or(0.0));
    }

    /// The fewer the probes, the more the worst of them understates.
    pub(super) fn margin(&self) -> f64 {
        let safety = (2.0 * PROBES[1] as f64 / self.needed.len().max(1) as f64).sqrt().min(4.0);
        safety * self.needed.iter().copied().fold(0.0, f64::max)
    }
}

fn smooth_fit(examples: &[Example]) -> Network {
    Network::fit_scattered(&Pieces::smooth(examples), Regression::Kriging(Kernel::Matern))
}

/// A bisection along the inward direction, from the function's answer at one observation.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Crossing {
    answer: Point,
    inward: Point,
    /// A higher loss is a penalty for breaking a constraint.
    ceiling: f64,
    /// Whether it also goes outward from a feasible answer.
    projects: bool,
    /// How far inward the feasible point of least loss lies, if there was one.
    offset: Option<f64>,
    /// The loss of the nearest species, and whether that point has a lower one.
    nearest: f64,
    beats_nearest: bool,
}

impl Crossing {
    /// One for each place that has cliffs nearby.
    fn plans(
        places: impl Iterator<Item = Vec<f64>>,
        network: &Network,
        projects: bool,
        samples: &Samples,
    ) -> Vec<Plan<Self>> {
        let plan = |(owner, place): (usize, Vec<f64>)| {
            let near = samples.messages_near(&place);
            let ceilings = near
                .iter()
                .filter_map(|near| Some(near.best.loss + CLIFF_HEIGHT * near.model.profile?.scale));
            let work = Self {
                answer: network.predict(&place).into(),
                inward: samples.inward(&place)?,
                ceiling: ceilings.reduce(f64::max)?,
                projects,
                offset: None,
                nearest: near.first()?.best.loss,
                beats_nearest: false,
            };
            Some(Plan { owner, place, allowance: EVALUATIONS, work })
        };
        places.enumerate().filter_map(plan).collect()
    }

    pub(super) fn follows(&self, before: &Self) -> bool {
        self.answer == before.answer
            && self.inward == before.inward
            && self.offset.is_none_or(|offset| offset.abs() <= MAX_MARGIN)
    }

    pub(crate) fn run(&mut self, objective: &mut Objective) -> Option<()> {
        let mut least = self.ceiling;
        // Offsets go as the cube of these, which is finest near the answer.
        let mut outer = -1.0_f64;
        let mut inner = 1.0_f64;
        loop {
            let middle = outer.midpoint(inner);
            let offset = MAX_MARGIN * middle.powi(3);
            let point = &self.answer + offset * &self.inward;
            let once = self.projects || middle != 0.0;
            let loss = if once { objective.one(&point)? } else { try_until_evaluated(&point, objective)? };
            if loss < least {
                least = loss;
                self.offset = Some(offset);
                self.beats_nearest = loss < self.nearest;
            }
            *if loss < self.ceiling { &mut inner } else { &mut outer } = middle;
            if inner <= 0.0 && !self.projects {
                return Some(());
            }
        }
    }
}
