//! Missions in seconds and metres, from the command line.

use std::{fmt::Write, fs, path::Path};

use crate::support::{refusal, stdout, summary};

const BOATS: &str = "--set swarm.agents=3 --set vehicle.speed=1.5 --set tick_seconds=2 --set duration=300";

fn column(folder: &Path, file: &str, name: &str) -> Vec<f64> {
    let text = fs::read_to_string(folder.join(file)).unwrap();
    let at = text.lines().next().unwrap().split(',').position(|label| label == name).unwrap();
    text.lines().skip(1).map(|line| line.split(',').nth(at).unwrap().parse().unwrap()).collect()
}

/// A table of 21 × 21 cells with one hill, for each of some hours and places of the hill.
fn hill(folder: &Path, name: &str, tops: &[(u32, [f64; 2])]) {
    let mut text = "x,y,time,value\n".to_owned();
    for (hour, [east, north]) in tops {
        for cell in 0..441 {
            let [x, y] = [cell % 21, cell / 21].map(|step| 5.0 * f64::from(step));
            let value = (-((x - east).powi(2) + (y - north).powi(2)) / 200.0).exp();
            writeln!(text, "{x},{y},2026-05-01T{hour:02}:00:00,{value}").unwrap();
        }
    }
    fs::write(folder.join(name), text).unwrap();
}

#[test]
fn results_speak_of_minutes_and_metres_and_processes_agree() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    let args = format!("run {BOATS} --set field.current=[0.2,0.1] --set vehicle.turn_rate=30");
    let words = stdout(folder, &format!("{args} --in-process --out here"));
    assert!(
        words.contains(" 5 min") && words.contains(" m away") && words.contains("Every vehicle came home"),
        "{words}"
    );
    let fastest = column(folder, "here/tracks.csv", "metres_per_second").into_iter().fold(0.0, f64::max);
    assert!((fastest - 1.5).abs() < 1e-9, "{fastest}");
    let apart = summary(folder, &args);
    assert_eq!((apart["ticks"].as_u64(), apart["stranded"].as_u64()), (Some(150), Some(0)));
    assert!(
        fs::read_to_string(folder.join("here/summary.json"))
            .unwrap()
            .contains(apart["digest"].as_str().unwrap())
    );
}

#[test]
fn a_speed_in_metres_is_the_same_on_a_map_in_feet() {
    let folder = tempfile::tempdir().unwrap();
    hill(folder.path(), "hill.csv", &[(0, [80.0, 80.0])]);
    stdout(
        folder.path(),
        "run --field hill.csv --crs EPSG:2263 --set vehicle.speed=0.6096 --set vehicle.margin=0 --set vehicle.separation=0 --set ticks=30 --in-process --out feet",
    );
    let fastest = column(folder.path(), "feet/tracks.csv", "speed").into_iter().fold(0.0, f64::max);
    assert!((fastest - 2.0).abs() < 1e-4, "{fastest}");
}

#[test]
fn a_field_keeps_its_own_time_once_the_mission_has_one() {
    let folder = tempfile::tempdir().unwrap();
    hill(folder.path(), "moving.csv", &[(0, [20.0, 20.0]), (1, [50.0, 50.0]), (2, [80.0, 80.0])]);
    for (settings, east) in
        [("ticks=10", 80.0), ("duration=10", 20.0), ("duration=3600 --set tick_seconds=200", 50.0)]
    {
        let flown = summary(folder.path(), &format!("run --field moving.csv --in-process --set {settings}"));
        assert_eq!(flown["truth"]["x"].as_f64(), Some(east), "{settings}");
    }
}

#[test]
fn an_earlier_map_or_log_is_a_prior() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    hill(folder, "hill.csv", &[(0, [85.0, 80.0])]);
    for goal in ["peak", "minimum"] {
        let run = |flags: &str| {
            summary(folder, &format!("run --in-process --set ticks=100 --set goal.kind={goal} {flags}"))
        };
        let unaided = run(&format!("--out {goal}"))["mean_regret"].as_f64().unwrap();
        for file in ["mean.tif", "map.csv", "tracks.csv"] {
            let aided = run(&format!("--set model.prior={goal}/{file}"))["mean_regret"].as_f64().unwrap();
            assert!(aided < unaided / 2.0 || unaided < 0.01, "{goal}, {file}: {aided} for {unaided}");
        }
    }
    let elsewhere = "run --set region.bounds=[500,500,600,600] --set model.prior=hill.csv";
    assert!(refusal(folder, elsewhere).contains("no value within the region"));
}

#[test]
fn a_key_that_stands_in_for_another_is_not_set_beside_it() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    fs::write(folder.join("long.toml"), "duration = 5000").unwrap();
    assert_eq!(summary(folder, "run long.toml --set ticks=3 --in-process")["ticks"], 3);
    for (args, cause) in [
        ("--set duration=10 --set ticks=10", "duration: stands in place of ticks"),
        ("--set vehicle.speed=1 --set swarm.max_speed=1", "in place of swarm.max_speed"),
        ("--set duration=0.1", "duration: must come to"),
        ("--set vehicle.separation=50", "no room for 9 vehicles"),
        ("--set vehicle.endurance=-1", "vehicle.endurance"),
        ("--set model.prior=long.toml --set model.mean=0", "model.prior: cannot be used"),
        (
            "--set swarm.start=[5,5] --set vehicle.home=[90,90] --set region.obstacles=[{polygon=[[50,-1],[52,-1],[52,101],[50,101]]}]",
            "no route",
        ),
    ] {
        assert!(refusal(folder, &format!("run {args}")).contains(cause), "{args}");
    }
}

#[test]
fn two_sweeps_give_every_pair_and_a_plot_against_each() {
    let folder = tempfile::tempdir().unwrap();
    let args = "compare --strategies seek --seeds 4 --set vehicle.speed=2 --sweep swarm.agents=1,4 --sweep duration=20,240 --out fleet";
    assert!(stdout(folder.path(), args).contains("minutes to peak"));
    let read = |name| column(folder.path(), "fleet/compare.csv", name);
    assert_eq!([read("swarm.agents"), read("duration")], [[1.0, 1.0, 4.0, 4.0], [20.0, 240.0, 20.0, 240.0]]);
    assert!(read("success_share")[3] > read("success_share")[0] && read("stranded") == [0.0; 4]);
    let report = fs::read_to_string(folder.path().join("fleet/report.html")).unwrap();
    assert!(report.contains("duration (minutes)") && report.contains("seek, 4 agents"));
}
