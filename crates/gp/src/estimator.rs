//! A belief that learns its own model. It keeps what it has read, decides what of that to believe, refits now and
//! then, and keeps a chart of the field up to date.

use peakflock_core::{Bounds, Grid, Maps, Sites, Tick, Vec2};

use crate::{
    Belief, IsFree, ModelSettings, PriorMap, Sample, Surprise, Verdict, archive,
    chart::Chart,
    evidence::{Evidence, News},
    filtering::Filtering,
    fit::Fitter,
    hyperparameters::Hyperparameters,
    kriging::Kriging,
    prior::Trend,
    schedule::Schedule,
    tiles::Tiles,
};

/// The share of the region's side that the narrowest feature is, unless the caller says.
pub const FINEST: f64 = 0.01;
/// Tracks that run side by side differ by the same slope in several crossings running, so the field's own part in
/// each difference counts this many times.
const SHARED_SLOPES: f64 = 4.0;
/// How much a variance grows for each length that the field has moved on unwatched, and the most that it grows. Without
/// this, 95% intervals held half of a wind field whose low ground changed fastest.
const UNWATCHED: f64 = 20.0;
const MOST_UNWATCHED: f64 = 7.0;

#[derive(Clone, Debug)]
enum Method {
    Kriging(Box<Tiles>),
    /// Used once the settings say anything of the paper's model.
    Filter(Box<Filtering>),
}

#[derive(Clone, Debug)]
pub struct Estimator {
    settings: ModelSettings,
    noise_variance: f64,
    evidence: Evidence,
    fitter: Fitter,
    fitted: Hyperparameters,
    schedule: Schedule,
    method: Method,
    chart: Chart,
    tick: Option<Tick>,
}

impl Estimator {
    pub fn new(settings: &ModelSettings, bounds: Bounds, noise_variance: f64) -> Self {
        Self::resolving(FINEST * bounds.scale(), settings, bounds, noise_variance)
    }

    /// An estimator that allows for features as narrow as `finest`.
    pub fn resolving(finest: f64, settings: &ModelSettings, bounds: Bounds, noise_variance: f64) -> Self {
        let grid = settings.grid_over(bounds);
        let fitter = Fitter::new(bounds, noise_variance);
        let fitted = fitter.guess();
        let (method, extra_sites) = if settings.asks_for_filter() {
            let model = fitted.model(settings, settings.basis_over(bounds), bounds.scale());
            (Method::Filter(Filtering::new(&model, &grid, noise_variance).into()), Filtering::EXTRA_SITES)
        } else {
            let kriging = Kriging::new(bounds, finest, noise_variance, &fitted);
            (Method::Kriging(Tiles::new(grid, kriging).into()), Tiles::extra_sites(&grid))
        };
        let mut estimator = Self {
            settings: settings.clone(),
            noise_variance,
            evidence: Evidence::new(bounds, finest),
            fitter,
            fitted,
            schedule: Schedule::default(),
            method,
            chart: Chart::new(grid, extra_sites),
            tick: None,
        };
        estimator.chart.narrow_gaps(&[], 0, 0, 0.0);
        estimator.draw(0);
        estimator
    }

    /// Takes the sensors' time constant from their data sheet, in ticks, until readings show another.
    pub fn expect_lag(&mut self, ticks: f64) {
        // What a sensor has still to make up, over what it has made up since the tick before.
        self.evidence.stated_lag = ticks.recip().exp_m1().recip();
    }

    /// Starts from an earlier map, before any reading. The paper's filter has no place for one.
    pub fn start_from(&mut self, map: PriorMap) {
        let Method::Kriging(tiles) = &mut self.method else { return };
        self.fitted.mean = tiles.kriging.trend.insert(Trend::new(map)).level();
        self.refill(0, true);
        self.draw(0);
    }

    /// Keeps the sites inside a region, before any reading. `spot` gives a free point for a point of the grid, if
    /// its cell has one.
    pub fn confine(&mut self, spot: impl Fn(usize) -> Option<Vec2>, is_free: IsFree) {
        let Chart { sites, is_open, .. } = &mut self.chart;
        sites.median[is_open.len()..].fill(f64::NAN);
        for (cell, is_open) in is_open.iter_mut().enumerate() {
            *is_open = spot(cell).map(|spot| sites.positions[cell] = spot).is_some();
            if !*is_open {
                sites.median[cell] = f64::NAN;
            }
        }
        self.chart.is_free = is_free;
    }

    /// Makes news of high ground reach the sites first, for a caller that seeks only the highest place.
    pub fn favour_high_ground(&mut self) {
        self.chart.favours_high_ground = true;
    }

