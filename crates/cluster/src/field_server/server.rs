//! A run from start to end: gather the agents, tick until the end, and save along the way.

#![expect(clippy::disallowed_methods, reason = "a snapshot's mark must differ across restarts")]

use std::time::Duration;

use peakflock_core::{AgentId, MapRequest, Maps, Result, Tick, failed};
use peakflock_sim::{Observer, Plan};
use peakflock_world::{State, World};
use tokio::task::{JoinHandle, spawn_blocking};

use super::{Membership, Port, Transport, agents::Agents, round::Question, transport::list};
use crate::protocol::Order;

/// The first snapshots are taken this early, so that even a short run has some.
const FIRST_SAVE_TICK: Tick = 20;
const SHORTEST_SAVE_INTERVAL: Duration = Duration::from_secs(1);
const LONGEST_SAVE_INTERVAL: Duration = Duration::from_secs(60);
/// Between those limits, saving takes one part in this many of a run's time.
const SAVE_SHARE: u32 = 20;

#[derive(Clone, Copy, Debug)]
pub struct Timing {
    /// The length of a tick in real time; none in lockstep.
    pub period: Option<Duration>,
    /// How long an agent may be silent before it loses its slot.
    pub deadline: Duration,
    /// The pause in arrivals after which the run starts, once enough agents are there.
    pub settle: Duration,
    /// The pause after which it starts with too few.
    pub wait: Duration,
}

/// An observer that may also keep checkpoints.
pub trait Host: Observer {
    fn keeps_checkpoints(&self) -> bool;
    /// Makes a checkpoint between two ticks, and leaves the slow part to another thread.
    fn checkpoint(&mut self, world: &World, membership: Membership) -> Result<Write>;
}

pub type Write = Box<dyn FnOnce() -> Result<()> + Send>;

pub struct FieldServer {
    pub world: World,
    agents: Agents,
    timing: Timing,
    next_save: Duration,
    writing: Option<JoinHandle<Result<()>>>,
}

impl FieldServer {
    /// `saved` is the checkpoint to go on from, if there is one.
    pub fn new(port: Port, plan: &Plan, saved: Option<(State, Membership)>, timing: Timing) -> Self {
        let (state, membership) = saved.unzip();
        let world = World::resume(plan.setup.clone(), state.unwrap_or_default());
        let mut agents = Agents::new(port, plan.mission.clone(), &world, timing.deadline);
        agents.kept.seated = (0..plan.setup.agents).collect();
        if let Some(membership) = membership.filter(|_| world.tick() > 0) {
            tracing::info!("resuming at tick {}", world.tick());
            agents.kept = membership;
            list(&mut agents.kept.transport.resumed_at, world.tick());
        }
        Self { world, agents, timing, next_save: Duration::ZERO, writing: None }
    }

    pub fn transport(&self) -> Transport {
        self.agents.transport()
    }

    /// Runs to the end, and gives the maps that the world scores.
    pub async fn run(&mut self, host: &mut impl Host) -> Result<Vec<(AgentId, Maps)>> {
        if host.keeps_checkpoints() {
            // From the start, so that a restart never takes the folder for another job's.
            host.checkpoint(&self.world, self.membership(self.agents.kept.seated.clone()))?()?;
            tracing::info!(
                "listening on {} for {} agents",
                self.agents.address(),
                self.agents.kept.seated.len()
            );
        }
        self.gather().await;
        let mut begins = self.agents.now();
        while !self.world.is_over() {
            self.agents.seat(&mut self.world, false);
            if self.agents.roster.seated().next().is_none() {
                self.await_anyone().await?;
                continue;
            }
            begins = self.tick(begins, host).await?;
        }
        let last = self.world.tick();
        self.draw(last, self.world.scored_maps(), None).await;
        self.await_writing().await?;
        let drawn = self.agents.maps.drain(..).filter(|(tick, ..)| *tick == last);
        let mut maps: Vec<_> = drawn.map(|(_, id, maps)| (id, maps)).collect();
        maps.sort_by_key(|(id, _)| *id);
        Ok(maps)
    }

    /// Tells the agents that the run is over. Store its results first, since without them it cannot resume.
    pub async fn dismiss(&mut self) {
        self.agents.dismiss().await;
    }

