//! The seam between a run and whoever records or shows it.

use std::time::Duration;

use peakflock_core::{AgentId, MapRequest, Maps, Result, Tick};
use peakflock_world::{Record, World};

/// Follows a run, in one process or many. It cannot change the result. `()` is the observer that does nothing.
pub trait Observer {
    /// Takes one tick, and may ask for agents' maps. An error stops the run.
    fn tick(&mut self, _world: &World, _record: &Record) -> Result<Option<MapRequest>> {
        Ok(None)
    }

    /// Takes a map that was asked for. Over a network it may come late, or never.
    fn maps(&mut self, _tick: Tick, _agent: AgentId, _maps: &Maps) {}

    /// How long to wait before the next tick.
    fn pause(&mut self) -> Duration {
        Duration::ZERO
    }
}

impl Observer for () {}
