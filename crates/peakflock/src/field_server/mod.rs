//! The `field-server` command, and `run` with one process per agent.

mod checkpoint;
mod conductor;
#[cfg(test)]
mod fuzz;
mod hub;
mod lines;
mod port;
mod roster;
mod round;
mod transport;

use std::{ffi::OsString, ops::RangeInclusive, time::Duration};

use anyhow::{Result, bail};

use self::{
    checkpoint::Checkpoint,
    conductor::{Conductor, Lobby},
    hub::Hub,
    port::Port,
};
use crate::{
    failure::bad_input,
    launcher::{Children, EventLoop},
    options::{Destination, KeyFile},
    run::Logbook,
    scenario::{Loaded, Source},
    view::ViewOptions,
};

/// Surplus agents that are started together arrive within this of each other.
const SETTLE: Duration = Duration::from_secs(1);

/// Beyond this, one machine runs out of memory or of processes.
const MAX_LOCAL_AGENTS: u32 = 1000;

const EXAMPLES: &str = "\
Examples:
  peakflock field-server --listen 127.0.0.1:7400
  peakflock field-server scenario.toml --listen 0.0.0.0:7400 --key-file swarm.key --out results

Started again with the same --out, it resumes an unfinished run from its checkpoint.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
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
pub(crate) struct Options {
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
    key: KeyFile,
}

fn number_in(range: RangeInclusive<f64>, text: &str) -> Result<f64, String> {
    let number = text.parse().ok().filter(|number| range.contains(number));
    number.ok_or_else(|| format!("expected a number from {} to {}", range.start(), range.end()))
}

pub(crate) fn seconds(text: &str) -> Result<Duration, String> {
    number_in(0.5..=1e8, text).map(Duration::from_secs_f64)
}

fn period(rate: &str) -> Result<Duration, String> {
    number_in(0.001..=500.0, rate).map(|rate| Duration::from_secs_f64(rate.recip()))
}

pub(crate) fn execute(mut args: Args) -> Result<()> {
    let (loaded, key, event_loop) = (args.source.load()?, args.options.key.load()?, EventLoop::new()?);
    let port = event_loop.prepare(Port::bind(&args.listen, &key))?;

    let destination = &mut args.destination;
    if args.resume && destination.out.is_none() {
        destination.out = checkpoint::newest_unfinished(&loaded);
    }
    let existing = destination.out.as_deref().filter(|folder| folder.is_dir());
    let lock = existing.map(checkpoint::lock).transpose()?;
    let saved = existing.filter(|_| !destination.force).map(Checkpoint::read).transpose()?.flatten();
    let progress = saved.as_ref().map(|saved| saved.progress.clone());
    let (logbook, world) = Logbook::open(&loaded, destination, &args.view, progress)?;
    let _lock = lock.map_or_else(|| checkpoint::lock(logbook.results().folder()), Ok)?;

    let (address, folder) = (port.address(), logbook.results().folder().display().to_string());
    let served = event_loop.run(async {
        let mut hub = Hub::new(port, loaded.plan.mission.clone(), &world, args.options.deadline);
        let mut expected = (0..loaded.plan.setup.agents).collect();
        if let Some(saved) = saved.filter(|_| world.tick() > 0) {
            tracing::info!("resuming {folder} at tick {}", world.tick());
            (expected, hub.snapshots, hub.transport) = (saved.seated, saved.snapshots, saved.transport);
            transport::list(&mut hub.transport.resumed_at, world.tick());
        }
        let count = expected.len();
        let lobby = Lobby { expected, settle: SETTLE, wait: args.options.wait };
        let mut conductor = Conductor::new(hub, logbook, world, lobby, &args.options);
        conductor.keep_checkpoints()?;
        tracing::info!("listening on {address} for {count} agents");
        conductor.conduct().await?;
        conductor.hub.dismiss().await;
        Ok(conductor.logbook)
    });
    served.inspect_err(|_| tracing::info!("to resume this run, start again with --out {folder}"))?.linger()
}

/// Serves on loopback, to agents that it starts itself.
pub(crate) fn run_locally(
    loaded: &Loaded,
    destination: &Destination,
    view: &ViewOptions,
    options: &Options,
) -> Result<()> {
    let agents = loaded.plan.setup.agents;
    if agents > MAX_LOCAL_AGENTS {
        return Err(bad_input(format!(
            "`run` starts at most {MAX_LOCAL_AGENTS} processes, and swarm.agents is {agents}; pass --in-process"
        )));
    }
    let key = options.key.load()?;
    let (logbook, world) = Logbook::open(loaded, destination, view, None)?;
    let logbook = EventLoop::new()?.run(async {
        let port = Port::bind("127.0.0.1:0", &key).await?;
        let address = port.address().to_string();
        let arguments = |id: u32| {
            let key = options.key.key_file.iter().flat_map(|file| ["--key-file".into(), file.into()]);
            ["agent", "--server", &address, "--id", &id.to_string()]
                .map(OsString::from)
                .into_iter()
                .chain(key)
        };
        let mut children = Children::spawn((0..agents).map(arguments))?;
        tracing::info!("started {agents} agent processes, with the field-server on {address}");

        let hub = Hub::new(port, loaded.plan.mission.clone(), &world, options.deadline);
        let lobby = Lobby { expected: (0..agents).collect(), settle: Duration::ZERO, wait: options.wait };
        let mut conductor = Conductor::new(hub, logbook, world, lobby, options);
        tokio::select! {
            outcome = conductor.conduct() => outcome?,
            failure = outlive(&mut children) => failure?,
        }
        conductor.hub.dismiss().await;
        children.finish().await;
        Ok(conductor.logbook)
    })?;
    logbook.linger()
}

/// Reaps agents that end early, and fails once none is left.
async fn outlive(children: &mut Children) -> Result<()> {
    while children.running() > 0 {
        let (id, status) = children.next_exit().await?;
        tracing::warn!("the process of agent {id} ended ({status})");
    }
    bail!("every agent process has ended")
}
