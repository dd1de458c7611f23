//! NetCDF files, classic and 4, that follow the CF conventions.

mod file;
mod grid;
mod track;
mod values;

pub(crate) use file::{NetCdf, starts};
