//! A learnt model in use.

use std::{fs, path::Path};

use peakflock_core::Result;
use peakflock_response::{Model, Network};

use crate::{field_file::in_file, folder::names::MODEL};

/// Reads a `model.json`, or the one in a folder of results.
pub fn read_model(path: &Path) -> Result<Model> {
    let path = if path.is_dir() { &path.join(MODEL) } else { path };
    Model::from_json(&fs::read_to_string(path).map_err(in_file(path))?).map_err(in_file(path))
}

/// The response to an observation, which is all NaN if a part of the observation is.
pub fn respond(network: &Network, observation: &[f64]) -> Vec<f64> {
    let is_known = !observation.iter().any(|value| value.is_nan());
    if is_known { network.predict(observation) } else { vec![f64::NAN; network.outputs()] }
}
