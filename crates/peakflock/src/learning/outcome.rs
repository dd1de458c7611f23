//! What a finished search writes: samples, model, report and summary.

use std::{
    io::{self, Write},
    time::Duration,
};

use anyhow::Result;
use peakflock_learn::{Learnt, Method, Regret, Sample};
use peakflock_response::Model;
use peakflock_view::{Facts, Learning, learn_report};
use serde::Serialize;

use super::{award::Recipe, checkpoint::Checkpoint};
use crate::{figures::figure, output::Results, view};

pub(super) const MODEL: &str = "model.json";
const SAMPLES: &str = "samples.csv";
pub(super) const FILES: &[&str] = &[SAMPLES, MODEL, view::REPORT];

#[derive(Serialize)]
struct Summary {
    format: u32,
    award: String,
    method: Method,
    seed: u64,
    species: usize,
    species_without_response: usize,
    evaluations: u64,
    failed_evaluations: u64,
    repeated_evaluations: u64,
    mean_award: Option<f64>,
    regret: Option<f64>,
    held_out: Option<Regret>,
    /// The paper's Eq. 6 and Eq. 8, for its own two awards.
    sample_error: Option<f64>,
    network_error: Option<f64>,
    pieces: usize,
    gaussians: usize,
    workers: Vec<Load>,
    resumed: bool,
    seconds: f64,
}

#[derive(Serialize)]
struct Load {
    name: String,
    evaluations: u64,
}

pub(super) fn mean_award(samples: &[Sample]) -> Option<f64> {
    let awards: Vec<f64> = samples.iter().filter_map(|sample| Some(sample.best.as_ref()?.1)).collect();
    (!awards.is_empty()).then(|| awards.iter().sum::<f64>() / awards.len() as f64)
}

/// `o1,…,r1,…`.
pub(super) fn header(inputs: usize, outputs: usize) -> String {
    let names =
        (1..=inputs).map(|axis| format!("o{axis}")).chain((1..=outputs).map(|axis| format!("r{axis}")));
    names.collect::<Vec<_>>().join(",")
}

/// One line of CSV, in which NaN is an empty cell.
pub(super) fn write_row(out: &mut impl Write, numbers: impl Iterator<Item = f64>) -> io::Result<()> {
    for (column, number) in numbers.enumerate() {
        let comma = if column > 0 { "," } else { "" };
        if number.is_nan() { write!(out, "{comma}") } else { write!(out, "{comma}{number:?}") }?;
    }
    writeln!(out)
}

pub(super) fn write(state: &Checkpoint, results: &Results, resumed: bool, took: Duration) -> Result<()> {
    let learnt = state.search.learnt()?;
    let (inputs, outputs) = (learnt.network.inputs(), learnt.network.outputs());
    results.write(SAMPLES, |file| {
        writeln!(file, "{},award", header(inputs, outputs))?;
        for Sample { observation, best } in &learnt.samples {
            let (response, award) = best.clone().unwrap_or((vec![f64::NAN; outputs], f64::NAN));
            write_row(file, observation.iter().copied().chain(response).chain([award]))?;
        }
        Ok(())
    })?;
    let model = Model::new(state.recipe().name(), learnt.network.clone());
    results.write(MODEL, |file| Ok(writeln!(file, "{}", model.to_json())?))?;
    let summary = summarise(state, &learnt, resumed, took);
    let facts = facts(&summary);
    report(state, &learnt, facts.clone(), results)?;
    let lines: Vec<String> = facts.iter().map(|(label, text)| format!("{label}: {text}")).collect();
    results.finish(&summary, lines.join("\n"))
}

fn summarise(state: &Checkpoint, learnt: &Learnt, resumed: bool, took: Duration) -> Summary {
    let problem = state.search.problem();
    let benchmark =
        if let Recipe::Builtin(builtin) = state.recipe() { Some(builtin.benchmark) } else { None };
    Summary {
        format: 1,
        award: state.recipe().name(),
        method: problem.method,
        seed: problem.seed,
        species: learnt.samples.len(),
        species_without_response: learnt.samples.iter().filter(|sample| sample.best.is_none()).count(),
        evaluations: state.evaluations(),
        failed_evaluations: learnt.failed,
        repeated_evaluations: state.evaluations().saturating_sub(learnt.evaluations),
        mean_award: mean_award(&learnt.samples),
        regret: learnt.regret.map(|regret| regret.mean),
        held_out: learnt.regret,
        sample_error: benchmark.and_then(|benchmark| benchmark.sample_error(&learnt.samples)),
        network_error: benchmark.and_then(|benchmark| benchmark.network_error(&learnt.network)),
        pieces: learnt.network.pieces(),
        gaussians: learnt.network.gaussians(),
        workers: state
            .workers
            .iter()
            .map(|(name, count)| Load { name: name.clone(), evaluations: *count })
            .collect(),
        resumed,
        seconds: took.as_secs_f64(),
    }
}

fn facts(summary: &Summary) -> Facts {
    let Summary { award, species, evaluations, .. } = summary;
    let each = *evaluations as f64 / *species as f64;
    let regret =
        summary.held_out.map_or("not measured".to_owned(), |Regret { mean, worst, observations, .. }| {
            format!("{} on average and {} at worst, over {observations}", figure(mean), figure(worst))
        });
    let some = |count: u64| (count > 0).then(|| count.to_string());
    let facts = [
        ("Award", Some(award.clone())),
        ("Evaluations", Some(format!("{evaluations}, or {each:.1} for each of {species} species"))),
        ("Evaluations that gave no number", some(summary.failed_evaluations)),
        ("Evaluations repeated after a fault", some(summary.repeated_evaluations)),
        ("Species that found no response", some(summary.species_without_response as u64)),
        ("Mean best award", summary.mean_award.map(figure)),
        ("Regret at new observations", Some(regret)),
        (
            "New observations where the response failed",
            summary.held_out.and_then(|regret| some(regret.unevaluated as u64)),
        ),
    ];
    facts.into_iter().filter_map(|(label, text)| Some((label.to_owned(), text?))).collect()
}

fn report(state: &Checkpoint, learnt: &Learnt, facts: Facts, results: &Results) -> Result<()> {
    let shown = |sample: &Sample| {
        let (response, award) = sample.best.clone()?;
        Some(peakflock_view::Sample { observation: sample.observation.clone(), response, award })
    };
    let bounds: Vec<[f64; 2]> =
        learnt.network.observation_bounds().iter().map(|pair| [pair.0, pair.1]).collect();
    let learning = Learning {
        convergence: &state.convergence,
        observation_bounds: &bounds,
        samples: &learnt.samples.iter().filter_map(shown).collect::<Vec<_>>(),
        respond: &|observation| learnt.network.predict(observation),
        workers: &state.workers,
    };
    view::write_report(results, &learn_report("Learnt response", facts, &learning))
}
