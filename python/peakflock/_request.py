"""A call's arguments as the library's settings, in a form that can go to another machine."""

import os
import sys
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Union

import numpy as np
import pandas as pd

from ._frames import Cells, columns_of

if TYPE_CHECKING:
    import xarray as xr

Path = str | os.PathLike[str]
Data = Union[Path, pd.DataFrame, "xr.DataArray", "xr.Dataset"]
Settings = Mapping[str, object]


def is_xarray(data: object) -> bool:
    # Whoever has such an object has imported xarray, and nobody else should wait for that.
    xarray = sys.modules.get("xarray")
    return xarray is not None and isinstance(data, (xarray.DataArray, xarray.Dataset))


class Request:
    def __init__(self, scenario: Path | None, settings: Settings | None) -> None:
        self.scenario = None if scenario is None else os.fspath(scenario)
        self.changes: list[tuple[str, object, str]] = []
        self.held: list[tuple[str, bytes | list[tuple[str, Cells]]]] = []
        if not isinstance(settings, Mapping | None):
            raise TypeError(f"settings must be a dict of dotted keys, and not {type(settings).__name__}")
        for key, value in (settings or {}).items():
            self.set(key, value, "settings")

    def set(self, key: str, value: object, argument: str) -> None:
        """Sets a key, unless the value is None. Errors about that key then name the `argument`."""
        if isinstance(value, Mapping):
            for name, inner in value.items():
                self.set(f"{key}.{name}", inner, argument)
        elif value is not None:
            self.changes.append((key, self.plain(value), argument))

    def get(self, key: str) -> object:
        return next((value for name, value, _ in reversed(self.changes) if name == key), None)

    def choose(
        self, variable: str | None, level: object, columns: str | Sequence[str] | None, crs: object, own_crs: object
    ) -> None:
        """Says what to take from the data. Its `own_crs` counts unless the caller has named another."""
        if crs is None and self.get("field.crs") is None:
            crs = own_crs
        if columns is not None and not isinstance(columns, str):
            columns = ",".join(map(str, columns))
        for name, value in {"variable": variable, "level": level, "columns": columns, "crs": crs}.items():
            self.set(f"field.{name}", None if value is None else str(value), name)

    def set_field(self, field: Data | None) -> None:
        if field is not None:
            self.set("field.kind", "file", "field")
            variable = self.get("field.variable")
            self.set("field.path", self.path_of(field, variable), "field")
            if variable is not None and is_xarray(field):
                from ._arrays import stored_name

                self.set("field.variable", stored_name(variable), "variable")

    def path_of(self, data: object, variable: object = None) -> str:
        """A path as it is, or the name under which data in memory is held."""
        if isinstance(data, (str, os.PathLike)):
            return os.path.expanduser(os.fspath(data))
        name = type(data).__name__ + (f" {len(self.held) + 1}" if self.held else "")
        if isinstance(data, pd.DataFrame):
            self.held.append((name, columns_of(data)))
        elif is_xarray(data):
            from ._arrays import netcdf_of

            self.held.append((name, netcdf_of(data, variable)))  # type: ignore[arg-type]
        else:
            raise TypeError(f"expected a DataFrame, a DataArray, a Dataset or a path, and not {type(data).__name__}")
        return name

    def plain(self, value: object) -> object:
        """The value in the types that TOML has."""
        if isinstance(value, (os.PathLike, pd.DataFrame)) or is_xarray(value):
            return self.path_of(value)
        if isinstance(value, (np.ndarray, np.generic, pd.Series)):
            value = value.tolist()
        if isinstance(value, Mapping):
            return {key: self.plain(inner) for key, inner in value.items()}
        if isinstance(value, (list, tuple, range)):
            return [self.plain(inner) for inner in value]
        return value
