//! Systems as text: a code, a PROJ string, or well-known text in any dialect.

use std::str::FromStr;

use peakflock_core::Vec2;
use proj_core::AxisOrder;
use proj4rs::Proj;
use proj4wkt::{Builder, builder::Node};

use super::{
    conversion::moved,
    datum::has_own_shift,
    system::{Crs, Definition, WGS84, unknown_system},
};
use crate::{Error, Result, narrow};

/// Real texts have under a hundred, and the parser goes a level deeper for each.
const MAX_BRACKETS: usize = 400;
/// A rotated pole would pass for plain longitude and latitude, and this atlas's sphere for an ellipsoid.
const UNREAD: [&str; 3] = ["DERIVINGCONVERSION", "NAD27 / US National Atlas", "NAD27_US_National_Atlas"];
/// What the parser misreads in ESRI's dialect, with the term that mends it: an old meridian, and Michigan's scale.
const MISREAD: [(&str, &str); 2] =
    [("\"Paris_RGS\"", "+pm=2.33720833333333 "), ("\"Scale_Factor\",1.0000382]", "+k_0=1.0000382 ")];

impl FromStr for Crs {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let text = text.trim();
        let lower = text.to_ascii_lowercase();
        let name = lower.rsplit([':', '/']).next().unwrap_or_default().trim();
        let known = match name {
            _ if lower.starts_with("local_cs") || lower.starts_with("engcrs") => Some(Self::Plain),
            _ if text.contains('[') => from_wkt(text.split(",VERTCS[").next().unwrap_or(text)),
            _ if lower.starts_with("projection") => from_arc_info(&lower),
            _ if text.contains("+proj=") => Definition::new(text, None).map(Self::from),
            "none" => Some(Self::Plain),
            "lonlat" | "wgs84" | "crs84" => Some(Self::LonLat),
            // After a plus sign comes the system of heights.
            code => code.split('+').next().and_then(|code| Self::from_epsg(code.parse().ok()?).ok()),
        };
        known.ok_or_else(|| unknown_system(text.split('"').nth(1).unwrap_or(text)))
    }
}

fn from_wkt(text: &str) -> Option<Crs> {
    if text.matches(['[', '(']).count() > MAX_BRACKETS || UNREAD.iter().any(|sign| text.contains(sign)) {
        return None;
    }
    // The system's own code comes last, just inside the outermost brackets.
    let code = text.rsplit_once("\"EPSG\",").and_then(|(_, rest)| {
        let (code, closing) = rest.split_once(']')?;
        code.trim_matches(['"', ' ']).parse().ok().filter(|_| closing.trim() == "]")
    });
    let spelt_out = bound_by(text).or_else(|| defined_by(text));
    let code = code.or(text.starts_with("GEOGCS[\"GCS_WGS_1984\"").then_some(WGS84));
    // A code says more than the oldest dialect can, but a shift or a unit of the file's own goes before it.
    match (code.and_then(|code| Crs::from_epsg(code).ok()), spelt_out) {
        (Some(coded), None) => Some(coded),
        (Some(coded), Some(own)) if !text.contains("TOWGS84") => Some(coded.in_units_of(own.unit)),
        (_, own) => own.map(|own| {
            Definition { code: code.or_else(|| code_of(&own)), text: Some(text.to_owned()), ..own }.into()
        }),
    }
}

/// The second dialect wraps a system that has a shift of its own, and gives the shift's scale as a ratio.
fn bound_by(text: &str) -> Option<Definition> {
    let (source, binding) = text.split_once("SOURCECRS[")?.1.split_once("TARGETCRS[")?;
    let source = defined_by(source.rsplit_once(']')?.0.trim())?;
    let values =
        binding.split("PARAMETER[").skip(1).filter_map(|rest| rest.split([',', ']']).nth(1)?.parse().ok());
    let turn = if binding.contains("Coordinate Frame") { -1.0 } else { 1.0 };
    let shift = match values.collect::<Vec<f64>>()[..] {
        [x, y, z] => format!("{x},{y},{z}"),
        [x, y, z, a, b, c, scale] => {
            format!("{x},{y},{z},{},{},{},{}", turn * a, turn * b, turn * c, (scale - 1.0) * 1e6)
        }
        _ => return Some(source),
    };
    Definition::new(&format!("+towgs84={shift} {}", source.projection), None)
}

