//! The `field-server` command.

use std::{fs, time::Duration};

use peakflock_cluster::field_server::{FieldServer, Port, Timing};
use peakflock_core::Result;

use super::{
    console::{Console, ViewOptions},
    key::KeyFile,
    launcher::EventLoop,
    options::{Source, number_in, seconds},
    output::{DEFAULT_PARENT, Destination},
};
use crate::{
    Folder, JobKind,
    run::{Checkpoint, Job, Outcome},
};

/// Surplus agents that are started together arrive within this of each other.
const SETTLE: Duration = Duration::from_secs(1);

const EXAMPLES: &str = "\
Examples:
  peakflock field-server --listen 127.0.0.1:7400
  peakflock field-server scenario.toml --listen 0.0.0.0:7400 --key-file swarm.key --out results

Started again with the same --out, it resumes an unfinished run from its checkpoint.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Args {
    #[command(flatten)]
    source: Source,
    /// Where agents join, over both TCP and UDP; port 0 picks a free one
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:7400")]
    listen: String,
    #[command(flatten)]
    destination: Destination,
    /// Without --out, go on with the newest run under peakflock-out if it is unfinished and of this scenario
    #[arg(long, conflicts_with = "force")]
    resume: bool,
    #[command(flatten)]
    view: ViewOptions,
    #[command(flatten)]
    options: Options,
}

/// How a field-server treats time and strangers.
#[derive(clap::Args)]
pub(super) struct Options {
    /// Tick by the clock, this many times a second, and wait for no agent [default: lockstep]
    #[arg(long, value_name = "RATE", value_parser = period)]
    real_time: Option<Duration>,
    /// Go on without an agent that has been silent for this long
    #[arg(long, value_name = "SECONDS", default_value = "5", value_parser = seconds)]
    deadline: Duration,
    /// Start with too few agents when nobody new has joined for this long
    #[arg(long, value_name = "SECONDS", default_value = "20", value_parser = seconds)]
    wait: Duration,
    #[command(flatten)]
    pub(super) key: KeyFile,
}

impl Options {
    pub(super) fn timing(&self, settle: Duration) -> Timing {
        Timing { period: self.real_time, deadline: self.deadline, settle, wait: self.wait }
    }
}

fn period(rate: &str) -> Result<Duration, String> {
    number_in(0.001..=500.0, rate).map(|rate| Duration::from_secs_f64(rate.recip()))
}

pub(super) fn execute(args: Args) -> Result<()> {
    let job = Job::new(args.source.settings()?)?;
    let event_loop = EventLoop::new()?;
    let port = event_loop.prepare(Port::bind(&args.listen, &args.options.key.load()?))?;
    let newest = (args.resume && args.destination.out.is_none()).then(|| newest_unfinished(&job)).flatten();
    let inputs = job.settings.files();
    let folder = newest.map_or_else(|| args.destination.claim(JobKind::FieldServer, inputs), Ok)?;
    let checkpoint = Checkpoint::find(&folder, &job)?;
    let mut console = Console::start(&job, &folder, checkpoint.as_ref(), &args.view)?;
    let served = event_loop.run(async {
        let saved = checkpoint.map(Checkpoint::into_parts);
        serve(&job, FieldServer::new(port, &job.plan, saved, args.options.timing(SETTLE)), &mut console).await
    });
    let path = folder.path().display();
    let outcome =
        served.inspect_err(|_| tracing::info!("to resume this run, start again with --out {path}"))?;
    args.destination.announce(&folder, &outcome.summary, &outcome.summary)?;
    console.linger()
}

/// Runs to the end, stores the results, and then lets the agents go.
pub(super) async fn serve(job: &Job, mut server: FieldServer, console: &mut Console<'_>) -> Result<Outcome> {
    let maps = server.run(console).await?;
    let outcome = Outcome::new(job, &server.world, &maps, Some(server.transport()));
    console.writer.finish(&outcome)?;
    server.dismiss().await;
    Ok(outcome)
}

/// The newest of the numbered folders, if it holds an unfinished run of this scenario that nobody is serving.
fn newest_unfinished(job: &Job) -> Option<Folder> {
    let numbered = fs::read_dir(DEFAULT_PARENT).ok()?.flatten().filter_map(|entry| {
        let number: u32 = entry.file_name().to_str()?.strip_prefix("run-")?.parse().ok()?;
        Some((number, entry.path()))
    });
    let (_, path) = numbered.max()?;
    let folder = Folder::claim(&path, JobKind::FieldServer, false, job.settings.files()).ok()?;
    Checkpoint::find(&folder, job).ok()?.map(|_| folder)
}
