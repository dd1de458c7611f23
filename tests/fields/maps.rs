//! `map` with nothing set, against fields whose truth is known.

use std::path::Path;

use peakflock_core::{Vec2, random::stream};
use serde_json::Value;

use crate::{
    assert_at, assert_close, folder_with, hill, normal, position, read, rows_of, scatter,
    support::{stdout, summary},
    table,
};

fn hills(point: Vec2) -> f64 {
    hill(point, [70.0, 30.0], 12.0) + 0.7 * hill(point, [25.0, 60.0], 15.0)
        - 0.5 * hill(point, [65.0, 80.0], 10.0)
}

/// The summary, and the error and the coverage of the 95% intervals at 500 fresh places.
fn judge(log: &str, truth: impl Fn(Vec2) -> f64) -> (Value, f64, f64) {
    let points = scatter(&mut stream(1, "points", &[]), 500);
    let folder =
        folder_with(&[("log.csv", log), ("at.csv", &table("x,y", points.iter().map(|at| [at.x, at.y])))]);
    let answers = rows_of(&stdout(folder.path(), "map log.csv --at at.csv --out out"), ["mean", "variance"]);
    let errors =
        || answers.iter().zip(&points).map(|([mean, variance], &at)| ((mean - truth(at)).powi(2), variance));
    let rmse = (errors().map(|(squared, _)| squared).sum::<f64>() / 500.0).sqrt();
    let covered = errors().filter(|(squared, variance)| *squared <= 3.84 * *variance).count();
    (serde_json::from_str(&read(folder.path(), "out/summary.json")).unwrap(), rmse, covered as f64 / 500.0)
}

fn log_of(count: usize, mut value: impl FnMut(Vec2, f64) -> f64) -> Vec<[f64; 3]> {
    let mut random = stream(7, "log", &[]);
    scatter(&mut random, count).into_iter().map(|at| [at.x, at.y, value(at, normal(&mut random))]).collect()
}

#[test]
fn noise_is_learnt_and_intervals_cover_the_truth() {
    for (count, most_error) in [(250, 0.04), (4000, 0.012), (60_000, 0.004)] {
        let (found, rmse, coverage) =
            judge(&table("x,y,value", log_of(count, |at, noise| hills(at) + 0.05 * noise)), hills);
        assert!(rmse < most_error && (0.9..0.995).contains(&coverage), "{count}: {rmse} {coverage}");
        assert_at(&found["estimate"], [70.0, 30.0], 2.0);
        assert_close(&found["cross_validation"]["rmse"], rmse.hypot(0.05), 0.008);
        assert_close(&found["cross_validation"]["coverage"], 0.95, 0.03);
    }
}

#[test]
fn a_skewed_field_is_mapped_in_logarithms() {
    let truth = |at| (5.0 * hills(at)).exp();
    let (found, _, coverage) =
        judge(&table("x,y,value", log_of(600, |at, noise| truth(at) * (0.1 * noise).exp())), truth);
    assert!(found["model"]["log_floor"].is_number() && coverage > 0.9, "{found} {coverage}");
    assert_at(&found["estimate"], [70.0, 30.0], 2.0);
    assert_close(&found["estimate"]["value"], 148.0, 25.0);
}

#[test]
fn a_lone_plume_stays_positive_and_near_its_readings() {
    let top = log_of(1, |_, _| 0.0)[0];
    let plume = |at| 500.0 * hill(at, [top[0], top[1]], 7.0);
    let log = log_of(200, |at, noise| (10.0 * plume(at) * (0.1 * noise).exp()).round() / 10.0);
    let folder = folder_with(&[("log.csv", &table("x,y,value", log))]);
    assert_close(&summary(folder.path(), "map log.csv --out out")["estimate"]["value"], 525.0, 125.0);
    let cells = rows_of(&read(folder.path(), "out/map.csv"), ["low", "mean", "high"]);
    assert!(cells.iter().all(|&[low, mean, high]| 0.0 <= low && low <= mean && mean <= high));
}

#[test]
fn new_readings_fall_in_their_intervals_on_any_scale() {
    for skew in [|value| value, |value: f64| (4.0 * value).exp()] {
        let rows = log_of(2400, |at, noise| skew(hills(at) + 0.1 * noise));
        let (known, fresh) = rows.split_at(400);
        let [known_log, fresh_log] = [known, fresh].map(|rows| table("x,y,value", rows.to_vec()));
        let folder = folder_with(&[("log.csv", &known_log), ("at.csv", &fresh_log)]);
        let printed = stdout(folder.path(), "map log.csv --at at.csv");
        let intervals = rows_of(&printed, ["reading_low", "reading_high"]);
        let inside = intervals.iter().zip(fresh).filter(|([low, high], row)| (low..=high).contains(&&row[2]));
        assert!((1840..1970).contains(&inside.clone().count()), "{} of 2000", inside.count());
    }
}

#[test]
fn a_stuck_sensor_gives_a_flat_map_with_no_error() {
    let log = table("x,y,value", (0..400).map(|row| [f64::from(row), 0.0, 3.0]));
    let (found, rmse, _) = judge(&log, |_| 3.0);
    assert!(rmse == 0.0 && found["cross_validation"]["rmse"] == 0.0, "{found}");
}

