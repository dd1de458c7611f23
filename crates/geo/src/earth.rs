//! A local frame as a receiver and an autopilot see it: degrees on WGS 84, and metres east and north.

use geo::{Bearing, Destination, Distance, Geodesic, Point};
use peakflock_core::Vec2;

use crate::{Crs, Frame, Result, crs::Conversion, frame::wrapped, refuse};

/// With this many corners, a polygon stays within 0.03% of its circle's radius.
const CIRCLE_CORNERS: u32 = 128;

pub struct Earth {
    frame: Frame,
    to_file: Conversion,
    to_degrees: Conversion,
}

impl Earth {
    /// For points about `near`, which is in the local frame.
    pub fn new(frame: &Frame, near: Vec2) -> Result<Self> {
        if *frame.crs() == Crs::Plain {
            refuse!(
                "the region has no place on the Earth; give region.bounds in degrees with region.geographic = true, \
                 or a fence or a field file that has a coordinate system"
            );
        }
        let to_degrees = Conversion::new(frame.crs(), &Crs::LonLat, frame.to_file(near))?;
        let to_file = Conversion::new(&Crs::LonLat, frame.crs(), to_degrees.apply(frame.to_file(near))?)?;
        Ok(Self { frame: frame.clone(), to_file, to_degrees })
    }

    pub fn to_local(&self, degrees: Vec2) -> Result<Vec2> {
        self.to_file.apply(degrees).map(|point| self.frame.to_local(point))
    }

    /// The longitude, from −180 to 180, and the latitude.
    pub fn to_degrees(&self, local: Vec2) -> Result<Vec2> {
        let degrees = self.to_degrees.apply(self.frame.to_file(local))?;
        Ok(Vec2::new(wrapped(degrees.x, -180.0), degrees.y))
    }

    /// A short step from a local point, in metres east and north. A map's own north is seldom quite the true one.
    pub fn east_and_north(&self, from: Vec2, step: Vec2) -> Result<Vec2> {
        let [from, to] =
            [self.to_degrees(from)?, self.to_degrees(from + step)?].map(|at| Point::new(at.x, at.y));
        let (east, north) = Geodesic.bearing(from, to).to_radians().sin_cos();
        Ok(Vec2::new(east, north) * Geodesic.distance(from, to))
    }
}

/// A polygon in degrees that lies inside a circle which is to be kept to, or else around it.
pub fn circle_ring(centre: Vec2, metres: f64, is_kept_to: bool) -> Vec<Vec2> {
    let step = 360.0 / f64::from(CIRCLE_CORNERS);
    let reach = if is_kept_to { metres } else { metres / (step / 2.0).to_radians().cos() };
    let corner = |at| Geodesic.destination(Point::new(centre.x, centre.y), step * f64::from(at), reach);
    (0..CIRCLE_CORNERS).map(corner).map(|at| Vec2::new(at.x(), at.y())).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// At 60° N and 3° east of a zone's meridian, the grid's north lies atan(tan 3° sin 60°) = 2.599° east of the true one.
    #[test]
    fn a_step_along_a_grid_is_turned_to_true_north() {
        let frame = Frame::around("EPSG:32632".parse().unwrap(), []);
        let earth = Earth::new(&frame, Vec2::new(667_000.0, 6_655_000.0)).unwrap();
        let here = earth.to_local(Vec2::new(12.0, 60.0)).unwrap();
        assert!((earth.to_degrees(here).unwrap() - Vec2::new(12.0, 60.0)).norm() < 1e-9);
        let step = earth.east_and_north(here, Vec2::new(0.0, 2.0)).unwrap();
        assert!(
            (step.x.atan2(step.y).to_degrees() - 2.599).abs() < 0.002 && (step.norm() - 2.0).abs() < 0.001
        );
    }
}
