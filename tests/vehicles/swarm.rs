//! Five vehicles find the example driver's peak together.

use std::{
    fs,
    net::{Ipv4Addr, SocketAddr, UdpSocket},
    process::Stdio,
};

use serde_json::Value;

use crate::{
    logged,
    support::{Running, peakflock, summary, wait_for},
    workshop,
};

/// Metres east and north of the pond's corner.
fn metres(lon: f64, lat: f64) -> [f64; 2] {
    [(lon - 10.0) * 55_660.0, (lat - 60.0) * 111_320.0]
}

fn miss(estimate: &Value) -> f64 {
    let [east, north] = metres(estimate["x"].as_f64().unwrap(), estimate["y"].as_f64().unwrap());
    (east - 72.0).hypot(north - 68.0)
}

#[test]
fn five_vehicles_reach_the_peak_while_one_is_killed_and_restarted() {
    let folder = workshop();
    let folder = folder.path();
    fs::write(folder.join("key"), "a key for five fake vehicles on one machine").unwrap();
    let sockets = [(); 5].map(|()| UdpSocket::bind("127.0.0.1:0").unwrap());
    let addresses = sockets.each_ref().map(|socket| socket.local_addr().unwrap().to_string());
    let mut reserved = sockets.map(Some);
    let mut start = |id: usize, [east, north]: [f64; 2]| {
        let (listen, peers) = (&addresses[id], addresses.join(","));
        let args = format!(
            "vehicle pond.toml --set ticks=300 --set vehicle.speed=40 --id {id} --listen {listen} --peers {peers} --key-file key \
             --tick 0.05 --stale-after 1 --out {id} -- python3 driver.py --origin 10 60 --rate 40 --start {east} {north}"
        );
        reserved[id] = None;
        Running(peakflock(folder, &args).stdout(Stdio::null()).spawn().unwrap())
    };
    let log = |id: usize| logged(&folder.join(format!("{id}/readings.csv")));
    let reach =
        |id: usize, tick: f64| wait_for("a tick", || log(id).last().filter(|row| row[0] >= tick).copied());

    let mut vehicles: Vec<_> = (0..4).map(|id| start(id, [8.0 + 6.0 * id as f64, 10.0])).collect();
    reach(0, 30.0);
    vehicles.push(start(4, [10.0, 18.0]));
    reach(2, 70.0);
    drop(vehicles.remove(2));
    let before = log(2);
    reach(0, 90.0);
    let [_, lon, lat, _] = *before.last().unwrap();
    vehicles.push(start(2, metres(lon, lat)));
    for vehicle in &mut vehicles {
        assert!(wait_for("the end", || vehicle.0.try_wait().unwrap()).success());
    }

    for id in 0..5 {
        let summary: Value =
            serde_json::from_slice(&fs::read(folder.join(format!("{id}/summary.json"))).unwrap()).unwrap();
        assert!(miss(&summary["estimate"]) < 5.0, "{summary}");
        assert_eq!(summary["peers_heard"].as_array().unwrap().len(), 4, "{summary}");
        assert!(
            summary["heard"]["used"].as_u64() > summary["flight"]["ticks_flown"].as_u64().map(|own| 3 * own),
            "{summary}"
        );
        let on_the_pond =
            |row: &[f64; 4]| (10.0..=10.0018).contains(&row[1]) && (60.0..=60.0009).contains(&row[2]);
        assert!(log(id).iter().all(on_the_pond));
        assert!(summary["metres_from_home"].as_f64().unwrap() < 15.0, "{summary}");
        assert!(folder.join(format!("{id}/mean.tif")).exists());
    }
    let highest = |id: &usize| log(*id).iter().map(|row| row[3]).fold(0.0, f64::max);
    let finder = (0..5).max_by(|a, b| highest(a).total_cmp(&highest(b))).unwrap();
    assert!(highest(&finder) > 0.9, "no vehicle came to the top");
    assert!(miss(&summary(folder, &format!("map {finder}/readings.csv"))["estimate"]) < 5.0);

    assert!(log(2).starts_with(&before) && log(2).len() > before.len());
    // The vehicles share this machine's calendar, which they do not use: it shows whether they agreed on time.
    let when = |id: usize| {
        let text = fs::read_to_string(folder.join(format!("{id}/readings.csv"))).unwrap();
        text.lines().last().unwrap().rsplit(',').next().unwrap().parse::<f64>().unwrap()
    };
    assert!([2, 4].iter().all(|&late| (when(late) - when(0)).abs() < 1.0), "late starters end with the rest");
}

/// All listen on loopback, so nothing leaves the machine.
fn fly_as_a_group(group: Ipv4Addr) {
    let folder = workshop();
    let folder = folder.path();
    fs::write(folder.join("key"), "a key for three fake vehicles on one machine").unwrap();
    let eavesdropper = socket2::Socket::new(socket2::Domain::IPV4, socket2::Type::DGRAM, None).unwrap();
    eavesdropper.bind(&SocketAddr::from((group, 0)).into()).unwrap();
    eavesdropper.set_reuse_address(true).unwrap();
    let eavesdropper = UdpSocket::from(eavesdropper);
    let peers = eavesdropper.local_addr().unwrap();
    let mut vehicles = [0, 1, 2].map(|id| {
        let args = format!(
            "vehicle pond.toml --set ticks=100 --set radio.budget_bytes=128 --id {id} --peers {peers} --key-file key \
             --tick 0.05 --stale-after 1 --out {id} -- python3 driver.py --origin 10 60 --start {} 20",
            20 + 20 * id
        );
        Running(peakflock(folder, &args).stdout(Stdio::null()).spawn().unwrap())
    });
    for (id, vehicle) in vehicles.iter_mut().enumerate() {
        assert!(wait_for("the end", || vehicle.0.try_wait().unwrap()).success());
        let summary: Value =
            serde_json::from_slice(&fs::read(folder.join(format!("{id}/summary.json"))).unwrap()).unwrap();
        assert_eq!(summary["peers_heard"].as_array().unwrap().len(), 2, "{summary}");
        assert!(
            summary["heard"]["used"].as_u64() > summary["flight"]["ticks_flown"].as_u64().map(|own| 2 * own),
            "{summary}"
        );
    }
    eavesdropper.set_nonblocking(true).unwrap();
    let lengths: Vec<usize> = std::iter::from_fn(|| eavesdropper.recv(&mut [0; 2000]).ok()).collect();
    assert!(lengths.len() > 100 && lengths.iter().all(|&length| length <= 128), "{lengths:?}");
}

#[test]
fn a_broadcast_address_is_a_peer_and_no_datagram_is_over_the_budget() {
    fly_as_a_group(Ipv4Addr::new(127, 255, 255, 255));
}

#[test]
fn so_is_a_multicast_group() {
    fly_as_a_group(Ipv4Addr::new(239, 255, 76, 0));
}
