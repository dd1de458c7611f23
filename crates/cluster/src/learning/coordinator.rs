//! The coordinator: hands open turns to whichever workers are idle, and hands them out again if one is lost.

#![expect(clippy::disallowed_methods, reason = "it times workers, to size their batches")]

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
    time::{Duration, Instant},
};

use peakflock_core::{Error, Result, failed};
use peakflock_learn::{Search, Turn};
use peakflock_net::{Connection, Listener};
use serde::Serialize;
use tokio::{
    sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel},
    task::JoinSet,
    time::{interval, timeout},
};

use super::protocol::{Order, Report, SILENCE_LIMIT, State, Welcome};

/// Quick turns travel in batches of about this much work, which hides the network's delay.
const BATCH_TIME: Duration = Duration::from_millis(10);
const MAX_BATCH: usize = 1024;
const FAREWELL_LIMIT: Duration = Duration::from_secs(2);

/// A worker's number, and its report or the reason that it is gone.
type Event = (u64, Result<Report>);

struct Worker {
    name: String,
    orders: UnboundedSender<Order>,
    /// Its process id, once it has joined.
    process: Option<u32>,
    ready: bool,
    /// The numbers of the turns that it holds, and since when.
    holding: Vec<u64>,
    since: Instant,
    batch: usize,
}

impl Worker {
    fn deliver(&mut self, turns: Vec<Turn>, search: &mut Search) -> Result<()> {
        let pace = self.since.elapsed().as_secs_f64() / turns.len().max(1) as f64;
        self.batch =
            ((BATCH_TIME.as_secs_f64() / pace) as usize).clamp(1, MAX_BATCH.min(2 * turns.len() + 1));
        let expected = turns.iter().map(Turn::number).eq(self.holding.iter().copied());
        self.ready = expected && turns.into_iter().all(|turn| search.complete(turn));
        self.ready.then(|| self.holding.clear()).ok_or_else(|| failed("its results make no sense"))
    }
}

/// A search under way, with whatever its owner keeps beside it.
pub trait Learning {
    fn search(&mut self) -> &mut Search;
    /// Counts what a worker has asked of the award, whether or not the results come.
    fn count(&mut self, worker: &str, evaluations: u64);
    /// Whether a worker whose award program has this fingerprint may take part.
    fn admits(&mut self, program: Option<&str>) -> bool;
    /// The error that ends the search, when the award cannot go on.
    fn award_broke(&mut self, message: String) -> Error;
}

pub struct Coordinator<Recipe> {
    listener: Listener,
    welcome: Arc<Welcome<Recipe>>,
    workers: BTreeMap<u64, Worker>,
    joined: u64,
    attendants: JoinSet<()>,
    events: (UnboundedSender<Event>, UnboundedReceiver<Event>),
    /// The first turn that has never been handed out, and earlier ones whose worker was lost.
    next_turn: u64,
    orphans: BTreeSet<u64>,
}

