//! The bytes of every message between processes. If one must change, raise `PROTOCOL_VERSION` with it.

use std::sync::Arc;

use peakflock::{Settings, learn};
use peakflock_cluster::{
    learning::protocol as learning,
    protocol::{Answer, Call, Content, Delivery, Join, Order, Part, Reply, Start},
};
use peakflock_core::{Action, Command, Counts, Grid, Maps, Mode, Peak, Pose, Report, Sense, Vec2, codec};
use peakflock_learn::Search;
use peakflock_swarm::{Agent, Mission};
use peakflock_vehicle::{
    Activity, Directive, Instruction, Membership, Message, Rumour, Standing, Status, Terms,
};
use serde::{Serialize, de::DeserializeOwned};

const GOLDEN: &str = include_str!("wire.txt");
const STORED: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/stored/v0.1");

fn line(name: &str, bytes: &[u8]) -> String {
    format!("{name} {}", bytes.iter().map(|byte| format!("{byte:02x}")).collect::<String>())
}

fn message<T: Serialize + DeserializeOwned>(name: &str, message: T) -> String {
    let bytes = codec::encode(&message);
    assert_eq!(codec::encode(&codec::decode::<T>(&bytes).unwrap()), bytes, "{name}");
    line(name, &bytes)
}

fn mission(scenario: &str) -> Arc<Mission> {
    peakflock::run::Job::new(Settings::read(format!("{STORED}/{scenario}")).unwrap()).unwrap().plan.mission
}

fn sense(tick: u64) -> Sense {
    Sense {
        tick,
        pose: Pose { position: Vec2::new(10.0, 20.5), velocity: Vec2::new(0.5, -1.0) },
        value: Some(0.25),
    }
}

fn field_server() -> Vec<String> {
    let grid = Grid { bounds: [0.0, 1.0, 2.0, 3.0].into(), counts: [2, 1] };
    let welcome = |scenario, start| Order::Welcome { id: 3, mission: mission(scenario), start };
    let settings =
        Settings::default().with("vehicle.speed", 2).unwrap().with("vehicle.endurance", 90).unwrap();
    let mut craft = peakflock::run::Job::new(settings).unwrap().plan.mission;
    Arc::make_mut(&mut craft).prior = peakflock_gp::PriorMap::new(grid, &[1.0, 3.0]);
    let reply = |content| Reply { token: 1 << 40, answer: Some(Answer { stamp: 5, tick: 300, content }) };
    let report = Report {
        estimate: Peak { x: 1.0, y: 2.0, value: 3.0 },
        confidence: 0.5,
        max_variance: 4.0,
        mode: Mode::Gather,
        target: Vec2::new(5.0, 6.0),
        counts: Counts { used: 1, repeated: 2, expired: 3, distrusted: 4, malformed: 5 },
    };
    let action = Action { command: Command { accelerations: [Vec2::new(0.5, -0.5); 5] }, report };
    let part = Part { tick: 7, index: 1, count: 2, ends_burst: true, bytes: vec![2, 0, 8, 9].into() };
    vec![
        message("join", Join { token: 1 << 40, demanded: Some(2), previous: Some(3), marks: vec![4, 5] }),
        message(
            "welcome-new",
            welcome("stormy.toml", Start::New { incarnation: 1, snapshot: Some(vec![7].into()) }),
        ),
        message("welcome-continue", welcome("plain.toml", Start::Continue)),
        message("welcome-rewind", welcome("lake.toml", Start::Rewind(9))),
        message("welcome-craft", Order::Welcome { id: 3, mission: craft, start: Start::Continue }),
        message("refusal", Order::Refusal("no".into())),
        message("draw", Order::Draw { tick: 7, grid }),
        message("save", Order::Save { mark: 9, rewindable: true }),
        message("end", Order::End),
        message("maps", Delivery::Maps(7, Maps::normal(grid, vec![1.0, 2.0], vec![3.0, 4.0]))),
        message("snapshot", Delivery::Snapshot(9, vec![1, 2].into())),
        message("here", Call::Here),
        message("sense", Call::Sense { stamp: 5, incarnation: 1, sense: sense(7) }),
        message("inbox", Call::Inbox { stamp: 5, part }),
        message("hello", Reply { token: 1, answer: None }),
        message("reply-broadcast", reply(Content::Broadcast(vec![1, 2].into()))),
        message("reply-lacking", reply(Content::Lacking(vec![0, 300]))),
        message("reply-action", reply(Content::Action(action.into()))),
    ]
}

