"""A learnt response function."""

from __future__ import annotations

import os
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._monitor import silent
from ._results import framed

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """A function from observations to responses. One that was loaded from a file has none of these attributes.

    Attributes:
        summary: What the command prints with `--json`.
        samples: What each species found.
        report: The text of `report.html`.
    """

    _function: _native.Function
    summary: dict[str, Any] | None = None
    samples: pd.DataFrame | None = None
    report: str | None = None

    @property
    def observation_names(self) -> list[str]:
        return self._function.names()[0]

    @property
    def response_names(self) -> list[str]:
        return self._function.names()[1]

    @overload
    def __call__(self, observations: pd.DataFrame) -> pd.DataFrame: ...
    @overload
    def __call__(self, observations: ArrayLike) -> NDArray[np.float64]: ...
    def __call__(self, observations: pd.DataFrame | ArrayLike) -> pd.DataFrame | NDArray[np.float64]:
        """The response to each observation.

        The last axis of an array holds the parts of one observation, and may be left out if there is only one. A
        DataFrame's columns are found by name. An observation beyond the bounds gets the response at the nearest
        bound, and one with a NaN gets NaN.
        """
        names = self.observation_names
        # Importing pandas takes far longer than loading a model, and a caller with a table has done so already.
        if "pandas" in sys.modules:
            import pandas as pd

            if isinstance(observations, pd.DataFrame):
                rows = self._columns_in(observations).to_numpy(np.float64, na_value=np.nan)
                return pd.DataFrame(self(rows), observations.index, self.response_names)
            if isinstance(observations, pd.Series) and set(names) <= set(observations.index):
                observations = observations[names]
        array = np.asarray(observations, np.float64)
        if array.ndim == 0 or (len(names) == 1 and array.shape[-1] != 1):
            array = array[..., np.newaxis]
        rows = array.reshape(-1, array.shape[-1])
        responses = self._function.respond(rows, silent)
        return responses.reshape(*array.shape[:-1], responses.shape[1])

    def _columns_in(self, table: pd.DataFrame) -> pd.DataFrame:
        import pandas as pd

        names = self.observation_names
        if set(names) <= set(table.columns):
            return table[names]
        is_unnamed = names[0] == "o1" or isinstance(table.columns, pd.RangeIndex)
        if is_unnamed and len(table.columns) == len(names):
            return table
        raise _native.BadInput(f"the model takes the columns {names}, and this table has {list(table.columns)}")

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the `model.json` that `load`, `peakflock respond` and `swarm.policy` read."""
        Path(path).write_text(self._function.to_json() + "\n", encoding="utf-8")

    def __repr__(self) -> str:
        return f"<Model: {', '.join(self.observation_names)} -> {', '.join(self.response_names)}>"

    def _repr_html_(self) -> str | None:
        return self.report and framed(self.report)


def load(path: str | os.PathLike[str]) -> Model:
    """Reads a `model.json`, or the one in a folder of results."""
    return Model(_native.Function.read(path))
