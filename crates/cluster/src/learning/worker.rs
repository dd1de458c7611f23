//! A worker: runs whatever turns it is sent, and keeps nothing between them.

use std::{
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
    time::Duration,
};

use peakflock_core::{Result, bad_input, failed};
use peakflock_learn::{Award, AwardError, Problem, Turn};
use peakflock_net::{Connection, Key, Service, connect};
use serde::de::DeserializeOwned;
use tokio::{sync::Notify, task::spawn_blocking, time::sleep};

use super::protocol::{HEARTBEAT, Order, Report, State, Welcome};

/// How long to wait for a coordinator that has not started yet, and for one that went away.
const FIRST_PATIENCE: Duration = Duration::from_secs(600);
const LATER_PATIENCE: Duration = Duration::from_secs(60);

/// Evaluations that have been asked for and not yet reported.
#[derive(Default)]
pub struct Meter {
    count: AtomicU64,
    /// Signalled when the count is worth reporting at once, since this process might die with it.
    pub urgent: Notify,
}

impl Meter {
    pub fn add(&self, evaluations: usize) {
        self.count.fetch_add(evaluations as u64, Ordering::Relaxed);
    }

    pub fn take(&self) -> u64 {
        self.count.swap(0, Ordering::Relaxed)
    }
}

/// Works until the search ends. `open` makes the award from the coordinator's recipe, and counts on the meter.
/// It also gives the fingerprint of the award's program, if there is one.
pub async fn work<Recipe: DeserializeOwned, A: Award + Send + 'static>(
    coordinator: &str,
    key: &Key,
    open: impl Fn(Recipe, &Arc<Meter>) -> Result<(A, Option<String>)>,
) -> Result<()> {
    let mut patience = FIRST_PATIENCE;
    loop {
        let mut connection = connect(coordinator, Service::Coordinator, key, patience).await?;
        let ending = match connection.recv().await {
            Ok(Welcome { problem, recipe }) => {
                problem.check()?;
                let meter = Arc::default();
                let (award, program) = open(recipe, &meter)?;
                follow_orders(connection, Arc::new(problem), award, program, &meter).await
            }
            Err(error) => Err(error),
        };
        match ending {
            Ok(Order::Leave { finished: true }) => return Ok(()),
            Ok(Order::Refuse) => {
                return Err(bad_input(
                    "the coordinator refused this worker, whose award script or its arguments differ from the job's",
                ));
            }
            Ok(_) => return Err(failed("the coordinator has stopped the run; its own output says why")),
            Err(error) => tracing::warn!("lost the coordinator: {error}"),
        }
        patience = LATER_PATIENCE;
        sleep(Duration::from_millis(100)).await;
    }
}

/// Gives the order that ended the work.
async fn follow_orders(
    mut connection: Connection,
    problem: Arc<Problem>,
    mut award: impl Award + Send + 'static,
    program: Option<String>,
    meter: &Meter,
) -> Result<Order, peakflock_net::Error> {
    let report = |state| Report { evaluations: meter.take(), state };
    let mut state = State::Joined { process: std::process::id(), program };
    loop {
        connection.send(&report(state)).await?;
        let turns = match connection.recv().await? {
            Order::Run(turns) => turns,
            last => return Ok(last),
        };
        // Another thread does the work, so that this one can still report and be told to leave.
        let problem = Arc::clone(&problem);
        let mut running = spawn_blocking(move || (run(turns, &problem, &mut award), award));
        let outcome;
        (outcome, award) = loop {
            tokio::select! {
                biased;
                done = &mut running => break done.expect("a turn does not panic"),
                order = connection.recv() => return order,
                () = meter.urgent.notified() => {}
                () = sleep(HEARTBEAT) => {}
            }
            connection.send(&report(State::Working)).await?;
        };
        state = outcome.map_or_else(|error| State::Broken(error.0), State::Ready);
    }
}

fn run(mut turns: Vec<Turn>, problem: &Problem, award: &mut impl Award) -> Result<Vec<Turn>, AwardError> {
    turns.iter_mut().try_for_each(|turn| turn.run(problem, award))?;
    Ok(turns)
}
