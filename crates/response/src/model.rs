//! The stored form of a network: `model.json`.

use serde::{Deserialize, Serialize};

use crate::{Error, Network};

pub(crate) const VERSION: u64 = 1;

/// A network, and what it was learnt for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Model {
    version: u64,
    /// A built-in award's name, or "program".
    pub award: String,
    pub network: Network,
}

impl Model {
    pub fn new(award: impl Into<String>, network: Network) -> Self {
        Self { version: VERSION, award: award.into(), network }
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("a model has a JSON form")
    }

    pub fn from_json(text: &str) -> Result<Self, Error> {
        #[derive(Deserialize)]
        struct Header {
            version: u64,
        }
        let malformed = |error: serde_json::Error| Error::Malformed(error.to_string());
        match serde_json::from_str(text).map_err(malformed)? {
            Header { version } if version > VERSION => Err(Error::Newer(version)),
            Header { .. } => serde_json::from_str(text).map_err(malformed),
        }
    }
}
