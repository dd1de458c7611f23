//! Systems as the attributes of a CF grid mapping (CF conventions 1.11, appendix F), and the units of axes.

use nalgebra::{Rotation3, Vector3};
use netcdf_reader::NcVariable;
use peakflock_core::Vec2;

use super::system::{Crs, Definition, unknown_system};
use crate::{Result, mentions, words};

const TEXTS: &str =
    "crs_wkt spatial_ref esri_pe_string wkt epsg_code proj4 proj4text proj4_params proj4string";
#[rustfmt::skip]
const METHODS: [(&str, &str); 15] = [
    ("albers_conical_equal_area", "aea"), ("azimuthal_equidistant", "aeqd"), ("geostationary", "geos"),
    ("lambert_azimuthal_equal_area", "laea"), ("lambert_conformal_conic", "lcc"), ("latitude_longitude", "longlat"),
    ("lambert_cylindrical_equal_area", "cea"), ("mercator", "merc"), ("oblique_mercator", "omerc"),
    ("orthographic", "ortho"), ("polar_stereographic", "stere"), ("sinusoidal", "sinu"), ("stereographic", "stere"),
    ("transverse_mercator", "tmerc"), ("universal_transverse_mercator", "utm"),
];
#[rustfmt::skip]
const PARAMETERS: [(&str, &str); 17] = [
    ("longitude_of_central_meridian", "lon_0"), ("straight_vertical_longitude_from_pole", "lon_0"),
    ("longitude_of_projection_origin", "lon_0"), ("longitude_of_projection_origin", "lonc"),
    ("latitude_of_projection_origin", "lat_0"), ("standard_parallel", "lat_1"), ("standard_parallel", "lat_ts"),
    ("scale_factor_at_central_meridian", "k_0"), ("scale_factor_at_projection_origin", "k_0"),
    ("azimuth_of_central_line", "alpha"), ("perspective_point_height", "h"), ("utm_zone_number", "zone"),
    ("earth_radius", "R"), ("semi_major_axis", "a"), ("semi_minor_axis", "b"), ("inverse_flattening", "rf"),
    ("longitude_of_prime_meridian", "pm"),
];

pub(crate) fn text(variable: &NcVariable, attribute: &str) -> Option<String> {
    variable.attribute(attribute)?.value.as_string()
}

fn numbers(variable: &NcVariable, attribute: &str) -> Vec<f64> {
    variable.attribute(attribute).and_then(|found| found.value.as_f64_vec()).unwrap_or_default()
}

/// Metres in a unit such as `km`, `US survey foot` or `100 m`, or in the one that a name like `x (km)` ends with.
pub(crate) fn metres_in(unit: &str) -> Option<f64> {
    let metres = match words(unit).last()?.trim_end_matches('s') {
        "m" | "metre" | "meter" => 1.0,
        "km" | "kilometre" | "kilometer" => 1000.0,
        "ft" | "foot" | "feet" if mentions(unit, "us survey") => 1200.0 / 3937.0,
        "ft" | "foot" | "feet" => 0.3048,
        _ => return None,
    };
    Some(metres * unit.split(' ').next()?.parse().unwrap_or(1.0))
}

/// The system that a variable spells out in full, as text.
pub(crate) fn spelt_out(mapping: &NcVariable) -> Option<Result<Crs>> {
    TEXTS.split(' ').find_map(|name| text(mapping, name)).map(|text| text.parse())
}

/// The system of a grid mapping, for axes in `unit`.
pub(crate) fn read(mapping: &NcVariable, unit: &str) -> Result<Crs> {
    // A satellite's axes are the angles of its scan.
    let height = numbers(mapping, "perspective_point_height").first().copied();
    let metres = metres_in(unit).or(height.filter(|_| unit.starts_with("rad")));
    let name = text(mapping, "grid_mapping_name").unwrap_or_else(|| mapping.name.clone());
    let by_parameters =
        || from_parameters(mapping, &name, metres).map(Crs::from).ok_or_else(|| unknown_system(&name));
    Ok(spelt_out(mapping).unwrap_or_else(by_parameters)?.in_units_of(metres))
}

fn from_parameters(mapping: &NcVariable, name: &str, metres: Option<f64>) -> Option<Definition> {
    let mut terms = vec![format!("+proj={}", METHODS.iter().find(|(known, _)| *known == name)?.1)];
    for (attribute, term) in PARAMETERS {
        // A sphere's flattening is written as zero.
        let value =
            numbers(mapping, attribute).into_iter().next().filter(|&value| term != "rf" || value > 0.0);
        terms.extend(value.map(|value| format!("+{term}={value}")));
    }
    // The first of two terms with one name counts, so these only fill what was left out.
    if let Some(&parallel) = numbers(mapping, "standard_parallel").last() {
        let origin = match name {
            "polar_stereographic" => 90_f64.copysign(parallel),
            "lambert_conformal_conic" => parallel,
            _ => 0.0,
        };
        terms.push(format!("+lat_2={parallel} +lat_0={origin}"));
    }
    // CF has no angle for the grid. Only the Swiss one, whose line runs due east, is turned.
    let is_swiss = numbers(mapping, "azimuth_of_central_line") == [90.0];
    terms.insert(0, if is_swiss { "+proj=somerc" } else { "+gamma=0" }.to_owned());
    let sweeps_x = text(mapping, "sweep_angle_axis").is_some_and(|axis| axis == "x")
        || text(mapping, "fixed_angle_axis").is_some_and(|axis| axis == "y");
    terms.extend(sweeps_x.then(|| "+sweep=x".to_owned()));
    // The false origin should be in the axes' unit. Many write metres, which shows when it would lie off the Earth.
    let origin =
        Vec2::from(["false_easting", "false_northing"].map(|name| numbers(mapping, name).iter().sum()));
    let origin = Some(origin * metres.unwrap_or(1.0)).filter(|origin| origin.amax() < 4e7).unwrap_or(origin);
    terms.push(format!("+x_0={} +y_0={}", origin.x, origin.y));
    let shift: Vec<_> = numbers(mapping, "towgs84").iter().map(f64::to_string).collect();
    if !shift.is_empty() {
        return Definition::new(&format!("{} +towgs84={}", terms.join(" "), shift.join(",")), None);
    }
    let datum = text(mapping, "horizontal_datum_name");
    Definition::new(&terms.join(" "), datum.and_then(|name| proj_core::lookup_datum_code_for_name(&name)))
}

/// For a grid with a rotated pole, what gives the true longitude and latitude of a point.
pub(crate) fn unrotation(mapping: &NcVariable) -> Option<impl Fn(Vec2) -> Vec2 + use<>> {
    let angle = |name| numbers(mapping, name).first().map(|degrees| degrees.to_radians());
    let about = |axis, angle| Rotation3::from_axis_angle(&axis, angle);
    let rotation = about(Vector3::z_axis(), angle("grid_north_pole_longitude")?)
        * about(Vector3::y_axis(), 90_f64.to_radians() - angle("grid_north_pole_latitude")?)
        * about(Vector3::z_axis(), 180_f64.to_radians() - angle("north_pole_grid_longitude").unwrap_or(0.0));
    Some(move |point: Vec2| {
        let turned =
            rotation * Rotation3::from_euler_angles(0.0, -point.y.to_radians(), point.x.to_radians());
        let direction = turned * Vector3::x();
        Vec2::new(direction.y.atan2(direction.x), direction.z.atan2(direction.xy().norm()))
            .map(f64::to_degrees)
    })
}
