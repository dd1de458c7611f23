//! A k-d tree of readings, in which each node stands for the mean of all those under it.

use std::{collections::BinaryHeap, ops::Range};

use super::{
    kernel::{Kernel, Point},
    system::Datum,
};

/// Readings are pooled for good once that adds less than this share to the variance of their mean.
const NEGLIGIBLE: f64 = 0.02;
/// In length scales. A wider pool would lose what its readings say of the slope.
const MAX_POOL_RADIUS: f64 = 0.12;
/// A little off the middle, so that readings on a lattice do not lie on the cut.
const CUT: f64 = 0.498_7;

#[derive(Clone, Copy)]
pub(super) struct Entry {
    /// In length scales.
    pub(super) point: Point,
    pub(super) value: f64,
    pub(super) reading: u32,
}

pub(super) struct Node {
    centroid: Point,
    pub(super) value: f64,
    /// The root-mean-square distance of the readings from the centroid.
    radius: f64,
    entries: [u32; 2],
    leaves: u32,
    axis: u8,
    cut: f64,
}

/// Nodes are stored depth first: a node's low child follows it, and its high child follows the low child's subtree.
pub(super) struct Tree {
    kernel: Kernel,
    pub(super) entries: Vec<Entry>,
    nodes: Vec<Node>,
}

/// A node with the box of all the points that lead down to it.
#[derive(Clone, Copy)]
pub(super) struct Tile {
    pub(super) node: usize,
    corners: [Point; 2],
}

impl Node {
    pub(super) fn entries(&self) -> Range<usize> {
        self.entries[0] as usize..self.entries[1] as usize
    }
}

fn corners_of(entries: &[Entry]) -> [Point; 2] {
    entries
        .iter()
        .fold([entries[0].point; 2], |[low, high], entry| [low.inf(&entry.point), high.sup(&entry.point)])
}

impl Tree {
    /// There must be at least one entry.
    pub(super) fn new(kernel: Kernel, entries: Vec<Entry>) -> Self {
        let mut tree = Self { kernel, entries, nodes: Vec::new() };
        tree.grow(0..tree.entries.len());
        tree
    }

    fn grow(&mut self, range: Range<usize>) -> u32 {
        let index = self.nodes.len();
        let entries = &mut self.entries[range.clone()];
        let origin = entries[0].point;
        let count = entries.len() as f64;
        let mut sum = Point::zeros();
        let mut squares = 0.0;
        let mut total = 0.0;
        let [mut low, mut high] = [origin; 2];
        for entry in entries.iter() {
            let offset = entry.point - origin;
            (sum, squares, total) = (sum + offset, squares + offset.norm_squared(), total + entry.value);
            (low, high) = (low.inf(&entry.point), high.sup(&entry.point));
        }
        let radius = (squares / count - (sum / count).norm_squared()).max(0.0).sqrt();
        let (axis, side) = (high - low).argmax();
        let cut = low[axis] + CUT * side;
        let centroid = origin + sum / count;
        let value = total / count;
        let span = [range.start as u32, range.end as u32];
        self.nodes.push(Node { centroid, value, radius, entries: span, leaves: 1, axis: axis as u8, cut });
        let negligible = radius < MAX_POOL_RADIUS
            && self.kernel.shape.pooling_error(radius) < NEGLIGIBLE * self.kernel.noise / count;
        if negligible || cut <= low[axis] {
            return 1;
        }
        let mut below = 0;
        for at in 0..entries.len() {
            entries.swap(below, at);
            below += usize::from(entries[below].point[axis] < cut);
        }
        let middle = range.start + below;
        self.nodes[index].leaves = self.grow(range.start..middle) + self.grow(middle..range.end);
        self.nodes[index].leaves
    }

    pub(super) fn leaf_count(&self) -> usize {
        self.nodes[0].leaves as usize
    }

    /// In an order in which neighbours are mostly near each other.
    pub(super) fn leaves(&self) -> impl Iterator<Item = &Node> {
        self.nodes.iter().filter(|node| node.leaves == 1)
    }

    fn children(&self, index: usize) -> [usize; 2] {
        [index + 1, index + 2 * self.nodes[index + 1].leaves as usize]
    }

    pub(super) fn root(&self) -> Tile {
        Tile { node: 0, corners: corners_of(&self.entries) }
    }

    /// The first node with at most this many leaves on the way down from `tile` towards a point.
    pub(super) fn descend(&self, mut tile: Tile, point: &Point, leaves: usize) -> Tile {
        while self.nodes[tile.node].leaves as usize > leaves {
            let Node { axis, cut, .. } = self.nodes[tile.node];
            let side = usize::from(point[usize::from(axis)] >= cut);
            tile.corners[1 - side][usize::from(axis)] = cut;
            tile.node = self.children(tile.node)[side];
        }
        tile
    }

    /// At most `count` nodes that between them hold every reading: the tile's own leaves, single readings near it, and
    /// ever larger pools further out.
    pub(super) fn surroundings(&self, tile: &Tile, count: usize) -> Vec<usize> {
        let own = self.nodes[tile.node].entries();
        let reach = 0.5 * self.nodes[tile.node].radius + 0.1 * (tile.corners[1] - tile.corners[0]).norm();
        let urgency = |index: usize| {
            let node = &self.nodes[index];
            let gap = (node.centroid.sup(&tile.corners[0]).inf(&tile.corners[1]) - node.centroid).norm();
            let urgency = if node.leaves == 1 {
                0.0
            } else if node.entries().start < own.end && own.start < node.entries().end {
                f64::INFINITY
            } else {
                node.radius / ((gap - node.radius).max(0.0) + reach).powi(2)
            };
            // The bits of numbers that are not negative sort as the numbers do.
            (urgency.to_bits(), index)
        };
        let mut open = BinaryHeap::from([urgency(0)]);
        while let Some(&(bits, index)) = open.peek()
            && bits > 0
            && (open.len() < count || bits == f64::INFINITY.to_bits())
        {
            open.pop();
            open.extend(self.children(index).map(urgency));
        }
        open.into_iter().map(|(_, index)| index).collect()
    }

    pub(super) fn site(&self, index: usize) -> Datum {
        let node = &self.nodes[index];
        let noise =
            self.kernel.noise / node.entries().len() as f64 + self.kernel.shape.pooling_error(node.radius);
        Datum { point: node.centroid, value: node.value, noise }
    }
}
