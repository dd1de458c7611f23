//! Sensor logs as they really come.

use crate::{
    assert_at, assert_close, assert_mentions, folder_with, read, rows_of,
    support::{refusal, stdout, summary},
    table,
};

#[test]
fn the_position_is_found_among_other_columns() {
    let log = "\
        DATE        TIME          CH4   WIND_LAT  WIND_LON  GPS_ABS_LAT  GPS_ABS_LONG\n\
        2024-03-01  23:59:59.5    2.0   1.5       3.0       33.50        -86.80\n\
        2024-03-02  00:00:00.5    4.5   1.0       2.0       33.51        -86.81\n\
        2024-03-02  00:00:01.5    9.0   1.0       2.0       0            0\n\
        2024-03-02  00:00:02.5    -9999 1.0       2.0       33.52        -86.82\n";
    let folder = folder_with(&[
        ("log.dat", log),
        ("two.csv", "start_lat,start_lon,end_lat,end_lon,value\n1,2,3,4,5\n"),
        ("swapped.csv", "lat,lon,value\n-120.5,35,1\n"),
        ("rover.csv", "accel_x,accel_y,Easting (m),Northing (m),value\n1,2,3,4,5\n"),
        ("bare.xyz", "1 2 3\n4 5 6\n"),
    ]);
    let found = summary(folder.path(), "inspect log.dat --variable ch4");
    assert_at(&found["max"], [-86.81, 33.51], 0.0);
    assert_eq!(found["missing"], 2);
    assert_close(&found["time"]["last"], found["time"]["first"].as_f64().unwrap() + 1.0, 1e-6);
    assert_mentions(
        &refusal(folder.path(), "map two.csv"),
        &["start_lon,start_lat or end_lon,end_lat", "--columns"],
    );
    assert_mentions(&refusal(folder.path(), "map swapped.csv"), &["line 2", "latitude"]);
    assert_at(&summary(folder.path(), "inspect rover.csv")["max"], [3.0, 4.0], 0.0);
    assert_at(&summary(folder.path(), "inspect bare.xyz")["max"], [4.0, 5.0], 0.0);
}

#[test]
fn rows_without_a_value_are_skipped_and_counted() {
    let folder = folder_with(&[("log.csv", "x,y,value\n0,0,1\n1,0,\n2,2,NaN\n3,,4\n4,4,2\n")]);
    let found = summary(folder.path(), "map log.csv");
    assert_eq!((&found["readings"], &found["skipped"]), (&2.into(), &3.into()));
    assert_mentions(&stdout(folder.path(), "map log.csv"), &["3 skipped"]);
}

#[test]
fn degenerate_logs_give_finite_maps() {
    let logs = [
        "x,y,value\n5,5,1\n5,5,2\n9,1,3\n",
        "x,y,value\n5,5,1\n",
        "x,y,value\n5,5,1\n5,5,2\n",
        "x,y,value\n1,1,7\n2,5,7\n3,2,7\n4,4,7\n6,1,7\n",
        "x,y,t,value\n1,0,1,1\n2,0,2,3\n3,0,3,2\n4,0,4,5\n5,0,5,1\n",
    ];
    for log in logs {
        for settings in ["", "--set sensor.noise_sd=0", "--set sensor.noise_sd=0 --set model.basis=[6,6]"] {
            let folder = folder_with(&[("log.csv", log)]);
            let found = summary(folder.path(), &format!("map log.csv --out out {settings}"));
            assert_close(&found["estimate"]["value"], 4.0, 4.0);
            let map = rows_of(&read(folder.path(), "out/map.csv"), ["mean", "sd"]);
            assert!(
                map.len() > 1000 && map.iter().all(|[mean, sd]| mean.abs() < 30.0 && *sd >= 0.0),
                "{log} {settings}"
            );
        }
    }
}

#[test]
fn the_peak_of_zeros_and_one_spike_is_the_spike() {
    for side in [3, 8, 30] {
        let cell = |index: u32| {
            [f64::from(index % side), f64::from(index / side), f64::from(index == side + 2) * 50.0]
        };
        let folder = folder_with(&[("log.csv", &table("x,y,value", (0..side * side).map(cell)))]);
        let estimate = &summary(folder.path(), "map log.csv")["estimate"];
        assert_at(estimate, [2.0, 1.0], 0.3);
        assert!(estimate["value"].as_f64().unwrap() > 25.0, "{estimate}");
    }
}

#[test]
fn earlier_results_are_not_overwritten() {
    let folder = folder_with(&[("log.csv", "x,y,value\n0,0,1\n4,4,2\n")]);
    stdout(folder.path(), "map log.csv --out out");
    assert_mentions(&refusal(folder.path(), "map log.csv --out out"), &["--force"]);
}
