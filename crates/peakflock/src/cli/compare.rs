//! The `compare` command.

use peakflock_core::Result;

use super::{options::Source, output::Destination, status::Status};
use crate::{
    JobKind, NamedStrategy, StrategyName, Value,
    compare::{Job, compare},
    settings::value_of,
};

const EXAMPLES: &str = "\
Examples:
  peakflock compare --strategies seek,lawnmower,switching --seeds 100
  peakflock compare --strategies seek,lawnmower --sweep radio.loss=0,0.25,0.5
  peakflock compare --field lake.nc --strategies seek --sweep swarm.agents=3,6,12 --sweep duration=3600,7200";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Args {
    #[command(flatten)]
    source: Source,
    /// The strategies to run; the others' regret is also given as a ratio to the first's
    #[arg(long, value_name = "A,B", value_delimiter = ',', default_value = "seek,lawnmower,switching")]
    strategies: Vec<StrategyName>,
    /// How many seeds each strategy gets, counting up from the scenario's seed
    #[arg(long, value_name = "N", default_value_t = 30)]
    seeds: u32,
    /// Repeat the comparison for each value of one key; given twice, for each pair of values
    #[arg(long, value_name = "KEY=A,B,C")]
    sweep: Vec<String>,
    #[command(flatten)]
    destination: Destination,
}

pub(super) fn execute(args: Args) -> Result<()> {
    let strategies = args.strategies.into_iter().map(NamedStrategy::BuiltIn).collect();
    let job = Job::swept(
        args.source.settings()?,
        strategies,
        args.seeds,
        args.sweep.iter().map(|flag| sweep(flag)).collect(),
    )?;
    let folder = args.destination.claim(JobKind::Compare, job.inputs())?;
    let mut status = None;
    let outcome = compare(&job, |done, total| {
        status.get_or_insert_with(|| Status::new(total)).show(done, || format!("{done}/{total} runs"));
        Ok(())
    })?;
    outcome.write(&folder)?;
    args.destination.announce(&folder, &outcome.summary, &outcome.summary)
}

fn sweep(flag: &str) -> (&str, Vec<Value>) {
    let (key, list) = flag.split_once('=').unwrap_or((flag, ""));
    match value_of(&format!("[{list}]")) {
        Value::Array(values) => (key.trim(), values),
        _ => (key.trim(), list.split(',').map(value_of).collect()),
    }
}
