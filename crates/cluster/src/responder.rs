//! An agent's side of the protocol, with no socket and no clock. The agent sees each tick at most once.

use std::{
    collections::{BTreeMap, VecDeque},
    sync::Arc,
};

use peakflock_core::{Action, AgentId, Grid, Maps, Sense, Tick};
use peakflock_swarm::{Agent, Mission};
use serde_bytes::ByteBuf;

use crate::{
    inbox,
    protocol::{Answer, BURST, Call, Content, Mark, Part, Start},
};

/// The newest checkpoint may not have reached the disk, but the one before it has.
const CHECKPOINTS_KEPT: usize = 2;

#[derive(Clone)]
struct Life {
    incarnation: u32,
    agent: Agent,
}

/// The latest tick, kept so that a repeated call gets the same answer.
struct LatestTick {
    tick: Tick,
    broadcast: ByteBuf,
    inbox: BTreeMap<u16, ByteBuf>,
    action: Option<Action>,
}

impl LatestTick {
    fn act(&mut self, agent: &mut Agent) -> Action {
        *self.action.get_or_insert_with(|| {
            let unbroken = (0..=u16::MAX).map_while(|index| self.inbox.get(&index));
            let parts: Vec<_> = unbroken.map(|part| part.as_slice()).collect();
            agent.act(inbox::unpack(&parts.concat()))
        })
    }
}

pub(crate) struct Responder {
    id: AgentId,
    mission: Arc<Mission>,
    life: Life,
    latest: Option<LatestTick>,
    checkpoints: VecDeque<(Mark, Life)>,
}

impl Responder {
    /// Takes a slot. `None` if `start` counts on a memory that `earlier` does not have.
    pub(crate) fn start(
        earlier: Option<Self>,
        id: AgentId,
        mission: Arc<Mission>,
        start: Start,
    ) -> Option<Self> {
        let earlier = earlier.filter(|earlier| earlier.id == id);
        match start {
            Start::Continue => earlier,
            Start::Rewind(mark) => {
                let mut earlier = earlier?;
                earlier.checkpoints.retain(|(kept, _)| *kept == mark);
                Some(Self { life: earlier.checkpoints.front()?.1.clone(), latest: None, ..earlier })
            }
            Start::New { incarnation, snapshot } => {
                let restored = snapshot.and_then(|snapshot| {
                    Agent::restore(mission.clone(), id, &snapshot)
                        .inspect_err(|error| tracing::warn!("agent {id} starts afresh: {error}"))
                        .ok()
                });
                let agent = restored.unwrap_or_else(|| Agent::new(mission.clone(), id));
                let life = Life { incarnation, agent };
                Some(Self { id, mission, life, latest: None, checkpoints: VecDeque::new() })
            }
        }
    }

    pub(crate) fn id(&self) -> AgentId {
        self.id
    }

    pub(crate) fn swarm_size(&self) -> u32 {
        self.mission.agents
    }

    pub(crate) fn marks(&self) -> Vec<Mark> {
        self.checkpoints.iter().map(|(mark, _)| *mark).collect()
    }

    pub(crate) fn maps(&self, grid: &Grid) -> Maps {
        self.life.agent.maps(grid)
    }

    pub(crate) fn save(&mut self, mark: Mark, rewindable: bool) -> ByteBuf {
        if rewindable && !self.marks().contains(&mark) {
            self.checkpoints.truncate(CHECKPOINTS_KEPT - 1);
            self.checkpoints.push_front((mark, self.life.clone()));
        }
        self.life.agent.snapshot().into()
    }

    pub(crate) fn answer(&mut self, call: Call) -> Option<Answer> {
        let (stamp, tick, content) = match call {
            Call::Here => return None,
            Call::Sense { stamp, incarnation, sense } => {
                (stamp, sense.tick, self.sense(incarnation, &sense)?)
            }
            Call::Inbox { stamp, part } => (stamp, part.tick, self.hear(part)?),
        };
        Some(Answer { stamp, tick, content })
    }

    fn sense(&mut self, incarnation: u32, sense: &Sense) -> Option<Content> {
        if self.latest.as_ref().is_none_or(|latest| latest.tick < sense.tick) {
            // Too late to steer, but what arrived before any gap still belongs in the filter.
            if let Some(latest) = &mut self.latest {
                latest.act(&mut self.life.agent);
            }
            if incarnation != self.life.incarnation {
                self.life = Life { incarnation, agent: Agent::new(self.mission.clone(), self.id) };
            }
            let broadcast = self.life.agent.sense(sense).into();
            self.latest =
                Some(LatestTick { tick: sense.tick, broadcast, inbox: BTreeMap::new(), action: None });
        }
        let latest = self.latest.as_ref().filter(|latest| latest.tick == sense.tick)?;
        Some(Content::Broadcast(latest.broadcast.clone()))
    }

    fn hear(&mut self, part: Part) -> Option<Content> {
        let latest =
            self.latest.as_mut().filter(|latest| latest.tick == part.tick && part.index < part.count)?;
        latest.inbox.insert(part.index, part.bytes);
        if latest.inbox.len() >= part.count.into() {
            let is_news = latest.action.is_none();
            return (is_news || part.ends_burst)
                .then(|| Content::Action(latest.act(&mut self.life.agent).into()));
        }
        let lacking = (0..part.count).filter(|index| !latest.inbox.contains_key(index));
        part.ends_burst.then(|| Content::Lacking(lacking.take(BURST).collect()))
    }
}
