//! The estimator, which learns its own model, on fields whose truth is known.

use std::f64::consts::TAU;

use peakflock_core::{Tick, random::stream};
use peakflock_gp::{Bounds, Estimator, Grid, Maps, ModelSettings, Sample, Vec2, fit_model};
use rand::RngExt;
use rand_distr::StandardNormal;

const NOISE_SD: f64 = 0.1;

fn bounds() -> Bounds {
    [0.0, 0.0, 100.0, 100.0].into()
}

fn grid() -> Grid {
    Grid { bounds: bounds(), counts: [41, 41] }
}

/// A draw of unit variance from a Gaussian process with a Gaussian kernel in space and in time.
fn waves(seed: u64, length: f64, period: f64) -> impl Fn(Vec2, Tick) -> f64 {
    let mut random = stream(seed, "waves", &[]);
    let mut wave = |_| {
        let [across, up, onward]: [f64; 3] = [(); 3].map(|()| random.sample(StandardNormal));
        (Vec2::new(across, up) / length, onward / period, random.random_range(0.0..TAU))
    };
    let waves: Vec<_> = (0..50).map(&mut wave).collect();
    move |point, tick| {
        0.2 * waves
            .iter()
            .map(|(wave, rate, phase)| (wave.dot(&point) + rate * tick as f64 + phase).cos())
            .sum::<f64>()
    }
}

/// Eight noisy readings a tick, at random places.
fn survey(field: &impl Fn(Vec2, Tick) -> f64, ticks: Tick) -> Vec<Vec<Sample>> {
    let mut random = stream(7, "survey", &[]);
    let mut read = |tick| {
        let position = bounds().at(Vec2::new(random.random(), random.random()));
        Sample::single(
            tick,
            position,
            field(position, tick) + NOISE_SD * random.sample::<f64, _>(StandardNormal),
        )
    };
    (0..ticks).map(|tick| (0..8).map(|_| read(tick)).collect()).collect()
}

fn estimator(settings: &ModelSettings, bounds: Bounds, noise_sd: f64, survey: &[Vec<Sample>]) -> Estimator {
    let mut estimator = Estimator::new(settings, bounds, noise_sd.powi(2));
    (0..).zip(survey).for_each(|(tick, samples)| estimator.observe(tick, samples));
    assert!(estimator.is_sound());
    estimator
}

fn maps(settings: &ModelSettings, survey: &[Vec<Sample>]) -> Maps {
    estimator(settings, bounds(), NOISE_SD, survey).maps(&grid())
}

/// The root mean square error, and the share of the truth inside the 95% intervals.
fn judge(maps: &Maps, truth: impl Fn(Vec2) -> f64) -> [f64; 2] {
    let squares: Vec<f64> =
        maps.grid.points().zip(&maps.mean).map(|(point, mean)| (truth(point) - mean).powi(2)).collect();
    let covered =
        squares.iter().zip(&maps.variance).filter(|(square, variance)| **square <= 3.84 * **variance).count();
    [(squares.iter().sum::<f64>() / squares.len() as f64).sqrt(), covered as f64 / squares.len() as f64]
}

fn fixed(width: f64, rate: f64) -> ModelSettings {
    let unset = ModelSettings { basis_width: Some(width), grid: Some([2, 2]), ..ModelSettings::default() };
    // The sum of the squared basis functions is about 1.9 for a derived lattice.
    let (prior_variance, decay) = (1.0 / 1.9, 1.0 - rate);
    ModelSettings {
        mean: Some(0.0),
        prior_variance: Some(prior_variance),
        decay: Some(decay),
        process_variance: Some(prior_variance * (1.0 - decay * decay)),
        residual_variance: Some(0.0),
        ..unset
    }
}

#[test]
fn the_learnt_model_is_close_to_the_best_fixed_one_and_knows_its_error() {
    let mut coverages = Vec::new();
    for (seed, length, period) in
        [(1, 9.0, 1e9), (2, 14.0, 1e9), (3, 25.0, 1e9), (4, 14.0, 250.0), (5, 25.0, 100.0)]
    {
        let field = waves(seed, length, period);
        let survey = survey(&field, 150);
        let judged = |settings: &ModelSettings| judge(&maps(settings, &survey), |point| field(point, 149));
        let rivals = [0.8, 1.0, 1.2]
            .into_iter()
            .flat_map(|width| [0.0, 3e-4, 1e-3, 3e-3].map(|rate| fixed(width * length, rate)));
        let best = rivals.map(|settings| judged(&settings)[0]).fold(f64::MAX, f64::min);
        let [error, coverage] = judged(&ModelSettings::default());
        assert!(error < 1.35 * best, "length {length}, period {period}: {error} against {best}");
        coverages.push(coverage);
    }
    let coverage = coverages.iter().sum::<f64>() / coverages.len() as f64;
    assert!((0.9..=0.985).contains(&coverage), "{coverages:?}");
}