    /// Moves on to `tick`, takes in samples of that tick and earlier ones, and redraws the belief.
    pub fn observe(&mut self, tick: Tick, samples: &[Sample]) {
        let elapsed = self.tick.map_or(0, |last| tick.saturating_sub(last));
        // The prior holds at the first reading's tick.
        if self.tick.is_some() || !samples.is_empty() {
            self.tick = Some(tick);
        }
        let memory_ticks = self.noise_variance / (2.0 * self.fitted.rate * self.fitted.variance());
        match self.evidence.take(samples, memory_ticks.max(1.0)) {
            News::Added(added) => {
                let misfit = |sample: &Sample| self.surprise(sample.position, sample.value).misfit();
                let misfits: Vec<f64> = added.iter().map(misfit).collect();
                added.iter().zip(&misfits).for_each(|(sample, &misfit)| self.schedule.note(sample, misfit));
                self.chart.narrow_gaps(&added, elapsed, tick, self.fitted.length() * self.fitted.pace());
                let before = self.fitted;
                if self.refit(tick) {
                    self.refill(tick, self.fitted.is_far_from(&before));
                } else {
                    match &mut self.method {
                        Method::Kriging(tiles) => {
                            added.iter().zip(misfits).for_each(|(sample, misfit)| tiles.add(sample, misfit))
                        }
                        Method::Filter(filtering) => filtering.advance(elapsed, tick, &added),
                    }
                }
            }
            News::Revised => {
                let believed = self.evidence.believed();
                self.chart.forget_gaps();
                self.chart.narrow_gaps(&believed, 0, tick, self.fitted.length() * self.fitted.pace());
                self.schedule.revise(&believed, samples.len());
                self.refit(tick);
                self.refill(tick, true);
            }
        }
        self.draw(tick);
    }

    /// Fits the sensors and the model again, if that is due. Returns whether it was.
    fn refit(&mut self, tick: Tick) -> bool {
        if self.settings.is_complete() || !self.schedule.is_due(tick) {
            return false;
        }
        if self.schedule.is_cold() {
            self.fitted = self.improve(Fitter::COLD_SWEEPS);
        }
        self.schedule.restart(tick);
        let fitted = self.fitted;
        let unit = fitted.variance().sqrt();
        let kernel = fitted.kernel(unit);
        let side = self.chart.maps.grid.bounds.scale();
        let variance = |a: &Sample, b: &Sample, ticks_apart: f64| {
            let shared = kernel.in_space([((a.position - b.position) / side).norm_squared() as f32])[0]
                / (1.0 + kernel.change(ticks_apart as f32));
            let apart = 2.0 * unit * unit * f64::from(kernel.variance() - shared).max(0.0);
            let noise = (self.noise_variance + fitted.nugget) * (a.count.recip() + b.count.recip());
            SHARED_SLOPES * apart + noise
        };
        // Sensors that disagree look like a field that changes, and that would then excuse them. So they are tried first.
        self.evidence.calibrate(|a, b| variance(a, b, 0.0));
        if fitted.pace() > 0.0 && self.evidence.calibration.misfit > 1.0 {
            self.evidence.calibrate(|a, b| variance(a, b, (a.tick - b.tick).abs()));
        }
        self.fitted = self.improve(1);
        true
    }

    /// Fits the trend, if there is one, and then the model of what it leaves.
    fn improve(&mut self, sweeps: usize) -> Hyperparameters {
        let mut samples = self.evidence.believed();
        if let Method::Kriging(tiles) = &mut self.method
            && let Some(trend) = &mut tiles.kriging.trend
        {
            *trend = trend.fitted(&samples, self.noise_variance);
            samples.iter_mut().for_each(|sample| *sample = trend.residual(sample));
        }
        self.fitter.improve(&samples, sweeps)
    }

    fn refill(&mut self, tick: Tick, is_drastic: bool) {
        let believed = self.evidence.believed();
        match &mut self.method {
            Method::Kriging(tiles) => {
                tiles.kriging.restart(&self.fitted, tick as f64);
                tiles.refill(&believed, is_drastic);
            }
            Method::Filter(filtering) => {
                let side = self.chart.maps.grid.bounds.scale();
                let model = self.fitted.model(&self.settings, filtering.filter.model().basis, side);
                filtering.refill(&model, believed, tick);
            }
        }
    }

    fn draw(&mut self, tick: Tick) {
        self.chart.sites.length = self.fitted.length() * self.chart.maps.grid.bounds.scale();
        match &mut self.method {
            Method::Kriging(tiles) => tiles.draw(&mut self.chart, tick as f64),
            Method::Filter(filtering) => filtering.draw(&mut self.chart),
        }
    }

