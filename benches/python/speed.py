"""The Python package's speed: `python benches/python/speed.py [calls] [sizes] [kriging] [award] [model]`.

It needs the package and a release build. Times are CPU seconds over all threads, and the least of several tries.
"""

import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import NDArray
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, WhiteKernel

import peakflock as pf

Array = NDArray[np.float64]

BINARY = Path(__file__).resolve().parents[2] / "target" / "release" / "peakflock"


def seconds(work: Callable[[], object], tries: int = 1) -> float:
    def now() -> float:
        children = resource.getrusage(resource.RUSAGE_CHILDREN)
        return time.process_time() + children.ru_utime + children.ru_stime

    def once() -> float:
        start = now()
        work()
        return now() - start

    return min(once() for _ in range(tries))


def field(places: Array) -> Array:
    return np.asarray(np.sin(places[:, 0] / 9) * np.cos(places[:, 1] / 13) + np.sin(places.sum(1) / 5) / 4)


def readings(count: int) -> tuple[Array, Array]:
    random = np.random.default_rng(count)
    places = random.uniform(0, 100, (count, 2))
    return places, field(places) + random.normal(0, 0.05, count)


def calls() -> None:
    with tempfile.TemporaryDirectory() as folder:
        logs = {count: pd.DataFrame(np.c_[readings(count)], columns=["x", "y", "value"]) for count in (5000, 200_000)}
        for count, log in logs.items():
            log.to_csv(f"{folder}/{count}.csv", index=False)
        jobs: dict[str, Callable[..., object]] = {
            **{f"map {count}.csv": partial(pf.map, log) for count, log in logs.items()},
            "run --in-process": pf.run,
            "compare --strategies seek,lawnmower --seeds 2": partial(pf.compare, ["seek", "lawnmower"], 2),
            "learn --in-process": partial(pf.learn, "a2"),
        }
        for words, job in jobs.items():
            arguments = [str(BINARY), *words.split(), "--out", "out", "--force"]
            command = partial(subprocess.run, arguments, cwd=folder, check=True, capture_output=True)
            # In turns, so that a busy spell falls on both.
            ours, theirs = np.min([(seconds(partial(job, progress=False)), seconds(command)) for _ in range(7)], 0)
            print(f"{words}: {ours:.3f} s, against the command's {theirs:.3f} s: {ours / theirs:.2f} times")


def sizes() -> None:
    """Every call on a small input, a usual one and one ten times as large."""

    def log(count: int) -> pd.DataFrame:
        return pd.DataFrame(np.c_[readings(count)], columns=["x", "y", "value"])

    def raster(cells: int) -> xr.DataArray:
        axis = np.linspace(0, 100, round(cells**0.5))
        return xr.DataArray(np.outer(np.cos(axis / 13), np.sin(axis / 9)), {"y": axis, "x": axis})

    def labelled(count: int) -> pd.DataFrame:
        times = pd.date_range("2024-06-01", periods=count, freq="s")
        return log(count).assign(time=times, sensor=np.arange(count) % 3, note="calm").astype({"sensor": str})

    def award(observation: Array, response: Array) -> float:
        return float(-((response[0] - observation.prod()) ** 2))

    def climb(situation: pf.Situation) -> Array:
        return np.asarray(situation.position + 1)

    learnt = pf.learn("a2")
    fitted = pf.Kriging().fit(*readings(5000))
    rows = [30, 20_000, 200_000]
    ticks = [1, 300, 3000]
    jobs: list[tuple[str, list[int], Callable[[int], Callable[[], object]]]] = [
        ("map: rows", rows, lambda size: partial(pf.map, log(size))),
        ("map: labelled rows", rows, lambda size: partial(pf.map, labelled(size), "value")),
        ("map: points at", rows, lambda size: partial(lambda at: pf.map(log(500), at=at).at, readings(size)[0])),
        ("map: cells", rows, lambda size: partial(pf.map, raster(size))),
        ("to_xarray: rows", rows, lambda size: pf.map(log(size)).to_xarray),
        ("run: ticks", ticks, lambda size: partial(pf.run, settings={"ticks": size})),
        ("run: ticks of a function", ticks, lambda size: partial(pf.run, settings={"ticks": size}, strategy=climb)),
        ("run: cells", [100, 250_000, 2_500_000], lambda size: partial(pf.run, raster(size), settings={"ticks": 1})),
        ("compare: seeds", [1, 3, 30], lambda size: partial(pf.compare, ["seek"], size, settings={"ticks": 30})),
        ("learn: budget", [50, 2000, 20_000], lambda size: partial(pf.learn, award, [(0, 1)] * 2, [(0, 1)], size)),
        ("Model: rows", [1, 100_000, 1_000_000], lambda size: partial(learnt, readings(size)[0] / 100)),
        ("Kriging.fit: rows", rows, lambda size: partial(pf.Kriging().fit, *readings(size))),
        ("Kriging.predict: rows", [1, *rows[1:]], lambda size: partial(fitted.predict, readings(size)[0])),
    ]
    print("| Call | Sizes | Small | Usual | Ten times |\n|---|---|---|---|---|")
    for name, counts, prepare in jobs:
        costs = " | ".join(f"{1e3 * seconds(prepare(count), 1 + (count < 100)):.2f} ms" for count in counts)
        print(f"| `{name}` | {', '.join(map(str, counts))} | {costs} |", flush=True)
    for name in ["__version__", "load", "map", "Kriging"]:
        fresh = partial(subprocess.run, [sys.executable, "-c", f"import peakflock; peakflock.{name}"], check=True)
        print(f"| importing `{name}` | | {1e3 * seconds(fresh, 2):.0f} ms | | |")


