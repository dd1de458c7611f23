//! Reads and writes maps, logs and fences, and relates their coordinates to a local metric frame.
#![allow(dead_code, unused_imports)]

mod choice;
mod crs;
mod error;
mod frame;
mod table;

pub use choice::Choice;
pub use crs::Crs;
pub use error::{Error, Result};
pub use frame::Frame;
pub use table::{Rows, Table};
