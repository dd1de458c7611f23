//! One agent, joined to a field-server.

#![expect(clippy::disallowed_methods, reason = "it times the field-server's silences")]

use std::time::Duration;

use peakflock_core::{AgentId, Result, bad_input, codec, failed};
use peakflock_net::{Connection, Key, Service, Socket, connect};
use tokio::{
    task::coop::unconstrained,
    time::{Instant, sleep, sleep_until},
};

use crate::protocol::{Answer, Call, Delivery, HEARTBEAT, Join, Order, Reply, Start, Token};
use crate::responder::Responder;

/// After this long without a datagram, the agent looks the server up again and takes a new port.
const SILENCE: Duration = Duration::from_secs(2);

/// An idle swarm's hellos reach the server about this far apart, which takes a hundredth of its time.
const HELLO_SPACING: Duration = Duration::from_millis(2);

/// The first hello may overtake the frame that announces it, so the second follows soon.
const FIRST_PAUSE: Duration = Duration::from_millis(2);

/// Serves as one agent until the run ends. `id` is the only slot to take, and `patience` is how long the field-server
/// may be out of reach. `joined` hears of each slot taken.
pub async fn join(
    server: &str,
    id: Option<AgentId>,
    patience: Duration,
    key: &Key,
    joined: fn(AgentId, &Start),
) -> Result<()> {
    let token = peakflock_net::unique_id();
    Client { server, id, patience, key, joined, token, responder: None, heard: Instant::now() }.serve().await
}

/// One connection and the socket that goes with it.
struct Sockets {
    connection: Connection,
    socket: Socket,
}

enum Parting {
    RunEnded,
    Closed,
    Silent,
}

struct Client<'a> {
    server: &'a str,
    id: Option<AgentId>,
    patience: Duration,
    key: &'a Key,
    joined: fn(AgentId, &Start),
    token: Token,
    responder: Option<Responder>,
    /// When the latest datagram was dealt with.
    heard: Instant,
}

impl Client<'_> {
    async fn serve(mut self) -> Result<()> {
        let mut sockets = self.dial().await?;
        // Closing the old connection before the server knows the new one would give the slot up.
        let mut _old_sockets;
        loop {
            let redial = async |client: &Self| {
                tracing::warn!("lost touch with the field-server at {}; joining again", client.server);
                client.dial().await
            };
            let new_sockets = match self.attend(&mut sockets).await? {
                Parting::RunEnded => return Ok(()),
                Parting::Closed => {
                    sleep(HEARTBEAT).await;
                    redial(&self).await?
                }
                Parting::Silent => tokio::select! {
                    Ok(Order::End) = sockets.connection.recv() => return Ok(()),
                    new_sockets = redial(&self) => new_sockets?,
                },
            };
            _old_sockets = std::mem::replace(&mut sockets, new_sockets);
        }
    }

    async fn dial(&self) -> Result<Sockets> {
        let connection = connect(self.server, Service::FieldServer, self.key, self.patience).await?;
        Ok(Sockets { socket: Socket::towards(connection.peer, self.key).await?, connection })
    }

    /// Joins, and answers until the run or the connection ends.
    async fn attend(&mut self, Sockets { connection, socket }: &mut Sockets) -> Result<Parting> {
        let join = Join {
            token: self.token,
            demanded: self.id,
            previous: self.responder.as_ref().map(Responder::id),
            marks: self.responder.as_ref().map(Responder::marks).unwrap_or_default(),
        };
        if connection.send(&join).await.is_err() {
            return Ok(Parting::Closed);
        }
        let token = self.token;
        let server = connection.peer;
        let opened = Instant::now();
        let reply = |socket: &mut Socket, answer: Option<Answer>| {
            socket.send(server, &codec::encode(&Reply { token, answer }));
        };
        let mut is_welcome = false;
        let mut pause = FIRST_PAUSE;
        let mut busy_until = opened;
        let mut alarm = std::pin::pin!(sleep_until(opened));
        reply(socket, None);
        loop {
            tokio::select! {
                biased;
                order = connection.recv() => {
                    let Ok(order) = order else { return Ok(Parting::Closed) };
                    if matches!(order, Order::End) {
                        return Ok(Parting::RunEnded);
                    }
                    is_welcome |= matches!(order, Order::Welcome { .. });
                    if let Some(delivery) = self.obey(order)? && connection.send(&delivery).await.is_err() {
                        return Ok(Parting::Closed);
                    }
                    busy_until = Instant::now();
                }
                (_, call) = socket.recv_message::<Call>() => {
                    // Before the welcome, it may still hold the memory of another moment or slot.
                    let responder = self.responder.as_mut().filter(|_| is_welcome);
                    if let Some(answer) = responder.and_then(|responder| responder.answer(call)) {
                        reply(socket, Some(answer));
                    }
                    self.heard = Instant::now();
                    pause = HEARTBEAT;
                    alarm.as_mut().reset(self.heard + self.rest());
                }
                () = unconstrained(&mut alarm) => {
                    if self.heard.max(busy_until).elapsed() > SILENCE {
                        return self.report_silence(opened);
                    }
                    reply(socket, None);
                    alarm.as_mut().reset(Instant::now() + pause);
                    pause = HEARTBEAT.min(2 * pause);
                }
            }
        }
    }

    /// How long it says nothing after a datagram. In a crowd it is longer, so that hellos do not outnumber answers.
    fn rest(&self) -> Duration {
        let crowd = self.responder.as_ref().map_or(0, Responder::swarm_size);
        (crowd * HELLO_SPACING).clamp(HEARTBEAT, SILENCE / 2)
    }

    fn report_silence(&self, opened: Instant) -> Result<Parting> {
        if self.heard < opened {
            let server = self.server;
            let problem = format!("{server} answers over TCP but not over UDP; both need the same port open");
            if self.heard.elapsed() > self.patience {
                return Err(failed(problem));
            }
            tracing::warn!("{problem}");
        }
        Ok(Parting::Silent)
    }

    fn obey(&mut self, order: Order) -> Result<Option<Delivery>> {
        Ok(match (order, &mut self.responder) {
            (Order::Refusal(reason), _) => {
                return Err(bad_input(format!("cannot join {}: {reason}", self.server)));
            }
            (Order::Welcome { id, mission, start }, responder) => {
                (self.joined)(id, &start);
                let started = Responder::start(responder.take(), id, mission, start);
                *responder =
                    Some(started.ok_or_else(|| failed("the field-server took this agent for another"))?);
                None
            }
            (Order::Draw { tick, grid }, Some(responder)) => {
                Some(Delivery::Maps(tick, responder.maps(&grid)))
            }
            (Order::Save { mark, rewindable }, Some(responder)) => {
                Some(Delivery::Snapshot(mark, responder.save(mark, rewindable)))
            }
            _ => None,
        })
    }
}
