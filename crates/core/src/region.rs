//! The surveillance region ℛ: where agents may be.

use std::f64::consts::TAU;

use serde::{Deserialize, Serialize};

use crate::{Bounds, Mask, Shore, Vec2, Zones};

/// A search for a foothold tries this many directions, at distances that grow by this factor.
const BEARINGS: u32 = 16;
const WIDENING: f64 = 1.2;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Region {
    pub bounds: Bounds,
    /// Agents stay inside one of these. With none, the bounds are the only fence.
    pub fence: Zones,
    pub obstacles: Zones,
    /// Where the field has no data, such as land around a lake.
    pub gaps: Option<Mask>,
    /// Set only by [`Region::inset`], and so never sent or stored.
    #[serde(skip)]
    pub margin: Option<Margin>,
}

/// A strip along every edge of a region that is not free either.
#[derive(Clone, Debug, PartialEq)]
pub struct Margin {
    pub width: f64,
    pub shore: Shore,
}

impl Region {
    /// A rectangle with nothing in it.
    pub fn open(bounds: Bounds) -> Self {
        Self { bounds, fence: Zones::default(), obstacles: Zones::default(), gaps: None, margin: None }
    }

    /// The part of the region that is at least `width` from every wall, fence, obstacle and gap.
    pub fn inset(&self, width: f64) -> Self {
        Self { margin: Some(Margin { width, shore: self.shore() }), ..self.clone() }
    }

    pub fn shore(&self) -> Shore {
        Shore::new(self.bounds, &self.fence, &self.obstacles, self.gaps.as_ref())
    }

    pub fn is_open(&self) -> bool {
        self.fence.is_empty() && self.obstacles.is_empty() && self.gaps.is_none() && self.margin.is_none()
    }

    pub fn is_free(&self, point: Vec2) -> bool {
        self.holds(point) && self.keeps_margin(point, point)
    }

    /// Whether every point of the straight path is free.
    pub fn path_is_free(&self, from: Vec2, to: Vec2) -> bool {
        self.holds_path(from, to) && self.keeps_margin(from, to)
    }

    /// `point` if it is free. For one in the margin, about the nearest free point that lies in plain sight.
    pub fn foothold(&self, point: Vec2) -> Option<Vec2> {
        if self.is_free(point) {
            return Some(point);
        }
        let nearest = self.margin.as_ref()?.width / f64::from(BEARINGS);
        let radii = std::iter::successors(Some(nearest), |radius| Some(radius * WIDENING));
        let ring = |radius: f64| {
            let angles = (0..BEARINGS).map(|bearing| TAU * f64::from(bearing) / f64::from(BEARINGS));
            angles.map(move |angle| point + radius * Vec2::new(angle.cos(), angle.sin()))
        };
        let mut tried =
            radii.take_while(|&radius| 0.0 < radius && radius < self.bounds.size().max()).flat_map(ring);
        tried.find(|&spot| self.is_free(spot) && self.holds_path(point, spot))
    }

    fn holds(&self, point: Vec2) -> bool {
        self.bounds.contains(point)
            && !self.gaps.as_ref().is_some_and(|gaps| gaps.blocks(point))
            && (self.fence.is_empty() || self.fence.contains(point))
            && !self.obstacles.contains(point)
    }

    fn holds_path(&self, from: Vec2, to: Vec2) -> bool {
        self.holds(from)
            && self.holds(to)
            && !self.gaps.as_ref().is_some_and(|gaps| gaps.blocks_path(from, to))
            && (self.fence.is_empty() || self.fence.holds_path(from, to))
            && !self.obstacles.is_crossed_by(from, to)
    }

    fn keeps_margin(&self, from: Vec2, to: Vec2) -> bool {
        self.margin.as_ref().is_none_or(|margin| !margin.shore.is_near(from, to, margin.width))
    }
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::{Layer, Raster, Zone, random::stream};

    /// A region with a fence, an obstacle and scattered gaps.
    fn cluttered(random: &mut impl RngExt) -> Region {
        let bounds = Bounds::from([0.0, 0.0, 10.0, 10.0]);
        let values = (0..400).map(|_| if random.random_bool(0.05) { f64::NAN } else { 0.0 }).collect();
        let raster = Raster { bounds, counts: [20, 20], layers: vec![Layer { time: 0.0, values }] };
        let outline = [[0.5, 0.5], [9.5, 1.0], [9.0, 9.0], [5.0, 6.0], [1.0, 9.0]].map(Vec2::from).to_vec();
        Region {
            fence: vec![Zone::Polygon(vec![outline])].into(),
            obstacles: vec![Zone::Circle { centre: Vec2::new(4.0, 3.0), radius: 1.0 }].into(),
            gaps: raster.gaps(),
            ..Region::open(bounds)
        }
    }

    #[test]
    fn a_path_is_free_when_its_points_are() {
        let mut random = stream(1, "paths", &[]);
        let whole = cluttered(&mut random);
        for region in [whole.inset(0.05), whole] {
            let mut free = 0;
            for _ in 0..300 {
                let [from, to] =
                    [(); 2].map(|()| region.bounds.at(Vec2::new(random.random(), random.random())));
                let sampled =
                    (0..=20_000).all(|step| region.is_free(from.lerp(&to, f64::from(step) / 20_000.0)));
                assert_eq!(region.path_is_free(from, to), sampled, "{from:?} to {to:?}");
                free += usize::from(sampled);
            }
            assert!((15..280).contains(&free), "{free}");
        }
    }

    #[test]
    fn an_inset_holds_the_points_whose_whole_disc_is_free_and_each_other_has_a_foothold() {
        let mut random = stream(1, "insets", &[]);
        let region = cluttered(&mut random);
        let inset = region.inset(0.2);
        let mut in_the_margin = 0;
        for _ in 0..1000 {
            let point = region.bounds.at(Vec2::new(random.random(), random.random()));
            let disc_is_free = |radius: f64| {
                let mut angles = (0..720).map(|step| TAU * f64::from(step) / 720.0);
                angles.all(|angle| {
                    region.path_is_free(point, point + radius * Vec2::new(angle.cos(), angle.sin()))
                })
            };
            assert!(
                if inset.is_free(point) { disc_is_free(0.199) } else { !disc_is_free(0.205) },
                "{point:?}"
            );
            if region.is_free(point) && !inset.is_free(point) {
                let spot = inset.foothold(point).unwrap();
                assert!(inset.is_free(spot) && region.path_is_free(point, spot));
                in_the_margin += 1;
            }
        }
        assert!(in_the_margin > 50);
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
