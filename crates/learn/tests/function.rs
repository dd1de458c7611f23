//! The function that is delivered, against the true optimum at observations that the search never saw.

use std::f64::consts::TAU;

use peakflock_core::random::stream;
use peakflock_learn::{
    Benchmark, Builtin, Interval, Lattice, Learnt, Method, Placement, Problem, Scale, Search, learn,
};
use rand::RngExt;

const UNIT: Interval = Interval::UNIT;

type Function = fn(&[f64], &[f64]) -> f64;

/// The same bounds with the species placed by the method, and on a grid.
fn placed_and_on_a_grid(observation: &[Interval], response: &[Interval], budget: u64) -> [Problem; 2] {
    let placed = Problem::with_budget(observation.to_vec(), response.to_vec(), budget);
    let grid = Lattice { bounds: observation.to_vec(), samples: vec![10; observation.len()] };
    [placed, Problem { budget: Some(budget), ..Problem::new(grid, response.to_vec()) }]
}

/// What `measure` makes of 500 fresh observations and the function's responses to them.
fn at_fresh_observations(learnt: &Learnt, measure: impl Fn(&[f64], &[f64]) -> f64) -> Vec<f64> {
    let mut random = stream(7, "fresh", &[]);
    let one = |_| {
        let axes = learnt.network.observation_axes();
        let observation: Vec<f64> = axes.iter().map(|axis| axis.at(random.random())).collect();
        measure(&observation, &learnt.network.predict(&observation))
    };
    (0..500).map(one).collect()
}

fn worst(learnt: &Learnt, measure: impl Fn(&[f64], &[f64]) -> f64) -> f64 {
    at_fresh_observations(learnt, measure).into_iter().max_by(f64::total_cmp).unwrap()
}

fn mean(learnt: &Learnt, measure: impl Fn(&[f64], &[f64]) -> f64) -> f64 {
    at_fresh_observations(learnt, measure).iter().sum::<f64>() / 500.0
}

/// Each response's offset from an optimum that moves along a wave.
fn offsets(o: &[f64], r: &[f64]) -> Vec<f64> {
    let phase =
        |k: usize| o.iter().zip(1..).map(|(o, axis)| o * (1.7 * (k * axis) as f64).cos()).sum::<f64>();
    r.iter().zip(1..).map(|(r, k)| r - 3.0 * (k as f64 + phase(k)).sin()).collect()
}

fn rastrigin(o: &[f64], r: &[f64]) -> f64 {
    offsets(o, r).iter().map(|z| z * z + 10.0 - 10.0 * (TAU * z).cos()).sum()
}

fn minimised(observations: usize, responses: usize, budget: u64) -> Problem {
    let problem =
        Problem::with_budget(vec![UNIT; observations], vec![Interval(-5.0, 5.0); responses], budget);
    Problem { minimise: true, ..problem }
}

#[test]
fn wide_bounds_change_nothing() {
    for reach in [5.0, 1e6, 1e12] {
        for problem in placed_and_on_a_grid(&[UNIT], &[Interval(-reach, reach); 2], 4000) {
            let award = |o: &[f64], r: &[f64]| -(r[0] - o[0]).powi(2) - (r[1] - 2.0).powi(2);
            let miss = worst(&learn(problem, award).unwrap(), |o, r| (-award(o, r)).sqrt());
            assert!(miss < 1e-3, "off by {miss} within ±{reach}");
        }
    }
}

#[test]
fn huge_awards_change_nothing() {
    for offset in [0.0, 1.0] {
        for problem in placed_and_on_a_grid(&[UNIT], &[Interval(-2.0, 2.0)], 4000) {
            let learnt =
                learn(problem, |o: &[f64], r: &[f64]| -1e200 * (offset + (r[0] - o[0]).powi(2))).unwrap();
            assert!(worst(&learnt, |o, r| (r[0] - o[0]).abs()) < 1e-3);
            let award = learnt.samples[0].best.as_ref().unwrap().1;
            assert!((award / 1e200 + offset).abs() < 1e-6, "{award}");
        }
    }
}

#[test]
fn responses_on_a_constraint_are_feasible_and_close() {
    let inside = |o: &[f64], r: &[f64]| r[0].hypot(r[1]) <= o[0];
    for beyond in [f64::NAN, -1e6] {
        for problem in
            placed_and_on_a_grid(&[Interval(0.5, 1.0), Interval(0.2, 2.0)], &[Interval(-1.0, 1.0); 2], 20_000)
        {
            let learnt =
                learn(problem, |o: &[f64], r: &[f64]| if inside(o, r) { r[0] + o[1] * r[1] } else { beyond })
                    .unwrap();
            let outside = mean(&learnt, |o, r| f64::from(!inside(o, r)));
            let regret = mean(&learnt, |o, r| o[0] * o[1].hypot(1.0) - r[0] - o[1] * r[1]);
            assert!(outside <= 0.01 && regret < 0.02, "{outside} outside, and a regret of {regret}");
        }
    }
}

