use std::collections::BTreeSet;

use peakflock_core::{Bounds, Pose, Vec2};

use super::*;

fn reading(value: f64) -> Reading {
    Reading { value, rise: 0.0, since: 0 }
}

/// Relays on a made-up radio, with an independent record of each reading that each has accepted.
struct Network {
    relays: Vec<Relay>,
    accepted: Vec<BTreeSet<(AgentId, Tick)>>,
    budget: usize,
    now: Tick,
}

impl Network {
    fn new(agents: AgentId, budget: usize) -> Self {
        let relays: Vec<_> = (0..agents).map(|id| Relay::new(id, 0)).collect();
        Self { accepted: vec![BTreeSet::new(); relays.len()], relays, budget, now: 0 }
    }

    /// `value` gives each origin's reading, which is also its worth.
    fn tick(&mut self, value: impl Fn(usize) -> f64, mut hears: impl FnMut(usize, usize) -> bool) {
        let bounds = Bounds::from([0.0, 0.0, 1.0, 1.0]);
        let mut air = Vec::new();
        for (id, relay) in self.relays.iter_mut().enumerate() {
            relay.advance(self.now);
            let mut broadcast =
                Broadcast::new(id as AgentId, self.now, Pose::at_rest(Vec2::zeros()), &bounds, 1.0);
            broadcast.reading = Some(reading(value(id)));
            assert_eq!(relay.receive(&broadcast.own_entry(), 0, f64::MAX, || value(id) as f32), Receipt::New);
            self.accepted[id].insert((id as AgentId, self.now));
            let bytes = relay.fill(&mut broadcast, self.budget);
            assert!(bytes.len() <= self.budget);
            air.push(Broadcast::decode(&bytes).unwrap());
        }
        for (id, relay) in self.relays.iter_mut().enumerate() {
            for broadcast in air.iter().filter(|broadcast| hears(id, broadcast.origin as usize)) {
                for entry in [broadcast.own_entry()].iter().chain(&broadcast.relayed) {
                    if relay.receive(entry, 0, f64::MAX, || entry.reading.unwrap().value as f32)
                        == Receipt::New
                    {
                        assert!(
                            self.accepted[id].insert((entry.origin, self.now - Tick::from(entry.age))),
                            "used twice"
                        );
                    }
                }
                broadcast.wants.iter().for_each(|wants| relay.note(broadcast.origin, wants, 0));
            }
            relay.audit().unwrap();
        }
        self.now += 1;
    }
}

#[test]
fn a_lossy_chain_catches_up_after_a_partition() {
    let mut network = Network::new(6, 1024);
    let mut random = stream(1, "loss", &[]);
    for tick in 0..160 {
        let is_split = (10..90).contains(&tick);
        network
            .tick(|_| 1.0, |a, b| a.abs_diff(b) == 1 && !(is_split && a + b == 5) && random.random_bool(0.6));
    }
    for accepted in &network.accepted {
        assert_eq!(accepted.iter().filter(|(_, tick)| *tick < 120).count(), 6 * 120);
    }
}

#[test]
fn a_short_budget_carries_the_most_informative_readings_first() {
    let mut network = Network::new(2, 130);
    let informative = [3, 17, 29];
    for tick in 0..44 {
        network.tick(|_| if informative.contains(&tick) { 9.0 } else { 1.0 }, |a, b| a != b && tick >= 40);
    }
    assert!(informative.iter().all(|&tick| network.accepted[0].contains(&(1, tick))));
    assert!(network.accepted[0].iter().filter(|(origin, _)| *origin == 1).count() < 22);
}

#[test]
fn the_highest_reading_crosses_a_swarm_too_large_to_follow() {
    let agents = 2 * history::MAX_ORIGINS + 20;
    let mut network = Network::new(agents as AgentId, 1024);
    for tick in 0..80 {
        network.tick(
            |id| if (id, tick) == (0, 40) { 9.0 } else { 1.0 },
            |a, b| (1..=5).contains(&a.abs_diff(b)),
        );
    }
    assert!(network.accepted.iter().all(|accepted| accepted.contains(&(0, 40))));
}

#[test]
fn no_reading_counts_twice_when_origins_come_and_go() {
    let mut network = Network::new(100, MIN_BUDGET_BYTES + 100);
    let mut random = stream(2, "links", &[]);
    for _ in 0..100 {
        network.tick(|id| id as f64, |a, b| a != b && random.random_bool(0.1));
    }
}

#[test]
fn a_late_reading_is_used_once_until_it_expires() {
    let mut relay = Relay::new(0, 0);
    relay.advance(600);
    let entry = Entry { origin: 1, age: 0, position: PackedPoint::default(), reading: Some(reading(1.0)) };
    let receipts = [0, 2, 0, 2, WINDOW as Tick].map(|delay| relay.receive(&entry, delay, f64::MAX, || 0.0));
    assert_eq!(
        receipts,
        [Receipt::New, Receipt::New, Receipt::Repeated, Receipt::Repeated, Receipt::Expired]
    );
}

#[test]
fn a_damaged_or_implausible_broadcast_is_refused() {
    let mut broadcast =
        Broadcast::new(AgentId::MAX, Tick::MAX, Pose::default(), &[0.0, 0.0, 1.0, 1.0].into(), 1.0);
    broadcast.reading = Some(reading(1.0));
    broadcast.target = Some(PackedPoint::default());
    let bytes = broadcast.encode();
    assert!(bytes.len() <= MIN_BUDGET_BYTES);
    assert_eq!(Broadcast::decode(&bytes).as_ref(), Some(&broadcast));
    for bit in 0..8 * bytes.len() {
        let mut damaged = bytes.clone();
        damaged[bit / 8] ^= 1 << (bit % 8);
        assert_eq!(Broadcast::decode(&damaged), None);
    }
    broadcast.reading = Some(reading(f64::NAN));
    assert_eq!(Broadcast::decode(&broadcast.encode()), None);
}
