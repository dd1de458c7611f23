//! A Python function as an award.

use std::sync::Arc;

use numpy::PyArray1;
use peakflock_learn::{Award, AwardError};
use pyo3::{
    exceptions::PyTypeError,
    prelude::*,
    types::{IntoPyDict, PyDict},
};

use crate::watch::Watch;

#[derive(FromPyObject)]
pub(crate) struct OwnAward {
    function: Py<PyAny>,
    takes_seed: bool,
    pub(crate) fingerprint: String,
}

impl OwnAward {
    /// The award, whose exceptions go to `watch`.
    pub(crate) fn watched_by(self, watch: &Arc<Watch>) -> impl Award + Send + use<> {
        Watched { award: self, watch: Arc::clone(watch) }
    }

    fn score(
        &self,
        py: Python<'_>,
        arguments: [&[f64]; 2],
        keywords: Option<&Bound<'_, PyDict>>,
    ) -> PyResult<f64> {
        // Both arrays are new each time, so the function may change them or keep them.
        let [observation, response] = arguments.map(|numbers| PyArray1::from_slice(py, numbers));
        let award = self.function.bind(py).call((observation, response), keywords)?;
        if award.is_none() {
            return Ok(f64::NAN);
        }
        // Arithmetic on a response of one number gives an array of one.
        let lone = award.cast::<PyArray1<f64>>().ok().and_then(|array| array.call_method0("item").ok());
        let number = lone.as_ref().unwrap_or(&award).extract();
        number.or_else(|_| award.call_method0("item")?.extract()).map_err(|_: PyErr| {
            PyTypeError::new_err(format!("the award must return one number or None, and returned {award:?}"))
        })
    }
}

struct Watched {
    award: OwnAward,
    watch: Arc<Watch>,
}

impl Award for Watched {
    fn evaluate(
        &mut self,
        observation: &[f64],
        responses: &[f64],
        seed: u64,
        awards: &mut [f64],
    ) -> Result<(), AwardError> {
        let scored = Python::attach(|py| {
            let keywords = self.award.takes_seed.then(|| [("seed", seed)].into_py_dict(py)).transpose()?;
            for (response, award) in responses.chunks(responses.len() / awards.len()).zip(awards) {
                *award = self.award.score(py, [observation, response], keywords.as_ref())?;
            }
            Ok(())
        });
        scored.map_err(|exception| AwardError(self.watch.stop(exception).to_string()))
    }
}
