//! The surveillance region ℛ: where agents may be.

use serde::{Deserialize, Serialize};

use crate::{Bounds, Mask, Vec2, Zones};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Region {
    pub bounds: Bounds,
    /// Agents stay inside one of these. With none, the bounds are the only fence.
    pub fence: Zones,
    pub obstacles: Zones,
    /// Where the field has no data, such as land around a lake.
    pub gaps: Option<Mask>,
}

impl Region {
    /// A rectangle with nothing in it.
    pub fn open(bounds: Bounds) -> Self {
        Self { bounds, fence: Zones::default(), obstacles: Zones::default(), gaps: None }
    }

    pub fn is_open(&self) -> bool {
        self.fence.is_empty() && self.obstacles.is_empty() && self.gaps.is_none()
    }

    pub fn is_free(&self, point: Vec2) -> bool {
        self.bounds.contains(point)
            && !self.gaps.as_ref().is_some_and(|gaps| gaps.blocks(point))
            && (self.fence.is_empty() || self.fence.contains(point))
            && !self.obstacles.contains(point)
    }

    /// Whether every point of the straight path is free.
    pub fn path_is_free(&self, from: Vec2, to: Vec2) -> bool {
        self.is_free(from)
            && self.is_free(to)
            && !self.gaps.as_ref().is_some_and(|gaps| gaps.blocks_path(from, to))
            && (self.fence.is_empty() || self.fence.holds_path(from, to))
            && !self.obstacles.is_crossed_by(from, to)
    }
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::{Layer, Raster, Zone, random::stream};

    #[test]
    fn a_path_is_free_when_its_points_are() {
        let mut random = stream(1, "paths", &[]);
        let bounds = Bounds::from([0.0, 0.0, 10.0, 10.0]);
        let values = (0..400).map(|_| if random.random_bool(0.05) { f64::NAN } else { 0.0 }).collect();
        let raster = Raster { bounds, counts: [20, 20], layers: vec![Layer { time: 0.0, values }] };
        let outline = [[0.5, 0.5], [9.5, 1.0], [9.0, 9.0], [5.0, 6.0], [1.0, 9.0]].map(Vec2::from).to_vec();
        let region = Region {
            bounds,
            fence: vec![Zone::Polygon(vec![outline])].into(),
            obstacles: vec![Zone::Circle { centre: Vec2::new(4.0, 3.0), radius: 1.0 }].into(),
            gaps: raster.gaps(),
        };
        let mut free = 0;
        for _ in 0..300 {
            let [from, to] = [(); 2].map(|()| bounds.at(Vec2::new(random.random(), random.random())));
            let sampled = (0..=20_000).all(|step| region.is_free(from.lerp(&to, f64::from(step) / 20_000.0)));
            assert_eq!(region.path_is_free(from, to), sampled, "{from:?} to {to:?}");
            free += usize::from(sampled);
        }
        assert!((20..280).contains(&free));
    }

    fn square(west: f64, south: f64, side: f64) -> Vec<Vec2> {
        let corners = [[0.0, 0.0], [1.0, 0.0], [1.0, 1.0], [0.0, 1.0]];
        corners.map(|corner| Vec2::new(west, south) + side * Vec2::from(corner)).to_vec()
    }

    #[test]
    fn a_zone_holds_its_west_and_south_edges_and_not_its_holes() {
        let fence = vec![Zone::Polygon(vec![square(0.0, 0.0, 10.0), square(4.0, 4.0, 2.0)])].into();
        let region = Region { fence, ..Region::open([-5.0, -5.0, 15.0, 15.0].into()) };
        let points = [[0.0, 0.0], [5.0, 0.0], [10.0, 5.0], [5.0, 10.0], [5.0, 5.0], [6.0, 5.0]];
        assert_eq!(points.map(|point| region.is_free(point.into())), [true, true, false, false, false, true]);
        assert!(region.path_is_free(Vec2::zeros(), Vec2::new(9.0, 0.0)));
        assert!(!region.path_is_free(Vec2::new(1.0, 5.0), Vec2::new(9.0, 5.0)));
    }

    #[test]
    fn the_index_finds_each_of_many_obstacles_after_a_trip_on_the_wire() {
        let corners = || (0..900).map(|at| 2.0 * Vec2::new(f64::from(at % 30), f64::from(at / 30)));
        let obstacles =
            corners().map(|corner| Zone::Polygon(vec![square(corner.x, corner.y, 1.0)])).collect();
        let sent = Region { obstacles, ..Region::open([-1.0, -1.0, 61.0, 61.0].into()) };
        let region: Region = crate::codec::decode(&crate::codec::encode(&sent)).unwrap();
        for corner in corners() {
            let beside = corner + Vec2::new(-0.5, 0.5);
            assert!(!region.is_free(corner.add_scalar(0.5)));
            assert!(!region.path_is_free(beside, beside + Vec2::new(2.0, 0.0)));
            assert!(region.path_is_free(beside, beside + Vec2::new(0.0, 2.0)));
        }
    }
}
