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
/// A subtree of up to this many leaves is read straight through, which is quicker than finding a way down it.
pub(super) const SCANNED: u32 = 24;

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
    reach: f32,
    /// The variance of the value about the field at the centroid.
    noise: f32,
    entries: [u32; 2],
    pub(super) leaves: u32,
}

/// Nodes are stored depth first: a node's low child follows it, and its high child follows the low child's subtree.
pub(super) struct Tree {
    pub(super) entries: Vec<Entry>,
    pub(super) nodes: Vec<Node>,
    /// The indices of the leaves, in order. Those under one node are a run of them.
    pub(super) leaves: Vec<u32>,
    /// The mean of the leaves, in which a place that was read many times counts once.
    pub(super) level: f64,
}

impl Node {
    pub(super) fn entries(&self) -> Range<usize> {
        self.entries[0] as usize..self.entries[1] as usize
    }

    /// No reading is further than this from the centroid, even after rounding.
    pub(super) fn reach(&self) -> f64 {
        f64::from(self.reach) * (1.0 + 1e-6)
    }

    pub(super) fn datum(&self) -> Datum {
        let spread = if self.leaves == 1 { 0.0 } else { f64::from(self.radius).powi(2) };
        Datum { point: self.centroid, spread, value: self.value, noise: self.noise.into() }
    }

    /// The node of these entries, with the axis and the place at which to cut it, unless it is a leaf.
    #[inline(always)]
    fn of(covariance: &Covariance, all: &[Entry], range: Range<usize>) -> (Self, Option<(usize, f64)>) {
        let entries = &all[range.clone()];
        let Entry { point: origin, value, .. } = entries[0];
        let single = Self {
            centroid: origin,
            value,
            radius: 0.0,
            reach: 0.0,
            noise: covariance.noise as f32,
            entries: [range.start as u32, range.end as u32],
            leaves: 1,
        };
        if entries.len() == 1 {
            return (single, None);
        }
        let mut sum = Point::zeros();
        let mut squares = Point::zeros();
        let mut total = 0.0;
        let mut low = origin;
        let mut high = origin;
        for entry in entries {
            for axis in 0..3 {
                let at = entry.point[axis];
                sum[axis] += at - origin[axis];
                squares[axis] += (at - origin[axis]).powi(2);
                low[axis] = if low[axis] < at { low[axis] } else { at };
                high[axis] = if high[axis] > at { high[axis] } else { at };
            }
            total += entry.value;
        }
        let share = (entries.len() as f64).recip();
        let spread = (squares.sum() * share - (sum * share).norm_squared()).max(0.0);
        let (axis, side) = (high - low).argmax();
        let cut = low[axis] + CUT * side;
        let centroid = origin + sum * share;
        let error = if spread > 0.0 { covariance.pooling_error(spread) } else { 0.0 };
        let noise = covariance.noise * share;
        let is_leaf = (spread < MAX_POOL_RADIUS.powi(2) && error < NEGLIGIBLE * noise) || cut <= low[axis];
        let node = Self {
            centroid,
            value: total * share,
            radius: (spread as f32).sqrt(),
            reach: (high - centroid).sup(&(centroid - low)).norm() as f32,
            // The kernel allows for a pool's spread, which accounts for about half of the error.
            noise: (noise + error / 2.0) as f32,
            leaves: u32::from(is_leaf),
            ..single
        };
        (node, (!is_leaf).then_some((axis, cut)))
    }
}

/// Puts the entries in the order of a tree, and shows each node, depth first. Leaves are not counted
/// yet, so a node that is not a leaf has none.
fn divide(covariance: &Covariance, entries: &mut [Entry], mut show: impl FnMut(Node)) {
    let mut open = Vec::new();
    open.push(0..entries.len());
    vectorised(
        #[inline(always)]
        || {
            while let Some(range) = open.pop() {
                let (node, cut) = Node::of(covariance, entries, range.clone());
                let own = &mut entries[range.clone()];
                show(node);
                let Some((axis, cut)) = cut else { continue };
                let mut below = 0;
                for at in 0..own.len() {
                    let is_below = own[at].point[axis] < cut;
                    own.swap(below, at);
                    below += usize::from(is_below);
                }
                open.push(range.start + below..range.end);
                open.push(range.start..range.start + below);
            }
        },
    );
}

