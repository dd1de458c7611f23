//! `run --in-process`.

use std::fs;

use serde_json::{Value, json};
use tempfile::tempdir;

use crate::{
    QUICK, number, rows,
    support::{peakflock, refusal, stdout, summary},
};

fn point(peak: &Value) -> [f64; 2] {
    ["x", "y"].map(|axis| peak[axis].as_f64().unwrap())
}

#[test]
fn the_default_swarm_finds_the_peak_and_says_so() {
    let folder = tempdir().unwrap();
    let words = stdout(folder.path(), "run --in-process --set ticks=120 --out first");
    for phrase in ["The swarm thinks the peak is", "% sure", "The true peak is", "had the peak from tick"] {
        assert!(words.contains(phrase), "{words}");
    }
    let result: Value =
        serde_json::from_slice(&fs::read(folder.path().join("first/summary.json")).unwrap()).unwrap();
    let ([x, y], [true_x, true_y]) = (point(&result["estimate"]), point(&result["truth"]));
    assert!((x - true_x).hypot(y - true_y) < 4.0 && result["regret"].as_f64().unwrap() <= 0.1, "{result}");
    assert!(result["rmse"].as_f64().unwrap() < 0.2 && result["agents_finished"] == 9, "{result}");

    let tracks = folder.path().join("first/tracks.csv");
    assert!(fs::read_to_string(&tracks).unwrap().starts_with("tick,agent,x,y,reading,"));
    let tracks = rows(&tracks);
    assert_eq!(tracks.len(), 120 * 9);
    for (before, after) in tracks.iter().zip(&tracks[9..]) {
        let [across, up] = ["x", "y"].map(|axis| number(after, axis) - number(before, axis));
        assert!(across.hypot(up) <= 2.0 + 1e-9);
    }
}

#[test]
fn a_result_follows_from_the_seed_on_any_number_of_threads() {
    let folder = tempdir().unwrap();
    let digest = |threads: &str, seed: u32| {
        let args = format!(
            "run --in-process {QUICK} --set radio.loss=0.3 --set radio.jitter=2 --seed {seed} --json"
        );
        let output = peakflock(folder.path(), &args).env("RAYON_NUM_THREADS", threads).output().unwrap();
        serde_json::from_slice::<Value>(&output.stdout).unwrap()["digest"].clone()
    };
    assert_eq!(digest("1", 5), digest("3", 5));
    assert_ne!(digest("1", 5), digest("1", 6));
}

#[test]
fn processes_give_the_same_run_under_every_fault() {
    let folder = tempdir().unwrap();
    fs::write(folder.path().join("faults.toml"), include_str!("../../examples/bad-day.toml")).unwrap();
    let args = format!("run faults.toml {QUICK} --set ticks=125");
    let [together, mut apart] =
        ["--in-process", ""].map(|mode| summary(folder.path(), &format!("{args} {mode}")));
    apart.as_object_mut().unwrap().remove("transport");
    assert_eq!(together, apart);

    let faults = &together["faults"];
    assert_eq!([&faults["crashes"], &faults["restarts"], &faults["stuck_readings"]], [3, 2, 85]);
    assert_eq!(together["agents_finished"], 8);
    for count in ["lost", "burst_lost", "partitioned", "delayed", "duplicated", "reordered", "corrupted"] {
        assert!(together["radio"][count].as_u64().unwrap() > 0, "{count}");
    }
    assert!(together["readings"]["malformed"].as_u64().unwrap() > 0);
}

#[test]
fn a_swarm_with_no_survivor_still_gets_a_summary() {
    let folder = tempdir().unwrap();
    let args =
        format!("run --in-process {QUICK} --set swarm.agents=2 --set faults.crash=[{{agents=[0,1],from=5}}]");
    let result = summary(folder.path(), &args);
    let keys = ["estimate", "rmse", "ticks_to_peak", "regret", "agents_finished"];
    assert_eq!(json!(keys.map(|key| &result[key])), json!([null, null, null, 1.0, 0]));
}

#[test]
fn results_are_replaced_only_when_asked() {
    let folder = tempdir().unwrap();
    let args = format!("run --in-process {QUICK} --out results");
    stdout(folder.path(), &args);
    assert!(refusal(folder.path(), &format!("{args} --set ticks=5")).contains("--force"));
    assert_eq!(rows(&folder.path().join("results/tracks.csv")).len(), 20 * 9);
    stdout(folder.path(), &format!("{args} --set ticks=5 --force"));
    assert_eq!(rows(&folder.path().join("results/tracks.csv")).len(), 5 * 9);
}

/// A lake of 20 m cells, whose south-west is land, with a spit that hides its peak from the start.
#[test]
fn agents_start_on_water_and_sail_round_land_to_the_peak() {
    let is_land = |column: usize, row: usize| (column < 8 && row < 8) || (column == 20 && row < 28);
    let mut grid =
        "ncols 40\nnrows 40\nxllcorner 500000\nyllcorner 6000000\ncellsize 20\nNODATA_value -1\n".to_owned();
    for row in (0..40).rev() {
        for column in 0..40 {
            let squared = (column as f64 - 32.0).powi(2) + (row as f64 - 9.0).powi(2);
            let value = if is_land(column, row) { -1.0 } else { 280.0 + 7.0 * (-squared / 30.0).exp() };
            grid += &format!("{value} ");
        }
        grid += "\n";
    }
    let folder = tempdir().unwrap();
    fs::create_dir(folder.path().join("maps")).unwrap();
    fs::write(folder.path().join("maps/lake.asc"), grid).unwrap();
    fs::write(folder.path().join("maps/lake.toml"), "ticks = 150\n[field]\npath = 'lake.asc'").unwrap();
    let result = summary(folder.path(), "run maps/lake.toml --in-process --out lake");
    assert_eq!(result["truth"], json!({ "x": 500_650.0, "y": 6_000_190.0, "value": 287.0 }));
    assert!(result["regret"].as_f64().unwrap() <= 0.1, "{result}");
    for row in rows(&folder.path().join("lake/tracks.csv")) {
        let [x, y] = [number(&row, "x") - 500_000.0, number(&row, "y") - 6_000_000.0];
        assert!(!is_land((x / 20.0) as usize, (y / 20.0) as usize), "{row:?}");
    }
}

#[test]
fn positions_in_degrees_go_with_lengths_in_metres() {
    let folder = tempdir().unwrap();
    let scenario = "[region]\ngeographic = true\nbounds = [10.0, 60.0, 10.02, 60.01]\n\
        [swarm]\nagents = 1\nstart = [10.015, 60.005]\nmax_speed = 5";
    fs::write(folder.path().join("fjord.toml"), scenario).unwrap();
    let result = summary(folder.path(), &format!("run fjord.toml --in-process {QUICK} --out fjord"));
    let [x, y] = point(&result["truth"]);
    assert!((10.0..10.02).contains(&x) && (60.0..60.01).contains(&y));
    let tracks = rows(&folder.path().join("fjord/tracks.csv"));
    assert!(
        (number(&tracks[0], "lon") - 10.015).abs() < 1e-9 && (number(&tracks[0], "y") - 60.005).abs() < 1e-9
    );
    let strides = tracks.windows(2).map(|pair| {
        let [east, north] = ["x", "y"].map(|axis| number(&pair[1], axis) - number(&pair[0], axis));
        (55_800.0 * east).hypot(111_400.0 * north)
    });
    assert!((4.0..5.02).contains(&strides.fold(0.0, f64::max)));
}
