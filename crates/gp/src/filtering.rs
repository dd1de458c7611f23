//! Keeping a chart up to date with the paper's filter, for a user who has chosen its model.

use peakflock_core::{Grid, Tick, Vec2};

use crate::{Filter, Mapper, Model, Reading, Sample, chart::Chart, kriging::Prediction};

/// Readings that share a residual cost the cube of their number, so a crowd beyond this is taken as independent.
const MAX_CORRELATED: usize = 48;

#[derive(Clone, Debug)]
pub(crate) struct Filtering {
    pub(crate) filter: Filter,
    mapper: Mapper,
    noise_variance: f64,
}

impl Filtering {
    pub(crate) const EXTRA_SITES: usize = 1;

    pub(crate) fn new(model: &Model, grid: &Grid, noise_variance: f64) -> Self {
        Self { filter: Filter::new(model), mapper: Mapper::new(&model.basis, grid), noise_variance }
    }

    /// Replays the samples under a model, in steps of time over which the field changes little.
    pub(crate) fn refill(&mut self, model: &Model, mut samples: Vec<Sample>, now: Tick) {
        self.filter = Filter::new(model);
        samples.sort_by(|a, b| a.tick.total_cmp(&b.tick));
        let rate = (1.0 - model.decay).max(model.process_variance / (2.0 * model.prior_variance));
        let step = (0.01 / rate).clamp(1.0, 1e9);
        let steps_ago = |sample: &Sample| ((now as f64 - sample.tick) / step).floor();
        let mut reached = samples.first().map_or(now, |first| first.tick as Tick);
        for batch in samples.chunk_by(|a, b| steps_ago(a) == steps_ago(b)) {
            let end = (batch[batch.len() - 1].tick.ceil() as Tick).clamp(reached, now.max(reached));
            self.advance(end - reached, end, batch);
            reached = end;
        }
        self.filter.advance(now.saturating_sub(reached));
    }

    /// Moves on by `elapsed` ticks to `now`, and takes in samples from then or before.
    pub(crate) fn advance(&mut self, elapsed: Tick, now: Tick, samples: &[Sample]) {
        self.filter.advance(elapsed);
        let change_variance = self.filter.model().change_variance();
        let mut late = Vec::new();
        let mut current = Vec::new();
        for sample in samples {
            let age = (now as f64 - sample.tick).max(0.0);
            let noise_variance = self.noise_variance / sample.count + change_variance * age;
            let reading = Reading { position: sample.position, value: sample.value, noise_variance };
            if age > 0.0 || current.len() == MAX_CORRELATED { &mut late } else { &mut current }.push(reading);
        }
        self.filter.update_independent(&late);
        self.filter.update(&current);
    }

    /// Draws every cell, and one site at the top of the parabola through the best cell and those beside it.
    pub(crate) fn draw(&mut self, chart: &mut Chart) {
        let reach = 0.5 * self.filter.model().basis.width;
        let maps = self.mapper.draw(&self.filter);
        for (cell, (&mean, &variance)) in maps.mean.iter().zip(&maps.variance).enumerate() {
            chart.set_cell(cell, Prediction { mean, variance, even_variance: variance, reach });
        }
        chart.sites.median[maps.mean.len()] = f64::NAN;
        let Some(best) = chart.sites.best() else { return };
        let [columns, _] = maps.grid.counts;
        let variance = maps.variance[best];
        let mut mean = maps.mean[best];
        let mut shift = Vec2::zeros();
        for (axis, index, stride) in [(0, best % columns, 1), (1, best / columns, columns)] {
            if (1..maps.grid.counts[axis] - 1).contains(&index) {
                let [before, after] =
                    [best - stride, best + stride].map(|cell| maps.mean[cell] - maps.mean[best]);
                if before < 0.0 && after < 0.0 {
                    shift[axis] = 0.5 * (before - after) / (before + after);
                    mean += 0.25 * (after - before) * shift[axis];
                }
            }
        }
        let top = maps.grid.point(best) + shift.component_mul(&maps.grid.spacing());
        chart.set_extra(0, top, Prediction { mean, variance, even_variance: variance, reach });
    }
}
