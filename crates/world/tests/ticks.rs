//! The world's state machine, driven by scripted agents.

use std::sync::Arc;

use peakflock_core::{Action, AgentId, Command, Maps, Peak, Region, Report, Tick, Vec2};
use peakflock_world::{
    Faults, Field, Flaws, Prompt, Radio, Record, Setup, Shape, World,
    faults::{Crash, Partition, RadioChange, Spike, Stuck},
};

const AGENTS: u32 = 6;

fn setup() -> Setup {
    Setup {
        seed: 3,
        ticks: 400,
        region: Region::open([0.0, 0.0, 100.0, 100.0].into()),
        field: Field::BuiltIn(Shape::DriftingPeaks),
        pace: 1.0,
        flaws: Flaws::default(),
        seeks_minimum: false,
        noise_sd: 0.05,
        agents: AGENTS,
        start: Vec2::new(50.0, 50.0),
        spacing: 4.0,
        range: 200.0,
        max_speed: 2.0,
        craft: None,
        current: Vec2::zeros(),
        radio: Radio::default(),
        faults: Faults::default(),
    }
}

fn bad_radio() -> Radio {
    let [loss, burst_loss, duplication, reordering, corruption] = [0.3, 0.2, 0.1, 0.15, 0.05];
    Radio { loss, burst_loss, duplication, reordering, corruption, delay: 1, jitter: 2, ..Radio::default() }
}

fn full_world(setup: Setup) -> World {
    let mut world = World::new(Arc::new(setup));
    (0..AGENTS).for_each(|id| assert_eq!(world.admit(id), Some(0)));
    world
}

struct Step {
    prompts: Vec<Prompt>,
    inboxes: Vec<Vec<Arc<[u8]>>>,
    record: Record,
}

impl Step {
    /// The senders that one agent heard, and the ticks when they sent.
    fn heard_by(&self, id: AgentId) -> Vec<(AgentId, Tick)> {
        let inbox = &self.inboxes[self.prompts.iter().position(|prompt| prompt.id == id).unwrap()];
        inbox.iter().map(|bytes| (bytes[0].into(), u16::from_le_bytes([bytes[1], bytes[2]]).into())).collect()
    }
}

/// Each agent sends its id and the tick, and steers by what it heard, so that the radio shows in the digest.
fn step(world: &mut World, backwards: bool) -> Step {
    fn ordered<T>(mut answers: Vec<T>, backwards: bool) -> Vec<T> {
        if backwards {
            answers.reverse();
        }
        answers
    }
    let prompts = world.begin();
    let broadcast =
        |&Prompt { id, sense, .. }| (id, vec![id as u8, sense.tick as u8, (sense.tick >> 8) as u8]);
    let inboxes = world.transmit(ordered(prompts.iter().map(broadcast).collect(), backwards));
    let action = |(prompt, inbox): (&Prompt, &Vec<Arc<[u8]>>)| {
        let angle = inbox
            .concat()
            .iter()
            .fold(f64::from(prompt.id), |sum, &byte| (3.0 * sum + f64::from(byte)) % 7.0);
        let command = Command { accelerations: [Vec2::new(angle.cos(), angle.sin()); 5] };
        let report = Report { estimate: Peak::new(prompt.sense.pose.position, 0.0), ..Report::default() };
        (prompt.id, Action { command, report })
    };
    let record = world.advance(ordered(prompts.iter().zip(&inboxes).map(action).collect(), backwards));
    Step { prompts, inboxes, record }
}

fn run(world: &mut World, ticks: Tick) -> Vec<Step> {
    (0..ticks).map(|_| step(world, false)).collect()
}

#[test]
fn neither_arrival_order_nor_a_checkpoint_changes_a_run() {
    let crash = vec![Crash { agents: vec![1], from: 20, until: Some(40) }];
    let stuck = vec![Stuck { agents: vec![2], from: 10, ..Stuck::default() }];
    let setup = Setup {
        field: Field::BuiltIn(Shape::GaussianProcess),
        radio: bad_radio(),
        faults: Faults { crash, stuck, ..Faults::default() },
        ..setup()
    };
    let (mut unbroken, mut broken) = (full_world(setup.clone()), full_world(setup.clone()));
    for tick in 0..60 {
        if tick % 15 == 0 {
            let stored = serde_json::to_string(broken.state()).unwrap();
            broken = World::resume(Arc::new(setup.clone()), serde_json::from_str(&stored).unwrap());
        }
        assert_eq!(step(&mut unbroken, false).record, step(&mut broken, true).record);
    }
    assert_eq!(unbroken.state(), broken.state());
    let mut other = full_world(Setup { seed: 4, ..setup });
    run(&mut other, 60);
    assert_ne!(other.tally().digest(), unbroken.tally().digest());
}

