//! Every line at which the free part of a region ends, indexed for questions of distance.

use std::{f64::consts::TAU, fmt, sync::Arc};

use geo::{Distance, Euclidean, Intersects, Rect};
use rstar::{AABB, RTree, RTreeObject, SelectionFunction, primitives::Line};

use crate::{Bounds, Mask, Vec2, Zone};

/// A polygon of this many corners, drawn round a circle, is within an eighth of a percent of it.
const CIRCLE_CORNERS: u32 = 64;

type Edge = Line<[f64; 2]>;

#[derive(Clone)]
pub struct Shore(Arc<RTree<Edge>>);

impl Shore {
    pub(crate) fn new<'a>(
        bounds: Bounds,
        zones: impl Iterator<Item = &'a Zone>,
        gaps: Option<&Mask>,
    ) -> Self {
        let corners = [[0.0, 0.0], [1.0, 0.0], [1.0, 1.0], [0.0, 1.0]];
        let walls = corners.map(|corner| bounds.at(corner.into())).to_vec();
        let rings = zones.flat_map(rings_of).chain([walls]);
        let sides = |ring: Vec<Vec2>| (0..ring.len()).map(move |at| [ring[at], ring[(at + 1) % ring.len()]]);
        let edges = rings.flat_map(sides).chain(gaps.into_iter().flat_map(Mask::outline));
        let edges = edges.filter(|[from, to]| (to - from).norm_squared().is_normal());
        Self(Arc::new(RTree::bulk_load(edges.map(|[from, to]| Edge::new(from.into(), to.into())).collect())))
    }

    /// The point of the shore that is nearest to `point`.
    pub fn nearest(&self, point: Vec2) -> Vec2 {
        let edge = self.0.nearest_neighbor(point.into()).expect("a region has walls");
        edge.nearest_point(&point.into()).into()
    }

    /// Whether the straight path comes within `distance` of the shore.
    pub fn is_near(&self, from: Vec2, to: Vec2, distance: f64) -> bool {
        let path = geo::Line::new((from.x, from.y), (to.x, to.y));
        self.0.locate_with_selection_function(Beside { path, distance }).next().is_some()
    }
}

/// Picks the edges within `distance` of a path, and opens no branch of the index that lies farther off.
struct Beside {
    path: geo::Line,
    distance: f64,
}

impl SelectionFunction<Edge> for Beside {
    fn should_unpack_parent(&self, envelope: &AABB<[f64; 2]>) -> bool {
        let low = envelope.lower().map(|at| at - self.distance);
        let high = envelope.upper().map(|at| at + self.distance);
        Rect::new(low, high).intersects(&self.path)
    }

    fn should_unpack_leaf(&self, edge: &Edge) -> bool {
        self.should_unpack_parent(&edge.envelope())
            && Euclidean.distance(&self.path, &geo::Line::new(edge.from, edge.to)) < self.distance
    }
}

fn rings_of(zone: &Zone) -> Vec<Vec<Vec2>> {
    match zone {
        Zone::Polygon(rings) => rings.clone(),
        Zone::Circle { centre, radius } => {
            let step = TAU / f64::from(CIRCLE_CORNERS);
            let reach = radius / (step / 2.0).cos();
            let angles = (0..CIRCLE_CORNERS).map(|corner| step * f64::from(corner));
            vec![angles.map(|angle| centre + reach * Vec2::new(angle.cos(), angle.sin())).collect()]
        }
    }
}

impl PartialEq for Shore {
    fn eq(&self, other: &Self) -> bool {
        self.0.iter().eq(other.0.iter())
    }
}

impl fmt::Debug for Shore {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "a shore of {} edges", self.0.size())
    }
}
