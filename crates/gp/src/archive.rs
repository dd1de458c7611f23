//! A bounded record of every reading, from which a model is fitted and a filter rebuilt.

use std::collections::BTreeMap;

use peakflock_core::{Grid, Vec2};
use serde::{Deserialize, Serialize};

/// The most samples kept. Past it, the older ones are merged by place.
pub(crate) const CAPACITY: usize = 6000;
/// Readings of one cell that are this close in time become one sample.
const MERGE_TICKS: f64 = 6.0;

/// The mean of `count` readings taken close together.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sample {
    pub tick: f64,
    pub position: Vec2,
    pub value: f64,
    pub count: f64,
}

impl Sample {
    pub fn single(tick: peakflock_core::Tick, position: Vec2, value: f64) -> Self {
        Self { tick: tick as f64, position, value, count: 1.0 }
    }

    pub(crate) fn absorb(&mut self, other: &Self) {
        self.count += other.count;
        let share = other.count / self.count;
        self.tick += share * (other.tick - self.tick);
        self.position += share * (other.position - self.position);
        self.value += share * (other.value - self.value);
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Archive {
    grid: Grid,
    samples: Vec<Sample>,
    /// For each cell, the index of the sample that it last gained.
    latest: Vec<u16>,
}

const NONE: u16 = u16::MAX;

impl Archive {
    pub(crate) fn new(grid: Grid) -> Self {
        Self { grid, samples: Vec::new(), latest: vec![NONE; grid.point_count()] }
    }

    pub(crate) fn samples(&self) -> &[Sample] {
        &self.samples
    }

    /// For each point of `grid`, the ticks since a reading there, or since the first anywhere.
    pub(crate) fn ages(&self, grid: &Grid, now: f64) -> Vec<f64> {
        let oldest = self.samples.iter().map(|sample| now - sample.tick).fold(0.0, f64::max);
        let mut ages = vec![oldest; grid.point_count()];
        for sample in &self.samples {
            let age = &mut ages[grid.nearest(sample.position)];
            *age = age.min(now - sample.tick);
        }
        ages
    }

    /// `memory_ticks` is about how long a reading stays as good as a new one.
    pub(crate) fn add(&mut self, sample: Sample, memory_ticks: f64) {
        let latest = &mut self.latest[self.grid.nearest(sample.position)];
        match self.samples.get_mut(usize::from(*latest)) {
            Some(last) if (last.tick - sample.tick).abs() <= MERGE_TICKS / 2.0 => last.absorb(&sample),
            _ => {
                *latest = self.samples.len() as u16;
                self.samples.push(sample);
            }
        }
        if self.samples.len() >= CAPACITY {
            self.compact(memory_ticks);
        }
    }

    /// Keeps the newest quarter as it is, and merges the rest on the finest grid that halves the whole.
    fn compact(&mut self, memory_ticks: f64) {
        self.samples.sort_by(|a, b| a.tick.total_cmp(&b.tick));
        let recent = self.samples.split_off(CAPACITY * 3 / 4);
        let mut grid = self.grid;
        while self.samples.len() > CAPACITY / 2 {
            let mut cells = BTreeMap::<usize, Sample>::new();
            for sample in &self.samples {
                let merged =
                    cells.entry(grid.nearest(sample.position)).or_insert(Sample { count: 0.0, ..*sample });
                merged.count /= 1.0 + (sample.tick - merged.tick).max(0.0) / memory_ticks;
                merged.absorb(sample);
            }
            self.samples = cells.into_values().collect();
            self.samples.sort_by(|a, b| a.tick.total_cmp(&b.tick));
            grid.counts = grid.counts.map(|count| (count * 3 / 4).max(2));
        }
        self.samples.extend(recent);
        self.latest.fill(NONE);
    }
}
