//! A raster as a field: bilinear between cell centres, and linear between layers.

use peakflock_core::{Peak, Raster, Region, Vec2};

use super::extremes::Extremes;

/// A raster, with the few cells that can ever be its extremes picked out once for all runs.
pub struct Cells {
    raster: Raster,
    /// From each layer to the next: the free cells that may be the highest, and the lowest.
    contenders: Vec<[Vec<usize>; 2]>,
    range: f64,
}

/// A time between two layers.
#[derive(Clone, Copy)]
pub(super) struct Moment {
    earlier: usize,
    later: usize,
    weight: f64,
}

impl Cells {
    /// `None` if no cell with data has its centre in the free part of the region.
    pub fn new(raster: Raster, region: &Region) -> Option<Self> {
        let last = raster.layers.len() - 1;
        let mut cells = Self { raster, contenders: Vec::new(), range: 0.0 };
        let mut low = f64::MAX;
        let mut high = f64::MIN;
        for earlier in 0..last.max(1) {
            let later = (earlier + 1).min(last);
            let [highest, lowest] = [1.0, -1.0].map(|sign| cells.contenders([earlier, later], sign, region));
            cells.contenders.push([highest?, lowest?]);
            for weight in [0.0, 1.0] {
                let extremes = cells.extremes(Moment { earlier, later, weight });
                (low, high) = (low.min(extremes.lowest.value), high.max(extremes.peak.value));
            }
        }
        Some(Self { range: high - low, ..cells })
    }

    /// A cell that is under the midway leader in both layers is under it all the way between them.
    fn contenders(&self, layers: [usize; 2], sign: f64, region: &Region) -> Option<Vec<usize>> {
        let [before, after] = layers.map(|layer| &self.raster.layers[layer].values);
        let ends = || before.iter().zip(after).map(|(a, b)| (sign * a, sign * b)).enumerate();
        let is_free = |cell| region.is_free(self.raster.centre(cell));
        let mut leader = None;
        let mut best = (f64::NEG_INFINITY, f64::NEG_INFINITY);
        for (cell, (a, b)) in ends() {
            if a + b > best.0 + best.1 && is_free(cell) {
                (leader, best) = (Some(cell), (a, b));
            }
        }
        let rivals = ends().filter(|&(cell, (a, b))| (a > best.0 || b > best.1) && is_free(cell));
        Some([leader?].into_iter().chain(rivals.map(|(cell, _)| cell)).collect())
    }

    pub(super) fn range(&self) -> f64 {
        self.range
    }

    pub(super) fn changes(&self) -> bool {
        self.raster.layers.len() > 1
    }

    /// The moment at this share of the time axis. Past the end, the last layer holds.
    pub(super) fn moment(&self, share: f64) -> Moment {
        let layers = &self.raster.layers;
        let last = self.raster.layers.len() - 1;
        let time = layers[0].time + share * (layers[last].time - layers[0].time);
        let later = layers.partition_point(|layer| layer.time <= time).max(1).min(last);
        let earlier = later.saturating_sub(1);
        let gap = layers[later].time - layers[earlier].time;
        let weight = if gap > 0.0 { ((time - layers[earlier].time) / gap).min(1.0) } else { 1.0 };
        Moment { earlier, later, weight }
    }

    fn cell(&self, Moment { earlier, later, weight }: Moment, cell: usize) -> f64 {
        let [before, after] = [earlier, later].map(|layer| self.raster.layers[layer].values[cell]);
        (1.0 - weight) * before + weight * after
    }

    pub(super) fn extremes(&self, moment: Moment) -> Extremes {
        let [highest, lowest] = &self.contenders[moment.earlier];
        let at = |&cell: &usize| Peak::new(self.raster.centre(cell), self.cell(moment, cell));
        let by_value = |a: &Peak, b: &Peak| a.value.total_cmp(&b.value);
        Extremes {
            peak: highest.iter().map(at).max_by(by_value).unwrap_or_default(),
            lowest: lowest.iter().map(at).min_by(by_value).unwrap_or_default(),
        }
    }

    pub(super) fn value(&self, moment: Moment, point: Vec2) -> f64 {
        self.raster.interpolate(point, |cell| self.cell(moment, cell))
    }
}
