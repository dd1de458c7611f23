//! Who is near whom on the grid of observations. Distances are in grid steps.

use peakflock_response::{KdTree, squared_distance};

use crate::Lattice;

/// For each species, up to `count` others within `reach`, nearest first.
pub(crate) fn nearest(lattice: &Lattice, count: usize, reach: f64) -> Vec<Vec<usize>> {
    let tree = KdTree::new((0..lattice.size()).map(|species| place(lattice, species)).collect());
    let around = |(species, here): (usize, &Vec<f64>)| {
        let mut others = tree.nearest(here, count, |other| other != species);
        others.retain(|&other| squared_distance(here, &tree.points()[other]) <= reach * reach);
        others
    };
    tree.points().iter().enumerate().map(around).collect()
}

fn place(lattice: &Lattice, species: usize) -> Vec<f64> {
    (0..lattice.axes()).map(|axis| lattice.place(species, axis) as f64).collect()
}

/// Every species, in an order that covers the grid coarsely first and then halves the gaps.
pub(crate) fn coarse_to_fine(lattice: &Lattice) -> Vec<usize> {
    let depths: Vec<Vec<u32>> = lattice.samples.iter().map(|&count| bisection_depths(count)).collect();
    let mut order: Vec<usize> = (0..lattice.size()).collect();
    order.sort_by_cached_key(|&species| {
        let depths = depths.iter().enumerate().map(|(axis, depths)| depths[lattice.place(species, axis)]);
        let level = depths.clone().max();
        // The centre of a cell is further from all earlier points than the middle of its side is.
        let new_axes = depths.filter(|&depth| Some(depth) == level).count();
        (level, std::cmp::Reverse(new_axes), scattered(species))
    });
    order
}

/// Every place. The first few hundred are each as far as can be from those before (Gonzalez, 1985), and
/// the rest are scattered.
pub(crate) fn far_apart_first(places: &[Vec<f64>]) -> Vec<usize> {
    let mut order: Vec<(usize, f64)> = (0..places.len()).map(|place| (place, f64::MAX)).collect();
    order.sort_by_key(|&(place, _)| scattered(place));
    for next in 1..places.len().min(256) {
        let last = &places[order[next - 1].0];
        order[next..]
            .iter_mut()
            .for_each(|(place, gap)| *gap = gap.min(squared_distance(&places[*place], last)));
        let farthest = (next..places.len()).max_by(|&a, &b| order[a].1.total_cmp(&order[b].1));
        order.swap(next, farthest.unwrap_or(next));
    }
    order.into_iter().map(|(place, _)| place).collect()
}

/// Multiples of the golden ratio, which put numbers in an order that looks random.
pub(crate) fn scattered(number: usize) -> u64 {
    (number as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

/// How many halvings of a row of `count` points it takes to reach each one.
fn bisection_depths(count: usize) -> Vec<u32> {
    let mut depths = vec![0; count];
    let mut spans = vec![(0, count - 1, 1)];
    while let Some((low, high, depth)) = spans.pop() {
        if high - low > 1 {
            let middle = low.midpoint(high);
            depths[middle] = depth;
            spans.extend([(low, middle, depth + 1), (middle, high, depth + 1)]);
        }
    }
    depths
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Interval;

    #[test]
    fn nearest_matches_a_search_of_every_pair() {
        let lattice = Lattice { bounds: vec![Interval::UNIT; 3], samples: vec![7, 1, 9] };
        for (species, count, reach) in [(0, 5, 9.0), (31, 40, 3.0), (62, 100, f64::INFINITY), (5, 3, 0.0)] {
            let distance = |other| {
                let offsets = place(&lattice, species).into_iter().zip(place(&lattice, other));
                offsets.map(|(a, b)| (a - b).powi(2)).sum::<f64>().sqrt()
            };
            let mut expected: Vec<usize> =
                (0..63).filter(|&other| other != species && distance(other) <= reach).collect();
            expected.sort_by(|&a, &b| distance(a).total_cmp(&distance(b)));
            expected.truncate(count);
            assert_eq!(nearest(&lattice, count, reach)[species], expected);
        }
    }
}
