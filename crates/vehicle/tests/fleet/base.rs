//! A base that reaches one boat follows and commands all four.

use std::collections::BTreeSet;

use peakflock_core::Vec2;
use peakflock_vehicle::{Activity, Instruction, News};

use crate::{FIRST_SEED, by_default, lake::Lake, under_way};

fn with_base(seed: u64) -> Lake {
    let mut lake = under_way(seed, by_default());
    lake.start_base();
    lake.wait(40.0);
    lake
}

fn instruct(lake: &mut Lake, instruction: Instruction) {
    let now = lake.now();
    lake.base.as_mut().unwrap().station.instruct(now, instruction);
}

fn activities(lake: &Lake) -> Vec<Activity> {
    lake.base.as_ref().unwrap().station.sightings(lake.now()).iter().map(|seen| seen.activity).collect()
}

/// Whether each boat is under power, a few seconds from now.
fn are_driven(lake: &mut Lake) -> Vec<bool> {
    let mut driven = vec![false; lake.boats.len()];
    for _ in 0..5 {
        lake.wait(1.0);
        driven.iter_mut().zip(&lake.boats).for_each(|(driven, (boat, _))| *driven |= boat.is_driven());
    }
    driven
}

#[test]
fn a_late_base_gathers_every_reading_once_and_sees_boats_that_it_cannot_hear() {
    let mut lake = with_base(FIRST_SEED);
    lake.tell(3, News::Battery(77));
    lake.wait(60.0);
    let base = lake.base.as_ref().unwrap();
    let distinct: BTreeSet<_> = base.log.iter().map(|new| (new.agent, new.tick)).collect();
    assert_eq!(distinct.len(), base.log.len());
    // Each boat was launched a minute after the last, and listens for three ticks. The latest are still on their way.
    for (id, tick) in (0..4).flat_map(|id| (60 * u64::from(id) + 5..325).map(move |tick| (id, tick))) {
        assert!(distinct.contains(&(id, tick)), "boat {id} at {tick}");
    }
    for seen in base.station.sightings(lake.now()) {
        let truth: Vec2 = lake.boats[seen.id as usize].0.position;
        assert!(
            (seen.position.unwrap() - truth).norm() < 15.0 && seen.seconds_since_heard < 20.0,
            "{seen:?}"
        );
        assert_eq!((seen.is_relayed, seen.battery_percent), (seen.id != 0, (seen.id == 3).then_some(77)));
    }
    assert_eq!(lake.process(0).onboard.peers_heard(), &[1, 2, 3].into());
}

#[test]
fn a_pause_reaches_all_and_is_stored_for_a_restart() {
    let mut lake = with_base(FIRST_SEED + 1);
    instruct(&mut lake, Instruction::Pause);
    lake.wait(5.0);
    assert_eq!(are_driven(&mut lake), [false; 4]);
    let stored = lake.kill(2);
    assert_eq!(stored.as_ref().unwrap().0.directive.instruction, Instruction::Pause);
    lake.start(2, stored);
    instruct(&mut lake, Instruction::Resume);
    lake.wait(10.0);
    assert_eq!(are_driven(&mut lake), [true; 4]);
}

#[test]
fn a_pause_lapses_only_without_the_base() {
    let mut lake = Lake::new(FIRST_SEED, by_default());
    (0..4).for_each(|_| lake.launch(None));
    lake.hold_still();
    lake.start_base();
    instruct(&mut lake, Instruction::Pause);
    lake.wait(310.0);
    assert_eq!((are_driven(&mut lake), activities(&lake)), (vec![false; 4], vec![Activity::Paused; 4]));
    lake.base = None;
    lake.wait(200.0);
    assert_eq!(are_driven(&mut lake), [false; 4]);
    lake.wait(85.0);
    assert_eq!(are_driven(&mut lake), [true; 4]);
}

#[test]
fn a_call_home_from_a_restarted_base_ends_the_mission_there() {
    let mut lake = with_base(FIRST_SEED + 2);
    instruct(&mut lake, Instruction::Pause);
    lake.wait(5.0);
    lake.start_base();
    instruct(&mut lake, Instruction::Home);
    lake.finish();
    assert!(lake.now() < 750.0 && lake.closest > 5.0, "{} s, {} m apart", lake.now(), lake.closest);
    assert!((0..4).all(|id| lake.metres_from_home(id) < 40.0));
    lake.wait(10.0);
    assert!(lake.base.as_ref().unwrap().is_over, "{:?}", activities(&lake));
}
