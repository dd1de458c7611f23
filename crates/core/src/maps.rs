//! A belief about a field over a grid, and what a goal has made of it.

use serde::{Deserialize, Serialize};

use crate::{AgentId, Grid, Z_95};

/// Asks these agents for their [`Maps`] over a grid.
#[derive(Clone, Debug)]
pub struct MapRequest {
    pub grid: Grid,
    pub agents: Vec<AgentId>,
}

/// A posterior over a grid, in the grid's order and the field's units.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Maps {
    pub grid: Grid,
    pub mean: Vec<f64>,
    pub variance: Vec<f64>,
    /// The low and high ends of each 95% interval. Without them, the posterior is normal.
    pub intervals: Option<Vec<[f64; 2]>>,
    pub findings: Findings,
}

impl Maps {
    pub fn normal(grid: Grid, mean: Vec<f64>, variance: Vec<f64>) -> Self {
        Self { grid, mean, variance, intervals: None, findings: Findings::default() }
    }

    /// The 95% interval of the field at one point of the grid.
    pub fn interval(&self, index: usize) -> [f64; 2] {
        let normal = || [-Z_95, Z_95].map(|z| self.mean[index] + z * self.variance[index].sqrt());
        self.intervals.as_ref().map_or_else(normal, |intervals| intervals[index])
    }

    /// Whether every list has one entry for each point of the grid.
    pub fn is_whole(&self) -> bool {
        let lengths = [
            Some(self.mean.len()),
            Some(self.variance.len()),
            self.intervals.as_ref().map(Vec::len),
            self.findings.p_above.as_ref().map(Vec::len),
        ];
        lengths.into_iter().flatten().all(|length| length == self.grid.point_count())
    }

    /// The maps of the field with its sign changed.
    pub fn negated(mut self) -> Self {
        self.mean.iter_mut().for_each(|mean| *mean = -*mean);
        self.intervals.iter_mut().flatten().for_each(|ends| *ends = [-ends[1], -ends[0]]);
        self
    }
}

/// The answers of the goals that ask for more than one place.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Findings {
    /// With a threshold: the chance that the field is over it, at each point of the grid.
    pub p_above: Option<Vec<f64>>,
    pub above: Option<Above>,
    /// Highest first.
    pub hot_spots: Option<Vec<HotSpot>>,
}

/// How much of the free region is over a threshold.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Above {
    pub share: f64,
    /// The 95% interval of the share.
    pub low: f64,
    pub high: f64,
    /// The share as an area, in the local frame's units.
    pub area: f64,
}

/// The top of one source.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct HotSpot {
    pub x: f64,
    pub y: f64,
    pub value: f64,
    /// The chance that it is over the threshold, and is not the flank of a higher source.
    pub probability: f64,
}
