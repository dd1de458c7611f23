//! The event loop that joins the agent, its guard and its clock to a link, a socket and a store.

#![expect(clippy::disallowed_methods, reason = "it reads the clock for the parts that may not")]

use std::{
    collections::{BTreeMap, BTreeSet},
    time::{Duration, Instant},
};

use peakflock_core::{AgentId, Report, Result, Tick, Vec2, bad_input, figures::figure};
use peakflock_net::{Mesh, unique_id};
use peakflock_swarm::Agent;

use crate::{
    Link, News, Order, Reason, Terms,
    clock::{Clock, Step},
    guard::Guard,
    peers::Peers,
};

const SAVE_EVERY_TICKS: Tick = 20;
/// A link that opens with this much news that makes no sense does not speak the protocol.
const MOST_OPENING_BAD_LINES: u64 = 20;
const MOST_WARNINGS: usize = 100;

/// Keeps what must outlive the process.
pub trait Store {
    fn reading(&mut self, tick: Tick, position: Vec2, value: f64) -> Result<()>;
    /// `time` is the swarm's, in ticks. A later [`Flight::new`] goes on from it, with the restored agent.
    fn state(&mut self, time: f64, agent: &Agent) -> Result<()>;
}

/// What happened since this process started.
#[derive(Clone, Debug, Default, serde::Serialize)]
pub struct FlightCounts {
    /// Ticks in which the agent had a position and acted.
    pub ticks_flown: u64,
    pub stops: BTreeMap<Reason, u64>,
    pub bad_lines: u64,
}

pub struct Flight<L, S> {
    pub agent: Agent,
    pub store: S,
    pub counts: FlightCounts,
    /// The agent's latest.
    pub report: Option<Report>,
    link: L,
    guard: Guard,
    clock: Clock,
    peers: Peers,
    ticks: Tick,
    started: Instant,
    understood: bool,
    stopped_for: Option<Reason>,
    warnings: BTreeSet<String>,
}

impl<L: Link, S: Store> Flight<L, S> {
    /// Starts at the swarm's `time`. The vehicle stops whenever its position is `stale_seconds` old.
    pub fn new(agent: Agent, terms: Terms, time: f64, stale_seconds: f64, link: L, store: S) -> Self {
        Self {
            guard: Guard::new(agent.mission().clone(), terms.tick_seconds, stale_seconds),
            clock: Clock::new(terms.tick_seconds, time),
            peers: Peers::new(agent.id(), unique_id(), terms),
            agent,
            store,
            counts: FlightCounts::default(),
            report: None,
            link,
            ticks: terms.ticks,
            started: Instant::now(),
            understood: false,
            stopped_for: None,
            warnings: BTreeSet::new(),
        }
    }

    pub fn peers_heard(&self) -> &BTreeSet<AgentId> {
        &self.peers.heard
    }

    /// Flies until the mission's last tick. Whatever the outcome, the caller then calls [`Flight::halt`].
    pub async fn fly(&mut self, mesh: &mut Mesh) -> Result<()> {
        self.save()?;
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
                news = self.link.recv() => self.take(news?)?,
                bytes = mesh.recv() => match self.peers.hear(&bytes) {
                    Ok(Some(time)) => self.clock.hear(self.now(), time),
                    Ok(None) => {}
                    Err(warning) => self.warn_once(warning),
                },
            }
        }
    }

    /// Stops the vehicle, saves the state, and closes the link.
    pub fn halt(&mut self) -> Result<()> {
        // A link that has failed cannot be told, and closing it says the same.
        let _ = self.link.send(Order::Stop(Reason::Ending));
        let saved = self.save();
        self.link.close();
        saved
    }

    fn now(&self) -> f64 {
        self.started.elapsed().as_secs_f64()
    }

    fn save(&mut self) -> Result<()> {
        self.store.state(self.clock.time(self.now()), &self.agent)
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
        self.report = Some(action.report);
        self.counts.ticks_flown += 1;
        if self.counts.ticks_flown.is_multiple_of(SAVE_EVERY_TICKS) {
            self.save()?;
            let peak = figure(action.report.estimate.value);
            let sure = 100.0 * action.report.confidence;
            tracing::info!(
                "tick {tick}: {} peers heard, peak {peak}, {sure:.0}% sure",
                self.peers.heard.len()
            );
        }
        Ok(())
    }

    fn command(&mut self, order: Order) -> Result<()> {
        let reason = if let Order::Stop(reason) = order { Some(reason) } else { None };
        let before = std::mem::replace(&mut self.stopped_for, reason);
        if let Some(reason) = reason.filter(|_| reason != before && self.understood) {
            *self.counts.stops.entry(reason).or_default() += 1;
            tracing::warn!("stopping: {}", serde_json::json!(reason).as_str().unwrap_or_default());
        }
        self.link.send(order)
    }

    fn take(&mut self, (came, news): (Instant, News)) -> Result<()> {
        let came = came.saturating_duration_since(self.started).as_secs_f64();
        self.understood |= !matches!(news, News::Garbled(_));
        match news {
            News::Fix(fix) => {
                self.clock.start(came);
                if self.guard.see(came, fix)
                    && let Some(value) = fix.value
                {
                    self.store.reading(self.clock.time(came) as Tick, fix.position, value)?;
                }
            }
            News::NoPosition => self.guard.lose_position(),
            News::Garbled(message) => {
                self.guard.lose_position();
                self.counts.bad_lines += 1;
                if !self.understood && self.counts.bad_lines >= MOST_OPENING_BAD_LINES {
                    return Err(bad_input(message));
                }
                if self.counts.bad_lines.is_power_of_two() {
                    tracing::warn!("{message} ({} so far)", self.counts.bad_lines);
                }
            }
        }
        Ok(())
    }

    fn warn_once(&mut self, warning: String) {
        if self.warnings.len() < MOST_WARNINGS && self.warnings.insert(warning.clone()) {
            tracing::warn!("{warning}");
        }
    }
}
