//! A Gaussian process over any number of readings, solved exactly for one tile at a time.

use super::{
    kernel::{Covariance, Kernel, Layer, Point},
    neighbours::Focus,
    roughness::Roughness,
    system::System,
    tiles,
    tree::{Entry, Node, Tree},
    waves::Waves,
};

/// Up to this many sites, every tile has them all, and nothing is approximate.
pub(super) const EXACT_SITES: usize = 320;
/// A tile holds at most this many leaves with its rim, and is solved on as many of the nearest. Tiles of 48 that were
/// solved on 64 took a tenth longer on 100,000 heights, for no less error.
const TILE_LEAVES: usize = 96;
/// One point is solved on this many, which leaves it as wide a margin as a tile's edge has.
const POINT_LEAVES: usize = 32;

/// Readings scaled so that the survey's extent, its duration and the spread of its values are about one.
#[derive(Clone, Copy)]
pub(super) struct Scaled<'a> {
    pub(super) points: &'a [Point],
    pub(super) values: &'a [f64],
}

impl Scaled<'_> {
    /// These rows, carried by the kernel's metric.
    pub(super) fn entries(&self, kernel: Kernel, rows: impl Iterator<Item = usize>) -> Vec<Entry> {
        let metric = kernel.metric();
        rows.map(|at| Entry { point: metric(&self.points[at]), value: self.values[at], reading: at as u32 })
            .collect()
    }
}

pub(super) struct Process {
    pub(super) kernel: Kernel,
    /// The broad layer's variance, which is the unit of the kernel's.
    pub(super) variance: f64,
    pub(super) tree: Tree,
    covariance: Covariance,
    waves: Option<Waves>,
}

/// What is believed at a point.
#[derive(Clone, Copy)]
pub(super) struct Local {
    pub(super) mean: f64,
    /// Of the noise-free field.
    pub(super) variance: f64,
    /// The variance of a reading about the field.
    pub(super) noise: f64,
    /// The broad layer's variance hereabouts, which both of those are in step with.
    pub(super) unit: f64,
}

impl Process {
    pub(super) fn new(kernel: Kernel, variance: f64, readings: Scaled) -> Self {
        Self::of_rows(kernel, variance, readings, 0..readings.values.len())
    }

    pub(super) fn of_rows(
        kernel: Kernel,
        variance: f64,
        readings: Scaled,
        rows: impl Iterator<Item = usize>,
    ) -> Self {
        let covariance = kernel.covariance();
        let tree = Tree::new(&covariance, readings.entries(kernel, rows));
        Self { kernel, variance, tree, covariance, waves: None }
    }

    /// Under a Gaussian kernel of one layer, tunes it to all the readings at once and takes the mean from them, if that is
    /// affordable. `noise` is the variance of a reading, if it is known.
    pub(super) fn polish(&mut self, noise: Option<f64>) {
        let broad = self.kernel.broad;
        let is_one_bell = broad.smoothness.is_infinite() && self.kernel.fine.is_none();
        if !is_one_bell || broad.pace > 0.0 || self.tree.entries.len() <= EXACT_SITES {
            return;
        }
        // Readings that are all alike would leave no variance at all.
        if self.tree.entries.iter().all(|entry| entry.value == 0.0) {
            return;
        }
        let Some((waves, tuned)) = Waves::fit(&self.tree.entries, self.kernel.noise, noise) else { return };
        let broad = Layer { length: broad.length * tuned.length, ..broad };
        let kernel = Kernel { broad, fine: None, noise: tuned.noise };
        let covariance = kernel.covariance();
        let mut entries = std::mem::take(&mut self.tree.entries);
        entries.iter_mut().for_each(|entry| entry.point /= tuned.length);
        let tree = Tree::new(&covariance, entries);
        *self = Self { kernel, variance: tuned.variance, tree, covariance, waves: Some(waves) };
    }

