//! `map` answers each goal, on a field whose answers are known in closed form.

use std::f64::consts::PI;

use peakflock_core::{Vec2, random::stream};
use tempfile::TempDir;

use crate::{
    assert_at, assert_close, assert_mentions, folder_with, hill, normal, read, rows_of, scatter,
    support::{stdout, summary},
    table,
};

/// Two sources of 10 and 6 and a hollow of 4, on a level of 20.
fn surveyed() -> TempDir {
    let field = |at: Vec2| {
        20.0 + 10.0 * hill(at, [25.0, 30.0], 9.0) + 6.0 * hill(at, [75.0, 70.0], 7.0)
            - 4.0 * hill(at, [75.0, 20.0], 10.0)
    };
    let random = &mut stream(4, "questions", &[]);
    let rows = scatter(random, 1500).into_iter().map(|at| [at.x, at.y, field(at) + 0.1 * normal(random)]);
    folder_with(&[("log.csv", &table("x,y,value", rows))])
}

#[test]
fn the_minimum_is_given_in_the_fields_own_sign() {
    let folder = surveyed();
    let found = summary(folder.path(), "map log.csv --set goal.kind=minimum");
    assert_at(&found["estimate"], [75.0, 20.0], 2.0);
    assert_close(&found["estimate"]["value"], 16.0, 0.2);
    assert_mentions(&stdout(folder.path(), "map log.csv --set goal.kind=minimum"), &["Lowest reading"]);
}

#[test]
fn each_source_over_the_level_is_a_hot_spot() {
    let found = summary(surveyed().path(), "map log.csv --set goal.kind=hot-spots --set goal.threshold=23");
    let spots = found["hot_spots"].as_array().unwrap();
    assert_eq!(spots.len(), 2, "{found}");
    for (spot, (top, height)) in spots.iter().zip([([25.0, 30.0], 30.0), ([75.0, 70.0], 26.0)]) {
        assert_at(spot, top, 1.5);
        assert_close(&spot["value"], height, 0.4);
        assert_close(&spot["probability"], 1.0, 0.05);
    }
}

#[test]
fn hot_spots_on_a_high_level_are_told_with_digits_that_set_them_apart() {
    let field = |at: Vec2| 101_300.0 + 10.0 * hill(at, [25.0, 30.0], 9.0) + 6.0 * hill(at, [75.0, 70.0], 7.0);
    let rows = scatter(&mut stream(4, "questions", &[]), 1500).into_iter().map(|at| [at.x, at.y, field(at)]);
    let folder = folder_with(&[("log.csv", &table("x,y,value", rows))]);
    let words = stdout(folder.path(), "map log.csv --set goal.kind=hot-spots --set goal.threshold=101303");
    let before_places = words.split(" at (").take(2).map(|before| before.rsplit(' ').next().unwrap());
    let heights = before_places.map(|height| height.parse::<f64>().unwrap().round());
    assert!(heights.eq([101_310.0, 101_306.0]), "{words}");
}

#[test]
fn the_area_over_a_threshold_is_that_of_two_discs() {
    let folder = surveyed();
    let found =
        summary(folder.path(), "map log.csv --set goal.kind=threshold --set goal.threshold=23 --out out");
    let area = PI * (81.0 * (10.0_f64 / 3.0).ln() + 49.0 * 2_f64.ln());
    assert_close(&found["above"]["area"], area, 0.04 * area);
    assert_close(&found["above"]["share"], area / 1e4, 0.002);
    for [low, high, chance] in rows_of(&read(folder.path(), "out/map.csv"), ["low", "high", "p_above"]) {
        assert!((low <= 23.0 || chance > 0.97) && (high >= 23.0 || chance < 0.03), "{low} {high} {chance}");
    }
}
