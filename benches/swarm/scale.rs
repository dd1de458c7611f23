//! The cost of a tick as the swarm grows at constant density, on one core.
//!
//! `cargo bench --bench scale`

use std::time::Duration;

use peakflock_sim::{Scenario, Site, SiteFiles};
use peakflock_swarm::Agent;
use peakflock_world::World;
use rustix::time::{ClockId, clock_gettime};

const TICKS: u64 = 20;
const AREA_PER_AGENT: f64 = 100.0 * 100.0 / 9.0;

/// CPU microseconds for each agent tick: in the agents, and in the world. Also the mean number of neighbours.
fn measure(agents: u32) -> [f64; 3] {
    let side = (AREA_PER_AGENT * f64::from(agents)).sqrt();
    let mut scenario = Scenario { ticks: TICKS, ..Scenario::default() };
    scenario.region.bounds = Some([0.0, 0.0, side, side].into());
    let swarm = &mut scenario.swarm;
    (swarm.agents, swarm.range, swarm.max_speed, swarm.start) =
        (agents, Some(50.0), Some(2.0), Some([side / 2.0; 2]));
    let mut plan = scenario.plan(&Site::new(&scenario, SiteFiles::default()).unwrap(), None).unwrap();
    // Spread over the whole region from the first tick, so that the density is what it claims to be.
    std::sync::Arc::make_mut(&mut plan.setup).spacing = 0.92 * AREA_PER_AGENT.sqrt();

    let mut world = World::new(plan.setup);
    let mut minds: Vec<_> = (0..agents)
        .map(|id| world.admit(id).map(|_| Agent::new(plan.mission.clone(), id)).unwrap())
        .collect();
    let [mut thinking, mut serving] = [Duration::ZERO; 2];
    while !world.is_over() {
        let prompts = timed(&mut serving, || world.begin());
        let broadcasts: Vec<_> = timed(&mut thinking, || {
            minds
                .iter_mut()
                .zip(&prompts)
                .map(|(mind, prompt)| (prompt.id, mind.sense(&prompt.sense)))
                .collect()
        });
        let inboxes = timed(&mut serving, || world.transmit(broadcasts));
        let actions: Vec<_> = timed(&mut thinking, || {
            minds
                .iter_mut()
                .zip(&inboxes)
                .map(|(mind, inbox)| mind.act(inbox.iter().map(|bytes| &**bytes)))
                .collect()
        });
        timed(&mut serving, || world.advance((0..).zip(actions)));
    }
    let totals =
        [thinking.as_secs_f64() * 1e6, serving.as_secs_f64() * 1e6, world.tally().radio.offered as f64];
    totals.map(|total| total / f64::from(agents) / TICKS as f64)
}

fn timed<T>(total: &mut Duration, work: impl FnOnce() -> T) -> T {
    let now = || Duration::try_from(clock_gettime(ClockId::ThreadCPUTime)).unwrap();
    let start = now();
    let result = work();
    *total += now() - start;
    result
}

fn main() {
    println!("agents  agent tick (µs)  world per agent (µs)  neighbours");
    let [small, large] = [200, 2000].map(|agents| {
        let [agent, world, neighbours] = measure(agents);
        println!("{agents:6}  {agent:15.1}  {world:20.2}  {neighbours:10.1}");
        [agent, world]
    });
    println!("growth  {:14.2}x  {:19.2}x", large[0] / small[0], large[1] / small[1]);
}
