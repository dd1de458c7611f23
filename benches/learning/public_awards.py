"""Public benchmarks as awards: the 24 BBOB functions, and two tasks of Anne and Mouret (2024).

Run as `python public_awards.py NAME`, it is an award program for `peakflock learn`.

`f10` is BBOB's function 10 in five responses, and its optimum moves along a sine wave of two observations. `f10o6` has
six observations, and `f10i2` is the function's second instance, which also moves differently.
"""

import json
import math
import re
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import ioh
import numpy as np
from scipy.optimize import minimize

Numbers = Sequence[float]
Bounds = list[list[float]]
Loss = Callable[[Numbers], float]
RESPONSES = 5
REPORTED_INSTANCE = 3


@dataclass
class Task:
    observation: Bounds
    response: Bounds
    loss_at: Callable[[Numbers], Loss]
    least_loss: Callable[[Numbers], float] = lambda _: 0.0


def bbob(number: int, observations: int, instance: int) -> Task:
    function = ioh.get_problem(number, instance, RESPONSES)
    optimum = np.array(function.optimum.x)
    least = function.optimum.y
    random = np.random.default_rng([number, instance])
    frequencies = random.normal(scale=2 / math.sqrt(observations), size=(RESPONSES, observations))
    phases = random.uniform(0, math.tau, RESPONSES)

    def loss_at(observation: Numbers) -> Loss:
        shift = (optimum - 3 * np.sin(frequencies @ np.array(observation) + phases)).tolist()
        return lambda response: float(function([response[k] + shift[k] for k in range(RESPONSES)]) - least)

    return Task([[0, 1]] * observations, [[-5, 5]] * RESPONSES, loss_at)


def arm() -> Task:
    """Ten joints bring a tip near (0.5, 0.5). The observation is the joints' freedom and the arm's length."""

    def loss_at(observation: Numbers) -> Loss:
        def loss(joints: Numbers) -> float:
            heading = x = y = 0.0
            for joint in joints:
                heading += math.tau * observation[0] * (joint - 0.5) / len(joints)
                x += math.cos(heading) * observation[1] / len(joints)
                y += math.sin(heading) * observation[1] / len(joints)
            return -math.exp(-math.hypot(x - 0.5, y - 0.5))

        return loss

    def least_loss(observation: Numbers) -> float:
        return float(minimize(loss_at(observation), np.full(10, 0.6), bounds=[(0, 1)] * 10, tol=1e-13).fun)

    return Task([[0, 1]] * 2, [[0, 1]] * 10, loss_at, least_loss)


def archery() -> Task:
    """Yaw and pitch of an arrow at 70 m/s, for a distance and a cross wind. Each of ten rings is 6.1 cm wide."""

    def loss_at(observation: Numbers) -> Loss:
        distance, wind = observation

        def loss(aim: Numbers) -> float:
            yaw, pitch = aim
            seconds = distance / (70 * math.cos(yaw) * math.cos(pitch))
            across = seconds * (0.5 * wind * seconds - 70 * math.sin(yaw))
            up = seconds * (70 * math.cos(yaw) * math.sin(pitch) - 4.9 * seconds)
            return min(math.floor(math.hypot(across, up) / 0.061), 10) / 10

        return loss

    return Task([[5, 40], [-10, 10]], [[-math.pi / 12, math.pi / 12]] * 2, loss_at)


def task(name: str) -> Task:
    if parts := re.fullmatch(r"f(\d+)(?:o(\d+))?(?:i(\d+))?", name):
        return bbob(int(parts[1]), int(parts[2] or 2), int(parts[3] or REPORTED_INSTANCE))
    return {"arm": arm, "archery": archery}[name]()


if __name__ == "__main__":
    served = task(sys.argv[1])
    for line in sys.stdin:
        request = json.loads(line)
        losses = map(served.loss_at(request["observation"]), request["responses"])
        print(json.dumps({"awards": [-loss for loss in losses]}), flush=True)
