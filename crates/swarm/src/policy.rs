//! A learnt response from an agent's conditions to how it should navigate.

use peakflock_core::Tick;
use peakflock_response::Network;
use serde::{Deserialize, Serialize};

use crate::Tuning;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "Network", into = "Network")]
pub struct Policy(Network);

#[derive(Debug, thiserror::Error)]
#[error(
    "a navigation policy maps {observed} numbers to {chosen}, and this model maps {0} to {1}",
    observed = Policy::OBSERVATIONS,
    chosen = Policy::RESPONSES
)]
pub struct WrongShape(usize, usize);

impl Policy {
    /// The chance that a broadcast is lost, and the ticks allowed.
    pub const OBSERVATIONS: usize = 2;
    /// The arguments of [`Tuning::with_response`].
    pub const RESPONSES: usize = 3;

    pub fn new(network: Network) -> Result<Self, WrongShape> {
        match (network.inputs(), network.outputs()) {
            (Self::OBSERVATIONS, Self::RESPONSES) => Ok(Self(network)),
            (inputs, outputs) => Err(WrongShape(inputs, outputs)),
        }
    }

    /// A mission without an end is treated as the longest that the policy was trained on.
    pub(crate) fn respond(&self, base: &Tuning, loss: f64, ticks: Option<Tick>) -> Tuning {
        base.with_response(&self.0.predict(&[loss, ticks.unwrap_or(Tick::MAX) as f64]))
    }
}

impl TryFrom<Network> for Policy {
    type Error = WrongShape;

    fn try_from(network: Network) -> Result<Self, WrongShape> {
        Self::new(network)
    }
}

impl From<Policy> for Network {
    fn from(policy: Policy) -> Self {
        policy.0
    }
}
