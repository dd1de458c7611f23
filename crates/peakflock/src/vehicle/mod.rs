//! The `vehicle` command: the simulator's agent, with a driver program and peers in place of the world.

mod clock;
mod driver;
mod flight;
mod guard;
mod mission;
mod outcome;
mod peers;
mod protocol;
mod store;

use std::{
    ffi::OsString,
    hash::{BuildHasher, RandomState},
    sync::Arc,
    time::Instant,
};

use anyhow::Result;
use peakflock_core::{AgentId, Tick};
use peakflock_net::Mesh;
use peakflock_swarm::Agent;

use self::{
    clock::Clock,
    driver::Driver,
    flight::{Flight, Tally},
    guard::Guard,
    peers::{Peers, Terms},
    store::Store,
};
use crate::{
    failure::bad_input,
    launcher,
    options::{Destination, KeyFile},
    scenario::Source,
};

const EXAMPLES: &str = "\
Examples:
  peakflock vehicle --id 0 --set sensor.noise_sd=0.05 --tick 0.1 -- python3 examples/vehicle/driver.py
  peakflock vehicle lake.toml --id 2 --key-file swarm.key --listen 0.0.0.0:7600 \\
      --peers boat0:7600,boat1:7600 -- ./boat-driver

No real vehicle has been tried. Keep your own geofence, failsafe and manual override.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES, mut_arg("out", |out| {
    out.help("The folder for results; an unfinished mission in it is resumed [default: peakflock-out/vehicle-ID]")
}))]
pub(crate) struct Args {
    #[command(flatten)]
    scenario: Source,
    /// This vehicle's place in the swarm, from 0; each needs its own
    #[arg(long, value_name = "N")]
    id: AgentId,
    /// The UDP address on which peers are heard
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:0")]
    listen: String,
    /// The other vehicles; the list may include this one
    #[arg(long, value_name = "HOST:PORT,...", value_delimiter = ',')]
    peers: Vec<String>,
    /// The length of one tick, the same on every vehicle
    #[arg(long, value_name = "SECONDS", default_value_t = 1.0, value_parser = seconds)]
    tick: f64,
    /// Stop when the last position is this old [default: two ticks]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    stale_after: Option<f64>,
    #[command(flatten)]
    key: KeyFile,
    #[command(flatten)]
    destination: Destination,
    /// The driver program and its arguments
    #[arg(last = true, required = true, value_name = "DRIVER")]
    driver: Vec<OsString>,
}

fn seconds(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|seconds| (0.005..=3600.0).contains(seconds))
        .ok_or("give seconds, from 0.005 to 3600")
}

pub(crate) fn execute(args: Args) -> Result<()> {
    let (mission, frame, quantity) = mission::load(&args.scenario)?;
    let (mission, key) = (Arc::new(mission), args.key.load()?);
    if args.id >= mission.agents {
        let agents = mission.agents;
        return Err(bad_input(format!("--id {} needs to be under swarm.agents, which is {agents}", args.id)));
    }
    let ticks = mission.ticks.unwrap_or(Tick::MAX);
    let terms = Terms { region: frame.file_bounds(mission.region.bounds), tick_seconds: args.tick, ticks };

    // The flight outlives the event loop, so that a signal too ends with a stop and a map.
    let mut launched = None;
    let flown = launcher::run(async {
        let mut mesh = Mesh::bind(&args.listen, &args.peers, &key).await?;
        let (store, state) = Store::open(&args.destination, args.id, terms, &frame)?;
        let agent = match &state {
            None => Agent::new(mission.clone(), args.id),
            Some(state) => {
                tracing::info!(
                    "resuming the mission in {} from tick {:.0}",
                    store.results.folder().display(),
                    state.time
                );
                Agent::restore(mission.clone(), args.id, &serde_json::to_vec(&state.agent)?)
                    .map_err(bad_input)?
            }
        };
        let clock = Clock::new(args.tick, state.map_or(0.0, |state| state.time));
        store.save(clock.time(0.0), &agent.snapshot())?;
        tracing::info!(
            "vehicle {} hears peers on {}, and waits for its driver's first position",
            args.id,
            mesh.local_addr()
        );
        let flight = launched.insert(Flight {
            agent,
            guard: Guard::new(mission.clone(), args.tick, args.stale_after.unwrap_or(2.0 * args.tick)),
            clock,
            peers: Peers::new(args.id, RandomState::new().hash_one(()), terms),
            started: Instant::now(),
            driver: Driver::start(&args.driver)?,
            store,
            frame: frame.clone(),
            ticks,
            tally: Tally::default(),
        });
        flight.fly(&mut mesh).await.map(|()| mesh.dropped())
    });
    let Some(mut flight) = launched else { return flown.map(drop) };
    let written = flight.halt().and_then(|()| outcome::write_maps(&flight, &mission, &quantity, args.id));
    let dropped = flown?;
    outcome::finish(&flight, &mission, args.id, written?, dropped)
}
