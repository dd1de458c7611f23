//! End-to-end tests: agents on fake vehicles, with no field-server.

mod base;
mod link;
#[cfg(feature = "mavlink")]
mod refusals;
mod safety;
#[path = "../support/mod.rs"]
mod support;
mod swarm;

use std::{fs, path::Path};

use tempfile::TempDir;

/// A folder that holds the example and the tests' own files.
fn workshop() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    for file in ["examples/vehicle/driver.py", "examples/vehicle/pond.toml", "tests/vehicles/scripted.py"] {
        fs::copy(root.join(file), folder.path().join(Path::new(file).file_name().unwrap())).unwrap();
    }
    folder
}

/// The whole rows of a log: tick, x, y and value.
fn logged(path: &Path) -> Vec<[f64; 4]> {
    let text = fs::read_to_string(path).unwrap_or_default();
    let row = |line: &str| {
        let mut cells = line.split(',').map(|cell| cell.parse().unwrap());
        [(); 4].map(|()| cells.next().unwrap())
    };
    text.split_inclusive('\n').skip(1).filter(|line| line.ends_with('\n')).map(row).collect()
}
