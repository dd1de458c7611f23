//! A Python function as a strategy.

use std::{fmt, sync::Arc};

use numpy::{IntoPyArray, PyArray1, PyArrayMethods};
use peakflock::{Mode, NamedStrategy, Result, Situation, Strategy, Target, Vec2};
use peakflock_core::bad_input;
use pyo3::{prelude::*, types::PyDict};

use crate::watch::{Cores, Watch};

/// A strategy's name, and its function unless it is built in.
#[derive(FromPyObject)]
pub(crate) struct Choice(String, Option<Py<PyAny>>);

impl Choice {
    pub(crate) fn named(self, watch: &Arc<Watch>) -> Result<NamedStrategy> {
        let Self(name, function) = self;
        let Some(function) = function else {
            return name.parse().map(NamedStrategy::BuiltIn).map_err(bad_input);
        };
        let own = Function { function: Arc::new(function), watch: Arc::clone(watch), memory: None };
        Ok(NamedStrategy::Own(name, Box::new(own)))
    }
}

pub(crate) fn cores_for<'a>(strategies: impl IntoIterator<Item = &'a Choice>) -> Cores {
    if strategies.into_iter().any(|Choice(_, function)| function.is_some()) { Cores::One } else { Cores::All }
}

#[derive(Clone)]
struct Function {
    function: Arc<Py<PyAny>>,
    watch: Arc<Watch>,
    /// Made at the first call, so that each agent's clone has its own.
    memory: Option<Arc<Py<PyDict>>>,
}

impl fmt::Debug for Function {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("a Python function")
    }
}

impl Strategy for Function {
    fn target(&mut self, situation: &Situation) -> Target {
        // After an exception the run ends with this tick, and the function is called no more.
        let asked = self.watch.check().and_then(|()| {
            Python::attach(|py| self.ask(py, situation).map_err(|exception| self.watch.stop(exception)))
        });
        Target::new(asked.map_or(situation.position, Vec2::from), Mode::Explore)
    }
}

impl Function {
    /// The keys are the fields of the Python class `Situation`.
    fn ask(&mut self, py: Python<'_>, situation: &Situation) -> PyResult<[f64; 2]> {
        let Situation { mission, belief, .. } = situation;
        let maps = belief.maps;
        let cells = maps.mean.len();
        let array = |point: Vec2| PyArray1::from_slice(py, point.as_slice());
        let points: Vec<f64> = maps.grid.points().flat_map(<[f64; 2]>::from).collect();
        let neighbours = PyDict::new(py);
        let targets = PyDict::new(py);
        for (id, pose, target) in situation.neighbours() {
            neighbours.set_item(id, array(pose.position))?;
            target.map(|target| targets.set_item(id, array(target))).transpose()?;
        }
        let facts = PyDict::new(py);
        facts.set_item("id", situation.id)?;
        facts.set_item("agents", mission.agents)?;
        facts.set_item("tick", situation.tick)?;
        facts.set_item("ticks", mission.ticks)?;
        facts.set_item("bounds", <[f64; 4]>::from(mission.region.bounds))?;
        facts.set_item("max_speed", mission.max_speed)?;
        facts.set_item("position", array(situation.position))?;
        facts.set_item("points", points.into_pyarray(py).reshape([cells, 2])?)?;
        facts.set_item("mean", PyArray1::from_slice(py, &maps.mean))?;
        facts
            .set_item("sd", PyArray1::from_iter(py, maps.variance.iter().map(|variance| variance.sqrt())))?;
        facts.set_item(
            "reachable",
            PyArray1::from_iter(py, (0..cells).map(|cell| situation.can_reach(cell))),
        )?;
        facts.set_item("peak", array(situation.peak().position()))?;
        facts.set_item("neighbours", neighbours)?;
        facts.set_item("targets", targets)?;
        facts.set_item("can_sense", situation.can_sense)?;
        facts.set_item("is_stalled", situation.is_stalled)?;
        facts.set_item(
            "memory",
            self.memory.get_or_insert_with(|| Arc::new(PyDict::new(py).unbind())).bind(py),
        )?;
        self.function.bind(py).call((), Some(&facts))?.extract()
    }
}
