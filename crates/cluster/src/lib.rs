//! The roles that run over a network: a field-server with its agents, and a coordinator with its workers.
//!
//! Each is a future for a tokio runtime. None knows a folder of results: the caller stores what they hand it.

pub mod agent;
pub mod field_server;
pub mod learning;
pub mod protocol;
mod responder;
