//! The server of a run in progress.

use std::time::{Duration, Instant};

use serde_json::Value;

use crate::{
    ask, report, serve,
    support::{summary, wait_for},
};

#[test]
fn watching_slows_a_run_and_changes_neither_its_result_nor_its_report() {
    let folder = tempfile::tempdir().unwrap();
    let (folder, scenario) =
        (folder.path(), "--set ticks=40 --set swarm.agents=3 --set field.kind=drifting-peaks");
    let unwatched = summary(folder, &format!("run --in-process {scenario} --out unwatched"));
    let entries = |out: &str| {
        let mut entries: Vec<_> =
            report(folder, out)["entries"].as_array().unwrap().iter().map(Value::to_string).collect();
        entries.sort();
        entries
    };
    for (out, mode) in [("one-process", "--in-process"), ("many", "")] {
        let (_run, address) = serve(folder, &format!("run {mode} {scenario} --watch --pace 50 --out {out}"));
        let (opened, mut fresh_maps) = (Instant::now(), 0);
        wait_for("the end", || {
            let news: Value =
                serde_json::from_str(&ask(&address, "GET /news?from=9999&agent=2", &address).1).unwrap();
            fresh_maps +=
                news["passing"].as_array().unwrap().iter().filter(|entry| entry["agent"] == 2).count();
            news["outcome"].is_array().then_some(())
        });
        assert!(opened.elapsed() > Duration::from_millis(700) && fresh_maps > 0);
        let stored = wait_for("the summary", || std::fs::read(folder.join(out).join("summary.json")).ok());
        assert_eq!(serde_json::from_slice::<Value>(&stored).unwrap()["digest"], unwatched["digest"]);
        assert!(entries(out) == entries("unwatched"), "{out}");
        assert_eq!(ask(&address, "GET /", &address).0, 200, "--watch keeps serving");
    }
}

#[test]
fn the_page_is_on_loopback_read_only_and_closed_to_other_sites() {
    let folder = tempfile::tempdir().unwrap();
    let (_run, address) = serve(folder.path(), "run --in-process --watch");
    assert!(address.starts_with("127.0.0.1:"));
    for (request, host, status) in [
        ("GET /", address.as_str(), 200),
        ("GET /", "localhost:8080", 200),
        ("GET /", "[::1]:8080", 200),
        ("GET /", "example.org", 403),
        ("GET /news?from=0&agent=0", "127.0.0.1.example.org", 403),
        ("POST /", "localhost", 405),
        ("GET /summary.json", "localhost", 404),
        ("GET /news?from=-1&agent=0", "localhost", 400),
    ] {
        assert_eq!(ask(&address, request, host).0, status, "{request} for {host}");
    }
}

#[test]
fn idle_connections_neither_pile_up_nor_keep_a_page_out() {
    let folder = tempfile::tempdir().unwrap();
    let (server, address) = serve(folder.path(), "field-server --listen 127.0.0.1:0");
    let _idle: Vec<_> = (0..200).map(|_| std::net::TcpStream::connect(&address).unwrap()).collect();
    assert_eq!(ask(&address, "GET /", "localhost").0, 200);
    let handles = std::fs::read_dir(format!("/proc/{}/fd", server.0.id())).unwrap().count();
    assert!(handles < 50, "{handles}");
}
