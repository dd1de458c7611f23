//! `learn`, `coordinator`, `worker` and `respond`, as real processes.

mod commands;
mod faults;
mod jobs;
#[path = "../support/mod.rs"]
mod support;

use std::{fs, path::Path};

use tempfile::TempDir;

/// A folder with `problem.toml`, whose award program has this `fault` whenever the file `fault` exists.
fn rig(fault: &str) -> TempDir {
    let folder = TempDir::new().unwrap();
    let problem = format!(
        "[award]\ncommand = ['python3', '-S', 'award.py', '{fault}']\n\
         [observation]\nbounds = [[0, 10]]\nsamples = [12]\n\
         [response]\nbounds = [[0, 5], [-3, 3]]\n\
         [search]\nevaluations = 60\n"
    );
    fs::write(folder.path().join("problem.toml"), problem).unwrap();
    fs::write(folder.path().join("award.py"), include_str!("award.py")).unwrap();
    folder
}

fn read(folder: &Path, name: &str) -> String {
    fs::read_to_string(folder.join(name)).unwrap()
}

/// The rows of a table of numbers, without its header.
fn rows(table: &str) -> Vec<Vec<f64>> {
    table.lines().skip(1).map(|line| line.split(',').map(|cell| cell.parse().unwrap()).collect()).collect()
}
