//! A field-server that is killed and started again.

use std::fs;

use serde_json::json;
use tempfile::tempdir;

use crate::{
    proxy::{Proxy, Weather},
    support::{contents, refusal, stored},
    swarm::{Role, await_snapshots, listed, outcome, read_json, simulated},
};

#[test]
fn a_restarted_field_server_finishes_the_very_same_run() {
    let folder = tempdir().unwrap();
    let scenario = "--set ticks=200 --set swarm.agents=4 --set radio.loss=0.2 --set radio.delay=1 \
        --set faults.crash=[{agents=[1],from=10,until=22}]";
    let (server, address) = Role::server(folder.path(), scenario);
    let proxy = Proxy::start(&address, Weather::slow());
    let agents = Role::agents(folder.path(), &proxy.address, 4);
    await_snapshots(folder.path());
    let again = format!("field-server --listen 127.0.0.1:0 --out out {scenario}");
    assert!(refusal(folder.path(), &again).contains("in use by another job"));
    // So that the agents are ahead of the checkpoint.
    std::thread::sleep(5 * 4 * Weather::slow().delay);
    drop(server);

    assert!(refusal(folder.path(), &format!("{again} --seed 2")).contains("another scenario"));
    proxy.set(Weather::default());
    let server = Role::start(folder.path(), &again.replace("127.0.0.1:0", &address));
    let resumed = outcome(folder.path(), server, agents);
    assert!(resumed["transport"]["resumed_at"][0].as_u64().unwrap() >= 20);
    assert_eq!(resumed["digest"], simulated(folder.path(), scenario)["digest"]);
    let tracks = |run: &str| fs::read(folder.path().join(run).join("tracks.csv")).unwrap();
    assert!(tracks("out") == tracks("simulated"));
    assert!(refusal(folder.path(), &again).contains("already holds summary.json"));
}

#[test]
fn resume_goes_on_only_with_an_unfinished_run_of_the_same_scenario() {
    let folder = tempdir().unwrap();
    for (seed, expected) in [(1, 1), (1, 1), (2, 2)] {
        let server =
            Role::start(folder.path(), &format!("field-server --listen 127.0.0.1:0 --resume --seed {seed}"));
        server.word_after("listening on ");
        assert_eq!(fs::read_dir(folder.path().join("peakflock-out")).unwrap().count(), expected);
    }
}

#[test]
fn checkpoints_of_the_first_release_resume_with_new_agents() {
    for (name, changes) in [
        ("plain", &["--seed 2", "--set radio.loss=0.1", "--set navigation.haste=2"][..]),
        ("stormy", &["--set ticks=41", "--set faults.stuck=[]", "--set region.obstacles=[]"]),
        ("lake", &["--seed 2", "--set sensor.noise_sd=0.1", "--set swarm.start=[30,30]"]),
    ] {
        let folder = stored();
        let folder = folder.path();
        fs::rename(folder.join(format!("unfinished-{name}")), folder.join("out")).unwrap();
        for change in changes {
            let command = format!("field-server {name}.toml --listen 127.0.0.1:0 --out out {change}");
            assert!(refusal(folder, &command).contains("another scenario"), "{command}");
        }
        let before = fs::read_to_string(folder.join("out/tracks.csv")).unwrap();
        let (server, address) = Role::server(folder, &format!("{name}.toml"));
        let mut agents = Role::agents(folder, &address, 2);
        agents[0].succeeds();
        assert!(agents[0].log().contains("with the state saved") && !agents[0].log().contains("afresh"));
        let summary = outcome(folder, server, agents);
        assert_eq!(summary["transport"]["resumed_at"][0], 20);
        assert!(summary["agents_finished"] == 2 && listed(&summary, "left_out", "agent").is_empty());
        assert!(fs::read_to_string(folder.join("out/tracks.csv")).unwrap().starts_with(&before));
    }
}

#[test]
fn a_checkpoint_knows_its_scenario_by_meaning_and_its_files_by_contents() {
    let folder = stored();
    let folder = folder.path();
    drop(Role::server(folder, "lake.toml"));
    fs::copy(folder.join("lake.asc"), folder.join("moved.asc")).unwrap();
    drop(Role::server(folder, "lake.toml --set field.path=moved.asc --set radio.loss=0 --seed 1"));
    let again = "field-server lake.toml --listen 127.0.0.1:0 --out out";
    assert!(refusal(folder, &format!("{again} --set radio.loss=0.1")).contains("another scenario"));
    let lake = fs::read_to_string(folder.join("lake.asc")).unwrap();
    fs::write(folder.join("lake.asc"), lake.replacen("0.003", "0.004", 1)).unwrap();
    assert!(refusal(folder, again).contains("another scenario"));
}

#[test]
fn a_replacement_that_is_killed_spares_the_old_result_and_resumes() {
    let folder = stored();
    let folder = folder.path();
    fs::rename(folder.join("finished-compare"), folder.join("out")).unwrap();
    let before = contents(&folder.join("out"));
    drop(Role::server(folder, "plain.toml --force"));
    assert!(before.iter().all(|(name, bytes)| fs::read(folder.join("out").join(name)).unwrap() == *bytes));
    let (server, address) = Role::server(folder, "plain.toml");
    let agents = Role::agents(folder, &address, 2);
    assert_eq!(outcome(folder, server, agents)["ticks"], 40);
    let after = contents(&folder.join("out"));
    assert!(
        after.contains_key("tracks.csv") && !after.contains_key("runs.csv") && after.len() == 8,
        "{:?}",
        after.keys()
    );
}

#[test]
fn a_checkpoint_that_parses_but_cannot_be_true_is_refused() {
    for (pointer, damage) in [
        ("/progress/world/tick", json!(41)),
        ("/progress/world/vehicles/0/id", json!(1)),
        ("/progress/world/vehicles/1/id", json!(4_000_000_000_u32)),
        ("/progress/world/vehicles/0/pose/position/0", json!(-1e300)),
        ("/progress/world/vehicles/0/pose/velocity/0", json!(1e300)),
        ("/progress/track_bytes", json!(1_000_000)),
        ("/progress/track_bytes", json!(100)),
    ] {
        let folder = stored();
        let path = folder.path().join("unfinished-plain/checkpoint.json");
        let mut checkpoint = read_json(&path).unwrap();
        *checkpoint.pointer_mut(pointer).unwrap() = damage;
        fs::write(&path, checkpoint.to_string()).unwrap();
        let before = contents(path.parent().unwrap());
        let message =
            refusal(folder.path(), "field-server plain.toml --listen 127.0.0.1:0 --out unfinished-plain");
        assert!(message.contains("cannot resume"), "{pointer}: {message}");
        assert!(contents(path.parent().unwrap()) == before, "{pointer}");
    }
}

#[test]
fn a_newer_or_damaged_checkpoint_is_refused_and_kept() {
    for (contents, cause) in
        [(r#"{"format": 99}"#, "newer peakflock"), (r#"{"format": 1, "pro"#, "cannot resume")]
    {
        let folder = tempdir().unwrap();
        let path = folder.path().join("checkpoint.json");
        fs::write(&path, contents).unwrap();
        assert!(refusal(folder.path(), "field-server --listen 127.0.0.1:0 --out .").contains(cause));
        assert_eq!(fs::read_to_string(path).unwrap(), contents);
    }
}
