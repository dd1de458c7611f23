//! Survey areas and no-go zones, from GeoJSON.

use std::io::Read;

use geojson::{GeoJson, Geometry, GeometryValue, PolygonType};
use peakflock_core::{Bounds, Vec2, Zone};
use serde_json::Value;

use crate::{
    Crs, Error, Frame, Result, crs::could_be_degrees, error::refuse, frame::lon_lat_extent, table::decoded,
};

const MAX_BYTES: u64 = 64 << 20;
const MAX_VERTICES: usize = 100_000;
/// Edges are straight in longitude and latitude, so a long one is cut into pieces of this many degrees.
const MAX_EDGE_DEGREES: f64 = 1.0;

/// Polygons, each an outline and then its holes.
pub struct Outlines {
    polygons: Vec<Vec<Vec<Vec2>>>,
    crs: Crs,
}

impl Outlines {
    /// Reads every polygon, and brings it into `crs`. With none, the file's own system is kept.
    pub fn read(bytes: impl Read, crs: Option<&Crs>) -> Result<Self> {
        let mut text = Vec::new();
        if decoded(bytes).take(MAX_BYTES + 1).read_to_end(&mut text)? as u64 > MAX_BYTES {
            refuse!("the file is larger than the limit of {} MiB; simplify the outlines", MAX_BYTES >> 20);
        }
        let invalid = |error: serde_json::Error| Error(format!("this is not valid GeoJSON: {error}"));
        let document: Value = serde_json::from_slice(&text).map_err(invalid)?;
        let named = document["crs"]["properties"]["name"].as_str().map(str::parse::<Crs>).transpose()?;
        let geometries = match serde_json::from_value(document).map_err(invalid)? {
            GeoJson::Geometry(geometry) => vec![geometry],
            GeoJson::Feature(feature) => Vec::from_iter(feature.geometry),
            GeoJson::FeatureCollection(all) => {
                all.features.into_iter().filter_map(|one| one.geometry).collect()
            }
        };
        let mut outlines = Self { polygons: Vec::new(), crs: Crs::Plain };
        outlines.add(geometries)?;
        match outlines.vertices().count() {
            0 => refuse!("the file holds no polygon"),
            1..=MAX_VERTICES => {}
            count => {
                refuse!("{count} vertices are more than the limit of {MAX_VERTICES}; simplify the outlines")
            }
        }

        // The standard says degrees, but people also draw in the coordinates of their own map.
        let in_degrees = outlines.vertices().all(could_be_degrees);
        let own = match (named, crs) {
            (Some(Crs::LonLat), _) | (None, Some(Crs::LonLat)) if !in_degrees => {
                refuse!("the coordinates are not degrees, with the longitude first")
            }
            (Some(named @ Crs::Projected(_)), Some(Crs::Plain | Crs::GeoKeys { .. })) => {
                crs.cloned().unwrap_or(named)
            }
            (Some(named), _) => named,
            (None, Some(Crs::Plain)) => Crs::Plain,
            (None, _) if in_degrees => Crs::LonLat,
            (None, crs) => crs.cloned().unwrap_or_default(),
        };
        outlines.crs = crs.unwrap_or(&own).clone();
        let mut vertices: Vec<_> = outlines.vertices().collect();
        own.convert(&outlines.crs, &mut vertices)?;
        outlines
            .polygons
            .iter_mut()
            .flatten()
            .flatten()
            .zip(vertices)
            .for_each(|(vertex, moved)| *vertex = moved);
        Ok(outlines)
    }

    fn add(&mut self, geometries: Vec<Geometry>) -> Result<()> {
        for geometry in geometries {
            match geometry.value {
                GeometryValue::Polygon { coordinates } => self.add_polygon(coordinates)?,
                GeometryValue::MultiPolygon { coordinates } => {
                    coordinates.into_iter().try_for_each(|polygon| self.add_polygon(polygon))?;
                }
                GeometryValue::LineString { coordinates } if coordinates.first() == coordinates.last() => {
                    self.add_polygon(vec![coordinates])?;
                }
                GeometryValue::GeometryCollection { geometries } => self.add(geometries)?,
                // Skipping it would leave open a place that the user meant to close.
                other => {
                    refuse!("a {} encloses no area; draw it as a polygon, or remove it", other.type_name())
                }
            }
        }
        Ok(())
    }

    fn add_polygon(&mut self, rings: PolygonType) -> Result<()> {
        if rings.iter().any(|ring| ring.len() < 3 || ring.iter().any(|position| position.len() < 2)) {
            refuse!("a polygon needs at least three corners, each with two coordinates");
        }
        let ring = |ring: &Vec<geojson::Position>| ring.iter().map(|at| Vec2::new(at[0], at[1])).collect();
        self.polygons.push(rings.iter().map(ring).collect());
        Ok(())
    }

    fn vertices(&self) -> impl Iterator<Item = Vec2> {
        self.polygons.iter().flatten().flatten().copied()
    }

    /// The rectangle around the polygons. Its longitudes rise without a break.
    pub fn bounds(&self) -> Bounds {
        let bounds = match self.crs {
            Crs::LonLat => lon_lat_extent(&self.rings().flatten().collect::<Vec<_>>()),
            _ => Bounds::around(self.vertices()),
        };
        bounds.expect("there is at least one polygon")
    }

    /// The frame that suits the polygons alone.
    pub fn frame(&self) -> Frame {
        Frame::around(self.crs.clone(), self.rings().flatten())
    }

    pub fn zones(&self, frame: &Frame) -> Vec<Zone> {
        let ring = |ring: &Vec<Vec2>| frame.ring_to_local(&self.traced(ring));
        self.polygons.iter().map(|rings| Zone::Polygon(rings.iter().map(ring).collect())).collect()
    }

    fn rings(&self) -> impl Iterator<Item = Vec<Vec2>> {
        self.polygons.iter().flatten().map(|ring| self.traced(ring))
    }

    /// The ring with points added along its long edges, which take the short way round the Earth.
    fn traced(&self, ring: &[Vec2]) -> Vec<Vec2> {
        if self.crs != Crs::LonLat {
            return ring.to_vec();
        }
        let edge = |(&from, to): (&Vec2, &Vec2)| {
            let mut step = to - from;
            if (180.0..360.0).contains(&step.x.abs()) {
                step.x -= 360_f64.copysign(step.x);
            }
            let pieces = (step.amax() / MAX_EDGE_DEGREES).ceil() as u32;
            (0..pieces).map(move |piece| from + step * (f64::from(piece) / f64::from(pieces)))
        };
        let traced: Vec<_> = ring.iter().zip(ring.iter().cycle().skip(1)).flat_map(edge).collect();
        if traced.is_empty() { ring.to_vec() } else { traced }
    }
}
