//! Why nothing was learnt.

use peakflock_core::InvalidSetting;

use crate::award::AwardError;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Invalid(#[from] InvalidSetting),
    #[error(transparent)]
    Award(#[from] AwardError),
    #[error("the award could not be evaluated for any response that was tried")]
    NothingEvaluated,
}
