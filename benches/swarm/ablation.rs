//! What `seek` loses without each of its tuned numbers.
//!
//! `cargo bench --bench ablation -- [SEEDS [NAME ...]]`

use std::f64::consts::TAU;

use peakflock_core::{Layer, Raster, Vec2, mean_and_sd, random::stream};
use peakflock_goal::GoalKind;
use peakflock_sim::{FieldKind, Scenario, Simulation, Site, SiteFiles, Threads, Trial};
use peakflock_swarm::{Seek, Weights};
use rand::RngExt;
use rayon::prelude::*;

/// No default was tuned on these seeds.
const FIRST_SEED: u64 = 100_001;
const SEEDS: u64 = 24;
/// Each case's field, goal and threshold. Of `leaks`, only the sources are over the threshold.
const CASES: [(&str, GoalKind, Option<f64>); 7] = [
    ("ridges", GoalKind::Peak, None),
    ("leaks", GoalKind::Peak, None),
    ("drifting-peaks", GoalKind::Peak, None),
    ("weather", GoalKind::Peak, None),
    ("leaks", GoalKind::HotSpots, Some(-2.5)),
    ("leaks", GoalKind::Threshold, Some(-2.5)),
    ("ridges", GoalKind::Map, None),
];
const CELLS: usize = 150;
const FLEETS: [u32; 2] = [9, 3];

/// Ridged waves of every length, and for `leaks` a fifth of that under four sources from 1 to 10 wide. `weather` is four
/// such terrains, each fading into the next.
fn raster(field: &str, seed: u64) -> Raster {
    if field == "weather" {
        let layer = |time: u32| Layer {
            time: time.into(),
            ..raster("ridges", 4 * seed + u64::from(time)).layers.remove(0)
        };
        return Raster { layers: (0..4).map(layer).collect(), ..raster("ridges", seed) };
    }
    let mut random = stream(seed, field, &[]);
    let wave = |index: i32| {
        let length = 150.0 * 0.87_f64.powi(index);
        let heading: f64 = random.random_range(0.0..TAU);
        (
            Vec2::new(heading.cos(), heading.sin()) * TAU / length,
            random.random_range(0.0..TAU),
            (length / 150.0).powf(0.8),
        )
    };
    let waves: Vec<(Vec2, f64, f64)> = (0..28).map(wave).collect();
    let leak = |index: i32| {
        let centre = Vec2::from_fn(|_, _| random.random_range(5.0..95.0));
        (centre, 10_f64.powf(random.random()), 15.0 * 0.7_f64.powi(index))
    };
    let leaks: Vec<(Vec2, f64, f64)> = (0..if field == "leaks" { 4 } else { 0 }).map(leak).collect();
    let height = |point: Vec2| {
        let ground =
            waves.iter().map(|(wave, phase, size)| -size * (0.5 * wave.dot(&point) + phase).sin().abs());
        let sources = leaks
            .iter()
            .map(|(centre, width, size)| size * (-((point - centre) / *width).norm_squared()).exp());
        ground.chain(sources).sum()
    };
    let mut raster =
        Raster { bounds: [0.0, 0.0, 100.0, 100.0].into(), counts: [CELLS; 2], layers: Vec::new() };
    raster.layers.push(Layer {
        time: 0.0,
        values: (0..CELLS * CELLS).map(|cell| height(raster.centre(cell))).collect(),
    });
    raster
}

