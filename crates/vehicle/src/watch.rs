//! Notices a mission that gets no readings.

use peakflock_core::{Result, failed};

/// A silence is reported after the first of these, and fails a mission that has never had a reading after the second.
/// Both stretch to as many ticks, if those are longer.
const SECONDS: [f64; 2] = [3.0, 10.0];
const TICKS: [f64; 2] = [2.0, 3.0];

/// How far the link has got.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Stage {
    Silent,
    /// It says that it has no position, which a receiver may take minutes to find.
    NoPosition,
    /// It has a position, but has never been under the agent's control.
    Waiting,
    NoReading,
    Reading,
}

pub(crate) struct Watch {
    patience: [f64; 2],
    pub(crate) stage: Stage,
    /// When the stage began, or the last reading came.
    since: f64,
    has_warned: bool,
}

impl Watch {
    pub(crate) fn new(tick_seconds: f64, stage: Stage) -> Self {
        let patience = [0, 1].map(|step| SECONDS[step].max(TICKS[step] * tick_seconds));
        Self { patience, stage, since: 0.0, has_warned: false }
    }

    pub(crate) fn note(&mut self, now: f64, stage: Stage) {
        if stage > self.stage || stage == Stage::Reading {
            *self = Self { stage, since: now, has_warned: false, ..*self };
        }
    }

    /// A vehicle whose sensor dies in mid-mission flies on, since it still relays and must get home.
    pub(crate) fn check(&mut self, now: f64) -> Result<()> {
        let waited = now - self.since;
        if waited >= self.patience[1] && matches!(self.stage, Stage::Silent | Stage::NoReading) {
            return Err(failed(format!("after {waited:.0} s, {}", self.fault())));
        }
        let patience = self.patience[usize::from(self.stage == Stage::Reading)];
        if waited >= patience && !std::mem::replace(&mut self.has_warned, true) {
            tracing::warn!("after {waited:.0} s, {}", self.fault());
        }
        Ok(())
    }

    pub(crate) fn fault(&self) -> &'static str {
        match self.stage {
            Stage::Silent => {
                "no position and no readings have come; a driver must write a line in each tick, and flush it"
            }
            Stage::NoPosition => "the vehicle has no position, so no readings can be used",
            Stage::Waiting => {
                "the vehicle has not been handed over; its pilot must arm it and select the guided mode"
            }
            Stage::NoReading => {
                "positions have come but no readings; a driver gives them as \"value\", and an autopilot as --sensor names them"
            }
            Stage::Reading => "no more readings have come",
        }
    }
}
