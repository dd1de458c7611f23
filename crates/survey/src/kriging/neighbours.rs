//! Picks the sites that an answer is worked out from: the nearest readings, and ever larger pools further out.

use std::{cmp::Reverse, collections::BinaryHeap};

use super::{
    kernel::{Covariance, Point},
    system::Datum,
    tree::{Node, Tree},
};

/// The variogram across the nearest leaves must be this many times their noise. At 20, errors are the same to 0.1%.
const SCREENING: f64 = 4.0;
/// Pools that look smaller than this are left whole. At 0.03, wide gaps take twice as long, for 2% less error.
const LEAST_URGENCY: f64 = 0.15;

/// Where an answer is wanted: a box, which may be one point.
#[derive(Clone, Copy)]
pub(super) struct Focus {
    pub(super) centre: Point,
    pub(super) half_size: Point,
    /// Readings within this distance are left out, and so are any that are pooled with them.
    pub(super) blind: Option<f64>,
}

/// The bits of numbers that are not negative sort as the numbers do, and an index fits under those of a short one.
fn key(size: f64, index: usize) -> u64 {
    u64::from((size as f32).to_bits()) << 32 | index as u64
}

fn index_of(key: u64) -> usize {
    key as u32 as usize
}

impl Focus {
    #[inline]
    fn gap(&self, point: &Point) -> f64 {
        ((point - self.centre).abs() - self.half_size).map(|side| if side > 0.0 { side } else { 0.0 }).norm()
    }

    /// Whether a node is left out whole.
    fn misses(&self, tree: &Tree, node: &Node, gap: f64) -> bool {
        let reach = f64::from(node.reach) * (1.0 + 1e-6);
        self.blind.is_some_and(|blind| {
            gap - reach <= blind
                && match node.leaves {
                    1 => tree.entries[node.entries()].iter().any(|entry| self.gap(&entry.point) <= blind),
                    _ => gap + reach <= blind,
                }
        })
    }

    /// The `nearest` leaves, and unless those screen off the rest, pools that hold the rest.
    pub(super) fn sites(
        &self,
        tree: &Tree,
        covariance: &Covariance,
        nearest: usize,
        most: usize,
    ) -> Vec<Datum> {
        let mut chosen = Vec::with_capacity(nearest);
        let mut open = BinaryHeap::with_capacity(2 * nearest);
        let mut next = [Some(0), None];
        let mut reached = 0.0;
        while chosen.len() < nearest {
            for index in next.into_iter().flatten() {
                let node = &tree.nodes[index];
                let gap = self.gap(&node.centroid);
                if !self.misses(tree, node, gap) {
                    // A node that touches the blind disc comes before every leaf, so none is left as a pool.
                    let least = gap - f64::from(node.reach) * if node.leaves == 1 { 0.0 } else { 1.0 + 1e-6 };
                    open.push(Reverse(key(least.max(0.0), index)));
                }
            }
            let Some(index) = open.pop().map(|Reverse(key)| index_of(key)) else { break };
            next = if tree.nodes[index].leaves == 1 {
                chosen.push(index);
                reached = self.gap(&tree.nodes[index].centroid);
                [None; 2]
            } else {
                tree.children(index).map(Some)
            };
        }
        if !self.is_screened(tree, covariance, &chosen, reached) {
            let rest = open.into_iter().map(|Reverse(key)| index_of(key));
            self.add_pools(tree, rest, reached, most, &mut chosen);
        }
        chosen.sort_unstable();
        chosen.into_iter().map(|index| tree.nodes[index].datum()).collect()
    }

    /// Whether readings further out than these leaves would add next to nothing (Stein's screening effect). That takes
    /// leaves on every side, and a field that is rough, and varies across them by more than their noise.
    fn is_screened(&self, tree: &Tree, covariance: &Covariance, leaves: &[usize], reached: f64) -> bool {
        let mut sectors = [0; 8];
        let mut noise = 0.0;
        for site in leaves.iter().map(|&leaf| tree.nodes[leaf].datum()) {
            let offset = site.point - self.centre;
            let sides = [offset.x > 0.0, offset.y > 0.0, offset.x.abs() > offset.y.abs()];
            sectors[sides.into_iter().fold(0, |sector, side| 2 * sector + usize::from(side))] += 1;
            noise += site.noise / leaves.len() as f64;
        }
        let variogram = covariance.at(0.0) - covariance.at((reached + self.half_size.amax()).powi(2));
        let is_surrounded = sectors.iter().all(|&count| count > 0);
        is_surrounded
            && !covariance.is_gaussian()
            && variogram > SCREENING * noise
            && self.blind.is_none_or(|blind| blind < reached / 2.0)
    }

    /// Splits the pool that looks largest from the focus, until there are as many pools as leaves. Where many readings
    /// lie just beyond those that were `reached`, as at the edge of a wide gap, it goes on up to the `most` sites.
    fn add_pools(
        &self,
        tree: &Tree,
        rest: impl Iterator<Item = usize>,
        reached: f64,
        most: usize,
        chosen: &mut Vec<usize>,
    ) {
        let scale = reached + self.half_size.norm();
        let least = 2 * chosen.len();
        let urgency = |index: usize| {
            let node = &tree.nodes[index];
            let radius = if node.leaves == 1 { 0.0 } else { f64::from(node.radius) };
            let gap = (self.gap(&node.centroid) - radius).max(reached);
            key(radius * scale / (gap * gap + f64::MIN_POSITIVE), index)
        };
        let mut open: BinaryHeap<_> = rest.map(urgency).collect();
        while let Some(&top) = open.peek()
            && top >> 32 > 0
            && (chosen.len() + open.len() < least
                || (chosen.len() + open.len() < most && top > key(LEAST_URGENCY, 0)))
        {
            open.pop();
            open.extend(tree.children(index_of(top)).map(urgency));
        }
        chosen.extend(open.into_iter().map(index_of));
    }
}
