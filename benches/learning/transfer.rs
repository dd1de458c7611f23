//! Evaluations per species until `transfer` has solved each award.
//!
//! `cargo bench -p peakflock-learn --bench transfer [-- FIRST_SEED SEEDS [AWARD...]]`

#[path = "../../crates/learn/tests/cases/mod.rs"]
mod cases;

use peakflock_learn::{Problem, Search};

fn main() {
    let arguments: Vec<String> = std::env::args().skip(1).filter(|argument| argument != "--bench").collect();
    let number =
        |index: usize, default| arguments.get(index).map_or(default, |text: &String| text.parse().unwrap());
    let (first, seeds, names) = (number(0, 1001), number(1, 20), arguments.get(2..).unwrap_or_default());
    println!(
        "| Award | Solved | Until solved | Slowest seed | Until it stops | Budget |\n{}|",
        "|---".repeat(6)
    );
    let all = cases::compared().into_iter().chain(cases::awkward());
    for case in all.filter(|case| names.is_empty() || names.iter().any(|name| name == case.name)) {
        let start = |seed| Search::new(Problem { seed, ..case.problem.clone() }).unwrap();
        let solved: Vec<f64> = (first..first + seeds).filter_map(|seed| case.solve(start(seed))).collect();
        // One seed shows when it stops.
        let mut search = start(first);
        while search.is_searching() {
            search.step(&mut &case).unwrap();
        }
        println!(
            "| {} | {}/{seeds} | {:.1} | {:.1} | {} | {} |",
            case.name,
            solved.len(),
            solved.iter().sum::<f64>() / solved.len() as f64,
            solved.iter().copied().fold(f64::NAN, f64::max),
            search.evaluations() / case.problem.species() as u64,
            case.problem.evaluations,
        );
    }
}
