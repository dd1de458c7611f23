//! Starting from an earlier map.

use peakflock_core::{Grid, Vec2};
use peakflock_gp::PriorMap;
use peakflock_sim::{Scenario, Simulation, Site, SiteFiles, Threads};
use peakflock_world::World;
use rayon::prelude::*;

use crate::{FIRST_SEED, outcome, plan};

/// The mean regret, and the runs that end with the peak. `prior` is given the true field of any seed, and the run's.
fn flown(seeds: u64, prior: impl Fn(&dyn Fn(u64, Vec2) -> f64, u64, Vec2) -> f64 + Sync) -> (f64, usize) {
    let run = |seed: u64| {
        let scenario = Scenario { seed, ticks: 150, ..Scenario::default() };
        let worlds =
            [seed, seed + 1].map(|seed| World::new(plan(&Scenario { seed, ..scenario.clone() }).setup));
        let grid = Grid::about(worlds[0].setup().region.bounds, 101);
        let truth = |of: u64, point: Vec2| worlds[(of - seed) as usize].true_value(point);
        let values: Vec<f64> = grid.points().map(|point| prior(&truth, seed, point)).collect();
        let site =
            Site::new(&scenario, SiteFiles { prior: PriorMap::new(grid, &values), ..SiteFiles::default() });
        outcome(Simulation::new(&scenario.plan(&site.unwrap(), None).unwrap(), Threads::One))
    };
    let tallies: Vec<_> = (FIRST_SEED..FIRST_SEED + seeds).into_par_iter().map(run).collect();
    let regret = tallies.iter().map(|tally| tally.mean_regret).sum::<f64>() / seeds as f64;
    (regret, tallies.iter().filter(|tally| tally.ticks_to_peak.is_some()).count())
}

#[test]
fn a_good_prior_halves_the_regret_and_a_wrong_one_loses_no_peak() {
    assert_trusted_as_it_deserves(5);
}

#[test]
#[ignore = "takes a minute, and prints the manual's figures"]
fn so_it_does_over_fifty_seeds() {
    assert_trusted_as_it_deserves(50);
}

fn assert_trusted_as_it_deserves(seeds: u64) {
    let (unaided, found) = flown(seeds, |_, _, _| f64::NAN);
    let good = [
        ("exact", flown(seeds, |truth, seed, point| truth(seed, point))),
        ("in other units", flown(seeds, |truth, seed, point| 40.0 + 3.0 * truth(seed, point))),
        ("moved by 3", flown(seeds, |truth, seed, point| truth(seed, point + Vec2::new(2.1, -2.1)))),
    ];
    let wrong = [
        ("another field", flown(seeds, |truth, seed, point| truth(seed + 1, point))),
        ("upside down", flown(seeds, |truth, seed, point| -truth(seed, point))),
        (
            "half right",
            flown(seeds, |truth, seed, point| truth(seed + u64::from(point.sum() > 100.0), point)),
        ),
        (
            "with a false peak",
            flown(seeds, |truth, seed, point| {
                truth(seed, point) + 2.0 * (-(point - Vec2::new(90.0, 55.0)).norm_squared() / 50.0).exp()
            }),
        ),
    ];
    println!("none {unaided:.3} {found}\n{good:.3?}\n{wrong:.3?}");
    assert!(
        good.iter().all(|(_, (regret, kept))| *regret <= unaided / 2.0 && *kept >= found),
        "{unaided}: {good:?}"
    );
    assert!(wrong.iter().all(|(_, (_, kept))| *kept >= found), "{found}: {wrong:?}");
}
