//! The part of the field that is finer than the basis, kept cell by cell on the map's grid.
//!
//! The paper's residual is new at every tick, but a ridge or a narrow plume is still there on the next
//! visit. This layer remembers it, and keeps an agent that lingers from being counted as news of the trend.

use peakflock_core::{Grid, Maps, Vec2};

use crate::{Reading, basis::bell, numerics::simd::vectorised};

/// The share of the detail that is a cell's own, however well its neighbours are known.
const OWN_SHARE: f64 = 0.15;

#[derive(Clone, Debug)]
pub(crate) struct Detail {
    grid: Grid,
    variance: f64,
    /// The variance that a cell's value gains in a tick.
    change_variance: f64,
    /// The correlation with the cell 1, 2, … steps away, along each axis.
    taps: [Vec<f64>; 2],
    /// For each cell: the filtered mean of its readings, where they were, and when the last was.
    values: Vec<f64>,
    centroids: Vec<Vec2>,
    ticks: Vec<f64>,
    /// The variance of each value at its tick. It is infinite where there has been no reading.
    errors: Vec<f64>,
    /// How well each cell's surroundings are known, and their departure from the trend weighted by that.
    coverage: Vec<f64>,
    departure: Vec<f64>,
    scratch: Vec<f64>,
}

impl Detail {
    pub(crate) fn new(grid: Grid, length: f64) -> Self {
        let taps = [0, 1].map(|axis| {
            let step = grid.spacing()[axis] / length;
            let reach = ((2.0 / step) as usize).min(grid.counts[axis] - 1).min(8);
            (1..=reach).map(|cells| bell((cells as f64 * step).powi(2) / 2.0)).collect()
        });
        let blank = || vec![0.0; grid.point_count()];
        Self {
            grid,
            variance: 0.0,
            change_variance: 0.0,
            taps,
            values: blank(),
            centroids: grid.points().collect(),
            ticks: blank(),
            errors: vec![f64::INFINITY; grid.point_count()],
            coverage: blank(),
            departure: blank(),
            scratch: blank(),
        }
    }

    /// Forgets every reading.
    pub(crate) fn restart(&mut self, variance: f64, change_variance: f64) {
        (self.variance, self.change_variance) = (variance, change_variance);
        self.errors.fill(f64::INFINITY);
        self.ticks.fill(0.0);
    }

    fn error(&self, cell: usize, tick: f64) -> f64 {
        self.errors[cell] + self.change_variance * (tick - self.ticks[cell]).max(0.0)
    }

    /// Where the readings of a cell were taken, if it has any.
    pub(crate) fn centroid(&self, cell: usize) -> Option<Vec2> {
        self.errors[cell].is_finite().then(|| self.centroids[cell])
    }

    /// Takes in a reading, and returns the noise variance that it has as evidence of the trend. Readings of
    /// one place share their detail, so n of them weigh 1/(detail + noise/n) together and not n/noise.
    pub(crate) fn add(&mut self, reading: &Reading, tick: f64) -> f64 {
        let cell = self.grid.nearest(reading.position);
        let known = self.variance * self.precision_around(cell, tick);
        let noise = reading.noise_variance + self.change_variance * (self.ticks[cell] - tick).max(0.0);
        let error = self.error(cell, tick);
        let gain = if error.is_finite() { error / (error + noise) } else { 1.0 };
        self.values[cell] += gain * (reading.value - self.values[cell]);
        self.centroids[cell] = self.centroids[cell].lerp(&reading.position, gain);
        self.errors[cell] = gain * noise;
        self.ticks[cell] = self.ticks[cell].max(tick);
        (1.0 + known) * ((1.0 + known) * reading.noise_variance + self.variance)
    }

    /// The precision with which earlier readings fix the detail in `cell`.
    fn precision_around(&self, cell: usize, tick: f64) -> f64 {
        let [columns, rows] = self.grid.counts;
        let column = cell % columns;
        let row = cell / columns;
        let around = |axis: usize, middle: usize, count: usize| {
            let taps = &self.taps[axis];
            (middle.saturating_sub(taps.len())..count.min(middle + taps.len() + 1)).map(move |index| {
                (index, index.abs_diff(middle).checked_sub(1).map_or(1.0, |steps| taps[steps]))
            })
        };
        let mut precision = 0.0;
        for (row, up) in around(1, row, rows) {
            for (column, across) in around(0, column, columns) {
                let shared = (up * across).powi(2);
                let other = row * columns + column;
                if self.errors[other].is_finite() {
                    precision += shared / (self.error(other, tick) + self.variance * (1.0 - shared));
                }
            }
        }
        precision
    }

