//! The filter against a batch Gaussian process that knows nothing of Kalman filters or lattices.

use nalgebra::{DMatrix, DVector};
use peakflock_core::random::{Stream, stream};
use peakflock_gp::{Basis, Bounds, Filter, Grid, Model, Reading, Scale, Vec2};
use rand::RngExt;

fn random_model(random: &mut Stream) -> Model {
    let bounds = Bounds::from([-20.0, 5.0, random.random_range(20.0..80.0), random.random_range(40.0..90.0)]);
    let centres = Grid { bounds, counts: [random.random_range(2..10), random.random_range(2..10)] };
    let mut scales = vec![Scale::INDEPENDENT];
    scales.extend(random.random_bool(0.3).then_some(Scale { weight: 0.4, reach: 25.0 }));
    Model {
        basis: Basis { centres, width: centres.spacing().max() * random.random_range(0.5..2.0) },
        mean: random.random_range(-3.0..3.0),
        prior_variance: random.random_range(0.01..2.0),
        decay: if random.random_bool(0.3) { 1.0 } else { random.random_range(0.0..1.0) },
        process_variance: if random.random_bool(0.3) { 0.0 } else { random.random_range(0.0..0.3) },
        scales,
        residual_variance: if random.random_bool(0.2) { 0.0 } else { random.random_range(0.001..0.5) },
        residual_width: random.random_range(1.0..25.0),
    }
}

fn covariance(
    model: &Model,
    (tick_a, a): (u64, Vec2),
    (tick_b, b): (u64, Vec2),
    shape: &DMatrix<f64>,
) -> f64 {
    let basis = |point: Vec2| {
        let values = model
            .basis
            .centres
            .points()
            .map(|centre| (-((point - centre) / model.basis.width).norm_squared()).exp());
        DVector::from_iterator(model.basis.size(), values)
    };
    let variance = (0..tick_a.min(tick_b))
        .fold(model.prior_variance, |variance, _| model.decay.powi(2) * variance + model.process_variance);
    let residual = model.residual_variance * (-((a - b) / model.residual_width).norm_squared()).exp();
    variance * model.decay.powi(tick_a.abs_diff(tick_b) as i32) * basis(a).dot(&(shape * basis(b)))
        + if tick_a == tick_b { residual } else { 0.0 }
}

#[test]
fn mean_and_variance_match_a_batch_gp_on_random_models() {
    for seed in 0..60 {
        let mut random = stream(seed, "exact", &[]);
        let model = random_model(&mut random);
        let centres = model.basis.centres;
        let (mut filter, mut tick, mut history) = (Filter::new(&model), 0, Vec::new());
        for round in 0..5 {
            let gap = if round == 0 { 0 } else { random.random_range(1..4) };
            filter.advance(gap);
            tick += gap;
            let readings: Vec<Reading> = (0..random.random_range(0..20))
                .map(|_| Reading {
                    position: centres.bounds.grown(5.0).at(Vec2::new(random.random(), random.random())),
                    value: random.random_range(-4.0..4.0),
                    noise_variance: random.random_range(0.002..0.3),
                })
                .collect();
            filter.update(&readings);
            history.extend(readings.into_iter().map(|reading| (tick, reading)));
        }

        let shape = DMatrix::from_fn(model.basis.size(), model.basis.size(), |i, j| {
            let squared = (centres.point(i) - centres.point(j)).norm_squared();
            let correlation =
                |reach: f64| if i == j { 1.0 } else { (-squared / (2.0 * reach * reach)).exp() };
            model.scales.iter().map(|scale| scale.weight * correlation(scale.reach)).sum()
        });
        let site = |i: usize| (history[i].0, history[i].1.position);
        let gram = DMatrix::from_fn(history.len(), history.len(), |i, j| {
            covariance(&model, site(i), site(j), &shape)
                + if i == j { history[i].1.noise_variance } else { 0.0 }
        });
        let gram = gram.cholesky().unwrap();
        let pull = gram.solve(&DVector::from_fn(history.len(), |i, _| history[i].1.value - model.mean));
        let grid =
            Grid { bounds: centres.bounds, counts: [random.random_range(2..30), random.random_range(2..9)] };
        let maps = filter.maps(&grid);
        for (index, point) in grid.points().enumerate() {
            let cross =
                DVector::from_fn(history.len(), |i, _| covariance(&model, site(i), (tick, point), &shape));
            let mean = model.mean + cross.dot(&pull);
            let variance =
                covariance(&model, (tick, point), (tick, point), &shape) - cross.dot(&gram.solve(&cross));
            for (found_mean, found_variance) in
                [filter.predict(point), (maps.mean[index], maps.variance[index])]
            {
                assert!((found_mean - mean).abs() < 1e-9, "seed {seed}: mean {found_mean} for {mean}");
                assert!(
                    (found_variance - variance).abs() < 1e-9,
                    "seed {seed}: variance {found_variance} for {variance}"
                );
            }
        }
    }
}

fn small_model() -> Model {
    let centres = Grid { bounds: [0.0, 0.0, 10.0, 10.0].into(), counts: [5, 5] };
    Model { basis: Basis { centres, width: 3.0 }, ..Model::over(centres.bounds) }
}

#[test]
fn two_exact_readings_of_one_point_give_their_mean() {
    for residual_variance in [0.0, 0.1] {
        let mut filter = Filter::new(&Model { residual_variance, ..small_model() });
        let position = Vec2::new(4.0, 4.0);
        filter.update(&[1.0, 3.0].map(|value| Reading { position, value, noise_variance: 0.0 }));
        let (mean, variance) = filter.predict(position);
        assert!((mean - 2.0).abs() < 1e-3 && variance < 1e-6, "{mean} {variance}");
        assert!(filter.is_sound());
    }
}

#[test]
fn a_parked_agent_with_a_perfect_sensor_stays_sound() {
    let model = small_model();
    let mut filter = Filter::new(&model);
    let reading = Reading { position: Vec2::new(3.3, 7.1), value: 0.7, noise_variance: 1e-12 };
    for _ in 0..100_000 {
        filter.advance(1);
        filter.update(&[reading]);
    }
    assert!(filter.is_sound());
    assert!((filter.predict(reading.position).0 - 0.7).abs() < 1e-9);
    assert!(filter.predict(Vec2::new(9.0, 1.0)).1 > 0.5);
}
