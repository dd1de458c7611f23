//! Too few agents, too many, and agents that die, hang or come back.

use std::time::Instant;

use rustix::process::Signal;
use serde_json::json;
use tempfile::tempdir;

use crate::{
    proxy::{Proxy, Weather},
    swarm::{Role, await_snapshots, listed, outcome, signal},
};

#[test]
fn a_run_starts_without_a_missing_agent_and_names_it() {
    let folder = tempdir().unwrap();
    let (mut server, address) = Role::server(folder.path(), "--set ticks=20 --set swarm.agents=5 --wait 3");
    let start = |id| Role::start(folder.path(), &format!("agent --server {address} --id {id}"));
    let (agents, mut beyond) = ([0, 1, 3, 4].map(start), start(10_000));
    server.succeeds();
    assert!(server.log().contains("starting with 4 of 5 agents; missing: agent 2"), "{}", server.log());
    assert!(beyond.wait() == Some(2) && beyond.log().contains("10000 slots"), "{}", beyond.log());
    let summary = outcome(folder.path(), server, agents.into());
    assert_eq!((&summary["agents_finished"], &summary["transport"]["missing"]), (&json!(4), &json!([2])));
}

#[test]
fn surplus_and_late_agents_are_admitted_but_not_to_a_taken_slot() {
    let folder = tempdir().unwrap();
    let (server, address) = Role::server(folder.path(), "--set ticks=300 --set swarm.agents=2");
    let proxy = Proxy::start(&address, Weather::slow());
    let mut agents = Role::agents(folder.path(), &proxy.address, 3);
    agents.iter().for_each(|agent| drop(agent.word_after("joined as agent ")));

    let mut double = Role::start(folder.path(), &format!("agent --server {address} --id 1"));
    assert!(double.wait() == Some(2) && double.log().contains("already has --id 1"), "{}", double.log());
    agents.extend(Role::agents(folder.path(), &address, 1));
    assert_eq!(agents[3].word_after("joined as agent "), "3");
    proxy.set(Weather::default());
    assert_eq!(outcome(folder.path(), server, agents)["agents_finished"], 4);
}

#[test]
fn a_third_are_killed_and_one_comes_back_with_its_state() {
    let folder = tempdir().unwrap();
    let (server, address) = Role::server(folder.path(), "--set ticks=200 --deadline 60");
    let proxy = Proxy::start(&address, Weather::slow());
    let mut agents = Role::agents(folder.path(), &proxy.address, 9);
    await_snapshots(folder.path());
    let slots: Vec<_> = agents.drain(..3).map(|killed| killed.word_after("joined as agent ")).collect();
    for slot in &slots {
        server.word_after(&format!("agent {slot} has disconnected"));
    }

    agents.extend(Role::agents(folder.path(), &address, 1));
    assert_eq!(&agents[6].word_after("joined as agent "), slots.iter().min().unwrap());
    agents[6].word_after("with the state saved for that slot");
    proxy.set(Weather::default());
    agents[6].succeeds();
    assert!(!agents[6].log().contains("afresh"), "{}", agents[6].log());
    let summary = outcome(folder.path(), server, agents);
    assert_eq!(summary["agents_finished"], 7);
    assert_eq!(listed(&summary, "left_out", "cause"), ["disconnected"; 3]);
    assert_eq!(listed(&summary, "joined_late", "with_state"), [true]);
}

#[test]
fn an_agent_that_hangs_is_left_out_and_returns() {
    let folder = tempdir().unwrap();
    let (server, address) = Role::server(folder.path(), "--set ticks=300 --set swarm.agents=3 --deadline 2");
    let proxy = Proxy::start(&address, Weather::slow());
    let agents = Role::agents(folder.path(), &proxy.address, 3);
    let slot = agents[0].word_after("joined as agent ");
    signal(agents[0].pid(), Signal::STOP);
    server.word_after(&format!("agent {slot} does not answer"));
    signal(agents[0].pid(), Signal::CONT);
    agents[0].word_after(&format!("joined as agent {slot} again"));
    proxy.set(Weather::default());
    let summary = outcome(folder.path(), server, agents);
    assert_eq!(summary["agents_finished"], 3);
    assert_eq!(listed(&summary, "left_out", "cause"), ["silent"]);
}

#[test]
fn real_time_keeps_to_the_clock_and_brakes_a_late_agent() {
    let (folder, started) = (tempdir().unwrap(), Instant::now());
    // In lockstep, this deadline would outlast the test.
    let args = "--set ticks=40 --set swarm.agents=3 --real-time 10 --deadline 1000";
    let (server, address) = Role::server(folder.path(), args);
    let mut agents = Role::agents(folder.path(), &address, 3);
    let late = agents.remove(0);
    let slot = late.word_after("joined as agent ");
    signal(late.pid(), Signal::STOP);
    let summary = outcome(folder.path(), server, agents);
    assert!(started.elapsed().as_secs_f64() > 4.0 && summary["agents_finished"].as_u64().unwrap() <= 2);

    let mut tracks = csv::Reader::from_path(folder.path().join("out/tracks.csv")).unwrap();
    let rows: Vec<_> = tracks.records().map(Result::unwrap).filter(|row| row[0].len() == 2).collect();
    let moved = |agent: &str| {
        let mut own = rows.iter().filter(|row| &row[1] == agent).map(|row| [&row[2], &row[3]]);
        own.nth(15) != own.next_back()
    };
    assert_eq!(["0", "1", "2"].map(moved), ["0", "1", "2"].map(|agent| agent != slot));
}

#[test]
fn a_field_server_that_loses_every_agent_fails_and_keeps_its_checkpoint() {
    let folder = tempdir().unwrap();
    let (mut server, address) = Role::server(folder.path(), "--set swarm.agents=1 --real-time 5 --wait 0.5");
    Role::agents(folder.path(), &address, 1)[0].word_after("joined as agent ");
    assert!(server.wait() == Some(1) && server.log().contains("every agent had gone"), "{}", server.log());
    assert!(
        folder.path().join("out/checkpoint.json").exists()
            && !folder.path().join("out/summary.json").exists()
    );
}
