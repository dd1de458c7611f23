//! The local frame that agents work in: metres east and north for longitude and latitude.

use nalgebra::{Matrix3, Vector3};
use peakflock_core::{Bounds, Vec2};
use serde::{Deserialize, Serialize};

use crate::Crs;

const EQUATORIAL_RADIUS: f64 = 6_378_137.0;
const ECCENTRICITY_SQUARED: f64 = 6.694_379_990_14e-3;
/// The error of scale that a plain scaling of the axes may have before a true projection takes over.
const TOLERATED_STRETCH: f64 = 0.002;
/// The same for a grid, whose cells stay as they are only under a plain scaling.
const TOLERATED_GRID_STRETCH: f64 = 0.05;

/// Maps a file's coordinates to the local frame and back. For all but longitude and latitude the two are the same.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Frame {
    crs: Crs,
    projection: Option<Projection>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Projection {
    /// The longitude and latitude of the local origin.
    centre: Vec2,
    /// Metres per radian of arc there, east and north, on the WGS 84 ellipsoid.
    radii: Vec2,
    /// For an azimuthal equidistant projection, the directions east, north and up at the centre, as rows.
    /// Without them the projection is equirectangular.
    axes: Option<Matrix3<f64>>,
    /// The least longitude in the file's convention: −180 or 0, as a rule.
    west: f64,
}

impl Frame {
    /// The frame that suits these points, given in the file's coordinates.
    pub fn around(crs: Crs, points: impl IntoIterator<Item = Vec2>) -> Self {
        let projection = crs.is_degrees().then(|| {
            let points: Vec<_> = points.into_iter().collect();
            let west =
                Bounds::around(points.iter().copied()).map_or(-180.0, |all| west_of(all.min.x, all.max.x));
            Projection::over(lon_lat_extent(&points).unwrap_or([0.0; 4].into()), west, TOLERATED_STRETCH)
        });
        Self { crs, projection }
    }

    /// The frame that suits a grid of these `bounds`, whose longitudes are written from `west` up.
    pub(crate) fn over_grid(crs: Crs, bounds: Bounds, west: f64) -> Self {
        let projection = crs.is_degrees().then(|| Projection::over(bounds, west, TOLERATED_GRID_STRETCH));
        Self { crs, projection }
    }

    pub fn crs(&self) -> &Crs {
        &self.crs
    }

    pub fn is_lon_lat(&self) -> bool {
        self.projection.is_some()
    }

    /// Whether a grid in the file's coordinates is a grid in the local frame too.
    pub(crate) fn keeps_grids(&self) -> bool {
        self.projection.is_none_or(|projection| projection.axes.is_none())
    }

    pub fn to_local(&self, point: Vec2) -> Vec2 {
        self.projection.map_or(point, |projection| projection.forward(point))
    }

    /// Keeps a local ring in one piece where it crosses the meridian opposite the centre.
    pub(crate) fn mend_seam(&self, ring: &mut [Vec2]) {
        let Some(projection) = self.projection.filter(|projection| projection.axes.is_none()) else { return };
        let turn = 360.0 * projection.metres_per_degree().x;
        for index in 1..ring.len() {
            ring[index].x -= turn * ((ring[index].x - ring[index - 1].x) / turn).round();
        }
        let middle = Bounds::around(ring.iter().copied()).map_or(0.0, |all| all.min.x.midpoint(all.max.x));
        ring.iter_mut().for_each(|point| point.x -= turn * (middle / turn).round());
    }

    pub fn to_file(&self, local: Vec2) -> Vec2 {
        self.projection.map_or(local, |projection| self.as_written(projection.inverse(local)))
    }

    /// The same place, with its longitude in the file's convention.
    pub(crate) fn as_written(&self, point: Vec2) -> Vec2 {
        self.projection.map_or(point, |projection| Vec2::new(wrapped(point.x, projection.west), point.y))
    }

    /// The local rectangle that holds one in the file's coordinates. Across the antimeridian, xmax may be under xmin.
    pub fn local_bounds(&self, bounds: Bounds) -> Bounds {
        let Some(projection) = self.projection else { return bounds };
        let bounds = eastwards(bounds);
        if projection.axes.is_some() {
            return around_image(bounds, |point| projection.forward(point));
        }
        // Measured from the middle, since the two ends of a belt round the Earth are one meridian.
        let middle = projection.forward(bounds.at(Vec2::repeat(0.5)));
        let half = bounds.size().component_mul(&projection.metres_per_degree()) / 2.0;
        Bounds { min: middle - half, max: middle + half }
    }

