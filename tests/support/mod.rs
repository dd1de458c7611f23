//! Runs the built binary as a user would.

// Each test binary uses its own part of this module.
#![allow(dead_code)]

use std::{
    collections::BTreeMap,
    fs,
    path::Path,
    process::{Child, Command, Output, Stdio},
    time::{Duration, Instant},
};

use serde_json::Value;
use tempfile::TempDir;

/// The command `peakflock ARGS`, to run in `folder`. Arguments are split at white space.
pub(crate) fn peakflock(folder: &Path, args: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_peakflock"));
    command.current_dir(folder).args(args.split_whitespace()).env_remove("PEAKFLOCK_KEY_FILE");
    command.stdin(Stdio::null());
    command
}

fn finish(folder: &Path, args: &str, status: i32) -> Output {
    let output = peakflock(folder, args).output().unwrap();
    assert_eq!(output.status.code(), Some(status), "{args}\n{}", String::from_utf8_lossy(&output.stderr));
    output
}

/// The standard output of a command that must succeed.
pub(crate) fn stdout(folder: &Path, args: &str) -> String {
    String::from_utf8(finish(folder, args, 0).stdout).unwrap()
}

/// The summary of a command that must succeed.
pub(crate) fn summary(folder: &Path, args: &str) -> Value {
    serde_json::from_str(&stdout(folder, &format!("{args} --json"))).unwrap()
}

/// The message of a command that must end with status 2.
pub(crate) fn refusal(folder: &Path, args: &str) -> String {
    String::from_utf8(finish(folder, args, 2).stderr).unwrap()
}

/// A copy of the files that the first release wrote, with the inputs that it wrote them from.
pub(crate) fn stored() -> TempDir {
    let copy = TempDir::new().unwrap();
    let original = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/stored/v0.1/.");
    assert!(Command::new("cp").arg("-R").arg(original).arg(copy.path()).status().unwrap().success());
    copy
}

/// The bytes of each file in a folder. A folder within it has none.
pub(crate) fn contents(folder: &Path) -> BTreeMap<String, Vec<u8>> {
    let entries = fs::read_dir(folder).unwrap().map(Result::unwrap);
    entries
        .map(|entry| (entry.file_name().into_string().unwrap(), fs::read(entry.path()).unwrap_or_default()))
        .collect()
}

/// Whether a process runs. One that only waits to be reaped does not.
pub(crate) fn is_alive(id: &str) -> bool {
    let state = Command::new("ps").args(["-o", "stat=", "-p", id.trim()]).output().unwrap().stdout;
    !state.is_empty() && !state.contains(&b'Z')
}

/// A child that is killed when the test ends, however it ends.
pub(crate) struct Running(pub(crate) Child);

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// Polls until `ready` gives a value. The limit only stops a hang, so it is generous.
pub(crate) fn wait_for<T>(what: &str, mut ready: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + Duration::from_secs(120);
    loop {
        if let Some(value) = ready() {
            return value;
        }
        assert!(Instant::now() < deadline, "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}
