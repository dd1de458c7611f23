//! A stored model.

use std::{fs, path::Path};

use peakflock_core::Result;
use peakflock_response::Model;

use crate::{field_file::in_file, folder::names::MODEL};

/// Reads a `model.json`, or the one in a folder of results.
pub fn read_model(path: &Path) -> Result<Model> {
    let path = if path.is_dir() { &path.join(MODEL) } else { path };
    Model::from_json(&fs::read_to_string(path).map_err(in_file(path))?).map_err(in_file(path))
}
