"""Evaluations per task until each peer has solved each award.

python benches/learning/peers.py [--seeds N] [--tasks N] [AWARD...]

A peer solves the tasks one after another. Its count is the mean over tasks at the smallest equal limit for
which the mean error meets the threshold, so it is credited with stopping at just the right moment. A warm
peer starts from the answer to the task before, found with the whole cap; its first start is near an optimum
that was found for it free of charge. Each peer's best setting is shown.
"""

import argparse
import contextlib
import logging
import os
import tempfile
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import cma
import numpy as np
import pygmo
from awards import CASES, Array, Case
from scipy.optimize import differential_evolution, minimize

# pyswarms writes a log into the working directory as it is imported and used.
os.chdir(tempfile.mkdtemp())
import pyswarms  # noqa: E402


class Spent(Exception):
    """The task has had its cap, or is solved a hundred times over."""


class Task:
    """One observation's loss, which records the error of the peer's answer after every evaluation."""

    def __init__(self, case: Case, observation: Array, random: np.random.Generator) -> None:
        self.case, self.observation, self.random = case, observation, random
        self.size, self.seed = case.responses, int(random.integers(1, 2**31))
        self.answer, self.lowest, self.errors = random.random(self.size), np.inf, [np.inf]
        self.error = np.inf

    def __call__(self, responses: Array) -> Array:
        x = np.clip(np.atleast_2d(responses), 0, 1)
        losses = self.case.loss(self.observation, x) + self.case.noise_sd * self.random.normal(size=len(x))
        if self.case.decimals is not None:
            losses = losses.round(self.case.decimals)
        for response, loss in zip(x, losses, strict=True):
            if loss < self.lowest:
                self.lowest = loss
                self.recommend(response)
            self.errors.append(self.error)
        if len(self.errors) > self.case.cap or (self.error < self.case.threshold / 100 and not self.case.noise_sd):
            raise Spent
        return np.asarray(losses)

    def recommend(self, response: Array) -> None:
        self.answer = response.copy()
        self.error = float((self.case.error or self.case.loss)(self.observation, response[None])[0])


def pygmo_pso(population: int, task: Task, _: dict[str, Any]) -> None:
    class Problem:
        def fitness(self, x: Array) -> Array:
            return task(x)

        def get_bounds(self) -> tuple[list[int], list[int]]:
            return [0] * task.size, [1] * task.size

    swarm = pygmo.population(Problem(), population, seed=task.seed)
    pygmo.algorithm(pygmo.pso(gen=task.case.cap, seed=task.seed)).evolve(swarm)


def pyswarms_pso(population: int, task: Task, _: dict[str, Any]) -> None:
    np.random.seed(task.seed)
    bounds, options = (np.zeros(task.size), np.ones(task.size)), {"c1": 1.49, "c2": 1.49, "w": 0.6}
    swarm = pyswarms.single.GlobalBestPSO(population, task.size, options, bounds, bh_strategy="nearest")
    swarm.optimize(task, task.case.cap, verbose=False)


def scipy_de(population: int, task: Task, _: dict[str, Any]) -> None:
    start = task.random.random((population, task.size))
    bounds = [(0, 1)] * task.size
    differential_evolution(lambda x: task(x)[0], bounds, init=start, tol=0, polish=False, rng=task.seed)


def warm_cma(spread: float, task: Task, memory: dict[str, Any]) -> None:
    """Keeps the last task's covariance too, and restarts with twice the population. Under noise its answer is
    the mean of its distribution."""
    start, options = memory["answer"], {"seed": task.seed, "verbose": -9}
    # pycma needs two coordinates, and its own handler for bounds cannot follow a change of basis.
    start, shape = np.resize(start, max(task.size, 2)), memory.get("shape", np.eye(max(task.size, 2)))
    while True:
        search = cma.CMAEvolutionStrategy(np.zeros(len(start)), spread, options)
        while search.countiter % 10 or not search.stop():
            steps = search.ask()
            x = (start + np.array(steps) @ shape.T)[:, : task.size]
            if task.case.noise_sd:
                task.lowest = -np.inf
                task.recommend(np.clip(start + shape @ search.mean, 0, 1)[: task.size])
            elif task.size > 1:
                learnt = shape @ np.linalg.cholesky(search.C)
                memory["shape"] = learnt / np.linalg.norm(learnt) * np.sqrt(task.size) if memory["keep"] else shape
            losses, outside = task(x), ((x - np.clip(x, 0, 1)) ** 2).sum(axis=1)
            weight = (np.median(losses) - losses.min() + 1e-12) / (x.var(axis=0).mean() + 1e-30)
            search.tell(steps, list(losses + weight * outside))
        options = {**options, "popsize": 2 * search.popsize, "seed": options["seed"] + 1}
        start, shape, spread = task.random.random(len(start)), np.eye(len(start)), 0.25


