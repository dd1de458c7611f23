//! Networks against the functions that their samples came from.

use std::f64::consts::TAU;

use peakflock_core::codec;
use peakflock_response::{
    Error, Example, Interval, Kernel, Lattice, Model, Network, Pieces, Regression, Settings,
};

fn unit_lattice(samples: &[usize]) -> Lattice {
    Lattice { bounds: vec![Interval::UNIT; samples.len()], samples: samples.to_vec() }
}

fn fit(samples: &[usize], truth: impl Fn(&[f64]) -> Option<f64>) -> Network {
    let lattice = unit_lattice(samples);
    let responses: Vec<_> =
        (0..lattice.size()).map(|point| Some(vec![truth(&lattice.fractions(point))?])).collect();
    Network::fit(&lattice, &[Interval::UNIT], &responses, Settings::default()).unwrap()
}

/// The largest error on a grid that shares few points with the samples, wherever `truth` has a value.
fn worst_error(network: &Network, truth: impl Fn(&[f64]) -> Option<f64>) -> f64 {
    let probes = unit_lattice(&vec![24; network.inputs()]);
    let points = (0..probes.size()).map(|point| probes.fractions(point));
    points.filter_map(|o| Some((network.predict(&o)[0] - truth(&o)?).abs())).fold(0.0, f64::max)
}

fn waves(o: &[f64]) -> Option<f64> {
    Some(0.25 * ((TAU * o[0]).sin() + 1.0) * ((TAU * o[1]).cos() + 1.0))
}

#[test]
fn smooth_samples_give_one_accurate_piece() {
    for side in [7, 10, 12, 14, 17] {
        let network = fit(&[side, side], waves);
        assert_eq!(network.pieces(), 1, "{side}");
        assert!(worst_error(&network, waves) < 0.008, "{side}: {}", worst_error(&network, waves));
    }
}

#[test]
fn tiles_of_a_large_grid_meet() {
    for samples in [[30, 25], [18, 18], [21, 40], [50, 50]] {
        let network = fit(&samples, waves);
        assert!(network.pieces() > 1);
        assert!(worst_error(&network, waves) < 0.004, "{samples:?}: {}", worst_error(&network, waves));
    }
}

#[test]
fn a_jump_stays_sharp_even_where_it_fades_out() {
    let side = |o: &[f64]| o[0] - 0.5 + 0.1 * (TAU * o[1]).sin();
    let stepped = |o: &[f64]| Some(0.2 + 0.1 * o[0] + if side(o) > 0.0 { 0.6 * o[1] } else { 0.0 });
    let network = fit(&[12, 12], stepped);
    let error = worst_error(&network, |o| stepped(o).filter(|_| side(o).abs() > 0.08));
    assert!(error < 0.03, "{error}");
}

#[test]
fn noise_is_smoothed() {
    let line = |o: &[f64]| Some(0.3 + 0.4 * o[0]);
    let network = fit(&[12, 12], |o| Some(line(o)? + 0.08 * (1e4 * (o[0] + 0.37 * o[1]).powi(2)).sin()));
    assert!(worst_error(&network, line) < 0.05, "{}", worst_error(&network, line));
}

#[test]
fn gaps_single_samples_and_wild_observations_get_an_answer() {
    let holed = fit(&[9, 9], |o| waves(o).filter(|_| o[0] < 0.7));
    assert!(worst_error(&holed, |o| waves(o).filter(|_| o[0] < 0.6)) < 0.02);
    assert_eq!(holed.predict(&[f64::INFINITY, f64::NAN]), holed.predict(&[1.0, 0.5]));
    assert!((fit(&[1], |_| Some(0.3)).predict(&[0.9])[0] - 0.3).abs() < 1e-9);
    let empty = Network::fit(&unit_lattice(&[2]), &[Interval::UNIT], &[None, None], Settings::default());
    assert!(matches!(empty, Err(Error::NoSamples)));
}

#[test]
fn a_network_survives_the_wire_and_the_disk() {
    let network = fit(&[5, 4], waves);
    assert_eq!(codec::decode::<Network>(&codec::encode(&network)).unwrap(), network);
    let model = Model::new("a2", network);
    assert_eq!(Model::from_json(&model.to_json()).unwrap(), model);
}

