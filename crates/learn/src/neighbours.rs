//! Who is near whom on the grid of observations. Distances are in grid steps.

use peakflock_response::squared_distance;

use crate::Lattice;

/// Up to `count` other species within `reach` that `admit` accepts, nearest first.
pub(crate) fn nearest(
    lattice: &Lattice,
    species: usize,
    count: usize,
    reach: f64,
    admit: impl Fn(usize) -> bool,
) -> Vec<usize> {
    let diagonal: usize = lattice.samples.iter().map(|count| (count - 1).pow(2)).sum();
    let widest = diagonal.min((reach * reach) as usize);
    let mut squared_radius = 2;
    loop {
        squared_radius = squared_radius.min(widest);
        let mut found = Vec::new();
        visit_ball(lattice, species, 0, squared_radius, &mut |other, slack| {
            if other != species && admit(other) {
                found.push((squared_radius - slack, other));
            }
        });
        if found.len() >= count || squared_radius == widest {
            found.sort_unstable();
            return found.into_iter().take(count).map(|(_, other)| other).collect();
        }
        squared_radius *= 2;
    }
}

/// Visits each point that differs from `point` only from `axis` on, by a squared distance of at most `slack`.
fn visit_ball(
    lattice: &Lattice,
    point: usize,
    axis: usize,
    slack: usize,
    visit: &mut impl FnMut(usize, usize),
) {
    if axis == lattice.axes() {
        return visit(point, slack);
    }
    let here = lattice.place(point, axis);
    let stride = lattice.stride(axis);
    let radius = slack.isqrt();
    for there in here.saturating_sub(radius)..lattice.samples[axis].min(here + radius + 1) {
        let moved = point - here * stride + there * stride;
        visit_ball(lattice, moved, axis + 1, slack - here.abs_diff(there).pow(2), visit);
    }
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
fn scattered(number: usize) -> u64 {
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

    fn place(lattice: &Lattice, species: usize) -> Vec<f64> {
        (0..lattice.axes()).map(|axis| lattice.place(species, axis) as f64).collect()
    }

    #[test]
    fn nearest_matches_a_search_of_every_pair() {
        let lattice = Lattice { bounds: vec![Interval::UNIT; 3], samples: vec![7, 1, 9] };
        for (species, count, reach) in [(0, 5, 9.0), (31, 40, 3.0), (62, 100, f64::INFINITY), (5, 3, 0.0)] {
            let distance = |other| {
                let offsets = place(&lattice, species).into_iter().zip(place(&lattice, other));
                offsets.map(|(a, b)| (a - b).powi(2)).sum::<f64>().sqrt()
            };
            let mut expected: Vec<usize> = (0..63)
                .filter(|&other| other != species && other % 3 > 0 && distance(other) <= reach)
                .collect();
            expected.sort_by(|&a, &b| distance(a).total_cmp(&distance(b)));
            expected.truncate(count);
            assert_eq!(nearest(&lattice, species, count, reach, |other| other % 3 > 0), expected);
        }
    }
}
