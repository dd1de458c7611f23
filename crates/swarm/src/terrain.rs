//! The region on two grids: the map's, for which cells can be entered, and a finer one for how they join and how far
//! each is from a wall.

use peakflock_core::{Grid, Region, Vec2, random::stream};
use rand::RngExt;

/// The steps to a cell's eight neighbours. Opposite steps are four apart.
pub(crate) const STEPS: [[isize; 2]; 8] =
    [[1, 0], [1, 1], [0, 1], [-1, 1], [-1, 0], [-1, -1], [0, -1], [1, -1]];

/// The most that [`Terrain::bias`] adds to a score.
const TIE_BREAK: f64 = 1e-7;
/// Routes are found on a grid with about this many free points, so a lake with narrow arms gets a fine one at no
/// more cost in each tick. Its side is bounded for the sake of memory.
const FREE_POINTS: f64 = 4096.0;
const MAX_SIDE: f64 = 180.0;

#[derive(Clone, Debug)]
pub(crate) struct Terrain {
    pub(crate) grid: Grid,
    /// Added to a standardised score: −∞ where a cell cannot be entered, and elsewhere a trace of noise, so
    /// that ties are not left to rounding, which depends on units.
    pub(crate) bias: Vec<f64>,
    /// Absent in an open rectangle.
    pub(crate) obstacles: Option<Obstacles>,
}

#[derive(Clone, Debug)]
pub(crate) struct Obstacles {
    pub(crate) grid: Grid,
    /// For each cell of the map, the free cell of this grid that stands for it.
    pub(crate) stand_ins: Vec<Option<u32>>,
    /// A free point in each cell that has one.
    pub(crate) spots: Vec<Option<Vec2>>,
    /// For each cell, one bit for each of [`STEPS`] that can be taken.
    pub(crate) exits: Vec<u8>,
    /// The distance to the nearest obstacle.
    pub(crate) clearance: Vec<f64>,
}

/// Where an agent may steer: the region, less the margin if it is on a craft.
#[derive(Clone, Debug)]
pub(crate) struct Waters {
    pub(crate) region: Region,
    pub(crate) terrain: Terrain,
}

impl Waters {
    /// Where routes begin for an agent that may have strayed into the margin.
    pub(crate) fn foothold(&self, position: Vec2) -> Vec2 {
        self.region.margin.as_ref().and_then(|_| self.region.foothold(position)).unwrap_or(position)
    }
}

impl Terrain {
    pub(crate) fn new(region: &Region, grid: Grid) -> Self {
        let obstacles = (!region.is_open()).then(|| Obstacles::new(region, &grid));
        let mut random = stream(0, "ties", &[]);
        let is_free =
            |cell: usize| obstacles.as_ref().is_none_or(|obstacles| obstacles.stand_ins[cell].is_some());
        let bias = |cell| if is_free(cell) { TIE_BREAK * random.random::<f64>() } else { f64::NEG_INFINITY };
        Self { grid, bias: (0..grid.point_count()).map(bias).collect(), obstacles }
    }

    /// A free point of one of the map's cells, if it has one.
    pub(crate) fn spot(&self, cell: usize) -> Option<Vec2> {
        let Some(obstacles) = &self.obstacles else { return Some(self.grid.point(cell)) };
        obstacles.spots[obstacles.stand_ins[cell]? as usize]
    }
}

fn neighbour(grid: &Grid, cell: usize, step: [isize; 2]) -> Option<usize> {
    let [columns, rows] = grid.counts;
    let column = (cell % columns).checked_add_signed(step[0]).filter(|&column| column < columns)?;
    let row = (cell / columns).checked_add_signed(step[1]).filter(|&row| row < rows)?;
    Some(row * columns + column)
}

impl Obstacles {
    /// The cells around a point whose spots it has a free path to, with those spots.
    pub(crate) fn in_sight(&self, region: &Region, point: Vec2) -> impl Iterator<Item = (usize, Vec2)> {
        let middle = self.grid.nearest(point);
        let around =
            STEPS.iter().filter_map(move |&step| neighbour(&self.grid, middle, step)).chain([middle]);
        around
            .filter_map(|cell| Some((cell, self.spots[cell]?)))
            .filter(move |&(_, spot)| region.path_is_free(point, spot))
    }

    fn new(region: &Region, map: &Grid) -> Self {
        let free_share =
            map.points().filter(|&point| region.is_free(point)).count() as f64 / map.point_count() as f64;
        let grid = &Grid::about(map.bounds, (FREE_POINTS / free_share).sqrt().min(MAX_SIDE) as usize);
        let offset =
            |step: [isize; 2]| Vec2::from(step.map(|steps| steps as f64)).component_mul(&grid.spacing());
        // A channel or a shore may pass through a cell and miss its middle.
        let spot = |middle: Vec2| {
            let points = [Vec2::zeros()].into_iter().chain(STEPS.map(|step| 0.37 * offset(step)));
            points.map(|shift| middle + shift).find(|&point| region.is_free(point))
        };
        let spots: Vec<_> = grid.points().map(spot).collect();
        let mut exits = vec![0; spots.len()];
        for (cell, from) in spots.iter().enumerate().filter_map(|(cell, spot)| Some((cell, (*spot)?))) {
            for (direction, &step) in STEPS[..4].iter().enumerate() {
                let is_joined = |other: &usize| spots[*other].is_some_and(|to| region.path_is_free(from, to));
                if let Some(other) = neighbour(grid, cell, step).filter(is_joined) {
                    exits[cell] |= 1 << direction;
                    exits[other] |= 1 << (direction + 4);
                }
            }
        }

        // A chamfer distance: one sweep up the grid and one back down.
        let far = grid.bounds.size().norm();
        let inside = -0.5 * grid.spacing().min();
        let start = |(middle, spot): (Vec2, &Option<Vec2>)| if *spot == Some(middle) { far } else { inside };
        let mut clearance: Vec<f64> = grid.points().zip(&spots).map(start).collect();
        let forwards = (0..spots.len()).map(|cell| (cell, &STEPS[4..]));
        for (cell, steps) in forwards.chain((0..spots.len()).rev().map(|cell| (cell, &STEPS[..4]))) {
            for &step in steps {
                if let Some(other) = neighbour(grid, cell, step) {
                    clearance[cell] = clearance[cell].min(clearance[other] + offset(step).norm());
                }
            }
        }
        let mut stand_ins: Vec<Option<u32>> =
            map.points().map(|point| Some(grid.nearest(point) as u32)).collect();
        stand_ins.iter_mut().for_each(|cell| *cell = cell.filter(|&cell| spots[cell as usize].is_some()));
        for (cell, spot) in spots.iter().enumerate().filter_map(|(cell, spot)| Some((cell, (*spot)?))) {
            stand_ins[map.nearest(spot)].get_or_insert(cell as u32);
        }
        Self { grid: *grid, stand_ins, spots, exits, clearance }
    }
}
