//! The account of a run: each tick, and the totals.

use std::collections::BTreeSet;

use peakflock_core::{AgentId, Counts, Pose, Report, Tick};
use serde::{Deserialize, Serialize};

use crate::{FOUND_REGRET, RadioCounts, Score, SensorCounts};

const MAX_SCORED_MAPS: usize = 64;

/// One agent in one tick.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Trace {
    pub id: AgentId,
    /// Where it took its reading.
    pub pose: Pose,
    pub reading: Option<f64>,
    /// `None` if it was crashed or silent.
    pub report: Option<Report>,
}

/// What happened in one tick.
#[derive(Clone, Debug, PartialEq)]
pub struct Record {
    pub tick: Tick,
    /// Every admitted agent, by id.
    pub agents: Vec<Trace>,
    pub score: Score,
    /// Deliveries that the radio tried, and that failed.
    pub offered: u64,
    pub dropped: u64,
}

/// What has happened so far.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Tally {
    pub score: Option<Score>,
    pub mean_regret: f64,
    /// The first tick from which the peak has stayed found.
    pub ticks_to_peak: Option<Tick>,
    /// The agents that answered in the last tick, and what they have made of what they heard.
    pub answering: Vec<(AgentId, Counts)>,
    pub radio: RadioCounts,
    pub sensors: SensorCounts,
    pub crashes: u64,
    pub restarts: u64,
    /// Prompts that got no usable answer, and the agents that they were for.
    pub unanswered: u64,
    pub silent_agents: BTreeSet<AgentId>,
    /// Agent ticks in which a vehicle touched a wall, an obstacle or the shore.
    pub wall_contacts: u64,
    /// The least distance between two running agents in radio range of each other.
    pub closest_approach: Option<f64>,
    /// Craft that were not home when their battery or the mission ran out.
    #[serde(default)]
    pub stranded: usize,
    digest: [u8; 32],
}

impl Tally {
    /// A hash of every pose and reading.
    pub fn digest(&self) -> String {
        blake3::Hash::from(self.digest).to_string()
    }

    /// The owner of the swarm's estimate, and then the others or an even sample.
    pub(crate) fn scored_agents(&self) -> Vec<AgentId> {
        let owner = self.score.and_then(|score| score.estimate).map(|(id, _)| id);
        let stride = self.answering.len().div_ceil(MAX_SCORED_MAPS).max(1);
        let sample = self.answering.iter().step_by(stride).map(|&(id, _)| id);
        owner.into_iter().chain(sample.filter(|&id| Some(id) != owner)).collect()
    }

    pub(crate) fn add(&mut self, record: &Record) {
        let regret = record.score.regret;
        self.score = Some(record.score);
        self.mean_regret += (regret - self.mean_regret) / (record.tick + 1) as f64;
        self.ticks_to_peak = (regret <= FOUND_REGRET).then(|| self.ticks_to_peak.unwrap_or(record.tick));
        let mut bytes = self.digest.to_vec();
        for Trace { id, pose, reading, .. } in &record.agents {
            bytes.extend(id.to_le_bytes());
            let numbers =
                pose.position.iter().chain(&pose.velocity).chain([reading.as_ref().unwrap_or(&f64::NAN)]);
            bytes.extend(numbers.flat_map(|number| number.to_le_bytes()));
        }
        self.digest = blake3::hash(&bytes).into();
    }
}
