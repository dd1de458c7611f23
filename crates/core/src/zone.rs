//! Shapes that fence agents in or keep them out, indexed so that a question looks at the nearby edges alone.

use std::{
    f64::consts::TAU,
    fmt,
    ops::Deref,
    sync::{Arc, OnceLock},
};

use geo::{Contains, Coord, Orient, Polygon, indexed::IntervalTreeMultiPolygon, orient::Direction};
use rstar::{AABB, RTree, RTreeObject};
use serde::{Deserialize, Serialize};

use crate::{
    Bounds, Vec2,
    edges::{Corridor, Edges},
};

/// A polygon of this many corners, drawn round a circle, is within an eighth of a percent of it.
const CIRCLE_CORNERS: u32 = 64;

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

    /// The edges of its rings, or of a polygon just outside a circle.
    fn edges(&self) -> impl Iterator<Item = [Vec2; 2]> {
        let rings = match self {
            Self::Polygon(rings) => rings.clone(),
            Self::Circle { centre, radius } => {
                let step = TAU / f64::from(CIRCLE_CORNERS);
                let reach = radius / (step / 2.0).cos();
                let angles = (0..CIRCLE_CORNERS).map(|corner| step * f64::from(corner));
                vec![angles.map(|angle| centre + reach * Vec2::new(angle.cos(), angle.sin())).collect()]
            }
        };
        rings.into_iter().flat_map(Edges::sides)
    }
}

/// A list of zones. Only the list is sent or stored; its index is built again on arrival.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(from = "Vec<Zone>", into = "Vec<Zone>")]
pub struct Zones {
    list: Arc<[Zone]>,
    index: Arc<RTree<Indexed>>,
    /// Only craft ask for these.
    edges: Arc<OnceLock<Arc<Edges>>>,
}

impl Zones {
    pub fn contains(&self, point: Vec2) -> bool {
        self.any_on(point, point, |shape| shape.contains(point))
    }

    /// Whether the whole straight path lies in one of the zones.
    pub fn holds_path(&self, from: Vec2, to: Vec2) -> bool {
        self.any_on(from, from, |shape| shape.contains(from) && !shape.is_crossed_by(from, to))
    }

    /// Whether the straight path meets the edge of any zone.
    pub fn is_crossed_by(&self, from: Vec2, to: Vec2) -> bool {
        self.any_on(from, to, |shape| shape.is_crossed_by(from, to))
    }

    pub(crate) fn edges(&self) -> Arc<Edges> {
        self.edges.get_or_init(|| Edges::new(self.iter().flat_map(Zone::edges)).into()).clone()
    }

    fn any_on(&self, from: Vec2, to: Vec2, test: impl Fn(&Shape) -> bool) -> bool {
        Corridor::new(from, to, 0.0).any(&self.index, |indexed| test(&indexed.shape))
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
    Polygon { inside: IntervalTreeMultiPolygon<f64>, edges: Edges },
}

impl Shape {
    fn of(zone: &Zone) -> Self {
        match zone {
            &Zone::Circle { centre, radius } => Self::Circle { centre, radius },
            Zone::Polygon(rings) => {
                let polygon = polygon_of(rings).orient(Direction::Default);
                let edges = Edges::new(zone.edges());
                Self::Polygon { inside: IntervalTreeMultiPolygon::new(&polygon.into()), edges }
            }
        }
    }

    fn contains(&self, point: Vec2) -> bool {
        match self {
            Self::Circle { centre, radius } => (point - centre).norm() < *radius,
            Self::Polygon { inside, .. } => {
                inside.contains(&Coord::from(<[f64; 2]>::from(off_the_edge(point))))
            }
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
            Self::Polygon { edges, .. } => edges.are_met(off_the_edge(from), off_the_edge(to)),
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
fn off_the_edge(point: Vec2) -> Vec2 {
    let hair = f64::EPSILON * point.amax().max(1.0);
    point + hair * Vec2::new(16.0, 2.0)
}

impl From<Vec<Zone>> for Zones {
    fn from(list: Vec<Zone>) -> Self {
        let indexed = |zone: &Zone| Some(Indexed { bounds: zone.bounds()?, shape: Shape::of(zone) });
        let index = RTree::bulk_load(list.iter().filter_map(indexed).collect());
        Self { list: list.into(), index: Arc::new(index), edges: Arc::default() }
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
