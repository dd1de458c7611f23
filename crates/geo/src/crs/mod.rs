//! Coordinate reference systems: what a file's x and y mean, however the file says it.

pub(crate) mod cf;
mod conversion;
mod datum;
pub(crate) mod keys;
mod system;
mod text;

pub use system::Crs;
pub(crate) use {conversion::Conversion, system::could_be_degrees};
