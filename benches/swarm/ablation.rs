//! What `seek` loses without each of its tuned numbers.
//!
//! `cargo bench --bench ablation -- [SEEDS]`

use std::f64::consts::TAU;

use peakflock_core::{Layer, Raster, Vec2, mean_and_sd, random::stream};
use peakflock_sim::{FieldKind, Scenario, Simulation, Site, SiteFiles, Threads};
use peakflock_swarm::{Seek, Weights};
use rand::RngExt;
use rayon::prelude::*;

/// No default was tuned on these seeds.
const FIRST_SEED: u64 = 100_001;
const SEEDS: u64 = 24;
const FIELDS: [&str; 3] = ["ridges", "leaks", "drifting-peaks"];
const FLEETS: [u32; 2] = [9, 3];

/// Ridged waves of every length, and for `leaks` a fifth of that under four sources from 1 to 10 wide.
fn raster(field: &str, seed: u64) -> Raster {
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
        Raster { bounds: [0.0, 0.0, 100.0, 100.0].into(), counts: [200, 200], layers: Vec::new() };
    raster
        .layers
        .push(Layer { time: 0.0, values: (0..200 * 200).map(|cell| height(raster.centre(cell))).collect() });
    raster
}

/// The mean regret of one mission with each of `variants`.
fn mean_regrets(variants: &[Weights], field: &str, agents: u32, seed: u64) -> Vec<f64> {
    let mut scenario = Scenario { seed, ticks: 200, ..Scenario::default() };
    let mut files = SiteFiles::default();
    scenario.swarm.agents = agents;
    if field == "drifting-peaks" {
        scenario.field.kind = Some(FieldKind::DriftingPeaks);
    } else {
        scenario.field.path = Some(field.into());
        files.raster = Some(raster(field, seed));
    }
    let mut plan = scenario.plan(&Site::new(&scenario, files).unwrap(), None).unwrap();
    let mean_regret = |&weights: &Weights| {
        plan.own_strategy = Some(Box::new(Seek::new(weights)));
        Simulation::new(&plan, Threads::One).map(|record| record.score.regret).sum::<f64>()
            / scenario.ticks as f64
    };
    variants.iter().map(mean_regret).collect()
}

/// One variant's regret over the first one's, with its standard error. Each case is a list of missions.
fn ratio(cases: &[Vec<Vec<f64>>], variant: usize) -> String {
    let mut changes = Vec::new();
    for missions in cases {
        let usual = mean_and_sd(missions.iter().map(|regrets| regrets[0]))[0];
        changes.extend(missions.iter().map(|regrets| (regrets[variant] - regrets[0]) / usual));
    }
    let [mean, sd] = mean_and_sd(changes.iter().copied());
    format!("{:.2} ± {:.2}", 1.0 + mean, sd / (changes.len() as f64).sqrt())
}

fn main() {
    let seeds = std::env::args().find_map(|word| word.parse().ok()).unwrap_or(SEEDS);
    let whole = Weights::default();
    let removals = [
        ("unseen", Weights { unseen: 0.0, ..whole }),
        ("breadth", Weights { breadth: 0.0, ..whole }),
        ("tilt", Weights { tilt: 0.0, ..whole }),
        ("visit", Weights { visit: 1e-3, ..whole }),
        ("behind", Weights { behind: 1.0, ..whole }),
        ("ahead", Weights { ahead: 0.0, ..whole }),
        ("strain", Weights { strain: 0.0, ..whole }),
    ];
    let variants: Vec<Weights> = [whole].into_iter().chain(removals.map(|(_, weights)| weights)).collect();
    let missions = |field: &str, agents: u32| {
        // Smaller teams are cheaper to fly, and their luck varies more.
        let count = seeds * u64::from(FLEETS[0] / agents);
        let seeds = (FIRST_SEED..FIRST_SEED + count).into_par_iter();
        seeds.map(|seed| mean_regrets(&variants, field, agents, seed)).collect()
    };
    let cases: Vec<_> =
        FIELDS.into_iter().flat_map(|field| FLEETS.map(|agents| missions(field, agents))).collect();
    println!("| Without | {} | All |", FIELDS.join(" | "));
    for (variant, (name, _)) in (1..).zip(removals) {
        let columns = cases.chunks(FLEETS.len()).chain([&cases[..]]).map(|cases| ratio(cases, variant));
        println!("| `{name}` | {} |", columns.collect::<Vec<_>>().join(" | "));
    }
}
