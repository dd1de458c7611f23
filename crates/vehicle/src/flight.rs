//! The event loop that joins a vehicle's decisions to a link, a socket and a store.

#![expect(clippy::disallowed_methods, reason = "it reads the clock for the parts that may not")]

use std::time::{Duration, Instant};

use peakflock_core::{Result, Tick, Vec2};
use peakflock_net::Mesh;
use peakflock_swarm::Agent;

use crate::{Effect, Link, LinkCounts, News, Onboard, Order, Progress, Reason};

/// Keeps what must outlive the process. Only [`Store::close`] may wait, since an order could be due at any moment.
pub trait Store {
    /// A reading that was taken `age` seconds ago.
    fn reading(&mut self, tick: Tick, age: f64, position: Vec2, value: f64);
    fn state(&mut self, progress: Progress, agent: &Agent);
    /// Sets aside what it holds, which is of an earlier mission.
    fn begin_anew(&mut self);
    /// Waits until all is stored, and tells of anything that could not be.
    fn close(&mut self) -> Result<()>;
}

pub struct Flight<L, S> {
    pub onboard: Onboard,
    pub store: S,
    link: L,
    started: Instant,
}

impl<L: Link, S: Store> Flight<L, S> {
    pub fn new(onboard: Onboard, link: L, store: S) -> Self {
        Self { onboard, store, link, started: Instant::now() }
    }

    /// Flies until the mission's last tick. Whatever the outcome, the caller then calls [`Flight::halt`].
    pub async fn fly(&mut self, mesh: &mut Mesh) -> Result<()> {
        while self.onboard.step(self.now())? {
            self.carry_out(Some(mesh))?;
            let wake = self.started + Duration::from_secs_f64(self.onboard.deadline(self.now()).max(0.0));
            tokio::select! {
                () = tokio::time::sleep_until(wake.into()) => {}
                news = self.link.recv() => {
                    let (came, news) = news?;
                    let steers = L::STEERS_AT_EACH_FIX && matches!(news, News::Fix(_));
                    self.onboard.take(came.saturating_duration_since(self.started).as_secs_f64(), news)?;
                    if steers {
                        self.onboard.steer(self.now());
                    }
                }
                (sender, bytes) = mesh.recv_from() => {
                    if self.onboard.hear(self.now(), &bytes) {
                        mesh.answer(sender);
                    }
                }
            }
            // An order must not wait for a tick's planning.
            self.carry_out(Some(mesh))?;
        }
        Ok(())
    }

    /// Stops the vehicle, closes the link, and stores the state.
    pub fn halt(&mut self) -> Result<()> {
        self.onboard.effects.retain(|effect| !matches!(effect, Effect::Order(_)));
        self.onboard.effects.extend([Effect::Order(Order::Stop(Reason::Ending)), Effect::Save]);
        // A link that has failed cannot be told, and closing it says the same.
        let _ = self.carry_out(None);
        self.link.close();
        self.store.close()
    }

    pub fn link_counts(&self) -> LinkCounts {
        self.link.counts()
    }

    fn now(&self) -> f64 {
        self.started.elapsed().as_secs_f64()
    }

    /// A link that fails does not keep the rest from being stored.
    fn carry_out(&mut self, mut mesh: Option<&mut Mesh>) -> Result<()> {
        let mut sent = Ok(());
        for effect in std::mem::take(&mut self.onboard.effects) {
            match effect {
                Effect::Order(order) => {
                    self.onboard.report.iter().for_each(|report| self.link.inform(report));
                    sent = sent.and_then(|()| self.link.send(order));
                }
                Effect::Datagram(bytes) => mesh.iter_mut().for_each(|mesh| mesh.broadcast(&bytes)),
                Effect::Reading { tick, age, position, value } => {
                    self.store.reading(tick, age, position, value)
                }
                Effect::Save => self.store.state(self.onboard.progress(self.now()), &self.onboard.agent),
                Effect::BeginAnew => self.store.begin_anew(),
            }
        }
        sent
    }
}
