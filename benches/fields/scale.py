"""Time and memory on large inputs: logs of up to a million readings, and a raster of 4,000 x 4,000 cells."""

import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import rasterio
import xarray as xr
from common import BINARY, hills, rough, write_table
from rasterio.transform import from_origin

SIDE = 4000


def measure(label: str, folder: Path, arguments: str) -> None:
    # GNU time, since a child that this large process forks would start with its memory on the books.
    start = time.perf_counter()
    command = ["/usr/bin/time", "-f", "%U %S %M", str(BINARY), *arguments.split()]
    done = subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True)
    user, system, kilobytes = map(float, done.stderr.split()[-3:])
    print(f"{label:36}{time.perf_counter() - start:6.2f} s, {user + system:5.2f} s of CPU, {kilobytes / 1000:4.0f} MB")


def logs(folder: Path) -> None:
    for make, noise_sd in ((hills, 0.05), (rough, 0.001)):
        random = np.random.default_rng(101)
        field, at = make(random), random.uniform(0, 100, (1_000_000, 2))
        values = field(at) + random.normal(0, noise_sd, len(at))
        for count in (250_000, 500_000, 1_000_000):
            write_table(folder / "log.csv", "x,y,t,value", at[:count], np.arange(count) / 10, values[:count])
            measure(f"map, {make.__name__}, {count:,} readings", folder, "map log.csv")


def rasters(folder: Path) -> None:
    axis = np.arange(SIDE, dtype="float32")
    cells = np.outer(np.sin(axis / 500), np.cos(axis / 300)) + np.random.default_rng(101).normal(0, 0.01, (SIDE, SIDE))
    cells = cells.astype("float32")
    cells[1000:1500, 500:3000] = -9999
    place = {"crs": "EPSG:32632", "transform": from_origin(500_000, 5_200_000, 1, 1), "nodata": -9999}
    for name, driver, options in (("big.tif", "GTiff", {"compress": "deflate"}), ("big.asc", "AAIGrid", {"decimal_precision": 4})):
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
