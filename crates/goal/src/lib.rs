//! The questions that can be asked of a field. A [`Goal`] says what its answer is and how wrong an answer is.
//! The confidence, the score of a run and the worth of a reading all follow from that.
//!
//! ```
//! use peakflock_core::{Grid, Maps, Sites};
//! use peakflock_goal::{GoalKind, GoalSettings};
//!
//! let grid = Grid::about([0.0, 0.0, 10.0, 10.0].into(), 50);
//! let slope = Maps::normal(grid, grid.points().map(|point| point.x).collect(), vec![0.01; grid.point_count()]);
//! let goal = GoalSettings { kind: GoalKind::Threshold, threshold: Some(7.5), finest: None }.goal(grid.bounds);
//! let above = goal.findings(&Sites::of_maps(&slope, |_| true)).above.unwrap();
//! assert!((above.share - 0.25).abs() < 0.02);
//! ```

mod confidence;
mod draws;
mod flanks;
mod goal;
mod hot_spots;
mod map;
mod normal;
mod peak;
mod settings;
mod threshold;
mod unseen;

pub use confidence::confidence;
pub use draws::Draws;
pub use goal::{Answer, Field, Goal, Outlook, TOLERANCE};
pub use settings::{GoalKind, GoalSettings};
