"""`peakflock map` beside gstat and GPBoost: readings in, and a mean and a variance at other places out.

Times are CPU times on one thread. The peers are spared start-up and file reading, which are counted for peakflock.
Needs `pip install gpboost`, and an Rscript with gstat (conda-forge's r-gstat) on the path or in $RSCRIPT.
GPBoost takes minutes on the largest survey, so it maps that one only with --all.
Usage: peers.py [--all] [SEED]
"""

import io
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", RAYON_NUM_THREADS="1")

import gpboost
import numpy as np
from common import Array, hills, peakflock, plume, terrain, write_table

# gstat leaves these to the user. More neighbours cost time and take little off the error. The variogram is fitted out
# to each of these shares of the side, and only the run with the least error counts.
NEIGHBOURS = 30
CUTOFFS = (0.1, 0.05, 0.02)
QUICK_READINGS = 10_000


class Survey(NamedTuple):
    name: str
    at: Array
    values: Array
    places: Array
    truth: Array


def surveys(seed: int) -> Iterator[Survey]:
    random = np.random.default_rng(seed)
    lane, along = np.divmod(np.linspace(0, 20, 5000, endpoint=False), 1)
    lanes = np.column_stack([100 * np.where(lane % 2, 1 - along, along), 2.5 + 5 * lane + 0.3 * np.sin(9 * along)])
    for name, make, at, count, noise_sd in (
        ("Terrain, 100,000 scattered", terrain, random.uniform(0, 100, (100_000, 2)), 10_000, 0.002),
        ("Terrain, 5,000 along lanes", terrain, lanes, 10_000, 0.01),
        ("Smooth hills, 5,000 noisy", hills, random.uniform(0, 100, (5000, 2)), 10_000, 0.05),
        ("Plume, 5,000 noisy", plume, random.uniform(0, 100, (5000, 2)), 10_000, 0.05),
    ):
        field, places = make(random), random.uniform(0, 100, (count, 2))
        yield Survey(name, at, field(at) + random.normal(0, noise_sd, len(at)), places, field(places))


def with_gstat(folder: Path, cutoff: float) -> tuple[Array, float]:
    command = [
        os.environ.get("RSCRIPT", "Rscript"),
        str(Path(__file__).with_name("gstat.R").resolve()),
        str(NEIGHBOURS),
        str(cutoff),
    ]
    done = subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True)
    return np.genfromtxt(folder / "gstat.csv", delimiter=",", skip_header=1)[:, 0], float(done.stdout.split()[-1])


def with_gpboost(survey: Survey) -> tuple[Array, float]:
    """Vecchia's approximation, with GPBoost's own smoothness and number of neighbours."""
    began = time.process_time()
    model = gpboost.GPModel(gp_coords=survey.at, cov_function="matern", gp_approx="vecchia")
    model.fit(y=survey.values, X=np.ones(len(survey.at)))
    found = model.predict(
        gp_coords_pred=survey.places, X_pred=np.ones(len(survey.places)), predict_var=True, predict_response=False
    )
    return found["mu"], time.process_time() - began


def compare(survey: Survey, folder: Path, is_patient: bool) -> None:
    write_table(folder / "log.csv", "x,y,value", survey.at, survey.values)
    write_table(folder / "places.csv", "x,y", survey.places)
    printed, seconds, _ = peakflock(folder, "map log.csv --at places.csv")
    ours = np.genfromtxt(io.StringIO(printed), delimiter=",", names=True)
    error = np.sqrt(np.mean((ours["mean"] - survey.truth) ** 2))
    covered = np.mean((ours["low"] <= survey.truth) & (survey.truth <= ours["high"]))
    print(f"{survey.name}: peakflock {seconds:.2f} s, error {error:.4f}, covers {covered:.1%}")
    runs = (with_gstat(folder, cutoff) for cutoff in CUTOFFS)
    peers = {"gstat": min(runs, key=lambda run: np.nan_to_num(np.mean((run[0] - survey.truth) ** 2), nan=np.inf))}
    if is_patient or len(survey.at) <= QUICK_READINGS:
        peers["GPBoost"] = with_gpboost(survey)
    for name, (mean, took) in peers.items():
        theirs = np.sqrt(np.mean((mean - survey.truth) ** 2))
        print(f"  {name:8}{took:6.1f} s: {took / seconds:.0f}x as fast, at {error / theirs:.2f}x its error", flush=True)


if __name__ == "__main__":
    seeds = [int(word) for word in sys.argv[1:] if word != "--all"]
    with tempfile.TemporaryDirectory() as scratch:
        for one in surveys(seeds[0] if seeds else 201):
            compare(one, Path(scratch), "--all" in sys.argv)
