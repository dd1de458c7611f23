//! Tells whether a checkpoint of format 1 is of a job. It keeps only a hash of its plan, as then laid out.

use std::path::Path;

use peakflock_core::codec::encode;
use peakflock_sim::{Plan, Scenario};
use peakflock_swarm::Mission;
use peakflock_world::{Setup, World};

use super::{Job, tracks::TrackRow};

pub(super) fn is_of(job: &Job, hash: &str, tracks: &Path) -> bool {
    let Scenario { field, region, swarm, .. } = &job.scenario;
    // What is read from a file changes as readers are mended, so then the hash cannot be made again.
    let names_files =
        [&field.path, &region.fence, &region.no_go, &swarm.policy].iter().any(|path| path.is_some());
    if names_files { starts_alike(job, tracks) } else { hash == plan_hash(&job.plan) }
}

/// Each key is named, so that new ones leave the bytes as they were.
#[rustfmt::skip]
fn plan_hash(Plan { setup, mission, .. }: &Plan) -> String {
    let Setup { seed, ticks, ref field, pace, noise_sd, agents, start, range, max_speed, radio, ref faults, .. } = **setup;
    let Mission { tuning, model, .. } = &**mission;
    let absent = 0_u8;
    let region = (setup.region.bounds, absent, &setup.region.obstacles, absent);
    blake3::hash(&encode(&(
        (seed, ticks, region, field, pace, noise_sd, agents, start, setup.spacing, range, max_speed),
        (radio.loss, radio.burst_loss, radio.burst_ticks, radio.delay, radio.jitter, radio.duplication),
        (radio.reordering, radio.corruption, radio.budget_bytes),
        (&faults.crash, &faults.partition, &faults.stuck, &faults.spike, &faults.radio),
        (seed, region, agents, Some(ticks), start, range, max_speed, noise_sd),
        (mission.strategy, mission.relay, mission.budget_bytes, tuning.weights, tuning.tolerance),
        (tuning.lane_width, tuning.ucb_beta, tuning.optimism, tuning.haste, tuning.cohesion),
        (model.basis, model.margin, model.basis_width, model.mean, model.prior_variance, model.decay),
        (model.process_variance, model.residual_variance, model.residual_width, model.grid, absent),
    ))).to_string()
}

/// Whether the job's first reading is the stored one, which takes the same seed, field, noise and start.
fn starts_alike(job: &Job, tracks: &Path) -> bool {
    let first =
        csv::Reader::from_path(tracks).ok().and_then(|rows| rows.into_deserialize::<TrackRow>().next()?.ok());
    first.is_none_or(|TrackRow { agent, reading, .. }| {
        let mut world = World::new(job.plan.setup.clone());
        world.admit(agent);
        world.begin().first().and_then(|prompt| prompt.sense.value) == Some(reading)
    })
}
