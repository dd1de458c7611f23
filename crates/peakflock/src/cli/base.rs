//! The `base` command: follows the swarm from the shore, and takes orders from its terminal.

use std::{
    io, thread,
    time::{Duration, Instant},
};

use peakflock_core::Result;
use peakflock_net::Mesh;
use peakflock_view::{Page, Server, Table};
use tokio::sync::{mpsc, watch};

use super::{
    fleet::{Fleet, answer},
    launcher::{EventLoop, stop_request},
    output::Destination,
    view::{ANY_LOOPBACK_PORT, listen, url},
};
use crate::{JobKind, vehicle::Base};

/// The page is made this often, and an open one has asked for the last within as long.
const REFRESH: Duration = Duration::from_secs(1);
const USAGE: &str =
    "type pause, resume, home or status; Ctrl-C writes the results and leaves the vehicles to go on";

const EXAMPLES: &str = "\
Example:
  peakflock base lake.toml --key-file swarm.key --listen 0.0.0.0:7600 --peers boat0:7600,boat1:7600

Any vehicle that is heard is answered, whether it is listed or not.
Type pause, resume, home or status, and Enter. The live page can give no orders.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES, mut_arg("listen", |listen| listen.required(true).default_value(None)))]
pub(super) struct Args {
    #[command(flatten)]
    fleet: Fleet,
    /// Where to serve the live page; port 0 picks a free one
    #[arg(long, value_name = "ADDR", default_value = ANY_LOOPBACK_PORT)]
    view: String,
    #[command(flatten)]
    destination: Destination,
}

pub(super) fn execute(args: Args) -> Result<()> {
    let job = args.fleet.job(0)?;
    let event_loop = EventLoop::new()?;
    let mut mesh = args.fleet.mesh(&event_loop)?;
    event_loop.prepare(mesh.greet())?;
    let listener = listen(&args.view)?;
    let folder = args.destination.claim(JobKind::Base, job.inputs.clone())?;
    let mut base = Base::new(&job, &folder)?;
    let (pages, latest) = watch::channel(base.live_page(0.0));
    let server = Server::of_latest(listener, latest)?;
    tracing::info!("the base hears vehicles on {}", mesh.local_addr());
    tracing::info!("live page: {}", url(&server));
    tracing::info!("{USAGE}");

    let started = Instant::now();
    event_loop.finish(follow(&mut base, &mut mesh, &pages, started))?;
    let (summary, report) = base.finish(started.elapsed().as_secs_f64(), mesh.dropped())?;
    pages.send_replace(report);
    let answer = answer(&summary.findings, "The swarm", &summary.peak);
    args.destination.announce(&folder, &summary, answer)?;
    thread::sleep(REFRESH);
    Ok(())
}

/// Lasts until the mission ends or the operator leaves.
async fn follow(
    base: &mut Base<'_>,
    mesh: &mut Mesh,
    pages: &watch::Sender<Page>,
    started: Instant,
) -> Result<()> {
    let now = || started.elapsed().as_secs_f64();
    let mut stop = std::pin::pin!(stop_request()?);
    let mut typed = terminal();
    let mut next_page = started;
    while base.station.step(now()) {
        base.carry_out().iter().for_each(|datagram| mesh.broadcast(datagram));
        tokio::select! {
            _ = &mut stop => break,
            () = tokio::time::sleep_until((started + Duration::from_secs_f64(base.station.deadline())).into()) => {}
            () = tokio::time::sleep_until(next_page.into()) => {
                pages.send_replace(base.live_page(now()));
                next_page = Instant::now() + REFRESH;
            }
            (sender, bytes) = mesh.recv_from() => {
                if base.station.hear(now(), &bytes) {
                    mesh.answer(sender);
                }
            }
            Some(line) = typed.recv() => obey(base, now(), line.trim()),
        }
    }
    Ok(())
}

fn obey(base: &mut Base<'_>, now: f64, word: &str) {
    match word.parse() {
        Ok(instruction) => {
            base.station.instruct(now, instruction);
            tracing::info!("ordering {instruction}; the page and `status` show which vehicles have it");
        }
        Err(_) if word.eq_ignore_ascii_case("status") => {
            let Table { header, rows } = base.vehicles(now);
            for row in [header].iter().chain(&rows) {
                tracing::info!("{:<8}{:<16}{:<9}{:<26}{}", row[0], row[1], row[2], row[3], row[4]);
            }
        }
        Err(_) if word.is_empty() => {}
        Err(_) => tracing::warn!("{word:?} is no order; {USAGE}"),
    }
}

/// The lines that are typed. A base whose input has closed goes on listening.
fn terminal() -> mpsc::Receiver<String> {
    let (said, lines) = mpsc::channel(1);
    thread::spawn(move || {
        let mut typed = io::BufRead::split(io::stdin().lock(), b'\n').map_while(io::Result::ok);
        typed.try_for_each(|line| said.blocking_send(String::from_utf8_lossy(&line).into_owned()))
    });
    lines
}
