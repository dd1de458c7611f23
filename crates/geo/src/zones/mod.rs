//! Fences and no-go zones, from the files that people draw them in.

mod drawing;
mod formats;
mod limits;
mod outlines;

pub use limits::Limits;