/// A broadcast that has a target, asks for readings and relays one, alone and as a vehicle sends it.
fn peers() -> Vec<String> {
    let mission =
        Mission { strategy: "lawnmower".parse().unwrap(), ..Mission::clone(&mission("plain.toml")) };
    let [mut speaker, mut other] = [0, 1].map(|id| Agent::new(Arc::new(mission.clone()), id));
    for tick in 0..3 {
        speaker.sense(&sense(tick));
        speaker.act([&other.sense(&sense(tick))[..]]);
        other.act([]);
    }
    let broadcast = speaker.sense(&sense(3));
    let terms =
        Terms { region: [5.0, 50.0, 5.5, 50.5].into(), tick_seconds: 0.5, ticks: 300, seeks_minimum: false }
            .digest();
    let membership = Membership { mission: [1, 2, 3, 4], standing: Standing::Flying };
    vec![
        line("broadcast", &broadcast),
        message(
            "vehicle",
            Message {
                id: 2,
                instance: [5, 6],
                terms,
                membership,
                time: [64, 3, 0, 0],
                directive: Directive { tick: [0, 0, 2], instruction: Instruction::Pause },
                rumour: Rumour {
                    id: [1, 0],
                    age: 4,
                    status: Status { activity: Activity::GoingHome, battery: 62 },
                },
                broadcast,
            },
        ),
    ]
}

fn coordinator() -> Vec<String> {
    let job = |settings: Settings| {
        learn::Job::new(&settings.with("observation.samples", vec![2, 2]).unwrap()).unwrap()
    };
    let with = |key, value: &str| Settings::default().with(key, value).unwrap();
    let program = Settings::default().with("award.command", vec!["true"]).unwrap();
    let program = program.with("observation.bounds", vec![vec![0, 1]; 2]).unwrap();
    let program = program.with("response.bounds", vec![vec![2, 3]]).unwrap();
    let report = |state| learning::Report { evaluations: 300, state };
    let mut lines = vec![
        message("worker-welcome-builtin", job(with("award.builtin", "arm")).welcome()),
        message(
            "worker-welcome-navigation",
            job(Settings::read(format!("{STORED}/navigation.toml")).unwrap()).welcome(),
        ),
        message("worker-welcome-program", job(program.clone()).welcome()),
        message("leave", learning::Order::Leave { finished: true }),
        message("working", report(learning::State::Working)),
        message("broken", report(learning::State::Broken("no".into()))),
    ];
    for method in ["transfer", "ms-pso", "pso", "mo-pso"] {
        let search =
            Search::new(job(program.clone().with("search.method", method).unwrap()).problem).unwrap();
        let turns = || search.turns(0).take(1).cloned().collect();
        lines.push(message(&format!("run-{method}"), learning::Order::Run(turns())));
        lines.push(message(&format!("ready-{method}"), report(learning::State::Ready(turns()))));
    }
    lines
}

#[test]
fn every_message_has_its_golden_bytes() {
    let version = vec![format!("protocol {}", peakflock_net::PROTOCOL_VERSION)];
    let lines = [version, field_server(), peers(), coordinator()].concat();
    let changed: Vec<_> =
        lines.iter().filter(|line| !GOLDEN.lines().any(|golden| golden == *line)).cloned().collect();
    assert!(changed.is_empty(), "these lines are not in wire.txt:\n{}", changed.join("\n"));
    assert_eq!(GOLDEN.lines().count(), lines.len());
}
