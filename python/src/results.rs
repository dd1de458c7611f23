//! Outcomes as dicts and arrays.

use numpy::{IntoPyArray, PyArrayMethods};
use peakflock_geo::{Frame, Sheet};
use pyo3::{IntoPyObjectExt, prelude::*, types::PyDict};
use serde::Serialize;
use serde_json::Value;

/// Whatever has a JSON form, as the dicts and lists that `json.loads` would give.
pub(crate) struct Plain(Value);

impl Plain {
    pub(crate) fn of(data: impl Serialize) -> Self {
        Self(serde_json::to_value(data).expect("results have a JSON form"))
    }
}

impl<'py> IntoPyObject<'py> for Plain {
    type Target = PyAny;
    type Output = Bound<'py, PyAny>;
    type Error = PyErr;

    fn into_pyobject(self, py: Python<'py>) -> PyResult<Self::Output> {
        Ok(pythonize::pythonize(py, &self.0)?)
    }
}

/// Maps in the data's own coordinates.
pub(crate) struct Layers {
    axes: [Vec<f64>; 2],
    layers: Vec<(&'static str, Vec<f64>)>,
}

impl From<Sheet<'_>> for Layers {
    fn from(sheet: Sheet<'_>) -> Self {
        Self {
            axes: [0, 1].map(|axis| sheet.grid.axis(axis).collect()),
            layers: sheet.layers().into_iter().map(|(name, values)| (name, values.clone())).collect(),
        }
    }
}

/// As x, y and a dict of layers, each with a row for every y.
impl<'py> IntoPyObject<'py> for Layers {
    type Target = PyAny;
    type Output = Bound<'py, PyAny>;
    type Error = PyErr;

    fn into_pyobject(self, py: Python<'py>) -> PyResult<Self::Output> {
        let [x, y] = self.axes;
        let layers = PyDict::new(py);
        for (name, values) in self.layers {
            layers.set_item(name, values.into_pyarray(py).reshape([y.len(), x.len()])?)?;
        }
        (x.into_pyarray(py), y.into_pyarray(py), layers).into_bound_py_any(py)
    }
}

/// What `map` and `run` both give.
#[derive(IntoPyObject)]
pub(crate) struct Mapped {
    summary: Plain,
    report: String,
    crs: Option<String>,
    layers: Option<Layers>,
}

impl Mapped {
    pub(crate) fn new(summary: impl Serialize, report: String, frame: &Frame, sheet: Option<Sheet>) -> Self {
        Self {
            summary: Plain::of(summary),
            report,
            crs: frame.crs().to_text(),
            layers: sheet.map(Layers::from),
        }
    }
}

/// Rows of one type, kept by column, since a long run has millions.
#[derive(Default)]
pub(crate) struct Columns(Vec<Column>);

/// A cell is in one of the lists, and a blank in the other. The texts end with the last that is not blank.
struct Column {
    name: String,
    numbers: Vec<f64>,
    texts: Vec<Option<String>>,
}

impl Columns {
    pub(crate) fn push(&mut self, row: impl Serialize) {
        let Plain(Value::Object(cells)) = Plain::of(row) else { unreachable!("a row is an object") };
        if self.0.is_empty() {
            let empty = |name: &String| Column { name: name.clone(), numbers: Vec::new(), texts: Vec::new() };
            self.0 = cells.keys().map(empty).collect();
        }
        for (column, cell) in self.0.iter_mut().zip(cells.into_values()) {
            let number = cell.as_f64().unwrap_or(f64::NAN);
            if let Value::String(text) = cell {
                column.texts.resize(column.numbers.len(), None);
                column.texts.push(Some(text));
            }
            column.numbers.push(number);
        }
    }
}

impl<Row: Serialize> FromIterator<Row> for Columns {
    fn from_iter<Rows: IntoIterator<Item = Row>>(rows: Rows) -> Self {
        let mut columns = Self::default();
        rows.into_iter().for_each(|row| columns.push(row));
        columns
    }
}

impl<'py> IntoPyObject<'py> for Columns {
    type Target = PyDict;
    type Output = Bound<'py, PyDict>;
    type Error = PyErr;

    fn into_pyobject(self, py: Python<'py>) -> PyResult<Self::Output> {
        let table = PyDict::new(py);
        for Column { name, numbers, mut texts } in self.0 {
            if texts.is_empty() {
                table.set_item(name, numbers.into_pyarray(py))?;
            } else {
                texts.resize(numbers.len(), None);
                table.set_item(name, texts)?;
            }
        }
        Ok(table)
    }
}
