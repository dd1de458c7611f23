//! The field-server's TCP connections, each on a task of its own so that a slow agent holds up no other.

use std::time::Duration;

use peakflock_net::{Connection, Listener};
use tokio::{sync::mpsc, time::timeout};

use crate::protocol::{Delivery, Join, Order, Token};

const JOIN_LIMIT: Duration = Duration::from_secs(10);
const QUEUED_ORDERS: usize = 8;
const QUEUED_EVENTS: usize = 16;

/// Dropping this closes the connection, once its orders are sent.
pub(super) struct Line {
    pub(super) serial: u64,
    orders: mpsc::Sender<Order>,
}

impl Line {
    /// An agent that reads nothing loses orders, and is soon left out.
    pub(super) fn send(&self, order: Order) {
        let _ = self.orders.try_send(order);
    }
}

pub(super) enum Event {
    Joined(Join, Line),
    Delivered(Token, Delivery),
    Closed { token: Token, serial: u64 },
}

pub(super) fn open(mut listener: Listener) -> mpsc::Receiver<Event> {
    let (events, receiver) = mpsc::channel(QUEUED_EVENTS);
    tokio::spawn(async move {
        for serial in 0.. {
            tokio::spawn(tend(listener.accept().await, serial, events.clone()));
        }
    });
    receiver
}

async fn tend(
    Connection { mut sender, mut receiver, .. }: Connection,
    serial: u64,
    events: mpsc::Sender<Event>,
) {
    let Ok(Ok(join)) = timeout(JOIN_LIMIT, receiver.recv::<Join>()).await else { return };
    let token = join.token;
    let (orders, mut queue) = mpsc::channel(QUEUED_ORDERS);
    let _ = events.send(Event::Joined(join, Line { serial, orders })).await;
    let read = async {
        while let Ok(delivery) = receiver.recv().await {
            let _ = events.send(Event::Delivered(token, delivery)).await;
        }
    };
    let write = async {
        while let Some(order) = queue.recv().await
            && sender.send(&order).await.is_ok()
        {}
    };
    tokio::select! {
        () = read => {}
        () = write => {}
    }
    let _ = events.send(Event::Closed { token, serial }).await;
}
