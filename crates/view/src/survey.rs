//! The report of a map made from readings.

use peakflock_core::{Maps, Peak};

use crate::{
    Backdrop, Facts, Page,
    answer::Answer,
    bend::Distribution,
    figure::{self, Figure, spread},
};

const MOST_SAMPLES: usize = 10_000;
/// How many of those are the highest of all, and how many the lowest.
const EXTREME_SAMPLES: usize = 250;

/// The mean with its samples, the answer to the backdrop's goal, and the uncertainty.
pub fn map_report(backdrop: &Backdrop, facts: Facts, maps: &Maps, samples: &[Peak], estimate: Peak) -> Page {
    figure::page(&backdrop.title, &facts, figures(backdrop, maps, samples, Some(estimate)))
}

pub(crate) fn figures(
    backdrop: &Backdrop,
    maps: &Maps,
    samples: &[Peak],
    estimate: Option<Peak>,
) -> Vec<Figure> {
    let read = Distribution::of(&samples.iter().map(|sample| sample.value).collect::<Vec<_>>());
    let bend = Distribution::of(&maps.mean).and_then(|mean| mean.with(read).bend(0.0));
    let answer = Answer { backdrop, maps, bend, readings: &thinned(samples), estimate };
    let mut figures = answer.figures();
    figures.push(answer.uncertainty().into());
    figures
}

/// An even choice from a long log, and its extremes, so that a leak that was passed once is not lost.
fn thinned(samples: &[Peak]) -> Vec<Peak> {
    if samples.len() <= MOST_SAMPLES {
        return samples.to_vec();
    }
    let by_value = |a: &Peak, b: &Peak| a.value.total_cmp(&b.value);
    let mut rest = samples.to_vec();
    let (lowest, _, others) = rest.select_nth_unstable_by(EXTREME_SAMPLES, by_value);
    let (_, _, highest) = others.select_nth_unstable_by(others.len() - EXTREME_SAMPLES - 1, by_value);
    let even = spread(samples.len(), MOST_SAMPLES - 2 * EXTREME_SAMPLES).map(|index| samples[index]);
    even.chain(lowest.iter().chain(highest.iter()).copied()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn thinning_keeps_a_leak_that_was_passed_once() {
        let mut log: Vec<_> = (0..200_000).map(|x| Peak { x: f64::from(x), y: 0.0, value: 2.0 }).collect();
        log[77_777].value = 30.0;
        log[123_457].value = -1.0;
        let kept = thinned(&log);
        assert_eq!(kept.len(), MOST_SAMPLES);
        assert!([0, 77_777, 123_457, 199_999].iter().all(|&index| kept.contains(&log[index])));
    }
}