fn defined_by(text: &str) -> Option<Definition> {
    let extension = text.split_once("EXTENSION[\"PROJ4\",\"").and_then(|(_, rest)| rest.split('"').next());
    let projection = extension.map(str::to_owned).or_else(|| proj4wkt::wkt_to_projstring(text).ok())?;
    // The first of two terms with one name counts.
    let mends = MISREAD.iter().filter(|(sign, _)| text.contains(sign)).map(|(_, term)| *term);
    let projection = mends.collect::<String>() + &projection;
    // Of a compound system, the horizontal part comes first. A datum's name may end with its meridian.
    let start = ["GEOGCS[", "GEOGCRS[", "GEODCRS["].iter().find_map(|key| text.find(key))?;
    let name = text[start..].split('"').nth(3)?.trim_end_matches(" ensemble");
    let without_meridian = name.rsplit_once(['_', ' ']).filter(|_| projection.contains("+pm"));
    let names = [name].into_iter().chain(without_meridian.map(|(name, _)| name));
    let mut datums = names.filter_map(proj_core::lookup_datum_code_for_name).collect();
    narrow(&mut datums, |&datum| has_own_shift(datum));
    let datum = datums.first().copied().filter(|_| !text.contains("TOWGS84"));
    let is_in_grads = matches!(Builder::new().parse(text), Ok(Node::GEOGCRS(system))
        if system.unit.as_ref().is_some_and(|unit| (unit.factor.to_degrees() - 1.0).abs() > 1e-6));
    Definition::new(&projection, datum).filter(|_| !is_in_grads)
}

/// ESRI writes no code, so this finds the one on the same datum that puts points in the same places.
fn code_of(definition: &Definition) -> Option<u16> {
    let own = Proj::from_proj_string(&definition.projection).ok()?;
    let origin = Vec2::new(own.false_easting(), own.false_northing()) / own.to_meter();
    let reach = if own.is_latlong() { 1.0 } else { 50_000.0 };
    // With no datum on this side, nothing is shifted.
    let angles = Proj::from_proj_string("+proj=longlat +ellps=WGS84").ok()?;
    let places = |definition: &Definition| {
        let projection = Proj::from_proj_string(&definition.projection).ok()?;
        let place = |reach| moved(&projection, &angles, origin.add_scalar(reach));
        place(reach).zip(place(-reach))
    };
    let wanted = places(definition)?;
    let datum = Some(definition.datum?);
    let is_same = |&code: &u16| {
        let found = Definition::of_code(code).and_then(|other| places(&other));
        found.is_some_and(|found| (found.0 - wanted.0).norm() + (found.1 - wanted.1).norm() < 1e-7)
    };
    let is_plane = |code: u32| proj_core::lookup_epsg(code).is_some_and(|crs| crs.is_horizontal_2d());
    let mut codes: Vec<u16> = (2000..32767).collect();
    codes.retain(|&code| proj_core::lookup_datum_code_for_crs(code.into()) == datum && is_plane(code.into()));
    // Twins that differ only in the order of their axes came later, and have lower codes or the northing first.
    let is_east_first =
        |code: u16| proj_core::lookup_authority_axis_order(code.into()) == Some(AxisOrder::EastNorth);
    codes
        .into_iter()
        .filter(is_same)
        .max_by_key(|&code| (code > 20_000, is_east_first(code), u16::MAX - code))
}

/// The `.prj` file of ArcInfo, as far as degrees and UTM zones go.
fn from_arc_info(text: &str) -> Option<Crs> {
    let words: Vec<_> = text.split_whitespace().collect();
    let value = |key: &str| words.windows(2).find(|pair| pair[0] == key).map(|pair| pair[1]);
    let [degrees, zones] = match value("datum")? {
        "wgs84" => [4326, 32600],
        "nad83" => [4269, 26900],
        "nad27" => [4267, 26700],
        _ => return None,
    };
    let is_shifted =
        ["xshift", "yshift"].iter().any(|key| value(key).is_some_and(|by| by.parse() != Ok(0.0)));
    let code = match (value("projection")?, value("units")?) {
        ("geographic", "dd") => degrees,
        ("utm", "meters") => zones + u16::from(value("zone")?.parse::<u8>().ok().filter(|&zone| zone <= 60)?),
        _ => return None,
    };
    Crs::from_epsg(code).ok().filter(|_| !is_shifted)
}
