//! The `[navigation]` table: the few numbers that shape each strategy.

use peakflock_core::{InvalidSetting, require};
use serde::{Deserialize, Serialize};

/// What a policy's response spans of `optimism`, `haste` and `cohesion`. Stored policies rely on these.
const RESPONSE_RANGES: [[f64; 2]; 3] = [[1.0, 8.0], [0.25, 4.0], [1.5, 60.0]];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Tuning {
    /// `blend`: the λ of Eq. 24, for the mean, the variance and the entropy.
    pub weights: [f64; 3],
    /// `switching`: agents trace once the largest variance is under this share of the prior's.
    pub tolerance: f64,
    /// `lawnmower`: the widest gap between lanes, as a share of the region's size.
    pub lane_width: f64,
    /// `ucb`: the standard deviations added to the mean.
    pub ucb_beta: f64,
    /// `seek`: a place could hold the peak while it is within this many standard deviations of the best.
    pub optimism: f64,
    /// `seek`: how strongly near places are preferred to far ones.
    pub haste: f64,
    /// `seek`: how strongly agents stay in radio contact.
    pub cohesion: f64,
}

impl Default for Tuning {
    fn default() -> Self {
        Self {
            weights: [1.0, 1.0, 0.0],
            tolerance: 0.35,
            lane_width: 0.115,
            ucb_beta: 3.0,
            optimism: 3.5,
            haste: 1.0,
            cohesion: 18.0,
        }
    }
}

impl Tuning {
    pub fn check(&self) -> Result<(), InvalidSetting> {
        let is_usable =
            self.weights.iter().all(|weight| (0.0..=1e9).contains(weight)) && self.weights != [0.0; 3];
        require(is_usable, "navigation.weights", "must each be 0 or more, and not all 0")?;
        for (key, value, least, greatest) in [
            ("tolerance", self.tolerance, 0.0, 1.0),
            ("lane_width", self.lane_width, 0.001, 1.0),
            ("ucb_beta", self.ucb_beta, 0.0, 100.0),
            ("optimism", self.optimism, 0.5, 100.0),
            ("haste", self.haste, 0.01, 100.0),
            ("cohesion", self.cohesion, 0.0, 1000.0),
        ] {
            let reason = format!("must be from {least} to {greatest}");
            require((least..=greatest).contains(&value), format_args!("navigation.{key}"), reason)?;
        }
        Ok(())
    }

    /// Sets the parameters of `seek` from a policy's response, whose numbers each run from 0 to 1.
    pub fn with_response(&self, response: &[f64]) -> Self {
        let [optimism, haste, cohesion] = std::array::from_fn(|index| {
            let [low, high] = RESPONSE_RANGES[index];
            low * (high / low).powf(response[index].clamp(0.0, 1.0))
        });
        Self { optimism, haste, cohesion, ..self.clone() }
    }

    /// The response that comes nearest to these parameters.
    pub fn as_response(&self) -> [f64; 3] {
        std::array::from_fn(|index| {
            let [low, high] = RESPONSE_RANGES[index];
            (([self.optimism, self.haste, self.cohesion][index] / low).ln() / (high / low).ln())
                .clamp(0.0, 1.0)
        })
    }
}
