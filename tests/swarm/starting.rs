//! The files that a user starts from: those that `init` writes, and the examples.

use std::{fs, path::Path};

use tempfile::tempdir;

use crate::support::{peakflock, refusal, stdout, summary};

#[test]
fn a_new_scenario_holds_the_defaults_and_never_replaces_a_file() {
    let folder = tempdir().unwrap();
    stdout(folder.path(), "init");
    let [written, default] = ["scenario.toml", ""]
        .map(|file| summary(folder.path(), &format!("run {file} --in-process --set ticks=5")));
    assert_eq!(written, default);
    fs::write(folder.path().join("scenario.toml"), "seed = 2").unwrap();
    assert!(refusal(folder.path(), "init").contains("already exists"));
    assert_eq!(fs::read_to_string(folder.path().join("scenario.toml")).unwrap(), "seed = 2");
}

#[test]
fn every_example_line_in_a_new_file_can_be_switched_on() {
    let folder = tempdir().unwrap();
    let quick = [
        ("scenario", "run edited.toml --in-process --set ticks=1"),
        ("problem", "learn edited.toml --in-process --set observation.samples=[3,3]"),
    ];
    for (kind, command) in quick {
        let text = stdout(folder.path(), &format!("init {kind} -"));
        let is_example = |line: &&str| line.starts_with("# ") && line.split(' ').nth(2) == Some("=");
        assert!(text.lines().filter(is_example).count() > 5);
        for line in text.lines().filter(is_example) {
            fs::write(folder.path().join("edited.toml"), text.replace(line, &line[2..])).unwrap();
            let output = peakflock(folder.path(), command).output().unwrap();
            let message = String::from_utf8_lossy(&output.stderr);
            // These lines need a file or a program of the user's own.
            let needs_more = [".nc", ".tif", ".geojson", ".json", ".py", "chlorophyll"]
                .iter()
                .any(|name| line.contains(name));
            assert!(
                output.status.success() || (needs_more && !message.contains("unknown")),
                "{line}\n{message}"
            );
        }
    }
}

#[test]
fn the_example_scenarios_run() {
    let (folder, examples) =
        (tempdir().unwrap(), Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples"));
    for name in
        ["paper/tracing", "paper/variance", "paper/entropy", "paper/switching", "obstacles", "bad-day"]
    {
        fs::copy(examples.join(name).with_extension("toml"), folder.path().join("example.toml")).unwrap();
        assert_eq!(
            summary(folder.path(), "run example.toml --in-process --set ticks=10")["agents_finished"],
            9
        );
    }
}

#[test]
fn the_example_of_switching_lasts_until_it_has_switched() {
    let folder = tempdir().unwrap();
    fs::write(folder.path().join("example.toml"), include_str!("../../examples/paper/switching.toml"))
        .unwrap();
    stdout(folder.path(), "run example.toml --in-process --out out");
    let tracks = fs::read_to_string(folder.path().join("out/tracks.csv")).unwrap();
    assert!(tracks.contains(",explore,") && tracks.contains(",trace,"));
}

#[test]
fn a_file_as_people_type_it_gives_the_same_run() {
    let clean = "ticks = 10\n[field]\nkind = 'drifting-peaks'\n[swarm]\nstrategy = 'ucb'\nrelay = false\nstart = [5, 9.5]";
    let typed = "\u{feff}ticks = 1e1\r\n\r\n[field]\r\nkind = 'Drifting_Peaks'\r\n\
        [swarm]\r\nstrategy = 'UCB '\r\nrelay = 'False'\r\nstart = ['5', '9.5']";
    let folder = tempdir().unwrap();
    let [clean, typed] = [clean, typed].map(|text| {
        fs::write(folder.path().join("mission.toml"), text).unwrap();
        summary(folder.path(), "run mission.toml --in-process")
    });
    assert_eq!(clean, typed);
}