    async fn gather(&mut self) {
        let expected = self.agents.kept.seated.clone();
        loop {
            let present = self.agents.roster.ready();
            let pause = if present < expected.len() { self.timing.wait } else { self.timing.settle };
            self.agents.attend(self.agents.now() + pause, |agents| agents.roster.ready() != present).await;
            if present > 0 && self.agents.roster.ready() == present {
                break;
            }
        }
        self.agents.seat(&mut self.world, true);
        let present = self.agents.roster.seated().count();
        if present < expected.len() {
            let missing: Vec<_> =
                expected.iter().copied().filter(|&id| self.agents.roster.holder(id).is_none()).collect();
            let names: Vec<_> = missing.iter().map(|id| format!("agent {id}")).collect();
            let names = names.join(", ");
            tracing::warn!("starting with {present} of {} agents; missing: {names}", expected.len());
            self.agents.kept.transport.missing = missing;
        }
    }

    /// Ticks with nobody in them would use the run up in an instant.
    async fn await_anyone(&mut self) -> Result<()> {
        let tick = self.world.tick();
        let wait = self.timing.wait;
        tracing::warn!("no agent is left at tick {tick}; waiting {} s for one", wait.as_secs_f64());
        let is_anyone = |agents: &Agents| agents.roster.ready() > 0;
        self.agents.attend(self.agents.now() + wait, is_anyone).await;
        is_anyone(&self.agents)
            .then_some(())
            .ok_or_else(|| failed(format!("every agent had gone by tick {tick}")))
    }

    /// Runs one tick, and gives the time at which the next one begins.
    async fn tick(&mut self, begins: Duration, host: &mut impl Host) -> Result<Duration> {
        // After a stall the clock slips, rather than catching up with ticks that nobody could answer.
        let begins = self
            .timing
            .period
            .map_or(begins, |period| begins.max(self.agents.now().saturating_sub(period / 4)));
        let [halfway, ends] = [2, 1].map(|share| self.timing.period.map(|period| begins + period / share));

        let prompts = self.world.begin();
        let senses = prompts.iter().map(|prompt| (prompt.id, Question::Sense(*prompt)));
        let broadcasts = self.agents.ask(senses, halfway).await.broadcasts;
        let inboxes = prompts.iter().zip(self.world.transmit(broadcasts));
        let inboxes = inboxes.map(|(prompt, inbox)| (prompt.id, Question::inbox(inbox)));
        let actions = self.agents.ask(inboxes, ends).await.actions;
        let record = self.world.advance(actions);

        if let Some(wanted) = host.tick(&self.world, &record)? {
            self.draw(record.tick, wanted, ends).await;
        }
        for (tick, id, maps) in self.agents.maps.drain(..) {
            host.maps(tick, id, &maps);
        }
        if self.world.tick() >= FIRST_SAVE_TICK
            && self.agents.now() >= self.next_save
            && !self.world.is_over()
        {
            self.save(ends, host).await?;
        }

        let next = ends.unwrap_or_else(|| self.agents.now() + host.pause());
        if next > self.agents.now() {
            self.agents.attend(next, |_| false).await;
        }
        if self.timing.period.is_some() {
            self.agents.leave_out_the_silent();
        }
        Ok(next)
    }

    async fn draw(&mut self, tick: Tick, MapRequest { grid, agents }: MapRequest, until: Option<Duration>) {
        let orders = agents.into_iter().map(|id| (id, Question::Order(Order::Draw { tick, grid })));
        self.agents.ask(orders, until).await;
    }

    async fn save(&mut self, until: Option<Duration>, host: &mut impl Host) -> Result<()> {
        // Agents can go back two checkpoints, so only one may be on its way to the disk.
        if self.writing.as_ref().is_some_and(|writing| !writing.is_finished()) {
            return Ok(());
        }
        self.await_writing().await?;
        let started = self.agents.now();
        let order = Order::Save { mark: peakflock_net::unique_id(), rewindable: host.keeps_checkpoints() };
        let seated: Vec<_> = self.agents.roster.seated().collect();
        self.agents.ask(seated.iter().map(|&id| (id, Question::Order(order.clone()))), until).await;
        if host.keeps_checkpoints() {
            self.writing = Some(spawn_blocking(host.checkpoint(&self.world, self.membership(seated))?));
        }
        let now = self.agents.now();
        self.next_save =
            now + (SAVE_SHARE * (now - started)).clamp(SHORTEST_SAVE_INTERVAL, LONGEST_SAVE_INTERVAL);
        Ok(())
    }

    fn membership(&self, seated: Vec<AgentId>) -> Membership {
        Membership { seated, transport: self.transport(), snapshots: self.agents.kept.snapshots.clone() }
    }

    async fn await_writing(&mut self) -> Result<()> {
        match self.writing.take() {
            Some(writing) => writing.await.map_err(failed)?,
            None => Ok(()),
        }
    }
}
