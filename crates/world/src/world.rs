//! The state machine of one run. A tick is [`World::begin`], [`World::transmit`] and [`World::advance`].

use std::sync::Arc;

use peakflock_core::{
    Action, AgentId, Command, Craft, Grid, MapRequest, Maps, Pose, Report, Sense, Tick, Vec2,
};
use serde::{Deserialize, Serialize};

use crate::{
    Accuracy, RadioCounts, Record, Score, Setup, Tally, Trace,
    faults::Fault,
    field::Truth,
    neighbours::Neighbours,
    physics, placement,
    radio::{Air, InFlight},
    score::MEDOID_CANDIDATES,
    sensor::Sensors,
};

/// Every agent's id is under this.
pub const MAX_AGENTS: u32 = 10_000;

const SCORING_SIDE: usize = 101;

/// What opens one agent's tick.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Prompt {
    pub id: AgentId,
    /// When this differs from the agent's own, the scenario has restarted it, and it must forget what it knew.
    pub incarnation: u32,
    pub sense: Sense,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Vehicle {
    id: AgentId,
    incarnation: u32,
    pose: Pose,
    last_reading: Option<f64>,
    /// What its sensing element has settled to.
    #[serde(default)]
    element: Option<f64>,
    /// The way that a craft points, once it has moved.
    #[serde(default)]
    heading: Option<Vec2>,
    has_run: bool,
    is_crashed: bool,
}

/// A world between two ticks, from which it can resume.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct State {
    tick: Tick,
    /// By id.
    vehicles: Vec<Vehicle>,
    in_flight: InFlight,
    tally: Tally,
}

impl State {
    /// Whether a run of `setup` could have stored this. [`World::resume`] relies on it.
    pub fn fits(&self, setup: &Setup) -> bool {
        let is_sound = |Vehicle { id, pose, .. }: &Vehicle| {
            *id < MAX_AGENTS
                && setup.region.bounds.contains(pose.position)
                && pose.velocity.norm() <= 2.0 * setup.max_speed
        };
        self.tick < setup.ticks
            && self.vehicles.is_sorted_by(|a, b| a.id < b.id)
            && self.vehicles.iter().all(is_sound)
    }
}

pub struct World {
    setup: Arc<Setup>,
    state: State,
    truth: Truth,
    start_points: Vec<Vec2>,
    prompts: Vec<Prompt>,
    radio_before: RadioCounts,
}

impl World {
    /// A world before its first tick, with no agent admitted.
    pub fn new(setup: Arc<Setup>) -> Self {
        Self::resume(setup, State::default())
    }

    pub fn resume(setup: Arc<Setup>, state: State) -> Self {
        let mut truth = Truth::new(&setup.field, setup.seed, &setup.region, setup.pace, setup.ticks);
        truth.advance_to(state.tick.min(setup.ticks).saturating_sub(1), &setup.region);
        Self {
            setup,
            truth,
            start_points: Vec::new(),
            prompts: Vec::new(),
            radio_before: state.tally.radio,
            state,
        }
    }

    pub fn setup(&self) -> &Setup {
        &self.setup
    }

    pub fn state(&self) -> &State {
        &self.state
    }

    pub fn tally(&self) -> &Tally {
        &self.state.tally
    }

    /// The tick that is open, or that `begin` opens next.
    pub fn tick(&self) -> Tick {
        self.state.tick
    }

    pub fn is_over(&self) -> bool {
        self.state.tick >= self.setup.ticks
    }

    pub fn admitted(&self) -> impl Iterator<Item = AgentId> {
        self.state.vehicles.iter().map(|vehicle| vehicle.id)
    }

    /// Gives a slot to a newcomer between two ticks, and returns its incarnation.
    ///
    /// The vehicle of a new slot appears near the start. A slot that has run keeps its vehicle where it stands.
    pub fn admit(&mut self, id: AgentId) -> Option<u32> {
        if id >= MAX_AGENTS {
            return None;
        }
        let vehicles = &mut self.state.vehicles;
        let at = vehicles.binary_search_by_key(&id, |vehicle| vehicle.id).unwrap_or_else(|at| {
            if self.start_points.len() <= id as usize {
                let count = (2 * id).max(self.setup.agents).max(1) as usize;
                self.start_points = placement::berths(&self.setup, self.setup.start, count);
            }
            let pose = Pose::at_rest(self.start_points[id as usize]);
            let vehicle = Vehicle {
                id,
                incarnation: 0,
                pose,
                last_reading: None,
                element: None,
                heading: None,
                has_run: false,
                is_crashed: false,
            };
            vehicles.insert(at, vehicle);
            at
        });
        let vehicle = &mut vehicles[at];
        if std::mem::take(&mut vehicle.has_run) {
            vehicle.incarnation += 1;
            self.state.tally.restarts += 1;
        }
        Some(vehicle.incarnation)
    }

