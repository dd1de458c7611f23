//! The survey baseline: agents sweep side by side along lanes, and each sweep runs between the lanes before.

use peakflock_core::{Mode, Vec2};

use crate::{Situation, Strategy, Target};

/// A lane stops this many lane widths short of the edge, which is still in view from there.
const END_GAP: f64 = 0.6;
/// How far along its first lane an agent joins it, for each unit that the lane is to one side.
const FAN_OUT: f64 = 0.55;

#[derive(Clone, Debug, Default)]
pub(crate) struct Lawnmower {
    /// Lanes begun so far.
    lanes: u32,
    /// How many strips on from its own it has moved, having found too little water in them.
    moves: u32,
    /// The rest of this lane, last point first.
    ahead: Vec<Vec2>,
}

impl Strategy for Lawnmower {
    fn target(&mut self, situation: &Situation) -> Target {
        let Situation { mission, terrain, position, .. } = *situation;
        let near = (1.5 * mission.max_speed).max(0.7 * mission.spacing());
        if situation.is_stalled {
            self.ahead.pop();
        }
        // One lane at most is laid in a tick, in case none can be reached.
        if self.ahead.is_empty() {
            self.lay_lane(situation);
        }
        while let Some(&next) = self.ahead.last() {
            let cell = terrain.grid.nearest(next);
            let reachable = terrain.spot(cell).filter(|_| situation.can_reach(cell));
            match reachable.map(|spot| if mission.region.is_free(next) { next } else { spot }) {
                Some(target) if (target - position).norm() > near => return Target::new(target, Mode::Sweep),
                _ => self.ahead.pop(),
            };
        }
        self.lay_lane(situation);
        Target::new(
            self.ahead.last().copied().filter(|&next| mission.region.is_free(next)).unwrap_or(position),
            Mode::Sweep,
        )
    }
}

impl Lawnmower {
    fn lay_lane(&mut self, situation: &Situation) {
        let Situation { mission, id, position, .. } = *situation;
        let bounds = mission.region.bounds;
        let agents = mission.agents.max(1);
        let size = bounds.size();
        let width = mission.tuning.lane_width * bounds.scale();
        let passes_across = |axis: usize| (size[axis] / (width * f64::from(agents))).ceil().max(1.0);
        let across = usize::from(passes_across(1) * size.x < passes_across(0) * size.y);
        let along = 1 - across;
        let passes = passes_across(across) as u32;

        // Sweeps go to and fro across the region, starting on the side of the start.
        let sweep = self.lanes / passes;
        let pass = self.lanes % passes;
        let starts_high = bounds.fractions(mission.start)[across] > 0.5;
        let pass = if (sweep % 2 == 1) != starts_high { passes - 1 - pass } else { pass };
        // The van der Corput sequence 1/2, 1/4, 3/4, … puts each sweep in the widest gap.
        let shift = f64::from((sweep + 1 + id / agents).reverse_bits()) / 2_f64.powi(32);
        let mut fractions = Vec2::zeros();
        fractions[across] = (f64::from(pass * agents + (id % agents + self.moves) % agents) + shift)
            / f64::from(passes * agents);

        let inset = (END_GAP * width / size[along]).min(0.25);
        let here = bounds.fractions(position)[along];
        let (mut first, last) = if here < 0.5 { (inset, 1.0 - inset) } else { (1.0 - inset, inset) };
        if self.lanes == 0 {
            // The swarm fans out as it sets off, which reaches new ground sooner than lining up first.
            let aside =
                (fractions[across] - bounds.fractions(position)[across]).abs() * size[across] / size[along];
            first += (last - first) * (FAN_OUT * aside).min(0.5);
        }
        let points = (2.0 * size[along] / width).ceil().min(1e4) as u32;
        self.ahead.clear();
        self.ahead.extend((0..=points).map(|point| {
            fractions[along] = last + (first - last) * f64::from(point) / f64::from(points);
            bounds.at(fractions)
        }));
        self.lanes += 1;
        let is_worth_going = |&point: &Vec2| {
            (point - position).norm() > width.min(0.25 * size[along])
                && situation.can_reach(situation.terrain.grid.nearest(point))
        };
        if !self.ahead.iter().any(is_worth_going) {
            self.moves = (self.moves + 1) % agents;
        }
    }
}