#[test]
fn a_stored_model_opens_and_a_newer_or_damaged_one_is_refused() {
    let stored = include_str!("model-1.json");
    let response = Model::from_json(stored).unwrap().network.predict(&[15.0]);
    assert!((response[0] - 4.0 * (0.25 + 0.5 * (-0.5_f64).exp())).abs() < 1e-12);
    let newer = stored.replace("\"version\": 1", "\"version\": 3");
    assert!(matches!(Model::from_json(&newer), Err(Error::Newer(3))));
    for (good, bad) in
        [("[0, 0, 0]", "[0, 1, 0]"), ("[0, 0, 0]", "[0]"), ("[0.25]", "[]"), ("[10, 20]", "[20, 10]")]
    {
        assert!(matches!(Model::from_json(&stored.replace(good, bad)), Err(Error::Malformed(_))), "{bad}");
    }
}

/// 150 scattered examples of `truth`, of which every fifteenth is moved by `blunder`.
fn scattered(truth: impl Fn(&[f64]) -> Option<f64>, blunder: f64) -> Vec<Example> {
    let example = |index: u32| {
        let place = [0.754_877_666, 0.569_840_291]
            .map(|rate| (1.1 * (rate * f64::from(index)).fract() - 0.05).clamp(0.0, 1.0));
        let response = truth(&place).unwrap() + if index.is_multiple_of(15) { blunder } else { 0.0 };
        Example { place: place.to_vec(), response: vec![response], doubt: 1.0 }
    };
    (1..=150).map(example).collect()
}

#[test]
fn kriging_keeps_the_accuracy_of_exact_samples_and_can_drop_blunders() {
    let exact = Network::fit_scattered(
        &Pieces::smooth(&scattered(waves, 0.0)),
        Regression::Kriging(Kernel::Gaussian),
    );
    assert!(worst_error(&exact, waves) < 1e-4);
    // In a corner, nothing contradicts a blunder.
    let inner = |o: &[f64]| waves(o).filter(|_| o.iter().all(|o| (0.15..0.85).contains(o)));
    let blundered = scattered(waves, 0.3);
    let [plain, robust] = [Regression::Kriging, Regression::RobustKriging].map(|fit| {
        worst_error(&Network::fit_scattered(&Pieces::smooth(&blundered), fit(Kernel::Matern)), inner)
    });
    assert!(plain > 0.04 && robust < 0.02, "{plain} and {robust}");
}

#[test]
fn scattered_samples_are_split_at_a_jump_and_stored_whole() {
    let stepped = |o: &[f64]| Some(0.2 + 0.1 * o[1] + if o[0] > 0.4 { 0.5 } else { 0.0 });
    let examples = scattered(stepped, 0.0);
    let network =
        Network::fit_scattered(&Pieces::at_jumps(&examples).unwrap(), Regression::Kriging(Kernel::Matern));
    assert!(worst_error(&network, |o| stepped(o).filter(|_| (o[0] - 0.4).abs() > 0.07)) < 1e-3);
    assert_eq!(codec::decode::<Network>(&codec::encode(&network)).unwrap(), network);
    let model = Model::new("program", network);
    assert_eq!(Model::from_json(&model.to_json()).unwrap(), model);
}

#[test]
fn many_observations_get_the_answers_of_one() {
    let step = |o: &[f64]| Some(0.3 * o[1] + if o[0] > 0.5 { 0.6 } else { 0.0 });
    let network = fit(&[12, 12], step);
    assert!(network.pieces() > 1);
    let mut observations: Vec<f64> = (0..302).map(|at| 1.2 * (f64::from(at) * 0.618).fract() - 0.1).collect();
    observations[5] = f64::NAN;
    for (row, (observation, response)) in
        observations.chunks(2).zip(network.predict_all(&observations)).enumerate()
    {
        let agrees = || (network.predict(observation)[0] - response).abs() < 1e-12;
        assert!(if row == 2 { response.is_nan() } else { agrees() }, "{observation:?}");
    }
}
