//! The process between a worker and its award program.
//!
//! A worker that is killed outright cannot stop a program in the middle of a long or hung evaluation. This
//! process leads the program's process group, and kills the whole group once the worker is gone.

use std::{
    os::unix::process::{ExitStatusExt, parent_id},
    process::{Command, exit},
    thread,
    time::Duration,
};

use anyhow::Result;
use rustix::process::{Signal, getpgrp, getpid, kill_current_process_group};

/// The shells' status for a program that cannot be started.
pub(super) const CANNOT_START: i32 = 127;
/// How long a program has to end by itself once its input is closed.
pub(super) const GRACE: Duration = Duration::from_secs(1);

#[derive(clap::Args)]
pub(crate) struct Args {
    worker: u32,
    #[arg(last = true, required = true)]
    words: Vec<String>,
}

pub(super) fn execute(Args { worker, words }: Args) -> Result<()> {
    anyhow::ensure!(getpgrp() == getpid(), "only a worker starts a tether");
    thread::spawn(move || {
        while parent_id() == worker {
            thread::sleep(GRACE / 4);
        }
        thread::sleep(GRACE / 4);
        kill_current_process_group(Signal::KILL)
    });
    match Command::new(&words[0]).args(&words[1..]).status() {
        Ok(status) => exit(status.code().unwrap_or(128 + status.signal().unwrap_or_default())),
        Err(error) => {
            eprintln!("cannot start `{}`: {error}", words[0]);
            exit(CANNOT_START)
        }
    }
}
