"""Checks the release binary on real maps and logs, and opens what it writes with rasterio, xarray and pandas.

Usage: real_files.py FOLDER, where FOLDER holds the files and `expected.json`, their maxima as other readers give them.
"""

import itertools
import json
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import rasterio
import rasterio.warp
import xarray as xr
from numpy.testing import assert_allclose
from pykrige.ok import OrdinaryKriging
from sklearn.gaussian_process import GaussianProcessRegressor, kernels

BINARY = Path("target/release/peakflock").resolve()
IN_DEGREES = {"bcsd_obs_1999.nc", "ostia_monthly.nc", "sub.nc", "methane-survey.dat"}


def peakflock(*arguments: object) -> Any:
    command = [str(part) for part in (BINARY, *arguments, "--json")]
    done = subprocess.run(command, check=False, capture_output=True, text=True)
    assert done.returncode == 0, f"{command}: {done.stderr}"
    return json.loads(done.stdout)


def check_results(out: Path, summary: Any, epsg: int | None) -> None:
    """The rasters, the table and the GeoJSON must agree with each other and with the summary."""
    table = pd.read_csv(out / "map.csv")
    cells = xr.Dataset.from_dataframe(table.set_index(["y", "x"]))
    for name in ("mean", "sd"):
        with rasterio.open(out / f"{name}.tif") as raster:
            assert (raster.crs.to_epsg() if raster.crs else None) == epsg
            assert raster.read(1, masked=True).count() == cells[name].count() > 100
            rows = table.iloc[::97]
            eastings = (rows.x - raster.bounds.left) % 360 + raster.bounds.left if epsg == 4326 else rows.x
            sampled = [value[0] for value in raster.sample(zip(eastings, rows.y))]
            assert_allclose(sampled, rows[name], rtol=1e-12)
    peaks = {
        feature["properties"]["name"]: feature for feature in json.loads((out / "peak.geojson").read_text())["features"]
    }
    x, y = summary["estimate"]["x"], summary["estimate"]["y"]
    if epsg:
        (x,), (y,) = rasterio.warp.transform(f"EPSG:{epsg}", "EPSG:4326", [x], [y])
        x = (x + 180) % 360 - 180
    assert_allclose(peaks["estimate"]["geometry"]["coordinates"], [x, y], atol=1e-6, rtol=0)


def check_file(path: Path, expected: Any, out: Path) -> None:
    choice = ["--variable", expected["variable"]] if "variable" in expected else []
    highest = peakflock("inspect", path, *choice)["max"]
    keys = ("x", "y", "value")
    assert_allclose([highest[key] for key in keys], [expected[key] for key in keys], rtol=1e-7, atol=1e-5)

    epsg = 4326 if path.name in IN_DEGREES else 32632 if path.suffix == ".tif" else None
    level = ["--level", "825"] if path.name == "sub.nc" else []
    run = peakflock("run", "--in-process", "--set", "ticks=30", "--field", path, *choice, *level, "--out", out / "run")
    check_results(out / "run", run, epsg)
    assert len(json.loads((out / "run/tracks.geojson").read_text())["features"]) == 9
    if path.suffix == ".nc":
        # The truth at the last tick is the highest cell of the last layer, as xarray finds it.
        layers = xr.open_dataset(path)[expected["variable"]].sel({"level": 825} if level else {})
        last = layers.isel(time=-1).where(layers.notnull().all("time"))
        at_truth = last.sel(longitude=run["truth"]["x"], latitude=run["truth"]["y"], method="nearest")
        assert_allclose([run["truth"]["value"], at_truth], float(last.max()), rtol=1e-6)
    else:
        assert_allclose(run["truth"]["value"], expected["value"], rtol=1e-6)
    if path.suffix in (".txt", ".dat"):
        found = peakflock("map", path, *choice, "--out", out / "map")
        check_results(out / "map", found, epsg)
        miss = np.hypot(found["estimate"]["x"] - expected["x"], found["estimate"]["y"] - expected["y"])
        assert miss < (2e-4 if epsg else 250), found


def check_meuse(path: Path, out: Path) -> None:
    """Ten-fold cross-validation on log zinc, three times over, in which every mapper refits its model in every fold."""
    soil = pd.read_csv(path).assign(value=lambda table: np.log(table.zinc))[["x", "y", "value"]]
    shuffles = [np.random.default_rng(seed).permutation(len(soil)) % 10 for seed in range(3)]
    errors: dict[str, list[float]] = {}
    for folds, fold in itertools.product(shuffles, range(10)):
        train, test = soil[folds != fold], soil[folds == fold]
        train.to_csv(out / "train.csv", index=False)
        test.to_csv(out / "test.csv", index=False)
        answers = peakflock("map", out / "train.csv", "--at", out / "test.csv", "--out", out / "fold", "--force")["at"]
        means = {"peakflock": [answer["mean"] for answer in answers]}
        for model in ("spherical", "exponential"):
            kriging = OrdinaryKriging(train.x, train.y, train.value, model)
            means[f"PyKrige, {model}"] = kriging.execute("points", test.x * 1.0, test.y * 1.0)[0]
        for smoothness in (1.5, np.inf):
            kernel = kernels.ConstantKernel() * kernels.Matern(300, nu=smoothness) + kernels.WhiteKernel(0.1)
            process = GaussianProcessRegressor(kernel, normalize_y=True).fit(train[["x", "y"]], train.value)
            means[f"scikit-learn, Matern {smoothness}"] = process.predict(test[["x", "y"]])
        for name, mean in means.items():
            errors.setdefault(name, []).extend(np.asarray(mean) - test.value.to_numpy())
    rmse = {name: float(np.sqrt(np.mean(np.square(values)))) for name, values in errors.items()}
    print("cross-validated error on log zinc:", {name: round(value, 4) for name, value in rmse.items()})
    assert rmse["peakflock"] == min(rmse.values())


def main(data: Path, scratch: Path) -> None:
    warnings.simplefilter("ignore")
    files = json.loads((data / "expected.json").read_text())
    assert files
    for expected in files:
        check_file(data / expected["file"], expected, scratch / expected["file"])
        print("ok:", expected["file"])
    check_meuse(data / "meuse.txt", scratch)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1]), Path(folder))
