//! What a finished search gives: samples, model, report and summary.

use std::{
    io::Write,
    time::{Duration, Instant},
};

use peakflock_core::{Result, failed, figures::figure};
use peakflock_learn::{Axis, Learnt, Method, Regret, Sample, Scale};
use peakflock_response::Model;
use peakflock_view::{Facts, Learning, Page, learn_report};
use serde::Serialize;

use super::{
    columns::{header, write_row},
    job::Job,
    progress::{Progress, mean_award},
};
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
    pub budget: u64,
    pub function: String,
    pub converged: bool,
    pub converged_species: usize,
}

#[derive(Serialize)]
pub struct WorkerLoad {
    pub name: String,
    pub evaluations: u64,
}

impl Outcome {
    /// For a search that is finished, and `took` this long.
    pub fn new(progress: &mut Progress, took: Duration) -> Result<Self> {
        progress.add_point();
        let learnt = progress.search.learnt().map_err(failed)?;
        Ok(Self {
            summary: summarise(progress, &learnt, took),
            model: Model::new(&progress.award.name, learnt.network).named(progress.names.clone()),
            samples: learnt.samples,
            convergence: progress.convergence.clone(),
        })
    }

    /// Writes the samples, the model, the report and the summary.
    pub fn write(&self, folder: &Folder) -> Result<()> {
        folder.write(SAMPLES, |file| {
            writeln!(file, "{},award", header(self.model.names.all()))?;
            self.sample_rows().try_for_each(|row| write_row(file, row.into_iter()))
        })?;
        folder.write(MODEL, |file| writeln!(file, "{}", self.model.to_json()))?;
        export::report(folder, &self.report())?;
        folder.finish(&self.summary)
    }

    /// Each species' observation, response and award. The last two are NaN if it found none.
    pub fn sample_rows(&self) -> impl Iterator<Item = Vec<f64>> {
        self.samples.iter().map(|Sample { observation, best }| {
            let (response, award) =
                best.clone().unwrap_or((vec![f64::NAN; self.model.network.outputs()], f64::NAN));
            observation.iter().copied().chain(response).chain([award]).collect()
        })
    }

    pub fn report(&self) -> Page {
        let network = &self.model.network;
        // The report draws the logarithm of whatever has that scale.
        let observation_axes = network.observation_axes();
        let response_axes = network.response_axes();
        let drawn = |values: &[f64], axes: &[Axis]| on_log_axes(values, axes, |value| value.log10());
        let label = |name: &String| format!("log10 {name}");
        let shown = |sample: &Sample| {
            let (response, award) = sample.best.as_ref()?;
            let observation = drawn(&sample.observation, &observation_axes);
            let response = drawn(response, &response_axes);
            Some(peakflock_view::Sample { observation, response, award: *award })
        };
        let ends = |axis: &Axis| [axis.bounds.0, axis.bounds.1].map(|end| drawn(&[end], &[*axis])[0]);
        let workers = self.summary.workers.iter().map(|load| (load.name.clone(), load.evaluations));
        let learning = Learning {
            convergence: &self.convergence,
            observation_bounds: &observation_axes.iter().map(ends).collect::<Vec<_>>(),
            observation_names: &on_log_axes(&self.model.names.observation, &observation_axes, label),
            response_names: &on_log_axes(&self.model.names.response, &response_axes, label),
            samples: &self.samples.iter().filter_map(shown).collect::<Vec<_>>(),
            respond: &|spot| {
                let observation = on_log_axes(spot, &observation_axes, |&power| 10_f64.powf(power));
                drawn(&network.predict(&observation), &response_axes)
            },
            workers: &workers.collect::<Vec<_>>(),
        };
        learn_report("Learnt response", self.summary.facts(), &learning)
    }
}

fn on_log_axes<T: Clone>(items: &[T], axes: &[Axis], change: impl Fn(&T) -> T) -> Vec<T> {
    let drawn =
        |(item, axis): (&T, &Axis)| if axis.scale == Scale::Log { change(item) } else { item.clone() };
    items.iter().zip(axes).map(drawn).collect()
}

fn summarise(progress: &Progress, learnt: &Learnt, took: Duration) -> Summary {
    let problem = progress.search.problem();
    let benchmark = progress.award.builtin.map(|builtin| builtin.benchmark);
    let load = |(name, evaluations)| WorkerLoad { name, evaluations };
    Summary {
        format: 1,
        award: progress.award.name.clone(),
        method: problem.method,
        seed: problem.seed,
        species: learnt.samples.len(),
        species_without_response: learnt.samples.iter().filter(|sample| sample.best.is_none()).count(),
        evaluations: progress.evaluations(),
        failed_evaluations: learnt.failed,
        repeated_evaluations: progress.evaluations().saturating_sub(learnt.evaluations),
        mean_award: mean_award(&learnt.samples),
        regret: learnt.regret.map(|regret| regret.stated()),
        held_out: learnt.regret,
        sample_error: benchmark.and_then(|benchmark| benchmark.sample_error(&learnt.samples)),
        network_error: benchmark.and_then(|benchmark| benchmark.network_error(&learnt.network)),
        pieces: learnt.network.pieces(),
        gaussians: learnt.network.gaussians(),
        workers: progress.workers.iter().cloned().map(load).collect(),
        resumed: progress.resumed,
        seconds: took.as_secs_f64(),
        budget: problem.budget(),
        function: learnt.function.clone(),
        converged: learnt.converged > 0,
        converged_species: learnt.converged,
    }
}

fn in_words(regret: Regret) -> String {
    let [stated, mean, worst, unseen] =
        [regret.stated(), regret.mean, regret.worst, regret.unseen].map(figure);
    let allowance = format!(", and {unseen} allowed for what the checks cannot see");
    let allowance = if regret.unseen > 0.0 { &allowance } else { "" };
    format!("{stated} ({mean} on average and {worst} at worst over {}{allowance})", regret.observations)
}

impl Summary {
    /// An error if most species found no response, since the function is then mostly a guess.
    pub fn verdict(&self) -> Result<()> {
        let Self { species, species_without_response: without, .. } = self;
        match 2 * without > *species {
            true => Err(failed(format!(
                "{without} of {species} species found no response that the award could evaluate, so the model is \
                 mostly a guess; check the award and the bounds"
            ))),
            false => Ok(()),
        }
    }

    /// The headline figures, each a label and a text.
    pub fn facts(&self) -> Facts {
        let Summary { award, species, evaluations, .. } = self;
        let each = *evaluations as f64 / *species as f64;
        let regret = self.held_out.map_or("not measured, as the budget is too small".to_owned(), in_words);
        let converged = match self.converged_species {
            0 => "none; nothing has converged, so continue the job with a larger search.budget".to_owned(),
            count => count.to_string(),
        };
        let some = |count: u64| (count > 0).then(|| count.to_string());
        let facts = [
            ("Award", Some(award.clone())),
            ("Evaluations", Some(format!("{evaluations}, or {each:.1} for each of {species} species"))),
            ("Evaluations that gave no number", some(self.failed_evaluations)),
            ("Evaluations repeated after a fault", some(self.repeated_evaluations)),
            ("Species that found no response", some(self.species_without_response as u64)),
            ("Species that converged", Some(converged)),
            ("Function", Some(self.function.clone())),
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
