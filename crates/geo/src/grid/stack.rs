//! Gridded files, seen alike whatever their format.

use peakflock_core::{Bounds, Vec2};

use super::axis::Axis;
use crate::{Crs, Result, frame::extent, listed, quoted, refuse};

/// The most values held at once: 1 GiB of them, or one layer of 11,585 cells a side.
pub(crate) const MAX_CELLS: usize = 1 << 27;
/// The longest axis of any kind.
pub(crate) const MAX_SIDE: usize = 1 << 20;

/// Gives the layer at a time and at an index on each further axis, row by row in the order of the axes.
type ReadLayer = Box<dyn FnMut(usize, &[usize]) -> Result<Vec<f64>>>;

/// One gridded variable, whose layers are read on demand.
pub struct Stack {
    pub(crate) name: String,
    pub(crate) units: Option<String>,
    pub(crate) crs: Crs,
    pub(crate) axes: [Axis; 2],
    /// The centre of each cell of a curvilinear grid, whose axes then only count the cells.
    pub(crate) places: Option<Vec<Vec2>>,
    /// One for each layer, in the file's order.
    pub(crate) times: Vec<f64>,
    pub(crate) time_units: Option<String>,
    pub(crate) levels: Vec<Levels>,
    pub(crate) read: ReadLayer,
    pub(crate) notes: Vec<String>,
}

/// An axis besides position and time, such as depth.
#[derive(Clone, Debug, serde::Serialize)]
pub struct Levels {
    pub name: String,
    pub values: Vec<f64>,
}

impl Levels {
    /// The values as a user would type them, without the noise of single precision.
    pub fn labels(&self) -> Vec<String> {
        let label = |&value: &f64| match value as f32 {
            single if f64::from(single) == value => single.to_string(),
            _ => value.to_string(),
        };
        self.values.iter().map(label).collect()
    }

    fn index_of(&self, label: &str) -> Result<usize> {
        let wanted = label.trim().parse().unwrap_or(f64::NAN);
        let miss = |index: &usize| (self.values[*index] - wanted).abs();
        let nearest = (0..self.values.len()).min_by(|a, b| miss(a).total_cmp(&miss(b)));
        match nearest.filter(|index| miss(index) <= 1e-3 * wanted.abs()) {
            Some(index) => Ok(index),
            None => refuse!("there is no level {}; --level takes {self}", quoted(label)),
        }
    }
}

impl std::fmt::Display for Levels {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{}: {}", listed([&self.name]), listed(self.labels()))
    }
}

impl Stack {
    /// A variable with a single layer.
    pub(crate) fn flat(name: String, crs: Crs, axes: [Axis; 2], read: ReadLayer) -> Self {
        let (times, levels, notes) = (vec![0.0], Vec::new(), Vec::new());
        Self { name, units: None, crs, axes, places: None, times, time_units: None, levels, read, notes }
    }

    /// The outer edges, in the file's coordinates.
    pub(crate) fn bounds(&self) -> Bounds {
        let known: Vec<_> =
            self.places.iter().flatten().copied().filter(|place| !place.sum().is_nan()).collect();
        let [[west, east], [south, north]] = self.axes.each_ref().map(Axis::span);
        extent(&self.crs, &known).unwrap_or([west, south, east, north].into())
    }

    /// The centre of a cell of a layer.
    pub(crate) fn centre(&self, cell: usize) -> Vec2 {
        let [x, y] = &self.axes;
        match &self.places {
            Some(places) => places[cell],
            None => Vec2::new(x.centres[cell % x.count()], y.centres[cell / x.count()]),
        }
    }

    /// The index on each further axis that `labels` picks.
    pub(crate) fn level_indices(&self, labels: Option<&str>) -> Result<Vec<usize>> {
        let labels: Vec<_> = labels.into_iter().flat_map(|labels| labels.split(',')).collect();
        if self.levels.is_empty() && !labels.is_empty() {
            refuse!("--level has no effect, since {} has no levels", quoted(&self.name));
        }
        if labels.len() != self.levels.len() {
            refuse!("{}", self.ask_for_level());
        }
        self.levels.iter().zip(labels).map(|(levels, label)| levels.index_of(label)).collect()
    }

    pub(super) fn check_size(&self, [columns, rows]: [usize; 2]) -> Result<()> {
        if (columns * rows).saturating_mul(self.times.len()) > MAX_CELLS {
            refuse!(
                "{} times of {columns} x {rows} cells are more than the limit of {MAX_CELLS} values; narrow the \
                 area with region.bounds, or keep fewer times in the file",
                self.times.len()
            );
        }
        Ok(())
    }

    pub(crate) fn ask_for_level(&self) -> String {
        let axes: Vec<_> = self.levels.iter().map(Levels::to_string).collect();
        let each = if axes.len() > 1 { " on each axis, with commas between them," } else { "" };
        format!(
            "{} has several levels; pick one{each} with --level ({})",
            quoted(&self.name),
            axes.join("; ")
        )
    }
}

/// Refuses a grid from its header alone, before anything of its size is allocated.
pub(crate) fn checked_counts(columns: u64, rows: u64) -> Result<[usize; 2]> {
    if columns == 0 || rows == 0 {
        refuse!("the grid has no cells");
    }
    if columns.max(rows) > MAX_SIDE as u64 || columns * rows > MAX_CELLS as u64 {
        refuse!(
            "the grid of {columns} x {rows} cells is too large: the limit is {MAX_CELLS} cells, and {MAX_SIDE} a \
             side; crop or coarsen it first"
        );
    }
    Ok([columns as usize, rows as usize])
}

/// Refuses a file of `length` bytes that is shorter than its header says, even if the chosen variable is whole.
pub(crate) fn check_length(length: u64, promised: u64) -> Result<()> {
    if length < promised {
        refuse!("the file is truncated: it has {length} bytes of at least {promised}");
    }
    Ok(())
}
