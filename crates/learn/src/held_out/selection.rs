//! Choosing among candidate functions by their mean award at the same held-out observations.

use peakflock_response::{Example, Interval, Kernel, Lattice, Network, Pieces, Regression};
use serde::{Deserialize, Serialize};

use super::{
    adjusted::{beyond_the_bounds, moved},
    samples::Samples,
};
use crate::{
    objective::{FAILED, Objective, Point},
    problem::{Placement, Problem},
    progress::{Plan, Progress},
    transfer::Finding,
    tuning::*,
};

/// A function between fractions of the bounds.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Candidate {
    pub(crate) name: String,
    pub(crate) network: Network,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Selection {
    candidates: Vec<Candidate>,
    places: Vec<Vec<f64>>,
    /// For each place, each candidate's loss.
    losses: Vec<Vec<f64>>,
}

/// The chosen function, and its loss at each held-out place.
pub(super) struct Winner {
    pub(super) function: Candidate,
    pub(super) losses: Vec<(Vec<f64>, f64)>,
}

impl Selection {
    /// `projected` holds examples that lie on a constraint, and the margin to keep from it.
    pub(super) fn start(
        samples: &Samples,
        projected: Option<(&[Example], f64)>,
        progress: &Progress,
    ) -> (Self, Vec<Plan<Probe>>) {
        let baseline = samples.problem.baseline_fractions();
        let networks = match (&baseline, projected) {
            (Some(baseline), _) => candidates_beside(samples, baseline),
            (_, Some((examples, margin))) => candidates_within(samples, examples, margin),
            _ => candidates(samples),
        };
        let candidates: Vec<_> = networks
            .into_iter()
            .map(|(name, network)| Candidate { name: name.to_owned(), network })
            .collect();
        let allowance = candidates.len() as u64 + if samples.is_constrained() { 2 * RETRIES } else { 0 };
        let wanted = (SELECTION_SHARE * (progress.limit - progress.unspent) as f64) as u64 / allowance;
        // Beside a baseline, the choice matters more than the measure of regret that follows it.
        let (wanted, most) =
            if baseline.is_some() { (u64::MAX, progress.free * 7 / 8) } else { (wanted, progress.free / 2) };
        // A whole number of them for each of eight workers takes no longer.
        let count = (wanted as usize)
            .clamp(PROBES[0], PROBES[1])
            .next_multiple_of(PIONEERS)
            .min((most / allowance) as usize);
        let places = samples.held_out_places(count, progress);
        let plan = |(owner, place): (usize, &Vec<f64>)| {
            let answers =
                candidates.iter().map(|candidate| candidate.network.predict(place).into()).collect();
            Plan { owner, place: place.clone(), allowance, work: Probe { answers, losses: Vec::new() } }
        };
        let plans = places.iter().enumerate().map(plan).collect();
        (Self { losses: vec![Vec::new(); places.len()], candidates, places }, plans)
    }

    pub(super) fn absorb(&mut self, place: usize, probe: Probe) {
        self.losses[place] = probe.losses;
    }

    /// Under noise, the first candidate stays unless another beats it by two standard errors.
    pub(super) fn winner(&self, samples: &Samples, failure_cost: f64) -> Winner {
        let caution = if samples.is_noisy() { 2.0 } else { 0.0 };
        let score = |candidate: usize| {
            let difference = |losses: &Vec<f64>| {
                let least = losses.iter().copied().fold(FAILED, f64::min);
                let excess = |loss: f64| if loss == FAILED { failure_cost } else { loss - least };
                excess(losses[candidate]) - excess(losses[0])
            };
            let differences = Point::from_iterator(self.losses.len(), self.losses.iter().map(difference));
            differences.sum() + caution * (differences.variance() * differences.len() as f64).sqrt()
        };
        let best =
            (0..self.candidates.len()).min_by(|&a, &b| score(a).total_cmp(&score(b))).unwrap_or_default();
        let losses = self.places.iter().cloned().zip(self.losses.iter().map(|losses| losses[best])).collect();
        let winner = Winner { function: self.candidates[best].clone(), losses };
        if samples.problem.baseline.is_some() && best > 0 {
            self.where_it_gains(winner, samples)
        } else {
            winner
        }
    }

    /// Goes back to the baseline, which is the first candidate, at each species around which it did as well.
    fn where_it_gains(&self, mut winner: Winner, samples: &Samples) -> Winner {
        let mut examples = samples.examples(false);
        let nearest = |place: &Vec<f64>| {
            let distance = |&species: &usize| {
                examples[species].place.iter().zip(place).map(|(a, b)| (a - b).powi(2)).sum::<f64>()
            };
            (0..examples.len()).min_by(|a, b| distance(a).total_cmp(&distance(b))).unwrap_or_default()
        };
        let owners: Vec<usize> = self.places.iter().map(nearest).collect();
        let mut gains = vec![0.0; examples.len()];
        for ((&owner, losses), (_, loss)) in owners.iter().zip(&self.losses).zip(&winner.losses) {
            gains[owner] += losses[0] - loss;
        }
        if gains.iter().any(|&gain| gain < 0.0) {
            for (example, gain) in examples.iter_mut().zip(&gains) {
                let function = if *gain < 0.0 { &self.candidates[0] } else { &winner.function };
                example.response = function.network.predict(&example.place);
                example.doubt = 1.0;
            }
            for ((&owner, losses), (_, loss)) in owners.iter().zip(&self.losses).zip(&mut winner.losses) {
                *loss = if gains[owner] < 0.0 { losses[0] } else { *loss };
            }
            let name = format!("{}, or the baseline where that did better", winner.function.name);
            winner.function = Candidate { name, network: through(&examples) };
        }
        winner
    }
}

