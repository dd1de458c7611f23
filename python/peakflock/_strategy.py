"""A Python function as a strategy."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray


@dataclass(frozen=True)
class Situation:
    """All that one agent knows in one tick. Positions are in metres if the field's coordinates are degrees.

    Attributes:
        id: This agent's number, from 0 and under `agents`.
        ticks: The mission's length.
        bounds: The region, as the least x and y and then the greatest.
        max_speed: The distance that it can go in a tick.
        points: The places of its belief, a row for each.
        mean: What it believes the field to be at each point. If the goal is the minimum, the sign is changed.
        sd: How unsure it is of each.
        reachable: Whether it can get to each, and then home in time.
        peak: Where it thinks that the peak is.
        neighbours: The position of each agent that it has heard lately, by id.
        targets: Where those say that they are going.
        can_sense: Whether its own readings are any use.
        is_stalled: Whether it has got nowhere for several ticks.
        memory: For the strategy to keep things in. Each agent has its own, and loses it in a crash.
    """

    id: int
    agents: int
    tick: int
    ticks: int
    bounds: list[float]
    max_speed: float
    position: NDArray[np.float64]
    points: NDArray[np.float64]
    mean: NDArray[np.float64]
    sd: NDArray[np.float64]
    reachable: NDArray[np.bool_]
    peak: NDArray[np.float64]
    neighbours: dict[int, NDArray[np.float64]]
    targets: dict[int, NDArray[np.float64]]
    can_sense: bool
    is_stalled: bool
    memory: dict[Any, Any]


Function = Callable[[Situation], ArrayLike | None]
Strategy = str | Function
Choice = tuple[str, Callable[..., list[float]] | None]


def choice_of(strategy: Strategy, name: str | None = None) -> Choice:
    if isinstance(strategy, str):
        return strategy, None
    if not callable(strategy):
        raise TypeError(f"a strategy is a name or a function, and not {type(strategy).__name__}")
    named = strategy.func if isinstance(strategy, partial) else strategy
    return name or str(getattr(named, "__name__", type(named).__name__)), partial(_target, strategy)


def _target(strategy: Function, **facts: Any) -> list[float]:
    target = strategy(Situation(**facts))
    try:
        x, y = np.asarray(facts["position"] if target is None else target, np.float64).ravel()
    except (TypeError, ValueError):
        raise TypeError(f"a strategy must return a position (x, y) or None, and returned {target!r}") from None
    return [x, y]
