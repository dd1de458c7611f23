//! Chooses the kernel: whether it is stretched, has a second layer, is Gaussian, or changes with time.

use super::{
    kernel::{Kernel, Layer, Point},
    likelihood::{Likelihood, Pool},
    process::{EXACT_SITES, Scaled},
    search::{Fit, Search},
    tree::{Entry, pooled},
};
use crate::scattered;

/// The first, rough fit looks at no more readings than this.
const ROUGH_READINGS: usize = 10_000;
/// The blocks at the finest level of a rough likelihood, and of the last one.
const ROUGH_BLOCKS: usize = 10;
const BLOCKS: usize = 32;
/// What each of these must take off the deviance to be believed. The stretch's is Akaike's, for two parameters. On
/// surveys cut from real fields, halving or doubling it or the layer's moves the error by about 1%.
const STRETCH_EVIDENCE: f64 = 4.0;
const LAYER_EVIDENCE: f64 = 12.0;
const GAUSSIAN_EVIDENCE: f64 = 6.0;
const CHANGE_EVIDENCE: f64 = 25.0;
/// A second layer doubles the cost of every covariance, so it must also gain this for each site, as predictions that are
/// 0.5% sharper do. Without it, 100,000 heights of one mountain got a layer that made their map worse.
const LAYER_WORTH: f64 = 0.01;
/// A Gaussian kernel is not tried on a field that is rougher than this.
const NEARLY_GAUSSIAN: f64 = 1.3;

/// A first fit, to single readings, which says how far they can be pooled.
pub(super) struct RoughFit<'a> {
    points: &'a [Point],
    values: Vec<f64>,
    noise: Option<f64>,
    singles: Vec<Pool>,
    search: Search,
    still: Fit,
}

impl<'a> RoughFit<'a> {
    /// `noise` is the variance of a reading, if it is known.
    pub(super) fn new(points: &'a [Point], values: Vec<f64>, noise: Option<f64>) -> Self {
        let readings = Scaled { points, values: &values };
        let singles = singles(readings, noise == Some(0.0));
        let search = Search::new(Likelihood::new(&singles, ROUGH_BLOCKS), noise, readings.values.len());
        let spacing = (singles.len() as f64).sqrt().recip();
        let lengths = [0.15 * spacing, 0.5 * spacing, 0.1, 0.5];
        let starts = lengths.map(|length| [1e-3, 0.2].map(|noise| Kernel::plain(1.0, length, noise)));
        let still = search.tune(search.best_of(starts.into_iter().flatten()), false);
        Self { points, values, noise, singles, search, still }
    }

    pub(super) fn readings(&self) -> Scaled<'_> {
        Scaled { points: self.points, values: &self.values }
    }

    /// A search over more of the single readings than this fit took.
    pub(super) fn thorough(&self) -> Search {
        Search::new(Likelihood::new(&self.singles, BLOCKS), self.noise, self.values.len())
    }

    /// One round layer, for a still field.
    pub(super) fn simple(&self) -> Fit {
        gaussian_if_better(&self.search, self.still)
    }

    pub(super) fn still(&self) -> Fit {
        self.finish(self.still.kernel)
    }

    /// `None` unless the readings show that the field changes.
    pub(super) fn changing(&self) -> Option<Fit> {
        let has_times = self.points.iter().any(|point| point.z != 0.0);
        has_times.then(|| change(&self.search, self.still)).flatten().map(|rough| self.finish(rough))
    }

    fn finish(&self, rough: Kernel) -> Fit {
        let search = Search::new(self.likelihood(rough), self.noise, self.values.len());
        let round = gaussian_if_better(&search, search.tune(rough, false));
        let stretches = !search.likelihood.is_along_lines(3.0 * round.kernel.broad.length);
        let single = if stretches { stretch(&search, round) } else { round };
        // The second layer starts at a length like the first one's, a shorter one, or a much shorter one.
        let broad = single.kernel.broad;
        let split = |(longer, shorter, share): (f64, f64, f64)| Kernel {
            broad: Layer { length: longer * broad.length, smoothness: 1.2 * broad.smoothness, ..broad },
            fine: Some(Layer { variance: share, length: shorter * broad.length, ..broad }),
            ..single.kernel
        };
        let share = |shorter: f64| shorter.powf(2.0 * broad.smoothness);
        let starts = if broad.smoothness.is_finite() {
            vec![(4.0, 0.7, 0.5), (1.5, 0.15, share(0.15)), (1.0, 0.02, share(0.02))]
        } else {
            // Precise readings fit a Gaussian layer to the finest detail, and leave out what is broader.
            vec![(2.5, 0.9, 0.1)]
        };
        let bar = single.deviance - LAYER_EVIDENCE - LAYER_WORTH * search.likelihood.sites() as f64;
        search.tune_under(bar, search.best_of(starts.into_iter().map(split)), stretches).unwrap_or(single)
    }

    /// The likelihood of all the readings, as `kernel` pools them.
    fn likelihood(&self, kernel: Kernel) -> Likelihood {
        let count = self.values.len();
        if self.singles.len() <= EXACT_SITES && count <= ROUGH_READINGS {
            return Likelihood::new(&self.singles, BLOCKS);
        }
        let pools = pools(self.readings(), kernel);
        let mut likelihood = Likelihood::new(&pools, BLOCKS);
        // Pools hide the scatter within them, which is the best evidence of the noise.
        if 2 * pools.len() < count && self.noise.is_none() {
            likelihood.add(&self.singles.iter().collect::<Vec<_>>(), BLOCKS / 2);
        }
        likelihood
    }
}

