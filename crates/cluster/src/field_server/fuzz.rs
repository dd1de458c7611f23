//! Both ends' state machines against each other, through the codec, over a channel that does its worst.

use std::{sync::Arc, time::Duration};

use peakflock_core::{
    Action, MAX_BROADCAST_BYTES, Pose, Region, Sense, Vec2, codec,
    random::{Stream, stream},
};
use peakflock_net::MAX_PAYLOAD_BYTES;
use peakflock_swarm::{Agent, Mission};
use peakflock_world::Prompt;
use rand::{Rng, RngExt};
use serde::{Serialize, de::DeserializeOwned};

use super::round::{Answers, Question, Round};
use crate::{
    protocol::{Call, Delivery, Join, Order, Reply, Start},
    responder::Responder,
};

const STEP: Duration = Duration::from_millis(1);

fn mission() -> Arc<Mission> {
    Arc::new(Mission::new(Region::open([0.0, 0.0, 100.0, 100.0].into()), 2, 25.0, 2.0, 0.05))
}

fn responder() -> Responder {
    Responder::start(None, 0, mission(), Start::New { incarnation: 0, snapshot: None }).unwrap()
}

fn sense(tick: u64, y: f64) -> Sense {
    Sense { tick, pose: Pose::at_rest(Vec2::new(10.0 + tick as f64, y)), value: Some(tick as f64 / 50.0) }
}

fn mutate(bytes: &mut Vec<u8>, random: &mut Stream) {
    for _ in 0..random.random_range(1..4) {
        let at = random.random_range(0..=bytes.len().min(40));
        let byte = [random.random(), 0, 1, 251, 252, 253, 255][random.random_range(0..7)];
        match random.random_range(0..8) {
            0 => bytes.truncate(at),
            1 => bytes.insert(at, byte),
            2 => random.fill_bytes(&mut bytes[at..]),
            _ => bytes.iter_mut().skip(at).take(1).for_each(|old| *old = byte),
        }
    }
}

/// Datagrams in one direction, which come out in any order, twice or never.
struct Channel {
    in_flight: Vec<Vec<u8>>,
    damage: f64,
    random: Stream,
}

impl Channel {
    fn send(&mut self, message: &impl Serialize) {
        let mut bytes = codec::encode(message);
        assert!(bytes.len() <= MAX_PAYLOAD_BYTES);
        if self.random.random_bool(self.damage) {
            mutate(&mut bytes, &mut self.random);
        }
        self.in_flight.extend(std::iter::repeat_n(bytes, [0, 0, 1, 2][self.random.random_range(0..4)]));
    }

    fn receive<T: DeserializeOwned>(&mut self) -> Vec<T> {
        let arrived = self.in_flight.extract_if(.., |_| self.random.random_bool(0.4));
        arrived.filter_map(|bytes| codec::decode(&bytes).ok()).collect()
    }
}

struct Pair {
    responder: Responder,
    down: Channel,
    up: Channel,
}

impl Pair {
    fn new(seed: u64, damage: f64) -> Self {
        let channel = |way| Channel { in_flight: Vec::new(), damage, random: stream(seed, way, &[]) };
        Self { responder: responder(), down: channel("down"), up: channel("up") }
    }

    fn ask(&mut self, tick: u64, question: Question, most_steps: u32) -> Answers {
        let mut round = Round::new(tick, Duration::ZERO);
        round.ask(0, question, STEP, Duration::ZERO);
        for now in (1..most_steps).map(|step| step * STEP) {
            round.calls.drain(..).for_each(|(_, call)| self.down.send(&call));
            for call in self.down.receive::<Call>() {
                if let Some(answer) = self.responder.answer(call) {
                    self.up.send(&Reply { token: u64::MAX, answer: Some(answer) });
                }
            }
            for answer in self.up.receive::<Reply>().into_iter().filter_map(|reply| reply.answer) {
                round.take(0, answer, now);
            }
            if round.is_complete() {
                break;
            }
            round.repeat(now);
        }
        round.answers
    }

    fn tick(&mut self, tick: u64, inbox: Vec<Arc<[u8]>>, most_steps: u32) -> Option<Action> {
        self.ask(
            tick,
            Question::Sense(Prompt { id: 0, incarnation: 0, sense: sense(tick, 10.0) }),
            most_steps,
        );
        self.ask(tick, Question::inbox(inbox), most_steps).actions.pop().map(|(_, action)| action)
    }
}

