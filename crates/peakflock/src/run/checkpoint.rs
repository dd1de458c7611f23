//! The file from which a restarted field-server goes on.

use std::collections::BTreeMap;

use peakflock_cluster::field_server::{Membership, Snapshot, Transport};
use peakflock_core::{AgentId, Result};
use peakflock_sim::Scenario;
use peakflock_world::{State, World};
use serde::{Deserialize, Serialize};

use super::{Job, format_1};
use crate::{Folder, folder::names::TRACKS, settings::Identity};

const FORMAT: u64 = 2;

#[derive(Serialize, Deserialize)]
pub struct Checkpoint {
    format: u64,
    progress: Progress,
    seated: Vec<AgentId>,
    transport: Transport,
    snapshots: BTreeMap<AgentId, Snapshot>,
}

#[derive(Serialize, Deserialize)]
struct Progress {
    scenario: StoredScenario,
    track_bytes: u64,
    world: State,
}

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum StoredScenario {
    Identity(Identity),
    Format1Hash(String),
}

impl Checkpoint {
    pub(super) fn new(scenario: Identity, track_bytes: u64, world: &World, membership: Membership) -> Self {
        let Membership { seated, transport, snapshots } = membership;
        let progress = Progress {
            scenario: StoredScenario::Identity(scenario),
            track_bytes,
            world: world.state().clone(),
        };
        Self { format: FORMAT, progress, seated, transport, snapshots }
    }

    /// The unfinished run in the folder, if there is one. One that this job cannot go on with is an error.
    pub fn find(folder: &Folder, job: &Job) -> Result<Option<Self>> {
        let Some(checkpoint) = folder.state::<Self>(FORMAT)? else { return Ok(None) };
        let is_same = match &checkpoint.progress.scenario {
            StoredScenario::Identity(stored) => stored.is_same::<Scenario>(&job.settings.identity()?),
            StoredScenario::Format1Hash(hash) => format_1::is_of(job, hash, &folder.file(TRACKS)),
        };
        match (is_same, checkpoint.progress.world.fits(&job.plan.setup)) {
            (false, _) => Err(folder.cannot_resume("it is of another scenario")),
            (_, false) => {
                Err(folder.cannot_resume("it is damaged, since no run of this scenario comes to its state"))
            }
            _ => Ok(Some(checkpoint)),
        }
    }

    pub(super) fn track_bytes(&self) -> u64 {
        self.progress.track_bytes
    }

    /// What a field-server goes on from.
    pub fn into_parts(self) -> (State, Membership) {
        let Self { progress, seated, transport, snapshots, .. } = self;
        (progress.world, Membership { seated, transport, snapshots })
    }
}