    /// The rectangle in the file's coordinates that holds a local one. Its longitudes rise without a break.
    pub fn file_bounds(&self, local: Bounds) -> Bounds {
        let Some(projection) = self.projection else { return local };
        let mut bounds = around_image(local, |point| projection.inverse(point));
        let pole = Vec2::new(0.0, 90_f64.copysign(projection.centre.y));
        if projection.axes.is_some() && local.contains(projection.forward(pole)) {
            let (south, north) = (bounds.min.y.min(pole.y), bounds.max.y.max(pole.y));
            bounds = [projection.west, south, projection.west + 360.0, north].into();
        }
        bounds
    }
}

impl Projection {
    fn over(extent: Bounds, west: f64, tolerated_stretch: f64) -> Self {
        let middle = extent.at(Vec2::repeat(0.5));
        let parallel = |latitude: f64| latitude.clamp(-90.0, 90.0).to_radians().cos();
        let stretch = parallel(middle.y) / parallel(extent.min.y).min(parallel(extent.max.y)) - 1.0;
        let pole = Vec2::new(middle.x, 90_f64.copysign(middle.y));
        let centre = if extent.size().x > 180.0 { pole } else { middle };
        let arcs = outline(extent).map(|point| direction(point).dot(&direction(centre)).min(1.0).acos());
        let reach = arcs.fold(f64::EPSILON, f64::max);
        let azimuthal = stretch > tolerated_stretch && reach < 2.0 && reach / reach.sin() - 1.0 < stretch;
        let centre = if azimuthal { centre } else { middle };
        let flattening = 1.0 - ECCENTRICITY_SQUARED * centre.y.to_radians().sin().powi(2);
        let radii =
            Vec2::new(1.0, (1.0 - ECCENTRICITY_SQUARED) / flattening) * EQUATORIAL_RADIUS / flattening.sqrt();
        let (east, up) = (direction(Vec2::new(centre.x + 90.0, 0.0)), direction(centre));
        let axes = azimuthal.then(|| Matrix3::from_columns(&[east, up.cross(&east), up]).transpose());
        Self { centre, radii, axes, west }
    }

    fn metres_per_degree(&self) -> Vec2 {
        Vec2::new(self.radii.x * self.centre.y.to_radians().cos(), self.radii.y).map(f64::to_radians)
    }

    fn forward(&self, point: Vec2) -> Vec2 {
        let Some(axes) = self.axes else {
            let offset = Vec2::new(wrapped(point.x - self.centre.x, -180.0), point.y - self.centre.y);
            return offset.component_mul(&self.metres_per_degree());
        };
        let seen = axes * direction(point);
        let sine = seen.xy().norm().max(f64::MIN_POSITIVE);
        (seen.xy() * (sine.atan2(seen.z) / sine)).component_mul(&self.radii)
    }

    /// Gives the longitude that is nearest to the centre's.
    fn inverse(&self, local: Vec2) -> Vec2 {
        let Some(axes) = self.axes else {
            let point = self.centre + local.component_div(&self.metres_per_degree());
            return Vec2::new(point.x, point.y.clamp(-90.0, 90.0));
        };
        let angles = local.component_div(&self.radii);
        let arc = angles.norm().max(f64::MIN_POSITIVE);
        let point = axes.tr_mul(&(angles * (arc.sin() / arc)).push(arc.cos()));
        let longitude = wrapped(point.y.atan2(point.x).to_degrees(), self.centre.x - 180.0);
        Vec2::new(longitude, point.z.atan2(point.xy().norm()).to_degrees())
    }
}

/// The unit vector from the Earth's centre.
fn direction(point: Vec2) -> Vector3<f64> {
    let [(sin_lon, cos_lon), (sin_lat, cos_lat)] =
        [point.x, point.y].map(|angle| angle.to_radians().sin_cos());
    Vector3::new(cos_lat * cos_lon, cos_lat * sin_lon, sin_lat)
}

/// The same longitude, between `west` and a full turn east of it.
pub(crate) fn wrapped(longitude: f64, west: f64) -> f64 {
    if (west..=west + 360.0).contains(&longitude) {
        longitude
    } else {
        west + (longitude - west).rem_euclid(360.0)
    }
}

