//! Searches against awards whose optima are known, and against other runs of themselves.

mod cases;

use std::collections::BTreeMap;

use cases::Case;
use peakflock_core::{codec, random::stream};
use peakflock_learn::{
    Benchmark, Builtin, Error, Interval, Lattice, Method, Placement, Problem, Search, Turn, learn,
};
use rand::{RngExt, seq::IteratorRandom};

const METHODS: [Method; 4] = [Method::Transfer, Method::MsPso, Method::Pso, Method::MoPso];

fn all_cases() -> impl Iterator<Item = Case> {
    cases::compared().into_iter().chain(cases::awkward())
}

fn case(name: &str) -> Case {
    all_cases().find(|case| case.name == name).unwrap()
}

fn solve(case: &Case, problem: Problem) -> Option<f64> {
    case.solve(Search::new(problem).unwrap())
}

fn line(samples: usize, responses: usize) -> Problem {
    Problem::new(
        Lattice { bounds: vec![Interval::UNIT], samples: vec![samples] },
        vec![Interval::UNIT; responses],
    )
}

#[test]
fn transfer_solves_every_kind_of_award_within_its_budget() {
    for case in all_cases() {
        assert!(solve(&case, case.problem.clone()).is_some(), "{}", case.name);
    }
}

#[test]
fn smooth_awards_take_few_evaluations_even_with_messages_lost() {
    for (name, most) in [("a2", 9), ("arm", 58), ("jump", 30), ("ellipsoid", 80)] {
        let case = case(name);
        let spent = solve(&case, Problem { message_loss: 0.3, ..case.problem.clone() });
        assert!(spent.is_some_and(|spent| spent <= f64::from(most)), "{name}: {spent:?}");
    }
}

#[test]
fn ms_pso_meets_the_papers_table_only_through_its_neighbours() {
    let error = |method, message_loss| {
        let problem = Problem { method, message_loss, ..Benchmark::A2.problem() };
        let learnt = learn(problem, Builtin { benchmark: Benchmark::A2, noise_sd: 0.0 }).unwrap();
        Benchmark::A2.sample_error(&learnt.samples).unwrap()
    };
    assert!(error(Method::MsPso, 0.0) < 0.0248);
    assert!(error(Method::MsPso, 1.0) > 1.0);
    let (by_dominance, by_sum) = (error(Method::MoPso, 0.0), error(Method::Pso, 0.0));
    assert!(by_dominance < 0.1 * by_sum, "{by_dominance} and {by_sum}");
}

/// Runs turns in a random order, through the wire's encoding, and now and then stores and reloads the search.
fn run_in_disorder(mut case: &Case, problem: &Problem) -> Search {
    let (mut search, random) = (Search::new(problem.clone()).unwrap(), &mut stream(1, "disorder", &[]));
    while let Some(turn) = search.turns(0).choose(random) {
        let mut turn: Turn = codec::decode(&codec::encode(turn)).unwrap();
        turn.run(problem, &mut case).unwrap();
        assert!(search.complete(codec::decode(&codec::encode(&turn)).unwrap()), "{}", case.name);
        assert!(!search.complete(turn), "a turn counts once");
        if random.random_bool(0.05) {
            search = serde_json::from_str(&serde_json::to_string(&search).unwrap()).unwrap();
        }
    }
    search
}

#[test]
fn neither_the_order_of_turns_nor_a_reload_changes_the_result() {
    for (index, case) in all_cases().filter(|case| case.problem.response.len() <= 10).enumerate() {
        for method in [Method::Transfer, METHODS[1 + index % 3]] {
            let mut problem = Problem { method, evaluations: 250, ..case.problem.clone() };
            problem.observation.samples.iter_mut().take(5).for_each(|count| *count = (*count).min(2));
            problem.observation.samples[0] = 3;
            if method == Method::Transfer && index % 2 == 0 {
                problem = Problem { placement: Placement::Adaptive, budget: Some(1500), ..problem };
            }
            let learnt = run_in_disorder(&case, &problem).learnt().unwrap();
            assert_eq!(learnt, learn(problem, &case).unwrap(), "{} by {method:?}", case.name);
        }
    }
}

#[test]
fn any_budget_is_kept_counted_and_shared_with_every_species() {
    for method in METHODS {
        for (species, responses, evaluations) in [(1, 1, 1), (7, 3, 1), (30, 10, 3), (2, 2, 9), (9, 4, 40)] {
            let mut calls = 0;
            let award = |o: &[f64], r: &[f64]| {
                calls += 1;
                -r.iter().map(|r| (r - o[0]).powi(2)).sum::<f64>()
            };
            let learnt = learn(Problem { method, evaluations, ..line(species, responses) }, award).unwrap();
            assert!(learnt.evaluations == calls && calls <= species as u64 * evaluations, "{method:?}");
            assert!(learnt.samples.iter().all(|sample| sample.best.is_some()), "{method:?} {species}");
        }
    }
}

