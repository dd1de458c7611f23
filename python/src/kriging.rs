//! Kriging of bare arrays.

use std::sync::Arc;

use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1, PyReadonlyArray2};
use peakflock::{Vec2, map};
use pyo3::prelude::*;

use crate::watch::{Cores, Watch};

/// No more places than this are answered sooner than threads could be started, and the library uses none for them.
const FEW: usize = 64;

#[pyclass(frozen, module = "peakflock._native")]
pub(crate) struct Surface(Arc<map::Surface>);

fn positions(rows: &PyReadonlyArray2<'_, f64>) -> Vec<Vec2> {
    rows.as_array().rows().into_iter().map(|row| Vec2::new(row[0], row[1])).collect()
}

#[pymethods]
impl Surface {
    #[new]
    fn new(
        places: PyReadonlyArray2<'_, f64>,
        values: PyReadonlyArray1<'_, f64>,
        noise_sd: Option<f64>,
        monitor: &Bound<'_, PyAny>,
    ) -> PyResult<Self> {
        let places = positions(&places);
        let values = values.as_array().to_vec();
        let surface =
            Arc::<Watch>::default().run(monitor, Cores::All, move |_| map::krige(&places, &values, noise_sd));
        surface.map(|surface| Self(Arc::new(surface)))
    }

    /// The field's mean and its standard deviation.
    fn at<'py>(
        &self,
        places: PyReadonlyArray2<'py, f64>,
        monitor: &Bound<'py, PyAny>,
    ) -> PyResult<[Bound<'py, PyArray1<f64>>; 2]> {
        let places = positions(&places);
        let surface = Arc::clone(&self.0);
        let beliefs = if places.len() <= FEW {
            monitor.py().detach(|| surface.at(&places))
        } else {
            Arc::<Watch>::default().run(monitor, Cores::All, move |_| Ok(surface.at(&places)))?
        };
        let (mean, sd) = beliefs.iter().map(|belief| (belief.mean, belief.variance.max(0.0).sqrt())).unzip();
        Ok([mean, sd].map(|numbers: Vec<f64>| numbers.into_pyarray(monitor.py())))
    }
}
