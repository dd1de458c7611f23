//! The job `compare`, here or on an executor.

use std::sync::Arc;

use peakflock::{
    JobKind, Result,
    compare::{Job, Outcome, Task, compare_watched},
    run,
};
use peakflock_core::{codec, failed};
use pyo3::{prelude::*, pybacked::PyBackedBytes};

use crate::{
    request::{Destination, Request, value_of},
    results::Plain,
    strategy::{Choice, cores_for},
    watch::{Cores, Watch},
};

#[derive(IntoPyObject)]
pub(crate) struct Compared {
    summary: Plain,
    report: String,
    cases: Plain,
    runs: Plain,
}

impl From<Outcome> for Compared {
    fn from(outcome: Outcome) -> Self {
        Self {
            summary: Plain::of(&outcome.summary),
            report: outcome.report().to_html(),
            cases: Plain::of(outcome.case_rows().collect::<Vec<_>>()),
            runs: Plain::of(outcome.run_rows().collect::<Vec<_>>()),
        }
    }
}

/// `farm` takes a list of tasks, and gives what [`Scenario::trial`] made of each.
#[pyfunction]
pub(crate) fn compare(
    request: Request<'_>,
    strategies: Vec<Choice>,
    seeds: u32,
    sweeps: Vec<(String, Vec<Bound<'_, PyAny>>)>,
    farm: Option<&Bound<'_, PyAny>>,
    destination: Destination,
    monitor: &Bound<'_, PyAny>,
) -> PyResult<Compared> {
    let settings = request.settings()?;
    let sweep = |(key, values): (String, Vec<_>)| {
        let values = values.iter().map(|value| value_of(&key, value)).collect::<PyResult<Vec<_>>>()?;
        Ok((key, values))
    };
    let sweeps = sweeps.into_iter().map(sweep).collect::<PyResult<Vec<_>>>()?;
    let cores = cores_for(&strategies);
    let watch = Arc::<Watch>::default();
    let (job, folder) = watch.run(monitor, Cores::All, move |watch| {
        let strategies = strategies.into_iter().map(|choice| choice.named(watch)).collect::<Result<_>>()?;
        let sweeps = sweeps.iter().map(|(key, values)| (key.as_str(), values.clone())).collect();
        let job = Job::swept(settings, strategies, seeds, sweeps)?;
        destination.claim(JobKind::Compare, job.inputs()).map(|folder| (job, folder))
    })?;
    let tasks = job.tasks();
    let runs = tasks.len() as u64;
    let listed = |Task { changes, strategy, seeds_on }| (Plain::of(changes), strategy, seeds_on);
    let farmed = farm.map(|farm| farm.call1((tasks.into_iter().map(listed).collect::<Vec<_>>(),))?.extract());
    let farmed: Option<Vec<PyBackedBytes>> = farmed.transpose()?;
    watch.run(monitor, cores, move |watch| {
        let outcome = match farmed {
            Some(trials) => {
                let trials = trials.iter().map(|bytes| codec::decode(bytes).map_err(failed));
                job.conclude(trials.collect::<Result<_>>()?)?
            }
            None => {
                watch.advance(0, runs)?;
                compare_watched(&job, |done, total| watch.advance(done, total), || watch.check())?
            }
        };
        folder.iter().try_for_each(|folder| outcome.write(folder))?;
        Ok(outcome.into())
    })
}

/// A scenario with its files read, on a worker.
#[pyclass(frozen, module = "peakflock._native")]
pub(crate) struct Scenario(Arc<run::Job>);

#[pymethods]
impl Scenario {
    #[new]
    fn new(request: Request<'_>, monitor: &Bound<'_, PyAny>) -> PyResult<Self> {
        let settings = request.settings()?;
        let job = Arc::<Watch>::default().run(monitor, Cores::One, |_| run::Job::new(settings))?;
        Ok(Self(Arc::new(job)))
    }

    /// One task of a comparison.
    fn trial(&self, strategy: Choice, seeds_on: u32, monitor: &Bound<'_, PyAny>) -> PyResult<Vec<u8>> {
        let job = Arc::clone(&self.0);
        Arc::<Watch>::default().run(monitor, Cores::One, move |watch| {
            Ok(codec::encode(&job.trial(&strategy.named(watch)?, seeds_on, || watch.check())?))
        })
    }
}
