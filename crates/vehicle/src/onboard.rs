//! All that one vehicle decides, with no socket, clock or file: news and datagrams in, effects out.

use std::collections::{BTreeMap, BTreeSet};

use peakflock_core::{AgentId, Report, Result, Sense, Tick, Vec2, bad_input, failed, figures::figure};
use peakflock_swarm::Agent;
use serde::{Deserialize, Serialize};

use crate::{
    Membership, MissionName, News, Order, Reading, Reason, Standing, Terms,
    clock::{Clock, Step},
    guard::Guard,
    membership::Verdict,
    peers::Peers,
    track::{Placed, Track, mean_of_latest},
    watch::{Stage, Watch},
};

const SAVE_EVERY_TICKS: Tick = 20;
/// A link that opens with this much news that makes no sense does not speak the protocol.
const MOST_OPENING_BAD_LINES: u64 = 20;
/// The mean of more has no noise left to lose.
const MOST_READINGS_IN_A_TICK: usize = 256;
const MOST_WARNINGS: usize = 100;

/// What the caller must do, in this order.
#[derive(Clone, Debug, PartialEq)]
pub enum Effect {
    Order(Order),
    /// Send this to every peer.
    Datagram(Vec<u8>),
    /// Log a reading that was taken `age` seconds ago.
    Reading {
        tick: Tick,
        age: f64,
        position: Vec2,
        value: f64,
    },
    /// Store the agent and [`Onboard::progress`].
    Save,
    /// What has been stored so far is of an earlier mission.
    BeginAnew,
}

/// What a restart goes on from, beside the agent.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Progress {
    /// The swarm's, in ticks.
    pub time: f64,
    #[serde(default)]
    pub mission: MissionName,
    #[serde(default)]
    pub launch: Option<Launch>,
}

/// Where a vehicle first took part, and the swarm's time from which its battery counts.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Launch {
    pub time: f64,
    pub position: Vec2,
}

/// What a vehicle is told beyond its agent's mission.
#[derive(Clone, Copy, Debug)]
pub struct Briefing {
    pub terms: Terms,
    /// It stops whenever its position is this old.
    pub stale_seconds: f64,
    /// Whether home is wherever it was launched, since nobody has said.
    pub returns_to_launch: bool,
}

/// What happened since this process started.
#[derive(Clone, Debug, Default, Serialize)]
pub struct FlightCounts {
    /// Ticks in which the agent had a position and acted.
    pub ticks_flown: u64,
    pub stops: BTreeMap<Reason, u64>,
    pub bad_lines: u64,
    /// Readings at a time for which no position was known.
    pub unplaced_readings: u64,
}

/// `now` is in seconds on a steady clock that starts at zero.
pub struct Onboard {
    pub agent: Agent,
    pub counts: FlightCounts,
    /// The agent's latest.
    pub report: Option<Report>,
    pub effects: Vec<Effect>,
    briefing: Briefing,
    guard: Guard,
    clock: Clock,
    peers: Peers,
    membership: Membership,
    track: Track,
    watch: Watch,
    launch: Option<Launch>,
    /// Whether it was far from its launch when this process first knew its position.
    was_afield: Option<bool>,
    /// Those that the agent has not had.
    readings: Vec<Placed>,
    has_sensed: bool,
    stopped_for: Option<Reason>,
    warnings: BTreeSet<String>,
}

impl Onboard {
    /// `unique` is a number that no other process is likely to have.
    pub fn new(agent: Agent, briefing: Briefing, resumed: Option<Progress>, unique: u64) -> Self {
        let Briefing { terms, stale_seconds, .. } = briefing;
        let [a, b, drawn @ .., _, _] = unique.to_le_bytes();
        let membership = match resumed {
            Some(progress) => Membership { mission: progress.mission, standing: Standing::Resumed },
            None => Membership { mission: drawn, standing: Standing::Settling },
        };
        let launch = resumed.and_then(|progress| progress.launch);
        Self {
            guard: Guard::new(agent.mission().clone(), terms.tick_seconds, stale_seconds),
            clock: Clock::new(terms.tick_seconds, resumed.map_or(0.0, |progress| progress.time)),
            peers: Peers::new(agent.id(), [a, b], terms),
            agent,
            counts: FlightCounts::default(),
            report: None,
            effects: vec![Effect::Order(Order::Stop(Reason::NoPosition)), Effect::Save],
            briefing,
            membership,
            track: Track::default(),
            watch: Watch::new(
                terms.tick_seconds,
                if launch.is_some() { Stage::Reading } else { Stage::Silent },
            ),
            launch,
            was_afield: None,
            readings: Vec::new(),
            has_sensed: false,
            stopped_for: Some(Reason::NoPosition),
            warnings: BTreeSet::new(),
        }
    }

