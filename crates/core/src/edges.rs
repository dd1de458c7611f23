//! Line segments, indexed so that a question looks only at those beside a point or a path.

use std::fmt;

use rstar::{AABB, Envelope, ParentNode, PointDistance, RTree, RTreeNode, RTreeObject, primitives::Line};

use crate::Vec2;

type Edge = Line<[f64; 2]>;

pub(crate) struct Edges(RTree<Edge>);

impl Edges {
    pub(crate) fn new(edges: impl Iterator<Item = [Vec2; 2]>) -> Self {
        let edges = edges.filter(|[from, to]| (to - from).norm_squared().is_normal());
        Self(RTree::bulk_load(edges.map(|[from, to]| Edge::new(from.into(), to.into())).collect()))
    }

    /// The edges of a ring, which need not repeat its first point.
    pub(crate) fn sides(ring: Vec<Vec2>) -> impl Iterator<Item = [Vec2; 2]> {
        (0..ring.len()).map(move |at| [ring[at], ring[(at + 1) % ring.len()]])
    }

    pub(crate) fn nearest(&self, point: Vec2) -> Option<Vec2> {
        Some(self.0.nearest_neighbor(point.into())?.nearest_point(&point.into()).into())
    }

    /// Whether the straight path comes within `distance` of any.
    pub(crate) fn are_near(&self, from: Vec2, to: Vec2, distance: f64) -> bool {
        let path = Edge::new(from.into(), to.into());
        Corridor::new(from, to, distance).any(&self.0, |edge| {
            let is_near = |line: &Edge, other: &Edge| {
                line.distance_2(&other.from).min(line.distance_2(&other.to)) < distance * distance
            };
            is_near(edge, &path) || is_near(&path, edge) || (distance > 0.0 && meet(edge, &path))
        })
    }

    /// Whether the straight path touches any.
    pub(crate) fn are_met(&self, from: Vec2, to: Vec2) -> bool {
        Corridor::new(from, to, 0.0).any(&self.0, |edge| meet(edge, &Edge::new(from.into(), to.into())))
    }
}

/// Exact, so that no path slips between two edges at the corner that they share. A point meets nothing.
fn meet(edge: &Edge, path: &Edge) -> bool {
    let [edge, path] = [edge, path].map(|line| geo::Line::new(line.from, line.to));
    path.start != path.end && geo::Intersects::intersects(&edge, &path)
}

/// All that is within some distance of a straight path, and a little more.
pub(crate) struct Corridor {
    around: AABB<[f64; 2]>,
    from: Vec2,
    way: Vec2,
    distance: f64,
}

impl Corridor {
    pub(crate) fn new(from: Vec2, to: Vec2, distance: f64) -> Self {
        // Rounding must not hide an edge that the path just touches.
        let distance = distance + 16.0 * f64::EPSILON * from.amax().max(to.amax());
        let low = from.inf(&to).add_scalar(-distance);
        let high = from.sup(&to).add_scalar(distance);
        Self { around: AABB::from_corners(low.into(), high.into()), from, way: to - from, distance }
    }

    /// Whether `test` holds for an object in the corridor. No branch of the index that lies outside it is opened.
    pub(crate) fn any<T>(&self, index: &RTree<T>, test: impl Fn(&T) -> bool) -> bool
    where
        T: RTreeObject<Envelope = AABB<[f64; 2]>>,
    {
        self.any_under(index.root(), &test)
    }

    fn any_under<T>(&self, parent: &ParentNode<T>, test: &impl Fn(&T) -> bool) -> bool
    where
        T: RTreeObject<Envelope = AABB<[f64; 2]>>,
    {
        parent.children().iter().filter(|child| self.overlaps(&child.envelope())).any(|child| match child {
            RTreeNode::Leaf(object) => test(object),
            RTreeNode::Parent(branch) => self.any_under(branch, test),
        })
    }

    /// Two convex shapes overlap unless a line parts them, and only the axes and the path itself need be tried.
    fn overlaps(&self, envelope: &AABB<[f64; 2]>) -> bool {
        self.around.intersects(envelope) && {
            let centre = Vec2::from(envelope.center());
            let reach = (Vec2::from(envelope.upper()) - centre).add_scalar(self.distance);
            self.way.perp(&(centre - self.from)).abs() <= reach.dot(&self.way.yx().abs())
        }
    }
}

impl PartialEq for Edges {
    fn eq(&self, other: &Self) -> bool {
        self.0.iter().eq(other.0.iter())
    }
}

impl fmt::Debug for Edges {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} edges", self.0.size())
    }
}
