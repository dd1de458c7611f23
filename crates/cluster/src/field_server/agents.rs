//! The field-server's end of its agents: puts the roster and the rounds on sockets and a clock.

#![expect(clippy::disallowed_methods, reason = "it is the clock of the roster and the rounds")]

use std::{net::SocketAddr, sync::Arc, time::Duration};

use peakflock_core::{AgentId, Grid, Maps, Tick, codec};
use peakflock_net::Socket;
use peakflock_swarm::Mission;
use peakflock_world::World;
use tokio::{
    sync::mpsc,
    task::coop::unconstrained,
    time::{Instant, sleep_until},
};

use super::{
    Membership, Snapshot,
    connections::{self, Event, Line},
    port::Port,
    roster::{Roster, Seating},
    round::{Answers, Question, Round},
    transport::{Arrival, Cause, Departure, Transport, list},
};
use crate::protocol::{Call, Delivery, Order, Reply, Start, Token};

/// How long agents get to acknowledge the end.
const FAREWELL: Duration = Duration::from_secs(2);
/// In lockstep, a crowd is asked this many at a time. A thousand that are woken at once on its own machine leave the server
/// too little of it to answer their hellos.
const BATCH: usize = 64;

/// Times are counted from its start.
pub(super) struct Agents {
    socket: Socket,
    events: mpsc::Receiver<Event>,
    started: Instant,
    mission: Arc<Mission>,
    /// How long an agent may be silent before it loses its slot.
    deadline: Duration,
    tick: Tick,
    round: Round,
    /// What the latest order to draw asked for.
    grid: Option<Grid>,
    is_over: bool,
    pub(super) roster: Roster<Line>,
    /// Those who were expected at the start, and the latest snapshots and counts.
    pub(super) kept: Membership,
    /// Those that have come in since the caller last took them.
    pub(super) maps: Vec<(Tick, AgentId, Maps)>,
}

impl Agents {
    pub(super) fn new(port: Port, mission: Arc<Mission>, world: &World, deadline: Duration) -> Self {
        Self {
            socket: port.socket,
            events: connections::open(port.listener),
            started: Instant::now(),
            mission,
            deadline,
            tick: world.tick(),
            round: Round::default(),
            grid: None,
            is_over: false,
            roster: Roster::new(world.admitted()),
            kept: Membership::default(),
            maps: Vec::new(),
        }
    }

    pub(super) fn address(&self) -> SocketAddr {
        self.socket.local_addr()
    }

    pub(super) fn now(&self) -> Duration {
        self.started.elapsed()
    }

    /// The counts so far, those from before a restart included.
    pub(super) fn transport(&self) -> Transport {
        Transport {
            dropped: self.kept.transport.dropped + self.socket.dropped(),
            ..self.kept.transport.clone()
        }
    }

    /// Between two ticks, gives slots to those who wait. They count as late unless the run is `starting`.
    pub(super) fn seat(&mut self, world: &mut World, starting: bool) {
        self.tick = world.tick();
        for (token, seating) in self.roster.seat(self.now()) {
            let Some(member) = self.roster.member(token) else { continue };
            let (id, start) = match seating {
                Seating::Refused(reason) => {
                    member.line.send(Order::Refusal(reason));
                    self.roster.remove(token);
                    continue;
                }
                Seating::Returned(id) => (id, Start::Continue),
                Seating::Seated(id) => match self.kept.snapshots.get(&id) {
                    Some(saved)
                        if member.join.previous == Some(id) && member.join.marks.contains(&saved.mark) =>
                    {
                        (id, Start::Rewind(saved.mark))
                    }
                    saved => {
                        let incarnation = world.admit(id).expect("the roster keeps to the world's limit");
                        let snapshot = saved.map(|saved| saved.bytes.to_vec().into());
                        (id, Start::New { incarnation, snapshot })
                    }
                },
            };
            if !starting {
                let with_state = !matches!(start, Start::New { snapshot: None, .. });
                tracing::info!("agent {id} joined at tick {}", self.tick);
                list(
                    &mut self.kept.transport.joined_late,
                    Arrival { agent: id, tick: self.tick, with_state },
                );
            }
            member.line.send(Order::Welcome { id, mission: self.mission.clone(), start });
        }
    }

    /// Asks those who hold the slots. It waits `until` a time, or else for as long as each stays in the run.
    pub(super) async fn ask(
        &mut self,
        questions: impl IntoIterator<Item = (AgentId, Question)>,
        until: Option<Duration>,
    ) -> Answers {
        self.round = Round::new(self.tick, self.now());
        for (asked, (id, question)) in (1..).zip(questions) {
            let Some(member) = self.roster.holder(id) else { continue };
            if let Question::Order(order) = &question {
                member.line.send(order.clone());
                if let Order::Draw { grid, .. } = order {
                    self.grid = Some(*grid);
                }
            }
            let wait = member.round_trip.wait();
            self.round.ask(id, question, wait, self.now());
            self.send_calls();
            if until.is_none() && asked % BATCH == 0 {
                self.attend(self.now() + wait, |agents| agents.round.unanswered() <= BATCH / 2).await;
            }
        }
        // The timer is set again only when it rings, not for each answer.
        while let Some(repeat) = self.round.next_repeat()
            && until.is_none_or(|until| self.now() < until)
        {
            self.attend(until.map_or(repeat, |until| until.min(repeat)), |agents| agents.round.is_complete())
                .await;
            if self.round.is_complete() {
                break;
            }
            self.kept.transport.resent += self.round.repeat(self.now()) as u64;
            self.send_calls();
            for id in self.round.silent(self.deadline, self.roster.seated().count(), self.now()) {
                if let Some(member) = self.roster.holder(id) {
                    self.leave_out(member.join.token, Cause::Silent);
                }
            }
        }
        std::mem::take(&mut self.round).answers
    }

