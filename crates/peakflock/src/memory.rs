//! Refusing at the start a job that would run out of memory later.

use std::fmt::Display;

use peakflock_core::{Result, bad_input};
use rustix::process::{Resource, getrlimit};
use sysinfo::{Process, ProcessRefreshKind, ProcessesToUpdate, System};

/// Refuses `what` unless its `bytes` fit, shared evenly among `processes`. `remedy` says how to need less.
pub(crate) fn require_room(what: impl Display, bytes: f64, processes: u32, remedy: &str) -> Result<()> {
    let (limit, setter) = tightest_limit(processes);
    if bytes <= limit {
        return Ok(());
    }
    let [bytes, limit] = [bytes, limit].map(|bytes| match bytes {
        1e9.. => format!("{:.1} GB", bytes / 1e9),
        _ => format!("{:.0} MB", bytes / 1e6),
    });
    Err(bad_input(format!("{what} would need about {bytes} of memory, and {setter} {limit}; {remedy}")))
}

/// In bytes, with what sets it. What other programs hold does not count, since they may give it back.
fn tightest_limit(processes: u32) -> (f64, &'static str) {
    let address_space = getrlimit(Resource::As).current.map(|each| each.saturating_mul(processes.into()));
    let (machine, group) = machine_and_group().unzip();
    let limits = [
        (machine, "this machine has"),
        (group.flatten(), "its control group allows"),
        (address_space, "the limit on address space (ulimit -v) allows"),
    ];
    let known =
        limits.into_iter().filter_map(|(bytes, setter)| Some((bytes.filter(|&bytes| bytes > 0)?, setter)));
    known
        .min_by_key(|(bytes, _)| *bytes)
        .map_or((f64::INFINITY, ""), |(bytes, setter)| (bytes as f64, setter))
}

/// The memory of this machine, and of this process's control group if it has one, each with its swap.
fn machine_and_group() -> Option<(u64, Option<u64>)> {
    let mut system = System::new().ok()?;
    let own = sysinfo::get_current_pid().ok()?;
    system.refresh_memory();
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[own]), false, ProcessRefreshKind::nothing());
    let group = system.process(own).and_then(Process::cgroup_limits);
    Some((
        system.total_memory() + system.total_swap(),
        group.map(|group| group.total_memory + group.free_swap),
    ))
}
