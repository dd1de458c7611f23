//! The memory that a mission takes. The sizes are fitted to the peak resident memory of `run`, from 1 to 2,000 agents.

use peakflock_core::Result;

use super::Job;
use crate::memory::require_room;

const AGENT_BYTES: f64 = 150e3;
/// Beside its agent, and the program that all share.
#[cfg(feature = "cli")]
const PROCESS_BYTES: f64 = 2e6;
const CELL_BYTES: f64 = 230.0;
const READING_BYTES: f64 = 400.0;
/// An agent takes about this many readings in a tick at most, and keeps this many.
const MOST_READINGS: [f64; 2] = [50.0, 6000.0];
/// For each of the filter's functions, and for each pair of them.
const BASIS_BYTES: [f64; 2] = [3000.0, 4.0];
/// For each agent that another hears. All start within range.
const LINK_BYTES: f64 = 16.0;

impl Job {
    /// Refuses to hold this many `runs` of the mission at once in this process, if they cannot fit.
    pub(crate) fn check_memory(&self, runs: usize) -> Result<()> {
        let agents = self.plan.setup.agents;
        let fewer = "use fewer agents, or a coarser model.grid or model.basis";
        match runs {
            1 => require_room(format_args!("{agents} agents"), self.bytes(), 1, fewer),
            _ => require_room(
                format_args!("{runs} runs at once of {agents} agents"),
                runs as f64 * self.bytes(),
                1,
                &format!("{fewer}, or set RAYON_NUM_THREADS lower"),
            ),
        }
    }

    /// The same for one run with a process for each agent.
    #[cfg(feature = "cli")]
    pub(crate) fn check_memory_as_processes(&self) -> Result<()> {
        let agents = self.plan.setup.agents;
        let bytes = self.bytes() + f64::from(agents) * PROCESS_BYTES;
        require_room(
            format_args!("{agents} agent processes"),
            bytes,
            agents,
            "use fewer, or pass --in-process",
        )
    }

    fn bytes(&self) -> f64 {
        let mission = &self.plan.mission;
        let model = &mission.model;
        let agents = f64::from(mission.agents);
        let cells = model.grid_over(mission.region.bounds).point_count() as f64;
        let readings = (agents.min(MOST_READINGS[0]) * self.plan.setup.ticks as f64).min(MOST_READINGS[1]);
        let is_sized = model.basis.is_some() || model.basis_width.is_some();
        let basis =
            if is_sized { model.basis_over(mission.region.bounds).centres.point_count() as f64 } else { 0.0 };
        let filter = basis * (BASIS_BYTES[0] + basis * BASIS_BYTES[1]);
        agents * (AGENT_BYTES + cells * CELL_BYTES + readings * READING_BYTES + filter + agents * LINK_BYTES)
    }
}
