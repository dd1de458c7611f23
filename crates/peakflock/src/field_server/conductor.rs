//! The course of a run: gather the agents, tick until the end, and save along the way.

use std::time::Duration;

use anyhow::{Result, ensure};
use peakflock_core::{AgentId, Tick};
use peakflock_view::Wanted;
use peakflock_world::World;
use tokio::task::{JoinHandle, spawn_blocking};

use super::{Options, checkpoint::Checkpoint, hub::Hub, round::Question};
use crate::{protocol::Order, run::Logbook};

/// The first snapshots are taken this early, so that even a short run has some.
const FIRST_SAVE_TICK: Tick = 20;
const SHORTEST_SAVE_INTERVAL: Duration = Duration::from_secs(1);
const LONGEST_SAVE_INTERVAL: Duration = Duration::from_secs(60);
/// Between those limits, saving takes one part in this many of a run's time.
const SAVE_SHARE: u32 = 20;

/// When to start without waiting for more agents.
pub(super) struct Lobby {
    pub(super) expected: Vec<AgentId>,
    /// The pause in arrivals that ends the wait, once enough are there.
    pub(super) settle: Duration,
    /// The pause that ends it with too few.
    pub(super) wait: Duration,
}

pub(super) struct Conductor {
    pub(super) hub: Hub,
    pub(super) logbook: Logbook,
    world: World,
    lobby: Lobby,
    /// The length of a tick in real time; none in lockstep.
    period: Option<Duration>,
    next_save: Duration,
    /// Whether saves also go to the disk.
    is_durable: bool,
    writing: Option<JoinHandle<Result<()>>>,
}

impl Conductor {
    pub(super) fn new(hub: Hub, logbook: Logbook, world: World, lobby: Lobby, options: &Options) -> Self {
        let (period, next_save) = (options.real_time, Duration::ZERO);
        Self { hub, logbook, world, lobby, period, next_save, is_durable: false, writing: None }
    }

    /// Writes a checkpoint now, so that a restart never trips over the folder, and with every later save.
    pub(super) fn keep_checkpoints(&mut self) -> Result<()> {
        self.is_durable = true;
        self.checkpoint(self.lobby.expected.clone())?.write(self.logbook.results())
    }

    /// Runs to the end and writes the results.
    pub(super) async fn conduct(&mut self) -> Result<()> {
        self.gather().await;
        let mut begins = self.hub.now();
        while !self.world.is_over() {
            self.hub.seat(&mut self.world, false);
            if self.hub.roster.seated().next().is_none() {
                self.await_anyone().await?;
                continue;
            }
            begins = self.tick(begins).await?;
        }
        let wanted = self.logbook.final_maps(&self.world);
        let last = self.world.tick();
        self.draw(last, wanted, None).await;
        let mut maps: Vec<_> = self
            .hub
            .maps
            .drain(..)
            .filter(|(tick, ..)| *tick == last)
            .map(|(_, id, maps)| (id, maps))
            .collect();
        maps.sort_by_key(|(id, _)| *id);

        self.await_writing().await?;
        self.logbook.finish(&self.world, &maps, Some(serde_json::to_value(self.hub.transport())?))?;
        if self.is_durable {
            Checkpoint::remove(self.logbook.results())?;
        }
        Ok(())
    }

    async fn gather(&mut self) {
        let Lobby { expected, settle, wait } = &self.lobby;
        let count = |hub: &Hub| hub.roster.ready().count();
        loop {
            let present = count(&self.hub);
            let pause = if present < expected.len() { *wait } else { *settle };
            self.hub.attend(self.hub.now() + pause, |hub| count(hub) != present).await;
            if present > 0 && count(&self.hub) == present {
                break;
            }
        }
        self.hub.seat(&mut self.world, true);
        let present = self.hub.roster.seated().count();
        if present < expected.len() {
            let missing: Vec<_> =
                expected.iter().copied().filter(|&id| self.hub.roster.holder(id).is_none()).collect();
            let names: Vec<_> = missing.iter().map(|id| format!("agent {id}")).collect();
            tracing::warn!(
                "starting with {present} of {} agents; missing: {}",
                expected.len(),
                names.join(", ")
            );
            self.hub.transport.missing = missing;
        }
    }

