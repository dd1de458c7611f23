//! A learnt response function.

use std::{path::PathBuf, sync::Arc};

use numpy::{IntoPyArray, PyArray2, PyArrayMethods, PyReadonlyArray2};
use peakflock::{Result, learn::read_model};
use peakflock_core::bad_input;
use peakflock_response::Model;
use pyo3::prelude::*;
use rayon::prelude::*;

use crate::{
    error::{BadInput, raised},
    watch::{Cores, Watch},
};

/// Rows for one thread. No more than this are answered sooner than threads could be started.
const BLOCK: usize = 1024;

#[pyclass(frozen, module = "peakflock._native")]
pub(crate) struct Function(pub(crate) Arc<Model>);

#[pymethods]
impl Function {
    #[new]
    fn new(json: &str) -> PyResult<Self> {
        Model::from_json(json).map(|model| Self(Arc::new(model))).map_err(|cause| raised(bad_input(cause)))
    }

    #[staticmethod]
    fn read(path: PathBuf) -> PyResult<Self> {
        read_model(&path).map(|model| Self(Arc::new(model))).map_err(raised)
    }

    fn to_json(&self) -> String {
        self.0.to_json()
    }

    fn __getnewargs__(&self) -> (String,) {
        (self.to_json(),)
    }

    /// Those of the observation's parts, and of the response's.
    fn names(&self) -> (&[String], &[String]) {
        (&self.0.names.observation, &self.0.names.response)
    }

    fn respond<'py>(
        &self,
        observations: PyReadonlyArray2<'py, f64>,
        monitor: &Bound<'py, PyAny>,
    ) -> PyResult<Bound<'py, PyArray2<f64>>> {
        let (rows, inputs) = observations.as_array().dim();
        let outputs = self.0.network.outputs();
        if inputs != self.0.network.inputs() {
            let names = self.0.names.observation.join(", ");
            return Err(BadInput::new_err(format!(
                "the model takes {names}, and got rows of {inputs} numbers"
            )));
        }
        let observations: Vec<f64> = observations.as_array().iter().copied().collect();
        let model = Arc::clone(&self.0);
        let answer = move |block: &[f64]| model.network.predict_all(block);
        let responses = if rows <= BLOCK {
            answer(&observations)
        } else {
            Arc::<Watch>::default().run(monitor, Cores::All, move |watch| {
                let blocks = observations.par_chunks(BLOCK * inputs);
                Ok(blocks
                    .map(|block| watch.check().map(|()| answer(block)))
                    .collect::<Result<Vec<_>>>()?
                    .concat())
            })?
        };
        responses.into_pyarray(monitor.py()).reshape([rows, outputs])
    }
}
