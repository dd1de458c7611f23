"""The job `learn`."""

import hashlib
import inspect
from collections.abc import Callable, Mapping
from concurrent.futures import Executor
from contextlib import nullcontext, suppress
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from . import _native
from ._farm import Farm
from ._model import Model
from ._monitor import monitored
from ._request import Path, Request, Settings

Bounds = ArrayLike | Mapping[str, ArrayLike]


class OwnAward(NamedTuple):
    function: Callable[..., Any]
    takes_seed: bool
    fingerprint: str


def learn(
    award: Callable[..., Any] | str,
    observation_bounds: Bounds | None = None,
    response_bounds: Bounds | None = None,
    budget: int | None = None,
    seed: int | None = None,
    executor: Executor | None = None,
    *,
    settings: Settings | None = None,
    out: Path | None = None,
    force: bool = False,
    same_award: bool = False,
    progress: bool = True,
) -> Model:
    """Learns the response that maximises an award at every observation.

    Args:
        award: A function of an observation and a response, each an array, or a built-in award's name. It returns a
            number, or None or NaN if the response cannot be evaluated. If it has a parameter named `seed`, it gets
            one to draw its noise from.
        observation_bounds: A pair for each part of the observation, or a dict of them by name.
        response_bounds: The same for the response.
        budget: The most evaluations in all.
        seed: What every random choice follows from.
        executor: Where the award is evaluated, in place of this thread. The model is the same.
        settings: The dotted keys of a problem.
        out: A folder for the command's files and checkpoints. The same call resumes a search that broke off.
        force: Whether to replace results that are in that folder.
        same_award: Whether to resume although the award's source has changed, since it gives the same awards.
        progress: Whether a long call shows a bar.
    """
    request = Request(None, settings)
    request.set("seed", seed, "seed")
    request.set("search.budget", budget, "budget")
    _set_bounds(request, "observation", observation_bounds)
    _set_bounds(request, "response", response_bounds)
    if isinstance(award, str):
        request.set("award.builtin", award, "award")
    own = None if isinstance(award, str) else _own(award, is_stored=out is not None)
    farm = nullcontext() if executor is None else Farm(executor, partial(_turn, award=own))
    with monitored("learn", "evaluation", progress) as monitor, farm as turns:
        learnt = _native.learn(request, own, turns, (out, force), same_award, monitor)
    observation_names, response_names = learnt["function"].names()
    samples = pd.DataFrame(learnt["samples"], columns=[*observation_names, *response_names, "award"])
    return Model(learnt["function"], learnt["summary"], samples, learnt["report"])


def _set_bounds(request: Request, table: str, bounds: Bounds | None) -> None:
    argument = f"{table}_bounds"
    if isinstance(bounds, Mapping):
        request.set(f"{table}.names", list(bounds), argument)
    pairs = request.plain(list(bounds.values()) if isinstance(bounds, Mapping) else bounds)
    is_one_pair = isinstance(pairs, list) and len(pairs) == 2 and all(map(np.isscalar, pairs))
    request.set(f"{table}.bounds", [pairs] if is_one_pair else pairs, argument)


def _own(award: Callable[..., Any], is_stored: bool) -> OwnAward:
    if not callable(award):
        raise TypeError(f"the award is a function or a built-in award's name, and not {type(award).__name__}")
    takes_seed = False
    with suppress(TypeError, ValueError):
        takes_seed = "seed" in inspect.signature(award).parameters
    if isinstance(award, partial) and "seed" in award.keywords:
        takes_seed = False
    return OwnAward(award, takes_seed, _fingerprint(award) if is_stored else "")


def _fingerprint(award: Any) -> str:
    """A hash of the award's own source, or else of its name, to keep the results of two awards apart."""
    while isinstance(award, partial):
        award = award.func
    defined = award if inspect.isroutine(award) else type(award)
    try:
        text = inspect.getsource(defined)
    except (OSError, TypeError):
        text = defined.__qualname__
    return hashlib.sha256(text.encode()).hexdigest()


def _turn(welcome: bytes, turn: bytes, award: OwnAward | None) -> bytes:
    return _native.turn(welcome, turn, award)
