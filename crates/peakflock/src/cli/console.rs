//! Shows a run while it lasts: its progress line and its live page.

use std::{
    thread::sleep,
    time::{Duration, Instant},
};

use peakflock_cluster::field_server::{Host, Membership, Write};
use peakflock_core::{AgentId, MapRequest, Maps, Result, Tick};
use peakflock_view::{Live, Server};

use super::{
    status::Status,
    view::{ANY_LOOPBACK_PORT, listen, serve_until_stopped, url},
};
use crate::{
    Folder, JobKind,
    run::{Checkpoint, Job, Observer, Record, World, Writer},
};

const GLANCE: Duration = Duration::from_millis(20);
/// Time for the last answer to reach a page before the process ends.
const LAST_ANSWER: Duration = Duration::from_millis(300);

#[derive(clap::Args, Clone)]
pub(super) struct ViewOptions {
    /// Where to serve the live page; port 0 picks a free one
    #[arg(long, value_name = "ADDR", default_value = ANY_LOOPBACK_PORT)]
    view: String,
    /// Start once the live page is open, and keep serving it after the run
    #[arg(long)]
    watch: bool,
    /// Keep serving the live page after the run, until Ctrl-C
    #[arg(long)]
    keep_serving: bool,
    /// Ticks per second while the live page is open
    #[arg(long, value_name = "N", default_value_t = 15, value_parser = clap::value_parser!(u32).range(1..))]
    pace: u32,
}

pub(super) struct Console<'a> {
    pub(super) writer: Writer<'a>,
    options: &'a ViewOptions,
    server: Server,
    status: Status,
    /// When the latest pause ends.
    resumed: Instant,
}

impl<'a> Console<'a> {
    /// Serves the live page and prints its address. With `--watch`, blocks until someone opens it.
    pub(super) fn start(
        job: &'a Job,
        folder: &'a Folder,
        resumed: Option<&Checkpoint>,
        options: &'a ViewOptions,
    ) -> Result<Self> {
        let listener = listen(&options.view)?;
        let writer = Writer::new(job, folder, resumed)?;
        tracing::info!("{}", job.title());
        let server = Server::of_run(listener, writer.reporter.live.clone())?;
        let status = Status::new(job.plan.setup.ticks);
        let console = Self { writer, options, server, status, resumed: Instant::now() };
        if options.watch {
            tracing::info!("open {} to start the run", url(&console.server));
            while !console.is_watched() {
                sleep(GLANCE);
            }
        } else {
            tracing::info!("live view at {} (--watch waits for you to open it)", url(&console.server));
        }
        Ok(console)
    }

    /// Serves until Ctrl-C if asked to, and else until open pages have heard that the run is over.
    pub(super) fn linger(self) -> Result<()> {
        if self.options.watch || self.options.keep_serving {
            return serve_until_stopped(&self.server);
        }
        if self.is_watched() || Live::lock(&self.writer.reporter.live).outcome_seen {
            while self.is_watched() {
                sleep(GLANCE);
            }
            sleep(LAST_ANSWER);
        }
        Ok(())
    }

    fn is_watched(&self) -> bool {
        !Live::lock(&self.writer.reporter.live).watched().is_empty()
    }
}

impl Observer for Console<'_> {
    fn tick(&mut self, world: &World, record: &Record) -> Result<Option<MapRequest>> {
        let done = record.tick + 1;
        let ticks = world.setup().ticks;
        self.status.show(done, || {
            let answering = record.agents.iter().filter(|trace| trace.report.is_some()).count();
            let sure = 100.0 * record.score.confidence;
            format!(
                "tick {done}/{ticks}: {answering} agents, {sure:.0}% sure, regret {:.3}",
                record.score.regret
            )
        });
        self.writer.tick(world, record)
    }

    fn maps(&mut self, tick: Tick, agent: AgentId, maps: &Maps) {
        self.writer.maps(tick, agent, maps);
    }

    /// Nothing, unless someone watches.
    fn pause(&mut self) -> Duration {
        let now = Instant::now();
        let period =
            if self.is_watched() { Duration::from_secs(1) / self.options.pace } else { Duration::ZERO };
        self.resumed = now.max(self.resumed + period);
        self.resumed - now
    }
}

impl Host for Console<'_> {
    fn keeps_checkpoints(&self) -> bool {
        self.writer.folder.kind == JobKind::FieldServer
    }

    fn checkpoint(&mut self, world: &World, membership: Membership) -> Result<Write> {
        self.writer.checkpoint(world, membership)
    }
}
