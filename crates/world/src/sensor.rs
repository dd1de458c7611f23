//! The reading of Eq. 2, and the ways that a sensor fails.

use peakflock_core::{AgentId, Tick, random::stream};
use rand::RngExt;
use rand_distr::StandardNormal;
use serde::{Deserialize, Serialize};

use crate::{Setup, faults::Fault};

const SPIKE_IN_RANGES: f64 = 5.0;

/// Readings that a fault spoilt.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct SensorCounts {
    pub stuck: u64,
    pub spiked: u64,
}

/// The sensors in one tick.
pub(crate) struct Sensors<'a> {
    pub(crate) setup: &'a Setup,
    pub(crate) tick: Tick,
    pub(crate) field_range: f64,
    pub(crate) counts: &'a mut SensorCounts,
}

impl Sensors<'_> {
    /// `element` is what the sensing element has settled to, which trails the truth by the lag.
    pub(crate) fn read(
        &mut self,
        id: AgentId,
        truth: f64,
        element: &mut Option<f64>,
        previous: Option<f64>,
    ) -> Option<f64> {
        let Setup { seed, noise_sd, flaws, faults, .. } = self.setup;
        let kept = (-flaws.lag.recip()).exp();
        let sensed = element.map_or(truth, |before| truth + kept * (before - truth));
        *element = Some(sensed).filter(|sensed| sensed.is_finite());
        let offset = flaws.offset_sd * stream(*seed, "offset", &[id.into()]).sample::<f64, _>(StandardNormal);
        let mut random = stream(*seed, "sensor", &[id.into(), self.tick]);
        let mut value = sensed + offset + noise_sd * random.sample::<f64, _>(StandardNormal);
        if flaws.step > 0.0 {
            value = (value / flaws.step).round() * flaws.step;
        }
        if let Some(stuck) = faults.stuck.iter().find(|stuck| stuck.strikes(id, self.tick)) {
            self.counts.stuck += 1;
            value = stuck.value.or(previous).unwrap_or(value);
        } else if let Some(spike) = faults.spike.iter().find(|spike| spike.strikes(id, self.tick))
            && random.random_bool(spike.chance)
        {
            self.counts.spiked += 1;
            value += spike.size.unwrap_or(SPIKE_IN_RANGES * self.field_range);
        }
        value.is_finite().then_some(value)
    }
}
