#!/usr/bin/env python3
"""One agent tick in peakflock, beside NumPy: with filterpy and dense maps, and with the lattice shortcut.

Run from the repository root. Needs numpy, scipy and filterpy. Everything runs on one core.
"""

import os
import resource
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np
from filterpy.kalman import KalmanFilter
from numpy.typing import NDArray
from scipy.linalg import blas, cholesky, solve_triangular
from scipy.spatial.distance import cdist

Array = NDArray[np.float64]
Tick = Callable[[Array, Array], tuple[Array, Array]]

SIZES = [(10, 51), (20, 101), (40, 201)]
SITES, DECAY, PROCESS, RESIDUAL, RESIDUAL_WIDTH, NOISE = 9, 0.99, 0.02, 0.01, 4.0, 0.01


def bells(points: Array, centres: Array, width: float) -> Array:
    """One Gaussian for each point and centre of an axis, with tails cut before they turn subnormal."""
    exponent = np.subtract.outer(points, centres) ** 2 / width**2
    return np.where(exponent < 40, np.exp(-np.minimum(exponent, 40)), 0.0)


def features(points: Array, centres: Array, width: float) -> Array:
    across, up = (bells(points[:, axis], centres, width) for axis in (0, 1))
    return np.asarray((up[:, :, None] * across[:, None, :]).reshape(len(points), -1))


def residual(a: Array, b: Array) -> Array:
    exponent = cdist(a, b, "sqeuclidean") / RESIDUAL_WIDTH**2
    return np.where(exponent < 40, RESIDUAL * np.exp(-np.minimum(exponent, 40)), 0.0)


def dense_tick(centres: Array, axis: Array, width: float) -> Tick:
    """Eq. 16-19 as printed."""
    cells = np.array([(x, y) for y in axis for x in axis])
    at_cells = features(cells, centres, width)
    kalman = KalmanFilter(dim_x=len(centres) ** 2, dim_z=SITES)
    kalman.F, kalman.Q = DECAY * kalman.F, PROCESS * kalman.Q

    def tick(sites: Array, values: Array) -> tuple[Array, Array]:
        at_sites, sigma = features(sites, centres, width), residual(sites, sites) + NOISE * np.eye(SITES)
        kalman.predict()
        kalman.update(values[:, None], R=sigma, H=at_sites)
        psi = residual(cells, sites)
        kriged = psi @ np.linalg.inv(sigma)
        unexplained = at_cells - kriged @ at_sites
        mean = unexplained @ kalman.x.ravel() + kriged @ values
        trend = np.einsum("ij,ij->i", unexplained @ kalman.P, unexplained)
        return mean, RESIDUAL - np.einsum("ij,ij->i", kriged, psi) + trend

    return tick


def lattice_tick(centres: Array, axis: Array, width: float) -> Tick:
    """The same posterior by peakflock's own shortcuts, as far as NumPy and BLAS can express them."""
    side, size = len(centres), len(centres) ** 2
    along = bells(axis, centres, width)
    squares = (along[:, :, None] * along[:, None, :]).reshape(len(axis), size)
    halves = bells(axis, np.linspace(centres[0], centres[-1], 2 * side - 1), width / np.sqrt(2))
    fold = np.zeros((2 * side - 1, size))
    sums = np.add.outer(np.arange(side), np.arange(side)).ravel()
    fold[sums, np.arange(size)] = bells(centres, centres, width * np.sqrt(2)).ravel()
    assert np.allclose(halves @ fold, squares, atol=1e-14)
    theta, covariance = np.zeros(size), np.eye(size)

    def tick(sites: Array, values: Array) -> tuple[Array, Array]:
        at_sites = features(sites, centres, width)
        theta[:] *= DECAY
        spread = DECAY**2 * (at_sites @ covariance) + PROCESS * at_sites
        total = spread @ at_sites.T + residual(sites, sites) + NOISE * np.eye(SITES)
        whiten = solve_triangular(cholesky(total, lower=True), np.eye(SITES), lower=True)
        factors, errors = whiten @ spread, whiten @ (values - at_sites @ theta)
        theta[:] += errors @ factors
        blas.dgemm(-1.0, factors.T, factors.T, DECAY**2, covariance.T, trans_b=True, overwrite_c=True)
        covariance.ravel()[:: size + 1] += PROCESS

        paired = covariance.reshape((side,) * 4).transpose(0, 2, 1, 3).reshape(size, size)
        trend = halves @ (fold @ paired @ fold.T) @ halves.T
        across, up = (bells(sites[:, k], axis, RESIDUAL_WIDTH) for k in (0, 1))
        mean = along @ theta.reshape(side, side) @ along.T + RESIDUAL * (up.T * (errors @ whiten)) @ across
        # Each term in psi is a sum of outer products, so each is one matrix product.
        gains = (whiten.T @ factors).reshape(SITES, side, side)
        left = (up[:, :, None] * (along @ gains)).transpose(1, 0, 2).reshape(len(axis), -1)
        cross = left @ (across[:, None, :] * along.T).reshape(-1, len(axis))
        pairs = [(profile[:, None] * profile).reshape(SITES**2, -1) for profile in (up, across)]
        shared = (pairs[0].T * (whiten.T @ whiten).ravel()) @ pairs[1]
        return mean.ravel(), (RESIDUAL + trend - 2 * RESIDUAL * cross - RESIDUAL**2 * shared).ravel()

    return tick


