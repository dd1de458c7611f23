//! What a caller asks for: settings, data in memory and a folder.

use std::path::PathBuf;

use numpy::PyReadonlyArray1;
use peakflock::{Column, Folder, Held, JobKind, Result, Settings, Value};
use pyo3::{prelude::*, pybacked::PyBackedBytes};

use crate::error::{BadInput, raised};

#[derive(FromPyObject)]
pub(crate) struct Request<'py> {
    scenario: Option<PathBuf>,
    /// Each key, its value, and the argument that set it.
    changes: Vec<(String, Bound<'py, PyAny>, String)>,
    held: Vec<(PathBuf, Data<'py>)>,
}

#[derive(FromPyObject)]
enum Data<'py> {
    Bytes(PyBackedBytes),
    Table(Vec<(String, Cells<'py>)>),
}

#[derive(FromPyObject)]
enum Cells<'py> {
    Numbers(PyReadonlyArray1<'py, f64>),
    Times { seconds: PyReadonlyArray1<'py, f64> },
    Text(Vec<String>),
}

impl Request<'_> {
    pub(crate) fn settings(self) -> PyResult<Settings> {
        let mut settings =
            self.scenario.map_or_else(|| Ok(Settings::default()), Settings::read).map_err(raised)?;
        for (key, value, argument) in self.changes {
            settings.set(&key, value_of(&key, &value)?, &argument).map_err(raised)?;
        }
        self.held.into_iter().for_each(|(name, data)| settings.hold(name, data.into()));
        Ok(settings)
    }
}

pub(crate) fn value_of(key: &str, value: &Bound<'_, PyAny>) -> PyResult<Value> {
    pythonize::depythonize(value).map_err(|cause| BadInput::new_err(format!("{key}: {cause}")))
}

impl From<Data<'_>> for Held {
    fn from(data: Data<'_>) -> Self {
        let column = |cells| match cells {
            Cells::Numbers(numbers) => Column::Numbers(numbers.as_array().to_vec()),
            Cells::Times { seconds } => Column::Times(seconds.as_array().to_vec()),
            Cells::Text(text) => Column::Text(text),
        };
        match data {
            Data::Bytes(bytes) => Self::Bytes(bytes[..].into()),
            Data::Table(table) => {
                let (names, cells): (_, Vec<_>) = table.into_iter().unzip();
                Self::Table { names, columns: cells.into_iter().map(column).collect() }
            }
        }
    }
}

/// A folder for the results if they are to be stored, and whether to replace what is in it.
#[derive(FromPyObject)]
pub(crate) struct Destination(Option<PathBuf>, bool);

impl Destination {
    pub(crate) fn claim(&self, kind: JobKind, inputs: Vec<PathBuf>) -> Result<Option<Folder>> {
        let Self(path, force) = self;
        path.as_ref().map(|path| Folder::claim(path, kind, *force, inputs)).transpose()
    }
}
