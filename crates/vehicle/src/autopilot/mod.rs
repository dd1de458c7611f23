//! The link to an ArduPilot or PX4 autopilot, over MAVLink.

#![expect(clippy::disallowed_methods, reason = "it reads the clock for the parts that may not")]

mod companion;
mod fence;
mod firmware;
mod frames;
mod port;
mod roll_call;
mod setpoints;
mod streams;
#[cfg(test)]
mod tests;
mod transport;
mod wiring;

use std::time::{Duration, Instant};

use peakflock_core::{Result, bad_input};
pub use peakflock_telemetry::Channel;

use self::{companion::Companion, port::Port};
pub use self::{transport::Address, wiring::Wiring};
use crate::{Driver, Link, LinkCounts, News, Order, Reading};

/// It speaks only while it is polled, so an agent that hangs falls as silent as one that dies.
pub struct Autopilot {
    companion: Companion,
    port: Port,
    /// The program that gives the readings, if the autopilot does not. It is sent no orders.
    driver: Option<Driver>,
    bad_lines: u64,
    started: Instant,
}

impl Autopilot {
    pub fn open(address: Address, wiring: Wiring, driver: Option<Driver>) -> Result<Self> {
        let port = Port::open(address.clone())
            .map_err(|error| bad_input(format!("cannot open {address}: {error}")))?;
        Ok(Self { companion: Companion::new(wiring), port, driver, bad_lines: 0, started: Instant::now() })
    }

    fn seconds(&self, moment: Instant) -> f64 {
        moment.saturating_duration_since(self.started).as_secs_f64()
    }

    fn flush(&mut self) {
        let system = self.companion.system();
        self.companion.outbox.drain(..).for_each(|message| self.port.send(system, &message));
    }

    /// Only a driver's readings count. Its times are not on the autopilot's clock.
    fn take_from_driver(&mut self, said: Result<(Instant, News)>) {
        let (came, value, position) = match said {
            Ok((came, News::Reading(Reading { value, position, .. }))) => (came, Some(value), position),
            Ok((came, News::Fix(fix))) => (came, fix.value, None),
            Ok((_, News::Garbled(cause))) => {
                self.bad_lines += 1;
                if self.bad_lines.is_power_of_two() {
                    tracing::warn!("{cause} ({} so far)", self.bad_lines);
                }
                return;
            }
            Ok(_) => return,
            Err(error) => {
                self.driver = None;
                return tracing::warn!("{error}");
            }
        };
        let now = self.seconds(came);
        value
            .into_iter()
            .for_each(|value| self.companion.read(now, Reading { value, position, stamp: None }));
    }
}

impl Link for Autopilot {
    const STEERS_AT_EACH_FIX: bool = true;

    async fn recv(&mut self) -> Result<(Instant, News)> {
        loop {
            if let Some((seconds, news)) = self.companion.news.pop_front() {
                return Ok((self.started + Duration::from_secs_f64(seconds), news));
            }
            let due = self.companion.step(self.seconds(Instant::now()))?;
            self.flush();
            if !self.companion.news.is_empty() {
                continue;
            }
            let from_driver = async {
                match &mut self.driver {
                    Some(driver) => driver.recv().await,
                    None => std::future::pending().await,
                }
            };
            tokio::select! {
                () = tokio::time::sleep_until((self.started + Duration::from_secs_f64(due)).into()) => {}
                received = self.port.recv() => {
                    if self.companion.take(self.seconds(received.came), received.sender, &received.message)? {
                        self.port.reply_to(&received);
                    }
                }
                said = from_driver => self.take_from_driver(said),
            }
        }
    }

    fn send(&mut self, order: Order) -> Result<()> {
        self.companion.order(self.seconds(Instant::now()), order);
        self.flush();
        Ok(())
    }

    fn close(&mut self) {
        // Nothing is acknowledged, so the last stop is said more than once.
        for _ in 0..3 {
            self.companion.repeat(self.seconds(Instant::now()));
            self.flush();
        }
        self.port.close();
        self.driver.iter_mut().for_each(Link::close);
    }

    fn counts(&self) -> LinkCounts {
        self.port
            .counts()
            .into_iter()
            .chain(self.companion.counts())
            .chain([("bad_lines", self.bad_lines)])
            .collect()
    }
}
