//! The live page and the self-contained reports.
//!
//! A [`Recorder`] keeps a bounded account of a run, which a [`Server`] shows while it grows. The builders
//! turn the results of other jobs into figures. Each ends as a [`Page`]: data for the one set of scripts in
//! `assets/` to draw.

mod comparison;
mod figure;
mod image;
mod learning;
mod page;
mod recorder;
mod recording;
mod server;
mod setting;
mod survey;

pub use comparison::{Contender, compare_report};
pub use figure::Table;
pub use learning::{Learning, Sample, learn_report};
pub use page::{Facts, Page, Unreadable};
pub use recorder::{AgentState, Moment, Plan, Recorder, Wanted};
pub use server::{Live, Server};
pub use setting::Setting;
pub use survey::map_report;
