//! What a finished search gives: samples, model, report and summary.

use std::{
    io::{self, Write},
    time::{Duration, Instant},
};

use peakflock_core::{Result, failed, figures::figure};
use peakflock_learn::{Learnt, Method, Regret, Sample};
use peakflock_response::Model;
use peakflock_view::{Facts, Learning, learn_report};
use serde::Serialize;

use super::{Job, Progress, Recipe, progress::mean_award};
use crate::{
    Folder, export,
    folder::names::{MODEL, SAMPLES},
};

/// Runs a search on this thread, and shows `observer` each step. Its error stops the search.
pub fn learn(job: &Job, observer: impl FnMut(&Progress) -> Result<()>) -> Result<Outcome> {
    let started = Instant::now();
    let mut progress = Progress::start(job)?;
    progress.advance(job, observer)?;
    Outcome::new(&mut progress, started.elapsed())
}

pub struct Outcome {
    pub summary: Summary,
    /// The response function.
    pub model: Model,
    /// What each species found.
    pub samples: Vec<Sample>,
    convergence: Vec<[f64; 2]>,
}

/// What `summary.json` holds, as the manual describes it.
#[derive(Serialize)]
pub struct Summary {
    pub format: u32,
    pub award: String,
    pub method: Method,
    pub seed: u64,
    pub species: usize,
    pub species_without_response: usize,
    pub evaluations: u64,
    pub failed_evaluations: u64,
    pub repeated_evaluations: u64,
    pub mean_award: Option<f64>,
    pub regret: Option<f64>,
    pub held_out: Option<Regret>,
    /// The paper's Eq. 6 and Eq. 8, for its own two awards.
    pub sample_error: Option<f64>,
    pub network_error: Option<f64>,
    pub pieces: usize,
    pub gaussians: usize,
    pub workers: Vec<WorkerLoad>,
    pub resumed: bool,
    pub seconds: f64,
}

#[derive(Serialize)]
pub struct WorkerLoad {
    pub name: String,
    pub evaluations: u64,
}

/// `o1,…,r1,…`.
pub fn header(inputs: usize, outputs: usize) -> String {
    let names =
        (1..=inputs).map(|axis| format!("o{axis}")).chain((1..=outputs).map(|axis| format!("r{axis}")));
    names.collect::<Vec<_>>().join(",")
}

/// One line of CSV, in which NaN is an empty cell.
pub fn write_row(out: &mut impl Write, numbers: impl Iterator<Item = f64>) -> io::Result<()> {
    for (column, number) in numbers.enumerate() {
        let comma = if column > 0 { "," } else { "" };
        if number.is_nan() { write!(out, "{comma}") } else { write!(out, "{comma}{number:?}") }?;
    }
    writeln!(out)
}

impl Outcome {
    /// For a search that is finished, and `took` this long.
    pub fn new(progress: &mut Progress, took: Duration) -> Result<Self> {
        progress.add_point();
        let learnt = progress.search.learnt().map_err(failed)?;
        Ok(Self {
            summary: summarise(progress, &learnt, took),
            model: Model::new(progress.recipe.name(), learnt.network),
            samples: learnt.samples,
            convergence: progress.convergence.clone(),
        })
    }

    /// Writes the samples, the model, the report and the summary.
    pub fn write(&self, folder: &Folder) -> Result<()> {
        let network = &self.model.network;
        folder.write(SAMPLES, |file| {
            writeln!(file, "{},award", header(network.inputs(), network.outputs()))?;
            self.samples.iter().try_for_each(|Sample { observation, best }| {
                let (response, award) = best.clone().unwrap_or((vec![f64::NAN; network.outputs()], f64::NAN));
                write_row(file, observation.iter().copied().chain(response).chain([award]))
            })
        })?;
        folder.write(MODEL, |file| writeln!(file, "{}", self.model.to_json()))?;
        let shown = |sample: &Sample| {
            let (response, award) = sample.best.clone()?;
            Some(peakflock_view::Sample { observation: sample.observation.clone(), response, award })
        };
        let learning = Learning {
            convergence: &self.convergence,
            observation_bounds: &network
                .observation_bounds()
                .iter()
                .map(|pair| [pair.0, pair.1])
                .collect::<Vec<_>>(),
            samples: &self.samples.iter().filter_map(shown).collect::<Vec<_>>(),
            respond: &|observation| network.predict(observation),
            workers: &self
                .summary
                .workers
                .iter()
                .map(|load| (load.name.clone(), load.evaluations))
                .collect::<Vec<_>>(),
        };
        export::report(folder, &learn_report("Learnt response", self.summary.facts(), &learning))?;
        folder.finish(&self.summary)
    }
}

fn summarise(progress: &Progress, learnt: &Learnt, took: Duration) -> Summary {
    let problem = progress.search.problem();
    let benchmark =
        if let Recipe::Builtin(builtin) = &progress.recipe { Some(builtin.benchmark) } else { None };
    Summary {
        format: 1,
        award: progress.recipe.name(),
        method: problem.method,
        seed: problem.seed,
        species: learnt.samples.len(),
        species_without_response: learnt.samples.iter().filter(|sample| sample.best.is_none()).count(),
        evaluations: progress.evaluations(),
        failed_evaluations: learnt.failed,
        repeated_evaluations: progress.evaluations().saturating_sub(learnt.evaluations),
        mean_award: mean_award(&learnt.samples),
        regret: learnt.regret.map(|regret| regret.mean),
        held_out: learnt.regret,
        sample_error: benchmark.and_then(|benchmark| benchmark.sample_error(&learnt.samples)),
        network_error: benchmark.and_then(|benchmark| benchmark.network_error(&learnt.network)),
        pieces: learnt.network.pieces(),
        gaussians: learnt.network.gaussians(),
        workers: progress
            .workers
            .iter()
            .map(|(name, count)| WorkerLoad { name: name.clone(), evaluations: *count })
            .collect(),
        resumed: progress.resumed,
        seconds: took.as_secs_f64(),
    }
}

impl Summary {
    /// The headline figures, each a label and a text.
    pub fn facts(&self) -> Facts {
        let Summary { award, species, evaluations, .. } = self;
        let each = *evaluations as f64 / *species as f64;
        let regret = self.held_out.map_or(
            "not measured".to_owned(),
            |Regret { mean, worst, observations, .. }| {
                format!("{} on average and {} at worst, over {observations}", figure(mean), figure(worst))
            },
        );
        let some = |count: u64| (count > 0).then(|| count.to_string());
        let facts = [
            ("Award", Some(award.clone())),
            ("Evaluations", Some(format!("{evaluations}, or {each:.1} for each of {species} species"))),
            ("Evaluations that gave no number", some(self.failed_evaluations)),
            ("Evaluations repeated after a fault", some(self.repeated_evaluations)),
            ("Species that found no response", some(self.species_without_response as u64)),
            ("Mean best award", self.mean_award.map(figure)),
            ("Regret at new observations", Some(regret)),
            (
                "New observations where the response failed",
                self.held_out.and_then(|regret| some(regret.unevaluated as u64)),
            ),
        ];
        facts.into_iter().filter_map(|(label, text)| Some((label.to_owned(), text?))).collect()
    }
}
