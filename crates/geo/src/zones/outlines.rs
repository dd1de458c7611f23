//! The zones of one file, put in the system of a map or refused.

use geo::{
    Area, BooleanOps, Buffer, MultiPolygon, Orient, Polygon,
    buffer::{BufferStyle, LineJoin},
    orient::Direction,
    unary_union,
};
use peakflock_core::{Bounds, Vec2, Zone, polygon_of};

use super::drawing::{Drawing, Rings, crossing};
use crate::{Crs, Frame, Result, could_be_degrees, crs::Conversion, refuse};

/// How far the pieces of an edge may stray from its true course, as a share of its length: a millimetre in 4 km.
const MAX_SAG: f64 = 2.5e-7;
const MAX_PIECES: f64 = 256.0;
/// Polygons of a fence touch if the gap between them is under this share of its size, which that sag stays within.
const HAIRLINE: f64 = 4.0 * MAX_SAG;
/// Metres. Zones this far from the area are not merely cropped out: their axes are swapped or their system is wrong.
const ASTRAY: f64 = 100_000.0;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    Fence,
    NoGo,
}

pub(super) struct Outlines {
    fence: Vec<Rings>,
    no_go: Vec<Rings>,
    /// From the system in which the edges are straight to `crs`, which is the map's.
    conversion: Conversion,
    pub(super) crs: Crs,
    /// The fence in the map's system.
    pub(super) placed: Vec<Vec2>,
}

impl Outlines {
    /// Takes a drawing for a `map` in some system. With none, its own system is kept.
    pub(super) fn new(mut drawing: Drawing, purpose: Purpose, map: Option<&Crs>) -> Result<Self> {
        drawing.check_size()?;
        let in_degrees = drawing.rings().flatten().all(|corner| could_be_degrees(*corner));
        // GeoJSON's standard says degrees, but people also draw in the coordinates of their own map.
        let own = match (drawing.crs.clone(), map) {
            (Some(stated), Some(Crs::Plain)) if stated.is_degrees() => stated,
            (_, Some(Crs::Plain)) => Crs::Plain,
            (Some(Crs::Plain), Some(map)) => map.clone(),
            (Some(stated), _) => stated,
            (None, _) if in_degrees => Crs::LonLat,
            (None, map) => map.cloned().unwrap_or_default(),
        };
        if own.is_degrees() && !in_degrees {
            refuse!(
                "the coordinates are not degrees, with the longitude first; state their system in a .prj file \
                 beside a shapefile, or in the crs member of GeoJSON"
            );
        }
        let mut near = Vec2::zeros();
        for ring in drawing.rings() {
            ring.extend((ring.last() != ring.first()).then_some(ring[0]));
            // An edge takes the short way round the Earth, unless it goes all the way.
            let mut written = ring[0].x;
            for index in (1..ring.len()).filter(|_| own.is_degrees()) {
                let goes_round =
                    (ring[index].x - std::mem::replace(&mut written, ring[index].x)).abs() == 360.0;
                let turns = ((ring[index].x - ring[index - 1].x) / 360.0).round();
                ring[index].x -= if goes_round { 0.0 } else { 360.0 * turns };
            }
            if let Some((x, y)) = crossing(ring) {
                refuse!("an outline crosses itself at ({x}, {y}), so its inside is unclear; redraw it");
            }
            near = ring[0];
        }
        let (fence, no_go) = match (drawing.exclusions, purpose) {
            (Some(none), Purpose::NoGo) if none.is_empty() => {
                refuse!("the plan has only zones to stay inside; give it as region.fence")
            }
            (Some(exclusions), _) => (drawing.polygons, exclusions),
            (None, Purpose::Fence) => (drawing.polygons, Vec::new()),
            (None, Purpose::NoGo) => (Vec::new(), drawing.polygons),
        };
        // Degrees that come with no map are a receiver's, which are on WGS 84.
        let crs = map.unwrap_or(if own.is_degrees() { &Crs::LonLat } else { &own }).clone();
        let conversion = Conversion::new(&own, &crs, near)?;
        let placed = fence.iter().flatten().map(|ring| traced(ring, |point| conversion.apply(point)));
        let placed = placed.collect::<Result<Vec<_>>>()?.concat();
        Ok(Self { fence, no_go, conversion, crs, placed })
    }

