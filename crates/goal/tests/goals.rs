//! The goals on beliefs whose right answers can be worked out by hand.

use peakflock_core::{Grid, HotSpot, Maps, Sites, Vec2};
use peakflock_goal::{Answer, Draws, Field, GoalKind, GoalSettings, Outlook, confidence};

fn grid() -> Grid {
    Grid::about([0.0, 0.0, 100.0, 100.0].into(), 51)
}

fn sites(mean: impl Fn(Vec2) -> f64, sd: impl Fn(Vec2) -> f64) -> Sites {
    let variance = grid().points().map(|point| sd(point).powi(2)).collect();
    Sites::of_maps(&Maps::normal(grid(), grid().points().map(mean).collect(), variance), |_| true)
}

fn bump(point: Vec2, x: f64, width: f64) -> f64 {
    (-((point - Vec2::new(x, 50.0)) / width).norm_squared()).exp()
}

fn settings(kind: GoalKind, threshold: Option<f64>) -> GoalSettings {
    GoalSettings { kind, threshold, finest: None }
}

fn peak_confidence(sites: &Sites) -> f64 {
    let answer = Answer { estimate: sites.peak(sites.best().unwrap()), map: &sites.median, hot_spots: &[] };
    confidence(&*GoalSettings::default().goal(grid().bounds), sites, &answer, &mut Draws::new(sites))
}

#[test]
fn confidence_is_the_chance_that_a_doubtful_rival_stays_low() {
    // The estimate is wrong once the rival is over 1 / 0.9, which for these is 0 and 1 standard deviations out.
    for (rival, sd, expected) in [(1.111, 0.4, 0.5), (0.811, 0.3, 0.84), (0.3, 0.1, 0.99)] {
        let is_rival = |point: Vec2| point == Vec2::new(80.0, 50.0);
        let sites = sites(
            |point| if is_rival(point) { rival } else { bump(point, 20.0, 8.0) },
            |point| if is_rival(point) { sd } else { 0.0 },
        );
        assert!((peak_confidence(&sites) - expected).abs() < 0.1, "{rival}: {}", peak_confidence(&sites));
    }
}

#[test]
fn gaps_leave_room_for_a_source_that_the_model_rules_out() {
    let mut sites = sites(|point| bump(point, 20.0, 8.0), |_| 0.0);
    // Half of all doublings from a width of 1 to one of 100 are under 10, so the odds fall from 1 to a half.
    sites.gap.fill(10.0);
    assert!((peak_confidence(&sites) - 2.0 / 3.0).abs() < 0.01);
    // Among features 5 wide, a source is at most 10 wide, and all are missed.
    sites.length = 5.0;
    assert!((peak_confidence(&sites) - 0.5).abs() < 0.01);
    // Only a tenth of a slope's range is on its highest tenth, so the odds are one to ten.
    sites.median = grid().points().map(|point| point.x).collect();
    assert!((peak_confidence(&sites) - 0.9).abs() < 0.01);
}

#[test]
fn two_tops_are_two_sources_only_with_a_dip_between_them() {
    let goal = settings(GoalKind::HotSpots, Some(0.3)).goal(grid().bounds);
    for (apart, expected) in [(16.0, 1), (30.0, 2)] {
        let sites = sites(|point| bump(point, 30.0, 10.0) + 0.9 * bump(point, 30.0 + apart, 10.0), |_| 0.01);
        let spots = goal.findings(&sites).hot_spots.unwrap();
        assert_eq!(spots.iter().filter(|spot| spot.probability > 0.5).count(), expected, "{spots:?}");
    }
}

#[test]
fn losses_count_what_is_missed_and_what_is_false() {
    let truth = sites(|point| bump(point, 20.0, 6.0) + bump(point, 70.0, 6.0), |_| 0.0);
    let field = Field { grid: grid(), positions: &truth.positions, values: &truth.median };
    let half = sites(|point| bump(point, 20.0, 6.0), |_| 0.0);
    let loss = |settings: GoalSettings, spots: &[f64]| {
        let hot_spots: Vec<_> =
            spots.iter().map(|&x| HotSpot { x, y: 50.0, value: 1.0, probability: 0.9 }).collect();
        let answer = Answer { estimate: half.peak(0), map: &half.median, hot_spots: &hot_spots };
        settings.goal(grid().bounds).loss(&answer, &field)
    };
    let hot_spots = settings(GoalKind::HotSpots, Some(0.5));
    let cases: [&[f64]; 4] = [&[20.0, 70.0], &[20.0], &[20.0, 22.0, 70.0], &[20.0, 45.0]];
    assert_eq!(cases.map(|spots| loss(hot_spots, spots)), [0.0, 0.5, 1.0 / 3.0, 2.0 / 3.0]);
    assert_eq!(loss(settings(GoalKind::Threshold, Some(0.5)), &[]), 1.0 / 3.0);
    assert!((loss(settings(GoalKind::Map, None), &[]) - 0.5).abs() < 0.03);
}

#[test]
fn a_threshold_is_needed_exactly_where_it_is_used() {
    assert!(settings(GoalKind::Threshold, None).check().unwrap_err().to_string().contains("is needed"));
    assert!(settings(GoalKind::Peak, Some(1.0)).check().unwrap_err().to_string().contains("needs goal.kind"));
}

#[test]
fn a_lone_low_reading_draws_a_seeker_of_the_peak_to_the_ground_beside_it() {
    let mut sites = sites(|point| bump(point, 20.0, 8.0), |_| 0.01);
    sites.gap.fill(2.0);
    sites.push(Vec2::new(80.0, 50.0), 0.4, [0.38, 0.42]);
    let outlook = Outlook {
        best: 1.0,
        noise_sd: 0.02,
        widening: 2.0,
        tilt: 0.0,
        unseen: 1.0,
        breadth: 0.0,
        sources: 0.0,
        flank: 1.2,
        doubt: 0.0,
    };
    let mut worth = vec![0.0; sites.median.len()];
    GoalSettings::default().goal(grid().bounds).worth(&sites, outlook, &mut worth);
    let [beside, top] = [[80.0, 52.0], [20.0, 50.0]].map(|place| worth[grid().nearest(place.into())]);
    assert!(beside > top && top > 0.0, "{beside} {top}");
}
