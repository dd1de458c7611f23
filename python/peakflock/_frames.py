"""A DataFrame as the library's columns. Which of them is the position, the time or the value is for it to say."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

EPOCH = pd.Timestamp(0, tz="UTC").as_unit("s")
POSITION = {"x", "y", "lon", "lat", "longitude", "latitude"}


class Times(NamedTuple):
    seconds: NDArray[np.float64]


Cells = NDArray[np.float64] | Times | list[str]


def is_geo(frame: pd.DataFrame) -> bool:
    """Whether it is a GeoDataFrame. A column that is called `crs` is an attribute too, but not of the class."""
    return hasattr(type(frame), "crs")


def crs_of(frame: object) -> object:
    """That of a GeoDataFrame, or the one that our own tables carry."""
    if not isinstance(frame, pd.DataFrame):
        return None
    return frame.crs if is_geo(frame) else frame.attrs.get("crs")


def columns_of(frame: pd.DataFrame) -> list[tuple[str, Cells]]:
    named = {}
    for level, name in enumerate(frame.index.names):
        labels = frame.index.get_level_values(level)
        if name is not None or labels.dtype.kind in "Mm":
            named[str("time" if name is None else name)] = pd.Series(labels)
    columns = [(_name_of(label), column) for label, column in frame.items()]
    if is_geo(frame):
        # Columns that the points were once made from are stale after a change of system.
        points = frame.geometry
        columns = [(name, column) for name, column in columns if name != points.name and name.lower() not in POSITION]
        columns += [("x", points.x), ("y", points.y)]
    taken = {name for name, _ in columns}
    columns += [(name, column) for name, column in named.items() if name not in taken]
    return [(name, _cells_of(column.infer_objects())) for name, column in columns]


def _name_of(label: object) -> str:
    return " ".join(map(str, label)).strip() if isinstance(label, tuple) else str(label)


def _cells_of(column: "pd.Series[Any]") -> Cells:
    if column.dtype.kind in "iuf":
        return _numbers(column)
    if column.dtype.kind == "M":
        column = pd.to_datetime(column, utc=True) - EPOCH
    if column.dtype.kind == "m":
        return Times(_numbers(pd.to_timedelta(column).dt.total_seconds()))
    return [str(cell) for cell in column.to_numpy(object, na_value="")]


def _numbers(column: "pd.Series[Any]") -> NDArray[np.float64]:
    return np.asarray(column.to_numpy(np.float64, na_value=np.nan))
