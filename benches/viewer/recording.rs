//! What recording and writing a report add to a run that nobody watches, in CPU time on one thread.

use std::io::Write;

use peakflock_sim::{Scenario, Simulation, Site, SiteFiles, Threads};
use peakflock_view::{Backdrop, Recorder};
use rustix::time::{ClockId, clock_gettime};

const SCENARIOS: [(&str, &str); 7] = [
    ("default", ""),
    ("drifting peaks", "field.kind = 'drifting-peaks'"),
    ("plume", "field.kind = 'plume'"),
    ("gaussian process", "field.kind = 'gaussian-process'"),
    ("lawnmower", "swarm.strategy = 'lawnmower'"),
    ("3 agents, 100 ticks", "ticks = 100\nswarm.agents = 3"),
    ("50 agents", "swarm.agents = 50"),
];

fn cpu_seconds() -> f64 {
    let time = clock_gettime(ClockId::ThreadCPUTime);
    time.tv_sec as f64 + time.tv_nsec as f64 / 1e9
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("{:<22}{:>9}{:>14}{:>8}{:>11}", "scenario", "run, ms", "recording, ms", "added", "report, MB");
    for (name, text) in SCENARIOS {
        let scenario: Scenario = toml::from_str(text)?;
        let plan = scenario.plan(&Site::new(&scenario, SiteFiles::default())?, None)?;
        let (setup, started) = (&plan.setup, cpu_seconds());
        let mut simulation = Simulation::new(&plan, Threads::One);
        let mut recorder = Recorder::new(Backdrop::new(name, "value", &setup.region), setup.clone());
        let mut recording = 0.0;
        while let Some(record) = simulation.next() {
            recording -= cpu_seconds();
            if let Some(wanted) = recorder.record(&record, &[], |grid| simulation.world().true_map(grid)) {
                for (id, maps) in simulation.maps(&wanted.agents, &wanted.grid) {
                    recorder.add_maps(record.tick, id, &maps);
                }
            }
            recording += cpu_seconds();
        }
        recording -= cpu_seconds();
        let html = recorder.report(&Vec::new()).to_html();
        tempfile::tempfile()?.write_all(html.as_bytes())?;
        recording += cpu_seconds();
        let run = cpu_seconds() - started - recording;
        let (added, megabytes) = (100.0 * recording / run, html.len() as f64 / 1e6);
        println!("{name:<22}{:>9.0}{:>14.1}{added:>7.1}%{megabytes:>11.2}", 1e3 * run, 1e3 * recording);
    }
    Ok(())
}
