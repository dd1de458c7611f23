//! The `vehicle` command: the simulator's agent, with an autopilot or a driver program, and peers, in place of the world.

use std::{ffi::OsString, process::Command};

use peakflock_core::{AgentId, Result, bad_input};

use super::{
    fleet::{Fleet, answer},
    launcher::EventLoop,
    options::short_seconds,
    output::{DEFAULT_PARENT, Destination},
};
use crate::{
    JobKind,
    vehicle::{Driver, FolderStore, Job, Link, land},
};

const EXAMPLES: &str = "\
Examples:
  peakflock vehicle --id 0 --set sensor.noise_sd=0.05 --set vehicle.speed=2 -- python3 examples/vehicle/driver.py
  peakflock vehicle lake.toml --id 2 --key-file swarm.key --listen 0.0.0.0:7600 \\
      --peers boat0:7600,boat1:7600 --mavlink serial:/dev/ttyACM0:115200 --sensor WATER_DEPTH.distance

No real vehicle or autopilot has been tried. Keep your own geofence, failsafe and manual override.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES, mut_arg("out", |out| {
    out.help("The folder for results; an unfinished mission in it is resumed [default: peakflock-out/vehicle-ID]")
}))]
pub(super) struct Args {
    #[command(flatten)]
    fleet: Fleet,
    /// This vehicle's slot in the swarm, from 0; each needs its own
    #[arg(long, value_name = "N")]
    id: AgentId,
    /// Stop when the last position is this old [default: two ticks]
    #[arg(long, value_name = "SECONDS", value_parser = short_seconds)]
    stale_after: Option<f64>,
    #[cfg(feature = "mavlink")]
    #[command(flatten)]
    autopilot: super::autopilot::Options,
    #[command(flatten)]
    destination: Destination,
    /// The driver program and its arguments; beside an autopilot, it gives only readings
    #[arg(last = true, value_name = "DRIVER")]
    driver: Vec<OsString>,
}

pub(super) fn execute(mut args: Args) -> Result<()> {
    let job = args.fleet.job(args.id)?;
    args.destination.out.get_or_insert(format!("{DEFAULT_PARENT}/vehicle-{}", args.id).into());
    let driver = args.driver.split_first().map(|(program, arguments)| {
        let frame = job.frame.clone();
        move || Driver::start(Command::new(program).args(arguments), frame)
    });
    #[cfg(feature = "mavlink")]
    if let Some(open) = args.autopilot.opener(&job, driver.is_some())? {
        return fly(&args, &job, || open(driver.map(|start| start()).transpose()?));
    }
    fly(
        &args,
        &job,
        driver.ok_or(bad_input("a vehicle needs an autopilot (--mavlink), or a DRIVER program after --"))?,
    )
}

fn fly<L: Link>(args: &Args, job: &Job, link: impl FnOnce() -> Result<L>) -> Result<()> {
    let id = args.id;
    let event_loop = EventLoop::new()?;
    let mut mesh = args.fleet.mesh(&event_loop)?;
    // A driver may replay a file, such as an earlier log.
    let inputs = job.inputs.iter().cloned().chain(args.driver.iter().map(Into::into)).collect();
    let folder = args.destination.claim(JobKind::Vehicle, inputs)?;
    // In mid-mission the radio may only be out of reach, and the vehicle has still to get home.
    match event_loop.prepare(mesh.greet()) {
        Err(error) if FolderStore::is_under_way(&folder) => tracing::warn!("{error}"),
        greeted => greeted?,
    }
    let mut flight =
        FolderStore::launch(job, &folder, args.stale_after.unwrap_or(2.0 * job.terms.tick_seconds), link)?;
    tracing::info!("vehicle {id} hears peers on {}, and waits for its first position", mesh.local_addr());
    // The flight outlives the event loop, so that a signal too ends with a stop and a map.
    let ending = event_loop.run(async { flight.fly(&mut mesh).await.map(|()| mesh.dropped()) });
    let summary = land(flight, ending)?;
    let answer = answer(&summary.findings, &format!("Vehicle {id}"), &summary.peak);
    let ending = summary.metres_from_home.map(|metres| format!("\nIt ended {metres:.0} m from home."));
    args.destination.announce(&folder, &summary, answer + &ending.unwrap_or_default())
}
