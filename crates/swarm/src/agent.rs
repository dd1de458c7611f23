//! One agent: the state machine that ties hearing, belief, navigation and steering together.

use std::sync::Arc;

use peakflock_core::{Action, AgentId, Counts, Grid, Maps, Mode, Region, Report, Sense, Tick, Vec2};
use peakflock_goal::Goal;
use peakflock_gp::Sample;

use crate::{
    BadSnapshot, Mission, Situation, Strategy, Target,
    knowledge::Knowledge,
    navigation::built_in,
    navigator::Navigator,
    peers::{MAX_PEERS, Peer, Peers},
    relay::{Broadcast, Entry, LISTENER, MAX_ORIGINS, MAX_VALUE, PackedPoint, Receipt, Relay},
    sensor::{Sensor, second_look},
    snapshot::Snapshot,
    terrain::Terrain,
};

/// A broadcast from a clock that is at most this many ticks ahead waits for its tick.
const EARLY_TICKS: Tick = 4;
/// Rounded positions can put a neighbour a hair beyond the range, but not this far.
const CLEARLY_FARTHER: f64 = 1.01;
/// In a crowd, only this many of the nearest are heeded. That leaves a quarter of the relay's tracks for news from afar.
const HEEDED: usize = 3 * MAX_ORIGINS / 4;

#[derive(Clone, Debug)]
pub struct Agent {
    mission: Arc<Mission>,
    /// The mission as it was given. Its region is the one that is mapped, wherever the agent may go.
    given: Arc<Mission>,
    id: AgentId,
    is_standing_by: bool,
    tick: Option<Tick>,
    sensor: Sensor,
    pub(crate) relay: Relay,
    peers: Peers,
    early: Vec<Broadcast>,
    /// This tick's new readings, on their way to the estimator.
    news: Vec<Sample>,
    pub(crate) knowledge: Knowledge,
    navigator: Navigator,
    strategy: Box<dyn Strategy>,
    target: Option<Vec2>,
    counts: Counts,
    /// Working space, one number for each cell of the map.
    scores: Vec<f64>,
}

impl Agent {
    pub fn new(mission: Arc<Mission>, id: AgentId) -> Self {
        let knowledge = Knowledge::new(&mission);
        let grid = knowledge.terrain.grid;
        Self {
            given: mission.clone(),
            id,
            is_standing_by: false,
            tick: None,
            sensor: Sensor::new(mission.noise_sd),
            relay: Relay::new(id, 0),
            peers: Peers::default(),
            early: Vec::new(),
            news: Vec::new(),
            navigator: Navigator::new(&mission, &knowledge.terrain),
            knowledge,
            strategy: built_in(mission.strategy),
            target: None,
            counts: Counts::default(),
            scores: vec![0.0; grid.point_count()],
            mission,
        }
    }

    pub fn id(&self) -> AgentId {
        self.id
    }

    pub fn mission(&self) -> &Arc<Mission> {
        &self.mission
    }

    /// Replaces the mission's built-in strategy.
    pub fn with_strategy(self, strategy: Box<dyn Strategy>) -> Self {
        Self { strategy, ..self }
    }

    /// Replaces the mission's built-in goal, before the first tick.
    pub fn with_goal(mut self, goal: Arc<dyn Goal>) -> Self {
        self.knowledge.goal = goal;
        self
    }

    /// Replaces the home of the mission's craft, and the tick by which to be there.
    pub fn come_home(&mut self, home: Vec2, deadline: Tick) {
        self.navigator.come_home(home, deadline);
    }

    /// Goes only where `region` is free from now on. It has the mission's bounds.
    pub fn keep_within(&mut self, region: Region) {
        let terrain = Terrain::new(&region, self.knowledge.terrain.grid);
        Arc::make_mut(&mut self.mission).region = region;
        self.navigator = Navigator::new(&self.mission, &terrain);
    }

    /// While its commands are not followed, an agent claims no target. How it was moved meanwhile was no current.
    pub fn stand_by(&mut self, is_standing_by: bool) {
        if std::mem::replace(&mut self.is_standing_by, is_standing_by) && !is_standing_by {
            self.navigator.forget_drift();
        }
    }

    /// Begins a tick, and returns the broadcast for it. Ticks may skip; one that goes back counts as a repeat
    /// of the latest.
    pub fn sense(&mut self, sense: &Sense) -> Vec<u8> {
        self.sense_at(sense, sense.pose.position)
    }

