//! The base on the shore, with no socket, clock or file: datagrams and an operator's calls in, events out.
//!
//! It keeps no time of its own, so vehicles do without it just what they do with it.

use std::{collections::BTreeMap, sync::Arc};

use peakflock_core::{AgentId, Tick, Vec2};
use peakflock_swarm::{Listener, Mission, Overheard};

use crate::{
    Activity, Directive, Instruction, Membership, Message, Rumour, Standing, Status, Terms,
    peers::{Header, Peers},
    roster::Roster,
};

/// A mission that has been silent for this many ticks gives way to another that began later.
const LOST_TICKS: f64 = 30.0;
/// One that is due to end has ended after this many ticks of silence, and at least this many seconds.
const PARTING: [f64; 2] = [3.0, 2.0];
/// A pause is renewed at this share of its life, so that four renewals in a row may fail to arrive.
const RENEWAL: f64 = 0.2;

/// What the caller must do, in this order.
#[derive(Clone, Debug, PartialEq)]
pub enum Event {
    /// Send this to every vehicle.
    Datagram(Vec<u8>),
    /// Log a reading that was taken this many seconds ago.
    Reading(Overheard, f64),
    /// What has been logged so far is of an earlier mission.
    BeginAnew,
}

/// What is known of one vehicle.
#[derive(Clone, Copy, Debug, serde::Serialize)]
pub struct Sighting {
    pub id: AgentId,
    pub activity: Activity,
    pub battery_percent: Option<u8>,
    #[serde(skip)]
    pub position: Option<Vec2>,
    /// Since the latest word of it, whether that was its own or passed on.
    pub seconds_since_heard: f64,
    /// Whether that word came through others.
    pub is_relayed: bool,
}

/// The mission that is followed, the latest of its times that has been heard, and when that was.
#[derive(Clone, Copy)]
struct Followed {
    membership: Membership,
    time: f64,
    heard: f64,
}

/// `now` is in seconds on a steady clock.
pub struct Station {
    pub listener: Listener,
    pub events: Vec<Event>,
    mission: Arc<Mission>,
    terms: Terms,
    peers: Peers,
    roster: Roster,
    followed: Option<Followed>,
    /// The latest that anyone has given, and that this base has.
    directive: Directive,
    own_directive: Option<Directive>,
    /// When each vehicle was last heard for itself, and where it was last known to be.
    heard: BTreeMap<AgentId, f64>,
    positions: BTreeMap<AgentId, Vec2>,
    next_tick: f64,
}

impl Station {
    pub fn new(mission: Arc<Mission>, terms: Terms) -> Self {
        Self {
            listener: Listener::new(mission.clone()),
            events: Vec::new(),
            mission,
            terms,
            peers: Peers::new(Listener::ID, [0; 2], terms),
            roster: Roster::default(),
            followed: None,
            directive: Directive::default(),
            own_directive: None,
            heard: BTreeMap::new(),
            positions: BTreeMap::new(),
            next_tick: 0.0,
        }
    }

    /// The swarm's, in ticks, once it has begun.
    pub fn time(&self, now: f64) -> Option<f64> {
        self.followed.map(|followed| followed.time + self.in_ticks(now - followed.heard))
    }

    pub fn instruction(&self, now: f64) -> Instruction {
        self.directive.in_force(self.time(now).unwrap_or(0.0), self.terms.tick_seconds)
    }

    pub fn sightings(&self, now: f64) -> Vec<Sighting> {
        let sighting = |(&id, &(Status { activity, battery }, then)): (&AgentId, &(Status, f64))| {
            let direct = self.heard.get(&id).map_or(f64::INFINITY, |heard| now - heard);
            let passed_on = now - then * self.terms.tick_seconds;
            Sighting {
                id,
                activity,
                battery_percent: (battery <= 100).then_some(battery),
                position: self.positions.get(&id).copied(),
                seconds_since_heard: direct.min(passed_on).max(0.0),
                is_relayed: direct > passed_on + self.terms.tick_seconds,
            }
        };
        self.roster.others.iter().map(sighting).collect()
    }

    /// Gives an order, which goes out at once.
    pub fn instruct(&mut self, now: f64, instruction: Instruction) {
        self.directive = self.directive.followed_by(instruction, self.time(now).unwrap_or(0.0));
        self.own_directive = Some(self.directive);
        self.speak(Vec::new());
    }

