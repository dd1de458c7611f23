//! The `agent` command: one mind, joined to a field-server.

mod responder;

use std::time::Duration;

use anyhow::{Context, Result, bail};
use peakflock_core::{AgentId, codec};
use peakflock_net::{Connection, Key, Service, Socket, connect};
pub(crate) use responder::Responder;
use tokio::{
    task::coop::unconstrained,
    time::{Instant, sleep, sleep_until},
};

use crate::{
    failure::bad_input,
    field_server::seconds,
    launcher,
    options::KeyFile,
    protocol::{Answer, Call, Delivery, HEARTBEAT, Join, Order, Reply, Start, Token},
};

/// After this long without a datagram, the agent looks the server up again and takes a new port.
const SILENCE: Duration = Duration::from_secs(2);

/// The first hello may overtake the frame that announces it, so the second follows soon.
const FIRST_PAUSE: Duration = Duration::from_millis(2);

#[derive(clap::Args)]
#[command(after_help = "Example:\n  peakflock agent --server 127.0.0.1:7400")]
pub(crate) struct Args {
    /// The field-server, which may start later
    #[arg(long, value_name = "HOST:PORT")]
    server: String,
    /// The place to take in the swarm, from 0 [default: the first free one]
    #[arg(long, value_name = "N")]
    id: Option<AgentId>,
    /// Give up when the field-server has been out of reach for this long
    #[arg(long, value_name = "SECONDS", default_value = "120", value_parser = seconds)]
    patience: Duration,
    #[command(flatten)]
    key: KeyFile,
}

pub(crate) fn execute(args: Args) -> Result<()> {
    let key = args.key.load()?;
    let token = peakflock_net::unique_id();
    launcher::run_child(Client { args, key, token, responder: None, heard: Instant::now() }.serve())
}

/// One connection and the socket that goes with it.
struct Line {
    connection: Connection,
    socket: Socket,
}

enum Parting {
    RunEnded,
    Closed,
    Silent,
}

struct Client {
    args: Args,
    key: Key,
    token: Token,
    responder: Option<Responder>,
    /// When the latest datagram was dealt with.
    heard: Instant,
}

impl Client {
    async fn serve(mut self) -> Result<()> {
        let mut line = self.dial().await?;
        // Closing the old connection before the server knows the new one would give the place up.
        let mut _old_line;
        loop {
            let redial = async |client: &Self| {
                tracing::warn!("lost touch with the field-server at {}; joining again", client.args.server);
                client.dial().await
            };
            let new_line = match self.attend(&mut line).await? {
                Parting::RunEnded => return Ok(()),
                Parting::Closed => {
                    sleep(HEARTBEAT).await;
                    redial(&self).await?
                }
                Parting::Silent => tokio::select! {
                    Ok(Order::End) = line.connection.recv() => return Ok(()),
                    new_line = redial(&self) => new_line?,
                },
            };
            _old_line = std::mem::replace(&mut line, new_line);
        }
    }

    async fn dial(&self) -> Result<Line> {
        let Args { server, patience, .. } = &self.args;
        let connection = connect(server, Service::FieldServer, &self.key, *patience).await?;
        Ok(Line { socket: Socket::towards(connection.peer, &self.key).await?, connection })
    }

    /// Joins, and answers until the run or the line ends.
    async fn attend(&mut self, Line { connection, socket }: &mut Line) -> Result<Parting> {
        let join = Join {
            token: self.token,
            demanded: self.args.id,
            previous: self.responder.as_ref().map(Responder::id),
            marks: self.responder.as_ref().map(Responder::marks).unwrap_or_default(),
        };
        if connection.send(&join).await.is_err() {
            return Ok(Parting::Closed);
        }
        let (token, server, opened) = (self.token, connection.peer, Instant::now());
        let reply = |socket: &mut Socket, answer: Option<Answer>| {
            socket.send(server, &codec::encode(&Reply { token, answer }));
        };
        let (mut is_welcome, mut pause, mut busy_until) = (false, FIRST_PAUSE, opened);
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
                    // Before the welcome, it may still hold the memory of another moment or place.
                    let responder = self.responder.as_mut().filter(|_| is_welcome);
                    if let Some(answer) = responder.and_then(|responder| responder.answer(call)) {
                        reply(socket, Some(answer));
                    }
                    (self.heard, pause) = (Instant::now(), HEARTBEAT);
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

    fn report_silence(&self, opened: Instant) -> Result<Parting> {
        if self.heard < opened {
            let server = &self.args.server;
            let problem = format!("{server} answers over TCP but not over UDP; both need the same port open");
            if self.heard.elapsed() > self.args.patience {
                bail!(problem);
            }
            tracing::warn!("{problem}");
        }
        Ok(Parting::Silent)
    }

    fn obey(&mut self, order: Order) -> Result<Option<Delivery>> {
        Ok(match (order, &mut self.responder) {
            (Order::Refusal(reason), _) => {
                return Err(bad_input(format!("cannot join {}: {reason}", self.args.server)));
            }
            (Order::Welcome { id, mission, start }, responder) => {
                announce(id, &start);
                let started = Responder::start(responder.take(), id, mission, start);
                *responder = Some(started.context("the field-server took this agent for another")?);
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

fn announce(id: AgentId, start: &Start) {
    let how = match start {
        Start::New { snapshot: None, .. } if launcher::is_child() => return,
        Start::New { snapshot: None, .. } => "",
        Start::New { .. } => ", with the state saved for that place",
        Start::Continue => " again",
        Start::Rewind(_) => " again, from the field-server's checkpoint",
    };
    tracing::info!("joined as agent {id}{how}");
}
