//! What the paper's three methods share: how a particle flies, and when a swarm stops.

use peakflock_core::random::Stream;
use rand::RngExt;
use serde::{Deserialize, Serialize};

/// N_p.
pub(super) const PARTICLES: usize = 5;
/// Each α of Eq. 3 and Eq. 5 is drawn afresh between zero and this.
const ALPHA: f64 = 0.1;

/// Eq. 3 to 5 for one coordinate: each of `pulls` is a distance that an α scales.
///
/// The paper has no rule for bounds. Here a particle stops at one, so that a pull can take it off again.
pub(super) fn fly<const N: usize>(
    position: &mut f64,
    velocity: &mut f64,
    pulls: [f64; N],
    random: &mut Stream,
) {
    *velocity += pulls.iter().map(|pull| ALPHA * random.random::<f64>() * pull).sum::<f64>();
    let free = *position + *velocity;
    *position = free.clamp(0.0, 1.0);
    if *position != free {
        *velocity = 0.0;
    }
}

/// The paper's step 4: stop when the improvement is about zero.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Improvement {
    first_and_last: Option<(f64, f64)>,
    pub(super) idle_generations: u32,
}

impl Improvement {
    /// Takes the species' best losses after a generation. It ends after `patience` idle ones in a row.
    pub(super) fn has_ended(&mut self, losses: impl Iterator<Item = f64>, patience: u32) -> bool {
        let total: f64 = losses.filter(|&loss| loss < crate::objective::FAILED).sum();
        let (first, last) = self.first_and_last.unwrap_or((total, total));
        let idle = (last - total).abs() < 2e-4 * (first - total).abs();
        self.idle_generations = if idle { self.idle_generations + 1 } else { 0 };
        self.first_and_last = Some((first, total));
        self.idle_generations >= patience
    }
}
