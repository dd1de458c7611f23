//! Cells that tile a rectangle: a field's values, and where it has none.

use serde::{Deserialize, Serialize};

use crate::{Bounds, Vec2};

/// A field given cell by cell. Cells are numbered along x and then up y.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Raster {
    /// The outer edges of the outer cells.
    pub bounds: Bounds,
    pub counts: [usize; 2],
    /// At least one, in order of time.
    pub layers: Vec<Layer>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Layer {
    /// In seconds from any moment, or in the file's own numbers if they have no unit.
    pub time: f64,
    /// NaN marks a cell without data.
    pub values: Vec<f64>,
}

impl Raster {
    pub fn centre(&self, cell: usize) -> Vec2 {
        let [columns, rows] = self.counts;
        let column = (cell % columns) as f64;
        let row = (cell / columns) as f64;
        self.bounds.at(Vec2::new((column + 0.5) / columns as f64, (row + 0.5) / rows as f64))
    }

    /// Bilinear between the centres of cells. Those without data are left out of the average, so a shore has the values
    /// of its water.
    pub fn interpolate(&self, point: Vec2, value_of: impl Fn(usize) -> f64) -> f64 {
        let fractions = self.bounds.fractions(point);
        let [columns, rows] = [0, 1].map(|axis| {
            let last = self.counts[axis] - 1;
            let at = (fractions[axis] * (last + 1) as f64 - 0.5).clamp(0.0, last as f64);
            [(at as usize, 1.0 - at.fract()), ((at as usize + 1).min(last), at.fract())]
        });
        let mut sum = 0.0;
        let mut total = 0.0;
        for (row, row_weight) in rows {
            for (column, column_weight) in columns {
                let value = value_of(row * self.counts[0] + column);
                if !value.is_nan() {
                    sum += row_weight * column_weight * value;
                    total += row_weight * column_weight;
                }
            }
        }
        sum / total
    }

    /// The cells that lack data in any layer, if there are some.
    pub fn gaps(&self) -> Option<Mask> {
        let mut words = vec![0_u64; (self.counts[0] * self.counts[1]).div_ceil(64)];
        for layer in &self.layers {
            for (cell, value) in layer.values.iter().enumerate() {
                words[cell / 64] |= u64::from(value.is_nan()) << (cell % 64);
            }
        }
        words.iter().any(|&word| word != 0).then_some(Mask {
            bounds: self.bounds,
            counts: self.counts,
            words,
        })
    }
}

/// The cells of a raster that cannot be entered.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Mask {
    bounds: Bounds,
    counts: [usize; 2],
    words: Vec<u64>,
}

impl Mask {
    pub fn blocks(&self, point: Vec2) -> bool {
        self.blocks_cell(self.cell(self.in_cells(point)))
    }

    /// Whether the straight path touches a blocked cell, found by walking the cells that it crosses.
    pub fn blocks_path(&self, from: Vec2, to: Vec2) -> bool {
        let from = self.in_cells(from);
        let to = self.in_cells(to);
        let mut cell = self.cell(from);
        let last = self.cell(to);
        while !self.blocks_cell(cell) {
            if cell == last {
                return false;
            }
            let time_to_edge = |axis: usize| {
                if cell[axis] == last[axis] {
                    return f64::INFINITY;
                }
                let edge = cell[axis] + usize::from(last[axis] > cell[axis]);
                (edge as f64 - from[axis]) / (to[axis] - from[axis])
            };
            let axis = usize::from(cell[0] == last[0] || time_to_edge(1) < time_to_edge(0));
            cell[axis] = if last[axis] > cell[axis] { cell[axis] + 1 } else { cell[axis] - 1 };
        }
        true
    }

    /// The sides of cells that lie between a blocked cell and an open one.
    pub(crate) fn outline(&self) -> impl Iterator<Item = [Vec2; 2]> {
        let [columns, rows] = self.counts;
        let corner = move |column: usize, row: usize| {
            self.bounds.at(Vec2::new(column as f64 / columns as f64, row as f64 / rows as f64))
        };
        let sides = move |[column, row]: [usize; 2]| {
            let differs = |other| self.blocks_cell(other) != self.blocks_cell([column, row]);
            let west = column > 0 && differs([column - 1, row]);
            let south = row > 0 && differs([column, row - 1]);
            let ends = [west.then_some((column, row + 1)), south.then_some((column + 1, row))];
            ends.into_iter().flatten().map(move |(x, y)| [corner(column, row), corner(x, y)])
        };
        (0..rows).flat_map(move |row| (0..columns).map(move |column| [column, row])).flat_map(sides)
    }

    fn in_cells(&self, point: Vec2) -> Vec2 {
        self.bounds.fractions(point).component_mul(&Vec2::from(self.counts.map(|count| count as f64)))
    }

    fn cell(&self, in_cells: Vec2) -> [usize; 2] {
        let index = |axis: usize| (in_cells[axis] as usize).min(self.counts[axis].saturating_sub(1));
        [index(0), index(1)]
    }

    fn blocks_cell(&self, [column, row]: [usize; 2]) -> bool {
        let cell = row * self.counts[0] + column;
        self.words.get(cell / 64).is_none_or(|word| word >> (cell % 64) & 1 == 1)
    }
}
