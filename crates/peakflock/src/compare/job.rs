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

    /// Every run, for a caller that has them made elsewhere, each by [`run::Job::trial`].
    pub fn tasks(&self) -> Vec<Task> {
        let of_case = |(case, (values, ..)): (usize, (&Vec<Value>, _, _))| {
            let changes: Vec<_> = self.swept_keys.iter().cloned().zip(values.iter().cloned()).collect();
            let strategy = case % self.strategies.len();
            (0..self.seeds).map(move |seeds_on| Task { changes: changes.clone(), strategy, seeds_on })
        };
        self.cases().enumerate().flat_map(of_case).collect()
    }

    /// The outcome of the `trials` that the [`Job::tasks`] gave, in their order.
    pub fn conclude(&self, trials: Vec<Trial>) -> Result<Outcome> {
        require(
            trials.len() == self.cases().count() * self.seeds as usize,
            "trials",
            "needs one for each task",
        )?;
        let mut trials = trials.into_iter();
        let runs_of = |(_, variant, _)| {
            (0..self.seeds)
                .zip(&mut trials)
                .map(|(seeds_on, trial)| measured(variant, seeds_on, trial))
                .collect()
        };
        Ok(self.summarise(self.cases().map(runs_of).collect()))
    }

    fn cases(&self) -> impl Iterator<Item = (&Vec<Value>, &run::Job, &NamedStrategy)> {
        self.variants
            .iter()
            .flat_map(|(value, job)| self.strategies.iter().map(move |strategy| (value, job, strategy)))
    }

    fn summarise(&self, runs: Vec<Vec<Run>>) -> Outcome {
        let case =
            |(index, (values, variant, strategy)): (usize, (&Vec<Value>, &run::Job, &NamedStrategy))| {
                let baseline = index - index % self.strategies.len();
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
        let first = &self.variants[0].1;
        let summary = Summary {
            format: FORMAT,
            field: first.field_name.clone(),
            first_seed: first.scenario.seed,
            seeds: self.seeds,
            sweep: self.swept_keys.first().cloned(),
            sweeps: self.swept_keys.clone(),
            cases: self.cases().enumerate().map(case).collect(),
        };
        Outcome { summary, runs }
    }
}

/// One run of a comparison.
pub struct Task {
    /// The swept keys, with their values in this run.
    pub changes: Vec<(String, Value)>,
    /// Its place among the job's strategies.
    pub strategy: usize,
    /// How far its seed is from the scenario's.
    pub seeds_on: u32,
}

fn measured(variant: &run::Job, seeds_on: u32, trial: Trial) -> Run {
    Run::new(variant.scenario.seed + u64::from(seeds_on), variant.plan.mission.goal.kind, trial)
}

/// Runs a comparison on all cores. After each run, `observer` hears how many are done, and of how many. Its error
/// stops the rest.
pub fn compare(job: &Job, observer: impl FnMut(u64, u64) -> Result<()> + Send) -> Result<Outcome> {
    compare_watched(job, observer, || Ok(()))
}

/// The same, with a `check` after each tick of each run, whose error stops even the runs under way.
pub fn compare_watched(
    job: &Job,
    observer: impl FnMut(u64, u64) -> Result<()> + Send,
    check: impl Fn() -> Result<()> + Sync,
) -> Result<Outcome> {
    let cases: Vec<_> = job.cases().collect();
    let total = cases.len() as u64 * u64::from(job.seeds);
    let at_once = rayon::current_num_threads().min(total as usize);
    job.variants.iter().try_for_each(|(_, variant)| variant.check_memory(at_once))?;
    let progress = Mutex::new((0, observer));
    let runs_of = |&(_, variant, strategy): &(_, &run::Job, _)| -> Result<Vec<Run>> {
        let run = |seeds_on| {
            let run = measured(variant, seeds_on, variant.trial(strategy, seeds_on, &check)?);
            let (done, observer) = &mut *progress.lock().expect("the observer has not panicked");
            *done += 1;
            observer(*done, total).map(|()| run)
        };
        (0..job.seeds).into_par_iter().with_max_len(1).map(run).collect()
    };
    Ok(job.summarise(cases.par_iter().map(runs_of).collect::<Result<_>>()?))
}
