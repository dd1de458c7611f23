//! The two ways that `learn` runs on one machine.

use std::{ffi::OsString, sync::Arc};

use anyhow::{Result, ensure};
use peakflock_net::{Key, Listener, Service};

use super::{
    award::Meter,
    coordinator::Coordinator,
    journal::Journal,
    problem::{Job, Source},
};
use crate::launcher::Children;

/// How often the workers are started again after every one of them has died.
const MAX_RELAUNCHES: u32 = 3;

pub(super) fn in_process(job: &Job, journal: &mut Journal) -> Result<()> {
    let meter = Arc::<Meter>::default();
    let mut award = job.recipe.open(job.program.as_ref(), &meter)?;
    while !journal.search().is_finished() {
        let outcome = journal.run_here(&mut award, job.program.is_some());
        journal.count("this process", meter.take());
        outcome.map_err(|error| journal.award_broke(error.0))?;
        journal.keep_up(1)?;
    }
    Ok(())
}

pub(super) async fn on_workers(
    source: &Source,
    job: &Job,
    workers: Option<u16>,
    journal: &mut Journal,
) -> Result<()> {
    let cores =
        || std::thread::available_parallelism().map_or(1, usize::from).min(job.problem.species().max(2));
    let listener = Listener::bind("127.0.0.1:0", Service::Coordinator, &Key::default()).await?;
    let mut arguments: Vec<OsString> =
        vec!["worker".into(), "--coordinator".into(), listener.local_addr().to_string().into()];
    arguments.extend(job.program.iter().flat_map(|_| source.arguments()));
    let launch = || Children::spawn(std::iter::repeat_n(&arguments, workers.map_or_else(cores, usize::from)));
    let (mut children, mut relaunches) = (launch()?, 0);
    let mut coordinator = Coordinator::new(listener, job);
    loop {
        let (_, status) = tokio::select! {
            outcome = coordinator.serve(journal) => break outcome?,
            exit = children.next_exit() => exit?,
        };
        if children.running() == 0 {
            ensure!(relaunches < MAX_RELAUNCHES, "the workers keep dying; the last one ended with {status}");
            (children, relaunches) = (launch()?, relaunches + 1);
        }
    }
    coordinator.dismiss(true).await;
    tokio::select! {
        () = children.finish() => {}
        () = coordinator.turn_away() => {}
    }
    Ok(())
}
