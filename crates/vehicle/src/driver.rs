//! The link to a user's driver program.

#![expect(clippy::disallowed_methods, reason = "a position's age is counted from its arrival")]

use std::{
    process::Command,
    time::{Duration, Instant},
};

use peakflock_core::{Report, Result, bad_input, failed};
use peakflock_geo::Frame;
use peakflock_net::Program;
use tokio::sync::mpsc;

use crate::{Link, News, Order, protocol};

/// A longer line is cut into pieces, which are not JSON and so stop the vehicle.
const LONGEST_LINE_BYTES: u64 = 64 << 10;
const QUEUED_LINES: usize = 64;
/// How long a driver has to stop the vehicle and exit, once its input is closed.
const GRACE: Duration = Duration::from_secs(5);

/// Dropping this closes the driver's input, which means stop, and then ends the driver.
pub struct Driver {
    lines: mpsc::Receiver<(Instant, Vec<u8>)>,
    program: Program,
    frame: Frame,
    /// The rest of the last line's news, last first.
    unread: Vec<(Instant, News)>,
    report: Option<Report>,
}

impl Driver {
    /// The driver speaks in the `frame`'s own coordinates.
    pub fn start(command: &mut Command, frame: Frame) -> Result<Self> {
        let (said, lines) = mpsc::channel(QUEUED_LINES);
        // Reading goes on after the agent has stopped listening, so that the driver never blocks.
        let hear = move |line| _ = said.blocking_send((Instant::now(), line));
        let program = Program::start(command, LONGEST_LINE_BYTES, GRACE, hear).map_err(|error| {
            bad_input(format!("cannot start the driver {}: {error}", command.get_program().display()))
        })?;
        Ok(Self { lines, program, frame, unread: Vec::new(), report: None })
    }
}

impl Link for Driver {
    async fn recv(&mut self) -> Result<(Instant, News)> {
        loop {
            if let Some(news) = self.unread.pop() {
                return Ok(news);
            }
            let (came, line) =
                self.lines.recv().await.ok_or_else(|| failed("the driver has ended or closed its output"))?;
            let news = protocol::read_line(&line, &self.frame).unwrap_or_else(|cause| {
                let start: String = String::from_utf8_lossy(&line).trim().chars().take(80).collect();
                vec![News::Garbled(format!("cannot use the driver's line {start:?}: {cause}"))]
            });
            self.unread.extend(news.into_iter().rev().map(|news| (came, news)));
        }
    }

    fn send(&mut self, order: Order) -> Result<()> {
        let line = protocol::write_order(order, self.report.as_ref(), &self.frame);
        self.program.send(&line).map_err(|fault| failed(format!("the driver {fault}")))
    }

    fn inform(&mut self, report: &Report) {
        self.report = Some(*report);
    }

    fn close(&mut self) {
        self.lines.close();
        match self.program.end() {
            Some(status) if status.success() => {}
            Some(status) => tracing::warn!("the driver ended with {status}"),
            None => tracing::warn!("the driver did not exit when its input closed, and was killed"),
        }
    }
}
