//! The `compare` command: strategies side by side, on the same seeds.

mod outcome;
mod statistics;
mod tables;

use std::sync::Mutex;

use anyhow::Result;
use peakflock_sim::{Plan, Trial};
use peakflock_swarm::Strategy;
use rayon::prelude::*;
use serde::Serialize;
use toml::Value;

use self::outcome::{Case, Run};
use crate::{
    failure::bad_input,
    options::Destination,
    output::Results,
    run::status::Status,
    scenario::{Loaded, Source},
    settings::value_of,
    view,
};

const FORMAT: u32 = 1;
const MAX_SEEDS: i64 = 100_000;
const MAX_SWEPT_VALUES: usize = 100;
/// Over all runs. The regret of each is kept for the plot.
const MAX_TICKS: u64 = 100_000_000;

const EXAMPLES: &str = "\
Examples:
  peakflock compare --strategies seek,lawnmower,switching --seeds 100
  peakflock compare --strategies seek,lawnmower --sweep radio.loss=0,0.25,0.5
  peakflock compare --field lake.nc --strategies seek --sweep swarm.agents=3,6,12";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    #[command(flatten)]
    source: Source,
    /// The strategies to run; the others' regret is also given as a ratio to the first's
    #[arg(long, value_name = "A,B", value_delimiter = ',', default_value = "seek,lawnmower,switching")]
    strategies: Vec<Strategy>,
    /// How many seeds each strategy gets, counting up from the scenario's seed
    #[arg(long, value_name = "N", default_value_t = 30, value_parser = clap::value_parser!(u32).range(1..=MAX_SEEDS))]
    seeds: u32,
    /// Repeat the comparison for each value of one key
    #[arg(long, value_name = "KEY=A,B,C")]
    sweep: Option<String>,
    #[command(flatten)]
    destination: Destination,
}

#[derive(Serialize)]
struct Comparison {
    format: u32,
    field: String,
    first_seed: u64,
    seeds: u32,
    /// The swept key.
    sweep: Option<String>,
    cases: Vec<Case>,
}

pub(crate) fn execute(args: Args) -> Result<()> {
    let (sweep, variants) = variants(&args)?;
    let first = &variants[0].1;
    let (field, first_seed) = (first.field_name.clone(), first.scenario.seed);
    let plan = |loaded: &Loaded, strategy, offset: u32| -> Result<Plan> {
        loaded.replan(|scenario| {
            scenario.swarm.strategy = Some(strategy);
            scenario.seed += u64::from(offset);
        })
    };
    let cases: Vec<_> = variants
        .iter()
        .flat_map(|variant| args.strategies.iter().map(move |&strategy| (variant, strategy)))
        .collect();
    let mut ticks = 0_u64;
    for &((_, loaded), strategy) in &cases {
        ticks += plan(loaded, strategy, 0)?.setup.ticks * u64::from(args.seeds);
    }
    if ticks > MAX_TICKS {
        return Err(bad_input(format!(
            "the runs come to {ticks} ticks, over the limit of {MAX_TICKS}; use fewer seeds"
        )));
    }
    let results = Results::claim(&args.destination, "compare", &[tables::CASES, tables::RUNS, view::REPORT])?;

    let total = cases.len() as u64 * u64::from(args.seeds);
    let progress = Mutex::new((0, Status::new(total)));
    let run = |loaded: &Loaded, strategy, offset| -> Result<Run> {
        let plan = plan(loaded, strategy, offset)?;
        let run = Run::new(plan.setup.seed, Trial::run(&plan));
        let (done, status) = &mut *progress.lock().expect("showing progress does not panic");
        *done += 1;
        status.show(*done, || format!("{done}/{total} runs"));
        Ok(run)
    };
    let runs_of = |&((_, loaded), strategy): &(&Variant, Strategy)| -> Result<Vec<Run>> {
        (0..args.seeds).into_par_iter().with_max_len(1).map(|offset| run(loaded, strategy, offset)).collect()
    };
    let runs = cases.par_iter().map(runs_of).collect::<Result<Vec<_>>>()?;

    let case = |(index, &((value, _), strategy)): (usize, &(&Variant, Strategy))| {
        let baseline = index - index % args.strategies.len();
        Case::new(strategy, value.clone(), &runs[index], (baseline != index).then(|| &runs[baseline][..]))
    };
    let cases = cases.iter().enumerate().map(case).collect();
    let comparison = Comparison { format: FORMAT, field, first_seed, seeds: args.seeds, sweep, cases };
    tables::write(&results, &comparison, runs)?;
    results.finish(&comparison, &comparison)
}

/// One value of the swept key, if there is a sweep, and the scenario with it.
type Variant = (Option<Value>, Loaded);

fn variants(args: &Args) -> Result<(Option<String>, Vec<Variant>)> {
    let Some(sweep) = &args.sweep else { return Ok((None, vec![(None, args.source.load()?)])) };
    let misused = |reason: &str| bad_input(format!("--sweep {sweep}: {reason}"));
    let (key, list) = sweep.split_once('=').unwrap_or((sweep, ""));
    let values = match value_of(&format!("[{list}]")) {
        Value::Array(values) => values,
        _ => list.split(',').map(value_of).collect(),
    };
    let key = key.trim();
    if values.is_empty() || values.len() > MAX_SWEPT_VALUES {
        return Err(misused(&format!(
            "expected 1 to {MAX_SWEPT_VALUES} values, as in radio.loss=0,0.25,0.5"
        )));
    }
    if key == "swarm.strategy" {
        return Err(misused("list strategies with --strategies"));
    }
    let settings = args.source.settings()?;
    let variant = |value: Value| {
        let mut settings = settings.clone();
        settings.set(key, value.clone(), "--sweep")?;
        Ok((Some(value), Loaded::new(settings)?))
    };
    Ok((Some(key.to_owned()), values.into_iter().map(variant).collect::<Result<_>>()?))
}
