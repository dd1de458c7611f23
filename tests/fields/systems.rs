//! Coordinate systems, against the places that pyproj gave the fixtures.

use peakflock_core::Vec2;
use peakflock_geo::Crs;
use serde_json::Value;

use crate::{
    assert_mentions, folder_with, read,
    support::{refusal, summary},
};

const GRID: &str = "ncols 2\nnrows 2\nxllcorner 500000\nyllcorner 5800000\ncellsize 10\n1 2\n3 4\n";

fn metres_between(a: Vec2, b: Vec2) -> f64 {
    111_200.0 * Vec2::new((a.x - b.x) * a.y.to_radians().cos(), a.y - b.y).norm()
}

#[test]
fn codes_and_both_dialects_of_text_agree_with_pyproj() {
    for line in include_str!("fixtures/points.tsv").lines() {
        let (numbers, text) = line.rsplit_once('\t').unwrap();
        let numbers: Vec<f64> = numbers.split('\t').map(|number| number.parse().unwrap()).collect();
        let crs: Crs = text.parse().unwrap();
        let mut points = [Vec2::new(numbers[0], numbers[1])];
        crs.convert(&Crs::LonLat, &mut points).unwrap();
        assert!(metres_between(points[0], Vec2::new(numbers[2], numbers[3])) < 2.0, "{line}");
        Crs::LonLat.convert(&crs, &mut points).unwrap();
        assert!((points[0] - Vec2::new(numbers[0], numbers[1])).norm() < 0.05, "{line}");
    }
}

#[test]
fn a_datum_with_no_shift_of_its_own_goes_by_way_of_another() {
    for (code, given, by_pyproj) in [
        ("EPSG:4745", [13.0, 51.0], [12.998_343, 50.998_767]),
        ("EPSG:4741", [-7.0, 62.0], [-7.005_594, 62.000_819]),
    ] {
        let mut points = [given.into()];
        code.parse::<Crs>().unwrap().convert(&Crs::LonLat, &mut points).unwrap();
        assert!(metres_between(points[0], by_pyproj.into()) < 2.0, "{code}: {points:?}");
    }
}

#[test]
fn a_peak_is_put_on_earth_and_the_results_keep_the_system() {
    let folder = folder_with(&[]);
    for name in
        ["keys.tif", "datum.tif", "gauss-km.nc", "polar.nc", "rotated.nc", "regridded.nc", "groups.nc"]
    {
        summary(folder.path(), &format!("run --in-process --set ticks=1 --out out --force --field {name}"));
        let peaks: Value = serde_json::from_str(&read(folder.path(), "out/peak.geojson")).unwrap();
        let truth = &peaks["features"][1];
        let place = serde_json::from_value(truth["geometry"]["coordinates"].clone()).unwrap();
        assert!(metres_between(place, Vec2::new(9.3, 52.1)) < 3.0, "{name}: {truth}");

        let written = peakflock_geo::Dataset::open(&folder.path().join("out/mean.tif")).unwrap();
        let mut points = [crate::position(&truth["properties"])];
        written.choose(&Default::default()).unwrap().crs().convert(&Crs::LonLat, &mut points).unwrap();
        assert!(metres_between(points[0], place) < 0.1, "{name}");
    }
}

#[test]
fn files_beside_a_map_give_its_system() {
    let arc_info = "Projection UTM\nZone 12\nDatum NAD83\nUnits METERS\nXshift 0.0\nParameters\n";
    let esri = include_str!("fixtures/points.tsv")
        .split(['\t', '\n'])
        .find(|text| text.starts_with("PROJCS[\"British"));
    let folder = folder_with(&[
        ("esri.asc", GRID),
        ("esri.prj", esri.unwrap()),
        ("old.asc", GRID),
        ("old.prj", arc_info),
    ]);
    for (name, crs) in [("esri.asc", "EPSG:27700"), ("old.asc", "EPSG:26912"), ("sidecars.tif", "EPSG:32632")]
    {
        assert_eq!(summary(folder.path(), &format!("inspect {name}"))["crs"], crs);
    }
    std::fs::remove_file(folder.path().join("sidecars.tif.aux.xml")).unwrap();
    assert_mentions(&refusal(folder.path(), "inspect sidecars.tif"), &["world file"]);
    std::fs::write(folder.path().join("sidecars.tfw"), "10\n0\n0\n-10\n1005\n1995\n").unwrap();
    assert_eq!(
        summary(folder.path(), "inspect sidecars.tif")["bounds"],
        serde_json::json!([1000.0, 1680.0, 1320.0, 2000.0])
    );
}

#[test]
fn an_unknown_system_is_refused_until_one_is_given() {
    let folder =
        folder_with(&[("odd.asc", GRID), ("odd.prj", r#"PROJCS["Harbour grid",PROJECTION["Own"]]"#)]);
    assert_mentions(&refusal(folder.path(), "run --field odd.asc"), &["odd.prj", "Harbour grid", "--crs"]);
    assert_eq!(summary(folder.path(), "inspect odd.asc --crs EPSG:25832")["crs"], "EPSG:25832");
}
