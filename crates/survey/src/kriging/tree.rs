//! A k-d tree of readings, in which each node stands for the mean of all those under it.

use std::ops::Range;

use peakflock_core::Bounds;
use peakflock_gp::vectorised;

use super::{
    kernel::{Covariance, Point},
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
    pub(super) centroid: Point,
    pub(super) value: f64,
    /// The root-mean-square distance of the readings from the centroid.
    pub(super) radius: f32,
    /// No reading is further than this from the centroid.
    pub(super) reach: f32,
    /// The variance of the value about the field at the centroid.
    noise: f32,
    entries: [u32; 2],
    pub(super) leaves: u32,
}

/// Nodes are stored depth first: a node's low child follows it, and its high child follows the low child's subtree.
pub(super) struct Tree {
    pub(super) entries: Vec<Entry>,
    pub(super) nodes: Vec<Node>,
}

impl Node {
    pub(super) fn entries(&self) -> Range<usize> {
        self.entries[0] as usize..self.entries[1] as usize
    }

    pub(super) fn datum(&self) -> Datum {
        let spread = if self.leaves == 1 { 0.0 } else { f64::from(self.radius).powi(2) };
        Datum { point: self.centroid, spread, value: self.value, noise: self.noise.into() }
    }
}

impl Tree {
    /// There must be at least one entry.
    pub(super) fn new(covariance: &Covariance, entries: Vec<Entry>) -> Self {
        let mut tree = Self { entries, nodes: Vec::new() };
        tree.grow(covariance, 0..tree.entries.len());
        tree
    }

    fn grow(&mut self, covariance: &Covariance, range: Range<usize>) -> u32 {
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
            sum += offset;
            squares += offset.norm_squared();
            total += entry.value;
            low = low.zip_map(&entry.point, |a, b| if b < a { b } else { a });
            high = high.zip_map(&entry.point, |a, b| if b > a { b } else { a });
        }
        let spread = (squares / count - (sum / count).norm_squared()).max(0.0);
        let (axis, side) = (high - low).argmax();
        let cut = low[axis] + CUT * side;
        let centroid = origin + sum / count;
        let error = if spread > 0.0 {
            vectorised(
                #[inline(always)]
                || covariance.pooling_error(spread),
            )
        } else {
            0.0
        };
        let noise = covariance.noise / count;
        let is_leaf = (spread < MAX_POOL_RADIUS.powi(2) && error < NEGLIGIBLE * noise) || cut <= low[axis];
        self.nodes.push(Node {
            centroid,
            value: total / count,
            radius: spread.sqrt() as f32,
            reach: (high - centroid).sup(&(centroid - low)).norm() as f32,
            // The kernel allows for a pool's spread, which accounts for about half of the error.
            noise: (noise + error / 2.0) as f32,
            entries: [range.start as u32, range.end as u32],
            leaves: 1,
        });
        if is_leaf {
            return 1;
        }
        let mut below = 0;
        for at in 0..entries.len() {
            entries.swap(below, at);
            below += usize::from(entries[below].point[axis] < cut);
        }
        let middle = range.start + below;
        self.nodes[index].leaves =
            self.grow(covariance, range.start..middle) + self.grow(covariance, middle..range.end);
        self.nodes[index].leaves
    }

    pub(super) fn leaf_count(&self) -> usize {
        self.nodes[0].leaves as usize
    }

    /// In an order in which neighbours are mostly near each other.
    pub(super) fn leaves(&self) -> impl Iterator<Item = &Node> {
        self.nodes.iter().filter(|node| node.leaves == 1)
    }

    pub(super) fn children(&self, index: usize) -> [usize; 2] {
        [index + 1, index + 2 * self.nodes[index + 1].leaves as usize]
    }

    /// A square that holds every reading.
    pub(super) fn bounds(&self) -> Bounds {
        let centre = self.nodes[0].centroid.xy();
        Bounds { min: centre, max: centre }.grown(self.nodes[0].reach.into())
    }

    /// Whether more than `limit` leaves lie in a rectangle, and no longer ago than it is wide.
    pub(super) fn is_crowded(&self, area: &Bounds, limit: usize) -> bool {
        let centre = area.min.lerp(&area.max, 0.5).push(0.0);
        let half = area.size().push(area.size().max()) / 2.0;
        let mut count = 0;
        let mut index = 0;
        while index < self.nodes.len() && count <= limit {
            let node = &self.nodes[index];
            let outside = ((node.centroid - centre).abs() - half).max();
            if node.leaves > 1 && outside.abs() < node.reach.into() {
                index += 1;
            } else {
                count += if outside < 0.0 { node.leaves as usize } else { 0 };
                index += 2 * node.leaves as usize - 1;
            }
        }
        count > limit
    }

    /// The reading nearest to a point, and its distance.
    pub(super) fn nearest(&self, point: &Point) -> (&Entry, f64) {
        let mut best = (&self.entries[0], f64::INFINITY);
        let mut open = vec![0];
        while let Some(index) = open.pop() {
            let node = &self.nodes[index];
            if (node.centroid - point).norm() - f64::from(node.reach) >= best.1 {
                continue;
            }
            if node.leaves > 1 {
                let [low, high] = self.children(index);
                let gap = |child: usize| (self.nodes[child].centroid - point).norm_squared();
                open.extend(if gap(low) < gap(high) { [high, low] } else { [low, high] });
                continue;
            }
            for entry in &self.entries[node.entries()] {
                let distance = (entry.point - point).norm();
                if distance < best.1 {
                    best = (entry, distance);
                }
            }
        }
        best
    }
}