def warm_cma_with(spread: float, keep_covariance: bool, task: Task, memory: dict[str, Any]) -> None:
    memory["keep"] = keep_covariance
    warm_cma(spread, task, memory)


def warm_slsqp(unit: float, task: Task, memory: dict[str, Any]) -> None:
    bounds = [(0, 1 / unit)] * task.size
    minimize(lambda x: task(unit * x)[0], memory["answer"] / unit, method="SLSQP", bounds=bounds, tol=1e-9)


Peer = Callable[[Task, dict[str, Any]], None]
PEERS: dict[str, list[Peer]] = {
    "pygmo PSO": [partial(pygmo_pso, 10), partial(pygmo_pso, 20)],
    "pyswarms": [partial(pyswarms_pso, 10), partial(pyswarms_pso, 25)],
    "SciPy DE": [partial(scipy_de, 15)],
    "Warm CMA-ES": [partial(warm_cma_with, 0.05, False), partial(warm_cma_with, 0.1, True)],
    "Warm SLSQP": [partial(warm_slsqp, unit) for unit in (0.03, 0.1, 1, 3)],
}


def count(case: Case, peer: Peer, seed: int, tasks: int) -> float:
    """Infinite if the cap is not enough."""
    random, memory = np.random.default_rng(seed), dict[str, Any]()
    observations = case.observations()
    first = random.integers(max(len(observations) - tasks, 0) + 1)
    observations = observations[first : first + tasks]
    total, used, floor = np.zeros(case.cap + 1), [], 0.0
    gift = Task(case, observations[0], random)
    with contextlib.suppress(Spent):
        scipy_de(15, gift, memory)
    memory["answer"] = np.clip(gift.answer + 0.02 * random.normal(size=gift.size), 0, 1)
    for observation in observations:
        task = Task(case, observation, random)
        with contextlib.suppress(Spent):
            peer(task, memory)
        memory["answer"] = task.answer
        errors = np.array(task.errors[: case.cap + 1])
        total += np.pad(errors, (0, case.cap + 1 - len(errors)), mode="edge")
        used.append(len(errors) - 1)
        floor += errors.min()
        if floor > case.threshold * len(observations):
            return np.inf
    solved = np.flatnonzero(total <= case.threshold * len(observations))
    return float(np.minimum(used, solved[0]).mean()) if len(solved) else np.inf


def cell(case: Case, settings: list[Peer], seeds: int, tasks: int) -> str:
    outcomes = [np.array([count(case, peer, seed, tasks) for seed in range(seeds)]) for peer in settings]
    solved = [counts[np.isfinite(counts)] for counts in outcomes]
    best = min(solved, key=lambda counts: (-len(counts), counts.sum()))
    if not len(best):
        return f"over {case.cap}"
    return f"{best.mean():.0f}" + (f" ({len(best)}/{seeds})" if len(best) < seeds else "")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("awards", nargs="*", default=list(CASES))
    parser.add_argument("--seeds", type=int, default=2)
    parser.add_argument("--tasks", type=int, default=30, help="how many neighbouring tasks stand for the grid")
    arguments = parser.parse_args()
    logging.disable(logging.CRITICAL)
    warnings.simplefilter("ignore")
    print("| Award | " + " | ".join(PEERS) + " |\n" + "|---" * (len(PEERS) + 1) + "|")
    for name in arguments.awards:
        cells = [cell(CASES[name], settings, arguments.seeds, arguments.tasks) for settings in PEERS.values()]
        print(f"| {name} | " + " | ".join(cells) + " |", flush=True)


if __name__ == "__main__":
    main()
