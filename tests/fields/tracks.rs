//! `map` of boats' tracks: sensors that lag or disagree, and the ground between lanes.

use std::f64::consts::TAU;

use peakflock_core::{Vec2, mean_and_sd, random::stream};
use rand::RngExt;
use serde_json::Value;

use crate::{
    assert_at, assert_close, assert_mentions, folder_with, hill, normal, read, rows_of,
    support::{refusal, stdout, summary},
    table,
};

const TOP: [f64; 2] = [68.0, 57.0];

fn bloom(at: Vec2) -> f64 {
    5.0 + 25.0 * hill(at, TOP, 17.0)
}

/// Rows of x, y, t and value along twelve lanes that are sailed to and fro, with a reading every 2 s.
fn lanes(along: usize, field: impl Fn(Vec2) -> f64) -> Vec<[f64; 4]> {
    let row = |row: usize| {
        let lane = row / along;
        let share = (row % along) as f64 / (along - 1) as f64;
        let at =
            100.0 * Vec2::new(if lane.is_multiple_of(2) { share } else { 1.0 - share }, lane as f64 / 11.0);
        [at.x, at.y, 2.0 * row as f64, field(at)]
    };
    (0..12 * along).map(row).collect()
}

/// The rows as a sensor with this lag and noise gives them.
fn sensed(mut rows: Vec<[f64; 4]>, lag: f64, noise_sd: f64) -> Vec<[f64; 4]> {
    let mut random = stream(5, "sensed", &[]);
    let mut shown = rows[0][3];
    for [.., value] in &mut rows {
        shown = *value + (shown - *value) * (-2.0 / lag).exp();
        *value = shown + noise_sd * normal(&mut random);
    }
    rows
}

/// The summary, the map's error, and the share of the field that is inside its intervals.
fn judge(files: &[(&str, &str)], arguments: &str, truth: impl Fn(Vec2) -> f64) -> (Value, f64, f64) {
    let folder = folder_with(files);
    let found = summary(folder.path(), &format!("map {arguments} --out out"));
    let cells = rows_of(&read(folder.path(), "out/map.csv"), ["x", "y", "mean", "low", "high"]);
    let mut squares = 0.0;
    let mut inside = 0.0;
    for &[x, y, mean, low, high] in &cells {
        let real = truth(Vec2::new(x, y));
        squares += (mean - real).powi(2);
        inside += f64::from((low..=high).contains(&real));
    }
    (found, (squares / cells.len() as f64).sqrt(), inside / cells.len() as f64)
}

#[test]
fn a_lag_is_undone_whether_or_not_it_is_stated() {
    for (along, lag) in [(60, 9.0), (400, 50.0)] {
        let log = table("x,y,t,value", sensed(lanes(along, bloom), lag, 0.2));
        for stated in [String::new(), format!("--set sensor.lag={lag}")] {
            let (found, rmse, coverage) = judge(&[("log.csv", &log)], &format!("log.csv {stated}"), bloom);
            assert_close(&found["model"]["lag"], lag, 0.2 * lag);
            assert_at(&found["estimate"], TOP, 3.0);
            assert_close(&found["estimate"]["value"], 30.0, 1.5);
            assert!(rmse < 0.4 && coverage > 0.9, "{lag} {stated}: {rmse} {coverage}");
        }
        let (_, unmended, _) = judge(&[("log.csv", &log)], "log.csv --set sensor.lag=0", bloom);
        assert!(unmended > 1.0, "{unmended}");
    }
}