    fn system(&self, focus: Focus, nearest: usize, most: usize) -> System<'_> {
        let (sites, radius) = focus.sites(&self.tree, &self.covariance, nearest, most);
        if self.tree.leaves.len() <= EXACT_SITES {
            return System::new(&self.covariance, sites);
        }
        System::about(&self.covariance, sites, self.tree.level, self.covariance.at(radius * radius))
    }

    pub(super) fn predict(&self, points: &[Point]) -> Vec<Local> {
        let points: Vec<_> = points.iter().map(self.kernel.metric()).collect();
        let exact = (self.tree.leaves.len() <= EXACT_SITES)
            .then(|| System::new(&self.covariance, self.tree.leaves().map(Node::datum).collect()));
        let blended = tiles::blend(&self.tree, TILE_LEAVES, &points, |area, points| {
            let centre = area.min.lerp(&area.max, 0.5).push(0.0);
            // The tile without its fading rim.
            let focus = Focus { centre, half_size: area.size().push(0.0) * 0.4, blind: None };
            let own;
            let system = match &exact {
                Some(system) => system,
                None => {
                    own = self.system(focus, TILE_LEAVES, EXACT_SITES);
                    &own
                }
            };
            self.beliefs(system, centre, points)
        });
        let local = |(point, [mean, variance, scale]): (&Point, [f64; 3])| Local {
            mean: self.waves.as_ref().map_or(mean, |waves| waves.improve(point.xy(), mean)),
            variance,
            noise: scale * self.kernel.noise,
            unit: scale,
        };
        points.iter().zip(blended).map(local).collect()
    }

    /// The belief at a point of the tree without the readings within `radius` of it. `None` if that leaves none.
    pub(super) fn predict_without(&self, point: Point, radius: Option<f64>) -> Option<Local> {
        let focus = Focus { centre: point, half_size: Point::zeros(), blind: radius };
        let system = self.system(focus, POINT_LEAVES, 0);
        (!system.factor.innovations().is_empty()).then(|| {
            let [mean, variance, scale] = self.beliefs(&system, point, &[point])[0];
            Local { mean, variance, noise: scale * self.kernel.noise, unit: scale }
        })
    }

    /// The mean, the variance and the local unit of variance at points around `centre`.
    fn beliefs(&self, system: &System, centre: Point, points: &[Point]) -> Vec<[f64; 3]> {
        let units = Roughness::of(system, centre, self.variance).at(points, self.tree.horizon());
        let belief = |((mean, variance), unit)| [mean, unit * variance, unit];
        system.predict(points).into_iter().zip(units).map(belief).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::{super::system::Datum, *};
    use crate::scattered;

    #[test]
    fn tiles_and_waves_stay_close_to_one_exact_system() {
        let place = |row: usize| Point::new(scattered(row), scattered(row * row), 0.0);
        let points: Vec<_> = (0..1500).map(place).collect();
        let asked: Vec<_> = (2000..2200).map(place).collect();
        let value = |(row, at): (usize, &Point)| {
            (9.0 * at.x).sin() * (7.0 * at.y).cos() + 0.6 * (scattered(row.pow(3) % 9973) - 0.5)
        };
        let values: Vec<_> = points.iter().enumerate().map(value).collect();
        for (smoothness, allowed) in [(0.5, 0.05), (2.5, 0.25), (f64::INFINITY, 0.1)] {
            let kernel = Kernel::plain(smoothness, 0.15, 0.03);
            let mut process = Process::new(kernel, 1.0, Scaled { points: &points, values: &values });
            process.polish(None);
            assert_eq!(process.waves.is_some(), smoothness.is_infinite());
            let metric = process.kernel.metric();
            let noise = process.kernel.noise;
            let site = |(point, &value)| Datum { point: metric(point), spread: 0.0, value, noise };
            let exact = System::new(&process.covariance, points.iter().zip(&values).map(site).collect())
                .predict(&asked.iter().map(&metric).collect::<Vec<_>>());
            let misses = process.predict(&asked).into_iter().zip(exact).map(|(got, (mean, variance))| {
                let share = got.variance / got.unit / variance;
                assert!((0.8..1.6).contains(&share), "{smoothness}: {share} of the variance");
                (got.mean - mean).powi(2) / variance
            });
            let miss_in_sd = (misses.sum::<f64>() / asked.len() as f64).sqrt();
            assert!(miss_in_sd < allowed, "{smoothness}: {miss_in_sd}");
        }
    }

    #[test]
    fn leaving_out_a_disc_is_like_never_having_read_there() {
        let points: Vec<_> =
            (0..30).map(|row| Point::new(scattered(row), scattered(row * row), 0.0)).collect();
        let values: Vec<_> = points.iter().map(|at| (9.0 * at.x).sin() + at.y).collect();
        let kernel = Kernel::plain(1.0, 1.0, 1e-4);
        let process = Process::new(kernel, 1.0, Scaled { points: &points, values: &values });
        for radius in [0.0, 0.2, 0.45] {
            let is_kept = |(at, _): &(&Point, &f64)| (*at - points[7]).norm() > radius;
            let (kept, values): (Vec<Point>, Vec<f64>) = points.iter().zip(&values).filter(is_kept).unzip();
            let fresh =
                Process::new(kernel, 1.0, Scaled { points: &kept, values: &values }).predict(&[points[7]]);
            let held_out = process.predict_without(points[7], Some(radius)).unwrap();
            assert!((held_out.mean - fresh[0].mean).abs() < 1e-6, "{radius}");
        }
        assert!(process.predict_without(points[7], Some(2.0)).is_none());
    }
}
