//! Where a real vehicle's home is, when it must be there, and whether it is.

use peakflock_core::{Tick, Vec2};
use peakflock_swarm::{Agent, Mission};
use serde::{Deserialize, Serialize};

/// A vehicle near home has arrived once it has come no nearer for this many reaction times, in which it could have
/// turned right round.
const STILL_REACTIONS: f64 = 3.0;

/// Where a vehicle first took part, and the swarm's time from which its battery counts.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Launch {
    pub time: f64,
    pub position: Vec2,
}

pub(crate) struct Homecoming {
    pub(crate) launch: Option<Launch>,
    /// Whether home is wherever it was launched, since nobody has said.
    returns_to_launch: bool,
    /// Whether it was far from its launch when this process first knew its position.
    was_afield: Option<bool>,
    /// Whether the base or the battery has set a time. Then even a mission that has no home has its launch for one.
    has_been_due: bool,
    /// On the way home, the distance at which it last made headway, and the ticks since.
    headway: Option<(f64, f64)>,
    pub(crate) has_arrived: bool,
}

impl Homecoming {
    pub(crate) fn new(launch: Option<Launch>, returns_to_launch: bool) -> Self {
        Self {
            launch,
            returns_to_launch,
            was_afield: None,
            has_been_due: false,
            headway: None,
            has_arrived: false,
        }
    }

    pub(crate) fn home(&self, mission: &Mission) -> Option<Vec2> {
        let launch = self.launch.map(|launch| launch.position);
        match mission.craft?.home {
            Some(stated) => launch.filter(|_| self.returns_to_launch).or(Some(stated)),
            None => launch.filter(|_| self.has_been_due),
        }
    }

    /// Tells the agent to be home by the mission's `end`, by the end of its endurance, and by when it is `due`. The
    /// endurance counts from this vehicle's own launch, and not from the swarm's.
    pub(crate) fn plan(
        &mut self,
        agent: &mut Agent,
        tick: Tick,
        position: Vec2,
        end: Tick,
        due: Option<Tick>,
    ) {
        let mission = agent.mission().clone();
        let launch = *self.launch.get_or_insert(Launch { time: tick as f64, position });
        self.was_afield.get_or_insert((position - launch.position).norm() > fleet_width(&mission));
        self.has_been_due |= due.is_some();
        let endurance = mission.craft.and_then(|craft| craft.endurance);
        let spent = endurance.map(|ticks| (launch.time + ticks as f64) as Tick);
        if let Some(home) = self.home(&mission) {
            agent.come_home(home, [spent, due].into_iter().flatten().fold(end, Tick::min));
        }
    }

    /// Takes one tick, with the position if the vehicle is making for home in it.
    pub(crate) fn follow(&mut self, mission: &Mission, homeward: Option<Vec2>) {
        let distance = homeward.zip(self.home(mission)).map(|(position, home)| (position - home).norm());
        self.headway = distance.filter(|&distance| distance <= fleet_width(mission)).map(|distance| {
            let is_still = |&(before, _): &(f64, f64)| distance > before - mission.max_speed;
            self.headway.filter(is_still).map_or((distance, 0.0), |(before, ticks)| (before, ticks + 1.0))
        });
        let patience = STILL_REACTIONS * mission.craft.map_or(1.0, |craft| craft.reaction_ticks());
        self.has_arrived = self.headway.is_some_and(|(_, ticks)| ticks >= patience);
    }

    /// Moves to another mission's time. A vehicle that restarted far from its launch cannot have been recharged.
    pub(crate) fn begin_anew(&mut self, shift: f64) {
        self.launch = self.launch.filter(|_| self.was_afield == Some(true));
        self.launch.iter_mut().for_each(|launch| launch.time += shift);
    }
}

/// How far from home the last of a fleet that has gathered there may lie.
fn fleet_width(mission: &Mission) -> f64 {
    mission.spacing() * (f64::from(mission.agents).sqrt() + 1.0)
}
