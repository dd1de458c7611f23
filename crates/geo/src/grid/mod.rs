//! Gridded files, seen alike whatever their format.

pub(crate) mod ascii;
mod axis;
mod curved;
mod field;
pub(crate) mod geotiff;
mod metadata;
mod placement;
pub(crate) mod stack;
mod straight;

pub(crate) use self::axis::Axis;
pub use self::{
    field::Field,
    placement::cell_centres,
    stack::{Levels, Stack},
};
