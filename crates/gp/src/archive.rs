//! A bounded record of every reading, believed or not, and of which ones are of the same place.

use std::collections::BTreeMap;

use peakflock_core::{Bounds, Grid, Vec2};

use crate::{Sample, Stretch, numerics::simd::vectorised};

/// The most samples kept. Past it, the older ones are merged by place.
pub(crate) const CAPACITY: usize = 6000;
/// A search packs a sample's index into this many bits.
const INDEX_BITS: u32 = 13;
/// Readings of one stretch become one sample while they are within this share of the finest width, and this
/// many ticks, of its middle. Neither hides a source or a change that the model could resolve.
const MERGE_WITHIN: f64 = 0.25;
const MERGE_TICKS: f64 = 8.0;
/// Older samples are merged on a grid of this many points a side, or as much coarser as it takes.
const FIRST_SIDE: usize = 160;

/// What a stretch's readings have in common.
#[derive(Clone, Debug)]
pub(crate) struct Summary {
    pub(crate) stretch: Stretch,
    pub(crate) count: f64,
    pub(crate) mean: f64,
    pub(crate) span: [f64; 2],
    /// The jump with which it began, or zero if there was none or that reading has not come.
    pub(crate) opening: f64,
    /// Where that jump was.
    pub(crate) entry: Vec2,
    /// The sample that it gained last.
    pub(crate) latest: usize,
}

/// A sample, and the nearest one before it in the archive that was taken on another pass.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Pair {
    pub(crate) samples: [usize; 2],
    pub(crate) distance: f64,
}

#[derive(Clone, Debug)]
pub(crate) struct Archive {
    bounds: Bounds,
    pub(crate) finest: f64,
    pub(crate) samples: Vec<Sample>,
    /// For each sample, the index of its summary.
    pub(crate) owners: Vec<usize>,
    pub(crate) summaries: Vec<Summary>,
    pub(crate) summary_of: BTreeMap<Stretch, usize>,
    pub(crate) pairs: Vec<Pair>,
    /// Each sample's x and y in sides of the region, its sensor, and its last tick, laid out for a fast search.
    places: [Vec<f32>; 2],
    sensors: Vec<u32>,
    ends: Vec<u32>,
}

impl Archive {
    pub(crate) fn new(bounds: Bounds, finest: f64) -> Self {
        Self {
            bounds,
            finest,
            samples: Vec::new(),
            owners: Vec::new(),
            summaries: Vec::new(),
            summary_of: BTreeMap::new(),
            pairs: Vec::new(),
            places: Default::default(),
            sensors: Vec::new(),
            ends: Vec::new(),
        }
    }

    /// Returns the index of the sample's summary.
    pub(crate) fn add(&mut self, sample: Sample) -> usize {
        let owner = *self.summary_of.entry(sample.stretch).or_insert(self.summaries.len());
        if owner == self.summaries.len() {
            let span = [sample.value; 2];
            let latest = usize::MAX;
            self.summaries.push(Summary {
                stretch: sample.stretch,
                count: 0.0,
                mean: 0.0,
                span,
                opening: 0.0,
                entry: sample.position,
                latest,
            });
        }
        let summary = &mut self.summaries[owner];
        summary.count += sample.count;
        summary.mean += sample.count / summary.count * (sample.value - summary.mean);
        summary.span = [summary.span[0].min(sample.value), summary.span[1].max(sample.value)];
        if sample.is_opening() {
            summary.opening = sample.rise;
            summary.entry = sample.position;
        }
        let is_beside = |last: &&mut Sample| {
            (last.tick - sample.tick).abs() <= MERGE_TICKS
                && (last.position - sample.position).norm() <= MERGE_WITHIN * self.finest
                && !(last.is_opening() || sample.is_opening())
        };
        if let Some(last) = self.samples.get_mut(summary.latest).filter(is_beside) {
            last.absorb(&sample);
            self.ends[summary.latest] = self.ends[summary.latest].max(sample.tick as u32);
            return owner;
        }
        summary.latest = self.samples.len();
        let place = ((sample.position - self.bounds.min) / self.bounds.scale()).cast::<f32>();
        if let Some(other) = self.nearest_pass(&sample, place.into()) {
            let distance = (self.samples[other].position - sample.position).norm();
            self.pairs.push(Pair { samples: [self.samples.len(), other], distance });
        }
        self.places[0].push(place.x);
        self.places[1].push(place.y);
        self.sensors.push(sample.stretch.sensor);
        self.ends.push(sample.tick as u32);
        self.owners.push(owner);
        self.samples.push(sample);
        owner
    }

    /// The nearest sample that is not the same sensor's of a moment before or after.
    fn nearest_pass(&self, sample: &Sample, [x, y]: [f32; 2]) -> Option<usize> {
        let sensor = sample.stretch.sensor;
        let tick = sample.tick as u32;
        let count = self.samples.len().min(1 << INDEX_BITS);
        let [xs, ys] = self.places.each_ref().map(|axis| &axis[..count]);
        let sensors = &self.sensors[..count];
        let ends = &self.ends[..count];
        let is_settled = sample.stretch == Stretch::SETTLED;
        let least = vectorised(
            #[inline(always)]
            move || {
                let mut least = u32::MAX;
                for index in 0..if is_settled { 0 } else { count } {
                    let squared = (xs[index] - x).powi(2) + (ys[index] - y).powi(2);
                    let is_same_pass = (sensors[index] == sensor) & (ends[index].abs_diff(tick) <= 1);
                    let key = squared.to_bits() >> INDEX_BITS << INDEX_BITS | index as u32;
                    least = least.min(if is_same_pass { u32::MAX } else { key });
                }
                least
            },
        );
        (least != u32::MAX).then_some(least as usize % (1 << INDEX_BITS))
    }

    /// Keeps the newest quarter as it is. The rest become what `settle` makes of each, given its summary's index,
    /// merged by place. `memory_ticks` is about how long a reading stays as good as a new one.
    pub(crate) fn compact(&mut self, memory_ticks: f64, settle: impl Fn(&Sample, usize) -> Option<Sample>) {
        let mut order: Vec<_> = self.samples.iter().zip(self.owners.iter().copied()).collect();
        order.sort_by(|a, b| a.0.tick.total_cmp(&b.0.tick));
        let recent = order.split_off(order.len() - CAPACITY / 4);
        let mut older: Vec<Sample> =
            order.into_iter().filter_map(|(sample, owner)| settle(sample, owner)).collect();
        let mut grid = Grid::about(self.bounds, FIRST_SIDE);
        while older.len() > CAPACITY / 2 {
            let mut cells = BTreeMap::<usize, Sample>::new();
            for sample in &older {
                let merged =
                    cells.entry(grid.nearest(sample.position)).or_insert(Sample { count: 0.0, ..*sample });
                merged.count /= 1.0 + (sample.tick - merged.tick).max(0.0) / memory_ticks;
                merged.absorb(sample);
            }
            older = cells.into_values().collect();
            older.sort_by(|a, b| a.tick.total_cmp(&b.tick));
            grid.counts = grid.counts.map(|count| (count * 3 / 4).max(2));
        }
        let mut compacted = Self::new(self.bounds, self.finest);
        for sample in older.into_iter().chain(recent.into_iter().map(|(sample, _)| *sample)) {
            compacted.add(sample);
        }
        *self = compacted;
    }
}
