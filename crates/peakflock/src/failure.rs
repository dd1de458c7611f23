//! How a command fails: status 2 for bad input, and 1 for anything else.

use std::{fmt::Display, io, process::ExitCode};

/// A fault in what the user gave: a file, a flag or a setting.
#[derive(Debug)]
struct BadInput(String);

impl Display for BadInput {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl std::error::Error for BadInput {}

/// An error that ends the command with status 2, whatever context is added to it.
pub(crate) fn bad_input(cause: impl Display) -> anyhow::Error {
    BadInput(format!("{cause:#}")).into()
}

pub(crate) fn report(error: &anyhow::Error) -> ExitCode {
    // The reader of a pipe, such as `head`, has all that it wants.
    if error.is::<crate::output::ReaderLeft>() {
        return ExitCode::SUCCESS;
    }
    let _ = io::Write::write_fmt(&mut io::stderr(), format_args!("error: {error:#}\n"));
    let is_misconfigured = error.downcast_ref().is_some_and(peakflock_net::Error::is_misconfiguration);
    ExitCode::from(if error.is::<BadInput>() || is_misconfigured { 2 } else { 1 })
}
