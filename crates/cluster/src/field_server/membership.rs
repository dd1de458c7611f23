//! What a restarted field-server needs to know of its agents.

use std::{collections::BTreeMap, sync::Arc};

use base64::{Engine, prelude::BASE64_STANDARD};
use peakflock_core::AgentId;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error};

use super::Transport;
use crate::protocol::Mark;

#[derive(Clone, Default)]
pub struct Membership {
    /// The slots whose agents it waits for.
    pub seated: Vec<AgentId>,
    pub transport: Transport,
    /// The latest for each slot, whoever holds it now.
    pub snapshots: BTreeMap<AgentId, Snapshot>,
}

/// One agent's state, which the field-server never reads.
#[derive(Clone, Serialize, Deserialize)]
pub struct Snapshot {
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