#[test]
fn responses_that_span_decades_are_searched_by_their_logarithms() {
    let misses = |o: &[f64], r: &[f64]| (r[0].log10() + 5.0 - 4.0 * o[0]).hypot(r[1].log10() - 2.0 * o[0]);
    for problem in placed_and_on_a_grid(&[UNIT], &[Interval(1e-6, 1e3); 2], 4000) {
        let learnt = learn(problem, |o: &[f64], r: &[f64]| -misses(o, r).powi(2)).unwrap();
        assert!(worst(&learnt, misses) < 0.01);
    }
}

#[test]
fn the_built_in_ellipsoid_keeps_the_accuracy_of_its_samples() {
    let benchmark = Benchmark::Ellipsoid;
    let learnt = learn(benchmark.problem(), Builtin { benchmark, noise_sd: 0.0 }).unwrap();
    let regret = mean(&learnt, |o, r| {
        let mut award = [0.0];
        benchmark.score(o, r, &mut award);
        -award[0]
    });
    assert!(regret < 0.01 && learnt.regret.unwrap().stated() < 0.05, "{regret} and {:?}", learnt.regret);
}

#[test]
fn among_equally_good_responses_the_function_stays_among_them() {
    let losses: [Function; 3] = [
        |o, r| (r[0].hypot(r[1]) - 1.0 - 2.0 * o[0]).powi(2) + (r[2] - o[1]).powi(2),
        |o, r| (r[0] * r[1] - 1.0 - o[0]).powi(2) + (r[1] + r[2] - o[1]).powi(2),
        |o, r| r.iter().map(|r| 1.0 - (2.0 * r - 3.0 * o[0] - o[1]).cos()).sum(),
    ];
    for (index, loss) in losses.into_iter().enumerate() {
        let regret = mean(&learn(minimised(2, 3, 6000), loss).unwrap(), loss);
        assert!(regret < 1e-3, "{index}: {regret}");
    }
}

#[test]
fn the_best_of_many_basins_is_followed_across_the_observations() {
    let regret = mean(&learn(minimised(2, 3, 10_000), rastrigin).unwrap(), rastrigin);
    assert!(regret < 0.01, "{regret}");
}

#[test]
fn sixteen_observations_need_no_grid() {
    let loss =
        |o: &[f64], r: &[f64]| (r[0] - o.iter().sum::<f64>() / 4.0).powi(2) + (r[1] - o[3] * o[3]).powi(2);
    let learnt = learn(minimised(16, 2, 2000), loss).unwrap();
    assert!(learnt.evaluations <= 2000 && mean(&learnt, loss) < 0.01, "{}", mean(&learnt, loss));
}

#[test]
fn integers_are_asked_for_and_delivered_whole() {
    let loss = |o: &[f64], r: &[f64]| {
        assert_eq!(r[1].fract(), 0.0);
        (r[0] - o[0].ln()).powi(2) + (r[1] - 3.0 - 5.0 * o[0].log10()).powi(2)
    };
    let problem = Problem {
        minimise: true,
        observation_scales: vec![Scale::Log],
        response_scales: vec![Scale::Linear, Scale::Integer],
        ..Problem::with_budget(
            vec![Interval(1.0, 100.0)],
            vec![Interval(0.0, 5.0), Interval(1.0, 64.0)],
            2000,
        )
    };
    // Rounding alone costs a twelfth.
    let regret = mean(&learn(problem, loss).unwrap(), loss) - 1.0 / 12.0;
    assert!(regret < 0.02, "{regret}");
}

#[test]
fn species_search_at_a_users_own_points_and_nowhere_far_from_them() {
    let points: Vec<Vec<f64>> =
        (0..30).map(|k| vec![f64::from(k) / 29.0, (f64::from(k) / 29.0).powi(2)]).collect();
    let loss = |o: &[f64], r: &[f64]| {
        assert!((o[1] - o[0] * o[0]).abs() < 0.01, "{o:?}");
        offsets(o, r).iter().map(|z| z * z).sum::<f64>()
    };
    let learnt =
        learn(Problem { placement: Placement::Points(points.clone()), ..minimised(2, 3, 3000) }, loss)
            .unwrap();
    assert!(learnt.samples.iter().map(|sample| &sample.observation).eq(&points));
    assert!(loss(&[0.5, 0.25], &learnt.network.predict(&[0.5, 0.25])) < 1e-6);
}

