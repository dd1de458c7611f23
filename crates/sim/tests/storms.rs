//! Each seed picks its own mission, equipment and faults. Invariants must hold at every tick, and once the faults end the
//! swarm must recover.
//!
//! `PEAKFLOCK_SEEDS=0..10000` chooses other seeds, and `PEAKFLOCK_SEEDS=17..18` replays one.

use std::{ops::Range, panic::catch_unwind};

use peakflock_core::{
    AgentId, DATAGRAM_OVERHEAD_BYTES, Tick,
    random::{Stream, stream},
};
use peakflock_goal::GoalKind;
use peakflock_sim::{FieldKind, Obstacle, Plan, Scenario, Simulation, Site, SiteFiles, Threads};
use peakflock_swarm::{Agent, MIN_BUDGET_BYTES, StrategyName};
use peakflock_world::{
    FOUND_REGRET, Record,
    faults::{Crash, Partition, RadioChange, Spike, Stuck},
};
use rand::{RngExt, seq::IndexedRandom};
use rayon::prelude::*;

const STORM: Tick = 25;
const CALM: Tick = 45;
/// The ticks at the end in which agents must be talking again.
const LAST: usize = 10;

fn mission(random: &mut Stream) -> Scenario {
    use {FieldKind::*, StrategyName::*};
    let mut scenario = Scenario { ticks: STORM + CALM, ..Scenario::default() };
    let others = [Trace, Avoid, Variance, Entropy, Blend, Switching, Lawnmower, Ucb, Gradient];
    scenario.swarm.strategy =
        if random.random_bool(0.6) { Some(Seek) } else { others.choose(random).copied() };
    scenario.field.kind =
        [Peaks, Peaks, Peaks, DriftingPeaks, Plume, GaussianProcess].choose(random).copied();
    scenario.swarm.agents = random.random_range(3..=6);
    scenario.swarm.range = Some(random.random_range(25.0..150.0));
    scenario.swarm.max_speed = Some(6.0);
    scenario.radio.budget_bytes = random.random_bool(0.3).then(|| random.random_range(MIN_BUDGET_BYTES..400));
    scenario.radio.burst_ticks = random.random_range(2..10);
    scenario.model.basis = random.random_bool(0.25).then_some([10, 10]);
    scenario.model.grid = Some([25, 25]);
    if random.random_bool(0.3) {
        let centre = [(); 2].map(|()| random.random_range(20.0..80.0));
        scenario.region.obstacles =
            vec![Obstacle { centre: Some(centre), radius: Some(12.0), polygon: None }];
    }
    scenario
}

/// Flawed sensors, the other goals, and craft with a battery in a current. Each comes in a fifth of the storms.
fn equip(scenario: &mut Scenario, random: &mut Stream) {
    use GoalKind::*;
    let [is_flawed, asks_more, has_craft] = [(); 3].map(|()| random.random_bool(0.2));
    if asks_more {
        let kind = *[Minimum, HotSpots, Threshold, Map].choose(random).unwrap();
        scenario.goal.kind = kind;
        scenario.goal.threshold = matches!(kind, HotSpots | Threshold).then(|| random.random_range(0.0..2.0));
    }
    let mut maybe = |range: Range<f64>| random.random_bool(0.6).then(|| random.random_range(range));
    if is_flawed {
        scenario.sensor.lag = maybe(0.0..3.0);
        scenario.sensor.offset_sd = maybe(0.0..0.1);
        scenario.sensor.step = maybe(0.0..0.1);
    }
    if has_craft {
        scenario.vehicle.speed = scenario.swarm.max_speed;
        scenario.vehicle.margin = maybe(0.0..3.0).or(Some(1.0));
        scenario.vehicle.separation = maybe(0.0..6.0);
        scenario.vehicle.turn_rate = maybe(30.0..180.0);
        scenario.vehicle.endurance = maybe(1.0..2.0 * scenario.ticks as f64);
        scenario.field.current = maybe(-2.0..2.0).map(|east| [east, maybe(-2.0..2.0).unwrap_or(0.0)]);
        // Their budget counts the whole datagram.
        scenario.radio.budget_bytes =
            scenario.radio.budget_bytes.map(|bytes| bytes + DATAGRAM_OVERHEAD_BYTES);
    }
}

