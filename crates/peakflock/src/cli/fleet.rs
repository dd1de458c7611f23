//! What `vehicle` and `base` must both be told to join a fleet.

use peakflock_core::{AgentId, Result};
use peakflock_net::Mesh;

use super::{
    key::KeyFile,
    launcher::EventLoop,
    options::{Source, short_seconds},
};
use crate::{Findings, vehicle::Job};

#[derive(clap::Args)]
pub(super) struct Fleet {
    #[command(flatten)]
    scenario: Source,
    /// The UDP address on which the fleet is heard
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:0")]
    listen: String,
    /// The vehicles, or a broadcast or multicast address; the list may include this host
    #[arg(long, value_name = "HOST:PORT,...", value_delimiter = ',')]
    peers: Vec<String>,
    /// The length of one tick, the same in the whole fleet [default: the scenario's tick_seconds, or 1]
    #[arg(long, value_name = "SECONDS", value_parser = short_seconds)]
    tick: Option<f64>,
    #[command(flatten)]
    key: KeyFile,
}

impl Fleet {
    pub(super) fn job(&self, id: AgentId) -> Result<Job> {
        Job::new(self.scenario.settings()?, id, self.tick)
    }

    pub(super) fn mesh(&self, event_loop: &EventLoop) -> Result<Mesh> {
        Ok(event_loop.prepare(Mesh::bind(&self.listen, &self.peers, &self.key.load()?))?)
    }
}

/// The goal's own words, or else who found what `peak`.
pub(super) fn answer(findings: &Findings, finder: &str, peak: &str) -> String {
    findings.words.clone().unwrap_or_else(|| format!("{finder} finds a {peak}."))
}
