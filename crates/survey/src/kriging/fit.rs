//! Chooses the kernel: its shape, length, noise, stretch and pace.

use super::{
    kernel::{Kernel, Point, Shape},
    likelihood::{Likelihood, Pool},
    process::{EXACT_SITES, Scaled},
    simplex::minimise,
};
use crate::scattered;

/// The first, rough fit looks at no more readings than this.
const ROUGH_READINGS: usize = 20_000;
const NOISE_RANGE: [f64; 2] = [1e-9, 30.0];
const MAX_LENGTH: f64 = 10.0;
/// What stretch and change must each take off the deviance to be believed.
const STRETCH_EVIDENCE: f64 = 8.0;
const CHANGE_EVIDENCE: f64 = 25.0;

#[derive(Clone, Copy)]
pub(super) struct Fit {
    pub(super) kernel: Kernel,
    pub(super) variance: f64,
    /// With the priors.
    deviance: f64,
}

/// A first fit, to single readings, which says how far they can be pooled.
pub(super) struct RoughFit<'a> {
    readings: Scaled<'a>,
    noise: Option<f64>,
    singles: Vec<Pool>,
    still: Fit,
    /// If the readings show that the field changes.
    changing: Option<Fit>,
}

impl<'a> RoughFit<'a> {
    /// `noise` is the variance of a reading, if it is known.
    pub(super) fn new(readings: Scaled<'a>, noise: Option<f64>) -> Self {
        let count = readings.values.len();
        let has_times = readings.points.iter().any(|point| point.z != 0.0);
        let start = Kernel { shape: Shape::Matern32, length: 1.0, noise: 0.0, stretch: [0.0; 2], pace: 0.0 };
        let share = ROUGH_READINGS as f64 / count as f64;
        let tree = readings.tree(start, (0..count).filter(|&at| scattered(at) < share));
        let single = |at: u32| Pool {
            point: readings.points[at as usize],
            value: readings.values[at as usize],
            count: 1.0,
        };
        let mut singles: Vec<_> = tree.entries.iter().map(|entry| single(entry.reading)).collect();
        for leaf in tree.leaves() {
            singles[leaf.entries()].sort_by(|a, b| a.point.z.total_cmp(&b.point.z));
        }
        // A row that a logger repeats says nothing of the noise, and a sensor without noise cannot differ from itself.
        singles.dedup_by(|a, b| {
            a.point.xy() == b.point.xy()
                && (a.value == b.value || (noise == Some(0.0) && a.point.z == b.point.z))
        });

        let search =
            Search::new(Likelihood::new(singles.clone(), noise.filter(|&noise| noise > 0.0)), noise, count);
        let starts = [0.3 / (singles.len() as f64).sqrt(), 0.03, 0.1, 0.5]
            .into_iter()
            .flat_map(|length| [1e-3, 0.2].map(|noise| Kernel { length, noise, ..start }));
        let still = search.refine(best(starts.map(|kernel| search.score(kernel))).kernel, false);
        let changing = has_times.then(|| {
            let starts = [0.3, 3.0, 30.0].into_iter().flat_map(|pace| {
                [1.0, 0.05].map(|share| Kernel { pace, noise: share * still.kernel.noise, ..still.kernel })
            });
            search.refine(best(starts.map(|kernel| search.score(kernel))).kernel, false)
        });
        let changing = changing.filter(|fit| fit.deviance < still.deviance - CHANGE_EVIDENCE);
        Self { readings, noise, singles, still, changing }
    }

    pub(super) fn still(&self) -> Fit {
        self.finish(self.still)
    }

    pub(super) fn changing(&self) -> Option<Fit> {
        self.changing.map(|rough| self.finish(rough))
    }

