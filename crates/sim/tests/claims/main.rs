//! What the paper claims of its strategies, and what any swarm must do, over many seeds.

mod craft;
mod goals;
mod prior;
mod seek;
mod sensors;

use peakflock_core::{Bounds, Vec2, median};
use peakflock_sim::{FieldKind, Obstacle, Plan, Scenario, Simulation, Site, SiteFiles, Threads};
use peakflock_swarm::StrategyName;
use peakflock_world::{
    FOUND_REGRET, Record, Tally,
    faults::{Crash, Spike, Stuck},
};
use rayon::prelude::*;

/// No default was tuned on these seeds.
const FIRST_SEED: u64 = 70_001;

fn scenario(strategy: StrategyName, ticks: u64) -> Scenario {
    let mut scenario = Scenario { ticks, ..Scenario::default() };
    scenario.swarm.strategy = Some(strategy);
    scenario
}

fn plan(scenario: &Scenario) -> Plan {
    scenario.plan(&Site::new(scenario, SiteFiles::default()).unwrap(), None).unwrap()
}

fn over_seeds<T: Send>(scenario: &Scenario, seeds: u64, measure: impl Fn(Simulation) -> T + Sync) -> Vec<T> {
    let run = |seed| measure(Simulation::new(&plan(&Scenario { seed, ..scenario.clone() }), Threads::One));
    (FIRST_SEED..FIRST_SEED + seeds).into_par_iter().map(run).collect()
}

fn outcome(mut simulation: Simulation) -> Tally {
    simulation.by_ref().for_each(drop);
    simulation.world().tally().clone()
}

fn found(scenario: &Scenario, seeds: u64) -> usize {
    over_seeds(scenario, seeds, outcome).iter().filter(|tally| tally.ticks_to_peak.is_some()).count()
}

#[test]
fn tracing_alone_sticks_at_a_local_peak() {
    let ends = over_seeds(&scenario(StrategyName::Trace, 100), 12, |simulation| {
        let records: Vec<_> = simulation.collect();
        let centre =
            |record: &Record| record.agents.iter().map(|trace| trace.pose.position).sum::<Vec2>() / 9.0;
        let (earlier, last) = (&records[79], &records[99]);
        let height = median(last.agents.iter().filter_map(|trace| trace.reading)).unwrap();
        (centre(last) - centre(earlier)).norm() < 5.0 && height > 0.15 && last.score.regret > FOUND_REGRET
    });
    assert!(ends.iter().filter(|&&is_stuck| is_stuck).count() >= 7, "{ends:?}");
}

#[test]
fn exploring_drives_variance_and_error_down() {
    for strategy in [StrategyName::Variance, StrategyName::Entropy] {
        let mut scenario = scenario(strategy, 300);
        scenario.field.kind = Some(FieldKind::GaussianProcess);
        scenario.field.pace = 0.0;
        let model = &mut scenario.model;
        (model.basis, model.margin, model.basis_width) = (Some([13, 13]), Some(4.0), Some(11.25));
        (model.mean, model.prior_variance, model.residual_variance) = (Some(0.0), Some(0.04), Some(0.0004));
        (model.decay, model.process_variance, model.grid) = (Some(1.0), Some(0.0), Some([41, 41]));
        let histories = over_seeds(&scenario, 3, |mut simulation| {
            [10, 90, 200].map(|ticks| {
                let record = simulation.nth(ticks - 1).unwrap();
                let maps = simulation.maps(&[0], &simulation.world().scoring_grid());
                let rmse = simulation.world().accuracy([&maps[0].1]).unwrap().rmse;
                (record.agents[0].report.unwrap().max_variance, rmse)
            })
        });
        for [start, middle, end] in histories {
            assert!(start.1 > middle.1 && middle.1 > end.1, "{strategy}: {start:?} {middle:?} {end:?}");
            assert!(end.0 < 0.8 * start.0 && end.1 < 0.4 * start.1, "{strategy}: {start:?} {end:?}");
        }
    }
}

#[test]
fn switching_finds_the_global_peak_in_most_seeds() {
    let found = found(&scenario(StrategyName::Switching, 300), 20);
    assert!(found >= 14, "{found} of 20");
}