/// Past this many samples, more candidates would cost more time than the search did.
const MAX_FOR_ALL_CANDIDATES: usize = 2000;
const GAUSSIAN: &str = "Gaussian kriging";

/// The safest comes first.
fn candidates(samples: &Samples) -> Vec<(&'static str, Network)> {
    let examples = samples.examples(false);
    let smooth = Pieces::smooth(&examples);
    let split = Pieces::at_jumps(&examples);
    let mut candidates = Vec::new();
    let mut fit = |name, pieces: &Pieces, regression| {
        candidates.push((name, Network::fit_scattered(pieces, regression)))
    };
    if samples.problem.chooses_function() {
        if examples.len() <= MAX_FOR_ALL_CANDIDATES || split.is_none() {
            fit("Matérn kriging", &smooth, Regression::RobustKriging(Kernel::Matern));
        }
        if examples.len() <= MAX_FOR_ALL_CANDIDATES {
            fit(GAUSSIAN, &smooth, Regression::RobustKriging(Kernel::Gaussian));
            let weighed = samples.examples(true);
            fit(
                "Gaussian kriging, weighed by award",
                &Pieces::smooth(&weighed),
                Regression::Kriging(Kernel::Gaussian),
            );
        }
        let pressed = (examples.len() <= MAX_FOR_ALL_CANDIDATES).then(|| beyond_the_bounds(&examples));
        if let Some(pressed) = pressed.flatten() {
            let name = "Matérn kriging, pressed against the bounds";
            fit(name, &Pieces::smooth(&pressed), Regression::Kriging(Kernel::Matern));
        }
        if let Some(split) = &split {
            fit("Matérn kriging, split at jumps", split, Regression::RobustKriging(Kernel::Matern));
        }
    }
    match samples.problem.placement {
        Placement::Grid => candidates.extend(svr_on_grid(samples).map(|network| ("SVR", network))),
        _ => fit("SVR", split.as_ref().unwrap_or(&smooth), Regression::Svr(samples.problem.network)),
    }
    let gaussian = candidates.iter().find(|candidate| candidate.0 == GAUSSIAN).map(|found| found.1.clone());
    if let Some((network, lean)) = gaussian.zip(samples.lean.as_ref()) {
        let leaning = LEANS.map(|length| network.clone().shifted((length * lean).as_slice()));
        candidates.extend(leaning.map(|network| ("Gaussian kriging, leaning to the gentle side", network)));
    }
    candidates
}

/// The baseline comes first. Under heavy noise, the mean of the species' bests can be sounder than any one of them.
fn candidates_beside(samples: &Samples, baseline: &[f64]) -> Vec<(&'static str, Network)> {
    let examples = samples.examples(false);
    let mean = |axis: usize| {
        examples.iter().map(|example| example.response[axis]).sum::<f64>() / examples.len() as f64
    };
    let constant = |response: Vec<f64>| {
        through(
            &examples
                .iter()
                .map(|example| Example { response: response.clone(), ..example.clone() })
                .collect::<Vec<_>>(),
        )
    };
    vec![
        ("the baseline", constant(baseline.to_vec())),
        ("the species' mean", constant((0..baseline.len()).map(mean).collect())),
        ("Matérn kriging", through(&examples)),
    ]
}

fn through(examples: &[Example]) -> Network {
    Network::fit_scattered(&Pieces::smooth(examples), Regression::Kriging(Kernel::Matern))
}

fn svr_on_grid(samples: &Samples) -> Option<Network> {
    let Problem { observation, response, network, .. } = samples.problem;
    let grid =
        Lattice { bounds: vec![Interval::UNIT; observation.axes()], samples: observation.samples.clone() };
    let best = |finding: &Finding| Some(finding.message.as_ref()?.best.point.as_slice().to_vec());
    let responses: Vec<_> = samples.findings.iter().map(best).collect();
    Network::fit(&grid, &vec![Interval::UNIT; response.len()], &responses, *network).ok()
}

/// The margin was measured for one kind of fit, so the others could break the constraint unseen.
fn candidates_within(samples: &Samples, examples: &[Example], margin: f64) -> Vec<(&'static str, Network)> {
    let fit = |pieces: &Pieces| Network::fit_scattered(pieces, Regression::Kriging(Kernel::Matern));
    let [wide, narrow] =
        [2.5 * margin, margin].map(|margin| moved(examples, |place| Some(margin * samples.inward(place)?)));
    let smooth =
        [&wide, &narrow].map(|examples| ("Matérn kriging, with a margin", fit(&Pieces::smooth(examples))));
    let split =
        Pieces::at_jumps(&wide).map(|split| ("Matérn kriging, split at jumps, with a margin", fit(&split)));
    smooth.into_iter().chain(split).collect()
}

/// Evaluates every candidate's response to one observation, under one seed.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Probe {
    pub(crate) answers: Vec<Point>,
    pub(crate) losses: Vec<f64>,
}

impl Probe {
    pub(crate) fn run(&mut self, objective: &mut Objective) {
        self.losses = objective.batch(&self.answers).unwrap_or_default();
        for (answer, loss) in self.answers.iter().zip(&mut self.losses).filter(|pair| *pair.1 == FAILED) {
            *loss = try_until_evaluated(answer, objective).unwrap_or(FAILED);
        }
    }
}

/// Some awards fail at random, which is no fault of the response.
pub(super) fn try_until_evaluated(point: &Point, objective: &mut Objective) -> Option<f64> {
    let mut loss = objective.one(point)?;
    for _ in 0..RETRIES {
        loss = if loss == FAILED { objective.one(point)? } else { loss };
    }
    Some(loss)
}
