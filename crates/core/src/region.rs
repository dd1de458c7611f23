//! The surveillance region ℛ: where agents may be.

use serde::{Deserialize, Serialize};

use crate::{Bounds, Mask, Vec2, Zone};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Region {
    pub bounds: Bounds,
    /// Agents stay inside one of these. With none, the bounds are the only fence.
    pub fence: Vec<Zone>,
    pub obstacles: Vec<Zone>,
    /// Where the field has no data, such as land around a lake.
    pub gaps: Option<Mask>,
}

impl Region {
    /// A rectangle with nothing in it.
    pub fn open(bounds: Bounds) -> Self {
        Self { bounds, fence: Vec::new(), obstacles: Vec::new(), gaps: None }
    }

    pub fn is_open(&self) -> bool {
        self.fence.is_empty() && self.obstacles.is_empty() && self.gaps.is_none()
    }

    pub fn is_free(&self, point: Vec2) -> bool {
        self.bounds.contains(point)
            && !self.gaps.as_ref().is_some_and(|gaps| gaps.blocks(point))
            && (self.fence.is_empty() || self.fence.iter().any(|zone| zone.contains(point)))
            && !self.obstacles.iter().any(|zone| zone.contains(point))
    }

    /// Whether every point of the straight path is free.
    pub fn path_is_free(&self, from: Vec2, to: Vec2) -> bool {
        let holds_path = |zone: &Zone| zone.contains(from) && !zone.is_crossed_by(from, to);
        self.is_free(from)
            && self.is_free(to)
            && !self.gaps.as_ref().is_some_and(|gaps| gaps.blocks_path(from, to))
            && (self.fence.is_empty() || self.fence.iter().any(holds_path))
            && !self.obstacles.iter().any(|zone| zone.is_crossed_by(from, to))
    }
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::{Layer, Raster, random::stream};

    #[test]
    fn a_path_is_free_when_its_points_are() {
        let mut random = stream(1, "paths", &[]);
        let bounds = Bounds::from([0.0, 0.0, 10.0, 10.0]);
        let values = (0..400).map(|_| if random.random_bool(0.05) { f64::NAN } else { 0.0 }).collect();
        let raster = Raster { bounds, counts: [20, 20], layers: vec![Layer { time: 0.0, values }] };
        let outline = [[0.5, 0.5], [9.5, 1.0], [9.0, 9.0], [5.0, 6.0], [1.0, 9.0]].map(Vec2::from).to_vec();
        let region = Region {
            bounds,
            fence: vec![Zone::Polygon(vec![outline])],
            obstacles: vec![Zone::Circle { centre: Vec2::new(4.0, 3.0), radius: 1.0 }],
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
}
