//! A zone that the user drew is kept, or the job does not start.

use std::path::Path;

use peakflock_core::{Bounds, Vec2, Zones};
use peakflock_geo::{Crs, Frame, Limits};
use serde_json::json;

use crate::{
    assert_mentions, folder_with, read, rows_of,
    support::{refusal, summary},
};

/// The top of `utm.tif`.
const TOP: Vec2 = Vec2::new(500_145.0, 5_199_965.0);

/// The corners of a square of 60 m around it, in degrees.
fn square() -> [Vec2; 4] {
    let mut corners =
        [[-30.0, -30.0], [30.0, -30.0], [30.0, 30.0], [-30.0, 30.0]].map(|by| TOP + Vec2::from(by));
    utm().convert(&Crs::LonLat, &mut corners).unwrap();
    corners
}

fn utm() -> Crs {
    "EPSG:32632".parse().unwrap()
}

fn polygons(rings: &[&[[f64; 2]]]) -> String {
    json!({"type": "MultiPolygon", "coordinates": rings.iter().map(|ring| [ring]).collect::<Vec<_>>()})
        .to_string()
}

/// How near to the top and how far from it, by a `norm`, the mapped cells and the tracks come.
fn reaches(folder: &Path, setting: &str, norm: fn(Vec2) -> f64) -> [f64; 2] {
    summary(
        folder,
        &format!("run --in-process --out out --force --field utm.tif --set ticks=30 --set {setting}"),
    );
    let rows =
        ["map", "tracks"].map(|name| rows_of(&read(folder, &format!("out/{name}.csv")), ["x", "y"])).concat();
    let reaches = || rows.iter().map(|&at| norm(Vec2::from(at) - TOP));
    [reaches().fold(f64::MAX, f64::min), reaches().fold(0.0, f64::max)]
}

#[test]
fn a_no_go_zone_is_kept_in_every_format() {
    let ring = square().map(|at| format!("{},{},0", at.x, at.y)).join("\n");
    let kml = format!(
        "<kml xmlns='http://www.opengis.net/kml/2.2'><Placemark><Polygon><outerBoundaryIs><LinearRing>\
         <coordinates>{ring}</coordinates></LinearRing></outerBoundaryIs></Polygon></Placemark></kml>"
    );
    let zones = [json!({"inclusion": false, "polygon": square().map(|at| at.yx())})];
    let plan = json!({"fileType": "Plan", "geoFence": {"polygons": zones}}).to_string();
    let folder = folder_with(&[
        ("zone.kml", &kml),
        ("zone.plan", &plan),
        ("zone.json", &polygons(&[&square().map(Into::into)])),
    ]);
    let settings = ["json", "kml", "plan", "shp", "zip"].map(|ending| format!("region.no_go=zone.{ending}"));
    for setting in settings.iter().map(String::as_str).chain(["region.fence=zone.plan"]) {
        let [nearest, _] = reaches(folder.path(), setting, |by| by.amax());
        assert!((29.5..33.0).contains(&nearest), "{setting}: {nearest}");
    }
}

#[test]
fn a_plan_has_circles_to_stay_in_and_out_of() {
    let centre = square().iter().sum::<Vec2>().yx() / 4.0;
    let circles = [(true, 30), (false, 10)].map(
        |(inclusion, radius)| json!({"inclusion": inclusion, "circle": {"center": centre, "radius": radius}}),
    );
    let folder = folder_with(&[(
        "lake.plan",
        &json!({"fileType": "Plan", "geoFence": {"circles": circles}}).to_string(),
    )]);
    for key in ["fence", "no_go"] {
        let [nearest, furthest] = reaches(folder.path(), &format!("region.{key}=lake.plan"), |by| by.norm());
        assert!((9.99..11.0).contains(&nearest) && (29.0..30.0).contains(&furthest), "{nearest}, {furthest}");
    }
}

fn fence(text: &str, crs: Option<&Crs>) -> (Zones, Frame) {
    let folder = folder_with(&[("fence.json", text)]);
    let limits = Limits::open(Some(&folder.path().join("fence.json")), None, crs).unwrap();
    let frame = limits.frame().unwrap();
    (limits.fence(&frame).unwrap().into(), frame)
}

