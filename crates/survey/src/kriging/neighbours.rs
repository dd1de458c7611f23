//! Picks the sites that an answer is worked out from: the nearest readings, and ever larger pools further out.

use std::collections::BinaryHeap;

use super::{
    kernel::{Covariance, Point},
    system::Datum,
    tree::{Node, SCANNED, Tree},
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

fn size_in(key: u64) -> f64 {
    f32::from_bits((key >> 32) as u32).into()
}

fn index_of(key: u64) -> usize {
    key as u32 as usize
}

impl Focus {
    #[inline]
    fn squared_gap(&self, point: &Point) -> f64 {
        let outside = (point - self.centre).abs() - self.half_size;
        outside.map(|side| if side > 0.0 { side } else { 0.0 }).norm_squared()
    }

    fn gap(&self, point: &Point) -> f64 {
        self.squared_gap(point).sqrt()
    }

    /// Whether a node is left out whole.
    #[inline]
    fn misses(&self, tree: &Tree, node: &Node) -> bool {
        self.blind.is_some_and(|blind| {
            let gap = self.gap(&node.centroid);
            gap - node.reach() <= blind
                && match node.leaves {
                    1 => tree.entries[node.entries()].iter().any(|entry| self.gap(&entry.point) <= blind),
                    _ => gap + node.reach() <= blind,
                }
        })
    }

    /// The `nearest` leaves, and unless those screen off the rest, pools that hold the rest. Also how far those leaves
    /// reach from the centre.
    pub(super) fn sites(
        &self,
        tree: &Tree,
        covariance: &Covariance,
        nearest: usize,
        most: usize,
    ) -> (Vec<Datum>, f64) {
        let (mut chosen, reached) = self.nearest_leaves(tree, nearest);
        chosen.sort_unstable();
        let screens = self.screens(tree, covariance, &chosen, reached);
        let covered = self.sectors(tree, &chosen);
        if !screens || covered != u8::MAX {
            let rest = self.rest(tree, &chosen, reached);
            // At the edge of a survey, a side without near leaves has no far ones either.
            if !screens || self.sectors(tree, &rest) & !covered != 0 {
                self.add_pools(tree, rest, reached, most, &mut chosen);
                chosen.sort_unstable();
            }
        }
        (chosen.into_iter().map(|index| tree.nodes[index].datum()).collect(), reached + self.half_size.amax())
    }

    /// These many leaves, if there are so many, and the distance of the furthest.
    fn nearest_leaves(&self, tree: &Tree, count: usize) -> (Vec<usize>, f64) {
        let keep_nearest = |found: &mut Vec<u64>| {
            if found.len() > count {
                found.select_nth_unstable(count);
                found.truncate(count);
            }
            found.iter().max().map_or(0.0, |&key| size_in(key).sqrt())
        };
        let mut found = Vec::with_capacity(2 * count + SCANNED as usize);
        let mut reached = f64::INFINITY;
        // Each is a node's squared gap, its index, and the number of leaves before it.
        let mut open = Vec::with_capacity(count);
        open.push((0.0, 0, 0));
        while let Some((squared_gap, index, passed)) = open.pop() {
            let node = &tree.nodes[index];
            if squared_gap > (reached + node.reach()).powi(2) || self.misses(tree, node) {
                continue;
            }
            if node.leaves > SCANNED {
                let [low, high] = tree.children(index);
                let waiting =
                    |child: usize, passed| (self.squared_gap(&tree.nodes[child].centroid), child, passed);
                let high = waiting(high, passed + tree.nodes[low].leaves as usize);
                let low = waiting(low, passed);
                open.extend(if low.0 < high.0 { [high, low] } else { [low, high] });
                continue;
            }
            // Every leaf is written and the far ones written over, since a branch here could not be foreseen.
            let mut length = found.len();
            found.resize(length + node.leaves as usize, 0);
            for (index, leaf) in tree.run(passed, node.leaves).filter(|(_, leaf)| !self.misses(tree, leaf)) {
                let squared_gap = self.squared_gap(&leaf.centroid);
                found[length] = key(squared_gap, index);
                length += usize::from(squared_gap <= reached * reached);
            }
            found.truncate(length);
            if length >= if reached.is_finite() { 2 * count } else { count } {
                reached = keep_nearest(&mut found);
            }
        }
        let reached = keep_nearest(&mut found);
        (found.into_iter().map(index_of).collect(), reached)
    }

    /// The largest nodes that hold the other readings and lie wholly beyond those `reached`. `chosen` is in order.
    fn rest(&self, tree: &Tree, chosen: &[usize], reached: f64) -> Vec<usize> {
        let clear = reached.max(self.blind.unwrap_or(0.0));
        let mut chosen = chosen.iter().copied().peekable();
        let mut rest = Vec::new();
        let mut index = 0;
        while let Some(node) = tree.nodes.get(index) {
            let end = index + 2 * node.leaves as usize - 1;
            let holds_chosen = chosen.peek().is_some_and(|&next| next < end);
            let is_missed = self.misses(tree, node);
            let is_near = || self.squared_gap(&node.centroid) <= (clear + node.reach()).powi(2);
            if node.leaves > 1 && !is_missed && (holds_chosen || is_near()) {
                index += 1;
                continue;
            }
            if chosen.next_if_eq(&index).is_none() && !is_missed {
                rest.push(index);
            }
            index = end;
        }
        rest
    }

    /// A bit for each eighth of the compass in which one of these nodes lies.
    fn sectors(&self, tree: &Tree, nodes: &[usize]) -> u8 {
        nodes.iter().fold(0, |sectors, &index| {
            let offset = tree.nodes[index].centroid - self.centre;
            let sides = [offset.x > 0.0, offset.y > 0.0, offset.x.abs() > offset.y.abs()];
            sectors | 1 << sides.into_iter().fold(0, |sector, side| 2 * sector + u8::from(side))
        })
    }

    /// Whether readings behind these leaves would add next to nothing (Stein's screening effect). That takes a field
    /// that is rough, and varies across them by more than their noise.
    fn screens(&self, tree: &Tree, covariance: &Covariance, leaves: &[usize], reached: f64) -> bool {
        let noise =
            leaves.iter().map(|&leaf| tree.nodes[leaf].datum().noise).sum::<f64>() / leaves.len() as f64;
        let variogram = covariance.at(0.0) - covariance.at((reached + self.half_size.amax()).powi(2));
        !covariance.is_gaussian()
            && variogram > SCREENING * noise
            && self.blind.is_none_or(|blind| blind < reached / 2.0)
    }

    /// Splits the pool that looks largest from the focus, until there are as many pools as leaves. Where many readings
    /// lie just beyond those that were `reached`, as at the edge of a wide gap, it goes on up to the `most` sites.
    fn add_pools(&self, tree: &Tree, rest: Vec<usize>, reached: f64, most: usize, chosen: &mut Vec<usize>) {
        let scale = reached + self.half_size.norm();
        let least = 2 * chosen.len();
        let urgency = |index: usize| {
            let node = &tree.nodes[index];
            let radius = if node.leaves == 1 { 0.0 } else { f64::from(node.radius) };
            let gap = (self.gap(&node.centroid) - radius).max(reached);
            key(radius * scale / (gap * gap + f64::MIN_POSITIVE), index)
        };
        let mut open: BinaryHeap<_> = rest.into_iter().map(urgency).collect();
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

#[cfg(test)]
mod tests {
    use super::{
        super::{kernel::Kernel, tree::Entry},
        *,
    };
    use crate::scattered;

    #[test]
    fn the_nearest_leaves_and_the_rest_hold_each_reading_outside_the_disc_once() {
        let place = |row: usize| Point::new(scattered(row).powi(3), scattered(row * row), 0.0);
        let entries = (0..2000).map(|row| Entry { point: place(row), value: 0.0, reading: row as u32 });
        let tree = Tree::new(&Kernel::plain(0.5, 1.0, 0.0).covariance(), entries.collect());
        for trial in 0..60 {
            let centre = 1.4 * place(5000 + trial) - Point::new(0.2, 0.2, 0.0);
            let blind = [None, Some(0.03), Some(0.4)][trial % 3];
            let focus = Focus { centre, half_size: Point::zeros(), blind };
            let gap = |entry: &Entry| (entry.point - centre).norm();
            let mut wanted: Vec<_> = tree.entries.iter().map(gap).filter(|&gap| Some(gap) > blind).collect();
            wanted.sort_by(f64::total_cmp);
            let gaps = |nodes: &[usize]| {
                let entries = nodes.iter().flat_map(|&node| &tree.entries[tree.nodes[node].entries()]);
                let mut gaps: Vec<_> = entries.map(gap).collect();
                gaps.sort_by(f64::total_cmp);
                gaps
            };
            let (mut nearest, reached) = focus.nearest_leaves(&tree, 40);
            nearest.sort_unstable();
            assert_eq!(gaps(&nearest), wanted[..40]);
            assert_eq!(gaps(&focus.rest(&tree, &nearest, reached)), wanted[40..]);
        }
    }
}
