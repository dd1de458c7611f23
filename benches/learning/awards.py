"""The compared awards as NumPy losses, for the peers. Each takes one observation and rows of responses."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize

Array = NDArray[np.float64]
Loss = Callable[[Array, Array], Array]


@dataclass
class Case:
    loss: Loss
    responses: int
    threshold: float
    cap: int
    """The most evaluations that a peer gets for each task."""
    samples: tuple[int, ...] = (10, 10)
    error: Loss | None = None
    noise_sd: float = 0.0
    decimals: int | None = None
    margin: float = 0.0

    def observations(self) -> Array:
        """The grid, walked back and forth so that each task is next to the one before."""
        axes = [np.linspace(self.margin, 1 - self.margin, count) for count in self.samples]
        grid = np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1)
        if len(axes) == 2:
            grid[1::2] = grid[1::2, ::-1]
        return grid.reshape(-1, len(axes))


def desired(o: Array) -> float:
    wave = np.sin(2 * np.pi * o[0]) + 1
    return float(wave / 2 if len(o) == 1 else wave * (np.cos(2 * np.pi * o[1]) + 1) / 4)


def paper(o: Array, x: Array) -> Array:
    height, spread = (0.5, 8 * np.pi**2) if len(o) == 1 else (0.75, 2 * np.pi**2)
    d = 4 * np.pi * (desired(o) - x[:, 0])
    return np.asarray(-height * np.cos(d) * np.exp(-d * d / spread))


def response_error(o: Array, x: Array) -> Array:
    return (x[:, 0] - desired(o)) ** 2


def shift(o: Array, size: int) -> Array:
    k = np.arange(1, size + 1)
    return np.asarray(np.sin(np.pi * (o[0] * np.cos(k) + o[1] * np.sin(k)) + 3 * k))


def centred(o: Array, x: Array) -> Array:
    return 10.24 * (x - 0.5 - 0.2 * shift(o, x.shape[1]))


def rotated(o: Array, x: Array) -> Array:
    k = np.arange(x.shape[1]) + 0.5
    return np.asarray(centred(o, x) @ (np.sqrt(2 / len(k)) * np.cos(np.pi / len(k) * np.outer(k, k))))


def weighted(terms: Array, condition: float) -> Array:
    return np.asarray(terms @ condition ** np.linspace(0, 1, terms.shape[1]))


def ripples(z: Array) -> Array:
    return weighted(z * z + 10 - 10 * np.cos(2 * np.pi * z), 1)


def bowl(o: Array, x: Array) -> Array:
    return weighted(rotated(o, x) ** 2, 10)


def arm(o: Array, x: Array) -> Array:
    headings = np.cumsum((x - 0.5) * 2 * np.pi * o[0] / 10, axis=1)
    return np.asarray(np.abs(o[1] / 10 * np.exp(1j * headings).sum(axis=1) - (0.5 + 0.5j)))


@cache
def shortest_reach(limit: float, length: float) -> float:
    def square(x: Array) -> float:
        return float(arm(np.array([limit, length]), x[None])[0] ** 2)

    starts = [np.full(10, 0.6), np.linspace(0, 1, 10), np.linspace(1, 0, 10)]
    return float(min(minimize(square, start, bounds=[(0, 1)] * 10, tol=1e-14).fun for start in starts) ** 0.5)


def arm_regret(o: Array, x: Array) -> Array:
    return arm(o, x) - shortest_reach(*o)


def jump(o: Array, x: Array) -> Array:
    side, s = o[0] - 0.5 + 0.2 * np.sin(2 * np.pi * o[1]), shift(o, 4)
    low = 10 * ((x - 0.25 - 0.1 * s) ** 2).sum(axis=1) + max(side, 0)
    high = 10 * ((x - 0.75 + 0.1 * s) ** 2).sum(axis=1) + max(-side, 0)
    return np.asarray(np.minimum(low, high))


def fenced(o: Array, x: Array) -> Array:
    """The peers cannot be told that a response failed, so they get a large loss instead."""
    z = centred(o, x)
    return np.where(z[:, 0] + z[:, 1] < 0, 1e6, weighted(z * z, 10) + 3 * (z[:, 0] + z[:, 1]))


def rosenbrock(o: Array, x: Array) -> Array:
    y = 0.4 * rotated(o, x) + 1
    return weighted(100 * (y[:, 1:] - y[:, :-1] ** 2) ** 2 + (y[:, :-1] - 1) ** 2, 1)


CASES = {
    "a1": Case(paper, 1, 1e-6, 400, (20,), response_error),
    "a2": Case(paper, 1, 1e-6, 400, (17, 17), response_error),
    "a1-noisy": Case(paper, 1, 1e-4, 1500, (20,), response_error, noise_sd=0.1),
    "a2-noisy": Case(paper, 1, 1e-4, 1500, (17, 17), response_error, noise_sd=0.1),
    "arm": Case(arm, 10, 1e-3, 2000, error=arm_regret, margin=0.05),
    "jump": Case(jump, 4, 1e-3, 2000),
    "ellipsoid": Case(lambda o, x: weighted(rotated(o, x) ** 2, 1e6), 10, 1e-3, 8000),
    "rastrigin": Case(lambda o, x: ripples(centred(o, x)), 10, 1, 5000),
    "kinks": Case(lambda o, x: weighted(np.abs(rotated(o, x)), 10), 6, 1e-2, 3000),
    "rounded": Case(bowl, 6, 1e-2, 1500, decimals=2),
    "rotated-rastrigin": Case(lambda o, x: ripples(rotated(o, x)), 5, 1, 3000),
    "noisy-bowl": Case(bowl, 6, 0.3, 1500, noise_sd=1),
    "noisy-valley": Case(rosenbrock, 5, 0.6, 2000, noise_sd=0.3),
    "stairs": Case(lambda o, x: weighted(np.abs((4 * rotated(o, x)).round()), 4), 4, 0.05, 1500),
    "fenced": Case(fenced, 3, 2e-2, 1500),
}
