//! The `run` command: one mission on this machine.

use std::{ffi::OsString, time::Duration};

use peakflock_cluster::field_server::{FieldServer, Port};
use peakflock_core::{Error, Result, bad_input, failed};
use peakflock_net::Key;

use super::{
    console::{Console, ViewOptions},
    field_server,
    launcher::{self, Children},
    options::Source,
    output::Destination,
};
use crate::{
    JobKind,
    run::{Job, Outcome, World, Writer, run},
};

/// Beyond this, one machine runs out of memory or of processes.
const MAX_LOCAL_AGENTS: u32 = 1000;

const EXAMPLES: &str = "\
Examples:
  peakflock run --watch
  peakflock run --set field.kind=plume --set radio.loss=0.3
  peakflock run --field lake.nc --variable chlorophyll
  peakflock run scenario.toml --in-process --json";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Args {
    #[command(flatten)]
    source: Source,
    /// Run every agent in this process, on all cores; the result is the same
    #[arg(long, conflicts_with_all = ["real_time", "deadline", "wait"])]
    in_process: bool,
    #[command(flatten)]
    destination: Destination,
    #[command(flatten)]
    view: ViewOptions,
    #[command(flatten)]
    server: field_server::Options,
}

pub(super) fn execute(args: Args) -> Result<()> {
    let job = Job::new(args.source.settings()?)?;
    let agents = job.plan.setup.agents;
    if agents > MAX_LOCAL_AGENTS && !args.in_process {
        return Err(bad_input(format!(
            "`run` starts at most {MAX_LOCAL_AGENTS} processes, and swarm.agents is {agents}; pass --in-process"
        )));
    }
    let key = (!args.in_process).then(|| args.server.key.load()).transpose()?;
    let page = args.view.listen()?;
    let folder = args.destination.claim(JobKind::Run, job.settings.files())?;
    let mut console = Console::start(&job, Writer::new(&job, &folder, None)?, &args.view, page)?;
    let (outcome, console) = match key {
        Some(key) => launcher::run(on_processes(&job, console, &args.server, &key))?,
        None => {
            let outcome = run(&job, &mut console)?;
            console.writer.finish(&outcome)?;
            (outcome, console)
        }
    };
    args.destination.announce(&folder, &outcome.summary, &outcome.summary)?;
    console.linger()
}

/// Serves on loopback, to agents that it starts itself.
async fn on_processes<'a>(
    job: &Job,
    console: Console<'a>,
    options: &field_server::Options,
    key: &Key,
) -> Result<(Outcome, Console<'a>)> {
    let agents = job.plan.setup.agents;
    let port = Port::bind("127.0.0.1:0", key).await?;
    let address = port.address().to_string();
    let arguments = |id: u32| {
        let key = options.key.key_file.iter().flat_map(|file| ["--key-file".into(), file.into()]);
        ["agent", "--server", &address, "--id", &id.to_string()].map(OsString::from).into_iter().chain(key)
    };
    let mut children = Children::spawn((0..agents).map(arguments))?;
    tracing::info!("started {agents} agent processes, with the field-server on {address}");

    let world = World::new(job.plan.setup.clone());
    let mut server =
        FieldServer::new(port, job.plan.mission.clone(), world, options.timing(Duration::ZERO), console);
    let maps = tokio::select! {
        maps = server.run() => maps?,
        failure = outlive(&mut children) => return Err(failure?),
    };
    let outcome = field_server::finish(job, &mut server, &maps).await?;
    children.finish().await;
    Ok((outcome, server.observer))
}

/// Reaps agents that end early, and fails once none is left.
async fn outlive(children: &mut Children) -> Result<Error> {
    while children.running() > 0 {
        let (id, status) = children.next_exit().await?;
        tracing::warn!("the process of agent {id} ended ({status})");
    }
    Ok(failed("every agent process has ended"))
}