def kriging() -> None:
    places, values = readings(5000)
    probes, _ = readings(1000)
    kernel = ConstantKernel() * RBF(10.0) + WhiteKernel(0.01)
    peer = GaussianProcessRegressor(kernel, normalize_y=True)

    def measure(name: str, estimator: GaussianProcessRegressor, tries: int) -> None:
        taken = seconds(lambda: estimator.fit(places, values).predict(probes, return_std=True), tries)
        error = np.sqrt(np.mean((estimator.predict(probes) - field(probes)) ** 2))
        print(f"{name}: {taken:.3f} s to fit 5,000 and predict 1,000, with an error of {error:.4f}", flush=True)

    measure("Kriging", pf.Kriging(), 5)
    measure("scikit-learn", peer, 1)
    given = GaussianProcessRegressor(peer.kernel_, optimizer=None, normalize_y=True)
    measure("scikit-learn, given its fitted kernel", given, 1)


def award() -> None:
    """The paper's method does little but evaluate, so its whole time bounds the cost of calling Python."""
    settings = {"search.method": "ms-pso", "observation.samples": [3, 3]}
    budget = 10**6
    counts = []

    def spent(award: Callable[..., float] | str, bounds: list[tuple[int, int]]) -> None:
        model = pf.learn(award, bounds * 2 or None, bounds or None, budget, settings=settings, progress=False)
        counts.append(model.summary and model.summary["evaluations"])

    for name, work in {
        "a trivial Python award": partial(spent, lambda observation, response: response[0], [(0, 1)]),
        "a built-in award": partial(spent, "a2", []),
    }.items():
        taken = seconds(work, 3)
        print(f"{name}: {1e6 * taken / (counts[-1] or 1):.2f} µs an evaluation, with the search's own time")


def model() -> None:
    def ridges(observation: Array, response: Array) -> float:
        return float(-((response[0] - np.sin(9 * observation).prod()) ** 2))

    models = {
        "a2": pf.learn("a2"),
        "arm": pf.learn("arm"),
        "ridges, 2,000 evaluations": pf.learn(ridges, [(0, 1)] * 2, [(-1, 1)], 2000),
        "ridges in 3 dimensions, 20,000": pf.learn(ridges, [(0, 1)] * 3, [(-1, 1)], 20_000, progress=False),
    }
    for name, learnt in models.items():
        observations = np.random.default_rng(0).uniform(size=(10**6, len(learnt.observation_names)))
        taken = seconds(partial(learnt, observations), 2)
        print(f"{name}, {learnt.summary and learnt.summary['gaussians']} kernels: a million in {taken:.2f} s")


if __name__ == "__main__":
    for part in [calls, sizes, kriging, award, model]:
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            part()
