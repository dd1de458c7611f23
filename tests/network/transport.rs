//! Whatever the real network does, a lockstep run is the run that the simulator gives.

use std::{fs, net::TcpListener};

use tempfile::tempdir;

use crate::{
    proxy::{Proxy, Weather},
    support::summary,
    swarm::{Role, outcome, simulated},
};

#[test]
fn processes_give_the_results_of_one_process() {
    let scripted = "--seed 4 --set ticks=80 --set field.kind=plume --set radio.loss=0.2 --set radio.jitter=2 \
        --set radio.duplication=0.1 --set radio.corruption=0.05 \
        --set faults.crash=[{agents=[0,4],from=10,until=30},{agents=[7],from=50}]";
    for scenario in ["", scripted] {
        let folder = tempdir().unwrap();
        let mut processes = summary(folder.path(), &format!("run --out out {scenario}"));
        let transport = processes.as_object_mut().unwrap().shift_remove("transport").unwrap();
        let mut one = simulated(folder.path(), scenario);
        one.as_object_mut().unwrap().shift_remove("transport");
        assert_eq!(processes, one, "{transport}");
        for file in ["tracks.csv", "map.csv"] {
            let read = |run: &str| fs::read(folder.path().join(run).join(file)).unwrap();
            assert!(read("out") == read("simulated"), "{file} differs");
        }
    }
}

#[test]
fn agents_may_start_before_their_field_server() {
    let (folder, scenario) = (tempdir().unwrap(), "--set ticks=30 --set swarm.agents=3");
    let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let agents = Role::agents(folder.path(), &format!("localhost:{port}"), 3);
    agents[2].word_after("waiting for the field-server");
    let server =
        Role::start(folder.path(), &format!("field-server --listen 127.0.0.1:{port} --out out {scenario}"));
    assert_eq!(
        outcome(folder.path(), server, agents)["digest"],
        simulated(folder.path(), scenario)["digest"]
    );
}

#[test]
fn loss_duplication_and_reordering_leave_the_digest_alone() {
    let (folder, scenario) = (tempdir().unwrap(), "--set ticks=50");
    let (server, address) = Role::server(folder.path(), &format!("{scenario} --deadline 60"));
    let proxy = Proxy::start(
        &address,
        Weather { loss: 0.3, duplication: 0.2, reordering: 0.2, ..Weather::default() },
    );
    let lossy = outcome(folder.path(), server, Role::agents(folder.path(), &proxy.address, 9));
    assert_eq!(lossy["digest"], simulated(folder.path(), scenario)["digest"]);
    for count in ["resent", "replayed"] {
        assert!(lossy["transport"][count].as_u64().unwrap() > 50, "{}", lossy["transport"]);
    }
}

#[test]
fn agents_that_are_cut_off_for_a_while_come_back_on_new_ports() {
    let (folder, scenario) = (tempdir().unwrap(), "--set ticks=300 --set swarm.agents=3");
    let (server, address) = Role::server(folder.path(), &format!("{scenario} --deadline 60"));
    let proxy = Proxy::start(&address, Weather::slow());
    let agents = Role::agents(folder.path(), &proxy.address, 3);
    crate::swarm::await_snapshots(folder.path());
    proxy.set(Weather { loss: 1.0, ..Weather::default() });
    agents[0].word_after("answers over TCP but not over UDP");
    proxy.set(Weather::default());
    assert_eq!(
        outcome(folder.path(), server, agents)["digest"],
        simulated(folder.path(), scenario)["digest"]
    );
}

#[cfg(target_os = "linux")]
#[test]
fn a_flood_of_junk_changes_nothing_and_grows_no_memory() {
    use std::{
        io::Write,
        net::{TcpStream, UdpSocket},
        thread::sleep,
        time::Duration,
    };

    use rand::{Rng, RngExt};

    use crate::swarm::resident_kilobytes;

    let (folder, scenario) = (tempdir().unwrap(), "--set ticks=100 --set swarm.agents=3");
    let (server, address) = Role::server(folder.path(), scenario);
    let mut random = peakflock_core::random::stream(1, "junk", &[]);
    let mut flood = |bursts: usize| {
        for _ in 0..bursts {
            let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
            let mut junk = [0; 1500];
            for _ in 0..50 {
                random.fill_bytes(&mut junk);
                // Half get past the first check.
                if random.random() {
                    junk[..6].copy_from_slice(&[b'P', b'K', b'F', b'L', peakflock_net::PROTOCOL_VERSION, 0]);
                }
                socket.send_to(&junk[..random.random_range(0..=junk.len())], &address).unwrap();
            }
            let _ = TcpStream::connect(&address).and_then(|mut stream| stream.write_all(&junk));
            sleep(Duration::from_millis(1));
        }
    };
    flood(100);
    let before = resident_kilobytes(server.pid());
    flood(1000);
    let grown = resident_kilobytes(server.pid()).saturating_sub(before);
    assert!(grown < 2000, "37 MB of junk grew the field-server by {grown} kB");

    let proxy = Proxy::start(&address, Weather::slow());
    let agents = Role::agents(folder.path(), &proxy.address, 3);
    agents[0].word_after("joined as agent ");
    flood(500);
    proxy.set(Weather::default());
    let flooded = outcome(folder.path(), server, agents);
    assert_eq!(flooded["digest"], simulated(folder.path(), scenario)["digest"]);
    let malformed = flooded["transport"]["malformed"].as_u64().unwrap();
    assert!((10_000..=80_000).contains(&malformed), "{malformed}");
}
