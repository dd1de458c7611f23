//! The roles that run over a network: a field-server with its agents, and a coordinator with its workers.
//!
//! Each is a future for a tokio runtime. None knows a folder of results: the caller stores what they hand it.
//!
//! # One tick
//!
//! A field-server uses one port number for TCP and UDP. It never tells a client an address, so it works behind a proxy
//! or a published port.
//!
//! | Step | From the field-server | From the agent | Over |
//! |---|---|---|---|
//! | Sense | Its pose and noisy reading | Its broadcast, as opaque bytes | UDP |
//! | Act | What the radio let through, as part k of n | Accelerations and a report, or the parts that it lacks | UDP |
//! | Now and then | A request for maps or a snapshot | The maps or the snapshot | TCP |
//! | First and last | The mission; the end of the run | A request to join; hanging up | TCP |
//!
//! Loss in the scenario's radio is part of the experiment and follows from the seed. Loss in the real network is
//! repaired: each request carries its tick, an agent gives the same answer to a repeat, and the field-server asks again
//! after a little more than that agent's round-trip time.
//!
//! The field-server waits to resend until no answer at all has come for that long. In lockstep it asks 64 agents at a
//! time.
//!
//! # Learning
//!
//! The unit of work is a **turn**: one species, its neighbours' messages, and an allowance of evaluations. Over
//! authenticated TCP, the coordinator sends `Welcome` (the problem, and the award as data), then `Run` (turns), `Leave`
//! or `Refuse`. A worker sends a count of evaluations with `Joined` (its script's fingerprint), `Working`, `Ready`
//! (finished turns) or `Broken`. Results are taken in by turn number, which is why the workers cannot change the
//! outcome. `transfer` keeps at most 32 turns open, or one for every four species if that is more, so further workers
//! would be idle.

pub mod agent;
pub mod field_server;
mod inbox;
pub mod learning;
pub mod protocol;
mod responder;