#[test]
fn the_stated_regret_is_seldom_far_below_the_true_one() {
    let losses: [Function; 4] = [
        rastrigin,
        |o, r| offsets(o, r).iter().zip([1.0, 1e2, 1e4, 1e6]).map(|(z, weight)| weight * z * z).sum(),
        |o, r| offsets(o, r).iter().map(|z| z.abs()).sum(),
        |o, r| {
            offsets(o, r).windows(2).map(|z| 100.0 * (z[1] - z[0] * (z[0] + 2.0)).powi(2) + z[0] * z[0]).sum()
        },
    ];
    let runs = losses.into_iter().flat_map(|loss| (1..=10).map(move |seed| (loss, seed)));
    let flattering = runs.filter(|&(loss, seed)| {
        let learnt = learn(Problem { seed, ..minimised(2, 4, 1000) }, loss).unwrap();
        mean(&learnt, loss) > 1e-3_f64.max(3.0 * learnt.regret.unwrap().stated())
    });
    assert!(flattering.count() <= 2);
}

#[test]
fn responses_that_fail_count_in_the_stated_regret() {
    // Only a narrow band can be evaluated, and four species cannot show how it winds.
    let band = |o: &[f64], r: &[f64]| {
        let offset = r[0] - 0.5 - 0.3 * (12.0 * o[0]).sin();
        if offset.abs() < 0.1 { -offset * offset } else { f64::NAN }
    };
    let grid = Lattice { bounds: vec![UNIT], samples: vec![4] };
    let learnt = learn(Problem { evaluations: 1000, ..Problem::new(grid, vec![UNIT]) }, band).unwrap();
    let regret = learnt.regret.unwrap();
    let share = regret.unevaluated as f64 / regret.observations as f64;
    assert!(share > 0.3 && regret.mean >= share * regret.worst && regret.worst > 1e-3, "{regret:?}");
}

#[test]
fn a_finished_search_goes_on_with_a_larger_budget() {
    let mut loss = |o: &[f64], r: &[f64]| offsets(o, r).iter().map(|z| z.abs()).sum::<f64>();
    let [placed, grid] = placed_and_on_a_grid(&[UNIT; 2], &[Interval(-5.0, 5.0); 3], 1000);
    for problem in [placed, grid.clone(), Problem { method: Method::MsPso, ..grid }] {
        let problem = Problem { minimise: true, ..problem };
        let mut search = Search::new(problem.clone()).unwrap();
        let regrets = [1000, 12_000].map(|budget| {
            assert!(search.extend(&Problem { budget: Some(budget), ..problem.clone() }));
            while search.step(&mut loss).unwrap() {}
            assert!(search.evaluations() <= budget);
            mean(&search.learnt().unwrap(), loss)
        });
        assert!(regrets[1] < 0.5 * regrets[0], "{regrets:?} by {:?}", problem.method);
        assert!(!search.extend(&problem) && !search.extend(&Problem { seed: 2, ..search.problem().clone() }));
    }
}

#[test]
fn any_total_budget_is_kept_whatever_the_award() {
    let awards: [Function; 4] = [
        |_, _| 1.0,
        rastrigin,
        |o, r| if r[0] > o[0] { r[0] } else { f64::NAN },
        |o, r| if o[0] > 0.7 { r[0] } else { f64::NAN },
    ];
    for budget in [1, 2, 5, 17, 60, 250, 900] {
        for (award, responses) in
            awards.into_iter().flat_map(|award| [1, 3, 14].map(|responses| (award, responses)))
        {
            let mut calls = 0;
            let counted = |o: &[f64], r: &[f64]| {
                calls += 1;
                award(o, r)
            };
            let learnt = learn(minimised(2, responses, budget), counted);
            assert!(
                calls <= budget && (learnt.is_ok() || budget < 250),
                "{calls} of {budget}, {responses} responses"
            );
            assert!(learnt.ok().is_none_or(|learnt| learnt.evaluations == calls));
        }
    }
}

#[test]
fn a_budget_that_is_too_small_converges_nowhere() {
    let loss = |o: &[f64], r: &[f64]| offsets(o, r).iter().map(|z| z.powi(4)).sum::<f64>();
    assert_eq!(learn(minimised(2, 10, 150), loss).unwrap().converged, 0);
    assert!(learn(minimised(2, 2, 3000), loss).unwrap().converged > 0);
}

#[test]
fn the_function_leans_away_from_the_steep_side_of_a_lopsided_peak() {
    let loss = |o: &[f64], r: &[f64]| {
        let z = offsets(o, r);
        let coupled = (0..5).map(|k| z[k] + 0.5 * z[(k + 1) % 5]);
        coupled.map(|z| z * z * if z > 0.0 { 1e4 } else { 1.0 }).sum::<f64>()
    };
    // A candidate is chosen by its award, so one that leant the wrong way never would be.
    let chosen =
        (1..=12).map(|seed| learn(Problem { seed, ..minimised(2, 5, 5000) }, loss).unwrap().function);
    let chosen: Vec<String> = chosen.collect();
    assert!(chosen.iter().filter(|name| name.contains("leaning")).count() >= 4, "{chosen:?}");
}
