//! Keeping a chart up to date by kriging, a few tiles in each tick: those that new readings bear on most.
//!
//! Each tile also has a site at its highest reading, and a spiral of sites surrounds the best one of all. So no
//! answer is tied to the grid.

use std::array::from_fn;

use peakflock_core::{Grid, Vec2};

use crate::{
    Sample,
    chart::Chart,
    kriging::{CHART_PLACES as PLACES, Kriging},
};

/// Points of the grid along each side of a tile.
const SIDE: usize = 4;
/// The angle between one site of the spiral and the next, which spreads any number of them evenly.
const GOLDEN_ANGLE: f64 = 2.399_963_229_728_653;
/// A tile is as stale as after one reading once the field has changed by a tenth of its standard deviation.
const AGEING: f64 = 100.0;
/// Half a reading's worth of news is not worth drawing a tile for.
const STALE: f64 = 0.5;
/// One tile in this many is drawn in a tick. On the usual grid, that is one for each of nine agents.
const TURNS: usize = 16;
/// Where high ground is favoured, staleness counts half in a tile that is this many of the field's standard deviations
/// under the highest. On the same tracks, that gave as little regret as drawing eight times as many tiles.
const LOW_GROUND: f64 = 0.5;

/// The points of one tile. At the grid's edge, some are repeats.
fn cells_of(grid: &Grid, tile: usize) -> [usize; SIDE * SIDE] {
    let [columns, rows] = grid.counts;
    let left = tile % columns.div_ceil(SIDE) * SIDE;
    let bottom = tile / columns.div_ceil(SIDE) * SIDE;
    from_fn(|k| (bottom + k / SIDE).min(rows - 1) * columns + (left + k % SIDE).min(columns - 1))
}

fn middle_of(grid: &Grid, tile: usize) -> Vec2 {
    let [first, .., last] = cells_of(grid, tile);
    grid.point(first).lerp(&grid.point(last), 0.5)
}

fn count(grid: &Grid) -> usize {
    grid.counts.map(|count| count.div_ceil(SIDE)).iter().product()
}

fn tile_of(grid: &Grid, position: Vec2) -> usize {
    let cell = grid.nearest(position);
    let columns = grid.counts[0];
    cell / columns / SIDE * columns.div_ceil(SIDE) + cell % columns / SIDE
}

#[derive(Clone, Debug)]
struct Tile {
    middle: Vec2,
    /// Where its highest reading was, and what is now believed of the field there.
    top: Option<(Vec2, f64)>,
    /// About how many readings in it would have moved it as far as it has moved since it was drawn.
    staleness: f64,
    /// The square of the distance within which a reading bears on it.
    squared_reach: f64,
    drawn_at: f64,
    /// The greatest mean plus standard deviation in it when it was drawn, or any higher reading since.
    height: f64,
}

#[derive(Clone, Debug)]
pub(crate) struct Tiles {
    grid: Grid,
    tiles: Vec<Tile>,
    pub(crate) kriging: Kriging,
}

impl Tiles {
    pub(crate) fn extra_sites(grid: &Grid) -> usize {
        count(grid) + PLACES
    }

    pub(crate) fn new(grid: Grid, kriging: Kriging) -> Self {
        let tile = |tile: usize| {
            let middle = middle_of(&grid, tile);
            Tile {
                middle,
                top: None,
                staleness: f64::INFINITY,
                squared_reach: f64::MAX,
                drawn_at: 0.0,
                height: 0.0,
            }
        };
        Self { grid, tiles: (0..count(&grid)).map(tile).collect(), kriging }
    }

    /// Starts again from these samples alone, in a kriging that has been restarted.
    pub(crate) fn refill(&mut self, samples: &[Sample], is_drastic: bool) {
        for tile in &mut self.tiles {
            tile.top = None;
            tile.staleness += if is_drastic { f64::INFINITY } else { 1.0 };
        }
        samples.iter().for_each(|sample| self.hold(sample));
        // A reading that the last model explained away may be the peak under this one.
        for tile in &mut self.tiles {
            let excess = tile.top.map_or(0.0, |(_, value)| (value - tile.height).max(0.0));
            tile.staleness += (excess / self.kriging.field_sd()).powi(2);
            tile.height += excess;
        }
    }