    pub fn peers_heard(&self) -> &BTreeSet<AgentId> {
        &self.peers.heard
    }

    pub fn progress(&self, now: f64) -> Progress {
        Progress { time: self.clock.time(now), mission: self.membership.mission, launch: self.launch }
    }

    /// Where the vehicle must end, if anywhere.
    pub fn home(&self) -> Option<Vec2> {
        let stated = self.agent.mission().craft?.home?;
        Some(self.launch.filter(|_| self.briefing.returns_to_launch).map_or(stated, |launch| launch.position))
    }

    /// Its last known position.
    pub fn position(&self) -> Option<Vec2> {
        self.guard.last_position()
    }

    /// When [`Onboard::step`] is next due, at the latest.
    pub fn deadline(&self, now: f64) -> f64 {
        self.clock.deadline().into_iter().chain(self.guard.deadline()).fold(now + 1.0, f64::min)
    }

    /// Does what is due, and says whether the mission goes on. Call it after any news or datagram too.
    pub fn step(&mut self, now: f64) -> Result<bool> {
        if let Some(stop) = self.guard.check(now) {
            self.command(stop);
        }
        self.watch.check(now)?;
        match self.clock.step(now) {
            Some(Step::Sense(tick)) if tick >= self.briefing.terms.ticks => {
                let has_read = self.watch.stage == Stage::Reading;
                return if has_read {
                    Ok(false)
                } else {
                    Err(failed(format!("the mission is over, and {}", self.watch.fault())))
                };
            }
            Some(Step::Sense(tick)) => self.sense(now, tick),
            Some(Step::Act(tick)) if self.has_sensed => self.act(now, tick),
            Some(Step::Settle) => self.broadcast(now, Vec::new()),
            Some(Step::Act(_)) | None => {}
        }
        Ok(true)
    }

    /// Takes the link's news.
    pub fn take(&mut self, now: f64, news: News) -> Result<()> {
        match news {
            News::Fix(fix) => {
                self.clock.start(now);
                self.watch.note(now, Stage::NoReading);
                if self.guard.see(now, fix) {
                    self.track.add(now, fix);
                    let reading = |value| Reading { value, position: Some(fix.position), stamp: None };
                    fix.value.into_iter().for_each(|value| self.read(now, reading(value)));
                }
            }
            News::Reading(reading) => self.read(now, reading),
            News::NoPosition => {
                self.watch.note(now, Stage::NoPosition);
                self.guard.lose_position();
            }
            News::Garbled(message) => {
                self.guard.lose_position();
                self.counts.bad_lines += 1;
                if self.watch.stage == Stage::Silent && self.counts.bad_lines >= MOST_OPENING_BAD_LINES {
                    return Err(bad_input(message));
                }
                if self.counts.bad_lines.is_power_of_two() {
                    tracing::warn!("{message} ({} so far)", self.counts.bad_lines);
                }
            }
        }
        Ok(())
    }

    /// Takes a peer's datagram.
    pub fn hear(&mut self, now: f64, bytes: &[u8]) {
        let message = match self.peers.read(bytes) {
            Ok(Some(message)) => message,
            Ok(None) => return,
            Err(warning) => return self.warn_once(warning),
        };
        let before = self.membership.mission;
        let lead = message.time() - self.clock.time(now);
        let verdict = self.membership.meet(message.membership, lead, self.clock.is_settled(now));
        match verdict {
            Verdict::Ignore => return,
            Verdict::BeginAnew => self.begin_anew(now, message.time()),
            Verdict::Follow => self.clock.hear(now, message.time()),
            Verdict::Listen => {}
        }
        self.peers.keep(message);
        self.effects.extend((self.membership.mission != before).then_some(Effect::Save));
    }

    /// Joins the peers' mission at `time`. A vehicle that restarted far from its launch cannot have been recharged.
    fn begin_anew(&mut self, now: f64, time: f64) {
        tracing::warn!(
            "the stored state is of an earlier mission than the peers'; setting its log aside, and joining them"
        );
        let shift = time - self.clock.time(now);
        self.launch = self.launch.filter(|_| self.was_afield == Some(true));
        self.launch.iter_mut().for_each(|launch| launch.time += shift);
        self.clock.reset(now, time);
        self.agent = Agent::new(self.agent.mission().clone(), self.agent.id());
        self.peers.forget();
        self.has_sensed = false;
        self.effects.push(Effect::BeginAnew);
    }

