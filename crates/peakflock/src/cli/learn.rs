//! The commands that learn a response function, and the one that evaluates it.

use std::{
    collections::BTreeMap,
    ffi::OsString,
    path::PathBuf,
    time::{Duration, Instant},
};

use peakflock_cluster::learning::Coordinator;
use peakflock_core::{Result, failed, figures::figure};
use peakflock_net::{Key, Listener, Service};

use super::{
    key::KeyFile,
    launcher::{self, Children, EventLoop},
    options::Overrides,
    output::Destination,
    respond,
};
use crate::{
    JobKind, Settings,
    learn::{Job, Progress, Recipe, Writer, work},
};

const PROGRESS_INTERVAL: Duration = Duration::from_secs(2);
/// How often the workers are started again after every one of them has died.
const MAX_RELAUNCHES: u32 = 3;

/// One worker can end a short job before the others that were started with it have come. Untold, they would wait for minutes.
/// This covers a try at connecting that times out, the next try, and two seconds between the containers' starts.
const SHORTEST_STAY: Duration = Duration::from_secs(5);
/// A worker that has not joined by then is frozen.
const JOINING_LIMIT: Duration = Duration::from_secs(60);
/// The most turns that are open when the method places the species.
const PLACED_AT_ONCE: usize = 24;

const LEARN_EXAMPLES: &str = "\
Examples:
  peakflock learn                                  the built-in award a2
  peakflock learn problem.toml --out results       your own award; the same command resumes a broken run
  peakflock learn problem.toml --out results --set search.budget=5000   continues a finished one
  peakflock learn --set award.builtin=arm --set search.method=ms-pso";

#[derive(clap::Subcommand)]
pub(super) enum Command {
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
        results: Results,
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
        results: Results,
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
        /// A table with a column for each observation (o1, o2, … unless they have names), or - for standard input
        #[arg(value_name = "OBSERVATIONS.csv")]
        observations: PathBuf,
    },
}

#[derive(clap::Args)]
pub(super) struct Source {
    /// The problem file; `peakflock init problem` writes one to start from
    #[arg(value_name = "PROBLEM.toml")]
    problem: Option<PathBuf>,
    #[command(flatten)]
    overrides: Overrides,
}

#[derive(clap::Args)]
pub(super) struct Results {
    #[command(flatten)]
    destination: Destination,
    /// Resume although the award's script or arguments have changed, since it still gives the same awards
    #[arg(long)]
    same_award: bool,
}

impl Source {
    fn settings(&self) -> Result<Settings> {
        self.overrides.apply(self.problem.as_deref())
    }

    /// The arguments that give another process the same program.
    fn arguments(&self) -> Vec<OsString> {
        let sets = self.overrides.set.iter().map(|assignment| format!("--set={assignment}").into());
        sets.chain(self.problem.iter().flat_map(|path| ["--".into(), path.into()])).collect()
    }
}

/// Sees each step of a search, with the number of workers.
type Observer<'a> = &'a mut dyn FnMut(&Progress, usize) -> Result<()>;

pub(super) fn execute(command: Command) -> Result<()> {
    match command {
        Command::Learn { source, workers, in_process, results } => {
            let job = Job::new(&source.settings()?)?;
            search(&job, &results, |progress, observer| match in_process {
                true => progress.advance(&job, |progress| observer(progress, 1)),
                false => launcher::run(on_workers(&source, &job, workers, progress, observer)),
            })
        }
        Command::Coordinator { source, listen, key, results } => {
            let job = Job::new(&source.settings()?)?;
            let event_loop = EventLoop::new()?;
            let listener = event_loop.prepare(Listener::bind(&listen, Service::Coordinator, &key.load()?))?;
            search(&job, &results, |progress, observer| {
                event_loop.run(async {
                    tracing::info!("listening for workers on {}", listener.local_addr());
                    let mut coordinator = Coordinator::new(listener, job.welcome());
                    let stays_until = Instant::now() + SHORTEST_STAY;
                    let ending = coordinator.serve(progress, observer).await;
                    coordinator.dismiss(ending.is_ok()).await;
                    if ending.is_ok() {
                        let _ = tokio::time::timeout_at(stays_until.into(), coordinator.turn_away()).await;
                    }
                    ending
                })
            })
        }
        Command::Worker { source, coordinator, key } => {
            launcher::run_child(work(&source.settings()?, &coordinator, &key.load()?))
        }
        Command::Respond { model, observations } => respond::execute(&model, &observations),
    }
}

