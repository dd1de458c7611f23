//! A Gaussian process over any number of readings, solved exactly for one tile at a time.

use rayon::prelude::*;

use super::{
    kernel::{Kernel, Point, Smoothness},
    system::{Prediction, System},
    tree::{Entry, Tile, Tree},
    waves::Waves,
};

/// Up to this many sites there is one tile, and nothing is approximate.
pub(super) const EXACT_SITES: usize = 320;

/// Readings scaled so that the survey's extent, its duration and the spread of its values are about one.
#[derive(Clone, Copy)]
pub(super) struct Scaled<'a> {
    pub(super) points: &'a [Point],
    pub(super) values: &'a [f64],
}

impl Scaled<'_> {
    pub(super) fn tree(&self, kernel: Kernel, readings: impl Iterator<Item = usize>) -> Tree {
        let metric = kernel.metric();
        let entry =
            |at: usize| Entry { point: metric(&self.points[at]), value: self.values[at], reading: at as u32 };
        Tree::new(kernel, readings.map(entry).collect())
    }
}

pub(super) struct Process {
    pub(super) kernel: Kernel,
    pub(super) tree: Tree,
    root: Tile,
    waves: Option<Waves>,
    /// The most leaves in a tile, and the sites that a tile's system holds.
    sizes: [usize; 2],
}

impl Process {
    pub(super) fn new(kernel: Kernel, readings: Scaled) -> Self {
        Self::over(kernel, readings.tree(kernel, 0..readings.values.len()))
    }

    fn over(kernel: Kernel, tree: Tree) -> Self {
        // So many sites remain only where the field is rough for its noise, and then near sites screen the rest.
        let sizes = match tree.leaf_count() {
            ..=EXACT_SITES => [EXACT_SITES; 2],
            leaves if leaves <= 50_000 => [48, 192],
            _ => [24, 96],
        };
        Self { kernel, root: tree.root(), waves: None, tree, sizes }
    }

    /// Under a Gaussian kernel, tunes it to all the readings at once and takes the mean from them, if that is
    /// affordable. Gives the field's variance then. `noise` is the variance of a reading, if it is known.
    pub(super) fn polish(&mut self, noise: Option<f64>) -> Option<f64> {
        if self.kernel.shape != Smoothness::Gaussian
            || self.kernel.pace > 0.0
            || self.tree.entries.len() <= EXACT_SITES
        {
            return None;
        }
        let (waves, tuned) = Waves::fit(&self.tree.entries, self.kernel.noise, noise)?;
        let kernel = Kernel { length: self.kernel.length * tuned.length, noise: tuned.noise, ..self.kernel };
        let mut entries = std::mem::take(&mut self.tree.entries);
        entries.iter_mut().for_each(|entry| entry.point /= tuned.length);
        *self = Self { waves: Some(waves), ..Self::over(kernel, Tree::new(kernel, entries)) };
        Some(tuned.variance)
    }

    /// Beliefs about the noise-free field, with variances in units of the field's own.
    pub(super) fn predict(&self, points: &[Point]) -> Vec<Prediction> {
        self.by_tile(points, |system, _, _, points| {
            let polished = |(point, (mean, variance)): (&Point, Prediction)| {
                (self.waves.as_ref().and_then(|waves| waves.mean(point.xy())).unwrap_or(mean), variance)
            };
            points.iter().zip(system.predict(points)).map(polished).collect()
        })
    }

    /// The belief at each of these readings' points, without that reading or any that is pooled with it.
    pub(super) fn predict_held_out(&self, points: &[Point]) -> Vec<Prediction> {
        self.by_tile(points, |system, tile, nodes, points| {
            let site = |point| {
                let leaf = self.tree.descend(*tile, point, 1).node;
                nodes.iter().position(|&node| node == leaf).expect("a tile's own leaves are among its sites")
            };
            system.predict_without(points, &points.iter().map(site).collect::<Vec<_>>())
        })
    }

    /// The tiles follow from the readings alone, so a point's answer does not depend on what else is asked.
    fn by_tile(
        &self,
        points: &[Point],
        answer: impl Fn(&System, &Tile, &[usize], &[Point]) -> Vec<Prediction> + Sync,
    ) -> Vec<Prediction> {
        let metric = self.kernel.metric();
        let tile_of = |index: usize| self.tree.descend(self.root, &metric(&points[index]), self.sizes[0]);
        let mut order: Vec<_> = (0..points.len()).map(|index| (tile_of(index).node, index)).collect();
        order.sort_unstable();
        let groups: Vec<_> = order.chunk_by(|a, b| a.0 == b.0).collect();
        let answers = groups.par_iter().flat_map(|group| {
            let tile = tile_of(group[0].1);
            let nodes = self.tree.surroundings(&tile, self.sizes[1]);
            let sites: Vec<_> = nodes.iter().map(|&node| self.tree.site(node)).collect();
            let points: Vec<_> = group.iter().map(|&(_, index)| metric(&points[index])).collect();
            let system = System::new(self.kernel, &sites);
            points
                .par_chunks(1024)
                .flat_map_iter(|points| answer(&system, &tile, &nodes, points))
                .collect::<Vec<_>>()
        });
        let mut beliefs = vec![(0.0, 0.0); points.len()];
        order
            .iter()
            .zip(answers.collect::<Vec<_>>())
            .for_each(|(&(_, index), belief)| beliefs[index] = belief);
        beliefs
    }
}

#[cfg(test)]
mod tests {
    use super::{super::system::Datum, *};
    use crate::scattered;

    #[test]
    fn tiles_and_waves_stay_close_to_one_exact_system() {
        let place = |row: usize| Point::new(scattered(row), scattered(row * row), 0.0);
        let (points, asked): (Vec<_>, Vec<_>) =
            ((0..1500).map(place).collect(), (2000..2200).map(place).collect());
        let value = |(row, at): (usize, &Point)| {
            (9.0 * at.x).sin() * (7.0 * at.y).cos() + 0.6 * (scattered(row.pow(3) % 9973) - 0.5)
        };
        let values: Vec<_> = points.iter().enumerate().map(value).collect();
        for (shape, allowed) in
            [(Smoothness::Exponential, 0.05), (Smoothness::Matern52, 0.25), (Smoothness::Gaussian, 0.1)]
        {
            let mut process =
                Process::new(Kernel::plain(shape, 0.15, 0.03), Scaled { points: &points, values: &values });
            assert_eq!(process.polish(None).is_some(), shape == Smoothness::Gaussian);
            let kernel = process.kernel;
            let metric = process.kernel.metric();
            let site = |(point, &value)| Datum { point: metric(point), value, noise: kernel.noise };
            let sites: Vec<_> = points.iter().zip(&values).map(site).collect();
            let exact = System::new(kernel, &sites).predict(&asked.iter().map(&metric).collect::<Vec<_>>());
            let misses = process.predict(&asked).into_iter().zip(exact).map(|(got, exact)| {
                assert!(
                    (0.8..1.6).contains(&(got.1 / exact.1)),
                    "{shape:?}: variance {} for {}",
                    got.1,
                    exact.1
                );
                (got.0 - exact.0).powi(2) / exact.1
            });
            let miss_in_sd = (misses.sum::<f64>() / asked.len() as f64).sqrt();
            assert!(miss_in_sd < allowed, "{shape:?}: {miss_in_sd}");
        }
    }
}
