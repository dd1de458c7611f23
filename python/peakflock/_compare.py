"""The job `compare`."""

import copy
import os
import threading
import uuid
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import Executor
from functools import partial
from typing import Any

import pandas as pd

from . import _native
from ._farm import Farm
from ._frames import crs_of
from ._monitor import Monitor, monitored, silent
from ._request import Data, Path, Request, Settings
from ._results import framed
from ._strategy import Choice, Strategy, choice_of

Task = tuple[list[tuple[str, object]], int, int]

# The scenario that a worker's thread read last, since reading a field can take as long as a run.
_latest = threading.local()


class Comparison(pd.DataFrame):
    """The rows of `compare.csv`: one for each strategy and swept value. What is made from it is a plain DataFrame.

    Attributes:
        each_run: The rows of `runs.csv`.
        summary: What the command prints with `--json`.
        report: The text of `report.html`.
    """

    _metadata = ["each_run", "summary", "report"]
    each_run: pd.DataFrame
    summary: dict[str, Any]
    report: str

    def _repr_html_(self) -> str:
        return framed(self.report)


def compare(
    strategies: Sequence[Strategy] | Mapping[str, Strategy] = ("seek", "lawnmower", "switching"),
    seeds: int = 30,
    executor: Executor | None = None,
    *,
    field: Data | None = None,
    seed: int | None = None,
    settings: Settings | None = None,
    sweep: Mapping[str, Iterable[object]] | None = None,
    scenario: Path | None = None,
    variable: str | None = None,
    columns: str | Sequence[str] | None = None,
    level: float | str | None = None,
    crs: object = None,
    out: Path | None = None,
    force: bool = False,
    progress: bool = True,
) -> Comparison:
    """Runs strategies side by side on the same seeds. The arguments that are not listed are those of `run`.

    Args:
        strategies: Names and functions, or a dict that names the functions. Ratios are to the first.
        seeds: How many runs each gets, counting up from `seed`.
        executor: Where the runs are made, in place of this machine's cores. The result is the same.
        sweep: One or two keys, each with the values for which to repeat it all.
    """
    request = Request(scenario, settings)
    request.set("seed", seed, "seed")
    request.choose(variable, level, columns, crs, crs_of(field))
    request.set_field(field)
    if isinstance(strategies, Mapping):
        choices = [choice_of(strategy, name) for name, strategy in strategies.items()]
    else:
        choices = [choice_of(one) for one in (strategies.split(",") if isinstance(strategies, str) else strategies)]
    sweeps = [(key, [request.plain(value) for value in values]) for key, values in (sweep or {}).items()]
    with monitored("compare", "run", progress) as monitor:
        farm = None if executor is None else partial(_trials, executor, request, choices, monitor)
        compared = _native.compare(request, choices, seeds, sweeps, farm, (out, force), monitor)
    swept = [key for key, _ in sweeps]
    table = Comparison(_table(compared["cases"], swept))
    table.each_run = _table(compared["runs"], swept)
    table.summary = compared["summary"]
    table.report = compared["report"]
    return table


def _table(rows: list[dict[str, Any]], swept: list[str]) -> pd.DataFrame:
    table = pd.DataFrame(rows)
    for name in [*swept, *table.columns[table.isna().all()]]:
        numbers = pd.to_numeric(table[name], errors="coerce")
        if numbers.count() == table[name].count():
            table[name] = numbers
    return table


def _trials(
    executor: Executor, request: Request, choices: list[Choice], monitor: Monitor, tasks: list[Task]
) -> list[bytes]:
    comparison = uuid.uuid4()
    with Farm(executor, _trial) as farm:
        futures = [
            farm.submit(f"{comparison} {changes}", _for_worker(request, changes), choices[strategy], seeds_on)
            for changes, strategy, seeds_on in tasks
        ]
        for done in range(len(futures)):
            monitor((done, len(futures)), [])
            farm.next()
        return [future.result() for future in futures]


def _for_worker(request: Request, changes: list[tuple[str, object]]) -> Request:
    """With the swept values, and with paths that lead from any working directory."""

    def whole(value: object) -> object:
        return os.path.abspath(value) if isinstance(value, str) and os.path.isfile(value) else value

    sent = copy.copy(request)
    sent.scenario = request.scenario and os.path.abspath(request.scenario)
    every = [*request.changes, *((key, value, "sweep") for key, value in changes)]
    sent.changes = [(key, whole(value), argument) for key, value, argument in every]
    return sent


def _trial(key: str, request: Request, choice: Choice, seeds_on: int) -> bytes:
    if getattr(_latest, "key", None) != key:
        _latest.scenario = _native.Scenario(request, silent)
        _latest.key = key
    scenario: _native.Scenario = _latest.scenario
    return scenario.trial(choice, seeds_on, silent)
