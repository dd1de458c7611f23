//! The user's driver program, as a child process.

use std::{
    ffi::OsString,
    io::{BufRead, BufReader, Read, Write},
    os::unix::process::CommandExt,
    process::{Child, Command, ExitStatus, Stdio},
    sync::mpsc::{SyncSender, TrySendError, sync_channel},
    thread,
    time::{Duration, Instant},
};

use anyhow::{Result, bail};
use tokio::sync::mpsc;

use crate::failure::bad_input;

/// A longer line is cut into pieces, which are not JSON and so stop the vehicle.
const LONGEST_LINE_BYTES: u64 = 64 << 10;
const QUEUED_LINES: usize = 64;
/// How long a driver has to stop the vehicle and exit, once its input is closed.
const GRACE: Duration = Duration::from_secs(5);

/// Dropping this closes the driver's input, which means stop, and then ends the driver.
pub(super) struct Driver {
    child: Child,
    orders: Option<SyncSender<String>>,
    lines: mpsc::Receiver<(Instant, Vec<u8>)>,
}

impl Driver {
    pub(super) fn start(command: &[OsString]) -> Result<Self> {
        let (program, arguments) = command.split_first().expect("the command line requires a driver");
        let mut command = Command::new(program);
        // In a group of its own, the driver outlives Ctrl-C for long enough to be told to stop.
        command.args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).process_group(0);
        let mut child = command
            .env_remove("PEAKFLOCK_KEY_FILE")
            .spawn()
            .map_err(|error| bad_input(format!("cannot start the driver {}: {error}", program.display())))?;
        let (mut input, output) = child.stdin.take().zip(child.stdout.take()).expect("both are piped");

        // Threads, so that a driver which blocks cannot hold up the agent, and a line's age is its true one.
        let (orders, unsent) = sync_channel::<String>(QUEUED_LINES);
        thread::spawn(move || unsent.iter().try_for_each(|order| input.write_all(order.as_bytes())));
        let (said, lines) = mpsc::channel(QUEUED_LINES);
        thread::spawn(move || {
            let (mut output, mut line) = (BufReader::new(output), Vec::new());
            while (&mut output)
                .take(LONGEST_LINE_BYTES)
                .read_until(b'\n', &mut line)
                .is_ok_and(|read| read > 0)
            {
                // Reading goes on after the agent has stopped listening, so that the driver never blocks.
                let _ = said.blocking_send((Instant::now(), std::mem::take(&mut line)));
            }
        });
        Ok(Self { child, orders: Some(orders), lines })
    }

    /// The next line and when it came, or `None` once the driver has closed its output. Safe to cancel.
    pub(super) async fn next_line(&mut self) -> Option<(Instant, Vec<u8>)> {
        self.lines.recv().await
    }

    pub(super) fn send(&mut self, order: String) -> Result<()> {
        match self.orders.as_ref().map(|orders| orders.try_send(order)) {
            Some(Ok(())) => Ok(()),
            Some(Err(TrySendError::Full(_))) => bail!("the driver has stopped reading its orders"),
            _ => bail!("the driver has closed its input"),
        }
    }

    /// Closes the driver's input and waits for it to exit. One that does not is killed, and has no status.
    pub(super) fn end(&mut self) -> Option<ExitStatus> {
        self.orders = None;
        self.lines.close();
        let deadline = Instant::now() + GRACE;
        while Instant::now() < deadline {
            match self.child.try_wait() {
                Ok(None) => thread::sleep(Duration::from_millis(5)),
                ended => return ended.ok().flatten(),
            }
        }
        let _ = self.child.kill().and_then(|()| self.child.wait());
        None
    }
}

impl Drop for Driver {
    fn drop(&mut self) {
        self.end();
    }
}
