//! The runs of a comparison.

use std::{path::PathBuf, sync::Mutex};

use peakflock_core::{Result, bad_input};
use peakflock_sim::Trial;
use rayon::prelude::*;

use super::{Case, Outcome, Run, Summary, outcome::FORMAT};
use crate::{Contender, Settings, Value, run};

const MAX_SEEDS: u32 = 100_000;
const MAX_SWEPT_VALUES: usize = 100;
/// Over all runs. The regret of each is kept for the plot.
const MAX_TICKS: u64 = 100_000_000;

pub struct Job {
    swept_key: Option<String>,
    /// Each value of the swept key, if there is a sweep, and the scenario with it.
    variants: Vec<(Option<Value>, run::Job)>,
    contenders: Vec<Contender>,
    seeds: u32,
}

impl Job {
    /// Each contender gets `seeds` runs, counting up from the scenario's seed. A `sweep` repeats all that for each
    /// value of one key.
    pub fn new(
        settings: Settings,
        contenders: Vec<Contender>,
        seeds: u32,
        sweep: Option<(&str, Vec<Value>)>,
    ) -> Result<Self> {
        if contenders.is_empty() || !(1..=MAX_SEEDS).contains(&seeds) {
            return Err(bad_input(format!("a comparison needs a strategy, and from 1 to {MAX_SEEDS} seeds")));
        }
        let swept_key = sweep.as_ref().map(|(key, _)| key.to_string());
        let variants = match sweep {
            None => vec![(None, run::Job::new(settings)?)],
            Some(("swarm.strategy", _)) => {
                return Err(bad_input("--sweep: list strategies with --strategies"));
            }
            Some((key, values)) if !(1..=MAX_SWEPT_VALUES).contains(&values.len()) => {
                return Err(bad_input(format!(
                    "--sweep {key}: expected 1 to {MAX_SWEPT_VALUES} values, as in radio.loss=0,0.25,0.5"
                )));
            }
            Some((key, values)) => {
                let variant = |value: Value| {
                    let mut settings = settings.clone();
                    settings.set(key, value.clone(), "--sweep")?;
                    Ok((Some(value), run::Job::new(settings)?))
                };
                values.into_iter().map(variant).collect::<Result<_>>()?
            }
        };
        let job = Self { swept_key, variants, contenders, seeds };
        let ticks = job
            .cases()
            .map(|(_, job, contender)| Ok(job.replan(contender, 0)?.setup.ticks * u64::from(seeds)));
        match ticks.sum::<Result<u64>>()? {
            ..=MAX_TICKS => Ok(job),
            ticks => Err(bad_input(format!(
                "the runs come to {ticks} ticks, over the limit of {MAX_TICKS}; use fewer seeds"
            ))),
        }
    }

    /// The files that it has read.
    pub fn inputs(&self) -> Vec<PathBuf> {
        self.variants.iter().flat_map(|(_, job)| job.settings.files()).collect()
    }

    fn cases(&self) -> impl Iterator<Item = (&Option<Value>, &run::Job, &Contender)> {
        self.variants
            .iter()
            .flat_map(|(value, job)| self.contenders.iter().map(move |contender| (value, job, contender)))
    }
}

/// Runs a comparison on all cores. After each run, `observer` hears how many are done, and of how many. Its error
/// stops the rest.
pub fn compare(job: &Job, observer: impl FnMut(u64, u64) -> Result<()> + Send) -> Result<Outcome> {
    let cases: Vec<_> = job.cases().collect();
    let total = cases.len() as u64 * u64::from(job.seeds);
    let progress = Mutex::new((0, observer));
    let runs_of = |&(_, variant, contender): &(_, &run::Job, _)| -> Result<Vec<Run>> {
        let run = |seeds_on| {
            let plan = variant.replan(contender, seeds_on)?;
            let run = Run::new(plan.setup.seed, Trial::run(&plan));
            let (done, observer) = &mut *progress.lock().expect("the observer has not panicked");
            *done += 1;
            observer(*done, total).map(|()| run)
        };
        (0..job.seeds).into_par_iter().with_max_len(1).map(run).collect()
    };
    let runs = cases.par_iter().map(runs_of).collect::<Result<Vec<_>>>()?;

    let case = |(index, &(value, _, contender)): (usize, &(&Option<Value>, _, &Contender))| {
        let baseline = index - index % job.contenders.len();
        Case::new(
            contender.to_string(),
            value.clone(),
            &runs[index],
            (baseline != index).then(|| &runs[baseline][..]),
        )
    };
    let first = &job.variants[0].1;
    let summary = Summary {
        format: FORMAT,
        field: first.field_name.clone(),
        first_seed: first.scenario.seed,
        seeds: job.seeds,
        sweep: job.swept_key.clone(),
        cases: cases.iter().enumerate().map(case).collect(),
    };
    Ok(Outcome { summary, runs })
}
