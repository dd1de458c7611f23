//! What an agent keeps across a restart.

use std::sync::Arc;

use peakflock_core::{Pose, Region, Report, Sense, Tick, Vec2};
use peakflock_swarm::{Agent, Mission};

const STORED: &str = include_str!("snapshot-1.json");

fn mission() -> Arc<Mission> {
    Arc::new(Mission::new(Region::open([0.0, 0.0, 100.0, 100.0].into()), 2, 25.0, 2.0, 0.05))
}

fn sense(tick: Tick, value: Option<f64>) -> Sense {
    Sense { tick, pose: Pose::at_rest(Vec2::new(10.0 + tick as f64, 10.0)), value }
}

fn listen(agent: &mut Agent, tick: Tick, heard: &[Vec<u8>]) -> Report {
    agent.sense(&sense(tick, None));
    agent.act(heard.iter().map(Vec::as_slice)).report
}

#[test]
fn a_stored_snapshot_opens_with_its_peak() {
    let report = listen(&mut Agent::restore(mission(), 0, STORED.as_bytes()).unwrap(), 50, &[]);
    assert!((report.estimate.position() - Vec2::new(66.0, 31.0)).norm() < 3.0, "{report:?}");
    assert_eq!(report.counts.used, 7);
}

#[test]
fn a_newer_or_damaged_snapshot_is_refused() {
    let refusal = |text: &str| Agent::restore(mission(), 0, text.as_bytes()).unwrap_err().to_string();
    assert!(refusal(r#"{"version":3}"#).contains("version 3"));
    assert!(refusal(&STORED[..100]).contains("snapshot: it is damaged"));
    assert!(refusal(&STORED.replace("0.97", "1e99")).contains("no sensor gives"));
}

#[test]
fn a_restored_agent_does_not_use_old_readings_again() {
    let (mut speaker, mut listener) = (Agent::new(mission(), 1), Agent::new(mission(), 0));
    let mut speak = |tick| speaker.sense(&sense(tick, Some(0.01 * tick as f64)));
    let mut heard: Vec<_> = (0..10).map(&mut speak).collect();
    assert_eq!(listen(&mut listener, 9, &heard).counts.used, 10);

    let mut restored = Agent::restore(mission(), 0, &listener.snapshot()).unwrap();
    heard.extend((10..13).map(speak));
    assert_eq!(listen(&mut restored, 12, &heard).counts.used, 13);
}
