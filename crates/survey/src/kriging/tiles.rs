//! Overlapping tiles, small where readings are dense, whose answers are blended so that a map has no seams.

use peakflock_core::{Bounds, Vec2};

use super::{kernel::Point, tree::Tree};

/// A tile fades over this share of its side, to either side of each edge. A point is then in 1.5 tiles on average.
const FADE: f64 = 0.12;
/// The first tile reaches this many times as far as the readings do.
const HORIZON: f64 = 4.0;
/// Readings that differ in time alone would be split for ever.
const MAX_DEPTH: u32 = 60;

/// A rectangle whose weight fades to nothing a little way outside it.
#[derive(Clone, Copy)]
struct Tile(Bounds);

impl Tile {
    fn fade(&self) -> Vec2 {
        FADE * self.0.size()
    }

    fn support(&self) -> Bounds {
        Bounds { min: self.0.min - self.fade(), max: self.0.max + self.fade() }
    }

    fn weight(&self, place: Vec2) -> f64 {
        let inside = (place - self.0.min).inf(&(self.0.max - place)).component_div(&self.fade());
        inside.map(|depth| (0.5 + 0.5 * depth).clamp(0.0, 1.0)).map(|t| t * t * (3.0 - 2.0 * t)).product()
    }

    fn halves(&self, axis: usize) -> [Self; 2] {
        let [mut low, mut high] = [*self; 2];
        low.0.max[axis] = self.0.min[axis].midpoint(self.0.max[axis]);
        high.0.min[axis] = low.0.max[axis];
        [low, high]
    }
}

/// The blend at each point of what `answer` says for the tiles there, none of which holds more than `leaves` leaves.
/// The tiles follow from the readings alone, so a point's answer does not depend on what else is asked.
pub(super) fn blend(
    tree: &Tree,
    leaves: usize,
    points: &[Point],
    answer: impl Fn(&Bounds, &[Point]) -> Vec<[f64; 3]> + Sync,
) -> Vec<[f64; 3]> {
    let readings = tree.bounds();
    let whole = readings.grown((HORIZON - 1.0) / 2.0 * readings.size().x.max(1e-6));
    let places: Vec<_> = points.iter().map(|point| whole.clamp(point.xy())).collect();
    let walk = Walk { tree, leaves, points, places: &places, answer };
    let mut shares = Vec::new();
    walk.visit(Tile(whole), 0, (0..points.len() as u32).collect(), &mut shares);
    let mut sums = vec![(0.0, [0.0; 3]); points.len()];
    for (index, weight, answer) in shares {
        let (total, sum) = &mut sums[index as usize];
        *total += weight;
        (0..3).for_each(|part| sum[part] += weight * answer[part]);
    }
    sums.into_iter().map(|(total, sum)| sum.map(|part| part / total)).collect()
}

struct Walk<'a, Answer> {
    tree: &'a Tree,
    leaves: usize,
    points: &'a [Point],
    /// The points, brought within the first tile.
    places: &'a [Vec2],
    answer: Answer,
}

impl<Answer: Fn(&Bounds, &[Point]) -> Vec<[f64; 3]> + Sync> Walk<'_, Answer> {
    /// Adds a weight and a prediction for each tile under this one and each of the `asked` points in it.
    fn visit(&self, tile: Tile, depth: u32, asked: Vec<u32>, shares: &mut Vec<(u32, f64, [f64; 3])>) {
        /// With fewer points than this, a thread costs more than it saves.
        const WORTH_A_THREAD: usize = 256;
        if asked.is_empty() {
            return;
        }
        let support = tile.support();
        if depth == MAX_DEPTH || !self.tree.is_crowded(&support, self.leaves) {
            let points: Vec<_> = asked.iter().map(|&index| self.points[index as usize]).collect();
            let share = |(index, belief)| (index, tile.weight(self.places[index as usize]), belief);
            return shares.extend(asked.into_iter().zip((self.answer)(&support, &points)).map(share));
        }
        let axis = depth as usize % 2;
        let half = |half: Tile, shares: &mut Vec<_>| {
            let Bounds { min, max } = half.support();
            let mut inside = asked.clone();
            inside.retain(|&index| (min[axis]..=max[axis]).contains(&self.places[index as usize][axis]));
            self.visit(half, depth + 1, inside, shares);
        };
        let [low, high] = tile.halves(axis);
        if asked.len() < WORTH_A_THREAD {
            half(low, shares);
            half(high, shares);
        } else {
            let mut others = Vec::new();
            rayon::join(|| half(low, shares), || half(high, &mut others));
            shares.append(&mut others);
        }
    }
}
