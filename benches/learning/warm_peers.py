"""What a user could do without peakflock: a library optimiser at each of some observations, then SciPy's RBF.

A tenth of the budget goes to the central observation. The others are solved from the centre outwards, each starting
from the optimum of its nearest solved neighbour, or from the interpolation of all so far if that is better.
"""

import contextlib
import math
from collections.abc import Callable
from functools import partial
from typing import Any

import cma
import nlopt
import numpy as np
from public_awards import Loss, Task
from scipy.interpolate import RBFInterpolator
from scipy.stats import qmc

Array = Any
FIRST_STEP = 0.25
WARM_STEP = 0.05


class Spent(Exception):
    """The optimiser has had its evaluations."""


class Counted:
    """A loss on the unit cube that keeps its best point and stops at a limit."""

    def __init__(self, loss: Loss, bounds: Array, limit: int) -> None:
        self.loss = loss
        self.low = bounds[:, 0]
        self.width = bounds[:, 1] - bounds[:, 0]
        self.left = limit
        self.least = math.inf
        self.best = np.full(len(bounds), 0.5)

    def __call__(self, point: Array, *_: Any) -> float:
        if self.left == 0:
            raise Spent
        self.left -= 1
        loss = self.loss((self.low + self.width * point).tolist())
        if loss < self.least:
            self.least = loss
            self.best = np.array(point)
        return loss


def by_nlopt(algorithm: int, loss: Counted, start: Array, step: float, seed: int) -> None:
    optimiser = nlopt.opt(algorithm, len(start))
    optimiser.set_min_objective(loss)
    optimiser.set_lower_bounds(0)
    optimiser.set_upper_bounds(1)
    optimiser.set_initial_step(step)
    optimiser.set_xtol_abs(1e-10)
    if loss.left == 0:
        raise Spent
    optimiser.set_maxeval(loss.left)
    with contextlib.suppress(nlopt.RoundoffLimited):
        optimiser.optimize(start)


def by_cma(loss: Counted, start: Array, step: float, seed: int) -> None:
    strategy = cma.CMAEvolutionStrategy(start, step, {"seed": seed, "verbose": -9})
    while strategy.sigma > 1e-10:
        points = strategy.ask()
        inside = np.clip(points, 0, 1)
        losses = np.array([loss(point) for point in inside])
        strategy.tell(points, (losses + np.ptp(losses) * ((inside - points) ** 2).sum(1) / step**2).tolist())


PEERS: dict[str, Callable[[Counted, Array, float, int], None]] = {
    "BOBYQA": partial(by_nlopt, nlopt.LN_BOBYQA),
    "Nelder-Mead": partial(by_nlopt, nlopt.LN_NELDERMEAD),
    "CMA-ES": by_cma,
}


def places(axes: int, budget: int, seed: int) -> Array:
    """A grid for two observations and Sobol points for more, nearest the centre first."""
    side = 7 if budget < 5000 else 10
    if axes == 2:
        points = np.stack(np.meshgrid(*[np.linspace(0, 1, side)] * 2), -1).reshape(-1, 2)
    else:
        points = qmc.Sobol(axes, seed=seed).random(128)[: side * side]
    return points[np.argsort(np.linalg.norm(points - 0.5, axis=1), kind="stable")]


def learn(task: Task, peer: str, budget: int, seed: int) -> Callable[[Array], Array]:
    """The function from observations to responses that the peer delivers."""
    low, high = np.array(task.observation, float).T
    bounds = np.array(task.response, float)
    points = places(len(low), budget, seed)
    random = np.random.default_rng(seed)
    bests: list[Array] = []
    for solved, point in enumerate(points):
        limit = (budget - budget // 10) // (len(points) - 1) if solved else budget // 10
        loss = Counted(task.loss_at(low + point * (high - low)), bounds, limit)
        with contextlib.suppress(Spent):
            if solved:
                loss(bests[np.linalg.norm(points[:solved] - point, axis=1).argmin()])
                if solved > 2 * len(low) + 4:
                    loss(RBFInterpolator(points[:solved], bests)(point[None])[0].clip(0, 1))
                PEERS[peer](loss, loss.best, WARM_STEP, seed + solved)
            else:
                # The central task restarts until its share is spent.
                start = loss.best
                while True:
                    PEERS[peer](loss, start, FIRST_STEP, seed)
                    start = random.random(len(bounds))
        bests.append(loss.best)
    function = RBFInterpolator(points, bests)
    return lambda asked: bounds[:, 0] + np.ptp(bounds, axis=1) * function((asked - low) / (high - low)).clip(0, 1)
