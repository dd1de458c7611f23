//! Tables 1, 2, 5 and 6 of Chow and Tsui, with the published value in brackets after each of ours.
//!
//! `cargo bench -p peakflock-learn --bench paper [-- SEEDS]`

use peakflock_learn::{Benchmark, Builtin, Method, Problem, learn};
use rayon::prelude::*;

const METHODS: [Method; 4] = [Method::Pso, Method::MoPso, Method::MsPso, Method::Transfer];
const FIRST_SEED: u64 = 1001;
/// The rivals have as many particles as MS-PSO in all. They get 20 to 200 generations, as this allows.
const RIVAL_EVALUATIONS: u64 = 3_000_000;

/// One row of the published tables. Each pair is clean, then noisy; the methods are PSO, MO-PSO and MS-PSO.
struct Row {
    side: usize,
    errors: [f64; 6],
    network: [f64; 2],
}

#[rustfmt::skip]
const A1: [Row; 4] = [
    Row { side: 5, errors: [0.0388, 0.1902, 10.01e-4, 0.0053, 5.69e-4, 0.0049], network: [0.2005, 1.781] },
    Row { side: 10, errors: [0.1396, 0.2840, 11.01e-4, 0.0072, 8.92e-4, 0.0085], network: [0.2221, 1.687] },
    Row { side: 15, errors: [0.1756, 0.3905, 25.01e-4, 0.0196, 20.0e-4, 0.0142], network: [0.1502, 1.572] },
    Row { side: 20, errors: [0.2236, 0.7824, 29.01e-4, 0.0284, 23.4e-4, 0.0210], network: [0.1432, 1.472] },
];

#[rustfmt::skip]
const A2: [Row; 4] = [
    Row { side: 7, errors: [3.805, 4.408, 0.0062, 0.0143, 0.0056, 0.0178], network: [0.1915, 0.7332] },
    Row { side: 10, errors: [5.98, 7.854, 0.0071, 0.0372, 0.0070, 0.0325], network: [0.1572, 0.5364] },
    Row { side: 14, errors: [8.45, 21.044, 0.0193, 0.0873, 0.0185, 0.0774], network: [0.1169, 0.6406] },
    Row { side: 17, errors: [12.66, 24.793, 0.0235, 0.1536, 0.0248, 0.1263], network: [0.1430, 0.5941] },
];

/// Eq. 6 and Eq. 8.
fn run(award: Builtin, problem: Problem) -> [f64; 2] {
    let learnt = learn(problem, award).unwrap();
    [award.benchmark.sample_error(&learnt.samples), award.benchmark.network_error(&learnt.network)]
        .map(Option::unwrap)
}

/// The mean measures of each method, clean and noisy.
fn measure(benchmark: Benchmark, side: usize, seeds: u64) -> Vec<[f64; 2]> {
    let mean = |method: Method, noise_sd: f64| {
        let mut problem = Problem { method, ..benchmark.problem() };
        problem.observation.samples.fill(side);
        if matches!(method, Method::Pso | Method::MoPso) {
            let species = problem.species() as u64;
            problem.evaluations = 5 * species * (RIVAL_EVALUATIONS / (5 * species * species)).clamp(20, 200);
        }
        let runs = (FIRST_SEED..FIRST_SEED + seeds).into_par_iter();
        let runs: Vec<_> = runs
            .map(|seed| run(Builtin { benchmark, noise_sd }, Problem { seed, ..problem.clone() }))
            .collect();
        [0, 1].map(|measure| runs.iter().map(|run| run[measure]).sum::<f64>() / seeds as f64)
    };
    METHODS.into_iter().flat_map(|method| [mean(method, 0.0), mean(method, 0.1)]).collect()
}

fn short(value: f64) -> String {
    if value < 1e-3 {
        format!("{value:.1e}")
    } else {
        format!("{value:.*}", (1.0 - value.log10().floor()).max(0.0) as usize)
    }
}

fn main() {
    let seeds = std::env::args().skip(1).find_map(|argument| argument.parse().ok()).unwrap_or(30);
    let names = ["PSO", "MO-PSO", "MS-PSO", "transfer"]
        .map(|name| [name.to_owned(), format!("{name}, noisy")])
        .concat();
    let awards = [(Benchmark::A1, 1, &A1), (Benchmark::A2, 2, &A2)];
    let results =
        awards.map(|(benchmark, _, rows)| rows.each_ref().map(|row| measure(benchmark, row.side, seeds)));
    for (kind, title) in
        ["squared error of the samples (Eq. 6)", "squared error of the network (Eq. 8)"].iter().enumerate()
    {
        for ((benchmark, axes, rows), results) in awards.iter().zip(&results) {
            let first = if kind == 1 { 4 } else { 0 };
            println!("\nTable {}: {benchmark:?}, {title}\n", 4 * kind + axes);
            println!("| Species | {} |\n{}|", names[first..].join(" | "), "|---".repeat(9 - first));
            for (row, measured) in rows.iter().zip(results) {
                let published = [&row.errors[..], &row.network][kind];
                let beside = published
                    .iter()
                    .map(|value| format!(" ({value})"))
                    .chain(std::iter::repeat(String::new()));
                let cells: Vec<String> = measured[first..]
                    .iter()
                    .zip(beside)
                    .map(|(ours, theirs)| short(ours[kind]) + &theirs)
                    .collect();
                println!("| {} | {} |", row.side.pow(*axes as u32), cells.join(" | "));
            }
        }
    }
}
