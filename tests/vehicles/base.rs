//! A base's terminal, key and results, with two fake vehicles.

use std::{fs, io::Write, net::UdpSocket, path::Path, process::Stdio};

use serde_json::Value;

use crate::{
    logged,
    support::{Running, peakflock, refusal, summary, wait_for},
    workshop,
};

const MISSION: &str = "pond.toml --set swarm.agents=2 --set duration=300";

fn base(folder: &Path, args: &str) -> Running {
    let mut command = peakflock(folder, &format!("base {MISSION} --listen 127.0.0.1:0 {args}"));
    Running(command.stdin(Stdio::piped()).stdout(Stdio::null()).spawn().unwrap())
}

fn type_in(base: &mut Running, line: &str) {
    writeln!(base.0.stdin.as_mut().unwrap(), "{line}").unwrap();
}

#[test]
fn only_a_base_with_the_key_is_obeyed_and_its_order_reaches_a_vehicle_that_it_cannot() {
    let folder = workshop();
    let folder = folder.path();
    fs::write(folder.join("key"), "a key for two fake vehicles and their base").unwrap();
    fs::write(folder.join("other"), "a key for some other swarm on the same lake").unwrap();
    let addresses =
        [(); 2].map(|()| UdpSocket::bind("127.0.0.1:0").unwrap()).map(|socket| socket.local_addr().unwrap());
    let mut vehicles = [0, 1].map(|id| {
        let args = format!(
            "vehicle {MISSION} --id {id} --listen {} --peers {} --key-file key --stale-after 1 --out {id} \
             -- python3 driver.py --origin 10 60 --start {} 10",
            addresses[id],
            addresses[1 - id],
            10 + 30 * id
        );
        Running(peakflock(folder, &args).stdout(Stdio::null()).spawn().unwrap())
    });
    let log = |name: &str| logged(&folder.join(name).join("readings.csv"));
    let is_still = |name| {
        log(name).rchunks_exact(20).next().map(|last| last.iter().all(|row| row[1..3] == last[0][1..3]))
    };

    let mut stranger = base(folder, &format!("--peers {} --key-file other --out stranger", addresses[0]));
    type_in(&mut stranger, "home");
    let mut own = base(folder, &format!("--peers {} --key-file key --out base", addresses[0]));
    wait_for("a search", || log("base").last().filter(|row| row[0] > 120.0).map(drop));
    type_in(&mut own, "hover\n PAUSE ");
    wait_for("a pause", || (is_still("0")? && is_still("1")?).then_some(()));
    type_in(&mut own, "resume");
    wait_for("a search", || (!is_still("1")?).then_some(()));
    type_in(&mut own, "home");
    drop(own.0.stdin.take());
    for program in vehicles.iter_mut().chain([&mut own]) {
        assert!(wait_for("the end", || program.0.try_wait().unwrap()).success());
    }

    let read = |name: &str| -> Value {
        serde_json::from_slice(&fs::read(folder.join(name).join("summary.json")).unwrap()).unwrap()
    };
    for vehicle in ["0", "1"].map(read) {
        assert!(
            vehicle["metres_from_home"].as_f64() < Some(5.0) && vehicle["flight"]["stops"]["paused"] == 1,
            "{vehicle}"
        );
        assert!(vehicle["flight"]["ticks_flown"].as_u64() < Some(1500), "{vehicle}");
    }
    assert!(read("0")["transport"]["unauthenticated"].as_u64() > Some(0) && log("stranger").is_empty());
    let merged = read("base");
    assert_eq!(
        [&merged["vehicles"][1]["activity"], &merged["vehicles"][1]["is_relayed"]],
        [&"home".into(), &Value::Bool(true)]
    );
    assert_eq!(merged["readings"], log("base").len());
    let mapped = summary(folder, "map base/readings.csv");
    for axis in ["x", "y"] {
        let [ours, maps] = [&merged, &mapped].map(|summary| summary["estimate"][axis].as_f64().unwrap());
        assert!((ours - maps).abs() < 1e-4, "{merged} {mapped}");
    }
    assert!(refusal(folder, &format!("base {MISSION} --listen 0.0.0.0:0")).contains("key"));
}