#[test]
fn a_fence_is_the_union_of_its_polygons() {
    for area in [[1000.0, 1000.0, 1100.0, 1100.0], [10.0, 60.0, 10.01, 60.01], [10.0, 60.0, 11.0, 61.0]]
        .map(Bounds::from)
    {
        let at = |share: [f64; 2]| area.at(share.into());
        // Two of the triangles meet in the middle of the third's long edge.
        let fork = [1.0 / 3.0, 2.0 / 3.0];
        let triangles = [
            [[0.0, 0.0], [1.0, 0.0], [0.0, 1.0]],
            [[1.0, 0.0], [1.0, 1.0], fork],
            [fork, [1.0, 1.0], [0.0, 1.0]],
        ];
        let [a, b, c] = triangles.map(|corners| corners.map(|corner| at(corner).into()));
        let (zones, frame) = fence(&polygons(&[&a, &b, &c]), None);
        let holds = |to| zones.holds_path(frame.to_local(at([0.1, 0.1])), frame.to_local(at(to)));
        assert_eq!([[0.9, 0.5], [0.3, 0.9], [1.001, 0.5]].map(holds), [true, true, false]);
    }
}

#[test]
fn a_fence_alone_is_put_where_a_receiver_sees_it() {
    let ring = [[-1.0, 52.0], [-0.99, 52.0], [-1.0, 52.01]];
    let text =
        json!({"type": "Polygon", "coordinates": [ring], "crs": {"properties": {"name": "EPSG:4277"}}});
    let (zones, frame) = fence(&text.to_string(), None);
    assert_eq!(*frame.crs(), Crs::LonLat);
    // On WGS 84 that corner is about 110 m further west and 50 m further north.
    assert_eq!(
        [[-1.001, 52.001], [-0.999, 52.0002]].map(|at| zones.contains(frame.to_local(at.into()))),
        [true, false]
    );

    let folder = folder_with(&[]);
    let found = summary(
        folder.path(),
        "run --in-process --set ticks=1 --set region.fence=zone.shp --set region.geographic=true",
    );
    crate::assert_at(&found["truth"], (square().iter().sum::<Vec2>() / 4.0).into(), 5e-4);
}

#[test]
fn an_edge_is_straight_in_its_own_system() {
    let (zones, _) =
        fence(&polygons(&[&[[8.0, 60.0], [10.0, 60.0], [10.0, 61.0], [8.0, 61.0]]]), Some(&utm()));
    // A metre to each side of the parallel. A chord between its ends passes 400 m north of these.
    let mut points = [60.00001, 59.99999].map(|latitude| Vec2::new(9.0, latitude));
    Crs::LonLat.convert(&utm(), &mut points).unwrap();
    assert_eq!(points.map(|point| zones.contains(point)), [true, false]);
}

#[test]
fn a_zone_that_cannot_be_kept_stops_the_job() {
    let folder = folder_with(&[
        ("zone.json", &polygons(&[&square().map(Into::into)])),
        ("swapped.json", &polygons(&[&square().map(|at| at.yx().into())])),
        ("zone.kml", "<kml><Polygon><coordinates>9,47 9.1,47 9,47.1</coordinates></Polygon></kml>"),
        ("bow.json", &polygons(&[&[[100.0, 100.0], [300.0, 300.0], [300.0, 100.0], [100.0, 300.0]]])),
        (
            "pinched.json",
            &polygons(&[&[
                [0.0, 100.0],
                [1.0, 101.0],
                [3.0, 103.0],
                [3.0, 99.0],
                [1.0, 101.0],
                [0.0, 102.0],
            ]]),
        ),
        ("log.csv", "x,y,value\n500100,5199900,1\n500200,5200000,2\n"),
    ]);
    for (args, cause) in [
        ("run --set region.no_go=zone.json", "region.geographic"),
        ("run --set region.no_go=zone.json --set region.bounds=[5000,5000,6000,6000]", "no bearing"),
        ("run --set region.no_go=zone.json --field utm.tif --crs none", "--crs"),
        ("map log.csv --set region.no_go=zone.json", "--crs"),
        ("map log.csv --set region.fence=zone.json", "--crs"),
        ("map log.csv --set region.no_go=zone.kml", "--crs"),
        ("run --set region.no_go=swapped.json --field utm.tif", "x comes first"),
        ("vehicle --id 0 --field datum.tif --set vehicle.speed=1 -- true", "WGS 84"),
        ("run --set region.fence=bow.json", "crosses itself at (200, 200)"),
        ("run --set region.fence=pinched.json", "crosses itself"),
    ] {
        assert_mentions(&refusal(folder.path(), args), &[cause]);
    }
}
