//! Shapes that fence agents in or keep them out, indexed so that a question looks at the nearby edges alone.

use std::{fmt, ops::Deref, sync::Arc};

use geo::{
    Contains, Coord, Intersects, Line, LinesIter, Orient, Polygon, indexed::IntervalTreeMultiPolygon,
    orient::Direction,
};
use rstar::{AABB, RTree, RTreeObject};
use serde::{Deserialize, Serialize};

use crate::{Bounds, Vec2};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Zone {
    Circle {
        centre: Vec2,
        radius: f64,
    },
    /// An outline and then its holes. A ring need not repeat its first point.
    Polygon(Vec<Vec<Vec2>>),
}

impl Zone {
    /// The rectangle around the zones, if there are any.
    pub fn around(zones: &[Self]) -> Option<Bounds> {
        Bounds::around(zones.iter().filter_map(Self::bounds).flat_map(|bounds| [bounds.min, bounds.max]))
    }

    /// None if the zone has no corners, or one of its numbers is not finite.
    fn bounds(&self) -> Option<Bounds> {
        let extremities = match self {
            Self::Circle { centre, radius } => vec![centre.add_scalar(-radius), centre.add_scalar(*radius)],
            Self::Polygon(rings) => rings.concat(),
        };
        extremities.iter().all(|point| point.sum().is_finite()).then(|| Bounds::around(extremities))?
    }
}

/// A list of zones. Only the list is sent or stored; its index is built again on arrival.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(from = "Vec<Zone>", into = "Vec<Zone>")]
pub struct Zones {
    list: Arc<[Zone]>,
    index: Arc<RTree<Indexed>>,
}

impl Zones {
    pub fn contains(&self, point: Vec2) -> bool {
        self.near(point, point).any(|shape| shape.contains(point))
    }

    /// Whether the whole straight path lies in one of the zones.
    pub fn holds_path(&self, from: Vec2, to: Vec2) -> bool {
        self.near(from, from).any(|shape| shape.contains(from) && !shape.is_crossed_by(from, to))
    }

    /// Whether the straight path meets the edge of any zone.
    pub fn is_crossed_by(&self, from: Vec2, to: Vec2) -> bool {
        self.near(from, to).any(|shape| shape.is_crossed_by(from, to))
    }

    fn near(&self, from: Vec2, to: Vec2) -> impl Iterator<Item = &Shape> {
        let around = AABB::from_corners(from.into(), to.into());
        self.index.locate_in_envelope_intersecting(around).map(|indexed| &indexed.shape)
    }
}

struct Indexed {
    bounds: Bounds,
    shape: Shape,
}

impl RTreeObject for Indexed {
    type Envelope = AABB<[f64; 2]>;

    fn envelope(&self) -> Self::Envelope {
        AABB::from_corners(self.bounds.min.into(), self.bounds.max.into())
    }
}

enum Shape {
    Circle { centre: Vec2, radius: f64 },
    Polygon { inside: IntervalTreeMultiPolygon<f64>, edges: RTree<Line> },
}

impl Shape {
    fn of(zone: &Zone) -> Self {
        match zone {
            &Zone::Circle { centre, radius } => Self::Circle { centre, radius },
            Zone::Polygon(rings) => {
                let polygon = polygon_of(rings).orient(Direction::Default);
                let edges = RTree::bulk_load(polygon.lines_iter().collect());
                Self::Polygon { inside: IntervalTreeMultiPolygon::new(&polygon.into()), edges }
            }
        }
    }

    fn contains(&self, point: Vec2) -> bool {
        match self {
            Self::Circle { centre, radius } => (point - centre).norm() < *radius,
            Self::Polygon { inside, .. } => inside.contains(&off_the_edge(point)),
        }
    }

    fn is_crossed_by(&self, from: Vec2, to: Vec2) -> bool {
        match self {
            Self::Circle { centre, .. } => {
                let path = to - from;
                let along = (centre - from).dot(&path) / path.norm_squared().max(f64::MIN_POSITIVE);
                self.contains(from + along.clamp(0.0, 1.0) * path)
                    && !(self.contains(from) && self.contains(to))
            }
            Self::Polygon { edges, .. } => {
                let path = Line::new(off_the_edge(from), off_the_edge(to));
                edges.locate_in_envelope_intersecting(path.envelope()).any(|edge| edge.intersects(&path))
            }
        }
    }
}

/// The polygon of an outline and its holes.
pub fn polygon_of(rings: &[Vec<Vec2>]) -> Polygon {
    let mut rings = rings.iter().map(|ring| ring.iter().map(|point| (point.x, point.y)).collect());
    Polygon::new(rings.next().unwrap_or_else(geo::LineString::empty), rings.collect())
}

/// The point moved by a hair, further east than north, so that one on an edge falls to one side of it. As with a
/// raster's cells, a zone then holds its west and south edges, and two that touch leave no line between them.
fn off_the_edge(point: Vec2) -> Coord {
    let hair = f64::EPSILON * point.amax().max(1.0);
    Coord { x: point.x + 16.0 * hair, y: point.y + 2.0 * hair }
}

impl From<Vec<Zone>> for Zones {
    fn from(list: Vec<Zone>) -> Self {
        let indexed = |zone: &Zone| Some(Indexed { bounds: zone.bounds()?, shape: Shape::of(zone) });
        let index = RTree::bulk_load(list.iter().filter_map(indexed).collect());
        Self { list: list.into(), index: Arc::new(index) }
    }
}

impl FromIterator<Zone> for Zones {
    fn from_iter<I: IntoIterator<Item = Zone>>(zones: I) -> Self {
        Vec::from_iter(zones).into()
    }
}

impl From<Zones> for Vec<Zone> {
    fn from(zones: Zones) -> Self {
        zones.to_vec()
    }
}

impl Deref for Zones {
    type Target = [Zone];

    fn deref(&self) -> &[Zone] {
        &self.list
    }
}

impl PartialEq for Zones {
    fn eq(&self, other: &Self) -> bool {
        self.list == other.list
    }
}

impl fmt::Debug for Zones {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.list.fmt(formatter)
    }
}
