//! The `run` command: one mission on this machine.

mod logbook;
pub(crate) mod status;
mod summary;
mod tracks;

use anyhow::Result;
use peakflock_sim::{Simulation, Threads};

pub(crate) use self::logbook::{Logbook, Progress};
use crate::{
    field_server,
    options::Destination,
    scenario::{Loaded, Source},
    view::ViewOptions,
};

const EXAMPLES: &str = "\
Examples:
  peakflock run --watch
  peakflock run --set field.kind=plume --set radio.loss=0.3
  peakflock run --field lake.nc --variable chlorophyll
  peakflock run scenario.toml --in-process --json";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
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

pub(crate) fn execute(args: Args) -> Result<()> {
    let loaded = args.source.load()?;
    if args.in_process {
        simulate(&loaded, &args.destination, &args.view)
    } else {
        field_server::run_locally(&loaded, &args.destination, &args.view, &args.server)
    }
}

fn simulate(loaded: &Loaded, destination: &Destination, view: &ViewOptions) -> Result<()> {
    let (mut logbook, world) = Logbook::open(loaded, destination, view, None)?;
    let mut simulation = Simulation::in_world(world, loaded.plan.mission.clone(), Threads::All);
    while let Some(record) = simulation.next() {
        if let Some(wanted) = logbook.record(simulation.world(), &record)? {
            for (id, maps) in simulation.maps(&wanted.agents, &wanted.grid) {
                logbook.add_maps(record.tick, id, &maps);
            }
        }
        std::thread::sleep(logbook.pause());
    }
    let wanted = logbook.final_maps(simulation.world());
    let maps = simulation.maps(&wanted.agents, &wanted.grid);
    logbook.finish(simulation.world(), &maps, None)?;
    logbook.linger()
}
