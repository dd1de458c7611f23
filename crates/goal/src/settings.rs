//! The `[goal]` table.

use std::{fmt, sync::Arc};

use peakflock_core::{Bounds, InvalidSetting, require};
use peakflock_gp::FINEST;
use serde::{Deserialize, Serialize};

use crate::{Goal, hot_spots::HotSpots, map::WholeMap, peak::Extreme, threshold::Threshold};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum GoalKind {
    #[default]
    Peak,
    Minimum,
    HotSpots,
    Threshold,
    Map,
}

impl GoalKind {
    /// Whether the whole answer is one place, so that the regret of each tick is its loss.
    pub fn is_one_place(self) -> bool {
        matches!(self, Self::Peak | Self::Minimum)
    }
}

impl fmt::Display for GoalKind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct GoalSettings {
    pub kind: GoalKind,
    /// The level for `threshold` and `hot-spots`, in the field's units.
    pub threshold: Option<f64>,
    /// The width of the narrowest source to rule out.
    pub finest: Option<f64>,
}

impl GoalSettings {
    pub fn check(&self) -> Result<(), InvalidSetting> {
        let kind = self.kind;
        let key = "goal.threshold";
        if matches!(kind, GoalKind::Threshold | GoalKind::HotSpots) {
            require(self.threshold.is_some(), key, format_args!("is needed when goal.kind is \"{kind}\""))?;
        } else {
            let reason = format_args!("needs goal.kind = \"threshold\" or \"hot-spots\", not \"{kind}\"");
            require(self.threshold.is_none(), key, reason)?;
        }
        require(self.threshold.is_none_or(|level| level.abs() <= 1e100), key, "must lie within ±1e100")?;
        let is_length = self.finest.is_none_or(|finest| (1e-12..=1e12).contains(&finest));
        require(is_length, "goal.finest", "must be a length from 1e-12 to 1e12")
    }

    pub fn finest(&self, bounds: Bounds) -> f64 {
        self.finest.unwrap_or(FINEST * bounds.scale())
    }

    /// The goal over a region, for settings that have passed [`GoalSettings::check`].
    pub fn goal(&self, bounds: Bounds) -> Arc<dyn Goal> {
        let finest = self.finest(bounds);
        let level = self.threshold.unwrap_or(0.0);
        match self.kind {
            GoalKind::Peak => Arc::new(Extreme { sign: 1.0, finest }),
            GoalKind::Minimum => Arc::new(Extreme { sign: -1.0, finest }),
            GoalKind::HotSpots => Arc::new(HotSpots { level, finest }),
            GoalKind::Threshold => Arc::new(Threshold { level }),
            GoalKind::Map => Arc::new(WholeMap),
        }
    }
}
