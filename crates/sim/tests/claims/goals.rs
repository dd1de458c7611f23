//! Each goal's answer, on fields where the right one is known.

use std::f64::consts::PI;

use peakflock_core::{Maps, Raster};
use peakflock_goal::{GoalKind, GoalSettings, TOLERANCE};

use super::{
    seek::{bump, raster, simulate},
    *,
};

/// The last record, the final maps and the loss.
fn fly(field: Raster, mut scenario: Scenario, goal: GoalSettings) -> (Record, Maps, f64) {
    scenario.goal = goal;
    let mut simulation = simulate(field, scenario);
    let last = simulation.by_ref().last().unwrap();
    let request = simulation.world().scored_maps();
    let (_, maps) = simulation.maps(&request.agents[..1], &request.grid).remove(0);
    let loss = peakflock_sim::loss(&goal, simulation.world(), Some(&maps));
    (last, maps, loss)
}

fn goal(kind: GoalKind, threshold: Option<f64>) -> GoalSettings {
    GoalSettings { kind, threshold, finest: None }
}

#[test]
fn the_minimum_is_told_in_the_fields_own_sign() {
    let field =
        raster(&[0.0], |point, _| 7.0 + bump(point, [30.0, 70.0], 12.0) - bump(point, [75.0, 40.0], 9.0));
    let (last, maps, loss) = fly(field, scenario(StrategyName::Seek, 100), goal(GoalKind::Minimum, None));
    for lowest in [last.score.truth, last.score.estimate.unwrap().1] {
        assert!(
            (lowest.position() - Vec2::new(75.0, 40.0)).norm() < 2.5 && (lowest.value - 6.0).abs() < 0.1,
            "{lowest:?}"
        );
    }
    let cell = maps.grid.nearest(Vec2::new(75.0, 40.0));
    let [low, high] = maps.interval(cell);
    assert!(loss < 0.05 && 5.8 < low && low < high && high < 6.2, "{loss} {low} {high}");
}

#[test]
fn every_leak_is_listed_once_and_highest_first() {
    let leaks = [([20.0, 75.0], 9.0, 1.0), ([80.0, 20.0], 2.5, 0.7), ([65.0, 80.0], 4.0, 0.5)];
    let harmless = |point| 0.15 * bump(point, [45.0, 35.0], 8.0);
    let field = raster(&[0.0], |point, _| {
        harmless(point)
            + leaks.iter().map(|&(centre, width, height)| height * bump(point, centre, width)).sum::<f64>()
    });
    let (_, maps, loss) = fly(field, scenario(StrategyName::Seek, 250), goal(GoalKind::HotSpots, Some(0.3)));
    let spots: Vec<_> =
        maps.findings.hot_spots.unwrap().into_iter().filter(|spot| spot.probability >= 0.5).collect();
    assert!(spots.len() == leaks.len() && loss == 0.0, "{spots:?} {loss}");
    for (spot, ([x, y], width, height)) in spots.iter().zip(leaks) {
        assert!(
            (spot.x - x).hypot(spot.y - y) < 0.5 * width && (spot.value - height).abs() < 0.15,
            "{spot:?}"
        );
    }
}

#[test]
fn two_blooms_are_outlined_and_their_area_is_in_the_interval() {
    let mut scenario = scenario(StrategyName::Seek, 200);
    scenario.swarm.agents = 3;
    let field = raster(&[0.0], |point, _| bump(point, [60.0, 55.0], 20.0) + bump(point, [15.0, 85.0], 6.0));
    let (_, maps, loss) = fly(field, scenario, goal(GoalKind::Threshold, Some(0.5)));
    let above = maps.findings.above.unwrap();
    // A bump of width w is over a half within w √ln 2 of its centre.
    let area = PI * 2_f64.ln() * (20.0 * 20.0 + 6.0 * 6.0);
    assert!(
        (above.low..=above.high).contains(&(area / 1e4)) && (above.area / area - 1.0).abs() < 0.1,
        "{above:?}"
    );
    assert!(loss < 0.5 * TOLERANCE, "{loss}");
}

#[test]
fn a_mapper_reads_more_where_the_ground_is_rough() {
    let ridges = |point: Vec2| (0.45 * point.x + (0.3 * point.y).sin()).sin() * (0.4 * point.y).cos();
    let field = raster(&[0.0], |point, _| ridges(point) / (1.0 + (0.5 * (50.0 - point.x)).exp()));
    let mut scenario = scenario(StrategyName::Seek, 300);
    scenario.swarm.agents = 3;
    scenario.goal.kind = GoalKind::Map;
    let fly = |seed| simulate(field.clone(), Scenario { seed, ..scenario.clone() });
    let traces: Vec<_> =
        (FIRST_SEED..FIRST_SEED + 3).flat_map(fly).flat_map(|record| record.agents).collect();
    let rough = traces.iter().filter(|trace| trace.pose.position.x > 50.0).count();
    assert!(10 * rough > 6 * traces.len(), "{rough}");
}

#[test]
fn confidence_allows_for_a_source_as_narrow_as_the_goal_says() {
    let confidence = |finest| {
        let field = raster(&[0.0], |point, _| bump(point, [60.0, 55.0], 15.0));
        let goal = GoalSettings { finest: Some(finest), ..GoalSettings::default() };
        fly(field, scenario(StrategyName::Seek, 90), goal).0.score.confidence
    };
    let [fine, coarse] = [0.2, 10.0].map(confidence);
    assert!(fine < 0.8 && coarse > 0.9, "{fine} {coarse}");
}
