//! Vehicles among hard walls.

use peakflock_core::{Command, Craft, Pose, Region, Vec2};

use crate::Setup;

/// Where a command takes a vehicle in one tick, and whether it touched a wall on the way.
///
/// A vehicle that meets a wall slides along an axis if it can, and loses the rest of its velocity.
pub(crate) fn drive(mut pose: Pose, command: &Command, max_speed: f64, region: &Region) -> (Pose, bool) {
    let mut touched = false;
    for &acceleration in &command.accelerations {
        let next = pose.step(acceleration, max_speed);
        let stride = next.position - pose.position;
        let is_free =
            |kept: &Vec2| region.path_is_free(pose.position, pose.position + stride.component_mul(kept));
        pose = if stride == Vec2::zeros() || region.path_is_free(pose.position, next.position) {
            next
        } else {
            touched = true;
            let slides = if stride.x.abs() >= stride.y.abs() {
                [Vec2::x(), Vec2::y()]
            } else {
                [Vec2::y(), Vec2::x()]
            };
            let kept = slides.into_iter().find(is_free).unwrap_or_default();
            Pose {
                position: pose.position + stride.component_mul(&kept),
                velocity: next.velocity.component_mul(&kept),
            }
        };
        if !pose.velocity.iter().all(|part| part.is_finite()) {
            pose.velocity = Vec2::zeros();
        }
    }
    (pose, touched)
}

/// The same for a craft, which turns as far as it can and then holds that velocity through the water, while the current
/// carries it. The velocity of its pose is that through the water.
pub(crate) fn sail(
    pose: Pose,
    heading: &mut Option<Vec2>,
    command: &Command,
    craft: &Craft,
    setup: &Setup,
) -> (Pose, bool) {
    let order = Some(command.apply(pose, setup.max_speed).velocity).filter(|order| order.sum().is_finite());
    let velocity = craft.follow(heading, order.unwrap_or_default());
    let carried = Pose { velocity: velocity + setup.current, ..pose };
    let (moved, touched) = drive(carried, &Command::default(), f64::INFINITY, &setup.region);
    (Pose { velocity, ..moved }, touched)
}

#[cfg(test)]
mod tests {
    use peakflock_core::{Zone, random::stream};
    use rand::RngExt;

    use super::*;

    #[test]
    fn no_command_breaks_the_speed_limit_or_passes_a_thin_wall() {
        let wall = [[5.0, -1.0], [5.01, -1.0], [5.01, 11.0], [5.0, 11.0]].map(Vec2::from).to_vec();
        let region = Region {
            obstacles: vec![Zone::Polygon(vec![wall])].into(),
            ..Region::open([0.0, 0.0, 10.0, 10.0].into())
        };
        let mut random = stream(1, "commands", &[]);
        let mut pose = Pose::at_rest(Vec2::new(2.0, 2.0));
        let mut contacts = 0;
        for tick in 0..2000 {
            let size = if tick % 50 == 0 { f64::MAX } else { 8.0 };
            let command =
                Command { accelerations: [size * Vec2::from_fn(|_, _| random.random_range(-1.0..1.0)); 5] };
            let (next, touched) = drive(pose, &command, 2.0, &region);
            assert!(region.is_free(next.position) && next.position.x <= 5.0);
            assert!((next.position - pose.position).norm() <= 2.0 + 1e-12);
            assert!(touched || next == command.apply(pose, 2.0));
            contacts += usize::from(touched);
            pose = next;
        }
        assert!((100..1900).contains(&contacts));
    }
}
