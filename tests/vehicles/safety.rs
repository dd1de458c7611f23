//! One vehicle whose driver or files go wrong.

use std::{fs, path::Path, process::Stdio};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;

use crate::{
    logged,
    support::{Running, peakflock, refusal, summary, wait_for},
    workshop,
};

const VEHICLE: &str =
    "vehicle --id 0 --set sensor.noise_sd=0.05 --set swarm.max_speed=2 --tick 0.02 --stale-after 0.5";

fn start(folder: &Path, fault: &str) -> Running {
    let args = format!("{VEHICLE} --set ticks=100000 --out out -- python3 scripted.py {fault}");
    Running(peakflock(folder, &args).stderr(Stdio::null()).spawn().unwrap())
}

fn orders(folder: &Path) -> Vec<Value> {
    let text = fs::read_to_string(folder.join("orders.jsonl")).unwrap_or_default();
    text.lines().filter_map(|line| serde_json::from_str(line).ok()).collect()
}

fn wait_for_a_move(folder: &Path) -> usize {
    wait_for("a move", || orders(folder).iter().position(|order| order["stop"] == false))
}

#[test]
fn a_moving_vehicle_is_stopped_and_stays_stopped_when_its_position_is_in_doubt() {
    for (fault, reason) in [
        ("silence", "stale-position"),
        ("frozen", "stale-position"),
        ("garbage", "no-position"),
        ("no-fix", "no-position"),
        ("adrift", "outside-fence"),
    ] {
        let folder = workshop();
        let _vehicle = start(folder.path(), fault);
        let moved = wait_for_a_move(folder.path());
        let stopped =
            |order: &Value| order["reason"] == reason && order["velocity"] == serde_json::json!([0.0, 0.0]);
        wait_for(fault, || {
            orders(folder.path())[moved..].last_chunk::<10>()?.iter().all(stopped).then_some(())
        });
    }
}

#[test]
fn a_driver_that_exits_fails_the_agent_which_keeps_its_readings_and_map() {
    let folder = workshop();
    let mut vehicle = start(folder.path(), "exit");
    assert_eq!(wait_for("the end", || vehicle.0.try_wait().unwrap()).code(), Some(1));
    let out = folder.path().join("out");
    assert!(!logged(&out.join("readings.csv")).is_empty());
    assert!(out.join("mean.tif").exists() && !out.join("summary.json").exists());
}

#[test]
fn a_signal_ends_with_a_stop_and_the_folder_is_not_shared() {
    let folder = workshop();
    let mut vehicle = start(folder.path(), "none");
    wait_for_a_move(folder.path());
    assert!(
        refusal(folder.path(), &format!("{VEHICLE} --out out --force -- true"))
            .contains("in use by another job")
    );
    kill_process(Pid::from_child(&vehicle.0), Signal::TERM).unwrap();
    wait_for("the end", || vehicle.0.try_wait().unwrap());
    assert_eq!(orders(folder.path()).last().unwrap()["reason"], "ending");
}

#[test]
fn a_stored_mission_resumes_and_no_reading_is_ever_overwritten() {
    let folder = workshop();
    let (folder, out) = (folder.path(), folder.path().join("out"));
    fs::create_dir(&out).unwrap();
    let state = include_str!("state-1.json");
    fs::write(out.join("readings.csv"), "t,x,y,value,agent,unix_seconds\n3,1,2,0.25,0,0\n4,1,2,0.").unwrap();
    let command = |flags: &str| format!("{VEHICLE} --out out {flags} -- python3 scripted.py none");

    fs::write(out.join("state.json"), state.replacen("\"format\":1", "\"format\":3", 1)).unwrap();
    assert!(refusal(folder, &command("--set ticks=100")).contains("version 3"));
    fs::write(out.join("state.json"), state).unwrap();
    assert!(refusal(folder, &command("--set ticks=101")).contains("number of ticks"));

    assert!(peakflock(folder, &command("--set ticks=100")).output().unwrap().status.success());
    let log = logged(&out.join("readings.csv"));
    assert_eq!(log[0], [3.0, 1.0, 2.0, 0.25]);
    assert!(log[1][0] >= 10.0 && log[1][3] == 0.5, "the torn row is dropped, and time goes on: {:?}", log[1]);
    // The stored agent had read 3 near (20, 30), and this driver reads only 0.5.
    let kept: Value = serde_json::from_slice(&fs::read(out.join("summary.json")).unwrap()).unwrap();
    assert!(kept["estimate"]["value"].as_f64() > Some(1.0), "{kept}");
    assert!(summary(folder, "map out/readings.csv")["estimate"].is_object());

    assert!(refusal(folder, &command("--set ticks=100")).contains("already holds"));
    assert!(peakflock(folder, &command("--set ticks=60 --force")).output().unwrap().status.success());
    assert_eq!(logged(&out.join("readings-1.csv")), log);
}

