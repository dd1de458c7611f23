//! Coordinate reference systems: what a file's x and y mean.

use std::{fmt, str::FromStr};

use peakflock_core::Vec2;
use proj4rs::{Proj, adaptors::transform_xy};
use serde::{Deserialize, Serialize};

use crate::{
    Error, Result,
    error::{quoted, refuse},
};

const WGS84: u16 = 4326;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Crs {
    /// Plain lengths, with no known place on Earth.
    #[default]
    Plain,
    /// Degrees of longitude and latitude. Datums are not told apart.
    LonLat,
    /// A map projection, by its EPSG code.
    Projected(u16),
    /// A projection that a GeoTIFF spells out, kept so that results can carry it.
    GeoKeys { directory: Vec<u16>, doubles: Vec<f64>, text: String },
}

impl Crs {
    pub(crate) fn from_epsg(code: u16) -> Self {
        let geographic = Proj::from_epsg_code(code).is_ok_and(|projection| projection.is_latlong());
        if geographic { Self::LonLat } else { Self::Projected(code) }
    }

    /// Reads well-known text, as far as its kind and its code.
    pub(crate) fn from_wkt(text: &str) -> Self {
        let text = text.trim().to_ascii_uppercase();
        if text.starts_with("GEOG") {
            return Self::LonLat;
        }
        // The system's own code comes last, just inside the outermost brackets.
        let code = text.rsplit_once("\"EPSG\",").and_then(|(_, rest)| {
            let (code, closing) = rest.split_once(']')?;
            code.trim_matches(['"', ' ']).parse().ok().filter(|_| closing.trim() == "]")
        });
        // ESRI writes no code, but its names for the commonest systems give one.
        let utm = || {
            let zone = text.split_once("WGS_1984_UTM_ZONE_")?.1.split('"').next()?;
            let number = u16::from(zone.strip_suffix(['N', 'S'])?.parse::<u8>().ok()?);
            Some(number + if zone.ends_with('N') { 32600 } else { 32700 })
        };
        code.or_else(utm).map_or(Self::Plain, Self::from_epsg)
    }

    pub fn epsg(&self) -> Option<u16> {
        match self {
            Self::LonLat => Some(WGS84),
            Self::Projected(code) => Some(*code),
            Self::Plain | Self::GeoKeys { .. } => None,
        }
    }

    /// Moves points from this system into another.
    pub fn convert(&self, to: &Self, points: &mut [Vec2]) -> Result<()> {
        if self == to {
            return Ok(());
        }
        let projection = |crs: &Self| crs.epsg().and_then(|code| Proj::from_epsg_code(code).ok());
        let Some((source, target)) = projection(self).zip(projection(to)) else {
            refuse!(
                "cannot convert from {self} to {to}; name the data's system with --crs, such as EPSG:32632"
            )
        };
        let unit = |crs: &Self| if *crs == Self::LonLat { 1_f64.to_radians() } else { 1.0 };
        for point in points {
            let given = *point * unit(self);
            let Ok((x, y)) = transform_xy(&source, &target, given.x, given.y) else {
                refuse!("({}, {}) in {self} has no place in {to}", point.x, point.y)
            };
            *point = Vec2::new(x, y) / unit(to);
        }
        Ok(())
    }
}

/// Whether a point could be a longitude and a latitude.
pub(crate) fn could_be_degrees(point: Vec2) -> bool {
    point.x.abs() <= 360.0 && point.y.abs() <= 90.0
}

impl FromStr for Crs {
    type Err = Error;

    /// Reads `EPSG:32632`, its URN, `lonlat` or `none`.
    fn from_str(text: &str) -> Result<Self> {
        match text.to_ascii_lowercase().rsplit([':', '/']).next().unwrap_or_default().trim() {
            "none" => Ok(Self::Plain),
            "lonlat" | "wgs84" | "crs84" => Ok(Self::LonLat),
            code => match code.parse() {
                Ok(code) if Proj::from_epsg_code(code).is_ok() => Ok(Self::from_epsg(code)),
                _ => refuse!(
                    "{} is not a known system; give a code like EPSG:32632, lonlat or none",
                    quoted(text)
                ),
            },
        }
    }
}

impl fmt::Display for Crs {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Plain => formatter.write_str("plain coordinates"),
            Self::LonLat => formatter.write_str("longitude and latitude"),
            Self::Projected(code) => write!(formatter, "EPSG:{code}"),
            Self::GeoKeys { .. } => formatter.write_str("a custom projection"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn well_known_text_gives_the_outermost_code() {
        let datum = r#"GEOGCS["WGS 84",AUTHORITY["EPSG","4326"]]"#;
        for (text, expected) in [
            (datum.to_owned(), Crs::LonLat),
            (format!(r#"PROJCS["x",{datum},AUTHORITY["EPSG","32632"]]"#), Crs::Projected(32632)),
            (format!(r#"PROJCRS["x",{datum},ID["EPSG",28992]]"#), Crs::Projected(28992)),
            (format!(r#"PROJCS["WGS_1984_UTM_Zone_7S",{datum}]"#), Crs::Projected(32707)),
            (format!(r#"PROJCS["own",{datum}]"#), Crs::Plain),
        ] {
            assert_eq!(Crs::from_wkt(&text), expected, "{text}");
        }
    }

    #[test]
    fn a_zone_meets_the_equator_at_its_false_easting() {
        let mut points = [Vec2::new(9.0, 0.0)];
        Crs::LonLat.convert(&"epsg:32632".parse().unwrap(), &mut points).unwrap();
        assert!((points[0] - Vec2::new(500_000.0, 0.0)).norm() < 1e-3);
    }
}
