//! How wrong the swarm's final answer is, by the measure of its goal.

use peakflock_core::{Maps, Peak, Vec2};
use peakflock_goal::{Answer, Field, GoalSettings};
use peakflock_world::World;

/// `maps` are those of the agent that gave the swarm's estimate. With no answer, the loss is 1.
pub fn loss(settings: &GoalSettings, world: &World, maps: Option<&Maps>) -> f64 {
    let score = world.tally().score;
    if settings.kind.is_one_place() {
        return score.map_or(1.0, |score| score.regret);
    }
    let Some(maps) = maps.filter(|maps| maps.grid == world.scoring_grid() && maps.is_whole()) else {
        return 1.0;
    };
    let hot_spots = maps.findings.hot_spots.as_deref().unwrap_or_default();
    let spots = hot_spots.iter().map(|spot| Vec2::new(spot.x, spot.y));
    let mut values = world.true_map(&maps.grid);
    values.extend(spots.clone().map(|spot| world.true_value(spot)));
    let positions: Vec<Vec2> = maps.grid.points().chain(spots).collect();
    let estimate = score.and_then(|score| score.estimate).map_or(Peak::default(), |(_, peak)| peak);
    let answer = Answer { estimate, map: &maps.mean, hot_spots };
    settings
        .goal(maps.grid.bounds)
        .loss(&answer, &Field { grid: maps.grid, positions: &positions, values: &values })
}