#[test]
fn wild_awards_never_lead_outside_the_bounds() {
    let bounds = vec![Interval(-0.1, 0.3), Interval(7.0, 7.0), Interval(-1e12, 1e-9)];
    let awards: [fn(f64) -> f64; 6] = [
        |_| 3.0,
        |x| 1e300 * x,
        |x| 1e-310 * x,
        |x| -(3e3 * x).exp(),
        |x| (1e9 * x).sin() / x,
        |x| if x > 0.0 { f64::NEG_INFINITY } else { -x.abs().sqrt() },
    ];
    let searches = METHODS.map(|method| (method, false)).into_iter().chain([(Method::Transfer, true)]);
    for ((method, placed), award) in searches.flat_map(|search| awards.map(|award| (search, award))) {
        let mut checked = |_: &[f64], r: &[f64]| {
            assert!(r.iter().zip(&bounds).all(|(r, bounds)| (bounds.0..=bounds.1).contains(r)), "{r:?}");
            award(r[0])
        };
        let placement = if placed { Placement::Adaptive } else { Placement::Grid };
        let problem =
            Problem { method, placement, budget: Some(800), response: bounds.clone(), ..line(4, 3) };
        let mut search = Search::new(problem).unwrap();
        while search.step(&mut checked).unwrap() {
            search = serde_json::from_str(&serde_json::to_string(&search).unwrap()).unwrap();
        }
        checked(&[], &search.learnt().unwrap().network.predict(&[0.4]));
    }
}

#[test]
fn observations_that_cannot_be_evaluated_are_left_out() {
    let award = |o: &[f64], r: &[f64]| if o[0] > 0.75 { f64::NAN } else { -(r[0] - o[0]).powi(2) };
    let learnt = learn(line(11, 1), award).unwrap();
    assert_eq!(learnt.samples.iter().filter(|sample| sample.best.is_none()).count(), 3);
    assert!((learnt.network.predict(&[0.35])[0] - 0.35).abs() < 2e-3);
    assert!(matches!(learn(line(3, 2), |_: &[f64], _: &[f64]| f64::NAN), Err(Error::NothingEvaluated)));
}

#[test]
fn particles_that_reach_a_bound_in_twenty_dimensions_do_not_freeze() {
    let corner = case("corner");
    let error = |evaluations| {
        let problem =
            Problem { method: Method::MsPso, evaluations, neighbourhood: 1.0, ..corner.problem.clone() };
        corner.mean_error(&learn(problem, &corner).unwrap().samples)
    };
    assert!(error(1000) < 0.05 * error(5), "{} from {}", error(1000), error(5));
}

#[test]
fn the_reported_regret_is_the_networks_true_regret() {
    // Four samples are too few for this wave, and its best award is zero everywhere.
    let award = |o: &[f64], r: &[f64]| -(r[0] - 0.5 - 0.4 * (9.0 * o[0]).sin()).powi(2);
    let learnt = learn(Problem { evaluations: 2000, ..line(4, 1) }, award).unwrap();
    let observations = (0..200).map(|index| [f64::from(index) / 199.0]);
    let truth = -observations.map(|o| award(&o, &learnt.network.predict(&o))).sum::<f64>() / 200.0;
    let reported = learnt.regret.unwrap().mean;
    assert!(truth > 0.01 && (reported / truth - 1.0).abs() < 0.25, "{reported} for {truth}");
}

#[test]
fn the_network_keeps_the_jump_sharp() {
    let jump = case("jump");
    let learnt = learn(jump.problem.clone(), &jump).unwrap();
    assert_eq!(learnt.network.pieces(), 2);
    assert!(learnt.regret.unwrap().mean < 0.01, "{:?}", learnt.regret);
}

/// The share of their time that eight workers are busy, if an evaluation takes one unit and nothing else any.
fn load_of_eight_workers(mut case: &Case, problem: Problem) -> f64 {
    let (mut search, mut running) = (Search::new(problem).unwrap(), BTreeMap::new());
    let (mut now, mut next) = (0, 0);

    while !search.is_finished() {
        for mut turn in search.turns(next).take(8 - running.len()).cloned() {
            turn.run(search.problem(), &mut case).unwrap();
            next = turn.number() + 1;
            running.insert((now + turn.evaluations(), next), turn);
        }

        let ((end, _), turn) = running.pop_first().unwrap();
        now = end;

        assert!(search.complete(turn));
    }

    search.evaluations() as f64 / (8 * now) as f64
}

#[test]
fn a_hundred_species_keep_eight_workers_busy() {
    let roomy = ["a2", "a2-noisy", "arm", "jump", "ellipsoid", "rounded"].map(|name| (name, 200));
    for (name, evaluations) in roomy.into_iter().chain([("jump", 40), ("rotated-rastrigin", 50)]) {
        let case = case(name);
        let mut problem = Problem { evaluations, ..case.problem.clone() };
        problem.observation.samples = vec![10, 10];
        let load = load_of_eight_workers(&case, problem);
        // The ramp at each end weighs more in a short search.
        assert!(load > if evaluations < 100 { 0.8 } else { 0.875 }, "{name}: {load}");
    }
}

#[test]
fn placed_species_keep_eight_workers_busy() {
    for name in ["a2", "a2-noisy", "arm", "jump", "rounded"] {
        let case = case(name);
        let problem =
            Problem { placement: Placement::Adaptive, budget: Some(20_000), ..case.problem.clone() };
        let load = load_of_eight_workers(&case, problem);
        assert!(load > 0.875, "{name}: {load}");
    }
}
