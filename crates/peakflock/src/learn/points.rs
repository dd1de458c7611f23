//! `observation.points`: the user's own observations.

use std::{collections::BTreeSet, fmt::Display, path::Path};

use peakflock_core::Result;
use peakflock_learn::Interval;
use peakflock_response::Names;

use super::columns::{find_columns, has_header};
use crate::Settings;

const KEY: &str = "observation.points";

pub(super) struct Points {
    pub(super) names: Vec<String>,
    pub(super) rows: Vec<Vec<f64>>,
}

impl Points {
    /// Without `names` it takes `o1`, `o2`, … or else every column. `axes` is their number, if that is known.
    /// A row with an empty cell is left out, and so is one that repeats another.
    pub(super) fn read(
        settings: &Settings,
        path: &Path,
        names: Option<Vec<String>>,
        axes: Option<usize>,
    ) -> Result<Self> {
        let path = settings.resolve(KEY, path);
        let faulty = |cause: &dyn Display| settings.invalid(KEY, format_args!("{}: {cause}", path.display()));
        let table = settings.open_table(&path).map_err(|error| faulty(&error))?;
        let width = table.names().len();
        let numbered = (1..).take_while(|axis| table.find(&format!("o{axis}")).is_some()).count();
        let names =
            names.unwrap_or_else(|| match axes.unwrap_or(if numbered > 0 { numbered } else { width }) {
                axes if numbered == 0 && axes == width && has_header(&table) => table.names().to_vec(),
                axes => Names::numbered(axes, 0).observation,
            });
        if names.is_empty() {
            return Err(faulty(&"no column is named"));
        }
        let columns = find_columns(&table, &names)
            .map_err(|cause| faulty(&format_args!("{cause}; set observation.names")))?;
        let cells = table.numbers(&columns).map_err(|error| faulty(&error))?;
        let row = |index: usize| cells.columns.iter().map(|column| column[index]).collect::<Vec<f64>>();
        let mut rows: Vec<Vec<f64>> = (0..cells.lines.len()).map(row).collect();
        rows.retain(|row| row.iter().all(|cell| cell.is_finite()));
        if rows.is_empty() {
            return Err(faulty(&"it holds no whole row"));
        } else if rows.len() < cells.lines.len() {
            tracing::warn!(
                "{}: rows with an empty cell are left out: {}",
                path.display(),
                cells.lines.len() - rows.len()
            );
        }
        let mut seen = BTreeSet::new();
        rows.retain(|row| seen.insert(row.iter().map(|cell| cell.to_bits()).collect::<Vec<_>>()));
        Ok(Self { names, rows })
    }

    /// The least that hold them all.
    pub(super) fn bounds(&self) -> Vec<Interval> {
        let extent = |axis: usize| {
            let values = self.rows.iter().map(|row| row[axis]);
            Interval(values.clone().fold(f64::MAX, f64::min), values.fold(f64::MIN, f64::max))
        };
        (0..self.names.len()).map(extent).collect()
    }
}
