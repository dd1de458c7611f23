//! The commands that learn a response function, and the one that evaluates it.

mod award;
mod checkpoint;
mod coordinator;
mod journal;
mod local;
mod outcome;
mod problem;
mod program;
mod protocol;
mod respond;
mod tether;
mod worker;

use std::path::PathBuf;

use anyhow::Result;
use peakflock_net::{Listener, Service};

use self::{coordinator::Coordinator, journal::Journal, problem::Source};
use crate::{
    launcher,
    options::{Destination, KeyFile},
};

const LEARN_EXAMPLES: &str = "\
Examples:
  peakflock learn                                  the built-in award a2
  peakflock learn problem.toml --out results       your own award; the same command resumes a broken run
  peakflock learn --set award.builtin=arm --set search.method=ms-pso";

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Learn a response function on this machine: a coordinator and its workers
    #[command(after_help = LEARN_EXAMPLES)]
    Learn {
        #[command(flatten)]
        source: Source,
        /// How many worker processes to start [default: one for each core]
        #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=512))]
        workers: Option<u16>,
        /// Evaluate the award on one thread of this process
        #[arg(long, conflicts_with = "workers")]
        in_process: bool,
        #[command(flatten)]
        destination: Destination,
    },
    /// Hand out the species of a problem to workers that join
    #[command(
        after_help = "Example:\n  peakflock coordinator problem.toml --listen 0.0.0.0:7500 --key-file key --out results"
    )]
    Coordinator {
        #[command(flatten)]
        source: Source,
        /// Where workers connect
        #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:7500")]
        listen: String,
        #[command(flatten)]
        key: KeyFile,
        #[command(flatten)]
        destination: Destination,
    },
    /// Run species for a coordinator
    #[command(
        after_help = "Example:\n  peakflock worker problem.toml --coordinator lab-1:7500 --key-file key"
    )]
    Worker {
        #[command(flatten)]
        source: Source,
        /// The coordinator's address
        #[arg(long, value_name = "HOST:PORT")]
        coordinator: String,
        #[command(flatten)]
        key: KeyFile,
    },
    /// Print a learnt model's responses to a table of observations
    #[command(after_help = "Example:\n  peakflock respond results/model.json observations.csv")]
    Respond {
        /// A model.json that `learn` wrote, or its folder
        #[arg(value_name = "MODEL.json")]
        model: PathBuf,
        /// A table with columns o1, o2, …, or - for standard input
        #[arg(value_name = "OBSERVATIONS.csv")]
        observations: PathBuf,
    },
    #[command(hide = true)]
    Tether(tether::Args),
}

pub(crate) fn execute(command: Command) -> Result<()> {
    match command {
        Command::Learn { source, workers, in_process, destination } => {
            let job = source.load()?;
            let mut journal = Journal::open(&job, &destination)?;
            let outcome = match in_process {
                true => local::in_process(&job, &mut journal),
                false => launcher::run(local::on_workers(&source, &job, workers, &mut journal)),
            };
            journal.close(outcome)
        }
        Command::Coordinator { source, listen, key, destination } => {
            let (job, key) = (source.load()?, key.load()?);
            let mut journal = None;
            let outcome = launcher::run(async {
                let listener = Listener::bind(&listen, Service::Coordinator, &key).await?;
                let journal = journal.insert(Journal::open(&job, &destination)?);
                tracing::info!("listening for workers on {}", listener.local_addr());
                let mut coordinator = Coordinator::new(listener, &job);
                let outcome = coordinator.serve(journal).await;
                coordinator.dismiss(outcome.is_ok()).await;
                outcome
            });
            match journal {
                Some(journal) => journal.close(outcome),
                None => outcome,
            }
        }
        Command::Worker { source, coordinator, key } => {
            launcher::run_child(worker::serve(source.program()?, &coordinator, &key.load()?))
        }
        Command::Respond { model, observations } => respond::execute(&model, &observations),
        Command::Tether(args) => tether::execute(args),
    }
}
