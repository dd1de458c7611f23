//! A setting that is well formed but cannot be used.

use std::fmt::Display;

/// The dotted key at fault, and what is wrong with its value.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{key}: {reason}")]
pub struct InvalidSetting {
    pub key: String,
    pub reason: String,
}

impl InvalidSetting {
    pub fn new(key: impl Display, reason: impl Display) -> Self {
        Self { key: key.to_string(), reason: reason.to_string() }
    }
}

/// Fails with `reason` unless `holds`.
pub fn require(holds: bool, key: impl Display, reason: impl Display) -> Result<(), InvalidSetting> {
    if holds { Ok(()) } else { Err(InvalidSetting::new(key, reason)) }
}
