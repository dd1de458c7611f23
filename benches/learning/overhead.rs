//! Our side of `speed.py`: prints one JSON object of timings, with the samples and predictions to compare.

#![expect(clippy::disallowed_methods, reason = "a benchmark reads the clock")]

use std::{hint::black_box, time::Instant};

use peakflock_learn::{Benchmark, Builtin, Lattice, Method, Network, Problem, Search};
use peakflock_response::Settings;
use serde_json::json;

/// The quickest of several runs, since a shared machine only ever adds time.
fn quickest<T>(runs: usize, mut work: impl FnMut() -> T) -> (f64, T) {
    let timed = (0..runs).map(|_| {
        let (started, outcome) = (Instant::now(), black_box(work()));
        (started.elapsed().as_secs_f64(), outcome)
    });
    timed.min_by(|a, b| a.0.total_cmp(&b.0)).unwrap()
}

fn evaluations_per_second(method: Method) -> f64 {
    let (seconds, evaluations) = quickest(20, || {
        let mut search = Search::new(Problem { method, ..Benchmark::A2.problem() }).unwrap();
        while search.is_searching() {
            search.step(&mut Builtin { benchmark: Benchmark::A2, noise_sd: 0.0 }).unwrap();
        }
        search.evaluations()
    });
    evaluations as f64 / seconds
}

fn network(side: usize, settings: Settings) -> serde_json::Value {
    let Problem { observation, response, .. } = Benchmark::A2.problem();
    let grid = |side| Lattice { samples: vec![side; 2], ..observation.clone() };
    let points = |grid: Lattice| (0..grid.size()).map(|point| grid.fractions(point)).collect::<Vec<_>>();
    let (observations, probes) = (points(grid(side)), points(grid(40)));
    let responses: Vec<_> =
        observations.iter().map(|o| Some(vec![Benchmark::A2.desired(o).unwrap()])).collect();
    let (fit, network) = quickest(40, || Network::fit(&grid(side), &response, &responses, settings).unwrap());
    let (predict, predictions) =
        quickest(9, || probes.iter().map(|o| network.predict(o)[0]).collect::<Vec<_>>());
    json!({
        "settings": settings, "observations": observations, "responses": responses, "probes": probes,
        "predictions": predictions, "fit": fit, "predict": predict / probes.len() as f64,
    })
}

fn main() {
    let settings =
        |width, cost, epsilon| Settings { width: Some(width), cost: Some(cost), epsilon: Some(epsilon) };
    let cases =
        [(17, settings(0.1, 1.0, 0.01)), (17, settings(0.17, 10.0, 0.001)), (70, settings(0.1, 1.0, 0.001))];
    let networks = cases.map(|(side, settings)| network(side, settings));
    let rates = json!({ "ms-pso": evaluations_per_second(Method::MsPso), "transfer": evaluations_per_second(Method::Transfer) });
    println!("{}", json!({ "rates": rates, "networks": networks }));
}