#[test]
fn the_radio_fails_at_its_stated_rates_and_accounts_for_every_message() {
    let calm = RadioChange { from: 990, loss: Some(1.0), ..RadioChange::default() };
    let faults = Faults { radio: vec![calm], ..Faults::default() };
    let mut world = full_world(Setup { ticks: 1000, radio: bad_radio(), faults, ..setup() });
    let received: usize = run(&mut world, 1000).iter().flat_map(|step| &step.inboxes).map(Vec::len).sum();
    let counts = world.tally().radio;
    assert_eq!((counts.offered, counts.delivered), (30_000, received as u64));
    assert_eq!(counts.offered + counts.duplicated, counts.delivered + counts.dropped());
    let passed = counts.offered - counts.dropped();
    for (part, whole, rate) in [
        (counts.burst_lost, counts.offered, 0.2),
        (counts.lost, counts.offered - counts.burst_lost, 0.3),
        (counts.duplicated, passed, 0.1),
        (counts.reordered, counts.delivered, 0.15),
        (counts.corrupted, counts.delivered, 0.05),
    ] {
        assert!((part as f64 / whole as f64 / rate - 1.0).abs() < 0.12, "{part} of {whole} for {rate}");
    }
}

#[test]
fn bursts_last_and_delays_keep_their_limits() {
    let radio = Radio { burst_loss: 0.3, burst_ticks: 8, ..Radio::default() };
    let steps = run(&mut full_world(Setup { radio, ..setup() }), 400);
    let heard: Vec<_> =
        steps.iter().map(|step| step.heard_by(0).iter().any(|&(from, _)| from == 1)).collect();
    let spells: Vec<_> = heard.chunk_by(|a, b| a == b).map(<[bool]>::len).collect();
    assert!(spells.len() > 10 && spells[1..spells.len() - 1].iter().all(|length| length % 8 == 0));

    let radio = Radio { delay: 2, jitter: 3, ..Radio::default() };
    let steps = run(&mut full_world(Setup { radio, ..setup() }), 50);
    let ages =
        steps.iter().flat_map(|step| step.heard_by(0).into_iter().map(|(_, sent)| step.record.tick - sent));
    assert_eq!(ages.collect::<std::collections::BTreeSet<_>>(), [2, 3, 4, 5].into());
}

#[test]
fn partitions_cut_one_way_or_both_and_then_heal() {
    let cut = |from, one_way| Partition { agents: vec![1, 0], from, until: Some(from + 1), one_way };
    let faults = Faults { partition: vec![cut(0, false), cut(1, true)], ..Faults::default() };
    let steps = run(&mut full_world(Setup { faults, ..setup() }), 3);
    let sizes: Vec<_> = steps.iter().map(|step| [0, 5].map(|id| step.heard_by(id).len())).collect();
    assert_eq!(sizes, [[1, 3], [5, 3], [5, 5]]);
}

#[test]
fn agents_crash_restart_fall_silent_and_come_late() {
    let crash = vec![Crash { agents: vec![1], from: 5, until: Some(10) }];
    let mut world = full_world(Setup { faults: Faults { crash, ..Faults::default() }, ..setup() });
    let steps = run(&mut world, 12);
    let life =
        |step: &Step| step.prompts.iter().find(|prompt| prompt.id == 1).map(|prompt| prompt.incarnation);
    assert_eq!([4, 5, 9, 10].map(|tick| life(&steps[tick])), [Some(0), None, None, Some(1)]);
    assert_eq!(steps[6].record.agents[1].pose, steps[10].record.agents[1].pose);
    assert_eq!((world.tally().crashes, world.tally().restarts, world.tally().unanswered), (1, 1, 0));

    assert_eq!([world.admit(2), world.admit(40), world.admit(u32::MAX)], [Some(1), Some(0), None]);
    assert_eq!(step(&mut world, false).heard_by(40).len(), 6);

    world.begin();
    assert!(world.transmit([(0, vec![0; 2000]), (7, vec![1])]).concat().is_empty());
    let unsound = Action { command: Command::brake(Vec2::repeat(f64::NAN)), report: Report::default() };
    let record = world.advance([(0, unsound)]);
    assert_eq!((record.score.regret, record.score.estimate), (1.0, None));
    assert_eq!((world.tally().unanswered, world.tally().radio.oversized), (7, 1));
}

