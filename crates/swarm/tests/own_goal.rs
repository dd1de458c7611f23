//! A goal that the caller brings.

use std::sync::Arc;

use peakflock_core::{Pose, Region, Sense, Vec2};
use peakflock_goal::{GoalKind, GoalSettings};
use peakflock_swarm::{Agent, Mission};

#[test]
fn it_replaces_the_missions() {
    let mission = Arc::new(Mission::new(Region::open([0.0, 0.0, 100.0, 100.0].into()), 1, 25.0, 2.0, 0.01));
    let lowest =
        GoalSettings { kind: GoalKind::Minimum, ..GoalSettings::default() }.goal(mission.region.bounds);
    let agent = || Agent::new(mission.clone(), 0);
    // Along the track, the field has a crest at 25 and a trough at 75.
    for (mut agent, expected) in [(agent(), 25.0), (agent().with_goal(lowest), 75.0)] {
        let read = |tick: u32| {
            let x = 2.0 * f64::from(tick);
            let value = Some((x * std::f64::consts::TAU / 100.0).sin());
            agent.sense(&Sense { tick: tick.into(), pose: Pose::at_rest(Vec2::new(x, 50.0)), value });
            agent.act([]).report.estimate
        };
        let estimate = (0..50).map(read).collect::<Vec<_>>()[49];
        assert!((estimate.x - expected).abs() < 5.0, "{estimate:?}");
    }
}