/// The leaves of the readings' tree under this kernel.
fn pools(readings: Scaled, kernel: Kernel) -> Vec<Pool> {
    let mut entries = readings.entries(kernel, 0..readings.values.len());
    let pool = |leaf: &[Entry]| {
        let count = leaf.len() as f64;
        let point = leaf.iter().map(|entry| readings.points[entry.reading as usize]).sum::<Point>() / count;
        let value = leaf.iter().map(|entry| entry.value).sum::<f64>() / count;
        Pool { point, value, count, reading: leaf[0].reading }
    };
    pooled(&kernel.covariance(), &mut entries).map(pool).collect()
}

/// Slopes run on past the readings, so assuming them wrongly costs more than missing them.
fn gaussian_if_better(search: &Search, matern: Fit) -> Fit {
    let broad = matern.kernel.broad;
    if broad.smoothness < NEARLY_GAUSSIAN {
        return matern;
    }
    let bell = |share: f64| Layer { smoothness: f64::INFINITY, length: share * broad.length, ..broad };
    let starts = [0.3, 0.5, 0.75].map(|share| Kernel { broad: bell(share), ..matern.kernel });
    let gaussian = search.tune(search.best_of(starts), false);
    if gaussian.deviance < matern.deviance - GAUSSIAN_EVIDENCE { gaussian } else { matern }
}

/// Weak evidence earns a part of the stretch, so that one reading more or less cannot flip the map.
fn stretch(search: &Search, round: Fit) -> Fit {
    let stretched = search.tune(round.kernel, true);
    let share = 1.0 - STRETCH_EVIDENCE / (round.deviance - stretched.deviance).max(f64::MIN_POSITIVE);
    if share <= 0.0 {
        return round;
    }
    let mut kernel = stretched.kernel;
    kernel.broad.stretch = kernel.broad.stretch.map(|log| log * share);
    search.tune(kernel, false)
}

/// The rows that a rough fit looks at.
pub(super) fn sample(count: usize) -> impl Iterator<Item = usize> {
    (0..count).filter(move |&row| scattered(row) < ROUGH_READINGS as f64 / count as f64)
}

/// A sample of the readings, with neighbours next to each other.
fn singles(readings: Scaled, is_noise_free: bool) -> Vec<Pool> {
    let kernel = Kernel::plain(f64::INFINITY, 1.0, 0.0);
    let mut entries = readings.entries(kernel, sample(readings.values.len()));
    let mut singles = Vec::with_capacity(entries.len());
    for leaf in pooled(&kernel.covariance(), &mut entries) {
        let first = singles.len();
        singles.extend(leaf.iter().map(|&Entry { value, reading, .. }| Pool {
            point: readings.points[reading as usize],
            value,
            count: 1.0,
            reading,
        }));
        singles[first..].sort_by(|a, b| a.point.z.total_cmp(&b.point.z));
    }
    // A row that a logger repeats says nothing of the noise, and a sensor without noise cannot differ from itself.
    singles.dedup_by(|a, b| {
        a.point.xy() == b.point.xy() && (a.value == b.value || (is_noise_free && a.point.z == b.point.z))
    });
    singles
}

/// A kernel that changes with time, if that explains the readings better than a still field does, even one that is
/// read by a sensor which wanders.
fn change(search: &Search, still: Fit) -> Option<Kernel> {
    let quieter = |pace: f64| {
        let broad = Layer { pace, ..still.kernel.broad };
        [1.0, 0.05].map(|share| Kernel { broad, fine: None, noise: share * still.kernel.noise })
    };
    let changing = search.tune(search.best_of([0.3, 3.0, 30.0].into_iter().flat_map(quieter)), false);
    let beats = |rival: Fit| changing.deviance < rival.deviance - CHANGE_EVIDENCE;
    let wandering = || {
        let broad = Layer { pace: 0.0, ..changing.kernel.broad };
        let start = |pace| {
            [0.003, 0.1].map(|variance| {
                let wander = Layer { variance, length: f64::INFINITY, smoothness: 1.0, pace, ..broad };
                Kernel { broad, fine: Some(wander), ..changing.kernel }
            })
        };
        search.tune(search.best_of([30.0, 200.0, 1500.0].into_iter().flat_map(start)), false)
    };
    (beats(still) && beats(wandering())).then_some(changing.kernel)
}
