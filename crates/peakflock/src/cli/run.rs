//! The `run` command: one mission on this machine.

use std::{ffi::OsString, path::PathBuf, time::Duration};

use peakflock_cluster::field_server::{FieldServer, Port};
use peakflock_core::{Result, bad_input, failed};
use peakflock_net::Key;

use super::{
    console::{Console, ViewOptions},
    field_server::{Options, serve},
    launcher::{self, Children},
    options::Source,
    output::Destination,
};
use crate::{
    JobKind,
    run::{Job, Outcome, Plans, run},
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
    /// Also save each vehicle's track in this folder, as a QGroundControl .plan
    #[arg(long, value_name = "DIR")]
    plans: Option<PathBuf>,
    /// The height above their launch at which the plans are flown [default: they are for boats or rovers]
    #[arg(long, value_name = "METRES", requires = "plans", value_parser = altitude)]
    altitude: Option<f64>,
    #[command(flatten)]
    destination: Destination,
    #[command(flatten)]
    view: ViewOptions,
    #[command(flatten)]
    server: Options,
}

fn altitude(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|metres| (1.0..=10_000.0).contains(metres)).ok_or("give metres, from 1 to 10000")
}

pub(super) fn execute(args: Args) -> Result<()> {
    let job = Job::new(args.source.settings()?)?;
    let agents = job.plan.setup.agents;
    if agents > MAX_LOCAL_AGENTS && !args.in_process {
        return Err(bad_input(format!(
            "`run` starts at most {MAX_LOCAL_AGENTS} processes, and swarm.agents is {agents}; pass --in-process"
        )));
    }
    // Before a folder is claimed.
    if args.in_process { job.check_memory(1) } else { job.check_memory_as_processes() }?;
    let key = (!args.in_process).then(|| args.server.key.load()).transpose()?;
    let plans =
        args.plans.as_ref().map(|folder| Plans::new(&job, folder, args.altitude, args.destination.force));
    let plans = plans.transpose()?;
    let folder = args.destination.claim(JobKind::Run, job.settings.files())?;
    let mut console = Console::start(&job, &folder, None, &args.view)?;
    let outcome = match key {
        Some(key) => launcher::run(on_processes(&job, &mut console, &args.server, &key))?,
        None => {
            run(&job, &mut console).and_then(|outcome| console.writer.finish(&outcome).map(|_| outcome))?
        }
    };
    plans.map_or(Ok(()), |plans| plans.write(&console.writer.paths()))?;
    args.destination.announce(&folder, &outcome.summary, &outcome.summary)?;
    console.linger()
}

/// Serves on loopback, to agents that it starts itself.
async fn on_processes(job: &Job, console: &mut Console<'_>, options: &Options, key: &Key) -> Result<Outcome> {
    let agents = job.plan.setup.agents;
    let port = Port::bind("127.0.0.1:0", key).await?;
    let address = port.address().to_string();
    let arguments = |id: u32| {
        let key = options.key.key_file.iter().flat_map(|file| ["--key-file".into(), file.into()]);
        let own = ["agent", "--server", &address, "--id", &id.to_string()].map(OsString::from);
        own.into_iter().chain(key).collect()
    };
    let mut children = Children::spawn((0..agents).map(arguments).collect())?;
    tracing::info!("started {agents} agent processes, with the field-server on {address}");

    let server = FieldServer::new(port, &job.plan, None, options.timing(Duration::ZERO));
    let outcome = tokio::select! {
        outcome = serve(job, server, console) => outcome?,
        Err(failure) = outlive(&mut children) => return Err(failure),
    };
    children.finish().await;
    Ok(outcome)
}

/// Reaps agents that end before they are dismissed, and fails once none is left.
async fn outlive(children: &mut Children) -> Result<()> {
    while children.running() > 0 {
        match children.next_exit().await? {
            (_, status) if status.success() => return Ok(()),
            (id, status) => tracing::warn!("the process of agent {id} ended ({status})"),
        }
    }
    Err(failed("every agent process has ended"))
}
