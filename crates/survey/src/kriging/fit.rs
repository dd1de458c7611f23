//! Chooses the kernel: its shape, and whether it is stretched or changes with time.

use super::{
    kernel::{Kernel, Point, Smoothness},
    likelihood::{Likelihood, Pool},
    process::{EXACT_SITES, Scaled},
    search::{Fit, Search},
};
use crate::scattered;

/// The first, rough fit looks at no more readings than this.
const ROUGH_READINGS: usize = 20_000;
/// What a field with slopes, a stretch and change must each take off the deviance to be believed. Slopes run on past
/// the readings, so assuming them wrongly costs more than missing them.
const SLOPE_EVIDENCE: f64 = 6.0;
const STRETCH_EVIDENCE: f64 = 10.0;
const CHANGE_EVIDENCE: f64 = 25.0;

/// A first fit, to single readings, which says how far they can be pooled.
pub(super) struct RoughFit<'a> {
    readings: Scaled<'a>,
    noise: Option<f64>,
    singles: Vec<Pool>,
    still: Kernel,
    /// If the readings show that the field changes.
    changing: Option<Kernel>,
}

impl<'a> RoughFit<'a> {
    /// `noise` is the variance of a reading, if it is known.
    pub(super) fn new(readings: Scaled<'a>, noise: Option<f64>) -> Self {
        let singles = singles(readings, noise == Some(0.0));
        let search = Search::new(Likelihood::new(singles.clone()), noise, readings.values.len());
        let lengths = [0.3 / (singles.len() as f64).sqrt(), 0.03, 0.1, 0.5];
        let starts =
            lengths.map(|length| [1e-3, 0.2].map(|noise| Kernel::plain(Smoothness::Matern32, length, noise)));
        let still = search.best_from(starts.into_iter().flatten());
        let has_times = readings.points.iter().any(|point| point.z != 0.0);
        let changing = has_times.then(|| change(&search, still)).flatten();
        Self { readings, noise, singles, still: still.kernel, changing }
    }

    pub(super) fn still(&self) -> Fit {
        self.finish(self.still)
    }

    pub(super) fn changing(&self) -> Option<Fit> {
        self.changing.map(|rough| self.finish(rough))
    }

    fn finish(&self, rough: Kernel) -> Fit {
        let likelihood = self.pooled(rough);
        let is_along_lines = likelihood.is_along_lines(3.0 * rough.length);
        let search = Search::new(likelihood, self.noise, self.readings.values.len());
        // Climbs from the rough fit's shape, smoother or else rougher, for as long as that pays.
        let mut round = search.tune(rough, false);
        let ways = [(&Smoothness::ALL[2..], 0.6, 1.0), (&Smoothness::ALL[..1], 3.0, -SLOPE_EVIDENCE)];
        for (shapes, scale, evidence) in ways {
            if round.kernel.shape != rough.shape {
                break;
            }
            for &shape in shapes {
                let start =
                    |scale: f64| Kernel { shape, length: scale * round.kernel.length, ..round.kernel };
                let fit = search.best_from([1.0, scale].map(start));
                if fit.deviance >= round.deviance - evidence {
                    break;
                }
                round = fit;
            }
        }
        if is_along_lines {
            return round;
        }
        let stretched = search.tune(round.kernel, true);
        // Weak evidence earns a part of the stretch, so that one reading more or less cannot flip the map.
        let gain = round.deviance - stretched.deviance;
        if gain <= STRETCH_EVIDENCE {
            return round;
        }
        let stretch = stretched.kernel.stretch.map(|log| log * (1.0 - STRETCH_EVIDENCE / gain));
        search.tune(Kernel { stretch, ..stretched.kernel }, false)
    }

    /// The likelihood of all the readings, as `kernel` pools them.
    fn pooled(&self, kernel: Kernel) -> Likelihood {
        let points = self.readings.points;
        let count = self.readings.values.len();
        if self.singles.len() <= EXACT_SITES && count <= ROUGH_READINGS {
            return Likelihood::new(self.singles.clone());
        }
        let tree = self.readings.tree(kernel, 0..count);
        let pools = tree.leaves().map(|leaf| {
            let entries = &tree.entries[leaf.entries()];
            let sum: Point = entries.iter().map(|entry| points[entry.reading as usize]).sum();
            Pool { point: sum / entries.len() as f64, value: leaf.value, count: entries.len() as f64 }
        });
        let mut likelihood = Likelihood::new(pools.collect());
        // Pools hide the scatter within them, which is the best evidence of the noise.
        if 2 * tree.leaf_count() < count && self.noise.is_none() {
            likelihood.add(&self.singles, 8);
        }
        likelihood
    }
}

/// A sample of the readings, with neighbours next to each other.
fn singles(readings: Scaled, is_noise_free: bool) -> Vec<Pool> {
    let count = readings.values.len();
    let sample = (0..count).filter(|&row| scattered(row) < ROUGH_READINGS as f64 / count as f64);
    let tree = readings.tree(Kernel::plain(Smoothness::Matern32, 1.0, 0.0), sample);
    let single = |row: usize| Pool { point: readings.points[row], value: readings.values[row], count: 1.0 };
    let mut singles: Vec<_> = tree.entries.iter().map(|entry| single(entry.reading as usize)).collect();
    for leaf in tree.leaves() {
        singles[leaf.entries()].sort_by(|a, b| a.point.z.total_cmp(&b.point.z));
    }
    // A row that a logger repeats says nothing of the noise, and a sensor without noise cannot differ from itself.
    singles.dedup_by(|a, b| {
        a.point.xy() == b.point.xy() && (a.value == b.value || (is_noise_free && a.point.z == b.point.z))
    });
    singles
}

/// A kernel that changes with time, if that explains the readings better than a still field does, even one that is
/// read by a sensor which lags or wanders.
fn change(search: &Search, still: Fit) -> Option<Kernel> {
    let quieter = |pace: f64| {
        [1.0, 0.05].map(|share| Kernel { pace, noise: share * still.kernel.noise, ..still.kernel })
    };
    let changing = search.best_from([0.3, 3.0, 30.0].into_iter().flat_map(quieter));
    let beats = |rival: Fit| changing.deviance < rival.deviance - CHANGE_EVIDENCE;
    let wandering = || {
        let start = |pace| [0.003, 0.1].map(|wander| Kernel { pace, wander, ..changing.kernel });
        search.best_from([30.0, 200.0, 1500.0].into_iter().flat_map(start))
    };
    (beats(still) && beats(wandering())).then_some(changing.kernel)
}
