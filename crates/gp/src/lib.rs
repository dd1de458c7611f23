//! The kriged Kalman filter of Choi, Lee and Oh, "Swarm Intelligence for Achieving the Global Maximum using
//! Spatio-Temporal Gaussian Processes" (Eq. 9–19), with fast exact maps.
//!
//! [`Filter`] is exact under a fixed [`Model`]. [`Estimator`] learns its model and judges its sensors as it goes.
//! It kriges from its readings, unless its settings ask for the filter.
//!
//! ```
//! use peakflock_gp::{Filter, Grid, Model, Reading, Vec2};
//!
//! let bounds = [0.0, 0.0, 100.0, 100.0].into();
//! let mut filter = Filter::new(&Model::over(bounds));
//! filter.update(&[Reading { position: Vec2::new(30.0, 60.0), value: 2.0, noise_variance: 0.01 }]);
//! filter.advance(1);
//! let (mean, variance) = filter.predict(Vec2::new(30.0, 60.0));
//! assert!(mean > 1.9 && variance < 0.02);
//! let maps = filter.maps(&Grid { bounds, counts: [101, 101] });
//! assert_eq!(maps.grid.point(peakflock_gp::argmax(&maps.mean)), Vec2::new(30.0, 60.0));
//! ```

mod archive;
mod basis;
mod belief;
mod calibration;
mod chart;
mod covariance;
mod estimator;
mod evidence;
mod filter;
mod filtering;
mod fit;
mod hyperparameters;
mod kernel;
mod kriging;
mod likelihood;
mod mapper;
mod model;
pub mod numerics;
mod prior;
mod runs;
mod sample;
mod schedule;
mod settings;
mod tiles;
mod verdicts;

pub use basis::Basis;
pub use belief::{Belief, Surprise};
pub use calibration::{Calibration, Crossing};
pub use chart::IsFree;
pub use estimator::{Estimator, FINEST};
pub use filter::{Filter, Reading};
pub use fit::fit_model;
pub use mapper::Mapper;
pub use model::{Model, Scale};
pub use numerics::simd::{argmax, vectorised};
pub use peakflock_core::{Bounds, Grid, Maps, Vec2};
pub use prior::PriorMap;
pub use sample::{Sample, Stretch};
pub use settings::ModelSettings;
pub use verdicts::{STUCK_READINGS, Verdict};
