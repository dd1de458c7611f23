//! Runs in which nothing breaks, and input that is refused.

use std::{f64::consts::TAU, fs, path::Path};

use tempfile::TempDir;

use crate::{
    read, rig, rows,
    support::{refusal, stdout, summary},
};

#[test]
fn with_no_file_it_learns_the_papers_second_award() {
    let folder = TempDir::new().unwrap();
    let folder = folder.path();
    let summary = summary(folder, "learn --out a2");
    assert_eq!((&summary["award"], &summary["method"]), (&"a2".into(), &"transfer".into()));
    assert!(summary["evaluations"].as_u64().unwrap() < 289 * 30, "{summary}");
    assert!(summary["regret"].as_f64().unwrap() < 1e-3, "{summary}");
    assert!(read(folder, "a2/samples.csv").starts_with("o1,o2,r1,award\n"));
    assert!(!folder.join("a2/checkpoint.json").exists());

    fs::write(folder.join("new.csv"), "site;O2;o1\nnorth;0,13;0,31\n\nsouth;0,9;0,52\n").unwrap();
    let table = stdout(folder, "respond a2/model.json new.csv");
    assert!(table.starts_with("o1,o2,r1\n0.31,0.13,"), "{table}");
    for row in rows(&table) {
        assert!((row[2] - 0.25 * ((TAU * row[0]).sin() + 1.0) * ((TAU * row[1]).cos() + 1.0)).abs() < 3e-3);
    }
    fs::write(folder.join("short.csv"), "o1,x\n1,2\n").unwrap();
    assert!(refusal(folder, "respond a2/model.json short.csv").contains("takes the columns o1,o2"));
    assert!(refusal(folder, "respond a2/summary.json new.csv").contains("not a peakflock model"));
    assert!(refusal(folder, "learn --out a2").contains("--force"));
}

#[test]
fn one_seed_gives_the_same_samples_on_any_number_of_workers() {
    let folder = TempDir::new().unwrap();
    let common = "learn --force --out out --set award.builtin=jump --set observation.samples=[5,4] \
                  --set search.evaluations=60 --set search.message_loss=0.3";
    for settings in [
        "method=transfer",
        "method=transfer --set award.noise_sd=0.1",
        "method=ms-pso",
        "method=pso",
        "method=mo-pso",
    ] {
        let samples = |how: &str| {
            stdout(folder.path(), &format!("{common} --set search.{settings} {how}"));
            read(folder.path(), "out/samples.csv")
        };
        let alone = samples("--in-process");
        assert_eq!(alone, samples("--workers 3"), "{settings}");
        assert_ne!(alone, samples("--in-process --seed 2"), "{settings}");
    }
}

#[test]
fn a_program_runs_in_its_files_folder_and_every_evaluation_is_counted() {
    let (rig, elsewhere) = (rig("none"), TempDir::new().unwrap());
    let problem = rig.path().join("problem.toml");
    let summary = summary(elsewhere.path(), &format!("learn {} --workers 2 --out out", problem.display()));
    assert_eq!(summary["evaluations"], read(rig.path(), "asked").len());
    assert!(summary["evaluations"].as_u64().unwrap() <= 12 * 60);
    assert!(summary["failed_evaluations"].as_u64().unwrap() > 0);
    for row in rows(&read(elsewhere.path(), "out/samples.csv")) {
        assert!((row[1] - 2.0 - row[0] / 5.0).abs() < 1e-3 && (row[2] + 1.0).abs() < 1e-3, "{row:?}");
    }
}

#[test]
fn the_example_throws_harder_into_the_wind() {
    let folder = TempDir::new().unwrap();
    let problem = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples/throw/problem.toml");
    let summary = summary(folder.path(), &format!("learn {} --out throw", problem.display()));
    assert!(summary["regret"].as_f64().unwrap() < 0.02, "{summary}");
    fs::write(folder.path().join("winds.csv"), "20,-4\n20,4\n").unwrap();
    let throws = rows(&stdout(folder.path(), "respond throw winds.csv"));
    assert!(throws[0][3] > throws[1][3] + 0.5 && throws[0][2] < throws[1][2], "{throws:?}");
}

#[test]
fn bad_problems_are_refused_by_key() {
    let rig = rig("none");
    for (set, expected) in [
        ("search.evalutions=9", "the nearest known one is search.evaluations"),
        ("search.evaluations=0", "search.evaluations: must be from 1"),
        ("search.method=mspso", "ms-pso"),
        ("observation.samples=[3,3]", "observation.samples: needs one count"),
        ("observation.samples=[4000000000]", "more than the limit"),
        ("response.bounds=[[1,0]]", "response.bounds: each pair must be [low, high]"),
        ("award.builtin=a1", "cannot be set as well as award.command"),
        ("award.command=['no-such-program']", "cannot start `no-such-program`"),
        ("award.command=[]", "must name a program"),
    ] {
        let message = refusal(rig.path(), &format!("learn problem.toml --set {set}"));
        assert!(message.contains(expected), "{message}");
    }
    assert!(refusal(rig.path(), "learn --set response.bounds=[[0,1],[0,1]]").contains("for the award a2"));
}