    fn finish(&self, rough: Fit) -> Fit {
        let (points, count) = (self.readings.points, self.readings.values.len());
        let tree = self.readings.tree(rough.kernel, 0..count);
        let known_noise = self.noise.filter(|&noise| noise > 0.0);
        let likelihood = if self.singles.len() <= EXACT_SITES && count <= ROUGH_READINGS {
            Likelihood::new(self.singles.clone(), known_noise)
        } else {
            let pools = tree.leaves().map(|leaf| {
                let entries = &tree.entries[leaf.entries()];
                let (sum, count) =
                    (entries.iter().map(|entry| points[entry.reading as usize]), entries.len() as f64);
                Pool { point: sum.sum::<Point>() / count, value: leaf.value, count }
            });
            let mut likelihood = Likelihood::new(pools.collect(), known_noise);
            // Pools hide the scatter within them, which is the best evidence of the noise.
            if 2 * tree.leaf_count() < count && self.noise.is_none() {
                likelihood.add(&self.singles, 8);
            }
            likelihood
        };
        let search = Search::new(likelihood, self.noise, count);
        // Climbs from the rough fit's shape, smoother or else rougher, for as long as that pays.
        let mut round = search.refine(rough.kernel, false);
        for shapes in [&Shape::ALL[2..], &Shape::ALL[..1]] {
            if round.kernel.shape != rough.kernel.shape {
                break;
            }
            for &shape in shapes {
                let scale = if shape == Shape::Exponential { 3.0 } else { 0.6 };
                let starts = [1.0, scale].map(|scale| Kernel {
                    shape,
                    length: scale * round.kernel.length,
                    ..round.kernel
                });
                let fit = search.refine(best(starts.map(|kernel| search.score(kernel))).kernel, false);
                if fit.deviance >= round.deviance {
                    break;
                }
                round = fit;
            }
        }
        let stretched = search.refine(round.kernel, true);
        if stretched.deviance < round.deviance - STRETCH_EVIDENCE { stretched } else { round }
    }
}

fn best(fits: impl IntoIterator<Item = Fit>) -> Fit {
    fits.into_iter().min_by(|a, b| a.deviance.total_cmp(&b.deviance)).expect("there is a fit to choose")
}

struct Search {
    likelihood: Likelihood,
    noise_range: [f64; 2],
    length_range: [f64; 2],
}

impl Search {
    fn new(likelihood: Likelihood, noise: Option<f64>, readings: usize) -> Self {
        let noise_range = match noise {
            Some(0.0) => [NOISE_RANGE[0]; 2],
            Some(_) => [f64::MIN_POSITIVE, 1e6],
            None => NOISE_RANGE,
        };
        Self { likelihood, noise_range, length_range: [0.2 / readings as f64, MAX_LENGTH] }
    }

    fn score(&self, mut kernel: Kernel) -> Fit {
        kernel.length = kernel.length.clamp(self.length_range[0], self.length_range[1]);
        kernel.noise = kernel.noise.clamp(self.noise_range[0], self.noise_range[1]);
        let [deviance, variance] = self.likelihood.deviance(&kernel);
        // Weak priors, which matter for a handful of readings and where the likelihood is flat.
        let prior = ((kernel.length / 0.2).ln() / 2.0).powi(2)
            + ((kernel.noise / 0.02).ln() / 3.0).powi(2)
            + kernel.stretch.iter().map(|stretch| (stretch / 0.5).powi(2)).sum::<f64>();
        Fit { kernel, variance, deviance: deviance + prior }
    }

    /// Tunes the length and the noise, the pace unless it is zero, and the stretch if asked to.
    fn refine(&self, start: Kernel, stretches: bool) -> Fit {
        let changes = start.pace > 0.0;
        let at = |step: &[f64]| Kernel {
            length: start.length * (0.4 * step[0]).exp(),
            // Along a longer length the field's variance must grow to fit the same data, so the noise's share falls.
            noise: start.noise * (0.8 * step[1] - 0.4 * step[0]).exp(),
            pace: if changes { start.pace * (0.6 * step[2] - 0.4 * step[0]).exp() } else { 0.0 },
            stretch: if stretches {
                [1, 2].map(|back| 0.15 * step[step.len() - back])
            } else {
                start.stretch
            },
            ..start
        };
        let dimensions = 2 + usize::from(changes) + 2 * usize::from(stretches);
        let tolerance = 0.1 + 5e-4 * self.likelihood.size();
        self.score(at(&minimise(dimensions, tolerance, |step| self.score(at(step)).deviance)))
    }
}
