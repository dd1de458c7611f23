//! How the cost of an agent's tick grows with the swarm, the fence and the obstacles, in CPU time on one core.
//!
//! `cargo bench --bench scale [-- spread crowd fence obstacles]`

use std::{f64::consts::TAU, sync::Arc, time::Duration};

use peakflock_core::{Vec2, Zone, random::stream};
use peakflock_sim::{Plan, Scenario, Simulation, Site, SiteFiles, Threads};
use rand::RngExt;
use rustix::time::{ClockId, clock_gettime};

/// The area that each of the default nine agents has.
const AREA_PER_AGENT: f64 = 100.0 * 100.0 / 9.0;
/// A short run is repeated for this long, and the least counts, which leaves out what other programs did to the caches.
const REPEATING: Duration = Duration::from_millis(1500);

fn plan(scenario: &Scenario, files: SiteFiles) -> Plan {
    scenario.plan(&Site::new(scenario, files).unwrap(), None).unwrap()
}

/// The region grows with the swarm.
fn spread(agents: u32) -> Plan {
    let side = (AREA_PER_AGENT * f64::from(agents)).sqrt();
    let mut scenario = Scenario { ticks: 20, ..Scenario::default() };
    scenario.region.bounds = Some([0.0, 0.0, side, side].into());
    scenario.swarm.agents = agents;
    scenario.swarm.range = Some(50.0);
    scenario.swarm.max_speed = Some(2.0);
    scenario.swarm.start = Some([side / 2.0; 2]);
    let mut plan = plan(&scenario, SiteFiles::default());
    // Spread over the whole region from the first tick, so that the density is what it claims to be.
    Arc::make_mut(&mut plan.setup).spacing = 0.92 * AREA_PER_AGENT.sqrt();
    plan
}

/// The default mission, in which all start within range of each other.
fn crowd(agents: u32) -> Plan {
    let mut scenario = Scenario { ticks: 60, ..Scenario::default() };
    scenario.swarm.agents = agents;
    plan(&scenario, SiteFiles::default())
}

fn nine(are_craft: bool, files: SiteFiles) -> Plan {
    let mut scenario = Scenario::default();
    scenario.swarm.start = Some([50.0; 2]);
    scenario.vehicle.speed = are_craft.then_some(2.0);
    scenario.vehicle.margin = are_craft.then_some(0.3);
    scenario.vehicle.separation = are_craft.then_some(2.0);
    plan(&scenario, files)
}

/// A lake whose shore has bays of every size, so that more vertices show more of them.
fn fence(vertices: u32) -> SiteFiles {
    let vertex = |index: u32| {
        let angle = TAU * f64::from(index) / f64::from(vertices);
        let bays = (1..10).map(|octave| 3_f64.powi(octave)).map(|waves| 20.0 / waves * (waves * angle).sin());
        (40.0 + bays.sum::<f64>()) * Vec2::new(angle.cos(), angle.sin()) + Vec2::repeat(50.0)
    };
    SiteFiles { fence: vec![Zone::Polygon(vec![(0..vertices).map(vertex).collect()])], ..Default::default() }
}

/// Hexagonal islands that cover about a twentieth of the region, however many there are.
fn obstacles(count: u32) -> SiteFiles {
    let radius = 14.0 / f64::from(count).sqrt();
    let mut random = stream(1, "islands", &[]);
    let centres = std::iter::repeat_with(|| Vec2::from_fn(|_, _| random.random_range(0.0..100.0)));
    let island = |centre: Vec2| {
        let angles = (0..6).map(|corner| TAU * f64::from(corner) / 6.0);
        Zone::Polygon(vec![
            angles.map(|angle| centre + radius * Vec2::new(angle.cos(), angle.sin())).collect(),
        ])
    };
    let clear_of_the_start = centres.filter(|centre| centre.add_scalar(-50.0).norm() > radius + 3.0);
    SiteFiles { no_go: clear_of_the_start.take(count as usize).map(island).collect(), ..Default::default() }
}

/// Microseconds for each agent tick, with the world's share and all the setting up.
fn measure(plan: impl Fn() -> Plan) -> f64 {
    let now = || Duration::try_from(clock_gettime(ClockId::ThreadCPUTime)).unwrap();
    let end = now() + REPEATING;
    let once = || {
        let start = now();
        let ticks: usize = Simulation::new(&plan(), Threads::One).map(|record| record.agents.len()).sum();
        (now() - start).as_secs_f64() * 1e6 / ticks as f64
    };
    std::iter::from_fn(|| (now() < end).then(once)).fold(f64::INFINITY, f64::min)
}

fn row(name: &str, sizes: &[u32], plan: impl Fn(u32) -> Plan) {
    let wanted: Vec<_> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    if !wanted.is_empty() && !wanted.iter().any(|word| name.starts_with(word)) {
        return;
    }
    let costs: Vec<f64> = sizes.iter().map(|&size| measure(|| plan(size))).collect();
    for (size, cost) in sizes.iter().zip(&costs) {
        println!("| {name} | {size} | {cost:.0} | {:.2} |", cost / costs[0]);
    }
}

fn main() {
    println!("| Work | Size | µs an agent tick | Growth |\n|---|---|---|---|");
    row("spread", &[200, 2000], spread);
    row("crowd", &[60, 600], crowd);
    for (movers, are_craft) in [("points", false), ("craft", true)] {
        row(&format!("fence, {movers}"), &[100, 10_000, 100_000], |size| nine(are_craft, fence(size)));
        row(&format!("obstacles, {movers}"), &[10, 1000], |size| nine(are_craft, obstacles(size)));
    }
}
