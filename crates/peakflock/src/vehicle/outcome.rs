//! What a vehicle leaves at the end: its own map, its peak and a summary.

use std::collections::BTreeSet;

use peakflock_core::{AgentId, Counts, Peak, Result, failed};
use peakflock_net::Dropped;
use peakflock_vehicle::{Flight, FlightCounts, Link, LinkCounts};
use peakflock_view::map_report;
use serde::Serialize;

use super::FolderStore;
use crate::{Findings, export};

const FORMAT: u32 = 1;

/// What `summary.json` holds, as the manual describes it.
#[derive(Serialize)]
pub struct Summary {
    pub format: u32,
    pub agent: AgentId,
    pub estimate: Peak,
    pub confidence: f64,
    pub readings: usize,
    pub peers_heard: BTreeSet<AgentId>,
    pub heard: Counts,
    pub flight: FlightCounts,
    pub transport: Dropped,
    #[serde(skip_serializing_if = "LinkCounts::is_empty")]
    pub link: LinkCounts,
    #[serde(flatten)]
    pub findings: Findings,
    /// How far from home it ended, if it had one.
    pub metres_from_home: Option<f64>,
    /// The estimate in words, such as "peak of 3 at (1, 2)".
    #[serde(skip)]
    pub peak: String,
}

/// Halts a flight and writes its map, whatever its `ending`. Only one that reached its last tick gets a summary.
pub fn land(mut flight: Flight<impl Link, FolderStore>, ending: Result<Dropped>) -> Result<Summary> {
    let written = flight.halt().and_then(|()| write_map(&flight));
    let summary = Summary { transport: ending?, ..written? };
    flight.store.folder.finish(&summary).map(|()| summary)
}

fn write_map(flight: &Flight<impl Link, FolderStore>) -> Result<Summary> {
    let FolderStore { job, folder, .. } = flight.store;
    let onboard = &flight.onboard;
    let report = onboard
        .report
        .ok_or_else(|| failed("the mission ended before the vehicle had a position inside the fence"))?;
    let maps = onboard.agent.maps(&job.grid());
    let readings = flight.store.readings()?;
    let (best, peak) = job.in_words(report.estimate);
    job.export(folder, &maps, report.estimate)?;
    let facts = [
        (&*format!("Estimated {best}"), peak.clone()),
        ("Own readings", readings.len().to_string()),
        ("Peers heard", onboard.peers_heard().len().to_string()),
    ];
    let facts = facts.map(|(label, text)| (label.to_owned(), text)).to_vec();
    let backdrop = job.backdrop(&format!("Vehicle {}", job.id));
    export::report(folder, &map_report(&backdrop, facts, &maps, &readings, report.estimate))?;
    Ok(Summary {
        format: FORMAT,
        agent: job.id,
        estimate: job.in_file(report.estimate),
        confidence: report.confidence,
        readings: readings.len(),
        peers_heard: onboard.peers_heard().clone(),
        heard: report.counts,
        flight: onboard.counts.clone(),
        transport: Dropped::default(),
        link: flight.link_counts(),
        findings: Findings::new(&backdrop, &job.frame, &maps),
        metres_from_home: onboard
            .home()
            .zip(onboard.position())
            .map(|(home, end)| (end - home).norm() * job.metres_per_unit),
        peak: format!("{best} of {peak}"),
    })
}
