//! Systems as GeoTIFF keys, read and written. The numbers are those of OGC GeoTIFF 1.1.

use geotiff_reader::geokeys::{GeoKeyDirectory, GeoKeyValue};
use peakflock_core::Vec2;

use super::{
    conversion::{place_of, shifted_near},
    system::{Crs, Definition, unknown_system},
};
use crate::Result;

const MODEL_TYPE: u16 = 1024;
const RASTER_TYPE: u16 = 1025;
const GEOGRAPHIC_CODE: u16 = 2048;
const DATUM: u16 = 2050;
const TO_WGS84: u16 = 2062;
const PROJECTED_CODE: u16 = 3072;
const CITATION: u16 = 3073;
const PROJECTION: u16 = 3074;
const METHOD: u16 = 3075;
const UNIT_CODE: u16 = 3076;
const UNIT_METRES: u16 = 3077;
const USER_DEFINED: u16 = 32767;
/// What GDAL and ArcGIS put before a citation that is well-known text.
const TEXT_MARK: &str = "ESRI PE String = ";
#[rustfmt::skip]
const METHODS: [(u16, &str); 23] = [
    (1, "tmerc"), (3, "omerc +no_uoff"), (7, "merc"), (8, "lcc"), (9, "lcc"), (10, "laea"), (11, "aea"), (12, "aeqd"),
    (13, "eqdc"), (14, "stere"), (15, "stere"), (16, "sterea"), (17, "eqc"), (18, "cass"), (19, "gnom"), (20, "mill"),
    (21, "ortho"), (22, "poly"), (23, "robin"), (24, "sinu"), (26, "nzmg"), (28, "cea"), (9815, "omerc"),
];
const LATITUDES: [u16; 3] = [3085, 3081, 3089];
#[rustfmt::skip]
const PARAMETERS: [(&str, &[u16]); 13] = [
    ("lat_0", &LATITUDES), ("lat_1", &[3078, 3081]), ("lat_2", &[3079]), ("lat_ts", &[3078]), ("k_0", &[3092, 3093]),
    ("lon_0", &[3084, 3080, 3088, 3095]), ("lonc", &[3088]), ("alpha", &[3094]), ("gamma", &[3096]),
    ("a", &[2057]), ("b", &[2058]), ("rf", &[2059]), ("pm", &[2061]),
];

/// The system that the keys state, if they state one.
pub(crate) fn read(keys: &GeoKeyDirectory) -> Result<Option<Crs>> {
    let code = |key| keys.get_short(key).filter(|code| ![0, USER_DEFINED].contains(code));
    let metres = match code(UNIT_CODE) {
        Some(9001) => Some(1.0),
        Some(9002) => Some(0.3048),
        Some(9003) => Some(1200.0 / 3937.0),
        Some(9036) => Some(1000.0),
        _ => number(keys, &[UNIT_METRES]),
    };
    let text = keys.get_ascii(CITATION).and_then(|citation| citation.strip_prefix(TEXT_MARK));
    let is_projected = keys.get_short(MODEL_TYPE) == Some(1) || keys.get(PROJECTED_CODE).is_some();
    let custom = || spelt_out(keys, is_projected, metres.unwrap_or(1.0)).map(Crs::from);
    let unknown = || unknown_system(keys.get_ascii(1026).unwrap_or("of its GeoTIFF keys"));
    Ok(Some(match (code(if is_projected { PROJECTED_CODE } else { GEOGRAPHIC_CODE }), text) {
        (Some(code), _) if is_projected || text.is_none() => Crs::from_epsg(code)?.in_units_of(metres),
        (_, Some(text)) => text.trim_end_matches('|').parse()?,
        _ if code(METHOD).or(code(PROJECTION)).is_some() || keys.get_short(MODEL_TYPE) == Some(2) => {
            custom().ok_or_else(unknown)?
        }
        _ if keys.get(GEOGRAPHIC_CODE).is_some() => return Err(unknown()),
        _ => return Ok(None),
    }))
}

fn number(keys: &GeoKeyDirectory, any: &[u16]) -> Option<f64> {
    any.iter().find_map(|&key| keys.get_double(key)?.first().copied())
}

