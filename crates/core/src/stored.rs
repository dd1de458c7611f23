//! Reading what was stored. Each format is a JSON object that holds its version under `format` or `version`.

use serde::{Deserialize, de::DeserializeOwned};

#[derive(Debug, thiserror::Error)]
pub enum Unreadable {
    #[error("it is damaged, or of another kind: {0}")]
    Malformed(#[from] serde_json::Error),
    #[error("its format is version {0}, from a newer peakflock; upgrade peakflock")]
    Newer(u64),
}

/// Reads a format whose latest version is `newest`. A later one is refused as such, whatever else it holds.
pub fn read<T: DeserializeOwned>(json: &[u8], newest: u64) -> Result<T, Unreadable> {
    #[derive(Deserialize)]
    struct Versioned {
        #[serde(alias = "format")]
        version: u64,
    }
    match serde_json::from_slice(json)? {
        Versioned { version } if version > newest => Err(Unreadable::Newer(version)),
        _ => Ok(serde_json::from_slice(json)?),
    }
}
