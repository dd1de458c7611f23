//! Vehicles with a size, a rate of turn and a battery.

use peakflock_core::{Vec2, random::stream};
use peakflock_goal::GoalKind;
use peakflock_sim::{Obstacle, Scenario, Simulation, Threads, Trial, VehicleTable};
use peakflock_swarm::StrategyName;
use peakflock_world::faults::Crash;
use rand::RngExt;
use rayon::prelude::*;

use crate::{FIRST_SEED, outcome, over_seeds, plan};

const HOME: [f64; 2] = [30.0, 20.0];

/// A harbour 400 m across, whose far side lies behind a long, thin breakwater.
fn harbour(tick_seconds: f64, turn_rate: Option<f64>) -> Scenario {
    let mut scenario =
        Scenario { tick_seconds: Some(tick_seconds), duration: Some(1200.0), ..Scenario::default() };
    scenario.region.bounds = Some([0.0, 0.0, 400.0, 400.0].into());
    let breakwater = vec![[120.0, -1.0], [122.0, -1.0], [122.0, 300.0], [120.0, 300.0]];
    scenario.region.obstacles = vec![
        Obstacle { polygon: Some(breakwater), ..Obstacle::default() },
        Obstacle { centre: Some([270.0, 200.0]), radius: Some(40.0), ..Obstacle::default() },
    ];
    scenario.field.current = Some([0.4, -0.3]);
    scenario.swarm.agents = 5;
    scenario.vehicle = VehicleTable {
        speed: Some(1.5),
        separation: Some(10.0),
        margin: Some(5.0),
        endurance: Some(1000.0),
        home: Some(HOME),
        turn_rate,
    };
    scenario
}

#[test]
fn every_strategy_keeps_the_limits_and_is_home_before_the_battery_ends() {
    use StrategyName::*;
    for (strategy, tick_seconds, turn_rate) in [
        (Seek, 2.0, Some(30.0)),
        (Seek, 2.0, Some(8.0)),
        (Seek, 10.0, None),
        (Lawnmower, 4.0, Some(20.0)),
        (Variance, 4.0, None),
        (Switching, 4.0, Some(20.0)),
    ] {
        let mut scenario = harbour(tick_seconds, turn_rate);
        scenario.swarm.strategy = Some(strategy);
        let current = tick_seconds * Vec2::new(0.4, -0.3);
        let shore = plan(&scenario).setup.region.shore();
        over_seeds(&scenario, 2, |mut simulation| {
            let records: Vec<_> = simulation.by_ref().collect();
            let tally = simulation.world().tally();
            let case = format!("{strategy}, {tick_seconds} s, {turn_rate:?}");
            assert!(tally.stranded == 0 && tally.closest_approach >= Some(10.0), "{case}: {tally:?}");
            let powered = (1000.0 / tick_seconds) as usize;
            let mut farthest = 0.0_f64;
            for agent in 0..5 {
                let track: Vec<Vec2> =
                    records.iter().map(|record| record.agents[agent].pose.position).collect();
                let clearance =
                    track.iter().map(|&point| (shore.nearest(point) - point).norm()).fold(f64::MAX, f64::min);
                assert!(clearance >= 5.0, "{case}: {clearance} m from the shore");
                let strokes: Vec<Vec2> =
                    track[..=powered].windows(2).map(|pair| pair[1] - pair[0] - current).collect();
                assert!(strokes.iter().all(|stroke| stroke.norm() <= 1.5 * tick_seconds + 1e-9), "{case}");
                let most = turn_rate.map_or(f64::MAX, |degrees| degrees.to_radians() * tick_seconds + 1e-6);
                let is_gentle = |pair: &[Vec2]| {
                    pair[0].norm().min(pair[1].norm()) < 1e-6 || pair[0].angle(&pair[1]) <= most
                };
                assert!(strokes.windows(2).all(is_gentle), "{case}");
                assert!((track[powered] - Vec2::from(HOME)).norm() < 40.0, "{case}: {:?}", track[powered]);
                assert!(records[powered..].iter().all(|record| record.agents[agent].reading.is_none()));
                farthest =
                    track.iter().map(|point| (point - Vec2::from(HOME)).norm()).fold(farthest, f64::max);
            }
            assert!(farthest > 200.0, "{case}: {farthest}");
        });
    }
}

