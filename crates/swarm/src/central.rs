//! One estimator that hears every reading at once: the limit that a swarm's own maps are measured against.

use std::{collections::BTreeMap, sync::Arc};

use peakflock_core::{AgentId, Grid, Maps, Peak, Tick, Vec2};

use crate::{Mission, knowledge::Knowledge, sensor::Sensor};

#[derive(Clone, Debug)]
pub struct Central {
    mission: Arc<Mission>,
    knowledge: Knowledge,
    sensors: BTreeMap<AgentId, Sensor>,
}

impl Central {
    pub fn new(mission: Arc<Mission>) -> Self {
        Self { knowledge: Knowledge::new(&mission), mission, sensors: BTreeMap::new() }
    }

    /// Takes in each agent's place and reading at `tick`.
    pub fn hear(&mut self, tick: Tick, readings: &[(AgentId, Vec2, f64)]) {
        let span = self.knowledge.estimator.span();
        let sample = |&(id, position, value): &(AgentId, Vec2, f64)| {
            let sensor = self.sensors.entry(id).or_insert_with(|| Sensor::new(self.mission.noise_sd));
            sensor.read(tick, self.knowledge.goal.sign() * value, span).sample(id, tick, position)
        };
        let samples: Vec<_> = readings.iter().map(sample).collect();
        self.knowledge.observe(tick, &samples);
    }

    pub fn maps(&self, grid: &Grid) -> Maps {
        self.knowledge.maps(&self.mission, grid)
    }

    pub fn estimate(&self) -> Peak {
        self.knowledge.estimate()
    }
}