    /// The union of the fence's polygons.
    pub(super) fn fence(&self, frame: &Frame) -> Result<Vec<Zone>> {
        let zones = self.zones(&self.fence, frame)?;
        let Some(bounds) = Zone::around(&zones).filter(|_| self.fence.len() > 1) else { return Ok(zones) };
        let polygon = |zone: &Zone| match zone {
            Zone::Polygon(rings) => Some(polygon_of(rings).orient(Direction::Default)),
            Zone::Circle { .. } => None,
        };
        let union = unary_union(&zones.iter().filter_map(polygon).collect::<Vec<_>>());
        let grown = |shape: MultiPolygon, by| {
            shape.buffer_with_style(BufferStyle::new(by).line_join(LineJoin::Miter(0.1)))
        };
        let reach = HAIRLINE * bounds.size().max() / 2.0;
        Ok(grown(grown(union, reach), -reach).iter().map(zone_of).collect())
    }

    /// The no-go zones, which must have a bearing on the `area` of the job, given in the local frame.
    pub(super) fn no_go(&self, frame: &Frame, area: Bounds) -> Result<Vec<Zone>> {
        let zones = self.zones(&self.no_go, frame)?;
        let Some(all) = Zone::around(&zones) else { return Ok(zones) };
        // Degrees that are taken for lengths make a speck near the origin.
        let is_doubtful = self.crs == Crs::Plain && could_be_degrees(all.max);
        let near = area.grown(match &self.crs {
            _ if is_doubtful => 0.0,
            Crs::Plain => area.size().max(),
            crs => ASTRAY / crs.metres_per_unit().unwrap_or(1.0),
        });
        if (is_doubtful && all.size().max() < area.scale() / 1000.0) || !all.shared_with(near).is_proper() {
            let [all, area] = [all, area].map(|bounds| <[f64; 4]>::from(frame.file_bounds(bounds)));
            refuse!(
                "the zones cover {all:?}, which has no bearing on the area {area:?} in {}; check that x comes \
                 first, and if the two are in different systems, name the map's with --crs or region.geographic",
                self.crs
            );
        }
        Ok(zones)
    }

    fn zones(&self, polygons: &[Rings], frame: &Frame) -> Result<Vec<Zone>> {
        let mut zones = Vec::new();
        for polygon in polygons {
            let local = |ring: &Vec<Vec2>| {
                let mut local = traced(ring, |point| Ok(frame.to_local(self.conversion.apply(point)?)))?;
                frame.mend_seam(&mut local);
                // A ring that crosses itself at a corner has lobes of opposite turn, whose areas cancel.
                let ring = polygon_of(std::slice::from_ref(&local));
                let filled = even_odd(&ring).unsigned_area();
                if filled == 0.0 || (ring.unsigned_area() / filled - 1.0).abs() > 1e-3 {
                    let [x, y] = frame.to_file(local[0]).into();
                    refuse!("the outline from ({x}, {y}) crosses itself or encloses nothing; redraw it");
                }
                Ok(local)
            };
            match polygon.iter().map(local).collect::<Result<Vec<_>>>()? {
                rings if rings.len() == 1 => zones.push(Zone::Polygon(rings)),
                rings => zones.extend(even_odd(&polygon_of(&rings)).iter().map(zone_of)),
            }
        }
        Ok(zones)
    }
}

/// The image of a ring, with points added wherever the image of an edge is not straight.
fn traced(ring: &[Vec2], image: impl Fn(Vec2) -> Result<Vec2>) -> Result<Vec<Vec2>> {
    let mut points = vec![image(ring[0])?];
    for ends in ring.windows(2).filter(|ends| ends[0] != ends[1]) {
        let along = |share: f64| image(ends[0].lerp(&ends[1], share));
        let [from, to] = [points[points.len() - 1], image(ends[1])?];
        // Measured off the middle, through which an S-shaped image passes. The sag falls as the pieces squared.
        let sag = (along(0.3)? - from.lerp(&to, 0.3)).norm() / (to - from).norm();
        let pieces = (sag / MAX_SAG).sqrt().ceil().min(MAX_PIECES);
        for piece in 1..pieces as u32 {
            points.push(along(f64::from(piece) / pieces)?);
        }
        points.push(to);
    }
    Ok(points)
}

/// What lies inside an odd number of the rings.
fn even_odd(rings: &Polygon) -> MultiPolygon {
    rings.union(&MultiPolygon::empty())
}

pub(super) fn zone_of(polygon: &Polygon) -> Zone {
    let rings = [polygon.exterior()].into_iter().chain(polygon.interiors());
    Zone::Polygon(rings.map(|ring| ring.coords().map(|at| Vec2::new(at.x, at.y)).collect()).collect())
}
