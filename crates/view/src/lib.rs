//! The live page and the self-contained reports.
//!
//! A [`Recorder`] keeps a bounded account of a run, which a [`Server`] shows while it grows. The builders
//! turn the results of other jobs into figures. Each ends as a [`Page`]: data for the one set of scripts in
//! `assets/` to draw.
//!
//! On an even scale, one strong leak leaves the rest of a survey in one colour. So if the middle 80% of the values
//! would get under 15% of the colours, the scale is stretched until they get that much. A stretched scale is even near
//! the median and logarithmic far from it, on both sides: it is the inverse hyperbolic sine. No value is cut off.
//!
//! The server answers only requests to read, and serves nothing from disk. It holds at most 16 connections, and drops
//! the oldest for a new one.

mod answer;
mod backdrop;
mod bend;
pub mod captions;
mod comparison;
mod figure;
mod fleet;
mod image;
mod learning;
mod page;
mod recorder;
mod recording;
mod server;
mod survey;

pub use backdrop::Backdrop;
pub use comparison::{Comparison, Scores, Sweep};
pub use figure::Table;
pub use fleet::Fleet;
pub use learning::{Learning, Sample, learn_report};
pub use page::{Facts, Page};
pub use recorder::Recorder;
pub use server::{Live, Server};
pub use survey::map_report;
