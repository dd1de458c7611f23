//! What an autopilot's link tells a boat: who steers, the battery, and a fence of its own.

use peakflock_core::{Vec2, Zone};
use peakflock_vehicle::News;

use crate::{FIRST_SEED, by_default, lake::Lake, under_way};

#[test]
fn the_mission_begins_at_the_handover() {
    let mut lake = Lake::new(FIRST_SEED, by_default());
    lake.hold_still();
    lake.launch(None);
    lake.tell(0, News::Control(false));
    lake.wait(1000.0);
    assert!(!lake.process(0).is_over && !lake.boats[0].0.is_driven());
    lake.tell(0, News::Control(true));
    lake.wait(10.0);
    assert!(lake.boats[0].0.is_driven());
    assert!((6..=8).contains(&lake.process(0).onboard.counts.ticks_flown));
}

#[test]
fn a_boat_whose_battery_falls_fast_is_home_before_its_reserve() {
    let mut lake = under_way(FIRST_SEED, by_default());
    let mut farthest: f64 = 0.0;
    for percent in (20..=100).rev() {
        lake.tell(1, News::Battery(percent));
        farthest = farthest.max(lake.metres_from_home(1));
        lake.wait(5.0);
    }
    assert!(farthest > 80.0 && lake.metres_from_home(1) < 15.0, "{farthest}, {}", lake.metres_from_home(1));
}

#[test]
fn boats_keep_their_margin_from_an_obstacle_that_comes_in_mid_mission() {
    let mut lake = Lake::new(FIRST_SEED, by_default());
    let north = [[-10.0, 130.0], [310.0, 130.0], [310.0, 310.0], [-10.0, 310.0]].map(Vec2::from);
    for id in 0..2 {
        lake.launch(None);
        lake.wait(20.0);
        lake.tell(id, News::Obstacles(vec![Zone::Polygon(vec![north.into()])]));
    }
    let mut northmost: f64 = 0.0;
    for _ in 0..500 {
        lake.wait(1.0);
        northmost = lake.boats.iter().map(|(boat, _)| boat.position.y).fold(northmost, f64::max);
    }
    assert!((100.0..127.0).contains(&northmost), "{northmost}");
}
