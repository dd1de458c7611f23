//! Tells whether a checkpoint of format 1 is of a job. It keeps only a hash of its plan, as then laid out.

use std::path::Path;

use peakflock_core::codec::encode;
use peakflock_world::World;

use super::{Job, tracks::Row};

pub(super) fn is_of(job: &Job, hash: &str, tracks: &Path) -> bool {
    let named = [
        &job.scenario.field.path,
        &job.scenario.region.fence,
        &job.scenario.region.no_go,
        &job.scenario.swarm.policy,
    ];
    // What is read from a file changes as readers are mended, so then the hash cannot be made again.
    if named.iter().any(|path| path.is_some()) { starts_alike(job, tracks) } else { hash == plan_hash(job) }
}

/// Each key is named, so that new ones leave the bytes as they were.
fn plan_hash(job: &Job) -> String {
    let (s, m) = (&*job.plan.setup, &*job.plan.mission);
    let (r, f, t, g) = (&s.radio, &s.faults, &m.tuning, &m.model);
    let absent = 0_u8;
    let region = (s.region.bounds, absent, &s.region.obstacles, absent);
    let bytes = [
        encode(&(
            s.seed,
            s.ticks,
            region,
            &s.field,
            s.pace,
            s.noise_sd,
            s.agents,
            s.start,
            s.spacing,
            s.range,
            s.max_speed,
        )),
        encode(&(
            r.loss,
            r.burst_loss,
            r.burst_ticks,
            r.delay,
            r.jitter,
            r.duplication,
            r.reordering,
            r.corruption,
        )),
        encode(&(r.budget_bytes, &f.crash, &f.partition, &f.stuck, &f.spike, &f.radio)),
        encode(&(
            s.seed,
            region,
            m.agents,
            m.ticks,
            m.start,
            m.range,
            m.max_speed,
            m.noise_sd,
            m.strategy,
            m.relay,
        )),
        encode(&(
            m.budget_bytes,
            t.weights,
            t.tolerance,
            t.lane_width,
            t.ucb_beta,
            t.optimism,
            t.haste,
            t.cohesion,
        )),
        encode(&(g.basis, g.margin, g.basis_width, g.mean, g.prior_variance, g.decay, g.process_variance)),
        encode(&(g.residual_variance, g.residual_width, g.grid, absent)),
    ];
    blake3::hash(&bytes.concat()).to_string()
}

/// Whether the job's first reading is the stored one, which takes the same seed, field, noise and start.
fn starts_alike(job: &Job, tracks: &Path) -> bool {
    let first =
        csv::Reader::from_path(tracks).ok().and_then(|rows| rows.into_deserialize::<Row>().next()?.ok());
    first.is_none_or(|Row { agent, reading, .. }| {
        let mut world = World::new(job.plan.setup.clone());
        world.admit(agent);
        world.begin().first().and_then(|prompt| prompt.sense.value) == Some(reading)
    })
}