    /// Opens a tick, and gives each running agent its pose and reading, in order of id.
    pub fn begin(&mut self) -> Vec<Prompt> {
        let setup = &*self.setup;
        let State { tick, vehicles, tally, .. } = &mut self.state;
        let tick = *tick;
        self.truth.advance_to(tick, &setup.region);
        let field = self.truth.sampler(tick);
        let mut sensors =
            Sensors { setup, tick, field_range: self.truth.extremes.range(), counts: &mut tally.sensors };
        self.radio_before = tally.radio;
        self.prompts.clear();
        for vehicle in vehicles {
            let is_crashed = setup.faults.crash.iter().any(|crash| crash.strikes(vehicle.id, tick));
            match (std::mem::replace(&mut vehicle.is_crashed, is_crashed), is_crashed) {
                (false, true) => tally.crashes += 1,
                (true, false) => {
                    tally.restarts += 1;
                    vehicle.incarnation += 1;
                }
                _ => {}
            }
            if !is_crashed {
                let Vehicle { id, incarnation, pose, last_reading, .. } = *vehicle;
                let value = setup
                    .has_power(tick)
                    .then(|| sensors.read(id, field(pose.position), &mut vehicle.element, last_reading))
                    .flatten();
                (vehicle.last_reading, vehicle.has_run) = (value, true);
                self.prompts.push(Prompt { id, incarnation, sense: Sense { tick, pose, value } });
            }
        }
        self.prompts.clone()
    }

    /// Takes the broadcasts, in any order, and returns one inbox for each prompt.
    pub fn transmit(
        &mut self,
        broadcasts: impl IntoIterator<Item = (AgentId, Vec<u8>)>,
    ) -> Vec<Vec<Arc<[u8]>>> {
        let setup = &self.setup;
        let prompts = &self.prompts;
        let State { tick, in_flight, tally, .. } = &mut self.state;
        let mut air = Air::new(setup.seed, setup.radio, &setup.faults, *tick, in_flight, &mut tally.radio);
        let sent: Vec<_> =
            by_prompt(prompts, broadcasts).into_iter().map(|bytes| air.accept(bytes?)).collect();
        let positions = prompts.iter().map(|prompt| prompt.sense.pose.position);
        let neighbours = Neighbours::new(positions, setup.region.bounds.min, setup.range);
        let mut inboxes = vec![Vec::new(); prompts.len()];
        let mut closest = f64::INFINITY;
        for (to, (receiver, inbox)) in prompts.iter().zip(&mut inboxes).enumerate() {
            for (from, squared) in
                neighbours.around(receiver.sense.pose.position).filter(|&(from, _)| from != to)
            {
                closest = closest.min(squared);
                if let Some(bytes) = &sent[from] {
                    air.carry(prompts[from].id, receiver.id, bytes, inbox);
                }
            }
        }
        air.land(|id, bytes| prompt_of(prompts, id).map(|at| inboxes[at].push(bytes)).is_some());
        if closest.is_finite() {
            tally.closest_approach = Some(tally.closest_approach.unwrap_or(f64::MAX).min(closest.sqrt()));
        }
        inboxes
    }

