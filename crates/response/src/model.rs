//! The stored form of a network: `model.json`.

use peakflock_core::stored::{self, Unreadable};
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
        stored::read(text.as_bytes(), VERSION).map_err(|error| match error {
            Unreadable::Newer(version) => Error::Newer(version),
            Unreadable::Malformed(cause) => Error::Malformed(cause.to_string()),
        })
    }
}
