//! All that one vehicle decides, with no socket, clock or file: news and datagrams in, effects out.

use std::collections::{BTreeMap, BTreeSet};

use peakflock_core::{
    AgentId, Mode, Region, Report, Result, Sense, Tick, Vec2, Zone, Zones, bad_input, failed, figures::level,
};
use peakflock_swarm::Agent;
use serde::{Deserialize, Serialize};

use crate::{
    Activity, Directive, Instruction, Launch, Membership, MissionName, News, Order, Reading, Reason,
    Standing, Status, Terms,
    battery::Battery,
    clock::{Clock, Step},
    guard::Guard,
    homecoming::Homecoming,
    membership::Verdict,
    peers::{Header, Peers},
    roster::Roster,
    track::{Placed, Track, mean_of_latest},
    watch::{Stage, Watch},
};

const SAVE_EVERY_TICKS: Tick = 20;
/// A link that opens with this much news that makes no sense does not speak the protocol.
const MOST_OPENING_BAD_LINES: u64 = 20;
/// The mean of more has no noise left to lose.
const MOST_READINGS_IN_A_TICK: usize = 256;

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
    #[serde(default)]
    pub directive: Directive,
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
    homecoming: Homecoming,
    battery: Battery,
    roster: Roster,
    directive: Directive,
    has_control: bool,
    /// The mission's own, to which a link may add.
    obstacles: Zones,
    /// When it next tells a base that it has not begun.
    next_greeting: f64,
    /// Those that the agent has not had.
    readings: Vec<Placed>,
    has_sensed: bool,
    stopped_for: Option<Reason>,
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
            obstacles: agent.mission().region.obstacles.clone(),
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
            homecoming: Homecoming::new(launch, briefing.returns_to_launch),
            battery: Battery::default(),
            roster: Roster::default(),
            directive: resumed.map_or(Directive::default(), |progress| progress.directive),
            has_control: true,
            next_greeting: 0.0,
            readings: Vec::new(),
            has_sensed: false,
            stopped_for: Some(Reason::NoPosition),
        }
    }

    pub fn peers_heard(&self) -> &BTreeSet<AgentId> {
        &self.peers.heard
    }

    pub fn progress(&self, now: f64) -> Progress {
        Progress {
            time: self.clock.time(now),
            mission: self.membership.mission,
            launch: self.homecoming.launch,
            directive: self.directive,
        }
    }

    /// Where the vehicle must end, if anywhere.
    pub fn home(&self) -> Option<Vec2> {
        self.homecoming.home(self.agent.mission())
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
            self.command(now, stop);
        }
        self.watch.check(now)?;
        if !self.clock.is_running() && now >= self.next_greeting {
            self.next_greeting = now + 1.0;
            self.broadcast(now, Vec::new());
        }
        match self.clock.step(now) {
            Some(Step::Sense(_)) if self.may_end_early(now) => return Ok(false),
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

    /// Orders what the agent last wanted again, as far as that is still safe.
    pub fn steer(&mut self, now: f64) {
        if let Some(order) = self.guard.renew(now) {
            self.command(now, order);
        }
    }

    /// Takes the link's news.
    pub fn take(&mut self, now: f64, news: News) -> Result<()> {
        // Neither the mission's time nor its readings begin while the vehicle is still on its trailer.
        let is_waiting = !self.has_control && self.watch.stage < Stage::NoReading;
        match news {
            News::Fix(fix) if is_waiting => {
                self.watch.note(now, Stage::Waiting);
                self.guard.see(now, fix);
            }
            News::Reading(_) if is_waiting => {}
            News::Control(has_control) => {
                self.has_control = has_control;
                self.obey(now);
            }
            News::Battery(percent) => self.battery.take(now, percent),
            News::Obstacles(zones) => self.avoid(zones),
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

    /// Takes a peer's datagram, and says whether it is a base's, which must be answered.
    pub fn hear(&mut self, now: f64, bytes: &[u8]) -> bool {
        let Some(message) = self.peers.open(bytes) else { return false };
        let is_from_base = message.is_from_base();
        let before = (self.membership.mission, self.directive);
        let lead = message.time() - self.clock.time(now);
        let verdict = self.membership.meet(message.membership, lead, self.clock.is_settled(now));
        match verdict {
            Verdict::BeginAnew => self.begin_anew(now, message.time()),
            Verdict::Follow => self.clock.hear(now, message.time()),
            Verdict::Listen | Verdict::Ignore => {}
        }
        // What another mission's vehicle repeats may be yesterday's, but a base speaks only for its operator.
        if is_from_base || message.membership.mission == self.membership.mission {
            let instruction = self.instruction(now);
            self.directive = self.directive.max(message.directive);
            if self.instruction(now) != instruction {
                tracing::info!("the base orders: {}", self.instruction(now));
                self.obey(now);
            }
        }
        if verdict != Verdict::Ignore {
            if !is_from_base {
                self.roster.hear(self.in_ticks(now), message.rumour);
            }
            self.peers.keep(message);
        }
        self.effects.extend(((self.membership.mission, self.directive) != before).then_some(Effect::Save));
        is_from_base
    }

    /// Joins the peers' mission at `time`.
    fn begin_anew(&mut self, now: f64, time: f64) {
        tracing::warn!(
            "the stored state is of an earlier mission than the peers'; setting its log aside, and joining them"
        );
        self.homecoming.begin_anew(time - self.clock.time(now));
        self.clock.reset(now, time);
        self.agent = Agent::new(self.agent.mission().clone(), self.agent.id());
        self.peers.forget();
        self.directive = Directive::default();
        self.has_sensed = false;
        self.effects.push(Effect::BeginAnew);
    }

    fn avoid(&mut self, zones: Vec<Zone>) {
        let obstacles = self.obstacles.iter().cloned().chain(zones).collect();
        self.agent.keep_within(Region { obstacles, ..self.agent.mission().region.clone() });
        self.guard.keep_within(self.agent.mission().clone());
        self.has_sensed = false;
    }

    fn in_ticks(&self, now: f64) -> f64 {
        now / self.briefing.terms.tick_seconds
    }

    fn instruction(&self, now: f64) -> Instruction {
        self.directive.in_force(self.clock.time(now), self.briefing.terms.tick_seconds)
    }

    /// Why no order may move the vehicle, if so.
    fn held_for(&self, now: f64) -> Option<Reason> {
        (!self.has_control)
            .then_some(Reason::Pilot)
            .or((self.instruction(now) == Instruction::Pause).then_some(Reason::Paused))
    }

    /// Stops at once, if it must.
    fn obey(&mut self, now: f64) {
        if let Some(reason) = self.held_for(now) {
            self.command(now, Order::Stop(reason));
        }
    }

    /// After a call home, the mission ends once nobody is left to keep clear of this vehicle, and it has said so.
    fn may_end_early(&mut self, now: f64) -> bool {
        let is_home = self.instruction(now) == Instruction::Home && self.homecoming.has_arrived;
        self.roster.may_part(self.in_ticks(now), self.agent.id(), is_home)
    }

    fn activity(&self) -> Activity {
        self.stopped_for.and_then(Activity::of_stop).unwrap_or(match self.report {
            _ if self.homecoming.has_arrived => Activity::Home,
            Some(report) if report.mode == Mode::Home => Activity::GoingHome,
            _ => Activity::Searching,
        })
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
        let standing = if self.clock.is_running() { self.membership.standing } else { Standing::Watching };
        let status = Status::new(self.activity(), self.battery.percent);
        let header = Header {
            membership: Membership { standing, ..self.membership },
            time: self.clock.time(now),
            directive: self.directive,
            rumour: self.roster.tell(self.in_ticks(now), self.agent.id(), status),
        };
        self.effects.push(Effect::Datagram(self.peers.message(header, broadcast)));
    }

    /// Starts a tick, in which the agent takes part only if the vehicle has a position inside the fence.
    fn sense(&mut self, now: f64, tick: Tick) {
        if self.membership.standing == Standing::Settling {
            self.membership.standing = Standing::Flying;
        }
        self.agent.stand_by(self.held_for(now).is_some());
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
            Ok(pose) if self.watch.stage == Stage::Reading => self.plan_return(now, tick, pose.position),
            Ok(_) => {}
            Err(order) => self.command(now, order),
        }
    }

    fn plan_return(&mut self, now: f64, tick: Tick, position: Vec2) {
        let spent = self.battery.spent_at().map(|seconds| self.clock.time(seconds) as Tick);
        let due = if self.instruction(now) == Instruction::Home { Some(tick) } else { spent };
        self.homecoming.plan(&mut self.agent, tick, position, self.briefing.terms.ticks, due);
    }

    fn act(&mut self, now: f64, tick: Tick) {
        let action = self.agent.act(self.peers.take_inbox(tick).iter().map(Vec::as_slice));
        let has_read = self.watch.stage == Stage::Reading;
        let order = if has_read { self.guard.order(now, &action) } else { Order::Stop(Reason::NoReading) };
        self.command(now, order);
        let is_homeward = action.report.mode == Mode::Home && self.held_for(now).is_none();
        self.homecoming.follow(self.agent.mission(), self.guard.last_position().filter(|_| is_homeward));
        self.report = Some(action.report);
        self.counts.ticks_flown += 1;
        if self.counts.ticks_flown % SAVE_EVERY_TICKS == 1 {
            self.effects.push(Effect::Save);
            let peak = level(action.report.estimate.value, self.agent.mission().noise_sd);
            let sure = 100.0 * action.report.confidence;
            let ticks = self.briefing.terms.ticks;
            tracing::info!(
                "tick {tick} of {ticks}: {} peers heard, peak {peak}, {sure:.0}% sure",
                self.peers.heard.len()
            );
        }
    }

    fn command(&mut self, now: f64, order: Order) {
        let order = self.held_for(now).map_or(order, |reason| self.guard.stop(reason));
        let reason = if let Order::Stop(reason) = order { Some(reason) } else { None };
        let before = std::mem::replace(&mut self.stopped_for, reason);
        if let Some(reason) = reason.filter(|_| reason != before) {
            *self.counts.stops.entry(reason).or_default() += 1;
            tracing::warn!("stopping: {}", serde_json::json!(reason).as_str().unwrap_or_default());
        }
        self.effects.push(Effect::Order(order));
    }
}
