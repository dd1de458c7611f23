//! Finding the way round obstacles.

use std::sync::Arc;

use peakflock_core::{Region, Vec2};

use crate::terrain::{Obstacles, STEPS, Terrain, Waters};

/// The cost of a step along the finer axis of the grid. With 7 for a diagonal, it is within 1% of Euclid.
const UNIT_COST: f64 = 5.0;
/// The tree of routes is grown again once the agent is this share of the region's side from its root.
const STALE: f64 = 0.1;
/// How many cells of a route are tried for a straight line.
const LOOK_AHEAD: usize = 24;
const UNREACHED: u32 = u32::MAX;

/// The shortest routes from where the agent lately was to every cell.
#[derive(Clone, Debug, Default)]
pub(crate) struct Routes {
    root: Option<Vec2>,
    /// The length that a cost of 1 stands for.
    unit_length: f64,
    costs: Vec<u32>,
    parents: Vec<u32>,
    /// Dial's queue: the cells waiting at each cost, modulo its length.
    buckets: Vec<Vec<u32>>,
    pub(crate) leash: Option<Leash>,
}

/// What an agent that must get home can afford.
#[derive(Clone, Debug)]
pub(crate) struct Leash {
    /// The routes from home.
    pub(crate) homeward: Arc<Routes>,
    pub(crate) position: Vec2,
    /// How far the agent can still go from there.
    pub(crate) range: f64,
}

impl Leash {
    /// Whether the agent can go to `point` with this `detour`, and still get home.
    fn allows(&self, obstacles: &Obstacles, point: Vec2, detour: f64) -> bool {
        let home = self.homeward.root.unwrap_or(point);
        let way_back = (point - home).norm() + self.homeward.detour(obstacles, point);
        (point - self.position).norm() + detour + way_back < self.range
    }
}

impl Routes {
    pub(crate) fn refresh(&mut self, Waters { region, terrain }: &Waters, position: Vec2) {
        let is_fresh = |root: Vec2| (root - position).norm() < STALE * terrain.grid.bounds.scale();
        if let Some(obstacles) = terrain.obstacles.as_ref().filter(|_| !self.root.is_some_and(is_fresh)) {
            self.grow(region, obstacles, position);
        }
    }

    fn grow(&mut self, region: &Region, obstacles: &Obstacles, position: Vec2) {
        let grid = &obstacles.grid;
        let spacing = grid.spacing();
        let cost = |offset: Vec2| (UNIT_COST * offset.norm() / spacing.min()).round().min(1e3) as u32;
        let step_costs =
            STEPS.map(|step| cost(Vec2::from(step.map(|steps| steps as f64)).component_mul(&spacing)));
        let jumps = STEPS.map(|[across, up]| across + up * grid.counts[0] as isize);
        let length = 2 * step_costs[1] as usize + 1;
        self.root = Some(position);
        self.unit_length = spacing.min() / UNIT_COST;
        self.costs.clear();
        self.costs.resize(grid.point_count(), UNREACHED);
        self.parents.resize(grid.point_count(), 0);
        self.buckets.resize(length, Vec::new());

        let mut waiting = 0;
        for (cell, spot) in obstacles.in_sight(region, position) {
            (self.costs[cell], self.parents[cell]) =
                (cost(spot - position).min(length as u32 - 1), cell as u32);
            self.buckets[self.costs[cell] as usize].push(cell as u32);
            waiting += 1;
        }
        let mut reached = 0;
        while waiting > 0 {
            let Some(cell) = self.buckets[reached as usize % length].pop() else {
                reached += 1;
                continue;
            };
            waiting -= 1;
            let exits = if self.costs[cell as usize] == reached { obstacles.exits[cell as usize] } else { 0 };
            for direction in (0..STEPS.len()).filter(|direction| exits >> direction & 1 == 1) {
                let next = (cell as usize).wrapping_add_signed(jumps[direction]);
                let total = reached + step_costs[direction];
                if total < self.costs[next] {
                    (self.costs[next], self.parents[next]) = (total, cell);
                    self.buckets[total as usize % length].push(next as u32);
                    waiting += 1;
                }
            }
        }
    }

    /// Whether a route leads to one of the map's cells, and home from there in time.
    pub(crate) fn reaches(&self, terrain: &Terrain, cell: usize) -> bool {
        terrain.obstacles.as_ref().is_none_or(|obstacles| {
            let is_reached =
                |cell: u32| self.detour(obstacles, obstacles.grid.point(cell as usize)).is_finite();
            obstacles.stand_ins[cell].is_some_and(is_reached)
        })
    }

    /// How much farther the route to a free point is than the straight line. It is infinite if there is no route, or no
    /// time to get home from there.
    pub(crate) fn detour(&self, obstacles: &Obstacles, point: Vec2) -> f64 {
        let cost = self.costs[obstacles.grid.nearest(point)];
        let Some(root) = self.root.filter(|_| cost != UNREACHED) else { return f64::INFINITY };
        // Steps in eight directions make even an open path up to 8% longer.
        let detour = (f64::from(cost) * self.unit_length - 1.08 * (point - root).norm()).max(0.0);
        if self.leash.as_ref().is_none_or(|leash| leash.allows(obstacles, point, detour)) {
            detour
        } else {
            f64::INFINITY
        }
    }

    /// The length of the route to a free point, if there is one. Unlike a detour, it never cuts across a thin wall.
    pub(crate) fn length_to(&self, Waters { region, terrain }: &Waters, point: Vec2) -> Option<f64> {
        let root = self.root?;
        if region.path_is_free(root, point) {
            return Some((point - root).norm());
        }
        let obstacles = terrain.obstacles.as_ref()?;
        let via = |(cell, spot): (usize, Vec2)| {
            let cost = Some(self.costs[cell]).filter(|&cost| cost != UNREACHED)?;
            Some(f64::from(cost) * self.unit_length + (point - spot).norm())
        };
        obstacles.in_sight(region, point).filter_map(via).reduce(f64::min)
    }

    /// The next point to head for on the way to `target`, or to the nearest place to it that can be reached.
    pub(crate) fn waypoint(
        &mut self,
        Waters { region, terrain }: &Waters,
        position: Vec2,
        target: Vec2,
    ) -> Vec2 {
        let Some(obstacles) = terrain.obstacles.as_ref().filter(|_| !region.path_is_free(position, target))
        else {
            return target;
        };
        let ahead = self.visible_along_route(region, obstacles, position, target).or_else(|| {
            self.grow(region, obstacles, position);
            self.visible_along_route(region, obstacles, position, target)
        });
        ahead.unwrap_or(position)
    }

    fn visible_along_route(
        &self,
        region: &Region,
        obstacles: &Obstacles,
        position: Vec2,
        target: Vec2,
    ) -> Option<Vec2> {
        let grid = &obstacles.grid;
        let is_reached = |cell: &usize| self.costs[*cell] != UNREACHED;
        let gap = |cell: &usize| (grid.point(*cell) - target).norm_squared();
        let nearest_reached =
            || (0..self.costs.len()).filter(is_reached).min_by(|a, b| gap(a).total_cmp(&gap(b)));
        let end = Some(grid.nearest(target)).filter(is_reached).or_else(nearest_reached)?;
        let parent = |&cell: &usize| Some(*self.parents.get(cell)? as usize).filter(|&parent| parent != cell);
        let route: Vec<usize> = std::iter::successors(Some(end), parent).collect();
        let spots =
            route[route.len().saturating_sub(LOOK_AHEAD)..].iter().filter_map(|&cell| obstacles.spots[cell]);
        spots.into_iter().find(|&spot| region.path_is_free(position, spot))
    }
}
