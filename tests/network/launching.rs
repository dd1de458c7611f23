//! The processes that `run` starts.

use std::{fs, os::unix::fs::PermissionsExt, path::Path, process::Command};

use rustix::process::Signal;
use tempfile::tempdir;

use crate::{
    support::wait_for,
    swarm::{Role, read_json, signal, status},
};

/// A run under way, and its direct children.
fn launch(folder: &Path, args: &str, agents: usize) -> (Role, Vec<u32>) {
    let run = Role::start(folder, &format!("run --out out --set swarm.agents={agents} {args}"));
    run.word_after("agent processes");
    let pids =
        fs::read_dir("/proc").unwrap().filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok());
    let children: Vec<u32> = pids.filter(|&pid| status(pid, "PPid") == Some(run.pid().to_string())).collect();
    assert_eq!(children.len(), agents);
    (run, children)
}

fn has_socket(pid: u32) -> bool {
    let files = fs::read_dir(format!("/proc/{pid}/fd")).unwrap().flatten();
    files
        .flat_map(|file| fs::read_link(file.path()))
        .any(|target| target.to_string_lossy().starts_with("socket:"))
}

#[test]
fn no_child_outlives_its_launcher() {
    for (ending, code) in [(Signal::INT, Some(1)), (Signal::TERM, Some(1)), (Signal::KILL, None)] {
        let folder = tempdir().unwrap();
        let (mut run, children) = launch(folder.path(), "--real-time 1", 3);
        // One that is suspended must go too. It has set that up by the time it has a socket.
        wait_for("a socket", || has_socket(children[0]).then_some(()));
        signal(children[0], Signal::STOP);
        signal(run.pid(), ending);
        assert_eq!(run.wait(), code);
        for child in children {
            if ending == Signal::KILL {
                // An orphan is for the system to reap.
                wait_for("an orphan to end", || {
                    status(child, "State").is_none_or(|state| state == "Z").then_some(())
                });
            } else {
                assert_eq!(status(child, "State"), None);
            }
        }
    }
}

#[test]
fn a_run_outlives_some_of_its_agents_but_not_all() {
    for (killed, code) in [(1, 0), (3, 1)] {
        let folder = tempdir().unwrap();
        let (mut run, children) = launch(folder.path(), "--real-time 5 --set ticks=15 --wait 2", 3);
        children[..killed].iter().for_each(|&child| signal(child, Signal::KILL));
        assert_eq!(run.wait(), Some(code), "{}", run.log());
        assert_eq!(read_json(&folder.path().join("out/summary.json")).is_some(), code == 0);
    }
}

#[test]
fn an_agent_stays_under_15_megabytes() {
    let folder = tempdir().unwrap();
    // The kernel caches a file in blocks as large as it was written in, and counts a whole block as resident once any
    // of it has run. A copy that is written a page at a time is counted by what the agent uses, whatever the linker did.
    let copy = folder.path().join("peakflock");
    let from = concat!("if=", env!("CARGO_BIN_EXE_peakflock"));
    let mut dd = Command::new("dd");
    assert!(
        dd.args([from, "of=peakflock", "bs=4096"]).current_dir(&folder).output().unwrap().status.success()
    );
    fs::set_permissions(&copy, fs::Permissions::from_mode(0o755)).unwrap();
    let (server, address) = Role::server(folder.path(), "");
    let mut agents =
        vec![Role::spawn(folder.path(), Command::new(copy).args(["agent", "--server", &address]))];
    agents.extend(Role::agents(folder.path(), &address, 8));
    let mut peak: u64 = 0;
    wait_for("the agent to end", || match status(agents[0].pid(), "VmHWM") {
        Some(kilobytes) => {
            peak = kilobytes.parse().unwrap();
            None
        }
        None => Some(()),
    });
    agents.iter_mut().for_each(Role::succeeds);
    assert!((1000..15_000).contains(&peak), "{peak} kB\n{}", server.log());
}
