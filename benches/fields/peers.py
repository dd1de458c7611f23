"""`peakflock map` against scikit-learn and PyKrige: 5,000 readings in, a mean and a variance at 2,500 places out.

Times are CPU times. The peers are spared start-up and file reading, which are counted for peakflock. scikit-learn
tunes its kernel on 700 of the readings and then conditions on all, since tuning on all takes it minutes.
Usage: peers.py [SEED]
"""

import io
import sys
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
from common import Array, hills, peakflock, plume, rough, write_table
from pykrige.ok import OrdinaryKriging
from sklearn.gaussian_process import GaussianProcessRegressor, kernels
from threadpoolctl import threadpool_limits

READINGS, PLACES, TUNED_ON, NOISE_SD = 5000, 2500, 700, 0.05


def scikit_learn(at: Array, values: Array, places: Array, smoothness: float) -> tuple[Array, Array]:
    kernel = kernels.ConstantKernel() * kernels.Matern(10, nu=smoothness) + kernels.WhiteKernel(0.05)
    tuned = GaussianProcessRegressor(kernel, normalize_y=True).fit(at[:TUNED_ON], values[:TUNED_ON])
    process = GaussianProcessRegressor(tuned.kernel_, optimizer=None, normalize_y=True).fit(at, values)
    mean, sd = process.predict(places, return_std=True)
    return mean, sd**2


def pykrige(at: Array, values: Array, places: Array, smoothness: float) -> tuple[Array, Array]:
    kriging = OrdinaryKriging(*at.T, values, "gaussian" if np.isinf(smoothness) else "spherical", nlags=40)
    mean, variance = kriging.execute("points", *places.T)
    return mean, variance


def main(seed: int, folder: Path) -> None:
    warnings.simplefilter("ignore")
    for make, smoothness in ((hills, np.inf), (rough, 1.5), (plume, 1.5)):
        random = np.random.default_rng(seed)
        field, at, places = make(random), random.uniform(0, 100, (READINGS, 2)), random.uniform(0, 100, (PLACES, 2))
        values, truth = field(at) + random.normal(0, NOISE_SD, READINGS), field(places)
        write_table(folder / "log.csv", "x,y,value", at, values)
        write_table(folder / "places.csv", "x,y", places)
        printed, seconds, _ = peakflock(folder, "map log.csv --at places.csv")
        whole = peakflock(folder, "map log.csv").cpu_seconds
        _, _, mean, variance = np.loadtxt(io.StringIO(printed), delimiter=",", skiprows=1).T
        error, covered = np.sqrt(np.mean((mean - truth) ** 2)), np.mean((mean - truth) ** 2 <= 3.84 * variance)
        times = f"{seconds:.3f} s ({whole:.3f} s with files)"
        print(f"{make.__name__}: peakflock {times}, error {error:.4f}, covers {covered:.1%}")
        for peer in (scikit_learn, pykrige):
            start = time.process_time()
            theirs = np.sqrt(np.mean((peer(at, values, places, smoothness)[0] - truth) ** 2))
            took = time.process_time() - start
            print(
                f"  {peer.__name__:13}{took:5.1f} s: {took / seconds:.0f}x faster, at {error / theirs:.2f}x its error"
            )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, threadpool_limits(1):
        main(int(sys.argv[1]) if sys.argv[1:] else 201, Path(scratch))
