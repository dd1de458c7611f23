//! Evaluations per species until `transfer` has solved each award.
//!
//! `cargo bench --bench transfer [-- FIRST_SEED SEEDS [NAME...]]`

#[path = "../../crates/learn/tests/cases/mod.rs"]
mod cases;

use peakflock_learn::Search;

/// Evaluations per species when the error first met the threshold and when the search stopped, and its last error.
fn run(mut case: &cases::Case, seed: u64) -> (Option<f64>, f64, f64) {
    let mut search = Search::new(peakflock_learn::Problem { seed, ..case.problem.clone() }).unwrap();
    let (mut solved, mut next_look) = (None, 0.0);
    loop {
        search.step(&mut case).unwrap();
        let spent = search.evaluations() as f64 / case.problem.species() as f64;
        if (solved.is_none() && spent >= next_look) || !search.is_searching() {
            let error = case.mean_error(&search.samples());
            solved = solved.or((error <= case.threshold).then_some(spent));
            next_look = 1.02 * spent;

            if !search.is_searching() {
                return (solved, spent, error);
            }
        }
    }
}

fn main() {
    let arguments: Vec<String> = std::env::args().skip(1).filter(|argument| argument != "--bench").collect();
    let number =
        |index: usize, default| arguments.get(index).map_or(default, |text: &String| text.parse().unwrap());
    let (first, seeds) = (number(0, 1001), number(1, 20));
    let names = arguments.get(2..).unwrap_or_default();
    println!(
        "| Award | Solved | Until solved | Slowest seed | Until it stops | Budget | Last error | Threshold | Seconds |\n|---|---|---|---|---|---|---|---|---|"
    );
    for case in cases::compared().iter().chain(&cases::awkward()) {
        if !names.is_empty() && !names.iter().any(|name| name == case.name) {
            continue;
        }
        let started = std::time::Instant::now();
        let runs: Vec<_> = (first..first + seeds).map(|seed| run(case, seed)).collect();
        let solved: Vec<f64> = runs.iter().filter_map(|run| run.0).collect();
        println!(
            "| {} | {}/{seeds} | {:.1} | {:.1} | {:.0} | {} | {:.1e} | {:.0e} | {:.2} |",
            case.name,
            solved.len(),
            solved.iter().sum::<f64>() / solved.len() as f64,
            solved.iter().copied().fold(f64::NAN, f64::max),
            runs.iter().map(|run| run.1).sum::<f64>() / seeds as f64,
            case.problem.evaluations,
            runs.iter().map(|run| run.2).sum::<f64>() / seeds as f64,
            case.threshold,
            started.elapsed().as_secs_f64() / seeds as f64,
        );
    }
}
