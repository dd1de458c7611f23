"""From xarray to the library, and back. Arrays go as NetCDF in memory, so that they are read as a file would be."""

from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import NDArray

from ._monitor import LOG

Array = NDArray[np.float64]

MAPPING = "spatial_ref"
# These speak of how a file stored the values, which the caller may have changed since.
STALE = {"valid_range", "valid_min", "valid_max", "_Unsigned", "coordinates"}


def netcdf_of(data: xr.DataArray | xr.Dataset, variable: object) -> bytes:
    dataset = _chosen(data, variable)
    crs = crs_of(data)
    if crs is not None and not _mappings(dataset):
        dataset = dataset.assign_coords({MAPPING: ((), 0, {"crs_wkt": str(crs)})})
    plain = {
        name: _plain(variable)
        for name, variable in dataset.variables.items()
        if variable.dtype.kind in "biufMm" or variable.ndim == 0 or isinstance(variable, xr.IndexVariable)
    }
    stored = xr.Dataset(plain).set_coords([name for name in dataset.coords if name in plain])
    # SciPy writes names in Latin-1, where the format has UTF-8.
    names = {name: stored_name(name).encode().decode("latin-1") for name in {*stored.variables, *stored.dims}}
    return bytes(stored.rename({old: new for old, new in names.items() if old != new}).to_netcdf(engine="scipy"))


def stored_name(name: object) -> str:
    """To NetCDF, a slash parts a group from its variable."""
    return str(name).replace("/", "\N{DIVISION SLASH}")


def frame_of(data: xr.DataArray | xr.Dataset, variable: object) -> pd.DataFrame:
    """Each cell as a reading."""
    dataset = _chosen(data, variable)
    frame = dataset.drop_vars([name for name, one in dataset.variables.items() if one.ndim == 0]).to_dataframe()
    is_mere_count = frame.index.nlevels == 1 and frame.index.name not in dataset.coords
    frame = frame.reset_index(drop=is_mere_count)
    frame.attrs["crs"] = crs_of(data)
    return frame


def crs_of(data: xr.DataArray | xr.Dataset) -> object:
    variables = data.coords if isinstance(data, xr.DataArray) else data.variables
    texts = (one.attrs.get("crs_wkt", one.attrs.get(MAPPING)) for one in variables.values())
    return next(filter(None, texts), data.attrs.get("crs"))


def _chosen(data: xr.DataArray | xr.Dataset, variable: object) -> xr.Dataset:
    if isinstance(data, xr.Dataset):
        if variable not in data.data_vars:
            return data
        return data[[name for name, one in data.data_vars.items() if name == variable or one.ndim == 0]]
    dataset = data.to_dataset(name="value" if data.name is None else data.name)
    named = data.attrs.get("grid_mapping")
    if named and not _mappings(dataset) and "crs" not in data.attrs:
        LOG.warning("the DataArray lacks %r, which holds its coordinate system; pass its Dataset, or crs", named)
    return dataset


def _mappings(dataset: xr.Dataset) -> list[xr.Variable]:
    return [one for one in dataset.variables.values() if {"crs_wkt", MAPPING, "grid_mapping_name"} & set(one.attrs)]


def _plain(variable: xr.Variable) -> xr.Variable:
    """The variable in types that classic NetCDF has, and without the packing of the file that it came from."""
    kind = variable.dtype.kind
    is_time = kind in "Mm" or (kind == "O" and hasattr(variable.values.flat[0], "calendar"))
    if is_time:
        return xr.Variable(variable.dims, variable.values, encoding={"dtype": "float64"})
    attributes: dict[str, Any] = {}
    for key, value in variable.attrs.items():
        if key in STALE or not (isinstance(key, str) and key.isascii() and key.isidentifier()):
            continue
        if isinstance(value, str):
            attributes[key] = value
        elif isinstance(value, (int, float, list, tuple, np.ndarray, np.number)) and all(
            isinstance(item, (int, float, np.number)) for item in np.ravel(np.array(value, object))
        ):
            attributes[key] = np.ravel(value).astype(np.float64)
    if kind not in "biuf":
        return xr.Variable(variable.dims, np.arange(float(variable.size)).reshape(variable.shape), attributes)
    values = variable.values
    return xr.Variable(variable.dims, values if values.dtype == np.float32 else values.astype(np.float64), attributes)


def dataset_of(x: Array, y: Array, layers: dict[str, Array], crs: str | None) -> xr.Dataset:
    """With the system stated as the CF conventions have it, which rioxarray and GDAL read."""
    dataset = xr.Dataset({name: (("y", "x"), values) for name, values in layers.items()}, {"x": x, "y": y}).copy(True)
    if crs is None:
        return dataset
    import pyproj  # It takes as long to import as a small map does to make.

    system = pyproj.CRS(crs)
    for axis in (system.source_crs if system.is_bound and system.source_crs else system).cs_to_cf():
        if axis.get("axis") in ("X", "Y"):
            dataset[axis["axis"].lower()].attrs = axis
    for name in layers:
        dataset[name].attrs["grid_mapping"] = MAPPING
    return dataset.assign_coords({MAPPING: ((), 0, system.to_cf())}).assign_attrs(crs=crs)