    /// The same, for a reading that was taken at `place` and not where the agent now is.
    pub fn sense_at(&mut self, sense: &Sense, place: Vec2) -> Vec<u8> {
        let tick = *self.tick.insert(sense.tick.max(self.now()));
        self.navigator.observe(tick, sense.pose);
        self.relay.advance(tick);
        let bounds = self.mission.region.bounds;
        let mut broadcast =
            Broadcast::new(self.id, tick, self.navigator.pose, &bounds, self.mission.max_speed);
        broadcast.place = Some(PackedPoint::new(&bounds, place)).filter(|&place| place != broadcast.position);
        broadcast.target = self
            .target
            .filter(|_| self.knowledge.believes(self.id) && !self.is_standing_by)
            .map(|target| PackedPoint::new(&bounds, target));
        let value = sense.value.filter(|value| value.abs() <= MAX_VALUE && bounds.contains(place));
        let Knowledge { goal, estimator, .. } = &self.knowledge;
        broadcast.reading = value.map(|value| self.sensor.read(tick, goal.sign() * value, estimator.span()));
        self.take(&broadcast.own_entry(), 0);
        if self.mission.relays() && self.relay.has_turn() {
            self.relay.fill(&mut broadcast, self.mission.budget_bytes)
        } else {
            broadcast.encode()
        }
    }