    /// Writes `trend` with the detail added: first what the cells around say, then what each cell says itself.
    /// It is a cheap stand-in for kriging the departures from the trend.
    pub(crate) fn refine(&mut self, trend: &Maps, tick: f64, out: &mut Maps) {
        let variance = self.variance;
        let change = self.change_variance;
        let count = self.values.len();
        let values = &self.values[..count];
        let errors = &self.errors[..count];
        let ticks = &self.ticks[..count];
        let trend_mean = &trend.mean[..count];
        let trend_variance = &trend.variance[..count];
        let coverage = &mut self.coverage[..count];
        let departure = &mut self.departure[..count];
        let out_mean = &mut out.mean[..count];
        let out_variance = &mut out.variance[..count];
        let columns = self.grid.counts[0];
        let taps = &self.taps;
        let scratch = &mut self.scratch[..count];
        vectorised(
            #[inline(always)]
            move || {
                for cell in 0..count {
                    coverage[cell] = variance / (variance + errors[cell] + change * (tick - ticks[cell]));
                    departure[cell] = coverage[cell] * (values[cell] - trend_mean[cell]);
                }
                smooth(coverage, columns, taps, scratch);
                smooth(departure, columns, taps, scratch);
                for cell in 0..count {
                    let shrink = (1.0 + 0.5 * coverage[cell]).recip();
                    let nearby = trend_mean[cell]
                        + departure[cell] / (0.6 * shrink + 0.4 * shrink * shrink + coverage[cell]);
                    let own = variance * (OWN_SHARE + (1.0 - OWN_SHARE) * shrink * shrink);
                    let gain = own / (own + errors[cell] + change * (tick - ticks[cell]));
                    out_mean[cell] = nearby + gain * (values[cell] - nearby);
                    out_variance[cell] = (trend_variance[cell] * shrink * shrink + own) * (1.0 - gain);
                }
            },
        );
    }
}

/// Convolves a grid of values with symmetric taps along each axis.
#[inline(always)]
fn smooth(values: &mut [f64], columns: usize, [across, up]: &[Vec<f64>; 2], scratch: &mut [f64]) {
    shift_and_add(scratch, values, columns, up);
    shift_and_add(values, scratch, 1, across);
    // One long pass is far faster than one for each row, but it joins the end of a row to the next one's start.
    for joint in (columns..values.len()).step_by(columns) {
        for (steps, tap) in (1..).zip(across) {
            for before in joint - steps..joint {
                values[before] -= tap * scratch[before + steps];
                values[before + steps] -= tap * scratch[before];
            }
        }
    }
}

#[inline(always)]
fn shift_and_add(out: &mut [f64], source: &[f64], stride: usize, taps: &[f64]) {
    out.copy_from_slice(source);
    for (steps, tap) in (1..).zip(taps) {
        for (out, source) in out[steps * stride..].iter_mut().zip(source) {
            *out += tap * source;
        }
        for (out, source) in out.iter_mut().zip(&source[steps * stride..]) {
            *out += tap * source;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn smoothing_is_a_plain_convolution() {
        let columns = 7_usize;
        let rows = 5_usize;
        let taps = [vec![0.5, 0.25], vec![0.75]];
        let source: Vec<f64> = (0..columns * rows).map(|cell| (cell * cell % 11) as f64).collect();
        let mut smoothed = source.clone();
        smooth(&mut smoothed, columns, &taps, &mut vec![0.0; source.len()]);
        let tap = |axis: usize, steps: usize| {
            if steps == 0 { 1.0 } else { *taps[axis].get(steps - 1).unwrap_or(&0.0) }
        };
        for (cell, value) in smoothed.iter().enumerate() {
            let weight = |other: usize| {
                tap(0, (cell % columns).abs_diff(other % columns))
                    * tap(1, (cell / columns).abs_diff(other / columns))
            };
            assert_eq!(
                *value,
                source.iter().enumerate().map(|(other, value)| weight(other) * value).sum::<f64>()
            );
        }
    }
}