/// Lets `advance` run a search to its end, with checkpoints and progress lines, and prints the result.
fn search(
    job: &Job,
    Results { destination, same_award }: &Results,
    advance: impl FnOnce(&mut Progress, Observer) -> Result<()>,
) -> Result<()> {
    let folder = destination.claim(JobKind::Learn, job.inputs.clone())?;
    let mut progress = Progress::resume(job, &folder, *same_award)?;
    let path = folder.path().display();
    let budget = job.problem.budget();
    match progress.resumed {
        true => tracing::info!("resuming the run in {path} after {} evaluations", progress.evaluations()),
        false => tracing::info!("learning with at most {budget} evaluations, into {path}"),
    }
    let mut writer = Writer::new(&folder, &progress);
    let started = Instant::now();
    let mut next_line = PROGRESS_INTERVAL;
    let ending = advance(&mut progress, &mut |progress, workers| {
        let elapsed = started.elapsed();
        if elapsed >= next_line {
            next_line = elapsed + PROGRESS_INTERVAL.max(elapsed / 20);
            let best = progress.convergence.last().map_or("unknown".to_owned(), |point| figure(point[1]));
            tracing::info!(
                "{} of at most {budget} evaluations; mean best award {best}; workers: {workers}",
                progress.evaluations()
            );
        }
        writer.observe(progress)
    });
    let summary = writer.finish(&mut progress, ending)?.summary;
    let lines: Vec<_> = summary.facts().iter().map(|(label, text)| format!("{label}: {text}")).collect();
    destination.announce(&folder, &summary, lines.join("\n"))?;
    summary.verdict()
}

async fn on_workers(
    source: &Source,
    job: &Job,
    workers: Option<u16>,
    progress: &mut Progress,
    observer: Observer<'_>,
) -> Result<()> {
    let useful = if job.problem.species() == 0 { PLACED_AT_ONCE } else { job.problem.species().max(2) };
    let cores = || std::thread::available_parallelism().map_or(1, usize::from).min(useful);
    let listener = Listener::bind("127.0.0.1:0", Service::Coordinator, &Key::default()).await?;
    let mut arguments: Vec<OsString> =
        vec!["worker".into(), "--coordinator".into(), listener.local_addr().to_string().into()];
    if matches!(job.recipe, Recipe::Program) {
        arguments.extend(source.arguments());
    }
    let launch = || Children::spawn(vec![arguments.clone(); workers.map_or_else(cores, usize::from)]);
    let mut children = launch()?;
    let mut relaunches = 0;
    // When each child that is not with the coordinator is to be replaced.
    let mut deadlines = BTreeMap::new();
    let mut coordinator = Coordinator::new(listener, job.welcome());
    loop {
        let (_, status) = tokio::select! {
            outcome = coordinator.serve(progress, &mut *observer) => break outcome?,
            exit = children.next_exit() => exit?,
            () = tokio::time::sleep(Duration::from_secs(1)) => {
                let joined = coordinator.processes();
                for id in children.process_ids() {
                    let deadline = deadlines.entry(id).or_insert_with(|| Instant::now() + JOINING_LIMIT);
                    if joined.contains(&id) {
                        *deadline = Instant::now();
                    } else if Instant::now() > *deadline {
                        tracing::warn!("replacing the worker with process id {id}, which is frozen");
                        children.replace(id)?;
                    }
                }
                continue;
            }
        };
        if children.running() == 0 {
            if relaunches == MAX_RELAUNCHES {
                return Err(failed(format!("the workers keep dying; the last one ended with {status}")));
            }
            children = launch()?;
            relaunches += 1;
        }
    }
    coordinator.dismiss(true).await;
    tokio::select! {
        () = children.finish() => {}
        () = coordinator.turn_away() => {}
    }
    Ok(())
}