impl<Recipe: Serialize + Send + Sync + 'static> Coordinator<Recipe> {
    pub fn new(listener: Listener, welcome: Welcome<Recipe>) -> Self {
        Self {
            listener,
            welcome: Arc::new(welcome),
            workers: BTreeMap::new(),
            joined: 0,
            attendants: JoinSet::new(),
            events: unbounded_channel(),
            next_turn: 0,
            orphans: BTreeSet::new(),
        }
    }

    /// Runs the search to its end, and shows `observer` each step with the number of workers. Safe to cancel and call again.
    pub async fn serve<L: Learning>(
        &mut self,
        learning: &mut L,
        mut observer: impl FnMut(&L, usize) -> Result<()>,
    ) -> Result<()> {
        let mut ticks = interval(Duration::from_millis(250));
        while !learning.search().is_finished() {
            tokio::select! {
                connection = self.listener.accept() => self.admit(connection),
                Some((id, report)) = self.events.1.recv() => self.hear(id, report, learning)?,
                _ = ticks.tick() => {}
            }
            self.hand_out(learning.search());
            observer(learning, self.workers.len())?;
        }
        Ok(())
    }

    /// The process ids of the workers that have joined and are not given up.
    pub fn processes(&self) -> Vec<u32> {
        self.workers.values().filter_map(|worker| worker.process).collect()
    }

    /// Tells every worker to leave, and waits a moment for them to go.
    pub async fn dismiss(&mut self, finished: bool) {
        self.workers.values().for_each(|worker| _ = worker.orders.send(Order::Leave { finished }));
        let _ = timeout(FAREWELL_LIMIT, async { while self.attendants.join_next().await.is_some() {} }).await;
    }

    /// Tells workers that arrive too late that there is nothing to do. It never ends by itself.
    pub async fn turn_away(&mut self) {
        loop {
            let connection = self.listener.accept().await;
            self.admit(connection);
            let _ = self.workers[&self.joined].orders.send(Order::Leave { finished: true });
        }
    }

    fn admit(&mut self, connection: Connection) {
        self.joined += 1;
        let id = self.joined;
        let welcome = Arc::clone(&self.welcome);
        let events = self.events.0.clone();
        let name = format!("worker {id} ({})", connection.peer.ip());
        let (orders, inbox) = unbounded_channel();
        let since = Instant::now();
        let worker =
            Worker { name, orders, process: None, ready: false, holding: Vec::new(), since, batch: 1 };
        self.workers.insert(id, worker);
        while self.attendants.try_join_next().is_some() {}
        self.attendants.spawn(async move {
            if let Err(error) =
                attend(connection, &welcome, inbox, |report| _ = events.send((id, Ok(report)))).await
            {
                let _ = events.send((id, Err(error)));
            }
        });
    }

    fn hear(&mut self, id: u64, report: Result<Report>, learning: &mut impl Learning) -> Result<()> {
        let Some(worker) = self.workers.get_mut(&id) else { return Ok(()) };
        let evaluations = report.as_ref().map_or(0, |report| report.evaluations);
        let mut breakdown = Ok(());
        let standing = report.and_then(|report| match report.state {
            State::Working => Ok(()),
            State::Joined { process, program } if learning.admits(program.as_deref()) => {
                worker.process = Some(process);
                worker.ready = worker.holding.is_empty();
                Ok(())
            }
            State::Joined { .. } => {
                let _ = worker.orders.send(Order::Refuse);
                Err(failed("it was refused, since its award script or its arguments differ from the job's"))
            }
            State::Broken(message) => {
                breakdown = Err(learning.award_broke(message));
                Ok(())
            }
            State::Ready(_) if worker.process.is_none() => Err(failed("it has not said what it runs")),
            State::Ready(turns) => worker.deliver(turns, learning.search()),
        });
        learning.count(&worker.name, evaluations);
        let Err(fault) = standing else { return breakdown };
        tracing::warn!("{} is gone, and its species go on elsewhere: {fault}", worker.name);
        self.orphans.extend(&worker.holding);
        self.workers.remove(&id);
        Ok(())
    }

    fn hand_out(&mut self, search: &Search) {
        let count = self.workers.len();
        for worker in self.workers.values_mut().filter(|worker| worker.ready) {
            let mut orphans = std::iter::from_fn(|| self.orphans.pop_first());
            let orphan =
                orphans.find_map(|number| search.turns(number).next().filter(|turn| turn.number() == number));
            let share = search.turns(self.next_turn).take(worker.batch * count).count().div_ceil(count);
            let turns: Vec<Turn> = match orphan {
                Some(turn) => vec![turn.clone()],
                None => search.turns(self.next_turn).take(share).cloned().collect(),
            };
            let Some(last) = turns.last() else { return };
            self.next_turn = self.next_turn.max(last.number() + 1);
            worker.ready = false;
            worker.holding = turns.iter().map(Turn::number).collect();
            worker.since = Instant::now();
            let _ = worker.orders.send(Order::Run(turns));
        }
    }
}

/// Carries one worker's orders and reports, so that a slow or frozen worker holds up nobody else.
async fn attend(
    mut connection: Connection,
    welcome: &Welcome<impl Serialize>,
    mut orders: UnboundedReceiver<Order>,
    tell: impl Fn(Report),
) -> Result<()> {
    let silent = |_| failed(format!("silent for {} s", SILENCE_LIMIT.as_secs()));
    connection.send(welcome).await?;
    let mut busy = false;
    let mut leaving = false;
    loop {
        tokio::select! {
            report = timeout(SILENCE_LIMIT, connection.recv::<Report>()) => match report {
                Ok(Ok(report)) => {
                    busy &= matches!(report.state, State::Working);
                    tell(report);
                }
                Ok(Err(_)) if leaving => return Ok(()),
                Ok(Err(error)) => return Err(error.into()),
                Err(late) if busy => return Err(silent(late)),
                Err(_) => {}
            },
            order = orders.recv() => {
                let Some(order) = order else { return Ok(()) };
                busy = true;
                leaving = !matches!(order, Order::Run(_));
                timeout(SILENCE_LIMIT, connection.send(&order)).await.map_err(silent)??;
            }
        }
    }
}
