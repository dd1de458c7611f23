//! Why a network cannot be fitted or loaded.

/// The latest format of a stored model.
pub(crate) const VERSION: u64 = 2;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("no sample has a response")]
    NoSamples,
    #[error("not a peakflock model: {0}")]
    Malformed(String),
    #[error(
        "the model has format version {0}, and this peakflock reads version {VERSION}; upgrade peakflock"
    )]
    Newer(u64),
}