def median_ms(tick: Tick, ticks: int) -> tuple[float, Array]:
    """The median time, and the maps after the third tick."""
    random, times, maps = np.random.default_rng(1), [], []
    for _ in range(ticks):
        sites, values = random.uniform(0, 100, (SITES, 2)), random.normal(size=SITES)
        start = time.perf_counter()
        mean, variance = tick(sites, values)
        mean.argmax(), variance.argmax()
        times.append(time.perf_counter() - start)
        maps.append(np.concatenate([mean, variance]))
    return 1e3 * statistics.median(times), maps[2]


def whole_run_ms(basis: int, grid: int, ticks: int = 600) -> float:
    """CPU time for each agent tick of `run --in-process`, with scoring and output."""
    model = {
        "basis": [basis, basis], "grid": [grid, grid], "margin": 0, "basis_width": 125 / (basis - 1), "mean": 0,
        "prior_variance": 1, "decay": DECAY, "process_variance": PROCESS, "residual_variance": RESIDUAL,
        "residual_width": RESIDUAL_WIDTH,
    }  # fmt: skip
    settings = [f"model.{key}={value}" for key, value in model.items()]
    settings += [f"ticks={ticks}", "swarm.strategy=variance"]
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    with tempfile.TemporaryDirectory() as folder:
        command = ["target/release/peakflock", "run", "--in-process", "--out", folder]
        subprocess.run(command + [f"--set={setting}" for setting in settings], check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return 1e3 * (after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime) / (SITES * ticks)


def main() -> None:
    subprocess.run(["cargo", "build", "--release", "--quiet", "--bins", "--example", "tick"], check=True)
    print("| Basis, grid | peakflock | filterpy, dense | Ratio | NumPy, lattice | Ratio |\n" + "|---" * 6 + "|")
    # Once it has freed a large block, malloc keeps NumPy's temporaries and stops paying for page faults.
    np.ones(2_000_000)
    dense_times = {}
    for basis, grid in SIZES:
        shape = np.linspace(0, 100, basis), np.linspace(0, 100, grid), 125 / (basis - 1)
        dense, dense_maps = median_ms(dense_tick(*shape), max(3, 4000 // basis**2))
        lattice, lattice_maps = median_ms(lattice_tick(*shape), 40_000 // basis**2)
        assert np.allclose(dense_maps, lattice_maps, atol=1e-9), "the two baselines disagree"
        ours = float(subprocess.check_output(["target/release/examples/tick", str(basis), str(grid)]))
        dense_times[basis] = dense
        print(
            f"| {basis}², {grid}² | {ours:.3f} ms | {dense:.1f} ms | {dense / ours:.0f} "
            f"| {lattice:.2f} ms | {lattice / ours:.1f} |"
        )
    basis, grid = SIZES[1]
    whole = whole_run_ms(basis, grid)
    print(f"\nA whole run at {basis}², {grid}²: {whole:.3f} ms an agent tick, ratio {dense_times[basis] / whole:.0f}")


if __name__ == "__main__":
    main()
