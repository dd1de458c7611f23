//! Why a file cannot be used.

use std::fmt::Display;

/// A fault in a file or in the choices made for it. The message names the cause, and leaves the path to the caller.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Error(pub(crate) String);

pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    /// The same fault, placed: at a line, say.
    pub(crate) fn at(self, place: impl Display) -> Self {
        Self(format!("{place}: {self}"))
    }
}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        Self(error.to_string())
    }
}

/// Turns a library's error into ours, under a heading.
pub(crate) fn because<E: Display>(heading: &str) -> impl Fn(E) -> Error {
    move |error| Error(format!("{heading}: {error}"))
}

/// Returns an [`Error`] with a formatted message.
macro_rules! refuse {
    ($($message:tt)*) => {
        return Err($crate::error::Error(format!($($message)*)))
    };
}
pub(crate) use refuse;

/// Text from a file, made short and safe for a terminal.
pub(crate) fn quoted(text: &str) -> String {
    let start: String = text.chars().take(60).collect();
    with_encoding(format!("{start:?}{}", if start.len() < text.len() { "..." } else { "" }))
}

/// The candidates of a choice, for a message.
pub(crate) fn listed(names: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    const SHOWN: usize = 60;
    let names: Vec<_> = names.into_iter().map(|name| name.as_ref().replace(char::is_control, " ")).collect();
    let more = if names.len() > SHOWN { format!(" and {} more", names.len() - SHOWN) } else { String::new() };
    with_encoding(names[..names.len().min(SHOWN)].join(", ") + &more)
}

fn with_encoding(text: String) -> String {
    let is_garbled = text.contains(char::REPLACEMENT_CHARACTER);
    if is_garbled { text + " (the file's encoding is not UTF-8; save it as UTF-8)" } else { text }
}
