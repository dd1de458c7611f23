//! End-to-end tests of users' own files: `inspect`, `map` and `run --field`.

mod bad_rows;
mod containers;
mod exact;
mod fences;
mod files;
mod headers;
mod layers;
mod logs;
mod maps;
mod missions;
mod questions;
#[path = "../support/mod.rs"]
mod support;
mod survey;
mod systems;
mod tracks;

use std::{fs, path::Path};

use peakflock_core::{Vec2, random::Stream};
use rand::RngExt;
use serde_json::Value;
use tempfile::TempDir;

/// A scratch folder with the fixtures and these further files in it.
fn folder_with(files: &[(&str, &str)]) -> TempDir {
    let folder = TempDir::new().unwrap();
    for fixture in fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/fields/fixtures")).unwrap()
    {
        let path = fixture.unwrap().path();
        if path.is_file() {
            fs::copy(&path, folder.path().join(path.file_name().unwrap())).unwrap();
        }
    }
    files.iter().for_each(|(name, text)| fs::write(folder.path().join(name), text).unwrap());
    folder
}

/// CSV of these rows under a header.
fn table<const N: usize>(header: &str, rows: impl IntoIterator<Item = [f64; N]>) -> String {
    let lines = rows.into_iter().map(|row| row.map(|cell| cell.to_string()).join(",") + "\n");
    format!("{header}\n{}", lines.collect::<String>())
}

/// The named columns of CSV, row by row.
fn rows_of<const N: usize>(text: &str, names: [&str; N]) -> Vec<[f64; N]> {
    let table = peakflock_geo::Table::new(text.as_bytes()).unwrap();
    let columns = names.map(|name| table.find(name).unwrap());
    let rows = table.numbers(&columns).unwrap();
    (0..rows.lines.len()).map(|row| std::array::from_fn(|column| rows.columns[column][row])).collect()
}

fn read(folder: &Path, name: &str) -> String {
    fs::read_to_string(folder.join(name)).unwrap()
}

fn position(peak: &Value) -> Vec2 {
    Vec2::new(peak["x"].as_f64().unwrap(), peak["y"].as_f64().unwrap())
}

#[track_caller]
fn assert_at(peak: &Value, expected: [f64; 2], tolerance: f64) {
    assert!((position(peak) - Vec2::from(expected)).norm() <= tolerance, "{peak} is not at {expected:?}");
}

#[track_caller]
fn assert_close(value: &Value, expected: f64, tolerance: f64) {
    assert!((value.as_f64().unwrap() - expected).abs() <= tolerance, "{value} is not {expected}");
}

#[track_caller]
fn assert_mentions(message: &str, parts: &[&str]) {
    assert!(parts.iter().all(|part| message.contains(part)), "{message:?} lacks one of {parts:?}");
}

/// Places spread at random over a square of side 100.
fn scatter(random: &mut Stream, count: usize) -> Vec<Vec2> {
    (0..count).map(|_| 100.0 * Vec2::new(random.random(), random.random())).collect()
}

fn normal(random: &mut Stream) -> f64 {
    random.sample(rand_distr::StandardNormal)
}

fn hill(point: Vec2, top: [f64; 2], width: f64) -> f64 {
    (-((point - Vec2::from(top)) / width).norm_squared()).exp()
}