fn spelt_out(keys: &GeoKeyDirectory, is_projected: bool, metres: f64) -> Option<Definition> {
    let mut terms = vec![match (keys.get_short(METHOD), keys.get_short(PROJECTION)) {
        _ if !is_projected => "+proj=longlat".to_owned(),
        (Some(method), _) => format!("+proj={}", METHODS.iter().find(|(code, _)| *code == method)?.1),
        (_, Some(zone @ 16001..=16060)) => format!("+proj=utm +zone={}", zone - 16000),
        (_, Some(zone @ 16101..=16160)) => format!("+proj=utm +zone={} +south", zone - 16100),
        _ => return None,
    }];
    // The first of two terms with one name counts.
    if keys.get_short(METHOD) == Some(15) {
        let parallel = number(keys, &LATITUDES)?;
        terms.push(format!("+lat_0={} +lat_ts={parallel}", 90_f64.copysign(parallel)));
    }
    terms.extend(PARAMETERS.iter().filter_map(|(name, any)| Some(format!("+{name}={}", number(keys, any)?))));
    let [x, y] =
        [[3086, 3082, 3090], [3087, 3083, 3091]].map(|any| metres * number(keys, &any).unwrap_or(0.0));
    terms.push(format!("+x_0={x} +y_0={y} +to_meter={metres}"));
    let datum =
        keys.get_short(GEOGRAPHIC_CODE).and_then(|code| proj_core::lookup_datum_code_for_crs(code.into()));
    let datum = datum.or(keys.get_short(DATUM).map(u32::from)).and_then(proj_core::lookup_datum_epsg);
    if let Some(ellipsoid) = datum.as_ref().map(proj_core::Datum::ellipsoid) {
        terms.push(format!("+a={} +b={}", ellipsoid.semi_major_axis(), ellipsoid.b()));
    }
    let shift = keys.get_double(TO_WGS84).map(|shift| shift.iter().map(f64::to_string).collect::<Vec<_>>());
    terms.extend(shift.as_ref().map(|shift| format!("+towgs84={}", shift.join(","))));
    Definition::new(&terms.join(" "), datum.filter(|_| shift.is_none()).map(|datum| datum.epsg()))
}

/// The keys for a grid of cells in this system, one of which is at `near`.
pub(crate) fn write(crs: &Crs, near: Vec2) -> Option<GeoKeyDirectory> {
    let mut keys = GeoKeyDirectory::new();
    let (model, key, value) = match (crs, crs.epsg()) {
        (_, Some(code)) if crs.is_degrees() => (2, GEOGRAPHIC_CODE, GeoKeyValue::Short(code)),
        (_, Some(code)) => (1, PROJECTED_CODE, GeoKeyValue::Short(code)),
        (Crs::Defined(definition), None) => {
            let text = definition.text.clone().unwrap_or_else(|| as_text(definition, near));
            let text = text.replace(|letter: char| letter == '|' || !letter.is_ascii(), " ");
            (USER_DEFINED, CITATION, GeoKeyValue::Ascii(format!("{TEXT_MARK}{text}")))
        }
        _ => return None,
    };
    keys.set(MODEL_TYPE, GeoKeyValue::Short(model));
    keys.set(RASTER_TYPE, GeoKeyValue::Short(1));
    keys.set(key, value);
    Some(keys)
}

/// Well-known text that defers to the PROJ string, in the way that GDAL writes it.
fn as_text(definition: &Definition, near: Vec2) -> String {
    let datum = r#"DATUM["unknown",SPHEROID["unknown",6378137,298.257223563]],PRIMEM["Greenwich",0]"#;
    format!(
        r#"PROJCS["unknown",GEOGCS["unknown",{datum},UNIT["degree",0.0174532925199433]],{}"PROJ4","{}"]]"#,
        format_args!(
            r#"PROJECTION["custom_proj4"],UNIT["unit",{}],EXTENSION["#,
            definition.unit.unwrap_or(1.0)
        ),
        place_of(definition, near)
            .map_or(definition.projection.clone(), |place| shifted_near(definition, place))
    )
}
