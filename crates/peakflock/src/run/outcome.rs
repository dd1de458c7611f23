//! A run in this process, and what any run ends with.

use peakflock_cluster::field_server::Transport;
use peakflock_core::{AgentId, MapRequest, Maps, Result};
use peakflock_geo::Sheet;
use peakflock_sim::{Observer, Simulation, Threads};
use peakflock_world::{Score, World};

use super::{Job, Summary};

/// Runs a mission on all cores. Its result is the same as with one process for each agent.
pub fn run(job: &Job, observer: &mut impl Observer) -> Result<Outcome> {
    job.check_memory(1)?;
    let mut simulation = Simulation::new(&job.plan, Threads::All);
    while let Some(record) = simulation.next() {
        if let Some(MapRequest { grid, agents }) = observer.tick(simulation.world(), &record)? {
            simulation
                .maps(&agents, &grid)
                .iter()
                .for_each(|(id, maps)| observer.maps(record.tick, *id, maps));
        }
        std::thread::sleep(observer.pause());
    }
    let MapRequest { grid, agents } = simulation.world().scored_maps();
    Ok(Outcome::new(job, simulation.world(), &simulation.maps(&agents, &grid), None))
}

pub struct Outcome {
    pub summary: Summary,
    /// Those of the agent that gave the swarm's estimate, if any was left. Like `score`, in the job's local frame.
    pub maps: Option<Maps>,
    /// At the last tick.
    pub score: Option<Score>,
}

impl Outcome {
    /// For a `world` that is over, and the `maps` that it scores. `transport` counts what a real network did.
    pub fn new(job: &Job, world: &World, maps: &[(AgentId, Maps)], transport: Option<Transport>) -> Self {
        let accuracy = world.accuracy(maps.iter().map(|(_, maps)| maps));
        let best =
            world.scored_maps().agents.into_iter().find_map(|id| maps.iter().find(|(owner, _)| *owner == id));
        Self {
            summary: Summary::new(job, world, best.map(|(_, maps)| maps), accuracy, transport),
            maps: best.map(|(_, maps)| maps.clone()),
            score: world.tally().score,
        }
    }

    /// The maps in the field's own coordinates.
    pub fn sheet<'a>(&self, job: &'a Job) -> Option<Sheet<'a>> {
        self.maps.as_ref().map(|maps| Sheet::new(&job.frame, &job.plan.setup.region, maps))
    }
}
