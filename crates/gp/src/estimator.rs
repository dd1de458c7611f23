//! A filter that learns its own model: it keeps an archive of what it has read, refits now and then, and
//! rebuilds itself when the fit has moved.

use peakflock_core::{Bounds, Grid, Maps, Tick, Vec2};

use crate::{
    Belief, Filter, Mapper, ModelSettings, Reading, Sample, Surprise,
    archive::{self, Archive},
    detail::Detail,
    fit::Fitter,
    hyperparameters::{Hyperparameters, LENGTHS},
    schedule::Schedule,
};

/// Readings that share a residual cost the cube of their number, so a crowd beyond this is taken as independent.
const MAX_CORRELATED: usize = 48;

/// Detail under this share of the sensor's noise variance is not worth drawing.
const NEGLIGIBLE_DETAIL: f64 = 0.05;

/// How long ago a place was read is judged on a grid of about this many points a side.
const STALENESS_SIDE: usize = 9;
/// The share of a place's drift that newer readings elsewhere do not reveal.
const UNFORESEEN: f64 = 0.7;

#[derive(Clone, Debug)]
pub struct Estimator {
    settings: ModelSettings,
    noise_variance: f64,
    archive: Archive,
    fitter: Fitter,
    fitted: Hyperparameters,
    schedule: Schedule,
    filter: Filter,
    mapper: Mapper,
    /// Present unless the user has set the residual.
    detail: Option<(Detail, Maps)>,
    tick: Option<Tick>,
    /// Readings on their way to the filter: earlier ticks', and this one's.
    queues: [Vec<Reading>; 2],
}

impl Estimator {
    pub fn new(settings: &ModelSettings, bounds: Bounds, noise_variance: f64) -> Self {
        let basis = settings.basis_over(bounds);
        let grid = settings.grid_over(bounds);
        let fitter = Fitter::new(settings, basis, noise_variance);
        let fitted = fitter.guess();
        let mapper = Mapper::new(&basis, &grid);
        let with_detail = || (Detail::new(grid, LENGTHS[0] * basis.width), mapper.maps().clone());
        let mut estimator = Self {
            settings: settings.clone(),
            noise_variance,
            archive: Archive::new(grid),
            fitter,
            fitted,
            schedule: Schedule::default(),
            filter: Filter::new(&fitted.model(settings, basis)),
            detail: settings.residual_variance.is_none().then(with_detail),
            mapper,
            tick: None,
            queues: Default::default(),
        };
        estimator.restart_detail();
        estimator.draw(0);
        estimator
    }

    /// Moves on to `tick`, takes in samples of that tick and earlier ones, and redraws the belief.
    pub fn observe(&mut self, tick: Tick, samples: &[Sample]) {
        let elapsed = self.tick.map_or(0, |last| tick.saturating_sub(last));
        // The prior holds at the first reading's tick.
        if self.tick.is_some() || !samples.is_empty() {
            self.tick = Some(tick);
        }
        let memory_ticks = self.noise_variance / self.filter.model().change_variance();
        for sample in samples {
            self.archive.add(*sample, memory_ticks.max(1.0));
            self.schedule.note(sample, self.surprise(sample.position, sample.value));
        }
        if !self.refit(tick) {
            self.filter.advance(elapsed);
            self.assimilate(tick as f64, samples);
        }
        self.draw(tick);
    }

    /// Fits the model again if that is due. Returns whether the filter was rebuilt.
    fn refit(&mut self, tick: Tick) -> bool {
        if self.settings.is_complete() || !self.schedule.is_due(tick) {
            return false;
        }
        let current = (!self.schedule.is_cold()).then_some(&self.fitted);
        let better = self.fitter.improve(self.archive.samples(), current);
        self.schedule.restart(tick);
        better.map(|fitted| self.rebuild(fitted, tick)).is_some()
    }