#[test]
fn offsets_are_taken_off_by_a_column_or_by_log() {
    let rows = sensed(lanes(60, bloom), 0.0, 0.3);
    let log = |header: &str, offset: f64, boats: &[usize], with_name: bool| {
        let own = rows.iter().enumerate().filter(|(row, _)| boats.contains(&(row / 60 % 2)));
        own.fold(format!("{header}\n"), |text, (row, [x, y, t, value])| {
            let (name, sign) = [(",Ada", -1.0), (",Bo", 1.0)][row / 60 % 2];
            text + &format!("{x},{y},{t},{}{}\n", value + sign * offset, if with_name { name } else { "" })
        })
    };
    let files = [
        ("both.csv", &*log("x,y,t,chl,Vehicle", 2.0, &[0, 1], true)),
        ("alike.csv", &log("x,y,t,chl,sensor", 0.0, &[0, 1], true)),
        ("a.csv", &log("x,y,t,chl", 2.0, &[0], false)),
        ("b.csv", &log("x,y,t,chl", 2.0, &[1], false)),
        ("other.csv", &log("x,y,t,oxygen", 2.0, &[1], false)),
    ];
    for (logs, names) in [("both.csv", ["Ada", "Bo"]), ("a.csv b.csv", ["a.csv", "b.csv"])] {
        let (found, rmse, coverage) = judge(&files, logs, bloom);
        assert_eq!(found["sensors"], Value::from(&names[..]));
        assert_eq!(found["readings"], 720);
        assert_close(&found["model"]["offsets"][0], -2.0, 0.15);
        assert_close(&found["model"]["offsets"][1], 2.0, 0.15);
        assert_close(&found["estimate"]["value"], 30.0, 1.0);
        assert!(rmse < 0.25 && coverage > 0.9, "{logs}: {rmse} {coverage}");
    }
    let (alike, ..) = judge(&files, "alike.csv", bloom);
    assert!(alike["model"]["offsets"][0].is_null() && alike["model"]["lag"] == 0.0, "{alike}");
    let folder = folder_with(&files);
    assert_mentions(&stdout(folder.path(), "map both.csv"), &["offsets of", "(Ada)", "root mean square"]);
    assert_mentions(&refusal(folder.path(), "map a.csv other.csv"), &["other.csv", "oxygen", "chl"]);
}

/// A sum of waves from 100 to 3 long, as rough as a sea bed.
fn rough_bed() -> impl Fn(Vec2) -> f64 {
    let mut random = stream(2, "bed", &[]);
    let mut wave = |index: i32| {
        let length = 100.0 * 0.971_f64.powi(index);
        let (sin, cos) = (TAU * random.random::<f64>()).sin_cos();
        (Vec2::new(cos, sin) * TAU / length, TAU * random.random::<f64>(), (length / 100.0).powf(0.8))
    };
    let waves: Vec<_> = (0..120).map(&mut wave).collect();
    move |at| waves.iter().map(|(wave, phase, height)| height * (wave.dot(&at) + phase).cos()).sum()
}

#[test]
fn the_stated_error_is_that_between_the_lanes() {
    let bed = rough_bed();
    let log = table("x,y,t,value", sensed(lanes(500, &bed), 0.0, 0.01));
    let (found, rmse, coverage) = judge(&[("log.csv", &log)], "log.csv", &bed);
    assert_close(&found["cross_validation"]["rmse"], rmse, 0.3 * rmse);
    assert!(rmse > 0.2 && coverage > 0.9, "{rmse} {coverage}");
}

#[test]
fn a_map_has_no_seams_in_unread_water() {
    let bed = rough_bed();
    let shore = lanes(500, &bed).into_iter().filter(|[x, y, ..]| (x - 50.0).hypot(y - 50.0) > 35.0);
    let transect = (0..=4000).map(|step| [30.0 + 0.01 * f64::from(step), 35.0 + 0.007 * f64::from(step)]);
    let folder =
        folder_with(&[("log.csv", &table("x,y,t,value", shore)), ("at.csv", &table("x,y", transect))]);
    let answers = rows_of(&stdout(folder.path(), "map log.csv --at at.csv"), ["mean", "high"]);
    for column in 0..2 {
        let steps = answers.windows(2).map(|pair| (pair[1][column] - pair[0][column]).abs());
        let [usual, _] = mean_and_sd(steps.clone());
        let largest = steps.fold(0.0, f64::max);
        assert!(largest < 10.0 * usual, "a step of {largest} among steps of {usual}");
    }
}

#[test]
fn a_wild_sounding_raises_no_island() {
    let depth = |at: Vec2| -10.0 - 0.4 * at.x * at.x * (1.0 - hill(at, [60.0, 40.0], 20.0) / 2.0);
    let mut rows = sensed(lanes(300, depth), 0.0, 0.2);
    rows[1520][3] = -3500.0;
    let shallowest = rows.iter().map(|row| row[3]).fold(f64::MIN, f64::max);
    let folder = folder_with(&[("log.csv", &table("x,y,t,value", rows))]);
    assert_close(&summary(folder.path(), "map log.csv --out out")["estimate"]["value"], shallowest, 40.0);
    let cells = rows_of(&read(folder.path(), "out/map.csv"), ["mean"]);
    assert!(cells.iter().all(|&[mean]| mean < shallowest + 5.0));
}
