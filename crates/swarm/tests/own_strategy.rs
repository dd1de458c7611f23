//! A strategy that the caller brings.

use std::sync::Arc;

use peakflock_core::{Mode, Pose, Region, Sense, Vec2, Zone};
use peakflock_swarm::{Agent, Mission, Situation, Strategy, Target};

#[derive(Clone, Debug)]
struct MakeFor(Vec2);

impl Strategy for MakeFor {
    fn target(&mut self, _: &Situation) -> Target {
        Target::new(self.0, Mode::Explore)
    }
}

#[test]
fn it_outlasts_a_new_fence() {
    let region = Region::open([0.0, 0.0, 100.0, 100.0].into());
    let buoy = Vec2::new(12.5, 87.5);
    let mission = Arc::new(Mission::new(region.clone(), 1, 25.0, 2.0, 0.01));
    let mut agent = Agent::new(mission, 0).with_strategy(Box::new(MakeFor(buoy)));
    let obstacles = vec![Zone::Circle { centre: Vec2::repeat(50.0), radius: 10.0 }].into();
    agent.keep_within(Region { obstacles, ..region });
    agent.sense(&Sense { tick: 0, pose: Pose::at_rest(Vec2::repeat(10.0)), value: Some(0.0) });
    assert_eq!(agent.act([]).report.target, buoy);
}