    fn read(&mut self, now: f64, reading: Reading) {
        let Some(placed) = self.track.place(now, reading, self.briefing.stale_seconds) else {
            self.counts.unplaced_readings += 1;
            return;
        };
        let Placed { value, position, taken } = placed;
        self.watch.note(now, Stage::Reading);
        if self.agent.mission().region.is_free(position) {
            self.readings.drain(..self.readings.len().saturating_sub(MOST_READINGS_IN_A_TICK));
            self.readings.push(placed);
        }
        self.effects.push(Effect::Reading {
            tick: self.clock.time(taken) as Tick,
            age: now - taken,
            position,
            value,
        });
    }

    fn broadcast(&mut self, now: f64, broadcast: Vec<u8>) {
        self.effects.push(Effect::Datagram(self.peers.message(
            self.membership,
            self.clock.time(now),
            broadcast,
        )));
    }

    /// Starts a tick, in which the agent takes part only if the vehicle has a position inside the fence.
    fn sense(&mut self, now: f64, tick: Tick) {
        if self.membership.standing == Standing::Settling {
            self.membership.standing = Standing::Flying;
        }
        let pose = self.guard.pose(now);
        let mission = self.agent.mission();
        let reading =
            mean_of_latest(&std::mem::take(&mut self.readings), mission.goal.finest(mission.region.bounds));
        let (value, place) = reading.unzip();
        let broadcast = pose
            .map(|pose| self.agent.sense_at(&Sense { tick, pose, value }, place.unwrap_or(pose.position)));
        self.broadcast(now, broadcast.unwrap_or_default());
        self.has_sensed = pose.is_ok();
        match pose {
            Ok(pose) if self.watch.stage == Stage::Reading => self.plan_return(tick, pose.position),
            Ok(_) => {}
            Err(order) => self.command(order),
        }
    }

    /// The battery counts from this vehicle's own launch, and not from the swarm's.
    fn plan_return(&mut self, tick: Tick, position: Vec2) {
        let mission = self.agent.mission().clone();
        let launch = *self.launch.get_or_insert(Launch { time: tick as f64, position });
        let fleet_width = mission.spacing() * (f64::from(mission.agents).sqrt() + 1.0);
        self.was_afield.get_or_insert((position - launch.position).norm() > fleet_width);
        let battery = mission
            .craft
            .and_then(|craft| craft.endurance)
            .map_or(f64::MAX, |ticks| launch.time + ticks as f64);
        if let Some(home) = self.home() {
            self.agent.come_home(home, self.briefing.terms.ticks.min(battery as Tick));
        }
    }

    fn act(&mut self, now: f64, tick: Tick) {
        let action = self.agent.act(self.peers.take_inbox(tick).iter().map(Vec::as_slice));
        let has_read = self.watch.stage == Stage::Reading;
        let order = if has_read { self.guard.order(now, &action) } else { Order::Stop(Reason::NoReading) };
        self.command(order);
        self.report = Some(action.report);
        self.counts.ticks_flown += 1;
        if self.counts.ticks_flown % SAVE_EVERY_TICKS == 1 {
            self.effects.push(Effect::Save);
            let peak = figure(action.report.estimate.value);
            let sure = 100.0 * action.report.confidence;
            let ticks = self.briefing.terms.ticks;
            tracing::info!(
                "tick {tick} of {ticks}: {} peers heard, peak {peak}, {sure:.0}% sure",
                self.peers.heard.len()
            );
        }
    }

    fn command(&mut self, order: Order) {
        let reason = if let Order::Stop(reason) = order { Some(reason) } else { None };
        let before = std::mem::replace(&mut self.stopped_for, reason);
        if let Some(reason) = reason.filter(|_| reason != before) {
            *self.counts.stops.entry(reason).or_default() += 1;
            tracing::warn!("stopping: {}", serde_json::json!(reason).as_str().unwrap_or_default());
        }
        self.effects.push(Effect::Order(order));
    }

    fn warn_once(&mut self, warning: String) {
        if self.warnings.len() < MOST_WARNINGS && self.warnings.insert(warning.clone()) {
            tracing::warn!("{warning}");
        }
    }
}
