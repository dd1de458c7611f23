//! Telling noise from misfit. Both scatter the losses about a fitted quadratic, but noise calls for a wider
//! region and misfit for a narrower one.

use serde::{Deserialize, Serialize};

const LEAST: f64 = 1e-30;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Noise {
    /// The standard deviation about the last fit.
    pub(crate) scatter: f64,
    /// One upper limit on the noise: the least scatter so far, which gives way slowly if it is never met again.
    quietest: f64,
    /// Another: how much the centre's loss changes from one step to the next.
    jitter: f64,
    last_centre_loss: Option<f64>,
}

impl Noise {
    pub(crate) fn new(guess: f64) -> Self {
        let guess = guess.max(LEAST);
        Self { scatter: guess, quietest: 1.3 * guess, jitter: guess, last_centre_loss: None }
    }

    fn limit(&self) -> f64 {
        self.quietest.min(1.1 * self.jitter)
    }

    /// The best estimate of the noise alone.
    pub(crate) fn grain(&self) -> f64 {
        self.scatter.min(self.limit())
    }

    pub(crate) fn note_centre(&mut self, loss: f64) {
        if let Some(last) = self.last_centre_loss.replace(loss) {
            let change = ((loss - last).abs() / 2_f64.sqrt()).min(3.0 * self.jitter);
            self.jitter = (0.8 * self.jitter.powi(2) + 0.2 * change.powi(2)).sqrt().max(LEAST);
        }
    }

    /// Takes a fit's scatter, which has this many degrees of `freedom`, and says whether it shows misfit.
    pub(crate) fn note_fit(&mut self, scatter: f64, freedom: f64) -> bool {
        self.scatter = scatter.max(LEAST);
        let misfit = scatter > 1.3 * self.limit();
        let proven = self.scatter * (1.0 + 2.0 / freedom.max(1e-6).sqrt());
        self.quietest = proven.min(self.quietest * if misfit { 1.15 } else { 1.0 });
        misfit
    }
}