fn add_faults(scenario: &mut Scenario, random: &mut Stream) {
    let agents: Vec<AgentId> = (0..scenario.swarm.agents).collect();
    let mut strike = |most: usize| {
        let (count, from) = (random.random_range(1..=most), random.random_range(0..STORM));
        let (agents, until) =
            (agents.sample(random, count).copied().collect(), random.random_range(from..STORM) + 1);
        random.random_bool(0.5).then_some((agents, from, Some(until), random.random_bool(0.5)))
    };
    let faults = &mut scenario.faults;
    for _ in 0..2 {
        faults.crash.extend(strike(3).map(|(agents, from, until, _)| Crash { agents, from, until }));
        faults.partition.extend(strike(3).map(|(agents, from, until, one_way)| Partition {
            agents,
            from,
            until,
            one_way,
        }));
    }
    let stuck = |(agents, from, until, high): (_, _, _, bool)| Stuck {
        agents,
        from,
        until,
        value: high.then_some(3.0),
    };
    faults.stuck.extend(strike(1).map(stuck));
    faults.spike.extend(strike(1).map(|(agents, from, until, _)| Spike {
        agents,
        from,
        until,
        ..Spike::default()
    }));
    let mut up_to = |most: f64| random.random_bool(0.6).then(|| random.random_range(0.0..most));
    faults.radio.push(RadioChange {
        from: 0,
        until: Some(STORM),
        loss: up_to(0.5),
        burst_loss: up_to(0.3),
        delay: up_to(4.0).map(|ticks| ticks as Tick),
        jitter: up_to(8.0).map(|ticks| ticks as Tick),
        duplication: up_to(0.5),
        reordering: up_to(0.5),
        corruption: up_to(0.3),
    });
}

fn check_invariants(simulation: &mut Simulation, plan: &Plan, history: &[Record]) {
    let (record, setup) = (&history[history.len() - 1], &plan.setup);
    let tick = record.tick;
    let taken =
        history.iter().flat_map(|record| &record.agents).filter(|trace| trace.reading.is_some()).count();
    for trace in &record.agents {
        let id = trace.id;
        assert_eq!(simulation.agent(id).audit(), Ok(()), "agent {id} at tick {tick}");
        assert!(setup.region.is_free(trace.pose.position), "agent {id} is out of bounds at tick {tick}");
        assert!(trace.pose.velocity.norm() <= setup.max_speed * (1.0 + 1e-12));
        if setup.has_power(tick) {
            let answers = trace.report.is_some();
            assert_eq!(answers, trace.reading.is_some(), "agent {id} gave no sound answer at tick {tick}");
        } else {
            assert_eq!(trace.reading, None, "agent {id} reads on a flat battery at tick {tick}");
        }
        if let Some(report) = trace.report {
            assert!(report.counts.used <= taken as u64, "agent {id} has used a reading twice by tick {tick}");
            assert!(
                setup.region.is_free(report.estimate.position()),
                "agent {id} puts the peak out of bounds"
            );
        }
    }
    assert_eq!(simulation.world().tally().unanswered, 0, "an answer was not sound at tick {tick}");
    assert_eq!(
        simulation.world().tally().radio.oversized,
        0,
        "a broadcast is over the budget at tick {tick}"
    );
}