    /// Takes the actions, in any order, moves the vehicles and closes the tick. One without an action brakes.
    pub fn advance(&mut self, actions: impl IntoIterator<Item = (AgentId, Action)>) -> Record {
        let setup = &self.setup;
        let State { tick, vehicles, tally, .. } = &mut self.state;
        let actions = by_prompt(&self.prompts, actions.into_iter().filter(|(_, action)| is_sound(action)));
        let mut answers = self.prompts.drain(..).zip(actions).peekable();
        let mut agents = Vec::with_capacity(vehicles.len());
        let mut reports = Vec::with_capacity(vehicles.len());
        for Vehicle { id, pose, heading, .. } in vehicles.iter_mut() {
            let (prompt, action) = answers.next_if(|(prompt, _)| prompt.id == *id).unzip();
            let action = action.flatten();
            if prompt.is_some() && action.is_none() {
                tally.unanswered += 1;
                tally.silent_agents.insert(*id);
            }
            let reading = prompt.and_then(|prompt| prompt.sense.value);
            let report = action.map(|action| action.report);
            agents.push(Trace { id: *id, pose: *pose, reading, report });
            reports.extend(report.map(|report| (*id, report)));
            let command = action.map_or_else(|| Command::brake(pose.velocity), |action| action.command);
            let (moved, touched) = match &setup.craft {
                None => physics::drive(*pose, &command, setup.max_speed, &setup.region),
                Some(craft) if setup.has_power(*tick) => {
                    physics::sail(*pose, heading, &command, craft, setup)
                }
                Some(_) => (Pose::at_rest(pose.position), false),
            };
            *pose = moved;
            tally.wall_contacts += u64::from(touched);
        }
        let is_due = |craft: &Craft| *tick + 1 == craft.deadline(setup.ticks);
        if let Some(home) = setup.craft.filter(is_due).and_then(|craft| craft.home) {
            tally.stranded = placement::stranded(
                setup,
                home,
                vehicles.iter().map(|vehicle| vehicle.pose.position).collect(),
            );
        }
        let candidates = if *tick + 1 == setup.ticks { usize::MAX } else { MEDOID_CANDIDATES };
        let record = Record {
            tick: *tick,
            agents,
            score: Score::new(&reports, &self.truth, setup, candidates),
            offered: tally.radio.offered - self.radio_before.offered,
            dropped: tally.radio.dropped() - self.radio_before.dropped(),
        };
        tally.answering = reports.iter().map(|(id, report)| (*id, report.counts)).collect();
        tally.add(&record);
        *tick += 1;
        record
    }

    /// The true maximum less the true minimum, in the latest tick.
    pub fn field_range(&self) -> f64 {
        self.truth.extremes.range()
    }

    /// The truth in the latest tick, and NaN where agents may not be.
    pub fn true_map(&self, grid: &Grid) -> Vec<f64> {
        self.truth.map(&self.setup.region, grid)
    }

    /// The truth at one point in the latest tick, and NaN if agents may not be there.
    pub fn true_value(&self, point: Vec2) -> f64 {
        if self.setup.region.is_free(point) { self.truth.value(point) } else { f64::NAN }
    }

    /// The grid that [`World::accuracy`] takes maps on.
    pub fn scoring_grid(&self) -> Grid {
        Grid::about(self.setup.region.bounds, SCORING_SIDE)
    }

    /// The final maps to pass to [`World::accuracy`], best first.
    pub fn scored_maps(&self) -> MapRequest {
        MapRequest { grid: self.scoring_grid(), agents: self.tally().scored_agents() }
    }

    pub fn accuracy<'a>(&self, maps: impl IntoIterator<Item = &'a Maps>) -> Option<Accuracy> {
        let grid = self.scoring_grid();
        Accuracy::new(&grid, &self.true_map(&grid), maps.into_iter())
    }
}

fn prompt_of(prompts: &[Prompt], id: AgentId) -> Option<usize> {
    prompts.binary_search_by_key(&id, |prompt| prompt.id).ok()
}

/// Answers in the order of the prompts, so that their order of arrival leaves no trace.
fn by_prompt<T>(prompts: &[Prompt], answers: impl IntoIterator<Item = (AgentId, T)>) -> Vec<Option<T>> {
    let mut sorted: Vec<_> = prompts.iter().map(|_| None).collect();
    for (id, answer) in answers {
        if let Some(at) = prompt_of(prompts, id) {
            sorted[at] = Some(answer);
        }
    }
    sorted
}

fn is_sound(Action { command, report }: &Action) -> bool {
    let Report { estimate, confidence, max_variance, target, .. } = *report;
    let numbers = [estimate.x, estimate.y, estimate.value, max_variance, target.x, target.y];
    (0.0..=1.0).contains(&confidence)
        && command.accelerations.iter().flatten().chain(&numbers).all(|number| number.is_finite())
}