#[test]
fn sensors_are_noisy_and_stick_and_spike_when_told() {
    let stuck = vec![Stuck { agents: vec![0], from: 100, until: Some(200), value: None }];
    let spike = vec![Spike { agents: vec![1], size: Some(10.0), ..Spike::default() }];
    let mut world = full_world(Setup { faults: Faults { stuck, spike, ..Faults::default() }, ..setup() });
    let mut exact = full_world(Setup { noise_sd: 0.0, ..setup() });
    let [steps, exact] = [&mut world, &mut exact].map(|world| run(world, 400));
    let readings = |steps: &[Step], id: usize| -> Vec<_> {
        steps.iter().map(|step| step.record.agents[id].reading.unwrap()).collect()
    };
    let stuck = readings(&steps, 0);
    assert!(stuck[100..200].iter().all(|&value| value == stuck[99]) && stuck[200] != stuck[99]);
    let spikes = readings(&steps, 1).iter().filter(|&&value| value > 5.0).count() as u64;
    assert!((25..60).contains(&spikes));
    assert_eq!((world.tally().sensors.stuck, world.tally().sensors.spiked), (100, spikes));
    let squares: f64 =
        readings(&steps, 2).iter().zip(readings(&exact, 2)).map(|(a, b)| (a - b).powi(2)).sum();
    assert!(((squares / 400.0).sqrt() - 0.05).abs() < 0.005);
}

#[test]
fn scores_follow_their_definitions() {
    let mut world = full_world(Setup { field: Field::BuiltIn(Shape::Peaks), ..setup() });
    let peak = step(&mut world, false).record.score.truth;
    let grid = world.scoring_grid();
    let truth = world.true_map(&grid);
    let lowest = grid.point((0..truth.len()).min_by(|&a, &b| truth[a].total_cmp(&truth[b])).unwrap());
    let mut regrets = vec![world.tally().mean_regret];
    for right in [5, 2, 4, 6] {
        world.begin();
        let action = |id| {
            let estimate = if id < right { peak } else { Peak::new(lowest, 0.0) };
            (id, Action { command: Command::default(), report: Report { estimate, ..Report::default() } })
        };
        let score = world.advance((0..AGENTS).map(action)).score;
        assert_eq!(score.estimate.unwrap().1 == peak, right > 3);
        assert!((score.regret - f64::from(right < 3)).abs() < 1e-3);
        regrets.push(score.regret);
    }
    assert_eq!(world.tally().ticks_to_peak, Some(3));
    assert!((world.tally().mean_regret - regrets.iter().sum::<f64>() / 5.0).abs() < 1e-12);

    let maps = [0.1, 0.3, 5.0].map(|bias| {
        Maps::normal(grid, truth.iter().map(|value| value + bias).collect(), vec![0.04; truth.len()])
    });
    let accuracy = world.accuracy(&maps).unwrap();
    assert!((accuracy.rmse - 0.3).abs() < 1e-12 && accuracy.coverage == 1.0);
}

#[test]
fn sensors_lag_and_have_offsets_and_steps_when_told() {
    let readings = |flaws: Flaws| -> Vec<Vec<f64>> {
        let steps = run(&mut full_world(Setup { noise_sd: 0.0, flaws, ..setup() }), 60);
        (0..3).map(|id| steps.iter().map(|step| step.record.agents[id].reading.unwrap()).collect()).collect()
    };
    let exact = readings(Flaws::default());
    let slow = &readings(Flaws { lag: 4.0, ..Flaws::default() })[0];
    assert_ne!(*slow, exact[0]);
    for tick in 1..60 {
        assert!(
            (slow[tick] - exact[0][tick] - (-0.25_f64).exp() * (slow[tick - 1] - exact[0][tick])).abs()
                < 1e-12
        );
    }
    let shifted = readings(Flaws { offset_sd: 1.0, ..Flaws::default() });
    let offsets = |tick: usize| [0, 1].map(|id| shifted[id][tick] - exact[id][tick]);
    assert!((offsets(0)[0] - offsets(59)[0]).abs() < 1e-12 && (offsets(0)[0] - offsets(0)[1]).abs() > 1e-3);
    for (coarse, exact) in
        readings(Flaws { step: 0.25, ..Flaws::default() }).concat().iter().zip(exact.concat())
    {
        assert!((4.0 * coarse).fract() == 0.0 && (coarse - exact).abs() <= 0.125);
    }
}
