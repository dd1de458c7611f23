//! Progress on standard error: one line that is redrawn on a terminal, and ten lines anywhere else.

use std::{
    io::{self, IsTerminal, Write},
    time::{Duration, Instant},
};

const REDRAW: Duration = Duration::from_millis(100);

pub(super) struct Status {
    total: u64,
    /// When the line on the terminal is next redrawn, if there is a terminal.
    redraw: Option<Instant>,
}

impl Status {
    pub(super) fn new(total: u64) -> Self {
        Self { total, redraw: io::stderr().is_terminal().then(Instant::now) }
    }

    /// Call once for each step, with the number of steps `done`.
    pub(super) fn show(&mut self, done: u64, line: impl FnOnce() -> String) {
        let is_last = done == self.total;
        match &mut self.redraw {
            Some(redraw) if is_last || *redraw <= Instant::now() => {
                *redraw = Instant::now() + REDRAW;
                // The cursor goes back to the margin, so that a log line overwrites this one.
                let _ = write!(io::stderr(), "\x1b[K{}{}", line(), if is_last { '\n' } else { '\r' });
            }
            None if is_last || done.is_multiple_of(self.total.div_ceil(10)) => tracing::info!("{}", line()),
            _ => {}
        }
    }
}
