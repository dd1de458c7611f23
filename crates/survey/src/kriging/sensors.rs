//! Finds the sensors' lag and offsets, and gives the readings that perfect sensors would have taken.
//!
//! Both are judged by the likelihood of the field. Agents judge them by crossings, but a survey's lanes seldom cross.

use nalgebra::DVector;

use super::{
    delay,
    extent::Extent,
    fit::RoughFit,
    lag::{Series, Tracks},
    offsets::Offsets,
    warp::Warp,
};
use crate::{DataSheet, Readings, range};

/// What offsets must take off the deviance to be believed: three standard errors.
const EVIDENCE: f64 = 9.0;
/// Each round fits the kernel to the readings as the last one corrected them.
const ROUNDS: usize = 4;
/// With more sensors than this, they are stations rather than vehicles, and their offsets count as noise.
const MAX_SENSORS: usize = 128;
/// A lag that nobody stated may widen the range of the values by this factor. Any more, and it is likelier to be the
/// delay of a hose or a logger, which blurs nothing.
const MAX_SHARPENING: f64 = 1.5;

pub(crate) struct Corrected<'a> {
    raw: Readings<'a>,
    /// The readings with the lag undone, if there is one.
    series: Option<Series>,
    /// Their values less the offsets, if there are any.
    values: Option<Vec<f64>>,
    pub(crate) lag: f64,
    pub(crate) offsets: Vec<f64>,
    /// The variance of the mean of the offsets, which no comparison of the sensors can show.
    pub(crate) level_variance: f64,
}

impl<'a> Corrected<'a> {
    pub(crate) fn none(raw: Readings<'a>) -> Self {
        Self { raw, series: None, values: None, lag: 0.0, offsets: Vec::new(), level_variance: 0.0 }
    }

    pub(crate) fn new(raw: Readings<'a>, sheet: &DataSheet) -> Self {
        let mut corrected = Self::none(raw);
        let count = raw.sensors.and_then(|sensors| sensors.iter().max()).map_or(1, |&last| last as usize + 1);
        let stated_lag = sheet.lag;
        let extent = Extent::of(raw);
        let tracks = (stated_lag != Some(0.0)).then(|| Tracks::of(raw, extent.size)).flatten();
        if let (Some(tracks), Some(lag)) = (&tracks, stated_lag) {
            corrected.lag = lag;
            corrected.series = Some(tracks.undo(lag, 0.0));
        }
        let warp = Warp::new(raw.values, None);
        let tracks = tracks.filter(|tracks| stated_lag.is_none() && tracks.stride > 0.0 && warp.sd > 0.0);
        let has_offsets = (2..=MAX_SENSORS).contains(&count) && sheet.offset_sd != Some(0.0) && warp.sd > 0.0;
        let mut offsets = Offsets { each: DVector::zeros(count), sd: 0.0, evidence: 0.0 };
        for _ in 0..if has_offsets || tracks.is_some() { ROUNDS } else { 0 } {
            let readings = corrected.readings();
            let points: Vec<_> = readings.positions.iter().map(|&at| extent.point(at, None)).collect();
            let rough = RoughFit::new(&points, warp.apply_to(readings.values), None);
            let mut search = rough.thorough();
            let mut fit = rough.simple();
            let own = tracks.as_ref().and_then(|_| Tracks::of(readings, f64::INFINITY));
            let found = own.and_then(|own| delay::find(&own, extent, corrected.lag, &mut search, fit));
            let delay;
            (delay, fit) = found.unwrap_or((0.0, fit));
            if has_offsets {
                let sd = sheet.offset_sd.map(|sd| sd / warp.sd);
                let sensor_of = |row| readings.sensor(row) as usize;
                offsets = Offsets::fit(&search.likelihood, &fit, sensor_of, &offsets.each, sd);
            } else if delay == 0.0 {
                break;
            }
            if let Some(tracks) = tracks.as_ref().filter(|_| delay != 0.0) {
                // Undone in steps, a lag moves readings back by half an interval less than itself.
                let so_far = if corrected.lag > 0.0 { corrected.lag } else { tracks.interval / 2.0 };
                corrected.undo(tracks, so_far + delay);
            }
            corrected.take_off(offsets.each.iter().map(|offset| offset * warp.sd).collect());
        }
        let is_believed = has_offsets && (offsets.evidence > EVIDENCE || sheet.offset_sd.is_some());
        if !is_believed {
            corrected.take_off(Vec::new());
        }
        let sd = sheet.offset_sd.unwrap_or(if is_believed { offsets.sd * warp.sd } else { 0.0 });
        Self { level_variance: sd * sd / count as f64, ..corrected }
    }

    fn undo(&mut self, tracks: &Tracks, lag: f64) {
        let width = |values: &[f64]| {
            let [least, greatest] = range(values);
            greatest - least
        };
        let widest = MAX_SHARPENING * width(self.raw.values);
        let splits = [1.0, 0.5, 0.25, 1e-3].into_iter().filter(|_| lag > 0.0);
        let mut tried = splits.map(|share| tracks.undo(share * lag, (1.0 - share) * lag));
        self.series = tried.find(|series| width(&series.values) <= widest);
        self.lag = if self.series.is_some() { lag } else { 0.0 };
    }

    fn take_off(&mut self, offsets: Vec<f64>) {
        self.values = None;
        let readings = self.readings();
        let less = |(value, row)| value - offsets[readings.sensor(row) as usize];
        self.values = (!offsets.is_empty()).then(|| readings.values.iter().zip(0..).map(less).collect());
        self.offsets = offsets;
    }

    pub(crate) fn readings(&self) -> Readings<'_> {
        let readings = self.series.as_ref().map_or(self.raw, Series::readings);
        Readings { values: self.values.as_deref().unwrap_or(readings.values), ..readings }
    }

    /// How many times as noisy these readings are as the raw ones.
    pub(crate) fn noise_gain(&self) -> f64 {
        self.series.as_ref().map_or(1.0, |series| series.noise_gain)
    }
}
