//! `run --field`, from the file in to the files out.

use std::path::Path;

use peakflock_core::Vec2;
use serde_json::Value;

use crate::{
    assert_at, assert_close, assert_mentions, folder_with, hill, position, read, rows_of,
    support::{refusal, summary},
    table,
};

fn run(folder: &Path, args: &str, ticks: u32) -> Value {
    summary(
        folder,
        &format!(
            "run --in-process --out out --force --set ticks={ticks} --set swarm.agents=4 --field {args}"
        ),
    )
}

fn tracks(folder: &Path) -> Vec<[f64; 2]> {
    rows_of(&read(folder, "out/tracks.csv"), ["x", "y"])
}

fn rectangle([west, south, east, north]: [f64; 4]) -> String {
    let ring = [[west, south], [east, south], [east, north], [west, north], [west, south]];
    format!(
        r#"{{"type": "Feature", "properties": {{}}, "geometry": {{"type": "Polygon", "coordinates": [{ring:?}]}}}}"#
    )
}

#[test]
fn the_truth_comes_back_in_the_files_own_coordinates() {
    let folder = folder_with(&[]);
    for (args, place, tolerance) in [
        ("north-first.nc", [10.1, 60.3], 1e-4),
        ("south-first.nc", [10.1, 60.3], 1e-4),
        ("bands.tif --variable oxygen", [180.045, -17.035], 1e-6),
        ("globe.nc", [355.0, 52.5], 1e-6),
        ("globe.nc --set region.bounds=[-30,40,20,70]", [355.0, 52.5], 3.6),
        ("globe.nc --set region.bounds=[0,45,360,90]", [355.0, 52.5], 3.6),
        ("curved.nc", [20.256, 60.086], 0.015),
        // The hill has moved by the end of the run.
        ("lake.nc --variable chlorophyll --level 2.1", [1450.0, 200.0], 1e-6),
    ] {
        assert_at(&run(folder.path(), args, 8)["truth"], place, tolerance);
    }
}

#[test]
fn agents_go_round_cells_without_data_and_results_are_georeferenced() {
    let folder = folder_with(&[]);
    let found = run(folder.path(), "utm.tif", 150);
    assert_at(&found["estimate"], [500_145.0, 5_199_965.0], 15.0);
    assert!(
        !tracks(folder.path()).iter().any(|[x, y]| *x < 500_100.0 && (5_199_880.1..5_199_919.9).contains(y))
    );

    let mean = summary(folder.path(), "inspect out/mean.tif");
    assert_at(&mean["max"], [500_145.0, 5_199_965.0], 15.0);
    assert_eq!(mean["crs"], "EPSG:32632");
    assert!(mean["missing"].as_u64().unwrap() > 100);
    let peaks: Value = serde_json::from_str(&read(folder.path(), "out/peak.geojson")).unwrap();
    assert_close(&peaks["features"][0]["geometry"]["coordinates"][0], 9.0019, 3e-4);
    assert_close(&peaks["features"][0]["geometry"]["coordinates"][1], 46.9532, 3e-4);
}

#[test]
fn a_projection_without_a_code_is_carried_into_the_results() {
    let folder = folder_with(&[]);
    run(folder.path(), "masked.tif", 2);
    assert_eq!(summary(folder.path(), "inspect out/sd.tif")["crs"], "a custom projection");
}

#[test]
fn a_fence_and_a_no_go_zone_hold_across_the_antimeridian() {
    let (fence, closed) = ([179.95, -17.12, -179.91, -17.01], [-179.98, -17.06, -179.93, -17.0]);
    let folder = folder_with(&[("fence.geojson", &rectangle(fence)), ("closed.geojson", &rectangle(closed))]);
    let zones = "--set region.fence=fence.geojson --set region.no_go=closed.geojson";
    let found = run(folder.path(), &format!("bands.tif --variable oxygen {zones}"), 60);
    let is_free = |[x, y]: [f64; 2]| {
        (179.949..180.091).contains(&x)
            && (-17.121..-17.009).contains(&y)
            && !((180.021..180.069).contains(&x) && y > -17.059)
    };
    assert!(tracks(folder.path()).into_iter().all(is_free));
    assert!(
        is_free(position(&found["truth"]).into()) && is_free(position(&found["estimate"]).into()),
        "{found}"
    );
}

#[test]
fn a_fence_in_degrees_applies_to_a_projected_map() {
    let folder = folder_with(&[
        ("west.geojson", &rectangle([8.99, 46.9, 9.001, 47.0])),
        ("far.geojson", &rectangle([10.0, 40.0, 10.1, 40.1])),
        ("pin.geojson", r#"{"type": "Point", "coordinates": [9, 47]}"#),
    ]);
    assert_at(
        &run(folder.path(), "utm.tif --set region.fence=west.geojson", 3)["truth"],
        [500_075.0, 5_199_965.0],
        1.0,
    );
    assert_mentions(
        &refusal(folder.path(), "run --field utm.tif --set region.fence=far.geojson"),
        &["outside the map"],
    );
    assert_mentions(
        &refusal(folder.path(), "run --field utm.tif --set region.no_go=pin.geojson"),
        &["Point", "polygon"],
    );
}

#[test]
fn a_table_is_a_grid_if_it_fills_one_and_is_interpolated_if_not() {
    let row = |at: Vec2| [at.x, at.y, hill(at, [70.0, 30.0], 20.0)];
    let cells = (0..400).map(|cell| 5.0 * Vec2::new(f64::from(cell % 20), f64::from(cell / 20)));
    let on_land = |at: &Vec2| (20.0..40.0).contains(&at.x) && (20.0..40.0).contains(&at.y);
    let samples: Vec<_> = crate::scatter(&mut peakflock_core::random::stream(1, "samples", &[]), 80)
        .into_iter()
        .map(row)
        .collect();
    let folder = folder_with(&[
        ("grid.csv", &table("x,y,value", cells.filter(|at| !on_land(at)).map(row))),
        ("samples.csv", &table("x,y,value", samples.clone())),
    ]);
    assert_at(&run(folder.path(), "grid.csv", 3)["truth"], [70.0, 30.0], 1e-9);
    assert!(!rows_of(&read(folder.path(), "out/map.csv"), ["x", "y"]).iter().any(|at| on_land(
        &Vec2::from(*at).add_scalar(3.0)
    ) && on_land(
        &Vec2::from(*at)
    )));

    let [x, y, value] = samples.into_iter().max_by(|a, b| a[2].total_cmp(&b[2])).unwrap();
    let truth = &run(folder.path(), "samples.csv", 3)["truth"];
    assert_at(truth, [x, y], 0.3);
    assert_close(&truth["value"], value, 1e-12);
}