#[test]
fn a_changing_field_is_mapped_as_it_ends() {
    let moving = |at, time: f64| hill(at, [20.0 + 0.6 * time, 50.0], 15.0);
    let timed = |field: &dyn Fn(Vec2, f64) -> f64| {
        let rows = log_of(2000, |_, noise| noise).into_iter().zip(0..).map(|([x, y, noise], row)| {
            let time = f64::from(row / 20);
            [x, y, time, field(Vec2::new(x, y), time) + 0.03 * noise]
        });
        table("x,y,t,value", rows)
    };
    let (found, rmse, coverage) = judge(&timed(&moving), |at| moving(at, 99.0));
    assert!(rmse < 0.03 && coverage > 0.88, "{rmse} {coverage}");
    assert_at(&found["estimate"], [79.4, 50.0], 5.0);
    assert!(judge(&timed(&|at, _| hills(at)), hills).0["model"]["time_scale"].is_null());
}

#[test]
fn neither_a_passing_plume_nor_a_lagging_sensor_is_taken_for_change() {
    let mut random = stream(3, "drive", &[]);
    let mut drift = 0.0;
    let drive = (0..1200).map(|step| {
        let time = f64::from(step);
        let at = Vec2::new(50.0 + 45.0 * (time / 37.0).sin(), 50.0 + 45.0 * (time / 53.0).cos());
        drift = 0.9 * drift + 0.01 * normal(&mut random);
        [at.x, at.y, time, 2.0 + drift + 3.0 * (-((time - 400.0) / 3.0).powi(2)).exp()]
    });
    let rows: Vec<_> = drive.collect();
    let (found, ..) = judge(&table("x,y,t,value", rows.clone()), |_| 2.0);
    assert_at(&found["estimate"], [rows[400][0], rows[400][1]], 2.0);

    let lagging = rows.iter().scan(0.0, |shown, &[x, y, time, _]| {
        *shown += 0.3 * (hills(Vec2::new(x, y)) - *shown);
        Some([x, y, time, *shown + 0.02 * normal(&mut random)])
    });
    assert!(judge(&table("x,y,t,value", lagging), hills).0["model"]["time_scale"].is_null());
}

#[test]
fn units_and_offsets_change_nothing() {
    for skew in [|value| value, |value: f64| (4.0 * value).exp()] {
        let log = log_of(800, |at, noise| skew(hills(at) + 0.05 * noise));
        let moved = log.iter().map(|[x, y, value]| [5e5 + 30.0 * x, 5e6 + 30.0 * y, 273.0 + 1e-3 * value]);
        let folder = folder_with(&[
            ("a.csv", &table("x,y,value", log.clone())),
            ("b.csv", &table("x,y,value", moved)),
        ]);
        let [plain, moved] = ["a", "b"].map(|name| {
            stdout(folder.path(), &format!("map {name}.csv --out {name}"));
            rows_of(&read(folder.path(), &format!("{name}/map.csv")), ["mean", "sd"])
        });
        assert_eq!(plain.len(), moved.len());
        for (plain, moved) in plain.iter().zip(moved) {
            assert!((plain[0] - (moved[0] - 273.0) * 1e3).abs() + (plain[1] - moved[1] * 1e3).abs() < 1e-5);
        }
    }
}

/// Maps a hill that is round on the ground, 200 m north-east of `origin`.
fn map_round_hill(folder: &Path, origin: [f64; 2]) -> (Value, Vec2) {
    let degrees = |metres: Vec2| {
        let latitude = origin[1] + metres.y / 111_400.0;
        let longitude = origin[0] + metres.x / (111_600.0 * latitude.to_radians().cos());
        Vec2::new(if longitude > 180.0 { longitude - 360.0 } else { longitude }, latitude)
    };
    let rows = log_of(500, |at, noise| hill(at, [50.0, 50.0], 20.0) + 0.01 * noise).into_iter().map(
        |[x, y, value]| {
            let at = degrees(4.0 * Vec2::new(x, y));
            [at.y, at.x, value]
        },
    );
    std::fs::write(folder.join("log.csv"), table("Latitude,Longitude,ppm", rows)).unwrap();
    (summary(folder, "map log.csv --out out --force"), degrees(Vec2::repeat(200.0)))
}

#[test]
fn a_round_peak_is_round_in_metres_anywhere() {
    let folder = folder_with(&[]);
    for origin in [[10.0, 60.0], [179.998, -60.0], [-40.0, 89.9]] {
        let (found, top) = map_round_hill(folder.path(), origin);
        let miss = position(&found["estimate"]) - top;
        assert!(miss.y.hypot(miss.x * top.y.to_radians().cos()) * 111_400.0 < 5.0, "{found}");
        let [along, across] = [0, 1].map(|axis| found["model"]["length_scales"][axis].as_f64().unwrap());
        assert!(along == across && (50.0..120.0).contains(&along), "{found}");

        let raster = summary(folder.path(), "inspect out/mean.tif");
        let miss = position(&raster["max"]) - top;
        assert!(miss.y.hypot((miss.x % 360.0) * top.y.to_radians().cos()) * 111_400.0 < 8.0, "{raster}");
    }
}

#[test]
fn the_peak_keeps_out_of_a_no_go_zone() {
    let zone = r#"{"type": "Polygon", "coordinates": [[[50, 10], [90, 10], [90, 50], [50, 50], [50, 10]]]}"#;
    let folder =
        folder_with(&[("log.csv", &table("x,y,value", log_of(400, |at, _| hills(at)))), ("zone.json", zone)]);
    let found = summary(folder.path(), "map log.csv --set region.no_go=zone.json --out out");
    assert_at(&found["estimate"], [25.0, 60.0], 0.5);
    let cells = rows_of(&read(folder.path(), "out/map.csv"), ["x", "y"]);
    assert!(!cells.iter().any(|[x, y]| (51.0..89.0).contains(x) && (11.0..49.0).contains(y)));
}
