"""The job `map`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from . import _native
from ._frames import crs_of
from ._monitor import monitored
from ._request import Data, Path, Request, Settings, is_xarray
from ._results import Result

if TYPE_CHECKING:
    from ._native import Mapped


class MapResult(Result):
    """What `map` found."""

    def __init__(self, mapped: "Mapped", at: dict[str, NDArray[np.float64]] | None) -> None:
        super().__init__(mapped)
        self._at = at

    @property
    def summary(self) -> dict[str, Any]:
        """What the command prints with `--json`."""
        # A dict for each point costs more than its prediction, so these wait until they are asked for.
        if "at" not in self._summary and (at := self.at) is not None:
            self._summary["at"] = at.to_dict("records")
        return self._summary

    @property
    def at(self) -> pd.DataFrame | None:
        """The field and its intervals at the points that were asked for."""
        return None if self._at is None else pd.DataFrame(self._at)


def map(
    readings: Data | Sequence[Data],
    variable: str | None = None,
    settings: Settings | None = None,
    *,
    scenario: Path | None = None,
    columns: str | Sequence[str] | None = None,
    level: float | str | None = None,
    crs: object = None,
    at: pd.DataFrame | NDArray[np.float64] | Path | None = None,
    out: Path | None = None,
    force: bool = False,
    progress: bool = True,
) -> MapResult:
    """Turns readings into a map, its uncertainty and its peak.

    Args:
        readings: A log, or a list of them. A named or datetime index counts as a column.
        variable: The column that holds the values.
        settings: The dotted keys of `--set`.
        scenario: A file of settings.
        columns: The names of x, y and any time, where they cannot be told.
        level: The depth of the layer to map.
        crs: The coordinate system, in place of the data's own.
        at: A table or an array of points at which to predict.
        out: A folder in which to write the command's files.
        force: Whether to replace results that are in that folder.
        progress: Whether a long call shows a bar.
    """
    logs = [_table(log, variable) for log in (readings if isinstance(readings, (list, tuple)) else [readings])]
    systems = {str(system) for log in logs if (system := crs_of(log)) is not None}
    if len(systems) > 1 and crs is None:
        raise _native.BadInput(f"the logs are in several coordinate systems: {', '.join(sorted(systems))}")
    request = Request(scenario, settings)
    request.choose(variable, level, columns, crs, next(iter(systems), None))
    paths = [request.path_of(log) for log in logs]
    points = None if at is None else request.path_of(_table(at, None))
    with monitored("map", "step", progress) as monitor:
        return MapResult(*_native.map(request, paths, points, (out, force), monitor))


def _table(log: object, variable: str | None) -> object:
    if isinstance(log, pd.Series):
        return log.to_frame("value" if log.name is None else log.name)
    if isinstance(log, np.ndarray) and log.ndim == 2 and log.shape[1] in (2, 3):
        return pd.DataFrame(log, columns=["x", "y", "value"][: log.shape[1]])
    if not is_xarray(log):
        return log
    from ._arrays import frame_of

    return frame_of(log, variable)  # type: ignore[arg-type]