    /// Ticks with nobody in them would use the run up in an instant.
    async fn await_anyone(&mut self) -> Result<()> {
        let (tick, wait) = (self.world.tick(), self.lobby.wait);
        tracing::warn!("no agent is left at tick {tick}; waiting {} s for one", wait.as_secs_f64());
        let is_anyone = |hub: &Hub| hub.roster.ready().next().is_some();
        self.hub.attend(self.hub.now() + wait, is_anyone).await;
        ensure!(is_anyone(&self.hub), "every agent had gone by tick {tick}");
        Ok(())
    }

    /// Runs one tick, and gives the time at which the next one begins.
    async fn tick(&mut self, begins: Duration) -> Result<Duration> {
        // After a stall the clock slips, rather than catching up with ticks that nobody could answer.
        let begins =
            self.period.map_or(begins, |period| begins.max(self.hub.now().saturating_sub(period / 4)));
        let [halfway, ends] = [2, 1].map(|share| self.period.map(|period| begins + period / share));

        let prompts = self.world.begin();
        let senses = prompts.iter().map(|prompt| (prompt.id, Question::Sense(*prompt)));
        let broadcasts = self.hub.ask(senses, halfway).await.broadcasts;
        let inboxes = prompts.iter().zip(self.world.transmit(broadcasts));
        let inboxes = inboxes.map(|(prompt, inbox)| (prompt.id, Question::inbox(inbox)));
        let actions = self.hub.ask(inboxes, ends).await.actions;
        let record = self.world.advance(actions);

        if let Some(wanted) = self.logbook.record(&self.world, &record)? {
            self.draw(record.tick, wanted, ends).await;
        }
        for (tick, id, maps) in self.hub.maps.drain(..) {
            self.logbook.add_maps(tick, id, &maps);
        }
        if self.world.tick() >= FIRST_SAVE_TICK && self.hub.now() >= self.next_save && !self.world.is_over() {
            self.save(ends).await?;
        }

        let next = ends.unwrap_or_else(|| self.hub.now() + self.logbook.pause());
        if next > self.hub.now() {
            self.hub.attend(next, |_| false).await;
        }
        if self.period.is_some() {
            self.hub.leave_out_the_silent();
        }
        Ok(next)
    }

    async fn draw(&mut self, tick: Tick, Wanted { grid, agents }: Wanted, until: Option<Duration>) {
        let orders = agents.into_iter().map(|id| (id, Question::Order(Order::Draw { tick, grid })));
        self.hub.ask(orders, until).await;
    }

    async fn save(&mut self, until: Option<Duration>) -> Result<()> {
        // Agents can go back two checkpoints, so only one may be on its way to the disk.
        if self.writing.as_ref().is_some_and(|writing| !writing.is_finished()) {
            return Ok(());
        }
        self.await_writing().await?;
        let started = self.hub.now();
        let order = Order::Save { mark: peakflock_net::unique_id(), rewindable: self.is_durable };
        let seated: Vec<_> = self.hub.roster.seated().collect();
        self.hub.ask(seated.iter().map(|&id| (id, Question::Order(order.clone()))), until).await;
        if self.is_durable {
            let (checkpoint, results) = (self.checkpoint(seated)?, self.logbook.results().clone());
            self.writing = Some(spawn_blocking(move || checkpoint.write(&results)));
        }
        let now = self.hub.now();
        self.next_save =
            now + (SAVE_SHARE * (now - started)).clamp(SHORTEST_SAVE_INTERVAL, LONGEST_SAVE_INTERVAL);
        Ok(())
    }

    fn checkpoint(&mut self, seated: Vec<AgentId>) -> Result<Checkpoint> {
        let progress = self.logbook.progress(&self.world)?;
        Ok(Checkpoint::new(progress, seated, self.hub.transport(), self.hub.snapshots.clone()))
    }

    async fn await_writing(&mut self) -> Result<()> {
        match self.writing.take() {
            Some(writing) => writing.await?,
            None => Ok(()),
        }
    }
}
