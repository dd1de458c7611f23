//! The stored form of a network: `model.json`.

use peakflock_core::stored::{self, Unreadable};
use serde::{Deserialize, Serialize};

use crate::{Error, Network, error::VERSION};

/// What the columns of a table are called.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Names {
    pub observation: Vec<String>,
    pub response: Vec<String>,
}

impl Names {
    /// `o1`, `o2`, … and `r1`, `r2`, ….
    pub fn numbered(inputs: usize, outputs: usize) -> Self {
        let numbered =
            |letter: char, count: usize| (1..=count).map(|axis| format!("{letter}{axis}")).collect();
        Self { observation: numbered('o', inputs), response: numbered('r', outputs) }
    }

    pub fn all(&self) -> impl Iterator<Item = &String> {
        self.observation.iter().chain(&self.response)
    }
}

/// A network, and what it was learnt for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Model {
    version: u64,
    /// A built-in award's name, or "program".
    pub award: String,
    pub network: Network,
    /// Version 1 had none.
    #[serde(default)]
    pub names: Names,
}

impl Model {
    /// With numbered names.
    pub fn new(award: impl Into<String>, network: Network) -> Self {
        let names = Names::numbered(network.inputs(), network.outputs());
        Self { version: VERSION, award: award.into(), network, names }
    }

    pub fn named(self, names: Names) -> Self {
        Self { names, ..self }
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("a model has a JSON form")
    }

    pub fn from_json(text: &str) -> Result<Self, Error> {
        let model: Self = stored::read(text.as_bytes(), VERSION).map_err(|error| match error {
            Unreadable::Newer(version) => Error::Newer(version),
            Unreadable::Malformed(cause) => Error::Malformed(cause.to_string()),
        })?;
        let Names { observation, response } = &model.names;
        if model.version == 1 {
            Ok(Self::new(model.award, model.network))
        } else if [observation.len(), response.len()] == [model.network.inputs(), model.network.outputs()] {
            Ok(model)
        } else {
            Err(Error::Malformed("its names do not match its bounds".to_owned()))
        }
    }
}
