//! How a job fails.

use std::{fmt::Display, io};

use crate::InvalidSetting;

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Error {
    /// The fault is in a file, a setting or an address that the caller gave, so trying again cannot help.
    #[error("{0}")]
    BadInput(String),
    /// The work could not be done, or was stopped.
    #[error("{0}")]
    Failed(String),
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

pub fn bad_input(cause: impl Display) -> Error {
    Error::BadInput(cause.to_string())
}

pub fn failed(cause: impl Display) -> Error {
    Error::Failed(cause.to_string())
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        failed(error)
    }
}

impl From<InvalidSetting> for Error {
    fn from(error: InvalidSetting) -> Self {
        bad_input(error)
    }
}