#[test]
fn units_and_offsets_change_nothing() {
    let field = waves(6, 10.0, 300.0);
    let survey = survey(&|point, tick| field(point, tick).exp(), 60);
    let usual = maps(&ModelSettings::default(), &survey);
    for (length, origin, unit, zero) in [(1e-3, 0.0, 1e-9, 0.0), (250.0, 5e6, 40.0, 1e5)] {
        let moved = |point: Vec2| (length * point).add_scalar(origin);
        let bounds = Bounds { min: moved(bounds().min), max: moved(bounds().max) };
        let convert = |sample: &Sample| Sample {
            position: moved(sample.position),
            value: unit * sample.value + zero,
            ..*sample
        };
        let survey: Vec<Vec<_>> =
            survey.iter().map(|samples| samples.iter().map(convert).collect()).collect();
        let maps = estimator(&ModelSettings::default(), bounds, unit * NOISE_SD, &survey)
            .maps(&Grid { bounds, ..grid() });
        for cell in 0..maps.mean.len() {
            assert!(((maps.mean[cell] - zero) / unit - usual.mean[cell]).abs() < 1e-5);
            assert!((maps.variance[cell] / unit.powi(2) / usual.variance[cell] - 1.0).abs() < 1e-4);
        }
    }
}

#[test]
fn a_peak_narrower_than_a_cell_is_kept() {
    let (broad, narrow) = (Vec2::new(30.0, 70.0), Vec2::new(71.0, 22.0));
    let field = |point: Vec2, _| {
        3.0 * (-((point - broad) / 20.0).norm_squared()).exp()
            + 5.0 * (-((point - narrow) / 2.0).norm_squared()).exp()
    };
    let mut survey = survey(&field, 100);
    (60..63).for_each(|tick| survey[tick as usize].push(Sample::single(tick, narrow, field(narrow, tick))));
    let estimator = estimator(&ModelSettings::default(), bounds(), NOISE_SD, &survey);
    let sites = estimator.sites();
    assert!((sites.positions[sites.best().unwrap()] - narrow).norm() < 1.0);
}

#[test]
fn a_long_run_keeps_a_bounded_archive_and_its_map() {
    let field = waves(8, 15.0, 1e9);
    let estimator = estimator(&ModelSettings::default(), bounds(), NOISE_SD, &survey(&field, 1600));
    assert!(estimator.samples().len() < 6000);
    let mut rebuilt = Estimator::new(&ModelSettings::default(), bounds(), NOISE_SD.powi(2));
    rebuilt.observe(1599, estimator.samples());
    for estimator in [estimator, rebuilt] {
        let [error, _] = judge(&estimator.maps(&grid()), |point| field(point, 0));
        assert!(error < 0.4 * NOISE_SD, "{error}");
    }
}

#[test]
fn keys_that_are_set_are_used_as_they_are() {
    let field = waves(9, 12.0, 1e9);
    let samples = survey(&|point, tick| 50.0 + field(point, tick), 60).concat();
    let settings = ModelSettings {
        basis: Some([9, 7]),
        decay: Some(0.97),
        residual_variance: Some(0.3),
        ..ModelSettings::default()
    };
    let model = fit_model(&settings, bounds(), NOISE_SD.powi(2), &samples);
    assert_eq!((model.basis.centres.counts, model.decay, model.residual_variance), ([9, 7], 0.97, 0.3));
    assert!((model.mean - 50.0).abs() < 0.7, "{}", model.mean);
}

#[test]
fn intervals_widen_where_a_drifting_field_has_not_been_read_for_long() {
    let field = waves(10, 25.0, 150.0);
    let mut survey = survey(&field, 220);
    survey[100..].iter_mut().for_each(|samples| samples.retain(|sample| sample.position.x < 30.0));
    let stale = Grid { bounds: [60.0, 0.0, 100.0, 100.0].into(), ..grid() };
    let maps = estimator(&ModelSettings::default(), bounds(), NOISE_SD, &survey).maps(&stale);
    let [error, coverage] = judge(&maps, |point| field(point, 219));
    assert!(error > 3.0 * NOISE_SD && coverage > 0.8, "{error} {coverage}");
}

#[test]
fn a_map_shows_no_outline_of_its_patches() {
    let fine = Grid { counts: [101, 101], ..grid() };
    let survey = survey(&waves(11, 9.0, 150.0), 80);
    let maps = estimator(&ModelSettings::default(), bounds(), NOISE_SD, &survey).maps(&fine);
    let sds: Vec<f64> = maps.variance.iter().map(|variance| variance.sqrt()).collect();
    for map in [&maps.mean, &sds] {
        // An outline makes the steps into some columns greater than those into their neighbours.
        let step = |column: usize| map.chunks(101).map(|row| (row[column] - row[column - 1]).abs()).sum();
        let steps: Vec<f64> = (1..101).map(step).collect();
        let excess = |three: &[f64]| (three[1] / three[0].midpoint(three[2]) - 1.0).abs();
        let usual = steps.windows(3).map(excess).sum::<f64>() / 98.0;
        assert!(usual < 0.15, "{usual}");
    }
}
