//! Who is within range of whom, without comparing every pair.

use peakflock_core::Vec2;

/// Points sorted into square cells as wide as the range, so that a neighbour is at most one cell away.
pub(crate) struct Neighbours {
    range: f64,
    origin: Vec2,
    /// Row and column, position, and index among the points given.
    entries: Vec<((i64, i64), Vec2, usize)>,
}

impl Neighbours {
    pub(crate) fn new(points: impl Iterator<Item = Vec2>, origin: Vec2, range: f64) -> Self {
        let mut index = Self { range, origin, entries: Vec::new() };
        index.entries = points.enumerate().map(|(at, point)| (index.cell(point), point, at)).collect();
        index.entries.sort_unstable_by_key(|&(cell, _, at)| (cell, at));
        index
    }

    fn cell(&self, point: Vec2) -> (i64, i64) {
        let steps = (point - self.origin) / self.range;
        // The narrower cast saturates, which leaves room to step one cell further.
        (i64::from(steps.y as i32), i64::from(steps.x as i32))
    }

    /// The index and squared distance of every point within range of `centre`, itself included.
    pub(crate) fn around(&self, centre: Vec2) -> impl Iterator<Item = (usize, f64)> {
        let (row, column) = self.cell(centre);
        (row - 1..=row + 1)
            .flat_map(move |row| {
                let first = self.entries.partition_point(|entry| entry.0 < (row, column - 1));
                self.entries[first..].iter().take_while(move |entry| entry.0 <= (row, column + 1))
            })
            .map(move |&(_, point, at)| (at, (point - centre).norm_squared()))
            .filter(|&(_, squared)| squared <= self.range * self.range)
    }
}

#[cfg(test)]
mod tests {
    use peakflock_core::random::stream;
    use rand::RngExt;

    use super::*;

    #[test]
    fn the_index_agrees_with_comparing_every_pair() {
        let mut random = stream(1, "points", &[]);
        let points: Vec<_> =
            (0..300).map(|_| Vec2::from_fn(|_, _| random.random_range(-50.0..50.0))).collect();
        for range in [0.0, 1e-300, 3.0, 20.0, 1e9] {
            let index = Neighbours::new(points.iter().copied(), Vec2::repeat(-50.0), range);
            for &centre in &points {
                let mut found: Vec<_> = index.around(centre).map(|(at, _)| at).collect();
                found.sort_unstable();
                assert!(found.into_iter().eq((0..300).filter(|&at| (points[at] - centre).norm() <= range)));
            }
        }
    }
}