    fn hold(&mut self, sample: &Sample) {
        self.kriging.add(sample);
        let top = &mut self.tiles[tile_of(&self.grid, sample.position)].top;
        if top.is_none_or(|(_, value)| sample.value > value) {
            *top = Some((sample.position, sample.value));
        }
    }

    /// `misfit` is the sample's squared standard score under the chart.
    pub(crate) fn add(&mut self, sample: &Sample, misfit: f64) {
        self.hold(sample);
        let height = &mut self.tiles[tile_of(&self.grid, sample.position)].height;
        *height = height.max(sample.value);
        for tile in &mut self.tiles {
            let nearness =
                tile.squared_reach / (tile.squared_reach + (tile.middle - sample.position).norm_squared());
            tile.staleness += (1.0 + misfit) * nearness.powi(4);
        }
    }

    /// The stalest tiles, as many as one tick has time for.
    fn due(&self, now: f64, favours_high_ground: bool) -> Vec<usize> {
        let staleness = |tile: &Tile| tile.staleness + AGEING * self.kriging.change(now - tile.drawn_at);
        let mut due: Vec<(f64, usize)> =
            self.tiles.iter().map(staleness).zip(0..).filter(|(staleness, _)| *staleness > STALE).collect();
        let restarted = due.iter().filter(|(staleness, _)| staleness.is_infinite()).count();
        let most = restarted.max(self.tiles.len().div_ceil(TURNS));
        if due.len() > most {
            if favours_high_ground {
                let highest = self.tiles.iter().map(|tile| tile.height).fold(f64::MIN, f64::max);
                for (staleness, tile) in &mut due {
                    let depth = (highest - self.tiles[*tile].height) / (LOW_GROUND * self.kriging.field_sd());
                    *staleness /= 1.0 + (depth * depth).min(f64::MAX);
                }
            }
            due.select_nth_unstable_by(most, |a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
            due.truncate(most);
        }
        due.into_iter().map(|(_, tile)| tile).collect()
    }

    /// Draws the tiles that are due, and then the spiral around the best site.
    pub(crate) fn draw(&mut self, chart: &mut Chart, now: f64) {
        for tile in self.due(now, chart.favours_high_ground) {
            self.draw_tile(tile, chart, now);
        }
        let Some(best) = chart.sites.best().map(|site| chart.sites.positions[site]) else { return };
        let cell = self.grid.spacing().max();
        let positions = from_fn(|k| {
            let angle = GOLDEN_ANGLE * (k as f64 + now);
            // The radii run from a tenth of a cell to a cell, and the last place is the best one itself.
            let radius =
                if k == PLACES - 1 { 0.0 } else { cell * 0.1_f64.powf(k as f64 / (PLACES - 2) as f64) };
            self.grid.bounds.clamp(best + radius * Vec2::new(angle.cos(), angle.sin()))
        });
        for (k, prediction) in self.kriging.chart(&positions, now).into_iter().enumerate() {
            chart.set_extra(self.tiles.len() + k, positions[k], prediction);
        }
    }

    fn draw_tile(&mut self, index: usize, chart: &mut Chart, now: f64) {
        let cells = cells_of(&self.grid, index);
        let tile = &mut self.tiles[index];
        tile.staleness = 0.0;
        tile.drawn_at = now;
        let focus = tile.top.map_or(tile.middle, |(position, _)| position);
        let positions = from_fn(|k| cells.get(k).map_or(focus, |&cell| chart.sites.positions[cell]));
        let predictions = self.kriging.chart(&positions, now);
        cells.into_iter().zip(predictions).for_each(|(cell, prediction)| chart.set_cell(cell, prediction));
        chart.set_extra(index, focus, predictions[PLACES - 1]);
        tile.top = tile.top.map(|_| (focus, predictions[PLACES - 1].mean));
        tile.height = predictions.iter().map(|one| one.mean + one.variance.sqrt()).fold(f64::MIN, f64::max);
        let gap = cells.iter().map(|&cell| chart.sites.gap[cell]).fold(0.0, f64::max);
        tile.squared_reach = (SIDE as f64 * self.grid.spacing().max() + 2.0 * gap).powi(2);
    }
}
