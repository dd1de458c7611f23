//! Every tuned number of `seek`. `cargo bench --bench ablation` shows what removing each one costs.

/// The first six were set by regressing regret on random changes to all of them at once, over real terrains, a lake, weather
/// and leaks, with 3 and 9 agents. A *length* is the belief's own: how far its field stays alike.
#[derive(Clone, Copy, Debug)]
pub struct Weights {
    /// How many times its bare chance an unseen source counts for, since finding one takes a pass and a climb.
    pub unseen: f64,
    /// A reading in a gap of one length speaks for the ground around it too, and is worth this many more.
    pub breadth: f64,
    /// In a changing field, how much more is doubted of the highest ground than of the lowest, as a share of the doubt
    /// midway. Sources wax, wane and wander, and their background hardly does. It is under 2.
    pub tilt: f64,
    /// The lengths of travel that it takes to make use of a place, once there.
    pub visit: f64,
    /// What is left of a place's worth when a teammate is nearer to it.
    pub behind: f64,
    /// How much more a place straight ahead counts for, and one behind less, so that near ties do not turn an agent
    /// to and fro over ground that it has read. It is under 1.
    pub ahead: f64,
    /// How strongly the team's regret draws an agent to those who lack its news, for each unit of `cohesion`. On
    /// drifting peaks, regret after tick 60 was least here, of 0, 3.5, 8.5 and 28.
    pub news: f64,
    /// `unseen`, for hot spots, where each source counts and not only the highest. With less, wider gaps were left
    /// between the tracks.
    pub sources: f64,
    /// A lone reading that rises a share of the way to the threshold, or to the best value, marks a source with the
    /// chance of that share to this power. At 0.8 and at 1.5, more narrow leaks were missed.
    pub flank: f64,
    /// The chance that a place is on the other side of a threshold, whatever the model says.
    pub doubt: f64,
}

impl Default for Weights {
    fn default() -> Self {
        Self {
            unseen: 3.5,
            breadth: 12.0,
            tilt: 1.5,
            visit: 1.5,
            behind: 0.03,
            ahead: 0.6,
            news: 8.5,
            sources: 70.0,
            flank: 1.2,
            doubt: 0.02,
        }
    }
}