    /// Takes a datagram, and says whether it is a vehicle's, which must be answered.
    pub fn hear(&mut self, now: f64, bytes: &[u8]) -> bool {
        let Some(message) = self.peers.open(bytes) else { return false };
        self.heard.insert(message.id, now);
        self.roster.hear(self.in_ticks(now), message.rumour);
        let was_alone = self.followed.is_none();
        if self.follow(now, &message) {
            self.directive = self.directive.max(message.directive);
            // An order that was given before the time was known may be older than one that the vehicles have.
            if let Some(own) = self.own_directive.filter(|_| was_alone) {
                self.instruct(now, own.instruction);
            }
            self.peers.keep(message);
        }
        true
    }

    /// When [`Station::step`] is next due.
    pub fn deadline(&self) -> f64 {
        self.next_tick
    }

    /// Does what is due, and says whether the mission goes on.
    pub fn step(&mut self, now: f64) -> bool {
        if now < self.next_tick {
            return true;
        }
        self.next_tick = now + self.terms.tick_seconds;
        let Some((followed, time)) = self.followed.zip(self.time(now)) else {
            self.speak(Vec::new());
            return true;
        };
        self.gather(now);
        let is_own_pause =
            self.own_directive == Some(self.directive) && self.directive.instruction == Instruction::Pause;
        if is_own_pause && self.directive.age(time, self.terms.tick_seconds) > RENEWAL {
            self.instruct(now, Instruction::Pause);
        }
        let broadcast = self.listener.broadcast();
        self.speak(broadcast);

        let is_home = |(id, (status, _)): (&AgentId, &(Status, f64))| {
            let has_begun = self.positions.contains_key(id);
            status.activity == Activity::Home || !has_begun
        };
        let is_due_to_end = time >= self.terms.ticks as f64
            || (self.directive.instruction == Instruction::Home && self.roster.others.iter().all(is_home));
        !(is_due_to_end && now - followed.heard > (PARTING[0] * self.terms.tick_seconds).max(PARTING[1]))
    }

    /// Takes in the broadcasts that have come.
    pub fn gather(&mut self, now: f64) {
        let Some((followed, time)) = self.followed.zip(self.time(now)) else { return };
        let tick = followed.time as Tick;
        for new in self.listener.hear(tick, self.peers.take_inbox(tick).iter().map(Vec::as_slice)) {
            self.events.push(Event::Reading(new, (time - new.tick as f64) * self.terms.tick_seconds));
        }
        self.positions.extend(self.listener.positions());
    }

    /// Whether a message is of the mission to follow. As among vehicles, that is whichever began first, and state that is
    /// left over from another day counts only until a vehicle that never stopped is heard.
    fn follow(&mut self, now: f64, message: &Message) -> bool {
        let theirs = Followed { membership: message.membership, time: message.time(), heard: now };
        let standing = theirs.membership.standing;
        if standing == Standing::Watching {
            return false;
        }
        let own = *self.followed.get_or_insert(theirs);
        let is_same = own.membership.mission == theirs.membership.mission;
        let is_doubted = own.membership.standing == Standing::Resumed && standing == Standing::Flying;
        if !is_same && (is_doubted || self.in_ticks(now - own.heard) > LOST_TICKS && theirs.time < own.time) {
            self.listener = Listener::new(self.mission.clone());
            self.peers.forget();
            self.directive = self.own_directive.unwrap_or_default();
            self.events.push(Event::BeginAnew);
            self.followed = Some(theirs);
            return true;
        }
        let is_followed = is_same || (standing != Standing::Resumed && theirs.time >= own.time);
        if is_followed {
            let membership = if standing == Standing::Resumed { own.membership } else { theirs.membership };
            self.followed = Some(Followed { membership, time: own.time.max(theirs.time), heard: now });
        }
        is_followed
    }

    fn speak(&mut self, broadcast: Vec<u8>) {
        let header = Header {
            membership: Membership {
                mission: self.followed.map_or([0; 4], |followed| followed.membership.mission),
                standing: Standing::Watching,
            },
            time: self.followed.map_or(0.0, |followed| followed.time),
            directive: self.own_directive.unwrap_or_default(),
            rumour: Rumour::new(0, 0.0, Status::new(Activity::Home, None)),
        };
        self.events.push(Event::Datagram(self.peers.message(header, broadcast)));
    }

    fn in_ticks(&self, seconds: f64) -> f64 {
        seconds / self.terms.tick_seconds
    }
}