    /// Replays the archive under a new model, in steps of time over which the field changes little.
    fn rebuild(&mut self, fitted: Hyperparameters, tick: Tick) {
        self.fitted = fitted;
        self.filter = Filter::new(&fitted.model(&self.settings, self.filter.model().basis));
        self.restart_detail();
        let mut samples = self.archive.samples().to_vec();
        samples.sort_by(|a, b| a.tick.total_cmp(&b.tick));
        let step = (0.01 / fitted.rate).clamp(1.0, 1e9);
        let steps_ago = |sample: &Sample| ((tick as f64 - sample.tick) / step).floor();
        let mut reached = samples[0].tick as Tick;
        for batch in samples.chunk_by(|a, b| steps_ago(a) == steps_ago(b)) {
            let end = (batch[batch.len() - 1].tick.ceil() as Tick).clamp(reached, tick.max(reached));
            self.filter.advance(end - reached);
            self.assimilate(end as f64, batch);
            reached = end;
        }
        self.filter.advance(tick.saturating_sub(reached));
    }

    fn restart_detail(&mut self) {
        let variance = self.fitted.detail_variance();
        let model = self.filter.model();
        if let Some((detail, _)) = &mut self.detail {
            detail.restart(variance, model.change_variance() + 2.0 * self.fitted.rate * variance);
        }
    }

    /// The nugget, unless the filter holds it as its residual.
    fn loose_nugget(&self) -> f64 {
        if self.filter.model().residual_variance > 0.0 { 0.0 } else { self.fitted.nugget }
    }

    /// Gives the filter, which stands at `tick`, samples from then or before.
    fn assimilate(&mut self, tick: f64, samples: &[Sample]) {
        let warp = self.fitted.warp;
        let nugget = self.loose_nugget();
        let model = self.filter.model();
        let [late, current] = &mut self.queues;
        for sample in samples {
            let noise_variance =
                (self.noise_variance * warp.slope(sample.value).powi(2) + nugget) / sample.count;
            let mut reading =
                Reading { position: sample.position, value: warp.apply(sample.value), noise_variance };
            if let Some((detail, _)) = &mut self.detail {
                reading.noise_variance = detail.add(&reading, sample.tick);
            }
            let age = tick - sample.tick;
            reading.noise_variance += model.change_variance() * age.max(0.0);
            if age > 0.0 || current.len() == MAX_CORRELATED { &mut *late } else { &mut *current }
                .push(reading);
        }
        if !self.settings.is_complete() {
            merge_neighbours(
                late,
                &Grid {
                    counts: model.basis.centres.counts.map(|count| 5 * count / 2),
                    ..model.basis.centres
                },
            );
        }
        if model.residual_variance == 0.0 {
            late.append(current);
        }
        self.filter.update_independent(late);
        self.filter.update(current);
        self.queues.iter_mut().for_each(Vec::clear);
    }

    fn draw(&mut self, tick: Tick) {
        let trend = self.mapper.draw(&self.filter);
        if let Some((detail, refined)) = &mut self.detail {
            if self.fitted.detail_variance() > NEGLIGIBLE_DETAIL * self.noise_variance {
                detail.refine(trend, tick as f64, refined);
            } else {
                refined.mean.copy_from_slice(&trend.mean);
                refined.variance.copy_from_slice(&trend.variance);
            }
        }
    }

