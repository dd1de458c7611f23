//! What passes between a job and its Python caller while it runs: progress, warnings, exceptions and Ctrl-C.

use std::{
    io, mem, panic,
    sync::{
        Arc, Mutex, MutexGuard,
        atomic::{AtomicBool, Ordering},
        mpsc::{self, RecvTimeoutError},
    },
    thread,
    time::Duration,
};

use peakflock::{Error, Result};
use peakflock_core::failed;
use pyo3::prelude::*;

use crate::error::raised;

/// How often progress is shown and signals are looked for.
pub(crate) const GLANCE: Duration = Duration::from_millis(50);
/// How long an interrupted job is waited for. One that is in a long step ends by itself after that step.
const PATIENCE: Duration = Duration::from_millis(500);

#[derive(Default)]
pub(crate) struct Watch {
    is_stopped: AtomicBool,
    news: Mutex<News>,
}

#[derive(Default)]
struct News {
    /// The steps that are done, and of how many.
    progress: Option<(u64, u64)>,
    warnings: Vec<String>,
    exception: Option<PyErr>,
}

/// How many threads a job gets.
#[derive(Clone, Copy)]
pub(crate) enum Cores {
    /// A caller's function is then called in the same order every time.
    One,
    All,
}

impl Watch {
    fn news(&self) -> MutexGuard<'_, News> {
        self.news.lock().expect("nothing panics with the lock")
    }

    /// Fails once the job should stop.
    pub(crate) fn check(&self) -> Result<()> {
        if self.is_stopped.load(Ordering::Relaxed) { Err(failed("stopped")) } else { Ok(()) }
    }

    pub(crate) fn advance(&self, done: u64, total: u64) -> Result<()> {
        self.news().progress = Some((done, total));
        self.check()
    }

    /// Stops the job, which then raises the first such `exception` in place of its own error.
    pub(crate) fn stop(&self, exception: PyErr) -> Error {
        self.is_stopped.store(true, Ordering::Relaxed);
        self.news().exception.get_or_insert(exception);
        failed("stopped")
    }

    /// Tells the caller's `monitor` what is new, and lets signal handlers run.
    pub(crate) fn report(&self, monitor: &Bound<'_, PyAny>) -> Result<()> {
        let warnings = mem::take(&mut self.news().warnings);
        let progress = self.news().progress.take();
        let told = monitor.py().check_signals().and_then(|()| monitor.call1((progress, warnings)));
        told.map(drop).map_err(|exception| self.stop(exception))
    }

    /// Runs `job` on this thread without the GIL.
    pub(crate) fn run_here<T: Send>(
        self: &Arc<Self>,
        py: Python<'_>,
        job: impl FnOnce() -> Result<T> + Send,
    ) -> PyResult<T> {
        let outcome = py.detach(|| self.keeping_warnings(job));
        self.conclude(outcome)
    }

    /// Runs `job` on other threads, while this one waits without the GIL and reports.
    pub(crate) fn run<T: Send + 'static>(
        self: &Arc<Self>,
        monitor: &Bound<'_, PyAny>,
        cores: Cores,
        job: impl FnOnce(&Arc<Self>) -> Result<T> + Send + 'static,
    ) -> PyResult<T> {
        let py = monitor.py();
        let watch = Arc::clone(self);
        let (alive, ended) = mpsc::channel::<()>();
        let worker = thread::Builder::new().spawn(move || {
            let _alive = alive;
            // Never the global pool, whose threads a process that Python forks would wait for in vain.
            let pool = rayon::ThreadPoolBuilder::new().num_threads(usize::from(matches!(cores, Cores::One)));
            pool.build().map_err(failed)?.install(|| watch.keeping_warnings(|| job(&watch)))
        })?;
        let ended = Mutex::new(ended);
        let outlasts = |time| {
            let waited = py.detach(|| ended.lock().expect("only this thread waits").recv_timeout(time));
            waited == Err(RecvTimeoutError::Timeout)
        };
        while outlasts(GLANCE) {
            if let Err(error) = self.report(monitor) {
                outlasts(PATIENCE);
                return self.conclude(Err(error));
            }
        }
        let outcome = py.detach(|| worker.join()).unwrap_or_else(|cause| panic::resume_unwind(cause));
        self.conclude(self.report(monitor).and(outcome))
    }

    fn keeping_warnings<T>(self: &Arc<Self>, job: impl FnOnce() -> T) -> T {
        let bare = tracing_subscriber::fmt().with_target(false).with_level(false).without_time();
        let subscriber = bare.with_max_level(tracing::Level::WARN).with_writer(Arc::clone(self)).finish();
        tracing::subscriber::with_default(subscriber, job)
    }

    fn conclude<T>(&self, outcome: Result<T>) -> PyResult<T> {
        let exception = self.news().exception.take();
        exception.map_or_else(|| outcome.map_err(raised), Err)
    }
}

/// Each write is one warning.
impl io::Write for &Watch {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        self.news().warnings.push(String::from_utf8_lossy(line).trim().to_owned());
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
