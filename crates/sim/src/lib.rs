//! Scenarios, and a world with its agents stepped in one process.
//!
//! ```
//! use peakflock_sim::{Scenario, Simulation, Site, SiteFiles, Threads};
//!
//! let scenario = Scenario { ticks: 20, ..Scenario::default() };
//! let site = Site::new(&scenario, SiteFiles::default())?;
//! let mut simulation = Simulation::new(&scenario.plan(&site, None)?, Threads::One);
//! let regrets: Vec<f64> = simulation.by_ref().map(|record| record.score.regret).collect();
//! assert_eq!(regrets.len(), 20);
//! # Ok::<(), peakflock_core::InvalidSetting>(())
//! ```

mod check;
mod craft;
mod loss;
mod observer;
mod plan;
mod scenario;
mod simulation;
mod site;
mod trial;

pub use loss::loss;
pub use observer::Observer;
pub use plan::Plan;
pub use scenario::{
    FieldKind, FieldTable, Label, Obstacle, RegionTable, Scenario, SensorTable, SwarmTable, VehicleTable,
};
pub use simulation::{Simulation, Threads};
pub use site::{Site, SiteFiles, USUAL_BOUNDS};
pub use trial::Trial;
