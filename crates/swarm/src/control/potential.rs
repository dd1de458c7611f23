//! The artificial potentials of Eq. 4–8, given by their gradients.

use std::f64::consts::PI;

use peakflock_core::Vec2;

use crate::terrain::Terrain;

/// Where the bump function ρ begins to fall: the paper's h.
const BUMP_START: f64 = 0.2;

/// The pairwise potential U₁ of Eq. 5, which is least at the distance `spacing`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Pairwise {
    /// The paper's d.
    pub(super) spacing: f64,
}

impl Pairwise {
    /// α, which keeps the force finite when two agents meet.
    fn softening(self) -> f64 {
        (0.3 * self.spacing).powi(2)
    }

    /// d₀ and d₁, between which the attraction fades out.
    fn fading(self) -> [f64; 2] {
        [1.3 * self.spacing, 2.0 * self.spacing]
    }

    /// Eq. 6 for one neighbour, where `offset` is qᵢ − qⱼ. The paper's argument of ρ is not a distance, so its
    /// force would not end at d₁; this one is.
    pub(super) fn gradient(self, offset: Vec2) -> Vec2 {
        let [near, far] = self.fading();
        let squared = offset.norm_squared().min(near * near);
        let strength = (squared - self.spacing.powi(2)) / (self.softening() + squared).powi(2);
        strength * bump((offset.norm() - near) / (far - near)) * offset
    }
}

fn bump(along: f64) -> f64 {
    0.5 * (1.0 + (PI * ((along - BUMP_START) / (1.0 - BUMP_START)).clamp(0.0, 1.0)).cos())
}

/// The gradient of U₂ (Eq. 7): half the square of how far `point` is within `reach` of each wall and of the
/// nearest obstacle. It grows without bound outside the region.
pub(super) fn wall_gradient(terrain: &Terrain, reach: f64, point: Vec2) -> Vec2 {
    let inner = terrain.grid.bounds.grown(-reach);
    let walls = (point - inner.max).sup(&Vec2::zeros()) + (point - inner.min).inf(&Vec2::zeros());
    terrain.obstacles.as_ref().map_or(walls, |obstacles| {
        let (clearance, slope) = obstacles.grid.interpolate(&obstacles.clearance, point);
        walls - (reach - clearance).max(0.0) * slope
    })
}

#[cfg(test)]
mod tests {
    use peakflock_core::{Grid, Region, Zone, random::stream};
    use rand::RngExt;

    use super::*;

    fn assert_is_gradient(gradient: Vec2, potential: impl Fn(Vec2) -> f64, point: Vec2) {
        let slope = |step: Vec2| (potential(point + 1e-6 * step) - potential(point - 1e-6 * step)) / 2e-6;
        let differences = Vec2::new(slope(Vec2::x()), slope(Vec2::y()));
        assert!((gradient - differences).norm() < 1e-6, "{gradient:?} for {differences:?} at {point:?}");
    }

    /// Eq. 5 within d₀, and beyond it the closed-form integral of Eq. 6, up to a constant.
    fn pairwise_potential(pairwise: Pairwise, offset: Vec2) -> f64 {
        let alpha = pairwise.softening();
        let squared_spacing = pairwise.spacing.powi(2);
        let [near, far] = pairwise.fading();
        let distance = offset.norm().min(far);
        let start = near + BUMP_START * (far - near);
        if distance < near {
            let squared = distance * distance;
            return 0.5 * ((alpha + squared).ln() + (alpha + squared_spacing) / (alpha + squared));
        }
        let rate = PI / (far - start);
        let past = distance - start;
        let falling = 0.25 * distance.powi(2)
            + 0.5 * (distance * (rate * past).sin() / rate + (rate * past).cos() / rate.powi(2));
        (near * near - squared_spacing) / (alpha + near * near).powi(2)
            * if past < 0.0 { 0.5 * distance.powi(2) } else { falling }
    }

    #[test]
    fn the_flocking_force_matches_finite_differences() {
        let mut random = stream(1, "pairwise", &[]);
        for _ in 0..2000 {
            let pairwise = Pairwise { spacing: random.random_range(1.0..10.0) };
            let offset =
                pairwise.spacing * Vec2::new(random.random_range(-2.0..2.0), random.random_range(-2.0..2.0));
            assert_is_gradient(
                pairwise.gradient(offset),
                |offset| pairwise_potential(pairwise, offset),
                offset,
            );
        }
    }

    #[test]
    fn the_wall_force_matches_finite_differences_and_points_away_from_obstacles() {
        let centre = Vec2::new(12.0, 9.0);
        let reach = 2.0;
        let mut region = Region::open([0.0, 0.0, 30.0, 20.0].into());
        region.obstacles = vec![Zone::Circle { centre, radius: 4.0 }].into();
        let terrain = Terrain::new(&region, Grid::about(region.bounds, 60));
        let potential = |point: Vec2| {
            let obstacles = terrain.obstacles.as_ref().unwrap();
            let obstacle = obstacles.grid.interpolate(&obstacles.clearance, point).0;
            let gaps = [point.x, point.y, 30.0 - point.x, 20.0 - point.y, obstacle];
            gaps.map(|gap| 0.5 * (reach - gap).max(0.0).powi(2)).iter().sum()
        };
        let mut random = stream(1, "walls", &[]);
        for _ in 0..2000 {
            let point = region.bounds.grown(3.0).at(Vec2::new(random.random(), random.random()));
            let gradient = wall_gradient(&terrain, reach, point);
            assert_is_gradient(gradient, potential, point);
            assert!(!(4.0..5.0).contains(&(point - centre).norm()) || gradient.dot(&(point - centre)) < 0.0);
        }
    }
}
