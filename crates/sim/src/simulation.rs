//! The world and all its agents in one process.

use peakflock_core::{AgentId, Grid, Maps};
use peakflock_swarm::Agent;
use peakflock_world::{Record, World};
use rayon::prelude::*;

use crate::Plan;

/// Sensing is too brief to be worth waking another thread for fewer agents than this.
const SENSES_PER_TASK: usize = 64;

/// Where agents think. The result is the same either way.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Threads {
    /// For callers that run many simulations at once.
    One,
    All,
}

impl Threads {
    fn map<T: Send, R: Send>(
        self,
        items: Vec<T>,
        per_task: usize,
        work: impl Fn(T) -> R + Send + Sync,
    ) -> Vec<R> {
        if self == Self::One || items.len() <= per_task || rayon::current_num_threads() == 1 {
            items.into_iter().map(work).collect()
        } else {
            items.into_par_iter().with_min_len(per_task).map(work).collect()
        }
    }
}

/// A run, as an iterator over its ticks.
pub struct Simulation {
    world: World,
    plan: Plan,
    threads: Threads,
    /// By id: each agent's incarnation and state.
    agents: Vec<(u32, Agent)>,
}

impl Simulation {
    pub fn new(plan: &Plan, threads: Threads) -> Self {
        let mut world = World::new(plan.setup.clone());
        let agents =
            (0..plan.setup.agents).map_while(|id| Some((world.admit(id)?, plan.agent(id)))).collect();
        Self { world, plan: plan.clone(), threads, agents }
    }

    pub fn world(&self) -> &World {
        &self.world
    }

    pub fn agent(&mut self, id: AgentId) -> &mut Agent {
        &mut self.agents[id as usize].1
    }

    pub fn maps(&self, ids: &[AgentId], grid: &Grid) -> Vec<(AgentId, Maps)> {
        ids.iter().map(|&id| (id, self.agents[id as usize].1.maps(grid))).collect()
    }
}

impl Iterator for Simulation {
    type Item = Record;

    fn next(&mut self) -> Option<Record> {
        if self.world.is_over() {
            return None;
        }
        let mut prompts = self.world.begin().into_iter().peekable();
        let mut running = Vec::with_capacity(prompts.len());
        for (id, (incarnation, agent)) in (0..).zip(&mut self.agents) {
            if let Some(prompt) = prompts.next_if(|prompt| prompt.id == id) {
                if std::mem::replace(incarnation, prompt.incarnation) != prompt.incarnation {
                    *agent = self.plan.agent(id);
                }
                running.push((prompt, agent));
            }
        }
        let broadcasts =
            self.threads.map(running.iter_mut().collect(), SENSES_PER_TASK, |(prompt, agent)| {
                (prompt.id, agent.sense(&prompt.sense))
            });
        let hearing = running.into_iter().zip(self.world.transmit(broadcasts)).collect();
        let actions = self.threads.map(hearing, 1, |((prompt, agent), inbox)| {
            (prompt.id, agent.act(inbox.iter().map(|bytes| &**bytes)))
        });
        Some(self.world.advance(actions))
    }
}
