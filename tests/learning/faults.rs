//! Workers, coordinators and award programs that die or hang.

use std::{
    fs,
    net::TcpListener,
    path::Path,
    process::{Command, Stdio},
};

use serde_json::Value;

use crate::{
    read, rig,
    support::{Running, is_alive, peakflock, refusal, stdout, summary, wait_for},
};

fn start(folder: &Path, args: &str) -> Running {
    Running(peakflock(folder, args).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap())
}

fn free_address() -> String {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().to_string()
}

fn succeeds(mut process: Running) {
    assert!(wait_for("a process to end", || process.0.try_wait().unwrap()).success());
}

/// Runs the problem without a fault, then arms the fault. Gives the samples.
fn rehearse(folder: &Path) -> String {
    stdout(folder, "learn problem.toml --in-process --out unbroken");
    fs::remove_file(folder.join("asked")).unwrap();
    fs::write(folder.join("fault"), "").unwrap();
    read(folder, "unbroken/samples.csv")
}

/// The process id of the award program, once it hangs.
fn stuck(folder: &Path) -> String {
    wait_for("the award to hang", || {
        fs::read_to_string(folder.join("stuck")).ok().filter(|id| !id.is_empty())
    })
}

#[test]
fn a_worker_killed_during_an_evaluation_is_replaced_by_a_late_one() {
    let (rig, address) = (rig("hang"), free_address());
    let (folder, worker) = (rig.path(), format!("worker problem.toml --coordinator {address}"));
    let unbroken = rehearse(folder);
    let early = start(folder, &worker);
    let coordinator = start(folder, &format!("coordinator problem.toml --listen {address} --out out"));
    let program = stuck(folder);
    assert!(
        refusal(folder, &format!("worker --coordinator {address}")).contains("only one that it was given")
    );
    drop(early);
    wait_for("the orphaned program to be ended", || (!is_alive(&program)).then_some(()));
    fs::remove_file(folder.join("fault")).unwrap();
    succeeds(start(folder, &worker));
    succeeds(coordinator);
    assert_eq!(read(folder, "out/samples.csv"), unbroken);
    let summary: Value = serde_json::from_str(&read(folder, "out/summary.json")).unwrap();
    assert_eq!(summary["evaluations"], read(folder, "asked").len());
    assert!(summary["repeated_evaluations"].as_u64().unwrap() > 0);
}

#[test]
fn a_killed_coordinator_resumes_with_the_same_worker_and_the_same_samples() {
    let (rig, address) = (rig("hang"), free_address());
    let (folder, coordinator) =
        (rig.path(), format!("coordinator problem.toml --listen {address} --out out"));
    let unbroken = rehearse(folder);
    let first = start(folder, &coordinator);
    let worker = start(folder, &format!("worker problem.toml --coordinator {address}"));
    stuck(folder);
    wait_for("a checkpoint", || folder.join("out/checkpoint.json").exists().then_some(()));
    assert!(refusal(folder, "learn problem.toml --out out").contains("in use by another job"));
    drop(first);
    fs::remove_file(folder.join("fault")).unwrap();
    assert!(refusal(folder, &format!("{coordinator} --seed 2")).contains("another problem"));
    assert_eq!(summary(folder, &coordinator)["resumed"], true);
    succeeds(worker);
    assert_eq!(read(folder, "out/samples.csv"), unbroken);
    assert_eq!(read(folder, "out/evaluations.csv"), read(folder, "unbroken/evaluations.csv"));
}

#[test]
fn a_worker_that_comes_just_after_a_short_job_is_told_that_it_is_over() {
    let folder = tempfile::tempdir().unwrap();
    let address = free_address();
    let job = "--set observation.samples=[2,2] --out out";
    let coordinator = start(folder.path(), &format!("coordinator --listen {address} {job}"));
    // The first ends only with the job.
    for _ in 0..2 {
        succeeds(start(folder.path(), &format!("worker --coordinator {address}")));
    }
    succeeds(coordinator);
}

