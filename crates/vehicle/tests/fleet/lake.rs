//! A seeded lake, on which each boat's real decisions run against simulated time, water and radio.

use std::sync::Arc;

use peakflock_core::{
    Shore, Vec2, Zone,
    random::{Stream, stream},
};
use peakflock_sim::{Plan, Scenario, Site, SiteFiles, VehicleTable};
use peakflock_swarm::{Agent, Overheard};
use peakflock_vehicle::{Briefing, Effect, Event, News, Onboard, Progress, Station, Terms};
use peakflock_world::World;
use rand::RngExt;

use crate::boat::{Boat, NOISE_SD, STEP_SECONDS};

const CURRENT: f64 = 0.4;
const LOSS: f64 = 0.1;
/// Five fixes a second.
const STEPS_PER_FIX: u64 = 2;
const JETTY: [f64; 2] = [62.0, 48.0];

/// A vehicle's process, and when it started.
pub(crate) struct Process {
    pub(crate) onboard: Onboard,
    started: f64,
    pub(crate) saved: Option<(Progress, Vec<u8>)>,
    pub(crate) began_anew: bool,
    pub(crate) is_over: bool,
}

/// A base whose radio reaches only the first boat.
pub(crate) struct Base {
    pub(crate) station: Station,
    pub(crate) log: Vec<Overheard>,
    pub(crate) is_over: bool,
}

pub(crate) struct Lake {
    pub(crate) base: Option<Base>,
    pub(crate) plan: Plan,
    pub(crate) world: World,
    pub(crate) boats: Vec<(Boat, Option<Process>)>,
    /// The least true distance between two boats, and to the shore, which is negative once a boat has crossed it.
    pub(crate) closest: f64,
    pub(crate) clearance: f64,
    shore: Shore,
    current: Vec2,
    steps: u64,
    random: Stream,
}

impl Lake {
    /// 300 m across, with a headland and an island, for four boats and 900 s.
    pub(crate) fn new(seed: u64, vehicle: VehicleTable) -> Self {
        let mut scenario =
            Scenario { seed, duration: Some(900.0), vehicle, is_flown: true, ..Scenario::default() };
        scenario.sensor.noise_sd = Some(NOISE_SD);
        scenario.swarm.agents = 4;
        scenario.swarm.start = Some(JETTY);
        let outline =
            [[0, 90], [90, 0], [260, 10], [300, 120], [215, 150], [290, 200], [240, 300], [50, 290]];
        let outline = outline.map(|corner| Vec2::from(corner.map(f64::from))).to_vec();
        let island = Zone::Circle { centre: Vec2::new(110.0, 170.0), radius: 18.0 };
        let files = SiteFiles {
            fence: vec![Zone::Polygon(vec![outline])],
            no_go: vec![island],
            ..SiteFiles::default()
        };
        let plan = scenario.plan(&Site::new(&scenario, files).unwrap(), None).unwrap();
        let mut random = stream(seed, "lake", &[]);
        let bearing = random.random_range(0.0..std::f64::consts::TAU);
        Self {
            base: None,
            world: World::new(plan.setup.clone()),
            boats: Vec::new(),
            closest: f64::INFINITY,
            clearance: f64::INFINITY,
            shore: plan.setup.region.shore(),
            current: CURRENT * Vec2::new(bearing.cos(), bearing.sin()),
            steps: 0,
            random,
            plan,
        }
    }

    pub(crate) fn now(&self) -> f64 {
        self.steps as f64 * STEP_SECONDS
    }

    /// Puts the next boat in the water where it is clear along the jetty, and starts it from any stored state.
    pub(crate) fn launch(&mut self, stored: Option<(Progress, Vec<u8>)>) {
        let spacing = self.plan.setup.spacing;
        let mut berths = (0..8).map(|berth| Vec2::from(JETTY) + f64::from(berth) * spacing * Vec2::x());
        let berth =
            berths.find(|berth| self.boats.iter().all(|(boat, _)| (boat.position - berth).norm() > spacing));
        let id = self.boats.len();
        self.boats.push((Boat::new(berth.unwrap(), stream(self.random.random(), "boat", &[])), None));
        self.start(id, stored);
    }

    pub(crate) fn start(&mut self, id: usize, stored: Option<(Progress, Vec<u8>)>) {
        let mission = Arc::clone(&self.plan.mission);
        let terms = self.terms();
        let agent = match &stored {
            Some((_, snapshot)) => Agent::restore(mission, id as u32, snapshot).unwrap(),
            None => Agent::new(mission, id as u32),
        };
        let briefing = Briefing { terms, stale_seconds: 2.0, returns_to_launch: false };
        let onboard =
            Onboard::new(agent, briefing, stored.map(|(progress, _)| progress), self.random.random());
        self.boats[id].1 =
            Some(Process { onboard, started: self.now(), saved: None, began_anew: false, is_over: false });
    }

