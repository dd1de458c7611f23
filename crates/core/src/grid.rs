//! Rectangles, and evenly spaced points over them.

use serde::{Deserialize, Serialize};

use crate::Vec2;

/// A rectangle, written `[xmin, ymin, xmax, ymax]`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "[f64; 4]", into = "[f64; 4]")]
pub struct Bounds {
    pub min: Vec2,
    pub max: Vec2,
}

impl From<[f64; 4]> for Bounds {
    fn from([xmin, ymin, xmax, ymax]: [f64; 4]) -> Self {
        Self { min: Vec2::new(xmin, ymin), max: Vec2::new(xmax, ymax) }
    }
}

impl From<Bounds> for [f64; 4] {
    fn from(bounds: Bounds) -> Self {
        [bounds.min.x, bounds.min.y, bounds.max.x, bounds.max.y]
    }
}

impl Bounds {
    /// The smallest rectangle that holds the points, if there are any.
    pub fn around(points: impl IntoIterator<Item = Vec2>) -> Option<Self> {
        points
            .into_iter()
            .map(|point| Self { min: point, max: point })
            .reduce(|a, b| Self { min: a.min.inf(&b.min), max: a.max.sup(&b.max) })
    }

    pub fn size(&self) -> Vec2 {
        self.max - self.min
    }

    /// The side of a square of the same area: the length that defaults scale with.
    pub fn scale(&self) -> f64 {
        self.size().product().sqrt()
    }

    /// Whether the rectangle is finite and has an area.
    pub fn is_proper(&self) -> bool {
        self.size().iter().all(|side| side.is_finite() && *side > 0.0)
    }

    pub fn contains(&self, point: Vec2) -> bool {
        (self.min.x..=self.max.x).contains(&point.x) && (self.min.y..=self.max.y).contains(&point.y)
    }

    pub fn clamp(&self, point: Vec2) -> Vec2 {
        point.sup(&self.min).inf(&self.max)
    }

    /// The part that two rectangles have in common, which is not proper if there is none.
    pub fn shared_with(&self, other: Self) -> Self {
        Self { min: self.min.sup(&other.min), max: self.max.inf(&other.max) }
    }

    pub fn grown(&self, margin: f64) -> Self {
        Self { min: self.min.add_scalar(-margin), max: self.max.add_scalar(margin) }
    }

    /// The point at these fractions of the width and height.
    pub fn at(&self, fractions: Vec2) -> Vec2 {
        self.min + self.size().component_mul(&fractions)
    }

    /// The inverse of [`Bounds::at`].
    pub fn fractions(&self, point: Vec2) -> Vec2 {
        (point - self.min).component_div(&self.size())
    }
}

/// Points evenly spaced over `bounds`, ends included, numbered along x and then up y.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Grid {
    pub bounds: Bounds,
    /// Points along x and along y, at least two each.
    pub counts: [usize; 2],
}

impl Grid {
    /// A grid of about `side`² points, with nearly square cells.
    pub fn about(bounds: Bounds, side: usize) -> Self {
        let count = |length: f64| {
            let cells = (length / bounds.scale() * (side - 1) as f64).round() as usize;
            (cells + 1).clamp(2, side * side / 2)
        };
        Self { bounds, counts: [count(bounds.size().x), count(bounds.size().y)] }
    }

    pub fn point_count(&self) -> usize {
        self.counts[0] * self.counts[1]
    }

    pub fn spacing(&self) -> Vec2 {
        self.bounds.size().component_div(&Vec2::from(self.counts.map(|count| (count - 1) as f64)))
    }

    /// The coordinates of the points along x (`axis` 0) or y (1).
    pub fn axis(&self, axis: usize) -> impl ExactSizeIterator<Item = f64> + Clone + use<> {
        let start = self.bounds.min[axis];
        let end = self.bounds.max[axis];
        let step = self.spacing()[axis];
        (0..self.counts[axis]).map(move |index| (start + step * index as f64).min(end))
    }

