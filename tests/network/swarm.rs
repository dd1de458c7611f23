//! Starts roles by hand, and reads what they say.

use std::{
    fs,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;
use tempfile::NamedTempFile;

use crate::support::{Running, peakflock, summary, wait_for};

/// A running command, with its standard error in a file.
pub(crate) struct Role {
    process: Running,
    log: PathBuf,
}

impl Role {
    pub(crate) fn start(folder: &Path, args: &str) -> Self {
        Self::spawn(folder, &mut peakflock(folder, args))
    }

    pub(crate) fn spawn(folder: &Path, command: &mut Command) -> Self {
        let (file, log) = NamedTempFile::new_in(folder).unwrap().keep().unwrap();
        command.stdout(Stdio::null()).stderr(file);
        Self { process: Running(command.spawn().unwrap()), log }
    }

    /// A field-server on a free port, and its address.
    pub(crate) fn server(folder: &Path, args: &str) -> (Self, String) {
        let server = Self::start(folder, &format!("field-server --listen 127.0.0.1:0 --out out {args}"));
        let address = server.word_after("listening on ");
        (server, address)
    }

    pub(crate) fn agents(folder: &Path, server: &str, count: usize) -> Vec<Self> {
        (0..count).map(|_| Self::start(folder, &format!("agent --server {server}"))).collect()
    }

    pub(crate) fn pid(&self) -> u32 {
        self.process.0.id()
    }

    pub(crate) fn log(&self) -> String {
        fs::read_to_string(&self.log).unwrap()
    }

    /// Waits for a whole line that holds `text`, and gives the word that follows.
    pub(crate) fn word_after(&self, text: &str) -> String {
        wait_for(text, || {
            let log = self.log();
            let (rest_of_line, _) = log.split_once(text)?.1.split_once('\n')?;
            Some(rest_of_line.split([' ', ',']).next()?.to_owned())
        })
    }

    pub(crate) fn wait(&mut self) -> Option<i32> {
        wait_for("a process to end", || self.process.0.try_wait().unwrap()).code()
    }

    pub(crate) fn succeeds(&mut self) {
        assert_eq!(self.wait(), Some(0), "{}", self.log());
    }
}

/// Waits for the server and its agents to end well, and gives the summary.
pub(crate) fn outcome(folder: &Path, mut server: Role, mut agents: Vec<Role>) -> Value {
    server.succeeds();
    agents.iter_mut().for_each(Role::succeeds);
    read_json(&folder.join("out/summary.json")).unwrap()
}

/// The summary of the same scenario with no network at all, whose files are in `simulated`.
pub(crate) fn simulated(folder: &Path, scenario: &str) -> Value {
    summary(folder, &format!("run --in-process --out simulated {scenario}"))
}

pub(crate) fn read_json(path: &Path) -> Option<Value> {
    Some(serde_json::from_slice(&fs::read(path).ok()?).unwrap())
}

/// Waits for a checkpoint that holds the agents' state.
pub(crate) fn await_snapshots(folder: &Path) {
    wait_for("snapshots", || read_json(&folder.join("out/checkpoint.json"))?["snapshots"].get("0").map(drop));
}

/// One field of each entry of a list in the summary's `transport`.
pub(crate) fn listed(summary: &Value, list: &str, field: &str) -> Vec<Value> {
    summary["transport"][list].as_array().unwrap().iter().map(|entry| entry[field].clone()).collect()
}

pub(crate) fn signal(pid: u32, signal: Signal) {
    kill_process(Pid::from_raw(pid as i32).unwrap(), signal).unwrap();
}

/// The first word of one line of a process's status, or nothing if it is gone.
#[cfg(target_os = "linux")]
pub(crate) fn status(pid: u32, name: &str) -> Option<String> {
    let status = fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
    Some(status.split_once(&format!("\n{name}:"))?.1.split_whitespace().next()?.to_owned())
}

#[cfg(target_os = "linux")]
pub(crate) fn resident_kilobytes(pid: u32) -> u64 {
    status(pid, "VmRSS").unwrap().parse().unwrap()
}
