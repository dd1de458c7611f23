"""Time and memory on large inputs: logs of up to a million readings, and a raster of 4,000 x 4,000 cells."""

import tempfile
from pathlib import Path

import numpy as np
import rasterio
import xarray as xr
from common import hills, peakflock, rough, write_table
from rasterio.transform import from_origin

SIDE = 4000


def measure(label: str, folder: Path, arguments: str) -> None:
    run = peakflock(folder, arguments)
    print(f"{label:36}{run.cpu_seconds:5.2f} s of CPU, {run.megabytes:4.0f} MB")


def logs(folder: Path) -> None:
    for make, noise_sd in ((hills, 0.05), (rough, 0.001)):
        random = np.random.default_rng(101)
        field, at = make(random), random.uniform(0, 100, (1_000_000, 2))
        values = field(at) + random.normal(0, noise_sd, len(at))
        for count in (250_000, 500_000, 1_000_000):
            write_table(
                folder / "log.csv", "x,y,t,value", at[:count], np.arange(count, dtype=np.float64) // 10, values[:count]
            )
            measure(f"map, {make.__name__}, {count:,} readings", folder, "map log.csv")
    measure("map, the same with model.basis set", folder, "map log.csv --set model.basis=[16,16]")


def rasters(folder: Path) -> None:
    axis = np.arange(SIDE, dtype="float32")
    cells = np.outer(np.sin(axis / 500), np.cos(axis / 300)) + np.random.default_rng(101).normal(0, 0.01, (SIDE, SIDE))
    cells = cells.astype("float32")
    cells[1000:1500, 500:3000] = -9999
    place = {"crs": "EPSG:32632", "transform": from_origin(500_000, 5_200_000, 1, 1), "nodata": -9999}
    for name, driver, options in (
        ("big.tif", "GTiff", {"compress": "deflate"}),
        ("big.asc", "AAIGrid", {"decimal_precision": 4}),
    ):
        with rasterio.open(folder / name, "w", driver, SIDE, SIDE, 1, dtype="float32", **place, **options) as file:
            file.write(cells, 1)
    packed = {"v": {"zlib": True, "complevel": 1, "_FillValue": -9999}}
    xr.Dataset({"v": (("y", "x"), cells)}, {"x": axis, "y": axis}).to_netcdf(folder / "big.nc", encoding=packed)
    for name in ("big.tif", "big.asc", "big.nc"):
        measure(f"run of one tick on {name}", folder, f"run --in-process --set ticks=1 --field {name}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        logs(Path(scratch))
        rasters(Path(scratch))
