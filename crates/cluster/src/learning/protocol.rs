//! What a coordinator and a worker say to each other.

use std::time::Duration;

use peakflock_learn::{Problem, Turn};
use serde::{Deserialize, Serialize};

/// How often a busy worker reports, and how long it may be silent before its turns go to others.
pub(super) const HEARTBEAT: Duration = Duration::from_secs(1);
pub(super) const SILENCE_LIMIT: Duration = Duration::from_secs(15);

/// The coordinator's first message. From the recipe, a worker makes the award for itself.
#[derive(Serialize, Deserialize)]
pub struct Welcome<Recipe> {
    pub problem: Problem,
    pub recipe: Recipe,
}

#[derive(Serialize, Deserialize)]
pub enum Order {
    Run(Vec<Turn>),
    Leave {
        finished: bool,
    },
    /// The worker has another award than the job's.
    Refuse,
}

#[derive(Serialize, Deserialize)]
pub struct Report {
    /// Evaluations asked of the award since the last report.
    pub evaluations: u64,
    pub state: State,
}

#[derive(Serialize, Deserialize)]
pub enum State {
    Working,
    /// Ready for an order, with the turns of the last one.
    Ready(Vec<Turn>),
    /// The award cannot go on.
    Broken(String),
    /// The first report: the worker's process id, and the fingerprint of its award program.
    Joined {
        process: u32,
        program: Option<String>,
    },
}
