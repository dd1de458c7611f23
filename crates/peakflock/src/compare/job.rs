//! The runs of a comparison.

use std::{path::PathBuf, sync::Mutex};

use peakflock_core::{Result, require};
use peakflock_sim::Trial;
use rayon::prelude::*;

use super::{Case, Outcome, Run, Summary};
use crate::{NamedStrategy, Settings, Value, run};

const FORMAT: u32 = 1;
const MAX_SEEDS: u32 = 100_000;
const MAX_SWEPT_VALUES: usize = 100;
const MAX_SWEEPS: usize = 2;
/// Over all runs. The regret of each is kept for the plot.
const MAX_TICKS: u64 = 100_000_000;

pub struct Job {
    swept_keys: Vec<String>,
    /// Each combination of the swept keys' values, and the scenario with it.
    variants: Vec<(Vec<Value>, run::Job)>,
    strategies: Vec<NamedStrategy>,
    seeds: u32,
}

impl Job {
    /// Each strategy gets `seeds` runs, counting up from the scenario's seed. A `sweep` repeats all that for each
    /// value of one key.
    pub fn new(
        settings: Settings,
        strategies: Vec<NamedStrategy>,
        seeds: u32,
        sweep: Option<(&str, Vec<Value>)>,
    ) -> Result<Self> {
        Self::swept(settings, strategies, seeds, sweep.into_iter().collect())
    }

    /// The same for every combination of the values of up to two keys.
    pub fn swept(
        settings: Settings,
        strategies: Vec<NamedStrategy>,
        seeds: u32,
        sweeps: Vec<(&str, Vec<Value>)>,
    ) -> Result<Self> {
        require(!strategies.is_empty(), "strategies", "name at least one")?;
        require((1..=MAX_SEEDS).contains(&seeds), "seeds", format_args!("must be from 1 to {MAX_SEEDS}"))?;
        require(sweeps.len() <= MAX_SWEEPS, "sweep", format_args!("takes at most {MAX_SWEEPS} keys"))?;
        let mut swept_keys = Vec::new();
        let mut combinations = vec![(Vec::new(), settings)];
        for (key, values) in sweeps {
            require(key != "swarm.strategy", "sweep", "list strategies with --strategies")?;
            require(!swept_keys.contains(&key.to_owned()), "sweep", format_args!("names {key} twice"))?;
            let reason =
                format!("expected 1 to {MAX_SWEPT_VALUES} values in all, as in radio.loss=0,0.25,0.5");
            require((1..=MAX_SWEPT_VALUES).contains(&(values.len() * combinations.len())), "sweep", reason)?;
            let extended = |((earlier, settings), value): (&(Vec<Value>, Settings), &Value)| {
                let mut settings = settings.clone();
                settings.set(key, value.clone(), "--sweep")?;
                Ok((earlier.iter().chain([value]).cloned().collect(), settings))
            };
            let pairs =
                combinations.iter().flat_map(|earlier| values.iter().map(move |value| (earlier, value)));
            combinations = pairs.map(extended).collect::<Result<_>>()?;
            swept_keys.push(key.to_owned());
        }
        let variant = |(values, settings)| Ok((values, run::Job::new(settings)?));
        let variants = combinations.into_iter().map(variant).collect::<Result<_>>()?;
        let job = Self { swept_keys, variants, strategies, seeds };
        let mut ticks = 0;
        for (_, variant, strategy) in job.cases() {
            ticks += variant.replan(strategy, 0)?.setup.ticks * u64::from(seeds);
        }
        let reason = format!("the runs come to {ticks} ticks, over the limit of {MAX_TICKS}; use fewer");
        require(ticks <= MAX_TICKS, "seeds", reason)?;
        Ok(job)
    }

    /// The files that it has read.
    pub fn inputs(&self) -> Vec<PathBuf> {
        self.variants.iter().flat_map(|(_, job)| job.settings.files()).collect()
    }

    fn cases(&self) -> impl Iterator<Item = (&Vec<Value>, &run::Job, &NamedStrategy)> {
        self.variants
            .iter()
            .flat_map(|(value, job)| self.strategies.iter().map(move |strategy| (value, job, strategy)))
    }
}

/// Runs a comparison on all cores. After each run, `observer` hears how many are done, and of how many. Its error
/// stops the rest.
pub fn compare(job: &Job, observer: impl FnMut(u64, u64) -> Result<()> + Send) -> Result<Outcome> {
    let cases: Vec<_> = job.cases().collect();
    let total = cases.len() as u64 * u64::from(job.seeds);
    let progress = Mutex::new((0, observer));
    let runs_of = |&(_, variant, strategy): &(_, &run::Job, _)| -> Result<Vec<Run>> {
        let run = |seeds_on| {
            let plan = variant.replan(strategy, seeds_on)?;
            let run = Run::new(plan.setup.seed, plan.mission.goal.kind, Trial::run(&plan));
            let (done, observer) = &mut *progress.lock().expect("the observer has not panicked");
            *done += 1;
            observer(*done, total).map(|()| run)
        };
        (0..job.seeds).into_par_iter().with_max_len(1).map(run).collect()
    };
    let runs = cases.par_iter().map(runs_of).collect::<Result<Vec<_>>>()?;

    let case = |(index, &(values, variant, strategy)): (usize, &(&Vec<Value>, &run::Job, &NamedStrategy))| {
        let baseline = index - index % job.strategies.len();
        let first = (baseline != index).then(|| &runs[baseline][..]);
        Case::new(
            strategy.to_string(),
            values.clone(),
            &variant.plan,
            variant.scenario.clock(),
            &runs[index],
            first,
        )
    };
    let first = &job.variants[0].1;
    let summary = Summary {
        format: FORMAT,
        field: first.field_name.clone(),
        first_seed: first.scenario.seed,
        seeds: job.seeds,
        sweep: job.swept_keys.first().cloned(),
        sweeps: job.swept_keys.clone(),
        cases: cases.iter().enumerate().map(case).collect(),
    };
    Ok(Outcome { summary, runs })
}