/// Every agent is back, is trusted, takes in what its neighbours read, and has a map that fits what it sees.
fn check_recovery(simulation: &mut Simulation, plan: &Plan, history: &[Record]) {
    let recent = &history[history.len() - LAST - 1..];
    for id in 0..plan.setup.agents as usize {
        let [before, after] =
            [0, LAST].map(|at| recent[at].agents[id].report.expect("every agent is back").counts);
        let within_reach = |record: &Record| {
            let position = record.agents[id].pose.position;
            record
                .agents
                .iter()
                .filter(|other| (other.pose.position - position).norm() <= plan.setup.range)
                .count()
        };
        let offered = recent[1..].iter().map(within_reach).sum::<usize>() as u64;
        assert!(
            2 * (after.used - before.used) >= offered,
            "agent {id} ignores its neighbours: {after:?}, {offered}"
        );
        assert_eq!(after.malformed, before.malformed, "agent {id} refuses sound broadcasts");
        assert!(
            after.distrusted - before.distrusted < LAST as u64 * 3 / 4,
            "agent {id} distrusts its healed sensor"
        );
    }
    let grid = simulation.world().scoring_grid();
    let maps = simulation.maps(&[0], &grid);
    assert!(maps[0].1.mean.iter().chain(&maps[0].1.variance).all(|value| value.is_finite()));
}

/// The final regret.
fn fly(scenario: &Scenario, random: &mut Stream) -> f64 {
    let plan = scenario.plan(&Site::new(scenario, SiteFiles::default()).unwrap(), None).unwrap();
    let (mut simulation, mut history) = (Simulation::new(&plan, Threads::One), Vec::new());
    let (moved, moved_at) = (random.random_range(0..plan.setup.agents), random.random_range(0..2 * STORM));
    while let Some(record) = simulation.next() {
        if record.tick == moved_at && moved_at < STORM {
            let agent = simulation.agent(moved);
            *agent = Agent::restore(plan.mission.clone(), moved, &agent.snapshot()).unwrap();
        }
        history.push(record);
        check_invariants(&mut simulation, &plan, &history);
    }
    if plan.setup.has_power(plan.setup.ticks - 1) {
        check_recovery(&mut simulation, &plan, &history);
    }
    history[history.len() - 1].score.regret
}

fn seeds() -> Range<u64> {
    let Ok(range) = std::env::var("PEAKFLOCK_SEEDS") else { return 0..450 };
    let (first, end) = range.split_once("..").expect("PEAKFLOCK_SEEDS is FIRST..END");
    first.parse().unwrap()..end.parse().unwrap()
}

#[test]
fn the_swarm_keeps_its_invariants_through_any_storm_and_recovers() {
    let outcome = |seed| {
        let mut random = stream(seed, "storm", &[]);
        let mut scenario = Scenario { seed, ..mission(&mut random) };
        add_faults(&mut scenario, &mut random);
        equip(&mut scenario, &mut stream(seed, "equipment", &[]));
        // Craft spend much of so short a mission on the way home.
        let is_search = scenario.strategy() == StrategyName::Seek
            && scenario.field_kind() == FieldKind::Peaks
            && scenario.goal.kind == GoalKind::Peak
            && !scenario.has_craft();
        let regret = catch_unwind(move || fly(&scenario, &mut random))
            .inspect_err(|_| println!("replay the panic above with PEAKFLOCK_SEEDS={seed}..{}", seed + 1));
        (seed, regret.ok().map(|regret| is_search.then_some(regret <= FOUND_REGRET)))
    };
    let outcomes: Vec<_> = seeds().into_par_iter().map(outcome).collect();
    let failed: Vec<_> =
        outcomes.iter().filter(|(_, outcome)| outcome.is_none()).map(|(seed, _)| seed).collect();

    let searches: Vec<_> = outcomes.iter().filter_map(|(_, outcome)| outcome.flatten()).collect();
    let found = searches.iter().filter(|&&found| found).count();
    println!("{} seeds; seek found the peak of `peaks` in {found} of {}", outcomes.len(), searches.len());
    assert!(failed.is_empty(), "these seeds failed: {failed:?}");
    assert!(searches.len() < 50 || 10 * found >= 8 * searches.len());
}