/// A neighbour's broadcast among up to `most` others of any size, which the agent counts as malformed.
fn inbox(neighbour: &mut Agent, tick: u64, most: usize, random: &mut Stream) -> Vec<Arc<[u8]>> {
    let mut inbox = vec![neighbour.sense(&sense(tick, 20.0)).into()];
    neighbour.act([]);
    let sizes: Vec<_> = (0..random.random_range(0..=most)).map(|_| random.random_range(0..1200)).collect();
    inbox.extend(sizes.into_iter().map(|size: usize| vec![7; size.min(MAX_BROADCAST_BYTES)].into()));
    inbox
}

#[test]
fn at_half_loss_an_agent_acts_as_if_it_were_called_directly() {
    let mut pair = Pair::new(1, 0.0);
    let mut random = stream(1, "inbox", &[]);
    let [mut direct, mut neighbour] = [0, 1].map(|id| Agent::new(mission(), id));
    for tick in 0..60 {
        let inbox = inbox(&mut neighbour, tick, if tick % 2 == 0 { 3 } else { 400 }, &mut random);
        direct.sense(&sense(tick, 10.0));
        let expected = direct.act(inbox.iter().map(|bytes| &bytes[..]));
        assert_eq!(pair.tick(tick, inbox, 100_000), Some(expected), "tick {tick}");
    }
}

#[test]
fn an_agent_whose_inbox_has_a_gap_learns_from_what_came_before_it() {
    let mut late = responder();
    let [mut direct, mut neighbour] = [0, 1].map(|id| Agent::new(mission(), id));
    let heard = neighbour.sense(&sense(0, 20.0));
    let mut inbox = vec![heard.into()];
    inbox.extend((0..3).map(|_| vec![7; MAX_BROADCAST_BYTES].into()));
    direct.sense(&sense(0, 10.0));
    direct.act(inbox[..2].iter().map(|bytes: &Arc<[u8]>| &bytes[..]));
    direct.sense(&sense(1, 10.0));

    let mut round = Round::new(0, Duration::ZERO);
    round.ask(0, Question::inbox(inbox), STEP, Duration::ZERO);
    assert_eq!(round.calls.len(), 3);
    round.calls.remove(1);
    let [first, next] = [0, 1].map(|tick| Call::Sense { stamp: 0, incarnation: 0, sense: sense(tick, 10.0) });
    for call in [first].into_iter().chain(round.calls.into_iter().map(|(_, call)| call)).chain([next]) {
        late.answer(call);
    }
    assert_eq!(late.save(0, false).into_vec(), direct.snapshot());
}

#[test]
fn damaged_datagrams_crash_neither_end() {
    let mut completed = 0;
    for seed in 0..150 {
        let mut pair = Pair::new(seed, 0.3);
        let mut random = stream(seed, "inbox", &[]);
        let mut neighbour = Agent::new(mission(), 1);
        for tick in 0..5 {
            completed += pair.tick(tick, inbox(&mut neighbour, tick, 20, &mut random), 500).iter().count();
        }
    }
    assert!(completed > 100, "only {completed} ticks got far enough to test anything");
}

#[test]
fn damaged_frames_are_refused_or_decode_to_what_they_say() {
    fn survivors<T: Serialize + DeserializeOwned>(message: &T) -> usize {
        let whole = codec::encode(message);
        let mut random = stream(1, "frames", &[]);
        let decodes = |_: &u32| {
            let mut bytes = whole.clone();
            let mut tail = bytes.split_off(random.random_range(0..whole.len()));
            mutate(&mut tail, &mut random);
            bytes.append(&mut tail);
            codec::decode::<T>(&bytes)
                .inspect(|decoded| assert!(codec::encode(decoded).len() <= bytes.len()))
                .is_ok()
        };
        (0..30_000).filter(decodes).count()
    }
    let start = Start::New { incarnation: 1, snapshot: Some(vec![1; 20].into()) };
    let grid = peakflock_core::Grid::about([0.0, 0.0, 1.0, 1.0].into(), 3);
    for count in [
        survivors(&Join { token: 1, demanded: Some(2), previous: Some(3), marks: vec![4, 5] }),
        survivors(&Order::Welcome { id: 1, mission: mission(), start }),
        survivors(&Delivery::Maps(1, responder().maps(&grid))),
    ] {
        assert!((1..30_000).contains(&count), "{count}");
    }
}