/// The entries of each leaf of a tree, in order, without the memory that its nodes would take.
pub(super) fn pooled<'a>(
    covariance: &Covariance,
    entries: &'a mut [Entry],
) -> impl Iterator<Item = &'a [Entry]> + use<'a> {
    let mut leaves = Vec::with_capacity(entries.len());
    divide(covariance, entries, |node| leaves.extend((node.leaves == 1).then_some(node.entries)));
    let entries = &*entries;
    leaves.into_iter().map(|[start, end]| &entries[start as usize..end as usize])
}

impl Tree {
    /// There must be at least one entry.
    pub(super) fn new(covariance: &Covariance, mut entries: Vec<Entry>) -> Self {
        // Room that is never used is never touched, and so costs nothing.
        let mut nodes = Vec::with_capacity(2 * entries.len());
        let mut leaves = Vec::with_capacity(entries.len());
        divide(covariance, &mut entries, |node| {
            if node.leaves == 1 {
                leaves.push(nodes.len() as u32);
            }
            nodes.push(node);
        });
        let level = leaves.iter().map(|&leaf| nodes[leaf as usize].value).sum::<f64>() / leaves.len() as f64;
        let mut tree = Self { entries, nodes, leaves, level };
        for index in (0..tree.nodes.len()).rev() {
            if tree.nodes[index].leaves == 0 {
                let [low, high] = tree.children(index);
                tree.nodes[index].leaves = tree.nodes[low].leaves + tree.nodes[high].leaves;
            }
        }
        tree
    }

    /// A run of the leaves, with their indices. Neighbours in it are mostly near each other.
    #[inline]
    pub(super) fn run(&self, first: usize, count: u32) -> impl Iterator<Item = (usize, &Node)> {
        self.leaves[first..][..count as usize]
            .iter()
            .map(|&index| (index as usize, &self.nodes[index as usize]))
    }

    pub(super) fn leaves(&self) -> impl Iterator<Item = &Node> {
        self.run(0, self.nodes[0].leaves).map(|(_, leaf)| leaf)
    }

    pub(super) fn children(&self, index: usize) -> [usize; 2] {
        [index + 1, index + 2 * self.nodes[index + 1].leaves as usize]
    }

    /// A square that holds every reading.
    pub(super) fn bounds(&self) -> Bounds {
        let centre = self.nodes[0].centroid.xy();
        Bounds { min: centre, max: centre }.grown(self.nodes[0].reach())
    }

    /// The squared distance beyond which readings say nothing of a place: a length scale, or more if the leaves would be
    /// farther apart than that when spread evenly.
    pub(super) fn horizon(&self) -> f64 {
        1.0 + self.bounds().size().product() / self.leaves.len() as f64
    }

    /// Whether more than `limit` leaves lie in a rectangle, and no longer ago than it is wide.
    pub(super) fn is_crowded(&self, area: &Bounds, limit: usize) -> bool {
        let centre = area.min.lerp(&area.max, 0.5).push(0.0);
        let half = area.size().push(area.size().max()) / 2.0;
        let outside = |node: &Node| {
            let sides = (node.centroid - centre).abs() - half;
            sides.fold(f64::MIN, |most, side| if most > side { most } else { side })
        };
        let mut count = 0;
        let mut index = 0;
        let mut passed = 0;
        while index < self.nodes.len() && count <= limit {
            let node = &self.nodes[index];
            if outside(node).abs() >= node.reach() {
                count += if outside(node) < 0.0 { node.leaves as usize } else { 0 };
            } else if node.leaves <= SCANNED {
                count += self.run(passed, node.leaves).filter(|(_, leaf)| outside(leaf) < 0.0).count();
            } else {
                index += 1;
                continue;
            }
            index += 2 * node.leaves as usize - 1;
            passed += node.leaves as usize;
        }
        count > limit
    }

    /// The reading nearest to a point, and its distance.
    pub(super) fn nearest(&self, point: &Point) -> (&Entry, f64) {
        let mut best = (&self.entries[0], f64::INFINITY);
        let mut open = vec![0];
        while let Some(index) = open.pop() {
            let node = &self.nodes[index];
            if (node.centroid - point).norm() - node.reach() >= best.1 {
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
