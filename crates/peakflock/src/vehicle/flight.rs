//! The event loop that joins the agent, its guard and its clock to a driver, a socket and the disk.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::{Duration, Instant},
};

use anyhow::{Result, anyhow};
use peakflock_core::{Report, Tick};
use peakflock_geo::Frame;
use peakflock_net::Mesh;
use peakflock_swarm::Agent;

use super::{
    clock::{Clock, Step},
    driver::Driver,
    guard::{Guard, Order, Reason},
    peers::Peers,
    protocol,
    store::Store,
};
use crate::{failure::bad_input, figures::figure};

const SAVE_EVERY_TICKS: Tick = 20;
/// A driver that opens with this many lines that make no sense does not speak the protocol.
const MOST_OPENING_BAD_LINES: u64 = 20;
const MOST_WARNINGS: usize = 100;

/// What happened since this process started.
#[derive(Default, serde::Serialize)]
pub(super) struct Tally {
    /// Ticks in which the agent had a position and acted.
    pub(super) ticks_flown: u64,
    pub(super) stops: BTreeMap<Reason, u64>,
    pub(super) bad_lines: u64,
    #[serde(skip)]
    pub(super) report: Option<Report>,
    #[serde(skip)]
    understood: bool,
    #[serde(skip)]
    stopped_for: Option<Reason>,
    #[serde(skip)]
    warnings: BTreeSet<String>,
}

pub(super) struct Flight {
    pub(super) agent: Agent,
    pub(super) guard: Guard,
    pub(super) clock: Clock,
    pub(super) peers: Peers,
    pub(super) driver: Driver,
    pub(super) store: Store,
    pub(super) frame: Frame,
    pub(super) ticks: Tick,
    pub(super) started: Instant,
    pub(super) tally: Tally,
}

impl Flight {
    /// Flies until the mission's last tick. Whatever the outcome, the caller then calls [`Flight::halt`].
    pub(super) async fn fly(&mut self, mesh: &mut Mesh) -> Result<()> {
        self.command(Order::Stop(Reason::NoPosition))?;
        let mut sensed = false;
        loop {
            if let Some(stop) = self.guard.check(self.now()) {
                self.command(stop)?;
            }
            match self.clock.step(self.now()) {
                Some(Step::Sense(tick)) if tick >= self.ticks => return Ok(()),
                Some(Step::Sense(tick)) => sensed = self.sense(tick, mesh)?,
                Some(Step::Act(tick)) if sensed => self.act(tick)?,
                Some(Step::Settle) => self.broadcast(mesh, Vec::new()),
                Some(Step::Act(_)) | None => {}
            }
            let deadline = self.clock.deadline().into_iter().chain(self.guard.deadline()).reduce(f64::min);
            let wake = self.started + Duration::from_secs_f64(deadline.unwrap_or(0.0).max(0.0));
            tokio::select! {
                () = tokio::time::sleep_until(wake.into()), if deadline.is_some() => {}
                line = self.driver.next_line() => match line {
                    Some((came, line)) => self.take_line(came, &line)?,
                    None => return Err(anyhow!("the driver has ended or closed its output")),
                },
                bytes = mesh.recv() => match self.peers.hear(&bytes) {
                    Ok(Some(time)) => self.clock.hear(self.now(), time),
                    Ok(None) => {}
                    Err(warning) => self.warn_once(warning),
                },
            }
        }
    }

    /// Stops the vehicle, ends the driver, and saves the state.
    pub(super) fn halt(&mut self) -> Result<()> {
        // A driver that has failed cannot be told, and the end of its input says the same.
        let _ = self.driver.send(protocol::write_order(Order::Stop(Reason::Ending), &self.frame));
        let saved = self.save();
        match self.driver.end() {
            Some(status) if status.success() => {}
            Some(status) => tracing::warn!("the driver ended with {status}"),
            None => tracing::warn!("the driver did not exit when its input closed, and was killed"),
        }
        saved
    }

    fn now(&self) -> f64 {
        self.started.elapsed().as_secs_f64()
    }

    fn save(&self) -> Result<()> {
        self.store.save(self.clock.time(self.now()), &self.agent.snapshot())
    }

    fn broadcast(&self, mesh: &mut Mesh, broadcast: Vec<u8>) {
        let time = self.clock.time(self.now()).min(self.ticks as f64);
        mesh.broadcast(&self.peers.message(time, broadcast));
    }

    /// Starts a tick, and says whether the agent takes part in it.
    fn sense(&mut self, tick: Tick, mesh: &mut Mesh) -> Result<bool> {
        let sense = self.guard.sense(self.now(), tick);
        let broadcast = sense.map(|sense| self.agent.sense(&sense)).unwrap_or_default();
        self.broadcast(mesh, broadcast);
        if let Err(order) = sense {
            self.command(order)?;
        }
        Ok(sense.is_ok())
    }

    fn act(&mut self, tick: Tick) -> Result<()> {
        let action = self.agent.act(self.peers.take_inbox(tick).iter().map(Vec::as_slice));
        let order = self.guard.order(self.now(), &action);
        self.command(order)?;
        self.tally.report = Some(action.report);
        self.tally.ticks_flown += 1;
        if self.tally.ticks_flown.is_multiple_of(SAVE_EVERY_TICKS) {
            self.save()?;
            let (peak, sure) = (figure(action.report.estimate.value), 100.0 * action.report.confidence);
            tracing::info!(
                "tick {tick}: {} peers heard, peak {peak}, {sure:.0}% sure",
                self.peers.heard.len()
            );
        }
        Ok(())
    }

    fn command(&mut self, order: Order) -> Result<()> {
        let reason = if let Order::Stop(reason) = order { Some(reason) } else { None };
        let before = std::mem::replace(&mut self.tally.stopped_for, reason);
        if let Some(reason) = reason.filter(|_| reason != before && self.tally.understood) {
            *self.tally.stops.entry(reason).or_default() += 1;
            tracing::warn!("stopping: {}", serde_json::json!(reason).as_str().unwrap_or_default());
        }
        self.driver.send(protocol::write_order(order, &self.frame))
    }

    fn take_line(&mut self, came: Instant, line: &[u8]) -> Result<()> {
        if line.trim_ascii().is_empty() {
            return Ok(());
        }
        let came = came.saturating_duration_since(self.started).as_secs_f64();
        let fix = protocol::read_fix(line, &self.frame);
        self.tally.understood |= fix.is_ok();
        match fix {
            Ok(Some(fix)) => {
                self.clock.start(came);
                if self.guard.see(came, fix)
                    && let Some(value) = fix.value
                {
                    self.store.log(self.clock.time(came) as Tick, fix.position, value)?;
                }
            }
            Ok(None) => self.guard.lose_position(),
            Err(cause) => {
                self.guard.lose_position();
                self.tally.bad_lines += 1;
                let start: String = String::from_utf8_lossy(line).trim().chars().take(80).collect();
                let message = format!("cannot use the driver's line {start:?}: {cause}");
                if !self.tally.understood && self.tally.bad_lines >= MOST_OPENING_BAD_LINES {
                    return Err(bad_input(message));
                }
                if self.tally.bad_lines.is_power_of_two() {
                    tracing::warn!("{message} ({} so far)", self.tally.bad_lines);
                }
            }
        }
        Ok(())
    }

    fn warn_once(&mut self, warning: String) {
        if self.tally.warnings.len() < MOST_WARNINGS && self.tally.warnings.insert(warning.clone()) {
            tracing::warn!("{warning}");
        }
    }
}
