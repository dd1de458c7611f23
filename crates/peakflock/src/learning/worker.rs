//! A worker: runs whatever turns it is sent, and keeps nothing between them.

use std::{sync::Arc, time::Duration};

use anyhow::{Result, ensure};
use peakflock_learn::{AwardError, Problem, Turn};
use peakflock_net::{Connection, Key, Service, connect};
use tokio::{task::spawn_blocking, time::sleep};

use super::{
    award::{Meter, Metered},
    program::Invocation,
    protocol::{HEARTBEAT, Order, Report, State, Welcome},
};

/// How long to wait for a coordinator that has not started yet, and for one that went away.
const FIRST_PATIENCE: Duration = Duration::from_secs(600);
const LATER_PATIENCE: Duration = Duration::from_secs(60);

pub(super) async fn serve(program: Option<Invocation>, address: &str, key: &Key) -> Result<()> {
    let mut patience = FIRST_PATIENCE;
    loop {
        let connection = connect(address, Service::Coordinator, key, patience).await?;
        match follow_orders(connection, program.as_ref()).await {
            Err(error) if error.is::<peakflock_net::Error>() => {
                tracing::warn!("lost the coordinator: {error}")
            }
            outcome => return outcome,
        }
        patience = LATER_PATIENCE;
        sleep(Duration::from_millis(100)).await;
    }
}

async fn follow_orders(mut connection: Connection, program: Option<&Invocation>) -> Result<()> {
    let Welcome { problem, recipe } = connection.recv().await?;
    problem.check()?;
    let (problem, meter) = (Arc::new(problem), Arc::<Meter>::default());
    let mut award = recipe.open(program, &meter)?;
    let report = |state| Report { evaluations: meter.take(), state };
    let mut state = State::Ready(Vec::new());
    let finished = 'orders: loop {
        connection.send(&report(state)).await?;
        let turns = match connection.recv().await? {
            Order::Run(turns) => turns,
            Order::Leave { finished } => break finished,
        };
        // Another thread does the work, so that this one can still report and be told to leave.
        let problem = Arc::clone(&problem);
        let mut running = spawn_blocking(move || (run(turns, &problem, &mut award), award));
        let outcome;
        (outcome, award) = loop {
            tokio::select! {
                biased;
                done = &mut running => break done?,
                order = connection.recv() => break 'orders matches!(order?, Order::Leave { finished: true }),
                () = meter.urgent.notified() => {}
                () = sleep(HEARTBEAT) => {}
            }
            connection.send(&report(State::Working)).await?;
        };
        state = outcome.map_or_else(|error| State::Broken(error.0), State::Ready);
    };
    ensure!(finished, "the coordinator has stopped the run; its own output says why");
    Ok(())
}

fn run(mut turns: Vec<Turn>, problem: &Problem, award: &mut Metered) -> Result<Vec<Turn>, AwardError> {
    turns.iter_mut().try_for_each(|turn| turn.run(problem, award))?;
    Ok(turns)
}
