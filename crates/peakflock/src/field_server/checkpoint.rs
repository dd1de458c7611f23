//! The file from which a restarted field-server goes on.

use std::{
    collections::BTreeMap,
    fs::{self, File, TryLockError},
    path::{Path, PathBuf},
    sync::Arc,
};

use anyhow::{Context, Result};
use base64::{Engine, prelude::BASE64_STANDARD};
use peakflock_core::AgentId;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error};

use super::transport::Transport;
use crate::{
    failure::bad_input,
    output::{DEFAULT_PARENT, Results},
    protocol::Mark,
    run::Progress,
    scenario::Loaded,
};

const FILE: &str = "checkpoint.json";
const FORMAT: u32 = 1;

/// One agent's state, which the field-server never reads.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Snapshot {
    pub(super) mark: Mark,
    #[serde(serialize_with = "to_base64", deserialize_with = "from_base64")]
    pub(super) bytes: Arc<[u8]>,
}

fn to_base64<S: Serializer>(bytes: &[u8], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&BASE64_STANDARD.encode(bytes))
}

fn from_base64<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Arc<[u8]>, D::Error> {
    BASE64_STANDARD.decode(String::deserialize(deserializer)?).map(Arc::from).map_err(D::Error::custom)
}

#[derive(Serialize, Deserialize)]
pub(super) struct Checkpoint {
    format: u32,
    pub(super) progress: Progress,
    /// The places that were held, whose agents a restarted field-server waits for.
    pub(super) seated: Vec<AgentId>,
    pub(super) transport: Transport,
    pub(super) snapshots: BTreeMap<AgentId, Snapshot>,
}

impl Checkpoint {
    pub(super) fn new(
        progress: Progress,
        seated: Vec<AgentId>,
        transport: Transport,
        snapshots: BTreeMap<AgentId, Snapshot>,
    ) -> Self {
        Self { format: FORMAT, progress, seated, transport, snapshots }
    }

    pub(super) fn read(folder: &Path) -> Result<Option<Self>> {
        #[derive(Deserialize)]
        struct Header {
            format: u32,
        }
        let path = folder.join(FILE);
        let read = || -> Result<Self> {
            let bytes = fs::read(&path)?;
            let Header { format } = serde_json::from_slice(&bytes)?;
            anyhow::ensure!(format <= FORMAT, "its format, {format}, is of a newer peakflock");
            Ok(serde_json::from_slice(&bytes)?)
        };
        path.exists().then(read).transpose().map_err(|cause| {
            bad_input(format!("cannot resume from {}: {cause}; pass --force to start again", path.display()))
        })
    }

    pub(super) fn write(&self, results: &Results) -> Result<()> {
        results.write(FILE, |file| Ok(serde_json::to_writer(file, self)?))
    }

    pub(super) fn remove(results: &Results) -> Result<()> {
        let path = results.folder().join(FILE);
        fs::remove_file(&path).with_context(|| format!("cannot remove {}", path.display()))
    }
}

/// Keeps a second field-server from resuming a run that is still going. The system releases it on any exit.
pub(super) fn lock(folder: &Path) -> Result<File> {
    let handle = File::open(folder).with_context(|| format!("cannot open {}", folder.display()))?;
    match handle.try_lock() {
        Err(TryLockError::WouldBlock) => {
            Err(bad_input(format!("another field-server is writing to {}", folder.display())))
        }
        // Some network file systems have no locks, and are still good for results.
        _ => Ok(handle),
    }
}

/// The newest of the numbered folders, if it holds an unfinished run of this scenario that nobody is serving.
pub(super) fn newest_unfinished(loaded: &Loaded) -> Option<PathBuf> {
    let numbered = fs::read_dir(DEFAULT_PARENT).ok()?.flatten().filter_map(|entry| {
        let number: u32 = entry.file_name().to_str()?.strip_prefix("run-")?.parse().ok()?;
        Some((number, entry.path()))
    });
    let (_, folder) = numbered.max()?;
    let checkpoint = lock(&folder).and_then(|_lock| Checkpoint::read(&folder)).ok()??;
    checkpoint.progress.fits(loaded).then_some(folder)
}