    /// Ends the tick, given the broadcasts that were heard, in any order.
    pub fn act<'a>(&mut self, inbox: impl IntoIterator<Item = &'a [u8]>) -> Action {
        self.listen(inbox);
        self.learn();

        let tick = self.now();
        let can_sense = self.knowledge.believes(self.id);
        self.counts.distrusted += u64::from(!can_sense);
        let is_stalled = self.navigator.prepare(&self.mission, tick);
        let confidence = self.knowledge.confidence(tick);
        let mission = &*self.mission;
        let knowledge = &self.knowledge;
        let position = self.navigator.pose.position;
        let belief = knowledge.estimator.belief();
        let situation = Situation {
            mission,
            id: self.id,
            tick,
            position,
            belief: &belief,
            knowledge,
            terrain: &self.navigator.waters.terrain,
            routes: &self.navigator.routes,
            peers: &self.peers,
            relay: &self.relay,
            can_sense,
            is_stalled,
            scores: self.scores.as_mut_slice().into(),
        };
        let mut planned = self.strategy.target(&situation);
        let is_number = planned.position.iter().all(|coordinate| coordinate.is_finite());
        planned.position = if is_number { mission.region.bounds.clamp(planned.position) } else { position };
        self.target = Some(self.navigator.allowed(planned).position);
        let second_look = second_look(knowledge.estimator.verdicts(self.id), tick);
        let chosen =
            self.navigator.allowed(second_look.map_or(planned, |spot| Target::new(spot, Mode::Inspect)));
        let command = self.navigator.command(mission, self.id, tick, chosen, &self.peers);
        let Target { position: target, mode, .. } = chosen;

        let sites = knowledge.estimator.sites();
        let widths = sites.below.iter().zip(&sites.above).map(|(below, above)| (below + above).to_bits());
        let max_variance = (0.5 * f64::from_bits(widths.max().unwrap_or(0))).powi(2);
        let counts = self.counts;
        Action {
            command,
            report: Report { estimate: knowledge.estimate(), confidence, max_variance, mode, target, counts },
        }
    }

    /// A tick with no pose, reading or move of its own. It gives the readings that were new.
    pub(crate) fn overhear<'a>(
        &mut self,
        tick: Tick,
        inbox: impl IntoIterator<Item = &'a [u8]>,
    ) -> Vec<Sample> {
        let tick = *self.tick.insert(tick.max(self.now()));
        self.relay.advance(tick);
        self.listen(inbox);
        let news = self.news.clone();
        self.learn();
        news
    }

    pub(crate) fn now(&self) -> Tick {
        self.tick.unwrap_or(0)
    }

    fn learn(&mut self) {
        self.knowledge.observe(self.now(), &self.news);
        self.news.clear();
    }

    fn listen<'a>(&mut self, inbox: impl IntoIterator<Item = &'a [u8]>) {
        let now = self.now();
        let mut heard = std::mem::take(&mut self.early);
        for bytes in inbox {
            match Broadcast::decode(bytes)
                .filter(|broadcast| broadcast.tick <= now.saturating_add(EARLY_TICKS))
            {
                Some(broadcast) => heard.push(broadcast),
                None => self.counts.malformed += 1,
            }
        }
        heard.sort_by_key(|broadcast| (broadcast.tick, broadcast.origin));
        self.early = heard.split_off(heard.partition_point(|broadcast| broadcast.tick <= now));
        self.early.truncate(MAX_PEERS);
        heard.retain(|broadcast| broadcast.origin != self.id);

        self.relay.count_neighbours(heard.iter().map(|broadcast| broadcast.origin));

        let max_speed = self.mission.max_speed;
        let bounds = self.mission.region.bounds;
        let position = self.navigator.pose.position;
        let distance = |broadcast: &Broadcast| (broadcast.position.point(&bounds) - position).norm();
        let of_agents = || heard.iter().filter(|broadcast| broadcast.origin != LISTENER);
        let earshot = earshot(of_agents().map(distance).collect());
        for broadcast in of_agents().filter(|broadcast| distance(broadcast) <= earshot) {
            let pose = broadcast.pose(&bounds, max_speed);
            let target = broadcast.target.map(|target| target.point(&bounds));
            if broadcast.tick == now {
                self.learn_range(distance(broadcast));
            }
            self.peers.hear(broadcast.origin, Peer { tick: broadcast.tick, pose, target });
            self.take(&broadcast.own_entry(), now - broadcast.tick);
        }
        self.peers.settle(now, position, self.mission.sure_range().min(earshot - 2.0 * max_speed));
        for broadcast in &heard {
            broadcast.relayed.iter().for_each(|entry| self.take(entry, now - broadcast.tick));
        }
        for broadcast in &heard {
            broadcast
                .wants
                .iter()
                .for_each(|wants| self.relay.note(broadcast.origin, wants, now - broadcast.tick));
        }
    }

    /// A real radio may reach farther than was said, and the team can then spread out as far.
    fn learn_range(&mut self, heard_from: f64) {
        if heard_from > CLEARLY_FARTHER * self.mission.range {
            Arc::make_mut(&mut self.mission).range = heard_from;
        }
    }

    /// Queues one reading for the estimator, unless it has had it before.
    fn take(&mut self, entry: &Entry, delay: Tick) {
        let position = entry.position.point(&self.mission.region.bounds);
        let estimator = &self.knowledge.estimator;
        let worth = || {
            entry
                .reading
                .map_or(0.0, |reading| estimator.surprise(position, reading.value).information() as f32)
        };
        let ceiling = estimator.span().map_or(f64::MAX, |[low, high]| 2.0 * high - low);
        let receipt = self.relay.receive(entry, delay, ceiling, worth);
        let Some(reading) = entry.reading else { return };
        match receipt {
            Receipt::New => {
                self.counts.used += 1;
                self.news.push(reading.sample(
                    entry.origin,
                    self.now() - delay - Tick::from(entry.age),
                    position,
                ));
            }
            Receipt::Repeated => self.counts.repeated += 1,
            Receipt::Expired | Receipt::NoRoom => self.counts.expired += 1,
        }
    }

    /// The posterior of the noise-free field, with what the goal finds in it.
    pub fn maps(&self, grid: &Grid) -> Maps {
        self.knowledge.maps(&self.given, grid)
    }

    pub fn snapshot(&self) -> Vec<u8> {
        Snapshot::write(self.tick, self.counts, self.knowledge.estimator.samples())
    }

    /// An agent that knows what the snapshot's did. It refuses readings up to the snapshot's tick, which it
    /// can no longer tell from those it has used.
    pub fn restore(mission: Arc<Mission>, id: AgentId, snapshot: &[u8]) -> Result<Self, BadSnapshot> {
        let snapshot = Snapshot::read(snapshot)?;
        let mut agent = Self::new(mission, id);
        if let Some(tick) = snapshot.tick {
            (agent.tick, agent.counts) = (Some(tick), snapshot.counts);
            agent.relay = Relay::new(id, tick.saturating_add(1));
            agent.news = snapshot.samples();
            agent.learn();
        }
        Ok(agent)
    }

    /// Checks what must hold at every tick, whatever the network has done.
    pub fn audit(&self) -> Result<(), String> {
        if !self.knowledge.estimator.is_sound() {
            return Err("the covariance is not finite, symmetric and positive".to_owned());
        }
        if self.peers.all().len().max(self.early.len()) > MAX_PEERS {
            return Err("a queue has outgrown its bound".to_owned());
        }
        self.relay.audit()
    }
}

/// How far off the last broadcast that is heeded came from, given how far off each did.
fn earshot(mut distances: Vec<f64>) -> f64 {
    if distances.len() <= HEEDED {
        return f64::INFINITY;
    }
    *distances.select_nth_unstable_by(HEEDED - 1, f64::total_cmp).1
}
