//! An estimator takes back what it had believed, once other readings tell against it.

use peakflock_gp::{Estimator, Grid, ModelSettings, Sample, Stretch, Vec2, Verdict};

fn slope(point: Vec2) -> f64 {
    0.02 * point.x
}

/// One sensor's stretch along a line, which reads `error` too high and began with that jump.
fn pass(sensor: u32, start: u64, from: [f64; 2], step: [f64; 2], count: u64, error: f64) -> Vec<Sample> {
    let sample = |index: u64| {
        let position = Vec2::from(from) + index as f64 * Vec2::from(step);
        let single = Sample::single(start + index, position, slope(position) + error + 1e-4 * index as f64);
        Sample { stretch: Stretch { sensor, start }, rise: if index == 0 { error } else { 0.0 }, ..single }
    };
    (0..count).map(sample).collect()
}

#[test]
fn a_plausible_glitch_is_believed_until_other_tracks_cross_it() {
    let bounds = [0.0, 0.0, 100.0, 100.0].into();
    let mut estimator = Estimator::new(&ModelSettings::default(), bounds, 1e-4);
    let at_glitch = |estimator: &Estimator| {
        let grid = Grid::about(bounds, 11);
        (
            estimator.verdicts(0).next_back().unwrap().0,
            estimator.maps(&grid).mean[grid.nearest(Vec2::new(80.0, 50.0))],
        )
    };
    let lanes = [(1, 20.0), (2, 80.0)].map(|(sensor, y)| pass(sensor, 0, [0.0, y], [2.0, 0.0], 50, 0.0));
    let own = [pass(0, 0, [0.0, 50.0], [2.0, 0.0], 30, 0.0), pass(0, 30, [60.0, 50.0], [2.0, 0.0], 20, 1.0)];
    estimator.observe(50, &[lanes, own].concat().concat());
    let (verdict, mean) = at_glitch(&estimator);
    assert!(verdict == Verdict::Believed && mean > 2.4, "{verdict:?} {mean}");

    let crossings =
        [(1, 70.0), (2, 90.0)].map(|(sensor, x)| pass(sensor, 51, [x, 30.0], [0.0, 2.0], 20, 0.0));
    estimator.observe(71, &crossings.concat());
    let (verdict, mean) = at_glitch(&estimator);
    assert!(verdict == Verdict::Outvoted && (mean - 1.6).abs() < 0.1, "{verdict:?} {mean}");
}
