//! Four boats with inertia, a turn limit, a current, a wandering receiver, and sensors with lag and offsets.
//!
//! `cargo test --release -p peakflock-vehicle --test fleet -- --include-ignored --nocapture` prints the manual's figures.

mod base;
mod boat;
mod lake;
mod pilot;

use peakflock_core::{Grid, Vec2};
use peakflock_sim::VehicleTable;
use peakflock_world::FOUND_REGRET;
use rayon::prelude::*;

use self::lake::Lake;

/// No default was tuned on these seeds.
const FIRST_SEED: u64 = 70_001;

fn by_default() -> VehicleTable {
    VehicleTable { speed: Some(1.5), ..VehicleTable::default() }
}

fn close_quarters() -> VehicleTable {
    VehicleTable { separation: Some(10.0), margin: Some(5.0), turn_rate: Some(60.0), ..by_default() }
}

/// Launches the boats a minute apart.
fn under_way(seed: u64, vehicle: VehicleTable) -> Lake {
    let mut lake = Lake::new(seed, vehicle);
    for _ in 0..4 {
        lake.launch(None);
        lake.wait(60.0);
    }
    lake
}

fn has_the_peak(lake: &Lake, id: usize) -> bool {
    let truth = lake.world.true_map(&Grid::about(lake.plan.setup.region.bounds, 201));
    let highest = truth.iter().copied().fold(f64::MIN, f64::max);
    let estimate: Vec2 = lake.process(id).onboard.report.unwrap().estimate.position();
    highest - lake.world.true_value(estimate) <= FOUND_REGRET * lake.world.field_range()
}

/// Four boats in a row take three spacings, and the first keeps its margin from the jetty.
fn is_home(lake: &Lake, id: usize) -> bool {
    lake.metres_from_home(id) < 2.0 * lake.plan.setup.spacing
}

fn assert_safe_and_right(vehicle: &VehicleTable, seeds: u64, share_with_the_peak: f64) {
    let sail = |seed| {
        let mut lake = under_way(seed, vehicle.clone());
        lake.finish();
        let found = (0..4).filter(|&id| has_the_peak(&lake, id)).count();
        let farthest = (0..4).map(|id| lake.metres_from_home(id)).fold(0.0, f64::max);
        (found, lake.closest, lake.clearance, farthest, (0..4).all(|id| is_home(&lake, id)))
    };
    let ends: Vec<_> = (FIRST_SEED..FIRST_SEED + seeds).into_par_iter().map(sail).collect();
    let craft = Lake::new(0, vehicle.clone()).plan.mission.craft.unwrap();
    let found: usize = ends.iter().map(|end| end.0).sum();
    let closest = ends.iter().map(|end| end.1).fold(f64::MAX, f64::min);
    let clearance = ends.iter().map(|end| end.2).fold(f64::MAX, f64::min);
    let farthest = ends.iter().map(|end| end.3).fold(0.0, f64::max);
    println!(
        "separation {} m, margin {} m: {found} of {} with the peak; closest {closest:.1} m; {clearance:.1} m from the \
         shore; at most {farthest:.1} m from home",
        craft.separation,
        craft.margin,
        4 * seeds
    );
    assert!(found as f64 >= share_with_the_peak * 4.0 * seeds as f64, "{ends:?}");
    assert!(closest > craft.separation / 2.0 && clearance > 0.0 && ends.iter().all(|end| end.4), "{ends:?}");
}

#[test]
fn boats_find_the_peak_keep_clear_and_come_home() {
    // The boats of one lake mostly agree, so at nine lakes in ten, three misses in ten are not rare.
    assert_safe_and_right(&by_default(), 10, 0.7);
}

#[test]
#[ignore = "takes a minute"]
fn so_they_do_over_fifty_seeds_and_at_close_quarters() {
    assert_safe_and_right(&by_default(), 50, 0.9);
    assert_safe_and_right(&close_quarters(), 50, 0.9);
}

#[test]
fn a_battery_counts_from_its_own_launch_and_through_a_restart() {
    let mut lake = under_way(FIRST_SEED, VehicleTable { endurance: Some(500.0), ..close_quarters() });
    let stored = lake.kill(0);
    lake.wait(10.0);
    lake.start(0, stored);
    lake.wait(500.0 - lake.now());
    assert!(is_home(&lake, 0) && !is_home(&lake, 3));
    lake.wait(190.0);
    assert!((0..4).all(|id| is_home(&lake, id)));
    assert!(!lake.process(0).began_anew);
}

#[test]
fn state_that_is_left_over_moves_no_fresh_clock_and_its_vehicle_joins_the_new_mission() {
    let mut yesterday = under_way(FIRST_SEED, by_default());
    yesterday.wait(500.0);
    let left_over = [yesterday.kill(0), yesterday.kill(1)];

    let mut lake = Lake::new(FIRST_SEED + 1, by_default());
    for stored in left_over.into_iter().chain([None, None]) {
        lake.launch(stored);
        lake.wait(20.0);
    }
    lake.finish();
    let flown = [0, 1, 2, 3].map(|id| lake.process(id).onboard.counts.ticks_flown);
    assert!(flown.iter().all(|&ticks| ticks > 850), "{flown:?}");
    assert_eq!([0, 1, 2, 3].map(|id| lake.process(id).began_anew), [true, true, false, false]);
}

#[test]
fn a_vehicle_that_restarts_as_another_is_launched_rejoins_with_what_it_knew() {
    let mut lake = Lake::new(FIRST_SEED, by_default());
    for _ in 0..2 {
        lake.launch(None);
        lake.wait(100.0);
    }
    let stored = lake.kill(0);
    lake.wait(30.0);
    lake.launch(None);
    lake.start(0, stored);
    lake.finish();
    assert!(!lake.process(0).began_anew && (900.0..905.0).contains(&lake.now()), "{}", lake.now());
    assert!(lake.process(0).onboard.report.unwrap().counts.used > 2000);
}
