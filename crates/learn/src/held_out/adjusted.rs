//! Examples that are moved off the species' bests, so that a fit's errors fall where they cost little.

use peakflock_response::{Example, squared_distance};

use crate::{objective::Point, tuning::*};

/// Each is moved by the `shift` at its place, if there is one.
pub(super) fn moved(examples: &[Example], shift: impl Fn(&[f64]) -> Option<Point>) -> Vec<Example> {
    let mut examples = examples.to_vec();
    for example in &mut examples {
        let shift = shift(&example.place);
        example.response.iter_mut().zip(shift.iter().flatten()).for_each(|(x, shift)| *x += shift);
    }
    examples
}

/// A response that runs into a bound has a corner, which a smooth fit rounds off and rings beside. So those on a
/// bound go on beyond it, as far as they are from any that is not on it, and the function's own cut to the bounds
/// makes the corner. `None` if no response runs into a bound.
pub(super) fn beyond_the_bounds(examples: &[Example]) -> Option<Vec<Example>> {
    let mut pressed = examples.to_vec();
    let mut any = false;
    for axis in 0..examples.first()?.response.len() {
        for bound in [0.0, 1.0] {
            let is_on = |example: &Example| (example.response[axis] - bound).abs() < NEAR;
            let free: Vec<&Example> = examples.iter().filter(|example| !is_on(example)).collect();
            for example in pressed.iter_mut().filter(|example| !free.is_empty() && is_on(example)) {
                let gaps = free.iter().map(|other| squared_distance(&example.place, &other.place));
                example.response[axis] +=
                    USUAL_SLOPE * gaps.fold(f64::MAX, f64::min).sqrt().copysign(bound - 0.5);
                any = true;
            }
        }
    }
    any.then_some(pressed)
}

#[cfg(test)]
mod tests {
    use peakflock_response::{Kernel, Network, Pieces, Regression};

    use super::*;

    #[test]
    fn a_response_that_runs_into_a_bound_stays_on_it() {
        let example =
            |o: f64| Example { place: vec![o], response: vec![(0.8 + 0.5 * o).min(1.0)], doubt: 1.0 };
        let examples: Vec<Example> = (0..8).map(|k| example(f64::from(k) / 7.0)).collect();
        let sag = |examples: &[Example]| {
            let network =
                Network::fit_scattered(&Pieces::smooth(examples), Regression::Kriging(Kernel::Matern));
            (50..=100).map(|k| 1.0 - network.predict(&[f64::from(k) / 100.0])[0]).fold(0.0, f64::max)
        };
        assert!(sag(&examples) > 1e-4);
        assert_eq!(sag(&beyond_the_bounds(&examples).unwrap()), 0.0);
        assert!(beyond_the_bounds(&examples[..3]).is_none());
    }
}
