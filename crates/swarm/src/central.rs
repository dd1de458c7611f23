//! One filter that hears every reading at once: the limit that a swarm's own maps are measured against.

use std::sync::Arc;

use peakflock_core::{AgentId, Grid, Maps, Peak, Tick, Vec2};
use peakflock_gp::{Estimator, Sample};

use crate::{Mission, estimate::Estimate, terrain::Terrain};

#[derive(Clone, Debug)]
pub struct Central {
    mission: Arc<Mission>,
    estimator: Estimator,
    terrain: Terrain,
}

impl Central {
    pub fn new(mission: Arc<Mission>) -> Self {
        let estimator = mission.estimator();
        let terrain = Terrain::new(&mission.region, estimator.belief().maps.grid);
        Self { mission, estimator, terrain }
    }

    /// Takes in each agent's place and reading at `tick`.
    pub fn hear(&mut self, tick: Tick, readings: &[(AgentId, Vec2, f64)]) {
        let samples: Vec<_> =
            readings.iter().map(|&(_, position, value)| Sample::single(tick, position, value)).collect();
        self.estimator.observe(tick, &samples);
    }

    pub fn maps(&self, grid: &Grid) -> Maps {
        self.estimator.maps(grid)
    }

    pub fn estimate(&self) -> Peak {
        let mut scores = vec![0.0; self.terrain.bias.len()];
        Estimate::new(&self.estimator, &self.mission.region, &self.terrain, &mut scores).peak
    }
}
