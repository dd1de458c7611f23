"""The job `run`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import pandas as pd

from . import _native
from ._frames import crs_of
from ._monitor import monitored
from ._request import Data, Path, Request, Settings
from ._results import Result
from ._strategy import Strategy, choice_of

if TYPE_CHECKING:
    from ._native import Mapped


class RunResult(Result):
    """How a mission went. Its map is that of the agent which gave the swarm's estimate.

    Attributes:
        tracks: The rows of `tracks.csv`, with the coordinate system in `attrs["crs"]`.
    """

    def __init__(self, mapped: "Mapped", tracks: pd.DataFrame) -> None:
        super().__init__(mapped)
        self.tracks = tracks.astype({name: "int64" for name in ("tick", "agent") if name in tracks})
        self.tracks.attrs["crs"] = self.crs


def run(
    field: Data | None = None,
    seed: int | None = None,
    settings: Settings | None = None,
    strategy: Strategy | None = None,
    *,
    scenario: Path | None = None,
    variable: str | None = None,
    columns: str | Sequence[str] | None = None,
    level: float | str | None = None,
    crs: object = None,
    out: Path | None = None,
    force: bool = False,
    progress: bool = True,
) -> RunResult:
    """Simulates one mission, in this process. The arguments that are not listed are those of `map`.

    Args:
        field: A map or a table of samples to use as the true field, in place of a built-in one.
        seed: What every random choice follows from.
        strategy: A built-in one's name, or a function from a `Situation` to the position to go to.
    """
    request = Request(scenario, settings)
    request.set("seed", seed, "seed")
    request.choose(variable, level, columns, crs, crs_of(field))
    request.set_field(field)
    if isinstance(strategy, str):
        request.set("swarm.strategy", strategy, "strategy")
    choice = None if strategy is None or isinstance(strategy, str) else choice_of(strategy)
    with monitored("run", "tick", progress) as monitor:
        mapped, tracks = _native.run(request, choice, (out, force), monitor)
    return RunResult(mapped, pd.DataFrame(tracks))
