//! The library's errors as exceptions.

use peakflock::Error;
use pyo3::{
    PyErr, create_exception,
    exceptions::{PyRuntimeError, PyValueError},
};

create_exception!(peakflock, BadInput, PyValueError, "The fault is in the data or a setting.");
create_exception!(peakflock, Failed, PyRuntimeError, "The work could not be done.");

pub(crate) fn raised(error: Error) -> PyErr {
    match error {
        Error::BadInput(message) => BadInput::new_err(message),
        Error::Failed(message) => Failed::new_err(message),
    }
}