    pub fn belief(&self) -> Belief<'_> {
        let (prior_mean, unknown_variance, floor_variance) = match &self.method {
            Method::Kriging(_) => (self.fitted.mean, self.fitted.variance(), 0.0),
            Method::Filter(filtering) => {
                let model = filtering.filter.model();
                (model.mean, filtering.filter.unknown_variance().max(1e-200), model.residual_variance)
            }
        };
        Belief {
            maps: &self.chart.maps,
            trend_variance: &self.chart.even_variance,
            floor_variance,
            unknown_variance,
            prior_mean,
            prior_variance: unknown_variance + floor_variance,
            pace: self.fitted.pace(),
            length: self.chart.sites.length,
        }
    }

    /// The belief in the field's units: at the points of the grid, and around the highest readings.
    pub fn sites(&self) -> &Sites {
        &self.chart.sites
    }

    /// What readings show beyond the stated noise. A filter holds it as its residual.
    fn nugget(&self) -> f64 {
        if matches!(self.method, Method::Kriging(_)) { self.fitted.nugget } else { 0.0 }
    }

    /// The standard deviation of a reading, stated and learnt.
    pub fn noise_sd(&self) -> f64 {
        let lag = self.evidence.calibration.lag;
        (self.noise_variance * (1.0 + lag) + self.nugget()).sqrt()
    }

    /// How a reading compares with the belief.
    pub fn surprise(&self, position: Vec2, value: f64) -> Surprise {
        let maps = &self.chart.maps;
        let noise = self.noise_variance + self.nugget() + f64::MIN_POSITIVE;
        let miss = value - maps.grid.interpolate(&maps.mean, position).0;
        Surprise { miss: miss * miss / noise, doubt: maps.variance[maps.grid.nearest(position)] / noise }
    }

    /// How far the model can be trusted, from 0 to 1. It is 1 unless readings contradict even a fresh fit.
    pub fn credit(&self) -> f64 {
        if self.settings.is_complete() { 1.0 } else { self.schedule.credit() }
    }

    /// The least and greatest values that are believed.
    pub fn span(&self) -> Option<[f64; 2]> {
        self.evidence.span()
    }

    /// The verdict on each of one sensor's stretches, with its last sample, oldest first.
    pub fn verdicts(&self, sensor: u32) -> impl DoubleEndedIterator<Item = (Verdict, &Sample)> + Clone {
        self.evidence.record(sensor)
    }

    /// The posterior of the noise-free field over any grid.
    pub fn maps(&self, grid: &Grid) -> Maps {
        self.with_margins(match &self.method {
            Method::Filter(filtering) => filtering.filter.maps(grid),
            Method::Kriging(tiles) => tiles.kriging.maps(grid, self.tick.unwrap_or(0) as f64),
        })
    }

    /// Nearly the same for far less work, read off the estimator's own grid.
    pub fn sketch(&self, grid: &Grid) -> Maps {
        let own = &self.chart.maps;
        let [mean, variance] = [&own.mean, &own.variance].map(|map| own.grid.resample(map, grid));
        self.with_margins(Maps::normal(*grid, mean, variance))
    }

    /// Adds the doubts that a planner can do nothing about: of unexplained noise, of the sensors' common offset,
    /// and of change that is faster than any seen.
    fn with_margins(&self, mut maps: Maps) -> Maps {
        let own = &self.chart.sites;
        let per_length = self.belief().length.recip();
        let is_learnt = matches!(self.method, Method::Kriging(_));
        let widening = |cell: usize| {
            let moved_on = (own.void[cell] - own.gap[cell]) * per_length;
            if is_learnt { 1.0 + (UNWATCHED * moved_on).clamp(0.0, MOST_UNWATCHED) } else { 1.0 }
        };
        let widenings: Vec<f64> = (0..own.grid.point_count()).map(widening).collect();
        let margin = self.nugget() + self.evidence.calibration.common_variance;
        for (variance, widening) in maps.variance.iter_mut().zip(own.grid.resample(&widenings, &maps.grid)) {
            *variance = widening * *variance + margin;
        }
        maps
    }

    /// All that has been read. Observing it again rebuilds an estimator that believes nearly the same.
    pub fn samples(&self) -> &[Sample] {
        self.evidence.samples()
    }

    pub fn is_sound(&self) -> bool {
        let Maps { mean, variance, .. } = &self.chart.maps;
        let is_filter_sound = match &self.method {
            Method::Kriging(_) => true,
            Method::Filter(filtering) => filtering.filter.is_sound(),
        };
        is_filter_sound
            && self.samples().len() <= archive::CAPACITY
            && mean
                .iter()
                .zip(variance)
                .all(|(mean, variance)| mean.is_finite() && (0.0..f64::INFINITY).contains(variance))
    }
}
