//! Where a raster is over a level, as polygons with holes.

use contour::ContourBuilder;
use geo::{BooleanOps, LineString, MultiPolygon, Orient, Polygon, Rect, orient::Direction};
use peakflock_core::{Bounds, Grid, Vec2};

use super::features::in_degrees;
use crate::Crs;

/// The areas where a chance is a half or more, in degrees if `crs` has a place on Earth. NaN counts as no chance.
pub(super) fn likely_areas(crs: &Crs, grid: Grid, chances: &[f64]) -> MultiPolygon {
    let step = grid.spacing();
    let is_belt = crs.is_degrees() && grid.bounds.size().x + step.x > 359.999;
    // Rings close half a cell outside the grid. Only the two ends of a belt round the Earth need that, to meet.
    let overhang = Vec2::new(if is_belt { step.x / 2.0 } else { 0.0 }, 0.0);
    let limits = Bounds { min: grid.bounds.min - overhang, max: grid.bounds.max + overhang };
    let known: Vec<_> = chances.iter().map(|chance| chance.max(0.0)).collect();
    let contours = ContourBuilder::new(grid.counts[0], grid.counts[1], true).lines(&known, &[0.5]);
    let contours = contours.expect("there is a chance for each point of the grid");
    let placed = |ring: &LineString| -> Vec<_> {
        let cells = ring.coords().map(|corner| Vec2::new(corner.x - 0.5, corner.y - 0.5));
        cells.map(|cells| limits.clamp(grid.bounds.min + step.component_mul(&cells))).collect()
    };
    let rings: Vec<_> = contours[0].geometry().iter().map(placed).collect();
    let Some(degrees) = in_degrees(crs, &rings.concat()) else { return inside(&rings, limits) };

    let mut corners = degrees.into_iter();
    let copies = |ring: &Vec<Vec2>| round_the_earth(unwrapped(corners.by_ref().take(ring.len()).collect()));
    inside(&rings.iter().flat_map(copies).collect::<Vec<_>>(), [-180.0, -90.0, 180.0, 90.0].into())
}

/// A ring whose longitudes never jump. One that goes round a pole is closed by way of that pole.
fn unwrapped(mut ring: Vec<Vec2>) -> Vec<Vec2> {
    for index in 1..ring.len() {
        ring[index].x -= 360.0 * ((ring[index].x - ring[index - 1].x) / 360.0).round();
    }
    let [first, last] = [ring[0], ring[ring.len() - 1]];
    if (last.x - first.x).abs() > 180.0 {
        let pole = 90_f64.copysign(ring.iter().map(|corner| corner.y).sum());
        ring.extend([Vec2::new(last.x, pole), Vec2::new(first.x, pole)]);
    }
    ring
}

/// The ring, moved by each number of whole turns that leaves some of it between −180 and 180.
fn round_the_earth(ring: Vec<Vec2>) -> impl Iterator<Item = Vec<Vec2>> {
    let extent = Bounds::around(ring.iter().copied()).expect("a ring has corners");
    let turns =
        ((-180.0 - extent.max.x) / 360.0).ceil() as i32..=((180.0 - extent.min.x) / 360.0).floor() as i32;
    turns.map(move |turns| ring.iter().map(|corner| corner + Vec2::x() * 360.0 * f64::from(turns)).collect())
}

/// What lies within `limits` and inside an odd number of the rings, wound as GeoJSON asks.
fn inside(rings: &[Vec<Vec2>], limits: Bounds) -> MultiPolygon {
    let Some(extent) = Bounds::around(rings.iter().flatten().copied()) else { return MultiPolygon::empty() };
    // The overlay rounds to a share of its extent, which the whole Earth would make centimetres.
    let window = extent.shared_with(limits);
    let window = Rect::new((window.min.x, window.min.y), (window.max.x, window.max.y)).to_polygon();
    let polygon = |ring: &Vec<Vec2>| Polygon::new(ring.iter().map(|at| (at.x, at.y)).collect(), Vec::new());
    rings.iter().map(polygon).collect::<MultiPolygon>().intersection(&window).orient(Direction::Default)
}

#[cfg(test)]
mod tests {
    use std::f64::consts::PI;

    use geo::{Area, BoundingRect, Contains, Point, Validation};

    use super::*;

    /// The areas where `depth` is positive.
    fn areas(crs: &Crs, bounds: [f64; 4], depth: impl Fn(Vec2) -> f64) -> MultiPolygon {
        let grid = Grid { bounds: bounds.into(), counts: [72, 60] };
        let chances: Vec<_> = grid.points().map(|point| 0.5 + depth(point).atan() / PI).collect();
        let areas = likely_areas(crs, grid, &chances);
        assert!(areas.is_valid(), "{:?}", areas.validation_errors());
        areas
    }

    #[test]
    fn an_island_in_a_hole_is_a_polygon_of_its_own() {
        let depth = |point: Vec2| (1.0 - point.norm()).max(1.0 - (point.norm() - 3.0).abs());
        let found = areas(&Crs::Plain, [-5.0, -5.0, 5.0, 5.0], depth);
        let mut holes: Vec<_> = found.iter().map(|polygon| polygon.interiors().len()).collect();
        holes.sort_unstable();
        assert_eq!(holes, [0, 1]);
        assert!((found.signed_area() / (13.0 * PI) - 1.0).abs() < 0.005);
    }

    #[test]
    fn areas_end_at_the_bounds_and_at_closed_cells() {
        let bounds = [0.0, 0.0, 10.0, 10.0];
        assert!((areas(&Crs::Plain, bounds, |_| 1.0).signed_area() - 100.0).abs() < 1e-6);
        assert!(areas(&Crs::LonLat, bounds, |_| -1.0).0.is_empty());
        let half = areas(&Crs::Plain, bounds, |point| if point.x < 5.0 { 1e9 } else { f64::NAN });
        assert!((half.signed_area() - 50.0).abs() < 1e-3);
    }

    #[test]
    fn areas_are_cut_at_the_antimeridian_and_nowhere_else() {
        let disc =
            areas(&Crs::LonLat, [175.0, -5.0, 185.0, 5.0], |point| 3.0 - (point - Vec2::x() * 181.0).norm());
        assert_eq!(disc.0.len(), 2);
        assert!((disc.signed_area() / (9.0 * PI) - 1.0).abs() < 0.005);
        let extent = disc.bounding_rect().unwrap();
        assert!((extent.min().x + 180.0).abs() < 1e-6 && (extent.max().x - 180.0).abs() < 1e-6);

        let belt = areas(&Crs::LonLat, [0.0, -30.0, 355.0, 30.0], |point| 10.0 - point.y.abs());
        assert!(belt.0.len() == 1 && (belt.signed_area() / 7200.0 - 1.0).abs() < 0.005, "{belt:?}");
    }

    #[test]
    fn a_cap_holds_its_pole() {
        let arctic = Crs::from_epsg(3413).unwrap();
        let cap = areas(&arctic, [-1e6, -1e6, 1e6, 1e6], |point| 5.0 - point.norm() / 1e5);
        let holds = |longitude: i32, latitude| cap.contains(&Point::new(f64::from(longitude), latitude));
        assert!((-179..180).all(|longitude| holds(longitude, 89.9) && !holds(longitude, 85.0)));
    }
}
