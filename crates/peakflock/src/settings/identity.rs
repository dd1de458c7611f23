//! What tells one job's settings from another's, in a form that outlasts new keys and new defaults.

use std::{collections::BTreeMap, fs::File, path::PathBuf};

use peakflock_core::Result;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use toml::Table;

use super::parsing;

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Identity {
    /// Only what the user set.
    settings: Table,
    /// By key, a hash of each file named.
    files: BTreeMap<String, String>,
}

impl Identity {
    pub(super) fn new(settings: Table, files: Vec<(String, PathBuf)>) -> Result<Self> {
        let hash = |(key, path)| {
            Ok((key, blake3::Hasher::new().update_reader(File::open(path)?)?.finalize().to_string()))
        };
        Ok(Self { settings, files: files.into_iter().map(hash).collect::<Result<_>>()? })
    }

    /// Whether both mean the same `T` today. A file counts by what it holds, and not by where it is.
    pub(crate) fn is_same<T: Serialize + DeserializeOwned>(&self, other: &Self) -> bool {
        let meaning = |Self { settings, files }: &Self| {
            let mut meant = serde_json::to_value(parsing::parse::<T>(settings.clone()).ok()?).ok()?;
            for (key, hash) in files {
                *meant.pointer_mut(&format!("/{}", key.replace('.', "/")))? = hash.as_str().into();
            }
            Some(meant)
        };
        meaning(self).is_some_and(|meant| Some(meant) == meaning(other))
    }
}
