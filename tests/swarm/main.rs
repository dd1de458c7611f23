//! End-to-end tests of `run`, `compare` and `init`, and of learning to navigate.

mod boats;
mod compare;
mod library;
mod policy;
mod refusals;
mod run;
mod starting;
#[path = "../support/mod.rs"]
mod support;

use std::{collections::HashMap, path::Path};

/// A short run with a coarse model, for tests that are not about how well the swarm does.
const QUICK: &str = "--set ticks=20 --set model.basis=[7,7] --set model.grid=[21,21]";

/// The rows of a CSV file, by column name.
fn rows(path: &Path) -> Vec<HashMap<String, String>> {
    csv::Reader::from_path(path).unwrap().into_deserialize().map(Result::unwrap).collect()
}

fn number(row: &HashMap<String, String>, column: &str) -> f64 {
    row[column].parse().unwrap()
}
