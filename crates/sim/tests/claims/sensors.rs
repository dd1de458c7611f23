//! What the swarm says it knows is true, with sensors as they really are.

use peakflock_sim::Trial;

use super::*;

type Change<'a> = &'a (dyn Fn(&mut Scenario) + Sync);

/// How many of four runs end with the peak, and the median error and coverage of their maps.
fn fly(change: impl Fn(&mut Scenario) + Sync) -> (usize, f64, f64) {
    let run = |seed| {
        let mut scenario = Scenario { seed, ..scenario(StrategyName::Seek, 200) };
        change(&mut scenario);
        let mut plan = plan(&scenario);
        // Agents get no data sheet.
        std::sync::Arc::make_mut(&mut plan.mission).lag = 0.0;
        let mut simulation = Simulation::new(&plan, Threads::One);
        let regret = simulation.by_ref().last().unwrap().score.regret;
        let maps = simulation.maps(&[1], &simulation.world().scoring_grid());
        (regret, simulation.world().accuracy([&maps[0].1]).unwrap())
    };
    let runs: Vec<_> = (FIRST_SEED..FIRST_SEED + 4).into_par_iter().map(run).collect();
    (
        runs.iter().filter(|(regret, _)| *regret <= FOUND_REGRET).count(),
        median(runs.iter().map(|(_, accuracy)| accuracy.rmse)).unwrap(),
        median(runs.iter().map(|(_, accuracy)| accuracy.coverage)).unwrap(),
    )
}

fn glitch(size: f64, from: u64, until: u64) -> Spike {
    Spike { agents: vec![0], chance: 1.0, size: Some(size), from, until: Some(until) }
}

#[test]
fn a_faulty_sensor_is_outvoted_at_any_noise() {
    let stuck = |value| Stuck { agents: vec![0], from: 30, until: None, value };
    let cases: [(&str, Change); 10] = [
        ("a low glitch", &|scenario| scenario.faults.spike.push(glitch(-100.0, 5, 15))),
        ("a high glitch", &|scenario| scenario.faults.spike.push(glitch(3.0, 40, 70))),
        ("a start out of the water", &|scenario| scenario.faults.spike.push(glitch(8.0, 0, 12))),
        ("spikes", &|scenario| scenario.faults.spike.push(Spike { agents: vec![0], ..Spike::default() })),
        ("a start in air that reads little more", &|scenario| scenario.faults.spike.push(glitch(1.5, 0, 20))),
        ("the same, without noise", &|scenario| {
            scenario.sensor.noise_sd = Some(0.0);
            scenario.faults.spike.push(glitch(1.5, 0, 20));
        }),
        ("spikes that could be true", &|scenario| {
            scenario.faults.spike.push(Spike { chance: 0.2, ..glitch(1.5, 0, 200) });
        }),
        ("spikes from a slow sensor", &|scenario| {
            scenario.sensor.lag = Some(3.0);
            scenario.faults.spike.push(Spike { agents: vec![0], ..Spike::default() });
        }),
        ("stuck on its last value", &|scenario| scenario.faults.stuck.push(stuck(None))),
        ("stuck high, without noise", &|scenario| {
            scenario.sensor.noise_sd = Some(0.0);
            scenario.faults.stuck.push(stuck(Some(5.0)));
        }),
    ];
    for (case, change) in cases {
        let (found, rmse, coverage) = fly(change);
        assert!(found == 4 && rmse < 0.05 && coverage > 0.85, "{case}: {found} {rmse} {coverage}");
    }
}

#[test]
fn lag_offsets_and_steps_need_not_be_stated() {
    let (found, rmse, coverage) = fly(|scenario| {
        scenario.sensor.lag = Some(3.0);
        scenario.sensor.offset_sd = Some(0.15);
    });
    assert!(found >= 3 && rmse < 0.1 && coverage > 0.85, "{found} {rmse} {coverage}");
    let (found, rmse, coverage) = fly(|scenario| {
        scenario.sensor.step = Some(0.1);
        scenario.sensor.noise_sd = Some(0.01);
    });
    assert!(found == 4 && rmse < 0.06 && coverage > 0.85, "{found} {rmse} {coverage}");
}

#[test]
fn noise_as_large_as_the_field_does_not_make_the_swarm_sure() {
    for noise_sd in [2.0, 10.0] {
        let mut scenario = Scenario { seed: FIRST_SEED, ..scenario(StrategyName::Seek, 150) };
        scenario.sensor.noise_sd = Some(noise_sd);
        let surest = Trial::run(&plan(&scenario)).confidence.into_iter().fold(0.0, f64::max);
        assert!(surest < 0.6, "{noise_sd}: {surest}");
    }
}
