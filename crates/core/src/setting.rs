//! A setting that is well formed but cannot be used.

/// The key at fault, within its own table, and what is wrong with its value.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{key} {reason}")]
pub struct InvalidSetting {
    pub key: &'static str,
    pub reason: String,
}

impl InvalidSetting {
    /// Fails with `reason` unless `holds`.
    pub fn unless(holds: bool, key: &'static str, reason: impl Into<String>) -> Result<(), Self> {
        if holds { Ok(()) } else { Err(Self { key, reason: reason.into() }) }
    }
}