    pub fn point(&self, index: usize) -> Vec2 {
        let steps = Vec2::new((index % self.counts[0]) as f64, (index / self.counts[0]) as f64);
        (self.bounds.min + self.spacing().component_mul(&steps)).inf(&self.bounds.max)
    }

    pub fn points(&self) -> impl Iterator<Item = Vec2> + use<> {
        let xs = self.axis(0);
        self.axis(1).flat_map(move |y| xs.clone().map(move |x| Vec2::new(x, y)))
    }

    /// The index of the grid point nearest to `point`.
    pub fn nearest(&self, point: Vec2) -> usize {
        let fractions = self.bounds.fractions(point);
        let [column, row] = [0, 1].map(|axis| {
            let last = self.counts[axis] - 1;
            ((fractions[axis] * last as f64 + 0.5) as usize).min(last)
        });
        row * self.counts[0] + column
    }

    /// Along one axis: the grid point before `coordinate`, and how far on it is to the next.
    fn locate(&self, axis: usize, coordinate: f64) -> (usize, f64) {
        let last = self.counts[axis] - 1;
        let steps =
            ((coordinate - self.bounds.min[axis]) / self.bounds.size()[axis]).clamp(0.0, 1.0) * last as f64;
        let before = (steps as usize).min(last - 1);
        (before, steps - before as f64)
    }

    /// The bilinear blend of `values`, one for each point of this grid, at each point of another.
    pub fn resample(&self, values: &[f64], onto: &Self) -> Vec<f64> {
        let columns: Vec<_> = onto.axis(0).map(|x| self.locate(0, x)).collect();
        let mut line = Vec::new();
        let mut out = Vec::with_capacity(onto.point_count());
        for (row, up) in onto.axis(1).map(|y| self.locate(1, y)) {
            let (low, high) = values[row * self.counts[0]..].split_at(self.counts[0]);
            line.clear();
            line.extend(low.iter().zip(high).map(|(low, high)| low + up * (high - low)));
            out.extend(
                columns.iter().map(|&(left, across)| line[left] + across * (line[left + 1] - line[left])),
            );
        }
        out
    }

    /// The bilinear blend of `values`, one for each grid point, at one point, and its gradient.
    pub fn interpolate(&self, values: &[f64], point: Vec2) -> (f64, Vec2) {
        let [(column, across), (row, up)] = [0, 1].map(|axis| self.locate(axis, point[axis]));
        let [(low, low_slope), (high, high_slope)] = [row, row + 1].map(|row| {
            let pair = &values[row * self.counts[0] + column..][..2];
            (pair[0] + across * (pair[1] - pair[0]), pair[1] - pair[0])
        });
        let slope = Vec2::new(low_slope + up * (high_slope - low_slope), high - low);
        (low + up * (high - low), slope.component_div(&self.spacing()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blending_is_exact_for_a_bilinear_field() {
        let grid = Grid::about([-3.0, 10.0, 37.0, 20.0].into(), 11);
        let field = |p: Vec2| 2.0 * p.x - p.y + p.x * p.y;
        let (values, onto) = (grid.points().map(field).collect::<Vec<_>>(), Grid { counts: [8, 13], ..grid });
        for (point, value) in onto.points().zip(grid.resample(&values, &onto)) {
            assert!(
                (value - field(point)).abs() < 1e-9
                    && (grid.interpolate(&values, point).0 - value).abs() < 1e-9
            );
        }
    }

    #[test]
    fn points_and_indices_agree() {
        let grid = Grid::about([-3.0, 10.0, 37.0, 20.0].into(), 11);
        assert_eq!(grid.counts, [21, 6]);
        for (index, point) in grid.points().enumerate() {
            assert_eq!(grid.point(index), point);
            assert_eq!(grid.nearest(point.add_scalar(0.9)), index);
        }
    }
}
