//! Nearest neighbours among fixed points: the k-d tree of Friedman, Bentley and Finkel (1977).

use std::ops::Range;

use serde::{Deserialize, Serialize};

/// Ranges this short are quicker to scan than to split.
const LEAF: usize = 8;

/// It is stored as its points alone.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Vec<Vec<f64>>", into = "Vec<Vec<f64>>")]
pub struct KdTree {
    points: Vec<Vec<f64>>,
    /// Point numbers, arranged so that the middle of every range splits it.
    order: Vec<usize>,
    /// The axis along which the point at each position of `order` splits its range.
    axes: Vec<usize>,
}

pub fn squared_distance(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| (a - b).powi(2)).sum()
}

/// Puts the lower half of `members` first, along the axis on which they spread most, and gives that axis.
fn halve(points: &[Vec<f64>], members: &mut [usize]) -> usize {
    let extent = |axis: usize| {
        let coordinates = members.iter().map(|&member| points[member][axis]);
        coordinates.clone().fold(f64::MIN, f64::max) - coordinates.fold(f64::MAX, f64::min)
    };
    let widest = (0..points[0].len()).max_by(|&a, &b| extent(a).total_cmp(&extent(b))).unwrap_or_default();
    members.sort_by(|&a, &b| points[a][widest].total_cmp(&points[b][widest]));
    widest
}

/// Halves `members` until no part has more than `most`.
pub(crate) fn tiles(points: &[Vec<f64>], mut members: Vec<usize>, most: usize) -> Vec<Vec<usize>> {
    if members.len() <= most {
        return vec![members];
    }
    halve(points, &mut members);
    let upper = members.split_off(members.len() / 2);
    [tiles(points, members, most), tiles(points, upper, most)].concat()
}

impl KdTree {
    /// The points must all have the same number of coordinates, and at least one.
    pub fn new(points: Vec<Vec<f64>>) -> Self {
        let mut order: Vec<usize> = (0..points.len()).collect();
        let mut axes = vec![0; points.len()];
        let mut ranges = vec![0..points.len(); 1];
        while let Some(range) = ranges.pop() {
            if range.len() > LEAF {
                let middle = range.start + range.len() / 2;
                axes[middle] = halve(&points, &mut order[range.clone()]);
                ranges.extend([range.start..middle, middle + 1..range.end]);
            }
        }
        Self { points, order, axes }
    }

    pub fn points(&self) -> &[Vec<f64>] {
        &self.points
    }

    /// The numbers of up to `count` points that `admit` accepts, nearest to `place` first.
    pub fn nearest(&self, place: &[f64], count: usize, admit: impl Fn(usize) -> bool) -> Vec<usize> {
        let mut query = Query { place, count, admit, found: Vec::with_capacity(count + 1) };
        self.visit(0..self.order.len(), &mut query);
        query.found.into_iter().map(|(_, point)| point).collect()
    }

    fn visit(&self, range: Range<usize>, query: &mut Query<impl Fn(usize) -> bool>) {
        if range.len() <= LEAF {
            return self.order[range].iter().for_each(|&point| query.offer(point, &self.points[point]));
        }
        let middle = range.start + range.len() / 2;
        let splitter = &self.points[self.order[middle]];
        let offset = query.place[self.axes[middle]] - splitter[self.axes[middle]];
        let halves = [range.start..middle, middle + 1..range.end];
        self.visit(halves[usize::from(offset > 0.0)].clone(), query);
        query.offer(self.order[middle], splitter);
        if query.found.len() < query.count || query.found.last().is_some_and(|last| offset * offset <= last.0)
        {
            self.visit(halves[usize::from(offset <= 0.0)].clone(), query);
        }
    }
}

struct Query<'a, F> {
    place: &'a [f64],
    count: usize,
    admit: F,
    /// Squared distances and point numbers, in order.
    found: Vec<(f64, usize)>,
}

impl<F: Fn(usize) -> bool> Query<'_, F> {
    fn offer(&mut self, point: usize, coordinates: &[f64]) {
        if (self.admit)(point) {
            let entry = (squared_distance(self.place, coordinates), point);
            self.found.insert(self.found.partition_point(|other| *other < entry), entry);
            self.found.truncate(self.count);
        }
    }
}

impl TryFrom<Vec<Vec<f64>>> for KdTree {
    type Error = &'static str;

    fn try_from(points: Vec<Vec<f64>>) -> Result<Self, Self::Error> {
        let alike = points.iter().all(|point| !point.is_empty() && point.len() == points[0].len());
        alike.then(|| Self::new(points)).ok_or("its points differ in length")
    }
}

impl From<KdTree> for Vec<Vec<f64>> {
    fn from(tree: KdTree) -> Self {
        tree.points
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nearest_matches_sorting_every_point() {
        let scattered = |index: usize| [1.3, 2.9, 7.1].map(|rate| (rate * index as f64).sin()).to_vec();
        let tree = KdTree::new((0..500).map(scattered).collect());
        for (place, count) in (500..540).map(scattered).zip([1, 7, 40, 600].into_iter().cycle()) {
            let distance = |point: usize| squared_distance(&place, &scattered(point));
            let mut expected: Vec<usize> = (0..500).filter(|point| point % 3 > 0).collect();
            expected.sort_by(|&a, &b| distance(a).total_cmp(&distance(b)));
            expected.truncate(count);
            assert_eq!(tree.nearest(&place, count, |point| point % 3 > 0), expected);
        }
    }
}