#[test]
fn a_worker_with_another_script_is_refused_and_the_run_goes_on() {
    let [rig, other] = ["none"; 2].map(rig);
    let address = free_address();
    let worker = format!("worker problem.toml --coordinator {address}");
    let unbroken = rehearse(rig.path());
    fs::write(other.path().join("award.py"), read(other.path(), "award.py").replace("y + 1", "y - 1"))
        .unwrap();
    let coordinator = start(rig.path(), &format!("coordinator problem.toml --listen {address} --out out"));
    assert!(refusal(other.path(), &worker).contains("award script or its arguments differ"));
    assert!(!other.path().join("asked").exists());
    succeeds(start(rig.path(), &worker));
    succeeds(coordinator);
    assert_eq!(read(rig.path(), "out/samples.csv"), unbroken);
}

#[test]
fn a_frozen_worker_is_replaced() {
    let rig = rig("hang");
    let folder = rig.path();
    let unbroken = rehearse(folder);
    let mut run = start(folder, "learn problem.toml --workers 1 --out out");
    stuck(folder);
    let children = Command::new("pgrep").args(["-P", &run.0.id().to_string()]).output().unwrap().stdout;
    let worker = String::from_utf8(children).unwrap().trim().to_owned();
    assert!(Command::new("kill").args(["-STOP", &worker]).status().unwrap().success());
    fs::remove_file(folder.join("fault")).unwrap();
    assert!(run.0.wait().unwrap().success() && !is_alive(&worker));
    assert_eq!(read(folder, "out/samples.csv"), unbroken);
}

#[test]
fn a_program_that_keeps_failing_stops_the_run_which_then_resumes() {
    for (fault, how, expected) in [
        ("crash", "--workers 2", "the rig is on fire"),
        ("babble", "--in-process", "answered `loading tables`"),
        ("hang", "--workers 1 --set award.timeout=0.05", "gave no answer"),
    ] {
        let rig = rig(fault);
        let (folder, unbroken) = (rig.path(), rehearse(rig.path()));
        let output = peakflock(folder, &format!("learn problem.toml --out out {how}")).output().unwrap();
        let message = String::from_utf8(output.stderr).unwrap();
        assert_eq!(output.status.code(), Some(1), "{message}");
        assert!(message.contains("after 3 restarts") && message.contains(expected), "{message}");
        fs::remove_file(folder.join("fault")).unwrap();
        assert_eq!(summary(folder, "learn problem.toml --out out")["resumed"], true);
        assert_eq!(read(folder, "out/samples.csv"), unbroken, "{fault}");
    }
}

#[test]
fn a_stored_checkpoint_resumes_and_a_newer_or_cut_one_is_refused_and_kept() {
    let (rig, stored) = (rig("none"), include_str!("checkpoint-1.json"));
    let (path, command) =
        (rig.path().join("checkpoint.json"), "learn problem.toml --set observation.samples=[3] --out .");
    for (text, expected) in
        [(&stored.replacen(":1,", ":4,", 1)[..], "a newer peakflock"), (&stored[..900], "cannot resume")]
    {
        fs::write(&path, text).unwrap();
        assert!(refusal(rig.path(), command).contains(expected));
        assert_eq!(fs::read_to_string(&path).unwrap(), text);
    }
    fs::write(&path, stored).unwrap();
    let summary = summary(rig.path(), command);
    assert!(summary["evaluations"].as_u64().unwrap() > read(rig.path(), "asked").len() as u64);
    assert!(summary["mean_award"].as_f64().unwrap() > -1.0001, "{summary}");
}

#[test]
fn a_program_that_crashes_now_and_then_costs_only_the_repeats() {
    let (steady, shaky) = (rig("none"), rig("stumble"));
    let summary = summary(shaky.path(), "learn problem.toml --workers 2 --out out");
    assert_eq!(read(shaky.path(), "out/samples.csv"), rehearse(steady.path()));
    assert_eq!(summary["evaluations"], read(shaky.path(), "asked").len());
    assert!(summary["repeated_evaluations"].as_u64().unwrap() > 0);
}
