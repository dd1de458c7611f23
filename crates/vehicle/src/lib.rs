//! The simulator's agent on a real vehicle, with a [`Link`] and peers in place of the world.
//!
//! [`Onboard`] keeps the swarm's time, and lets no order through that is not safe. A [`Flight`] runs it on a clock and a
//! socket. [`Driver`] is the link to a user's own program.

mod clock;
mod driver;
mod flight;
mod guard;
mod link;
mod membership;
mod onboard;
mod peers;
mod protocol;
mod track;
mod watch;

pub use driver::Driver;
pub use flight::{Flight, Store};
pub use link::{Fix, Link, News, Order, Reading, Reason};
pub use membership::{Membership, MissionName, Standing};
pub use onboard::{Briefing, Effect, FlightCounts, Launch, Onboard, Progress};
pub use peers::{Digest, Message, Terms};
pub use protocol::axes;
