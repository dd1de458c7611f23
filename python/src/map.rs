//! The job `map`.

use std::{path::PathBuf, sync::Arc};

use peakflock::{
    JobKind,
    map::{Job, STEPS, map_watched},
};
use pyo3::prelude::*;

use crate::{
    request::{Destination, Request},
    results::{Columns, Mapped},
    watch::{Cores, Watch},
};

#[pyfunction]
pub(crate) fn map(
    request: Request<'_>,
    logs: Vec<PathBuf>,
    at: Option<PathBuf>,
    destination: Destination,
    monitor: &Bound<'_, PyAny>,
) -> PyResult<(Mapped, Option<Columns>)> {
    let settings = request.settings()?;
    Arc::<Watch>::default().run(monitor, Cores::All, move |watch| {
        let job = at.as_deref().into_iter().try_fold(Job::of_logs(&settings, &logs)?, Job::with_points)?;
        let folder = destination.claim(JobKind::Map, job.inputs.clone())?;
        let mut outcome = map_watched(&job, |done| watch.advance(done, STEPS))?;
        folder.iter().try_for_each(|folder| outcome.write(&job, folder))?;
        let report = outcome.report(&job).to_html();
        let at = outcome.summary.at.take().map(Columns::from_iter);
        Ok((Mapped::new(&outcome.summary, report, &job.frame, Some(outcome.sheet(&job))), at))
    })
}
