//! What `seek`, relay and the learnt model promise.

use peakflock_core::{Layer, Raster};
use peakflock_sim::Trial;

use super::*;

/// A raster over the usual region, with a layer for each of `times`.
pub(crate) fn raster(times: &[f64], height: impl Fn(Vec2, f64) -> f64) -> Raster {
    let mut raster =
        Raster { bounds: [0.0, 0.0, 100.0, 100.0].into(), counts: [200, 200], layers: Vec::new() };
    let layer = |&time: &f64| Layer {
        time,
        values: (0..200 * 200).map(|cell| height(raster.centre(cell), time)).collect(),
    };
    raster.layers = times.iter().map(layer).collect();
    raster
}

pub(crate) fn bump(point: Vec2, centre: [f64; 2], width: f64) -> f64 {
    (-((point - Vec2::from(centre)) / width).norm_squared()).exp()
}

pub(crate) fn simulate(raster: Raster, mut scenario: Scenario) -> Simulation {
    (scenario.field.kind, scenario.field.path) = (Some(FieldKind::File), Some("made up".into()));
    let site = Site::new(&scenario, SiteFiles { raster: Some(raster), ..SiteFiles::default() }).unwrap();
    Simulation::new(&scenario.plan(&site, None).unwrap(), Threads::One)
}

fn run_on(raster: Raster, scenario: Scenario) -> Vec<Record> {
    simulate(raster, scenario).collect()
}

#[test]
fn seekers_are_sure_of_a_peak_and_doubt_it_when_it_moves() {
    let times = [0.0, 200.0, 230.0, 400.0];
    let moving = |point, time| bump(point, if time < 215.0 { [30.0, 35.0] } else { [75.0, 70.0] }, 12.0);
    let records = run_on(raster(&times, moving), scenario(StrategyName::Seek, 400));
    let (settled, last) = (&records[195], &records[399]);
    assert!(settled.score.regret < FOUND_REGRET && settled.score.confidence > 0.9, "{:?}", settled.score);
    assert!(records[210..260].iter().any(|record| record.score.confidence < 0.5));
    // News of the move needs no longer than one crossing of the region.
    assert!(records[200..].iter().filter(|record| record.score.regret > FOUND_REGRET).count() < 50);
    assert!(last.score.regret < FOUND_REGRET, "{:?}", last.score);
}

#[test]
fn a_narrow_peak_that_one_agent_crosses_is_believed() {
    // It lies on one lane of the first sweep, where the agents on either side read nothing of it.
    let field =
        raster(&[0.0], |point, _| bump(point, [80.0, 30.0], 14.0) + 3.0 * bump(point, [50.0, 70.0], 2.0));
    let records = run_on(field, scenario(StrategyName::Lawnmower, 70));
    let is_witness = |id: usize| records.iter().any(|record| record.agents[id].reading.unwrap() > 1.5);
    assert_eq!((0..9).filter(|&id| is_witness(id)).count(), 1);
    let (_, estimate) = records[69].score.estimate.unwrap();
    assert!((estimate.position() - Vec2::new(50.0, 70.0)).norm() < 2.5, "{estimate:?}");
}

#[test]
fn seekers_find_their_way_round_a_wall() {
    let walled = |point: Vec2, _| {
        let is_wall = (40.0..44.0).contains(&point.x) && point.y < 88.0;
        if is_wall {
            f64::NAN
        } else {
            bump(point, [56.0, 12.0], 8.0) + 0.5 * bump(point, [15.0, 40.0], 12.0)
        }
    };
    let records = run_on(raster(&[0.0], walled), scenario(StrategyName::Seek, 220));
    assert!(records[219].score.regret < FOUND_REGRET, "{:?}", records[219].score);
}

#[test]
fn a_mission_does_not_depend_on_units_or_offsets() {
    let field = |point, _| bump(point, [70.0, 40.0], 9.0) + 0.6 * bump(point, [25.0, 30.0], 13.0);
    // Powers of two round nothing. Otherwise rounding tips a near tie sooner or later, and the tracks part.
    let exact = (0.0, 2_f64.powi(-10), [0.0, 0.0, 25_600.0, 25_600.0], 50);
    let rounded = (290.0, 1e-3, [5e5, 4e6, 5.3e5, 4.03e6], 15);
    for seed in FIRST_SEED..FIRST_SEED + 3 {
        let scenario = Scenario { seed, ..scenario(StrategyName::Seek, 50) };
        let usual = run_on(raster(&[0.0], field), scenario.clone());
        for (offset, unit, bounds, alike_for) in [exact, rounded] {
            let bounds = Bounds::from(bounds);
            let other = Raster { bounds, ..raster(&[0.0], |point, time| offset + unit * field(point, time)) };
            let other = run_on(other, scenario.clone());
            for (a, b) in usual[alike_for - 1].agents.iter().zip(&other[alike_for - 1].agents) {
                assert!((a.pose.position - 100.0 * bounds.fractions(b.pose.position)).norm() < 0.01);
            }
            assert!((usual[49].score.regret - other[49].score.regret).abs() < FOUND_REGRET);
        }
    }
}

#[test]
fn a_connected_swarm_maps_as_well_as_one_filter_that_hears_everything() {
    // Each agent of the sweeping line hears only the two or so on either side, and loses a fifth of that.
    let mut relayed = scenario(StrategyName::Lawnmower, 200);
    relayed.radio.loss = 0.2;
    let mut silent = relayed.clone();
    silent.swarm.relay = Some(false);
    let [relayed, silent] = [relayed, silent].map(|scenario| {
        let errors = |seed| {
            let trial = Trial::run(&plan(&Scenario { seed, ..scenario.clone() }));
            Vec2::new(trial.accuracy.unwrap().rmse, trial.central.unwrap().rmse)
        };
        let total: Vec2 = (FIRST_SEED..FIRST_SEED + 6).map(errors).sum();
        total.x / total.y
    });
    assert!(relayed < 1.05 && silent > 2.0, "{relayed} {silent}");
}

#[test]
fn no_strategy_parks_in_a_lake_with_narrow_arms() {
    let lake = |point: Vec2, _| {
        let is_arm =
            (point.y - 50.0 - 25.0 * (0.08 * point.x).sin()).abs() < 1.5 || (point.x - 70.0).abs() < 0.8;
        if is_arm || (point - Vec2::new(20.0, 60.0)).norm() < 18.0 {
            bump(point, [70.0, 95.0], 15.0)
        } else {
            f64::NAN
        }
    };
    for (strategy, agents) in
        [(StrategyName::Seek, 4), (StrategyName::Lawnmower, 4), (StrategyName::Variance, 1)]
    {
        let mut scenario = scenario(strategy, 300);
        scenario.swarm.agents = agents;
        let records = run_on(raster(&[0.0], lake), scenario);
        for id in 0..agents as usize {
            let roamed =
                Bounds::around(records[180..].iter().map(|record| record.agents[id].pose.position)).unwrap();
            assert!(roamed.size().max() > 5.0, "{strategy}: agent {id} stays in {roamed:?}");
        }
        assert!(strategy != StrategyName::Seek || records[299].score.regret < FOUND_REGRET);
    }
}
