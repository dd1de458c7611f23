//! Shows a run while it lasts, and writes its report.

use std::{
    sync::{Arc, Mutex},
    thread::sleep,
    time::{Duration, Instant},
};

use anyhow::Result;
use peakflock_core::{AgentId, Grid, Maps, Tick};
use peakflock_view::{Facts, Live, Moment, Plan, Recorder, Server, Setting, Wanted};

use super::{ANY_LOOPBACK_PORT, listen, serve_until_stopped, url, write_report};
use crate::output::Results;

const GLANCE: Duration = Duration::from_millis(20);
/// Time for the last answer to reach a page before the process ends.
const LAST_ANSWER: Duration = Duration::from_millis(300);

#[derive(clap::Args, Clone)]
pub(crate) struct ViewOptions {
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

pub(crate) struct Viewer {
    options: ViewOptions,
    live: Arc<Mutex<Live>>,
    server: Server,
    /// When the latest pause ends.
    resumed: Instant,
}

impl Viewer {
    /// Serves the live page and prints its address. With `--watch`, blocks until someone opens it.
    pub(crate) fn start(options: &ViewOptions, setting: Setting, plan: Plan) -> Result<Self> {
        let live = Live::new(Recorder::new(setting, plan));
        let server = Server::of_run(listen(&options.view)?, live.clone())?;
        let viewer = Self { options: options.clone(), live, server, resumed: Instant::now() };
        if options.watch {
            tracing::info!("open {} to start the run", url(&viewer.server));
            while !viewer.is_watched() {
                sleep(GLANCE);
            }
        } else {
            tracing::info!("live view at {} (--watch waits for you to open it)", url(&viewer.server));
        }
        Ok(viewer)
    }

    /// Takes one tick, and says whose maps to pass to [`Viewer::add_maps`].
    pub(crate) fn record(
        &mut self,
        moment: &Moment,
        truth: impl FnOnce(&Grid) -> Vec<f64>,
    ) -> Option<Wanted> {
        let mut live = Live::lock(&self.live);
        let watched = live.watched();
        live.recorder.record(moment, &watched, truth)
    }

    pub(crate) fn add_maps(&mut self, tick: Tick, agent: AgentId, maps: &Maps) {
        Live::lock(&self.live).recorder.add_maps(tick, agent, maps);
    }

    /// How long to wait before the next tick: nothing, unless someone watches.
    pub(crate) fn pause(&mut self) -> Duration {
        let now = Instant::now();
        let period =
            if self.is_watched() { Duration::from_secs(1) / self.options.pace } else { Duration::ZERO };
        self.resumed = now.max(self.resumed + period);
        self.resumed - now
    }

    /// Writes the report, and tells open pages that the run is over.
    pub(crate) fn finish(&mut self, results: &Results, facts: Facts) -> Result<()> {
        let mut live = Live::lock(&self.live);
        let page = live.recorder.report(&facts);
        live.outcome = Some(facts);
        let watched = !live.watched().is_empty();
        drop(live);
        write_report(results, &page)?;
        if watched {
            while self.is_watched() {
                sleep(GLANCE);
            }
            sleep(LAST_ANSWER);
        }
        Ok(())
    }

    /// Returns at once, unless asked to keep serving.
    pub(crate) fn linger(self) -> Result<()> {
        if self.options.watch || self.options.keep_serving {
            serve_until_stopped(&self.server)
        } else {
            Ok(())
        }
    }

    fn is_watched(&self) -> bool {
        !Live::lock(&self.live).watched().is_empty()
    }
}
