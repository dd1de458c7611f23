//! The library's jobs, for Python. They take and give plain data; `python/peakflock` adds pandas and xarray.

mod award;
mod compare;
mod error;
mod kriging;
mod learn;
mod map;
mod model;
mod request;
mod results;
mod run;
mod strategy;
mod watch;

#[pyo3::pymodule]
mod _native {
    use std::ffi::OsString;

    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::{
        compare::{Scenario, compare},
        error::{BadInput, Failed},
        kriging::Surface,
        learn::{learn, turn},
        map::map,
        model::Function,
        run::run,
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    /// Runs the command line, and gives its status.
    #[pyfunction]
    fn main(py: Python<'_>, program: Vec<OsString>, arguments: Vec<OsString>) -> u8 {
        py.detach(|| peakflock::cli::main_within(program, arguments))
    }
}
