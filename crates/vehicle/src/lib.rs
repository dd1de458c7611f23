//! The simulator's agent on a real vehicle, with a [`Link`] and peers in place of the world.
//!
//! [`Onboard`] keeps the swarm's time, and lets no order through that is not safe. A [`Flight`] runs it on a clock and a
//! socket. [`Driver`] is the link to a user's own program, and `Autopilot` that to ArduPilot or PX4. A [`Station`] follows
//! the swarm from the shore.

#[cfg(feature = "mavlink")]
mod autopilot;
mod battery;
mod clock;
mod directive;
mod driver;
mod flight;
mod guard;
mod homecoming;
mod link;
mod membership;
mod onboard;
mod peers;
mod protocol;
mod roster;
mod station;
mod track;
mod watch;

#[cfg(feature = "mavlink")]
pub use autopilot::{Address, Autopilot, Channel, Wiring};
pub use directive::{Directive, Instruction};
pub use driver::Driver;
pub use flight::{Flight, Store};
pub use homecoming::Launch;
pub use link::{Fix, Link, LinkCounts, News, Order, Reading, Reason};
pub use membership::{Membership, MissionName, Standing};
pub use onboard::{Briefing, Effect, FlightCounts, Onboard, Progress};
pub use peers::{Digest, Message, Terms};
pub use protocol::axes;
pub use roster::{Activity, Rumour, Status};
pub use station::{Event, Sighting, Station};
