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
fn a_shift_may_go_by_way_of_another_datum_or_backwards_or_in_steps() {
    for (code, given, by_pyproj) in [
        ("EPSG:4745", [13.0, 51.0], [12.998_343, 50.998_767]),
        ("EPSG:4741", [-7.0, 62.0], [-7.005_594, 62.000_819]),
        ("EPSG:6990", [35.0, 31.5], [35.000_695, 31.500_372]),
        ("EPSG:4131", [108.5, 10.0], [108.495_810, 10.002_119]),
        ("EPSG:4805", [34.6, 44.5], [16.932_277, 44.499_937]),
        ("EPSG:4805", [31.2, 47.5], [13.532_567, 47.499_488]),
        ("EPSG:5132", [127.0, 37.0], [127.000_793, 37.002_862]),
        ("EPSG:4806", [0.5, 42.0], [12.952_333, 42.000_000]),
        ("EPSG:4903", [1.0, 40.0], [-2.687_375, 40.000_000]),
        ("EPSG:9354", [500_000.0, 2_500_000.0], [11.309_932, -66.379_793]),
    ] {
        let mut points = [given.into()];
        code.parse::<Crs>().unwrap().convert(&Crs::LonLat, &mut points).unwrap();
        assert!(metres_between(points[0], by_pyproj.into()) < 2.0, "{code}: {points:?}");
    }
}

#[test]
fn a_datum_that_cannot_be_shifted_is_refused_and_one_with_no_shift_is_named() {
    let folder = folder_with(&[("log.csv", "lon,lat,value\n107.5,37,1\n107.6,37,2\n")]);
    for code in [4120, 4600, 4815] {
        assert_mentions(&refusal(folder.path(), &format!("map log.csv --crs EPSG:{code}")), &["+towgs84"]);
    }
    // Xian 1980 has no shift, and ED50 has none in China. CGCS2000 needs none, and Beijing 1954 has one there.
    let is_doubted = |code: u16| {
        let notes = &summary(folder.path(), &format!("inspect log.csv --crs EPSG:{code}"))["notes"];
        notes.to_string().contains("no shift to WGS 84")
    };
    assert_eq!([4610, 4230, 4490, 4214].map(is_doubted), [true, true, false, false]);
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
