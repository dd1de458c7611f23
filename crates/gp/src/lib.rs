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
//!
//! # The learnt model
//!
//! | Quantity | How |
//! |---|---|
//! | Mean and amplitude | From the readings, with crowded places counted once |
//! | Shape | A variance at each of nine lengths, from a 400th of the side to two thirds of it. The field may be as rough as a terrain or as smooth as a bump |
//! | Rate of change | Random flicker and steady drift |
//! | Extra noise | What the readings show beyond `sensor.noise_sd`, such as a coarse sensor's steps |
//! | Local roughness | Judged again around each place, from how well the readings there predict each other |
//!
//! The fit maximises Vecchia's approximation to the likelihood, with weak priors, on up to 384 of the readings. Every
//! searched quantity is a ratio, so units and offsets change nothing. An agent fits again when its readings or their
//! span have grown by 60%, when new readings keep surprising it, and at least every 150 ticks. It keeps at most 6,000
//! samples, and then merges the older ones by place.
//!
//! A place is predicted from 30 clusters of readings, or 54 in a final map, whose patches overlap and fade into each
//! other. Those beside it are single readings, and those farther off are the means of ever larger squares. In each tick
//! an agent redraws the parts of its grid that new readings bear on most. It also predicts at the highest reading in
//! each part, and around the best place of all, so its estimate is not tied to the grid.
//!
//! A changing field can change faster where nobody is watching. So in a map, the variance of ground that has gone
//! unread for long is widened, by up to eight times.
//!
//! # Sensors
//!
//! Agents pass on every reading, and each agent decides for itself which to believe. Nothing need be stated about the
//! sensors but their noise.
//!
//! A sensor's readings fall into *stretches*. A new one begins where the value jumps or sticks, and the readings of a
//! stretch are believed or doubted together. All stretches are judged afresh in every tick, so an agent takes back what
//! it had believed once later readings tell against it.
//!
//! | A stretch that | Is |
//! |---|---|
//! | Repeats a value that no sensor has given at another time | Stuck, and left out. A coarse sensor's steps and a gas detector's zero do turn up at other times |
//! | Lies farther from all other readings than they span | Left out until a second pass reads the same there. So is a jump that is undone within two readings, and most jumps of a sensor that has been outvoted before. Its agent turns back to look, unless it has been outvoted three times |
//! | Began with a jump that other passes over the same places did not read | Outvoted. The same place means within half of `goal.finest`, or a quarter of the distance from the jump if that is more |
//!
//! This holds while fewer than two readings in five are faulty.
//!
//! Where tracks cross, two readings should agree. From how they differ, agents estimate one first-order lag for all the
//! sensors and a steady offset for each, and undo both. They try that before they put a difference down to a changing
//! field. `sensor.lag` stands until crossings clearly show another, so state it if you know it. Undoing a lag magnifies
//! noise, so each reading is then averaged with those within half the lag, and up to four, before and after it. What
//! all the offsets have in common cannot be seen, so it widens the intervals.
//!
//! # Speed of the filter
//!
//! The centres lie on a lattice, so the mean map is two small matrix products. The product of two basis functions is a
//! Gaussian at their midpoint, so the variance map is one more map of that kind. Only half the covariance is stored,
//! the vector instructions are chosen at run time, and a tick of the filter allocates nothing.
//!
//! # Where the paper is misprinted
//!
//! | Place | What peakflock does |
//! |---|---|
//! | Eq. 6 | The bump's argument is a distance, (√r − d₀) / (d₁ − d₀), so the force ends at d₁ |
//! | Eq. 4, 30 | Each pair of agents counts once, as in Eq. 6 and 29 |
//! | Eq. 14 | Y = Φθ + v, without the transpose |
//! | Eq. 17, 28 | P ← F P Fᵀ + Q. As printed, with S⁻¹ for S, the covariance turns negative |
//! | Eq. 24 | Each term is divided by its spread over the region, since their units differ |
//! | Section VI-C | Agents explore first, and then trace |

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
mod jumps;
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
pub use jumps::JUMP_SHARE;
pub use mapper::Mapper;
pub use model::{Model, Scale};
pub use numerics::simd::{argmax, vectorised};
pub use peakflock_core::{Bounds, Grid, Maps, Vec2};
pub use prior::PriorMap;
pub use sample::{Sample, Stretch};
pub use settings::ModelSettings;
pub use verdicts::{STUCK_READINGS, Verdict};
