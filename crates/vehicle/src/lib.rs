//! The simulator's agent on a real vehicle, with a [`Link`] and peers in place of the world.
//!
//! A [`Flight`] keeps the swarm's time, and lets no order through that is not safe. [`Driver`] is the link to a user's
//! own program.

mod clock;
mod driver;
mod flight;
mod guard;
mod link;
mod peers;
mod protocol;

pub use driver::Driver;
pub use flight::{Flight, FlightCounts, Store};
pub use link::{Fix, Link, News, Order, Reason};
pub use peers::{Message, Terms};
pub use protocol::axes;