#[test]
fn agents_keep_off_walls_and_obstacles_and_each_other_at_any_scale() {
    use StrategyName::*;
    let strategies = [Seek, Switching, Lawnmower, Trace, Avoid, Blend, Ucb, Gradient];
    for (strategy, side) in strategies.into_iter().zip([100.0, 0.01, 5e4].into_iter().cycle()) {
        let mut scenario = scenario(strategy, 120);
        let bounds = Bounds::from([3.0 * side, -side, 4.0 * side, 0.0]);
        let at = |[x, y]: [f64; 2]| bounds.at(Vec2::new(x, y)).into();
        let wall = [[0.28, -0.1], [0.32, -0.1], [0.32, 0.6], [0.28, 0.6]].map(at).to_vec();
        scenario.region.bounds = Some(bounds);
        scenario.region.obstacles = vec![
            Obstacle { polygon: Some(wall), ..Obstacle::default() },
            Obstacle { centre: Some(at([0.62, 0.55])), radius: Some(0.11 * side), polygon: None },
        ];
        scenario.model.basis = Some([12, 12]);
        for tally in over_seeds(&scenario, 2, outcome) {
            let closest = tally.closest_approach.unwrap() / side;
            assert!(
                tally.wall_contacts == 0 && closest > 0.005,
                "{strategy}: {}, {closest}",
                tally.wall_contacts
            );
        }
    }
}

#[test]
fn agents_at_one_point_with_perfect_sensors_move_apart() {
    for strategy in [StrategyName::Seek, StrategyName::Trace] {
        let mut scenario = scenario(strategy, 15);
        (scenario.swarm.agents, scenario.sensor.noise_sd) = (2, Some(0.0));
        let mut plan = plan(&scenario);
        std::sync::Arc::make_mut(&mut plan.setup).spacing = 0.0;
        let mut simulation = Simulation::new(&plan, Threads::One);
        let gap = |record: Record| (record.agents[0].pose.position - record.agents[1].pose.position).norm();
        let gaps: Vec<_> = simulation.by_ref().map(gap).collect();
        assert!(gaps[0] == 0.0 && gaps[14] > 1.0, "{strategy}: {gaps:?}");
        let maps = simulation.maps(&[0], &simulation.world().scoring_grid());
        assert!(maps[0].1.mean.iter().chain(&maps[0].1.variance).all(|value| value.is_finite()));
    }
}

#[test]
fn one_faulty_sensor_or_three_dead_agents_do_not_cost_the_peak() {
    let mut cases = [(); 3].map(|()| scenario(StrategyName::Seek, 120));
    cases[0].faults.stuck.push(Stuck { agents: vec![4], from: 10, until: None, value: Some(2.0) });
    cases[1].faults.spike.push(Spike { agents: vec![4], ..Spike::default() });
    cases[2].faults.crash.push(Crash { agents: vec![0, 3, 6], from: 20, until: None });
    assert_eq!(cases.map(|scenario| found(&scenario, 4)), [4; 3]);
}

#[test]
fn ten_times_the_agents_send_under_three_times_the_bytes_and_still_share_the_best_reading() {
    let bytes_sent = |agents: u32| {
        let mut scenario = scenario(StrategyName::Seek, 12);
        scenario.swarm.agents = agents;
        scenario.swarm.range = Some(200.0);
        scenario.radio.loss = 0.3;
        let mut simulation = Simulation::new(&plan(&scenario), Threads::All);
        let records: Vec<_> = simulation.by_ref().collect();
        // A relay takes two ticks, and the highest of many readings is some three deviations of noise too high.
        let readings =
            records[..8].iter().flat_map(|record| &record.agents).filter_map(|trace| trace.reading);
        let best = readings.fold(f64::MIN, f64::max);
        let believed = median(records[11].agents.iter().map(|trace| trace.report.unwrap().estimate.value));
        assert!(believed > Some(best - 0.2), "{agents} agents believe {believed:?}, and one read {best}");
        simulation.world().tally().radio.bytes
    };
    let [team, crowd] = [20, 200].map(bytes_sent);
    assert!(crowd < 3 * team, "{crowd} bytes against {team}");
}