    pub fn belief(&self) -> Belief<'_> {
        let model = self.filter.model();
        let trend = self.mapper.maps();
        let unknown_variance = self.filter.unknown_variance().max(1e-200);
        Belief {
            maps: self.detail.as_ref().map_or(trend, |(_, refined)| refined),
            trend_variance: &trend.variance,
            floor_variance: model.residual_variance,
            unknown_variance,
            prior_mean: model.mean,
            prior_variance: unknown_variance + self.fitted.detail_variance() + model.residual_variance,
        }
    }

    /// How a reading compares with the belief.
    pub fn surprise(&self, position: Vec2, value: f64) -> Surprise {
        let maps = self.belief().maps;
        let warp = self.fitted.warp;
        let noise = self.noise_variance * warp.slope(value).powi(2) + self.loose_nugget() + f64::MIN_POSITIVE;
        let miss = warp.apply(value) - maps.grid.interpolate(&maps.mean, position).0;
        Surprise { miss: miss * miss / noise, doubt: maps.variance[maps.grid.nearest(position)] / noise }
    }

    /// Where within a cell of the belief's grid its value holds best: amid its readings, if it has any.
    pub fn place_of(&self, cell: usize) -> Vec2 {
        let centroid = self.detail.as_ref().and_then(|(detail, _)| detail.centroid(cell));
        centroid.unwrap_or(self.mapper.maps().grid.point(cell))
    }

    /// A mean and variance of the belief, in the field's units.
    pub fn unwarp(&self, mean: f64, variance: f64) -> (f64, f64) {
        self.fitted.warp.undo_gaussian(mean, variance + self.loose_nugget())
    }

    /// A value in the field's units, on the belief's scale.
    pub fn warp(&self, value: f64) -> f64 {
        self.fitted.warp.apply(value)
    }

    /// The least and greatest values read so far.
    pub fn span(&self) -> Option<[f64; 2]> {
        self.schedule.span()
    }

    /// The posterior of the noise-free field over any grid, in the field's units.
    pub fn maps(&self, grid: &Grid) -> Maps {
        let mut maps = match &self.detail {
            Some((_, refined)) => {
                let [mean, variance] =
                    [&refined.mean, &refined.variance].map(|map| refined.grid.resample(map, grid));
                Maps::normal(*grid, mean, variance)
            }
            None => self.filter.maps(grid),
        };
        self.allow_for_drift(&mut maps);
        for (mean, variance) in maps.mean.iter_mut().zip(&mut maps.variance) {
            (*mean, *variance) = self.unwarp(*mean, *variance);
        }
        maps
    }

    /// The filter's doubt about a place grows in step with time, but steady drift grows with its square, and
    /// outruns it where nobody has been for long.
    fn allow_for_drift(&self, maps: &mut Maps) {
        let drift = self.fitted.drift;
        let Some(now) = self.tick.filter(|_| drift > 0.0) else { return };
        let grid = Grid::about(self.mapper.maps().grid.bounds, STALENESS_SIDE);
        let most = UNFORESEEN * 2.0 * self.fitted.trend_variance();
        let lost = |age: f64| most * (1.0 - (1.0 + (drift * age).powi(2)).recip());
        let floors: Vec<f64> = self.archive.ages(&grid, now as f64).into_iter().map(lost).collect();
        for (variance, floor) in maps.variance.iter_mut().zip(grid.resample(&floors, &maps.grid)) {
            *variance = variance.max(floor);
        }
    }

    /// All that has been read. Observing it again rebuilds an estimator that believes nearly the same.
    pub fn samples(&self) -> &[Sample] {
        self.archive.samples()
    }

    pub fn is_sound(&self) -> bool {
        let Maps { mean, variance, .. } = self.belief().maps;
        self.filter.is_sound()
            && self.samples().len() <= archive::CAPACITY
            && mean
                .iter()
                .zip(variance)
                .all(|(mean, variance)| mean.is_finite() && (0.0..f64::INFINITY).contains(variance))
    }
}

/// Replaces the readings of each cell by their weighted mean. The cells are well under a basis function's
/// width, so the trend loses little, and the filter has far fewer readings to take in.
fn merge_neighbours(readings: &mut Vec<Reading>, cells: &Grid) {
    readings.sort_by_cached_key(|reading| cells.nearest(reading.position));
    readings.dedup_by(|next, merged| {
        let is_same_cell = cells.nearest(next.position) == cells.nearest(merged.position);
        let total = merged.noise_variance + next.noise_variance;
        if is_same_cell && total > 0.0 {
            let share = merged.noise_variance / total;
            merged.position = merged.position.lerp(&next.position, share);
            merged.value += share * (next.value - merged.value);
            merged.noise_variance = share * next.noise_variance;
        }
        is_same_cell
    });
}