/// Where longitudes start in a file whose own run from `least` to `greatest`.
pub(crate) fn west_of(least: f64, greatest: f64) -> f64 {
    [-180.0, 0.0].into_iter().find(|&west| least >= west && greatest <= west + 360.0).unwrap_or(least)
}

/// The same rectangle of longitude and latitude, with its east edge written as greater than its west edge.
pub(crate) fn eastwards(mut bounds: Bounds) -> Bounds {
    if bounds.max.x < bounds.min.x {
        bounds.max.x += 360.0;
    }
    bounds
}

/// The rectangle around the points. Its longitudes rise without a break.
pub(crate) fn extent(crs: &Crs, points: &[Vec2]) -> Option<Bounds> {
    if crs.is_degrees() { lon_lat_extent(points) } else { Bounds::around(points.iter().copied()) }
}

/// The narrowest rectangle around the points, which may lie across the place where longitudes start again.
fn lon_lat_extent(points: &[Vec2]) -> Option<Bounds> {
    let from =
        |west: f64| Bounds::around(points.iter().map(|point| Vec2::new(wrapped(point.x, west), point.y)));
    let written = Bounds::around(points.iter().copied())?;
    let narrower =
        |best: Bounds, other: Bounds| if other.size().x < best.size().x - 1e-6 { other } else { best };
    Some([from(-180.0)?, from(0.0)?].into_iter().fold(written, narrower))
}

fn outline(bounds: Bounds) -> impl Iterator<Item = Vec2> {
    let along = (0..=720).map(|step| f64::from(step) / 720.0);
    along.flat_map(|at| [[at, 0.0], [at, 1.0], [0.0, at], [1.0, at]]).map(move |at| bounds.at(at.into()))
}

fn around_image(bounds: Bounds, map: impl Fn(Vec2) -> Vec2) -> Bounds {
    Bounds::around(outline(bounds).map(map)).unwrap_or(bounds)
}

#[cfg(test)]
mod tests {
    use proj4rs::{Proj, adaptors::transform_xyz};

    use super::*;

    /// The straight distance between two places on the ellipsoid, from another library.
    fn chord(a: Vec2, b: Vec2) -> f64 {
        let [from, to] = ["longlat", "geocent"]
            .map(|name| Proj::from_proj_string(&format!("+proj={name} +datum=WGS84")).unwrap());
        let [a, b] = [a, b].map(|point| {
            let (x, y, z) =
                transform_xyz(&from, &to, point.x.to_radians(), point.y.to_radians(), 0.0).unwrap();
            Vector3::new(x, y, z)
        });
        (a - b).norm()
    }

    #[test]
    fn lengths_are_metres_and_places_come_back_as_written() {
        for places in [
            [[10.0, 60.0], [10.02, 60.0], [10.01, 60.01]],
            [[179.99, -17.0], [-179.98, -17.01], [-179.99, -16.99]],
            [[359.99, 51.0], [0.02, 51.01], [0.01, 50.99]],
            [[0.0, 89.99], [120.0, 89.98], [-120.0, 89.99]],
            [[30.0, -90.0], [50.0, -89.9], [10.0, -89.95]],
            [[10.0, 78.0], [25.0, 80.0], [18.0, 77.0]],
        ] {
            let places = places.map(Vec2::from);
            let frame = Frame::around(Crs::LonLat, places);
            for (a, b) in [(0, 1), (1, 2), (0, 2)].map(|(a, b)| (places[a], places[b])) {
                let length = (frame.to_local(a) - frame.to_local(b)).norm();
                assert!((length / chord(a, b) - 1.0).abs() < 1e-3, "{a:?} to {b:?}");
                assert!((frame.to_file(frame.to_local(b)) - b).norm() < 1e-7, "{b:?}");
            }
        }
    }

    #[test]
    fn a_belt_round_the_earth_keeps_its_width() {
        let belt = Bounds::from([-0.5, -5.0, 359.5, 5.0]);
        let frame = Frame::over_grid(Crs::LonLat, belt, 0.0);
        let local = frame.local_bounds(belt);
        assert!((local.size().x - 40_075_017.0).abs() < 1.0);
        assert!((frame.file_bounds(local).min - belt.min).norm() < 1e-9);
    }
}
