//! Times one agent tick under a fixed model: predict, update with nine readings, both maps, both argmaxes.
//!
//! Usage: `tick BASIS_PER_AXIS GRID_PER_AXIS`. Prints the median in milliseconds.

#![expect(clippy::disallowed_methods, reason = "a benchmark reads the clock")]

use std::{hint::black_box, time::Instant};

use peakflock_core::random::stream;
use peakflock_gp::{Basis, Filter, Grid, Mapper, Model, Reading, Vec2, argmax};
use rand::RngExt;

fn main() {
    let sizes: Vec<usize> = std::env::args().skip(1).filter_map(|word| word.parse().ok()).collect();
    let [basis, grid] = sizes[..] else { panic!("usage: tick BASIS_PER_AXIS GRID_PER_AXIS") };
    let bounds = [0.0, 0.0, 100.0, 100.0].into();
    let model = Model {
        basis: Basis { centres: Grid { bounds, counts: [basis; 2] }, width: 125.0 / (basis - 1) as f64 },
        prior_variance: 1.0,
        decay: 0.99,
        process_variance: 0.02,
        residual_variance: 0.01,
        residual_width: 4.0,
        ..Model::over(bounds)
    };
    let (mut filter, mut mapper) =
        (Filter::new(&model), Mapper::new(&model.basis, &Grid { bounds, counts: [grid; 2] }));
    let mut random = stream(0, "tick", &[]);
    let mut times: Vec<f64> = (0..400_000 / (basis * basis))
        .map(|_| {
            let readings = [(); 9].map(|()| Reading {
                position: bounds.at(Vec2::new(random.random(), random.random())),
                value: random.random_range(-1.0..1.0),
                noise_variance: 0.01,
            });
            let start = Instant::now();
            filter.advance(1);
            filter.update(&readings);
            let maps = mapper.draw(&filter);
            black_box((argmax(&maps.mean), argmax(&maps.variance)));
            start.elapsed().as_secs_f64()
        })
        .collect();
    times.sort_by(f64::total_cmp);
    println!("{:.5}", times[times.len() / 2] * 1e3);
}
