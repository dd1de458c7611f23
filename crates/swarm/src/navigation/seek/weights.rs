//! Every tuned number of `seek`. `cargo bench --bench ablation` shows what removing each one costs.

/// They were set by regressing regret on random changes to all of them at once, over real terrains, a lake, weather
/// and leaks, with 3 and 9 agents. A *length* is the belief's own: how far its field stays alike.
#[derive(Clone, Copy, Debug)]
pub struct Weights {
    /// How many times its bare chance an unseen source counts for, since finding one takes a pass and a climb.
    pub unseen: f64,
    /// A reading in a gap of one length speaks for the ground around it too, and is worth this many more.
    pub breadth: f64,
    /// A promise counts half where this many readings have already failed to keep it.
    pub patience: f64,
    /// The factor on the estimate, once the field has wholly moved on since it was read. A reading there can show
    /// that it has fallen, which no lift counts.
    pub watch: f64,
    /// What readings on the way count for, beside the one at the end.
    pub on_the_way: f64,
    /// The lengths of travel that it takes to make use of a place, once there.
    pub visit: f64,
    /// How far a teammate's claim reaches, in lengths.
    pub claim: f64,
    /// What is left of a place's worth when a teammate is clearly nearer to it.
    pub behind: f64,
    /// The factor on places around the present target, so that two near ties do not take turns.
    pub loyalty: f64,
    /// How steeply worth falls beyond the radio's reach, for each unit of `cohesion`.
    pub strain: f64,
}

impl Default for Weights {
    fn default() -> Self {
        Self {
            unseen: 6.0,
            breadth: 15.0,
            patience: 40.0,
            watch: 150.0,
            on_the_way: 1.3,
            visit: 1.0,
            claim: 0.3,
            behind: 0.12,
            loyalty: 1.5,
            strain: 1.0,
        }
    }
}
