//! What both ends must agree on before they talk.

/// Raised whenever the bytes of any message change.
pub const PROTOCOL_VERSION: u8 = 5;

pub(crate) const MIN_SECRET_BYTES: usize = 16;

/// What a listener serves, so that a client at the wrong port is told so.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Service {
    FieldServer = 1,
    Coordinator = 2,
}

impl std::fmt::Display for Service {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(match self {
            Self::FieldServer => "field-server",
            Self::Coordinator => "coordinator",
        })
    }
}