    /// Frees the slots of those not heard from for the deadline. Only real time needs it, as it waits for nobody.
    pub(super) fn leave_out_the_silent(&mut self) {
        let silent = self.roster.silent_for(self.deadline, self.now()).map(|member| member.join.token);
        for token in silent.collect::<Vec<_>>() {
            self.leave_out(token, Cause::Silent);
        }
    }

    /// Tells everyone that the run is over, and waits a moment for them to hang up.
    pub(super) async fn dismiss(&mut self) {
        self.is_over = true;
        self.roster.members().for_each(|member| member.line.send(Order::End));
        self.attend(self.now() + FAREWELL, |agents| agents.roster.members().next().is_none()).await;
    }

    /// Deals with whatever arrives, until that time or until `is_done`.
    pub(super) async fn attend(&mut self, until: Duration, is_done: impl Fn(&Self) -> bool) {
        // Unconstrained, so that a flood which uses up the task's turn cannot keep it from ringing.
        let mut alarm = std::pin::pin!(unconstrained(sleep_until(self.started + until)));
        while !is_done(self) {
            tokio::select! {
                biased;
                Some(event) = self.events.recv() => self.take_event(event),
                (from, reply) = self.socket.recv_message() => self.take_reply(from, reply),
                () = &mut alarm => return,
            }
        }
    }

    fn take_reply(&mut self, from: SocketAddr, reply: Reply) {
        let now = self.now();
        let Some(member) = self.roster.hear(reply.token, from, now) else { return };
        match (reply.answer, member.slot) {
            (Some(answer), Some(id)) => {
                if let Some(sample) = self.round.take(id, answer, now) {
                    member.round_trip.observe(sample);
                }
                self.send_calls();
            }
            _ => self.socket.send(from, &codec::encode(&Call::Here)),
        }
    }

    fn take_event(&mut self, event: Event) {
        match event {
            Event::Joined(join, line) => {
                let token = join.token;
                let member = self.roster.join(join, line, self.started.elapsed());
                match member.slot {
                    _ if self.is_over => member.line.send(Order::End),
                    Some(id) if member.join.previous == Some(id) => {
                        let mission = self.mission.clone();
                        member.line.send(Order::Welcome { id, mission, start: Start::Continue });
                        if let Some(order) = self.round.unanswered_order(id) {
                            member.line.send(order.clone());
                        }
                    }
                    // Its welcome was lost with the old connection, so it has to queue again.
                    Some(_) => self.leave_out(token, Cause::Disconnected),
                    None => {}
                }
            }
            Event::Delivered(token, delivery) => {
                if let Some(id) = self.roster.member(token).and_then(|member| member.slot) {
                    self.take_delivery(id, delivery);
                }
            }
            Event::Closed { token, serial } => {
                if self.roster.member(token).is_some_and(|member| member.line.serial == serial) {
                    self.leave_out(token, Cause::Disconnected);
                }
            }
        }
    }

    fn take_delivery(&mut self, id: AgentId, delivery: Delivery) {
        let settles = match (&delivery, self.round.unanswered_order(id)) {
            (Delivery::Maps(tick, _), Some(Order::Draw { tick: asked, .. })) => tick == asked,
            (Delivery::Snapshot(mark, _), Some(Order::Save { mark: asked, .. })) => mark == asked,
            _ => false,
        };
        if settles {
            self.round.settle(id, self.now());
        }
        match delivery {
            Delivery::Maps(tick, maps) if Some(maps.grid) == self.grid && is_whole(&maps) => {
                self.maps.push((tick, id, maps));
            }
            Delivery::Maps(..) => {}
            Delivery::Snapshot(mark, bytes) => {
                self.kept.snapshots.insert(id, Snapshot { mark, bytes: bytes.into_vec().into() });
            }
        }
    }

    fn leave_out(&mut self, token: Token, cause: Cause) {
        let slot = self.roster.remove(token).and_then(|member| member.slot);
        if let Some(agent) = slot.filter(|_| !self.is_over) {
            self.round.excuse(agent);
            let what = match cause {
                Cause::Disconnected => "has disconnected",
                Cause::Silent => "does not answer",
            };
            tracing::warn!("agent {agent} {what} at tick {}; the run goes on without it", self.tick);
            list(&mut self.kept.transport.left_out, Departure { agent, tick: self.tick, cause });
        }
    }

    fn send_calls(&mut self) {
        for calls in self.round.calls.chunk_by(|(a, _), (b, _)| a == b) {
            if let Some(address) = self.roster.holder(calls[0].0).and_then(|member| member.address) {
                self.socket.send_all(address, calls.iter().map(|(_, call)| codec::encode(call)));
            }
        }
        self.round.calls.clear();
    }
}

fn is_whole(maps: &Maps) -> bool {
    [&maps.mean, &maps.variance].iter().all(|values| values.len() == maps.grid.point_count())
}
