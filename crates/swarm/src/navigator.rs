//! From a target to a command: the route there, the way home, and the steering.

use peakflock_core::{AgentId, Command, Mode, Pose, Tick, Vec2};

use crate::{
    Mission, Target,
    control::{Course, Helm, Pilot},
    homing::Homing,
    peers::Peers,
    route::Routes,
    strategy::STALL_TICKS,
    terrain::{Terrain, Waters},
};

#[derive(Clone, Debug)]
pub(crate) struct Navigator {
    pub(crate) waters: Waters,
    pub(crate) routes: Routes,
    /// Absent for the paper's points, which do exactly as they are commanded.
    helm: Option<Helm>,
    homing: Option<Homing>,
    /// Over the ground.
    pub(crate) pose: Pose,
    /// The velocity that the vehicle is being driven at.
    driven: Vec2,
    /// Where routes begin: the position, or a point beside it that keeps the margin.
    foothold: Vec2,
    /// Where and when it last made headway.
    headway: (Vec2, Tick),
}

/// Whether a route that keeps the margin leads from the start to the craft's home, if it has one.
pub fn has_way_home(mission: &Mission) -> bool {
    let terrain = Terrain::new(&mission.region, mission.model.grid_over(mission.region.bounds));
    let Navigator { waters, homing, .. } = Navigator::new(mission, &terrain);
    homing.is_none_or(|homing| homing.way_from(&waters, waters.foothold(mission.start)).is_some())
}

impl Navigator {
    /// `terrain` is that of the mission's whole region.
    pub(crate) fn new(mission: &Mission, terrain: &Terrain) -> Self {
        let waters = match mission.craft {
            Some(craft) => {
                let region = mission.region.inset(craft.kept_margin());
                Waters { terrain: Terrain::new(&region, terrain.grid), region }
            }
            None => Waters { region: mission.region.clone(), terrain: terrain.clone() },
        };
        let shore = waters.region.margin.as_ref().map(|margin| margin.shore.clone());
        let homing = mission.craft.and_then(|craft| {
            Some(Homing::new(&waters, craft.home?, craft.deadline(mission.ticks.unwrap_or(Tick::MAX))))
        });
        Self {
            waters,
            routes: Routes::default(),
            helm: mission.craft.zip(shore).map(|(craft, shore)| Helm::new(craft, mission.max_speed, shore)),
            homing,
            pose: Pose::at_rest(mission.start),
            driven: Vec2::zeros(),
            foothold: mission.start,
            headway: (mission.start, 0),
        }
    }

    pub(crate) fn come_home(&mut self, home: Vec2, deadline: Tick) {
        match &mut self.homing {
            Some(homing) if homing.home == home => homing.deadline = deadline,
            homing => *homing = Some(Homing::new(&self.waters, home, deadline)),
        }
    }

    pub(crate) fn forget_drift(&mut self) {
        self.helm.iter_mut().for_each(Helm::forget_drift);
    }

    pub(crate) fn observe(&mut self, tick: Tick, pose: Pose) {
        self.driven = pose.velocity;
        self.pose = self.helm.as_mut().map_or(pose, |helm| helm.observe(tick, pose));
    }

    /// Brings the routes up to date, and says whether the agent has stalled: it hovers, or a shore or a neighbour
    /// keeps it from its target.
    pub(crate) fn prepare(&mut self, mission: &Mission, tick: Tick) -> bool {
        let position = self.pose.position;
        self.foothold = self.waters.foothold(position);
        self.routes.refresh(&self.waters, self.foothold);
        if let (Some(helm), Some(homing)) = (&self.helm, &mut self.homing) {
            self.routes.leash = Some(homing.leash(&self.waters, mission, tick, self.foothold, helm));
        }
        let turning_round = mission.craft.map_or(0.0, |craft| 2.0 * craft.reaction_ticks());
        let is_stalled = tick >= self.headway.1.saturating_add(STALL_TICKS.max(turning_round as Tick));
        if is_stalled || (position - self.headway.0).norm() > mission.max_speed {
            self.headway = (position, tick);
        }
        is_stalled
    }

    /// The target, or home if there is no time for it.
    pub(crate) fn allowed(&self, target: Target) -> Target {
        let Some((homing, obstacles)) = self.homing.as_ref().zip(self.waters.terrain.obstacles.as_ref())
        else {
            return target;
        };
        homing.overrule(target, |point| self.routes.detour(obstacles, point).is_finite())
    }

    pub(crate) fn command(
        &mut self,
        mission: &Mission,
        id: AgentId,
        tick: Tick,
        target: Target,
        peers: &Peers,
    ) -> Command {
        let position = self.pose.position;
        let reference = self.routes.waypoint(&self.waters, self.foothold, target.position);
        let course =
            Course { reference, is_passing: reference != target.position, in_flock: target.in_flock };
        let pilot =
            || Pilot::new(mission, &self.waters.terrain, id, self.pose, peers.around(tick)).command(course);
        let Some(helm) = &mut self.helm else { return pilot() };

        let way = reference - position;
        let wanted = match (target.mode, course.is_passing) {
            // A pilot would keep its distance from the others, and swing to and fro at the end.
            (Mode::Home, true) => {
                let full = way.try_normalize(0.0).unwrap_or_default() * mission.max_speed;
                if self.waters.region.path_is_free(self.foothold, self.foothold + full) { full } else { way }
            }
            (Mode::Home, false) => way / helm.reaction_ticks(),
            _ => pilot().apply(self.pose, mission.max_speed).position - position,
        };
        // Packed into a corner, the fleet fills a quarter disc of about this radius.
        let fleet_radius = mission.spacing() * f64::from(mission.agents).sqrt();
        let hazards = || peers.hazards(tick, position, mission.sure_range());
        let nearest =
            hazards().map(|(pose, _)| pose.position).min_by_key(|other| (other - position).norm().to_bits());
        // There is no passing a craft that has arrived.
        let waits = target.mode == Mode::Home
            && nearest.is_some_and(|other| (other - target.position).norm() < fleet_radius);
        let order = helm.order(&mission.region, position, wanted, hazards(), !waits);
        Command::steady(self.driven, order)
    }
}
