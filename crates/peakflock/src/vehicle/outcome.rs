//! What a vehicle leaves at the end: its own map, its peak and a summary.

use anyhow::{Context, Result};
use peakflock_core::{AgentId, Peak};
use peakflock_net::Dropped;
use peakflock_swarm::Mission;
use peakflock_view::{Setting, map_report};
use serde_json::json;

use super::flight::Flight;
use crate::{
    export,
    figures::{figure, place},
    view::write_report,
};

const FORMAT: u32 = 1;

/// Writes the agent's map, and gives the number of readings in the log. An agent that never acted has no map.
pub(super) fn write_maps(flight: &Flight, mission: &Mission, quantity: &str, id: AgentId) -> Result<usize> {
    let Flight { store, frame, .. } = flight;
    let Some(report) = flight.tally.report else { return Ok(0) };
    let grid = mission.model.grid_over(mission.region.bounds);
    let (maps, readings) = (flight.agent.maps(&grid), store.readings()?);
    export::maps(&store.results, frame, &mission.region, &maps)?;
    export::peaks(&store.results, frame, &[("estimate", report.estimate)])?;
    let setting = Setting::new(&format!("Vehicle {id}"), quantity, &mission.region)
        .located(frame.is_lon_lat(), |local| frame.to_file(local));
    let facts = [
        ("Estimated peak", describe(flight, mission, report.estimate)),
        ("Own readings", readings.len().to_string()),
        ("Peers heard", flight.peers.heard.len().to_string()),
    ];
    let facts = facts.map(|(label, text)| (label.to_owned(), text)).to_vec();
    write_report(&store.results, &map_report(&setting, facts, &maps, &readings, report.estimate))?;
    Ok(readings.len())
}

pub(super) fn finish(
    flight: &Flight,
    mission: &Mission,
    id: AgentId,
    readings: usize,
    dropped: Dropped,
) -> Result<()> {
    let report = flight
        .tally
        .report
        .context("the mission ended before the vehicle had a position inside the fence")?;
    let summary = json!({
        "format": FORMAT,
        "agent": id,
        "estimate": Peak::new(flight.frame.to_file(report.estimate.position()), report.estimate.value),
        "confidence": report.confidence,
        "readings": readings,
        "peers_heard": flight.peers.heard,
        "heard": report.counts,
        "flight": flight.tally,
        "transport": dropped,
    });
    let words = format!("Vehicle {id} finds a peak of {}", describe(flight, mission, report.estimate));
    flight.store.results.finish(&summary, words)
}

fn describe(flight: &Flight, mission: &Mission, peak: Peak) -> String {
    let extent = flight.frame.file_bounds(mission.region.bounds).scale();
    format!("{} at {}", figure(peak.value), place(flight.frame.to_file(peak.position()), extent))
}
