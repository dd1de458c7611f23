//! Every line at which the free part of a region ends, indexed for questions of distance.

use std::sync::Arc;

use crate::{Bounds, Mask, Vec2, Zones, edges::Edges};

/// The zones keep their own indices, so that every agent in a process shares them.
#[derive(Clone, Debug, PartialEq)]
pub struct Shore([Arc<Edges>; 3]);

impl Shore {
    pub(crate) fn new(bounds: Bounds, fence: &Zones, obstacles: &Zones, gaps: Option<&Mask>) -> Self {
        let corners = [[0.0, 0.0], [1.0, 0.0], [1.0, 1.0], [0.0, 1.0]];
        let walls = Edges::sides(corners.map(|corner| bounds.at(corner.into())).to_vec());
        let others = Edges::new(walls.chain(gaps.into_iter().flat_map(Mask::outline)));
        Self([fence.edges(), obstacles.edges(), Arc::new(others)])
    }

    /// The point of the shore that is nearest to `point`.
    pub fn nearest(&self, point: Vec2) -> Vec2 {
        let of_each = self.0.iter().filter_map(|edges| edges.nearest(point));
        of_each.min_by_key(|near| (near - point).norm_squared().to_bits()).expect("a region has walls")
    }

    /// Whether the straight path comes within `distance` of the shore.
    pub fn is_near(&self, from: Vec2, to: Vec2, distance: f64) -> bool {
        self.0.iter().any(|edges| edges.are_near(from, to, distance))
    }
}
