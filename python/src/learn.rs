//! The job `learn`, here or on an executor.

use std::{sync::Arc, time::Instant};

use peakflock::{
    JobKind, Result, Settings,
    learn::{Job, Outcome, Progress, Recipe, Writer},
};
use peakflock_cluster::learning::protocol::Welcome;
use peakflock_core::{codec, failed};
use peakflock_learn::Turn;
use pyo3::{prelude::*, pybacked::PyBackedBytes, types::PyBytes};

use crate::{
    award::OwnAward,
    model::Function,
    request::{Destination, Request},
    results::Plain,
    watch::{GLANCE, Watch},
};

#[derive(IntoPyObject)]
pub(crate) struct Learnt {
    function: Function,
    summary: Plain,
    report: String,
    samples: Vec<Vec<f64>>,
}

type Observer<'a> = &'a mut dyn FnMut(&Progress) -> Result<()>;

/// Without an `award`, the settings name a built-in one. `farm` has `submit`, which takes the first two arguments of
/// [`turn`], and `next`, which waits for any result. The award is called on this thread, as a debugger expects.
#[pyfunction]
pub(crate) fn learn(
    request: Request<'_>,
    award: Option<OwnAward>,
    farm: Option<Py<PyAny>>,
    destination: Destination,
    same_award: bool,
    monitor: &Bound<'_, PyAny>,
) -> PyResult<Learnt> {
    let settings = request.settings()?;
    let watch = Arc::<Watch>::default();
    let py = monitor.py();
    let monitor = monitor.as_unbound();
    let report = || Python::attach(|py| watch.report(monitor.bind(py)));
    watch.run_here(py, || {
        let job = job_of(&settings, award.as_ref())?;
        let mut next_glance = Instant::now();
        let mut show = |progress: &Progress| {
            watch.advance(progress.evaluations(), job.problem.budget())?;
            if Instant::now() < next_glance {
                return Ok(());
            }
            next_glance = Instant::now() + GLANCE;
            report()
        };
        let outcome =
            search(&job, &destination, same_award, &mut show, |progress, observer| match (farm, award) {
                (Some(farm), _) => on_farm(&job, &farm, &watch, progress, observer),
                (None, Some(award)) => progress.advance_with(award.watched_by(&watch), observer),
                (None, None) => progress.advance(&job, observer),
            })?;
        outcome.summary.verdict().unwrap_or_else(|doubt| tracing::warn!("{doubt}"));
        report()?;
        Ok(Learnt {
            summary: Plain::of(&outcome.summary),
            report: outcome.report().to_html(),
            samples: outcome.sample_rows().collect(),
            function: Function(Arc::new(outcome.model)),
        })
    })
}

fn job_of(settings: &Settings, award: Option<&OwnAward>) -> Result<Job> {
    award.map_or_else(|| Job::new(settings), |award| Job::with_own_award(settings, &award.fingerprint))
}

/// Lets `advance` run the search, with checkpoints if there is a folder.
fn search(
    job: &Job,
    destination: &Destination,
    same_award: bool,
    show: Observer,
    advance: impl FnOnce(&mut Progress, Observer) -> Result<()>,
) -> Result<Outcome> {
    let started = Instant::now();
    let Some(folder) = destination.claim(JobKind::Learn, job.inputs.clone())? else {
        let mut progress = Progress::start(job)?;
        advance(&mut progress, show)?;
        return Outcome::new(&mut progress, started.elapsed());
    };
    let mut progress = Progress::resume(job, &folder, same_award)?;
    let mut writer = Writer::new(&folder, &progress);
    let ending =
        advance(&mut progress, &mut |progress| writer.observe(progress).and_then(|()| show(progress)));
    writer.finish(&mut progress, ending)
}

fn on_farm(
    job: &Job,
    farm: &Py<PyAny>,
    watch: &Watch,
    progress: &mut Progress,
    observer: Observer,
) -> Result<()> {
    let welcome = Python::attach(|py| PyBytes::new(py, &codec::encode(&job.welcome())).unbind());
    let mut unsent = 0;
    while !progress.search.is_finished() {
        let done = Python::attach(|py| -> PyResult<PyBackedBytes> {
            for turn in progress.search.turns(unsent) {
                farm.call_method1(py, "submit", (&welcome, codec::encode(turn)))?;
                unsent = turn.number() + 1;
            }
            Ok(farm.call_method0(py, "next")?.extract(py)?)
        });
        let done = done.map_err(|exception| watch.stop(exception))?;
        progress.complete("the executor", codec::decode(&done).map_err(failed)?)?;
        observer(progress)?;
    }
    Ok(())
}

/// One turn of a search, on a worker.
#[pyfunction]
pub(crate) fn turn(
    py: Python<'_>,
    welcome: &[u8],
    turn: &[u8],
    award: Option<OwnAward>,
) -> PyResult<Vec<u8>> {
    let watch = Arc::<Watch>::default();
    watch.run_here(py, || {
        let Welcome::<Recipe> { problem, recipe } = codec::decode(welcome).map_err(failed)?;
        let mut turn: Turn = codec::decode(turn).map_err(failed)?;
        let ran = match award {
            Some(award) => turn.run(&problem, &mut award.watched_by(&watch)),
            None => turn.run(&problem, &mut recipe.award()?),
        };
        ran.map(|()| codec::encode(&turn)).map_err(failed)
    })
}