/// The mean regret of one mission, or its final loss if the goal is not the peak.
fn loss(weights: Weights, case: usize, agents: u32, seed: u64) -> f64 {
    let (field, kind, threshold) = CASES[case];
    let mut scenario = Scenario { seed, ..Scenario::default() };
    let mut files = SiteFiles::default();
    scenario.swarm.agents = agents;
    scenario.goal.kind = kind;
    scenario.goal.threshold = threshold;
    if field == "drifting-peaks" {
        scenario.field.kind = Some(FieldKind::DriftingPeaks);
    } else {
        // In a still field, little regret comes later.
        if kind == GoalKind::Peak && field != "weather" {
            scenario.ticks = 200;
        }
        scenario.field.path = Some(field.into());
        files.raster = Some(raster(field, seed));
    }
    let mut plan = scenario.plan(&Site::new(&scenario, files).unwrap(), None).unwrap();
    plan.own_strategy = Some(Box::new(Seek::new(weights)));
    if kind != GoalKind::Peak {
        return Trial::run(&plan).loss;
    }
    Simulation::new(&plan, Threads::One).map(|record| record.score.regret).sum::<f64>()
        / scenario.ticks as f64
}

/// For each fleet, the loss of each mission. Smaller teams fly more, since they are cheaper and their luck varies more.
fn losses(weights: Weights, case: usize, seeds: u64) -> [Vec<f64>; FLEETS.len()] {
    FLEETS.map(|agents| {
        let seeds = FIRST_SEED..FIRST_SEED + seeds * u64::from(FLEETS[0] / agents);
        seeds.into_par_iter().map(|seed| loss(weights, case, agents, seed)).collect()
    })
}

/// The change in each mission's loss, as a share of the usual mean.
fn changes(usual: &[f64], changed: &[f64]) -> Vec<f64> {
    let mean = mean_and_sd(usual.iter().copied())[0];
    usual.iter().zip(changed).map(|(usual, changed)| (changed - usual) / mean).collect()
}

/// The mean of the fleets' ratios, with its standard error.
fn ratio(fleets: &[Vec<f64>]) -> String {
    let mut sum = 0.0;
    let mut variance = 0.0;
    for changes in fleets {
        let [mean, sd] = mean_and_sd(changes.iter().copied());
        sum += 1.0 + mean;
        variance += sd * sd / changes.len() as f64;
    }
    format!("{:.2} ± {:.2}", sum / fleets.len() as f64, variance.sqrt() / fleets.len() as f64)
}

fn main() {
    let words: Vec<String> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    let seeds = words.first().map_or(SEEDS, |word| word.parse().expect("SEEDS is a whole number"));
    let names = words.get(1..).unwrap_or_default();
    let whole = Weights::default();
    // Each number is flown on the cases that it is there for.
    let removals = [
        ("unseen", Weights { unseen: 0.0, ..whole }, 1..2),
        ("breadth", Weights { breadth: 0.0, ..whole }, 0..2),
        ("visit", Weights { visit: 1e-3, ..whole }, 0..2),
        ("behind", Weights { behind: 1.0, ..whole }, 0..2),
        ("ahead", Weights { ahead: 0.0, ..whole }, 6..7),
        ("tilt", Weights { tilt: 0.0, ..whole }, 2..4),
        ("news", Weights { news: 0.0, ..whole }, 2..4),
        ("sources", Weights { sources: 0.0, ..whole }, 4..5),
        ("flank", Weights { flank: f64::INFINITY, ..whole }, 4..5),
        ("doubt", Weights { doubt: 0.0, ..whole }, 5..6),
    ];
    let mut usual = CASES.map(|_| None);
    println!("| Without | All | For each case, with {FLEETS:?} agents |");
    for (name, weights, cases) in removals {
        if !names.is_empty() && !names.iter().any(|wanted| wanted == name) {
            continue;
        }
        let mut fleets = Vec::new();
        for case in cases.clone() {
            let usual = usual[case].get_or_insert_with(|| losses(whole, case, seeds));
            let changed = losses(weights, case, seeds);
            fleets.extend(usual.iter().zip(&changed).map(|(usual, changed)| changes(usual, changed)));
        }
        let each = cases.zip(fleets.chunks(FLEETS.len())).map(|(case, fleets)| {
            format!("{}: {}", CASES[case].0, fleets.chunks(1).map(ratio).collect::<Vec<_>>().join(", "))
        });
        println!("| `{name}` | {} | {} |", ratio(&fleets), each.collect::<Vec<_>>().join("; "));
    }
}
