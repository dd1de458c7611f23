//! One whole run, measured beside the filter that hears everything.

use std::convert::Infallible;

use peakflock_core::MapRequest;
use peakflock_swarm::Central;
use peakflock_world::{Accuracy, Tally, Trace};
use serde::{Deserialize, Serialize};

use crate::{Plan, Simulation, Threads, loss};

#[derive(Serialize, Deserialize)]
pub struct Trial {
    pub tally: Tally,
    /// The swarm's regret in each tick, and its own confidence.
    pub regret: Vec<f64>,
    pub confidence: Vec<f64>,
    /// Of the final answer, by the measure of the mission's goal.
    pub loss: f64,
    /// Of the agents' final maps, if any agent was left.
    pub accuracy: Option<Accuracy>,
    /// Of one filter that got every reading in its own tick: the limit for these tracks.
    pub central: Option<Accuracy>,
}

impl Trial {
    pub fn run(plan: &Plan) -> Self {
        let Ok(trial) = Self::watched(plan, || Ok::<_, Infallible>(()));
        trial
    }

    /// Calls `check` after each tick. Its error stops the run.
    pub fn watched<E>(plan: &Plan, check: impl Fn() -> Result<(), E>) -> Result<Self, E> {
        let mut simulation = Simulation::new(plan, Threads::One);
        let mut central = Central::new(plan.mission.clone());
        let mut regret = Vec::new();
        let mut confidence = Vec::new();
        for record in simulation.by_ref() {
            check()?;
            let reading = |trace: &Trace| Some((trace.id, trace.pose.position, trace.reading?));
            central.hear(record.tick, &record.agents.iter().filter_map(reading).collect::<Vec<_>>());
            regret.push(record.score.regret);
            confidence.push(record.score.confidence);
        }
        let world = simulation.world();
        let MapRequest { grid, agents } = world.scored_maps();
        let maps = simulation.maps(&agents, &grid);
        Ok(Self {
            tally: world.tally().clone(),
            regret,
            confidence,
            loss: loss(&plan.mission.goal, world, maps.first().map(|(_, maps)| maps)),
            accuracy: world.accuracy(maps.iter().map(|(_, maps)| maps)),
            central: world.accuracy([&central.maps(&grid)]),
        })
    }
}