#[test]
fn a_current_that_is_faster_than_the_vehicles_strands_them() {
    let mut scenario = harbour(10.0, None);
    scenario.field.current = Some([0.0, 2.0]);
    assert_eq!(over_seeds(&scenario, 1, outcome)[0].stranded, 5);
}

/// Turning for home at the last moment, with what was known then, is what a planner that ignored the way back would have.
#[test]
fn the_way_home_is_used_to_improve_the_map() {
    let mut scenario = Scenario { duration: Some(110.0), ..Scenario::default() };
    scenario.goal.kind = GoalKind::Map;
    scenario.swarm.agents = 2;
    scenario.vehicle = VehicleTable {
        speed: Some(2.0),
        separation: Some(1.0),
        margin: Some(1.0),
        ..VehicleTable::default()
    };
    let error = |scenario: &Scenario| {
        let trial = |seed| Trial::run(&plan(&Scenario { seed, ..scenario.clone() })).accuracy.unwrap().rmse;
        (FIRST_SEED..FIRST_SEED + 30).map(trial).sum::<f64>()
    };
    let returning = error(&scenario);
    scenario.vehicle.speed = None;
    scenario.swarm.max_speed = Some(2.0);
    let [whole, half] =
        [110.0, 55.0].map(|seconds| error(&Scenario { duration: Some(seconds), ..scenario.clone() }));
    // Over 150 seeds, it gains two fifths of what the second half of a one-way mission does.
    assert!(returning < half - 0.25 * (half - whole), "{returning}, between {whole} and {half}");
}

#[test]
fn a_fleet_that_has_no_time_to_get_home_or_a_craft_that_dies_is_stranded() {
    let mut scenario = harbour(10.0, None);
    scenario.faults.crash.push(Crash { agents: vec![2], from: 30, until: None });
    assert_eq!(over_seeds(&scenario, 1, outcome)[0].stranded, 1);
    scenario.swarm.start = Some([60.0, 160.0]);
    scenario.duration = Some(30.0);
    assert_eq!(over_seeds(&scenario, 1, outcome)[0].stranded, 5);
}

#[test]
fn craft_keep_half_their_separation_over_a_radio_that_loses_half_and_delays() {
    let mut scenario = harbour(4.0, None);
    scenario.radio.loss = 0.5;
    scenario.radio.delay = 1;
    for tally in over_seeds(&scenario, 4, outcome) {
        assert!(tally.stranded == 0 && tally.closest_approach >= Some(5.0), "{tally:?}");
    }
}

/// Each seed picks a fleet, its tick, its limits, a current, a radio and some islands.
fn assert_any_fleet_is_safe(seeds: u64) {
    let faults = |seed: u64| {
        let mut random = stream(seed, "fleet", &[]);
        let turn_rate = random.random_bool(0.5).then(|| random.random_range(10.0..90.0));
        let mut scenario = Scenario { seed, ..harbour(random.random_range(4.0..25.0), turn_rate) };
        scenario.swarm.agents = random.random_range(1..=7);
        scenario.field.current = Some([(); 2].map(|()| random.random_range(-0.45..0.45)));
        scenario.radio.loss = random.random_range(-0.3..0.3_f64).max(0.0);
        let island = |_| Obstacle {
            centre: Some([random.random_range(170.0..400.0), random.random_range(0.0..400.0)]),
            radius: Some(random.random_range(2.0..35.0)),
            ..Obstacle::default()
        };
        scenario.region.obstacles.extend((0..6).map(island));
        let tally = outcome(Simulation::new(&plan(&scenario), Threads::One));
        // Two that close at 50 m a tick can meet before either has been heard.
        let can_hear = scenario.radio.loss == 0.0 || scenario.seconds_per_tick() < 6.0;
        let is_apart = tally.closest_approach.is_none_or(|gap| gap >= 10.0);
        let is_safe = tally.stranded == 0 && tally.wall_contacts == 0 && (is_apart || !can_hear);
        (!is_safe).then_some((
            seed,
            scenario.tick_seconds,
            tally.stranded,
            tally.wall_contacts,
            tally.closest_approach,
        ))
    };
    assert_eq!((FIRST_SEED..FIRST_SEED + seeds).into_par_iter().filter_map(faults).collect::<Vec<_>>(), []);
}

#[test]
fn any_fleet_keeps_clear_and_comes_home() {
    assert_any_fleet_is_safe(12);
}

#[test]
#[ignore = "takes a minute"]
fn so_do_two_hundred() {
    assert_any_fleet_is_safe(200);
}
