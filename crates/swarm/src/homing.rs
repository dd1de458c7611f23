//! Getting home in time.
//!
//! In each tick the agent works out how far it can still go. Strategies see only the places that leave it enough to get
//! home, so the way back is planned like the rest of the mission, and whatever is saved on it is spent again.

use std::sync::Arc;

use peakflock_core::{Mode, Tick, Vec2};

use crate::{
    Mission, Target,
    control::Helm,
    route::{Leash, Routes},
    terrain::Waters,
};

/// A way home is counted as this much longer, for bends, for giving way to others and for a current that is misjudged.
const RESERVE: f64 = 1.25;
/// This many reaction times are kept for turning round and for slowing down at the end, and this many more for each
/// rank of a fleet that queues at a headland or at home. With none for the queue, nine craft were late in 19 of 20 runs.
const ARRIVAL: f64 = 4.0;
const QUEUE: f64 = 3.0;

#[derive(Clone, Debug)]
pub(crate) struct Homing {
    /// The place that was asked for, and the nearest to it that keeps the margin.
    pub(crate) home: Vec2,
    pub(crate) berth: Vec2,
    pub(crate) deadline: Tick,
    homeward: Arc<Routes>,
    /// The length of the way home, and how far the agent can still go.
    way: f64,
    range: f64,
    is_returning: bool,
}

impl Homing {
    pub(crate) fn new(waters: &Waters, home: Vec2, deadline: Tick) -> Self {
        let berth = waters.foothold(home);
        let mut homeward = Routes::default();
        homeward.refresh(waters, berth);
        Self { home, berth, deadline, homeward: homeward.into(), way: 0.0, range: 0.0, is_returning: false }
    }

    /// The length of the way home from a free point, if there is one.
    pub(crate) fn way_from(&self, waters: &Waters, position: Vec2) -> Option<f64> {
        self.homeward.length_to(waters, position)
    }

    /// Begins a tick at a free `position`.
    pub(crate) fn leash(
        &mut self,
        waters: &Waters,
        mission: &Mission,
        now: Tick,
        position: Vec2,
        helm: &Helm,
    ) -> Leash {
        let reactions = ARRIVAL + QUEUE * f64::from(mission.agents.saturating_sub(1)).sqrt();
        let ticks_left = self.deadline.saturating_sub(now) as f64 - reactions * helm.reaction_ticks();
        self.range = helm.range(ticks_left.max(0.0) / RESERVE, self.berth - position);
        self.way = self.way_from(waters, position).unwrap_or(self.way);
        self.is_returning |= self.way >= self.range;
        Leash { homeward: self.homeward.clone(), position, range: self.range }
    }

    /// Once it has had to turn for home, an agent goes only where it can afford to.
    pub(crate) fn overrule(&self, target: Target, is_affordable: impl FnOnce(Vec2) -> bool) -> Target {
        let is_allowed = !self.is_returning || (self.way < self.range && is_affordable(target.position));
        if is_allowed { target } else { Target::new(self.berth, Mode::Home) }
    }
}
