//! A field-server that is killed and started again.

use std::{fs, path::Path};

use tempfile::tempdir;

use crate::{
    proxy::{Proxy, Weather},
    support::refusal,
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
    assert!(refusal(folder.path(), &again).contains("another field-server is writing"));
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

fn copy_fixture(to: &Path) {
    let fixture = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/network/fixtures/unfinished");
    fs::copy(fixture.join("scenario.toml"), to.join("scenario.toml")).unwrap();
    // The hash of a scenario covers its defaults too, which may be retuned with no change of format.
    drop(Role::server(to, "scenario.toml"));
    let (path, mut stored) =
        (to.join("out/checkpoint.json"), read_json(&fixture.join("checkpoint.json")).unwrap());
    stored["progress"]["scenario"] = read_json(&path).unwrap()["progress"]["scenario"].take();
    fs::write(path, stored.to_string()).unwrap();
    fs::copy(fixture.join("tracks.csv"), to.join("out/tracks.csv")).unwrap();
}

#[test]
fn a_stored_checkpoint_resumes_with_new_agents() {
    let folder = tempdir().unwrap();
    copy_fixture(folder.path());
    let (server, address) = Role::server(folder.path(), "scenario.toml");
    let mut agents = Role::agents(folder.path(), &address, 1);
    agents[0].succeeds();
    assert!(agents[0].log().contains("with the state saved") && !agents[0].log().contains("afresh"));
    let summary = outcome(folder.path(), server, agents);
    assert_eq!(summary["transport"]["resumed_at"][0], 20);
    assert!(summary["agents_finished"] == 1 && listed(&summary, "left_out", "agent").is_empty());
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