#[test]
fn mistakes_in_the_command_are_named_and_do_not_block_the_next_try() {
    let folder = workshop();
    for (args, cause) in [
        ("--id 0 -- true", "sensor.noise_sd"),
        ("--id 0 --set sensor.noise_sd=1 -- true", "vehicle.speed: is needed"),
        ("pond.toml --id 0 --set vehicle.home=[11,60] -- true", "vehicle.home"),
        ("pond.toml --id 0 --set vehicle.margin=60 -- true", "vehicle.margin"),
        ("pond.toml --id 0 --set radio.budget_bytes=127 -- true", "at least 128"),
        ("pond.toml --id 0 --peers [::1]:7600 -- true", "cannot send to the peer [::1]:7600"),
        ("pond.toml --id 0 --peers 127.0.0.1:0 -- true", "cannot send to the peer 127.0.0.1:0"),
        ("pond.toml --id 0 --peers 239.255.76.0:7600 -- true", "needs a shared key"),
        ("pond.toml --id 0 -- ./missing-driver", "cannot start the driver"),
        ("--id 1 --tick 0 -- true", "give seconds"),
        ("pond.toml --id 5 -- true", "swarm.agents"),
        ("pond.toml --id 0 --tick 2 -- python3 driver.py --rate 200", "needs \"lon\" and \"lat\""),
    ] {
        assert!(refusal(folder.path(), &format!("vehicle {args}")).contains(cause), "{args}");
    }
}

#[test]
fn the_speed_is_the_same_at_any_tick() {
    for tick in [0.02, 0.2] {
        let folder = workshop();
        let args = format!(
            "vehicle --id 0 --set sensor.noise_sd=0.05 --set vehicle.speed=1.5 --set duration=600 --tick {tick} --stale-after 5 -- python3 scripted.py none"
        );
        let _vehicle = Running(peakflock(folder.path(), &args).stderr(Stdio::null()).spawn().unwrap());
        let speed = |order: &Value| {
            order["velocity"][0].as_f64().unwrap().hypot(order["velocity"][1].as_f64().unwrap())
        };
        let fastest = wait_for("full speed", || {
            orders(folder.path()).iter().map(speed).reduce(f64::max).filter(|&most| most > 1.45)
        });
        assert!(fastest <= 1.5 + 1e-9, "{fastest} at a tick of {tick}");
    }
}

#[test]
fn a_mission_without_readings_never_moves_and_fails_with_the_cause() {
    let folders =
        [("unread", "positions have come but no readings"), ("mute", "no position and no readings")].map(
            |(fault, cause)| {
                let folder = workshop();
                let args = format!("{VEHICLE} --set ticks=100000 -- python3 scripted.py {fault}");
                (peakflock(folder.path(), &args).stderr(Stdio::piped()).spawn().unwrap(), folder, cause)
            },
        );
    for (vehicle, folder, cause) in folders {
        let output = vehicle.wait_with_output().unwrap();
        assert_eq!(output.status.code(), Some(1));
        assert!(
            String::from_utf8_lossy(&output.stderr).contains(&format!("error: after 10 s, {cause}")),
            "{output:?}"
        );
        assert!(orders(folder.path()).iter().all(|order| order["stop"] == true));
    }
}

#[test]
fn state_from_other_settings_is_refused() {
    let folder = workshop();
    let vehicle = start(folder.path(), "none");
    wait_for("a reading", || logged(&folder.path().join("out/readings.csv")).pop());
    drop(vehicle);
    let args = format!("{VEHICLE} --set ticks=100000 --set goal.kind=map --out out -- true");
    assert!(refusal(folder.path(), &args).contains("its scenario is not this mission's"));
}

/// A pipe that nobody reads stands for the card: the write of the state waits on it for ever.
#[test]
fn orders_go_on_while_the_disk_hangs() {
    let folder = workshop();
    fs::create_dir(folder.path().join("out")).unwrap();
    assert!(
        std::process::Command::new("mkfifo")
            .arg(folder.path().join("out/.state.json.partial"))
            .status()
            .unwrap()
            .success()
    );
    let _vehicle = start(folder.path(), "none");
    wait_for("100 moves", || {
        orders(folder.path()).iter().filter(|order| order["stop"] == false).nth(100).cloned()
    });
    assert!(!folder.path().join("out/state.json").exists());
}
