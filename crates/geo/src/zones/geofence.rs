//! An autopilot's own fence, as obstacles of a region.

use geo::{
    BooleanOps, Buffer, MultiPolygon, Rect,
    buffer::{BufferStyle, LineJoin},
};
use peakflock_core::{Bounds, Vec2, Zone, polygon_of};

use super::outlines::zone_of;
use crate::{Earth, Result};

/// Rings are in degrees. Unlike the polygons of a mission's fence, the inclusions all bind at once.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Geofence {
    pub inclusions: Vec<Vec<Vec2>>,
    pub exclusions: Vec<Vec<Vec2>>,
}

impl Geofence {
    /// What it forbids of some local `bounds`, and a strip of `clearance` along that.
    pub fn obstacles(&self, earth: &Earth, bounds: Bounds, clearance: f64) -> Result<Vec<Zone>> {
        let local = |ring: &Vec<Vec2>| {
            let ring = ring.iter().map(|&corner| earth.to_local(corner)).collect::<Result<_>>()?;
            Result::Ok(polygon_of(&[ring]))
        };
        let Bounds { min, max } = bounds.grown(bounds.scale() + clearance);
        let all = Rect::new((min.x, min.y), (max.x, max.y)).to_polygon();
        let mut forbidden = MultiPolygon::empty();
        for ring in &self.inclusions {
            forbidden = forbidden.union(&all.difference(&local(ring)?));
        }
        for ring in &self.exclusions {
            forbidden = forbidden.union(&all.intersection(&local(ring)?));
        }
        if clearance > 0.0 {
            forbidden =
                forbidden.buffer_with_style(BufferStyle::new(clearance).line_join(LineJoin::Miter(1.0)));
        }
        Ok(forbidden.iter().map(zone_of).collect())
    }
}
