//! Results are never mixed, and nothing is lost before its replacement exists.

use std::{
    fs::{self, File},
    net::TcpListener,
    process::Stdio,
};

use crate::support::{Running, contents, peakflock, refusal, stdout, stored, wait_for};

const RUN: &str = "run plain.toml --in-process --set ticks=3";
const MAP: &str = "map finished-run/tracks.csv --variable reading";

/// Each command that writes results, with `flags` before any driver.
fn every_job(flags: &str) -> [String; 8] {
    [
        format!("{RUN} {flags}"),
        format!("run plain.toml {flags}"),
        format!("field-server plain.toml --listen 127.0.0.1:0 {flags}"),
        format!("compare plain.toml --seeds 1 {flags}"),
        format!("{MAP} {flags}"),
        format!("learn navigation.toml {flags}"),
        format!("coordinator navigation.toml --listen 127.0.0.1:0 {flags}"),
        format!("vehicle --id 0 --set sensor.noise_sd=0.05 --set vehicle.speed=1 {flags} -- true"),
    ]
}

#[test]
fn a_folder_in_use_is_refused_to_every_job() {
    let folder = stored();
    let folder = folder.path();
    let mut owner = peakflock(folder, "field-server --listen 127.0.0.1:0 --out out");
    let _owner = Running(owner.stderr(Stdio::null()).spawn().unwrap());
    wait_for("a checkpoint", || folder.join("out/checkpoint.json").exists().then_some(()));
    for job in every_job("--out out --force") {
        assert!(refusal(folder, &job).contains("in use by another job"), "{job}");
    }
}

#[test]
fn every_job_holds_its_folder_while_it_works() {
    let folder = stored();
    let folder = folder.path();
    for job in [
        "run --in-process --set ticks=1000000 --out finished-map --force",
        "compare --seeds 100000 --out finished-learn --force",
        "learn navigation.toml --in-process --set award.missions=10000 --out finished-compare --force",
    ] {
        let out = folder.join(job.split(' ').nth_back(1).unwrap());
        let before = contents(&out);
        let running = Running(peakflock(folder, job).stderr(Stdio::null()).spawn().unwrap());
        wait_for(job, || out.join("replacement.partial").exists().then_some(()));
        assert!(File::open(&out).unwrap().try_lock().is_err(), "{job}");
        drop(running);
        let mut after = contents(&out);
        after.remove("replacement.partial");
        assert!(after == before, "{job} was killed, and the old result is not whole");
    }
}

#[test]
fn a_folder_that_cannot_be_written_is_refused_before_the_work() {
    let folder = stored();
    fs::create_dir_all(folder.path().join("blocked/report.html")).unwrap();
    // Not even root can make a file in /proc.
    let unwritable = ["--out /proc", "--out plain.toml/out", "--out blocked --force"];
    for job in unwritable.into_iter().flat_map(every_job) {
        let message = refusal(folder.path(), &job);
        assert!(message.contains("cannot") && !message.contains("INFO"), "{job}: {message}");
    }
}

#[test]
fn force_leaves_the_new_result_and_the_users_own_files_and_nothing_else() {
    let folder = stored();
    let folder = folder.path();
    stdout(folder, &format!("{MAP} --out fresh"));
    let fresh: Vec<_> = contents(&folder.join("fresh")).into_keys().collect();
    for (old, own) in [
        ("finished-compare", "samples.csv"),
        ("finished-learn", "runs.csv"),
        ("finished-vehicle", "model.json"),
        ("unfinished-plain", "readings.csv"),
        ("unfinished-learn", "tracks.csv"),
    ] {
        fs::write(folder.join(old).join(own), "the user's\nown\n").unwrap();
        assert!(refusal(folder, &format!("{MAP} --out {old}")).contains("already holds"));
        stdout(folder, &format!("{MAP} --out {old} --force"));
        let mut after = contents(&folder.join(old));
        assert_eq!(after.remove(own).unwrap(), b"the user's\nown\n");
        if old == "finished-vehicle" {
            assert_eq!(
                after.remove("readings-1.csv").unwrap(),
                include_bytes!("v0.1/finished-vehicle/readings.csv")
            );
        }
        assert_eq!(after.into_keys().collect::<Vec<_>>(), fresh, "{old}");
    }
}

#[test]
fn a_run_that_ends_with_no_map_leaves_no_old_one() {
    let folder = stored();
    stdout(
        folder.path(),
        &format!("{RUN} --out finished-map --force --set faults.crash=[{{agents=[0,1],from=1}}]"),
    );
    assert!(!folder.path().join("finished-map/mean.tif").exists());
}

#[test]
fn force_never_touches_an_input() {
    let folder = stored();
    let folder = folder.path();
    stdout(folder, &format!("{MAP} --out out"));
    std::os::unix::fs::symlink("out/map.csv", folder.join("link.csv")).unwrap();
    fs::write(folder.join("reuse.toml"), "field.path = 'out/mean.tif'").unwrap();
    fs::copy(folder.join("lake.asc"), folder.join("out/samples.csv")).unwrap();
    fs::write(folder.join("training.toml"), "field.path = 'out/samples.csv'").unwrap();
    let before = contents(&folder.join("out"));
    for job in [
        "map out/map.csv --variable mean",
        "map link.csv --variable mean",
        &format!("{MAP} --at out/map.csv"),
        "run --field out/../out/sd.tif",
        "run reuse.toml",
        "learn navigation.toml",
    ] {
        let message = refusal(folder, &format!("{job} --out out --force"));
        assert!(message.contains("an input of this job"), "{job}: {message}");
        assert!(contents(&folder.join("out")) == before, "{job}");
    }
    // An old result that is only read, and not written over, stays.
    stdout(folder, &format!("{MAP} --out finished-run --force"));
    assert!(
        folder.join("finished-run/tracks.csv").exists()
            && !folder.join("finished-run/tracks.geojson").exists()
    );
}

#[test]
fn a_forced_job_that_is_refused_changes_nothing() {
    let folder = stored();
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let before = contents(&folder.path().join("finished-vehicle"));
    let flags = "--out finished-vehicle --force";
    for job in [
        format!("{RUN} {flags} --view {}", taken.local_addr().unwrap()),
        format!("vehicle --id 0 --set sensor.noise_sd=0.05 --set vehicle.speed=1 {flags} -- ./missing"),
        format!(
            "learn {flags} --set award.command=['./missing'] --set observation.bounds=[[0,1]] --set response.bounds=[[0,1]]"
        ),
    ] {
        refusal(folder.path(), &job);
        assert!(contents(&folder.path().join("finished-vehicle")) == before, "{job}");
    }
}

#[test]
fn a_result_that_was_cut_off_as_it_moved_in_is_finished_by_the_next_job() {
    let folder = stored();
    let out = folder.path().join("out");
    fs::create_dir(&out).unwrap();
    let whole = contents(&folder.path().join("finished-learn"));
    fs::rename(folder.path().join("finished-learn"), out.join("replacement.partial")).unwrap();
    fs::rename(out.join("replacement.partial/model.json"), out.join("model.json")).unwrap();
    assert!(refusal(folder.path(), &format!("{RUN} --out out")).contains("already holds summary.json"));
    assert!(contents(&out) == whole);
}
