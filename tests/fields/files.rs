//! What `inspect` makes of maps.

use std::fs;

use crate::{
    assert_at, assert_close, assert_mentions, folder_with,
    support::{refusal, stdout, summary},
};

const CELLS: &str = "1 9 2\n3 4 -9999\n";

#[test]
fn each_format_gives_its_highest_cell() {
    let folder = folder_with(&[]);
    for (args, place, value) in [
        ("utm.tif", [500_145.0, 5_199_965.0], 15.0),
        ("masked.tif", [500_145.0, 5_199_965.0], 15.0),
        ("bands.tif --variable oxygen", [180.045, -17.035], 115.0),
        ("bands.tif --variable 1", [179.925, -17.025], 15.0),
        ("north-first.nc", [10.1, 60.3], 9.0),
        ("south-first.nc", [10.1, 60.3], 9.0),
        ("lake.nc --variable chlorophyll", [1100.0, 200.0], 16.0),
        ("lake.nc --variable Chlorophyll --level 0.5", [1100.0, 200.0], 15.0),
        ("globe.nc", [355.0, 52.5], 15.0),
        ("curved.nc", [20.256, 60.086], 15.0),
    ] {
        let max = &summary(folder.path(), &format!("inspect {args}"))["max"];
        assert_at(max, place, 1e-5);
        assert_close(&max["value"], value, 1e-3);
    }
}

#[test]
fn no_data_and_single_precision_axes_are_recognised() {
    let folder = folder_with(&[]);
    let utm = summary(folder.path(), "inspect utm.tif");
    assert_eq!((&utm["missing"], &utm["crs"]), (&40.into(), &"EPSG:32632".into()));
    assert_eq!(summary(folder.path(), "inspect north-first.nc")["regular"], true);
}

#[test]
fn cells_are_masked_as_gdal_and_netcdf_mask_them() {
    let folder = folder_with(&[]);
    for name in ["sparse.tif", "sidecars.tif", "mask-file.tif", "alpha.tif", "unwritten.nc"] {
        let found = summary(folder.path(), &format!("inspect {name}"));
        assert_eq!(found["missing"], 512, "{name}");
        assert_close(&found["min"]["value"], 5.0, 1e-6);
        assert_close(&found["max"]["value"], 15.0, 1e-6);
    }
}

#[test]
fn a_flag_without_effect_is_refused() {
    let folder = folder_with(&[("log.csv", "lon,lat,value\n9,52,1\n9.1,52,2\n")]);
    for (args, flag) in [
        ("inspect utm.tif --level 2", "--level"),
        ("run --field globe.nc --level 2", "--level"),
        ("inspect globe.nc --columns lon,lat", "--columns"),
        ("map log.csv --level 2", "--level"),
        ("map log.csv --crs EPSG:32632", "--crs"),
        ("run --level 2", "--level"),
        ("run --crs EPSG:32632", "--crs"),
    ] {
        assert_mentions(&refusal(folder.path(), args), &[flag]);
    }
}

#[test]
fn a_grid_is_in_one_place_by_its_corner_or_its_centre() {
    let folder = folder_with(&[
        ("corner.asc", &format!("ncols 3\nnrows 2\nxllcorner 100\nyllcorner 200\ncellsize 10\n{CELLS}")),
        (
            "centre.txt",
            &format!("NCOLS 3\r\nNROWS 2\r\nXLLCENTER 105\r\nYLLCENTER 205\r\nCELLSIZE 10,0\r\n{CELLS}"),
        ),
    ]);
    let corner = summary(folder.path(), "inspect corner.asc");
    assert_at(&corner["max"], [115.0, 215.0], 0.0);
    assert_eq!(corner["missing"], 1);
    assert_eq!(corner, summary(folder.path(), "inspect centre.txt"));
}

#[test]
fn a_grid_takes_its_system_from_its_prj_file_or_its_numbers() {
    let grid =
        |x, y, size| format!("ncols 3\nnrows 2\nxllcorner {x}\nyllcorner {y}\ncellsize {size}\n{CELLS}");
    let folder = folder_with(&[
        ("named.asc", &grid(0.0, 0.0, 1.0)),
        ("named.prj", r#"GEOGCS["GCS_WGS_1984"]"#),
        ("fine.asc", &grid(10.0, 60.0, 0.01)),
        ("bench.asc", &grid(0.0, 0.0, 0.01)),
    ]);
    let is_degrees =
        |args| summary(folder.path(), &format!("inspect {args}"))["crs"] == "longitude and latitude";
    assert_eq!(
        ["named.asc", "fine.asc", "fine.asc --crs none", "bench.asc"].map(is_degrees),
        [true, true, false, false]
    );
}

#[test]
fn an_open_choice_names_the_candidates_and_the_flag() {
    let folder = folder_with(&[("odd.csv", "across,along,depth\n1,2,3\n")]);
    let refused = |args| refusal(folder.path(), args);
    assert_mentions(&stdout(folder.path(), "inspect lake.nc"), &["chlorophyll, oxygen"]);
    assert_mentions(&refused("run --field lake.nc"), &["chlorophyll, oxygen", "--variable"]);
    assert_mentions(&refused("inspect lake.nc --variable algae"), &["\"algae\"", "chlorophyll, oxygen"]);
    assert_mentions(&refused("run --field lake.nc --variable oxygen"), &["depth: 0.5, 2.1", "--level"]);
    assert_mentions(&refused("inspect odd.csv"), &["across, along, depth", "--columns"]);
    assert_at(&summary(folder.path(), "inspect odd.csv --columns along,across")["max"], [2.0, 1.0], 0.0);
}

#[test]
fn a_truncated_file_is_refused() {
    let grid = format!("ncols 3\nnrows 6\nxllcorner 0\nyllcorner 0\ncellsize 1\n{}", CELLS.repeat(3));
    let folder = folder_with(&[("grid.asc", &grid)]);
    for name in ["grid.asc", "utm.tif", "bands.tif", "globe.nc", "curved.nc", "lake.nc"] {
        let bytes = fs::read(folder.path().join(name)).unwrap();
        for kept in [bytes.len() * 6 / 10, bytes.len() - 8] {
            fs::write(folder.path().join("cut"), &bytes[..kept]).unwrap();
            assert_mentions(&refusal(folder.path(), "inspect cut"), &["cut: ", "truncated"]);
        }
    }
}

#[test]
fn an_oversized_grid_is_refused_from_its_header() {
    let folder = folder_with(&[(
        "vast.asc",
        "ncols 900000\nnrows 900000\nxllcorner 0\nyllcorner 0\ncellsize 1\n1 2 3",
    )]);
    assert_mentions(&refusal(folder.path(), "run --field vast.asc"), &["900000 x 900000", "limit"]);
}