    fn terms(&self) -> Terms {
        Terms { region: self.plan.mission.region.bounds, tick_seconds: 1.0, ticks: 900, seeks_minimum: false }
    }

    pub(crate) fn start_base(&mut self) {
        let station = Station::new(self.plan.mission.clone(), self.terms());
        self.base = Some(Base { station, log: Vec::new(), is_over: false });
    }

    /// Gives a boat news that its link would.
    pub(crate) fn tell(&mut self, id: usize, news: News) {
        let now = self.now();
        let process = self.boats[id].1.as_mut().unwrap();
        process.onboard.take(now - process.started, news).unwrap();
    }

    pub(crate) fn process(&self, id: usize) -> &Process {
        self.boats[id].1.as_ref().unwrap()
    }

    /// Ends a boat's process without warning, and gives what it had stored.
    pub(crate) fn kill(&mut self, id: usize) -> Option<(Progress, Vec<u8>)> {
        self.boats[id].1.take()?.saved
    }

    /// Ends the current, which would carry boats that have stopped ashore.
    pub(crate) fn hold_still(&mut self) {
        self.current = Vec2::zeros();
    }

    pub(crate) fn wait(&mut self, seconds: f64) {
        (0..(seconds / STEP_SECONDS) as u64).for_each(|_| self.step());
    }

    pub(crate) fn finish(&mut self) {
        while self.boats.iter().flat_map(|(_, process)| process).any(|process| !process.is_over) {
            self.step();
        }
    }

    fn step(&mut self) {
        self.steps += 1;
        let now = self.now();
        let mut air = Vec::new();
        let mut ashore = Vec::new();
        // A boat whose mission is over has been lifted out.
        for (boat, process) in
            self.boats.iter_mut().filter(|(_, process)| !process.as_ref().is_some_and(|one| one.is_over))
        {
            boat.sail(self.current, |point| self.world.true_value(point));
            let Some(process) = process else { continue };
            let own_time = now - process.started;
            if self.steps.is_multiple_of(STEPS_PER_FIX) {
                process.onboard.take(own_time, News::Fix(boat.fix(now))).unwrap();
            }
            process.is_over = !process.onboard.step(own_time).unwrap();
            for effect in std::mem::take(&mut process.onboard.effects) {
                match effect {
                    Effect::Order(order) => boat.obey(order),
                    Effect::Datagram(bytes) => {
                        ashore.extend((process.onboard.agent.id() == 0).then(|| bytes.clone()));
                        air.push(bytes);
                    }
                    Effect::Save => {
                        process.saved =
                            Some((process.onboard.progress(own_time), process.onboard.agent.snapshot()))
                    }
                    Effect::BeginAnew => process.began_anew = true,
                    Effect::Reading { .. } => {}
                }
            }
        }
        for process in self.boats.iter_mut().flat_map(|(_, process)| process) {
            for bytes in air.iter().filter(|_| !self.random.random_bool(LOSS)) {
                process.onboard.hear(now - process.started, bytes);
            }
        }
        self.step_base(&ashore);
        for (index, (boat, _)) in self.boats.iter().enumerate() {
            let side = if self.plan.setup.region.is_free(boat.position) { 1.0 } else { -1.0 };
            self.clearance =
                self.clearance.min(side * (self.shore.nearest(boat.position) - boat.position).norm());
            let gaps = self.boats[..index].iter().map(|(other, _)| (other.position - boat.position).norm());
            self.closest = gaps.fold(self.closest, f64::min);
        }
    }

    fn step_base(&mut self, heard: &[Vec<u8>]) {
        let now = self.now();
        let Some(base) = self.base.as_mut().filter(|base| !base.is_over) else { return };
        for bytes in heard.iter().filter(|_| !self.random.random_bool(LOSS)) {
            base.station.hear(now, bytes);
        }
        base.is_over = !base.station.step(now);
        for event in base.station.events.drain(..) {
            match (event, self.boats.first_mut()) {
                (Event::Datagram(bytes), Some((_, Some(process)))) if !self.random.random_bool(LOSS) => {
                    process.onboard.hear(now - process.started, &bytes);
                }
                (Event::Reading(reading, _), _) => base.log.push(reading),
                (Event::BeginAnew, _) => base.log.clear(),
                (Event::Datagram(_), _) => {}
            }
        }
    }

    pub(crate) fn metres_from_home(&self, id: usize) -> f64 {
        (self.boats[id].0.position - Vec2::from(JETTY)).norm()
    }
}
