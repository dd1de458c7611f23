"""The learner's overhead beside pygmo and scikit-learn, and how it scales with workers and with species.

cargo build --release && python benches/learning/speed.py [overhead] [cost] [workers] [species]
"""

import json
import math
import os
import re
import subprocess
import sys
import tempfile
import time
import timeit
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pygmo
from public_awards import task
from sklearn.svm import SVR

ROOT = Path(__file__).resolve().parents[2]


class LocalAward:
    """One local award of a2, in plain Python, with the part that is fixed by the observation worked out."""

    def fitness(self, x: Any) -> list[float]:
        d = 4 * math.pi * (0.37 - float(x[0]))
        return [-0.75 * math.cos(d) * math.exp(-d * d / (2 * math.pi**2))]

    def get_bounds(self) -> tuple[list[int], list[int]]:
        return [0], [1]


def overhead() -> None:
    command = ["cargo", "bench", "--quiet", "--package", "peakflock-learn", "--bench", "overhead"]
    ours = json.loads(subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.PIPE).stdout)
    swarm, algorithm = pygmo.population(LocalAward(), 20, seed=1), pygmo.algorithm(pygmo.pso(gen=500))
    rate = 20 * 500 / min(timeit.repeat(lambda: algorithm.evolve(swarm), number=1, repeat=20))
    print(f"| Method | Evaluations a second | Against pygmo |\n|---|---|---|\n| pygmo PSO | {rate:,.0f} | |")
    for method, our_rate in ours["rates"].items():
        print(f"| {method} | {our_rate:,.0f} | {our_rate / rate:.2f}x |")
    print("\n| Samples | Width, C, ε | Fit | Against scikit-learn | One prediction | Against | Largest difference |")
    print("|---" * 7 + "|")
    for case in ours["networks"]:
        width, cost, epsilon = case["settings"].values()
        peer = SVR(gamma=0.5 / width**2, C=cost, epsilon=epsilon)
        x, y, probes = np.array(case["observations"]), np.ravel(case["responses"]), np.array(case["probes"])
        fit = min(timeit.repeat(partial(peer.fit, x, y), number=1, repeat=40 if len(x) < 1000 else 5))
        predict = min(timeit.repeat(partial(peer.predict, probes[:1]), number=20, repeat=9)) / 20
        difference = np.abs(peer.predict(probes).clip(0, 1) - case["predictions"]).max()
        print(
            f"| {len(x)} | {width}, {cost}, {epsilon} | {case['fit'] * 1e3:.1f} ms | {fit / case['fit']:.1f}x "
            f"| {case['predict'] * 1e6:.2f} µs | {predict / case['predict']:.0f}x | {difference:.1e} |"
        )


def cost() -> None:
    """The CPU time of `learn` itself, whose award runs in another process."""
    print("| `transfer` on | Budget | Species | µs an evaluation |\n|---|---|---|---|")
    rows = [("f15", 20000), ("f10", 2000), ("arm", 2000), ("f1o6", 2000), ("f1o6", 20000)]
    for name, budget, grid in [*((*row, False) for row in rows), ("f1o6", 20000, True)]:
        settings = {
            "award.command": [sys.executable, str(Path(__file__).with_name("public_awards.py")), name],
            "observation.bounds": task(name).observation,
            "response.bounds": task(name).response,
            "search.budget": budget,
        } | ({"observation.samples": [3] * 6} if grid else {})
        sets = [f"--set={key}={json.dumps(value)}" for key, value in settings.items()]
        with tempfile.TemporaryDirectory() as out:
            command = [str(ROOT / "target/release/peakflock"), "learn", "--in-process", "--out", out, *sets]
            process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
            # Once it is reaped, its time would include the award's.
            os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
            ticks = sum(map(int, Path(f"/proc/{process.pid}/stat").read_text().split()[13:15]))
            process.wait()
            summary = json.loads(Path(out, "summary.json").read_text())
        micros = 1e6 * ticks / os.sysconf("SC_CLK_TCK") / summary["evaluations"]
        print(f"| `{name}`{', on a grid' * grid} | {budget:,} | {summary['species']} | {micros:.0f} |", flush=True)


def learn(*arguments: str) -> tuple[float, float, int]:
    """The seconds, the peak megabytes and the evaluations of one whole command."""
    with tempfile.TemporaryDirectory() as out:
        started, megabytes = time.perf_counter(), 0.0
        command = [str(ROOT / "target/release/peakflock"), "learn", "--out", out, *arguments]
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        while process.poll() is None:
            # The peak that wait4 reports would include this script's own.
            peak = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())
            megabytes = int(peak[1]) / 1024 if peak else megabytes
            time.sleep(0.005)
        seconds = time.perf_counter() - started
        return seconds, megabytes, json.loads(Path(out, "summary.json").read_text())["evaluations"]


def workers() -> None:
    print("| Method | Evaluations | 1 worker | 8 workers | Speed-up |\n|---|---|---|---|---|")
    command = json.dumps([sys.executable, "-S", str(Path(__file__).with_name("slow_award.py"))])
    for method, responses, limit in [
        ("ms-pso", 1, "evaluations = 45"),
        ("transfer", 1, "evaluations = 200"),
        ("transfer", 4, "evaluations = 50"),
        ("transfer", 4, "budget = 2000"),
        ("transfer", 4, "budget = 20000"),
    ]:
        settings = [
            f"award.command={command}",
            "observation.bounds=[[0, 1], [0, 1]]",
            f"response.bounds={[[0, 1]] * responses}",
            f"search={{method = '{method}', {limit}}}",
        ]
        one, eight = (learn(*(f"--set={each}" for each in settings), f"--workers={count}") for count in (1, 8))
        times = f"{one[0]:.2f} s | {eight[0]:.2f} s | {one[0] / eight[0]:.1f}x"
        print(f"| {method}, {responses} responses, {limit} | {one[2]} | {times} |", flush=True)


def species() -> None:
    print("| Method | Species | Time | Memory |\n|---|---|---|---|")
    for method in ("transfer", "ms-pso"):
        for side in (50, 100, 200):
            seconds, megabytes, _ = learn(
                "--in-process", f"--set=search.method={method}", f"--set=observation.samples=[{side}, {side}]"
            )
            print(f"| {method} | {side * side:,} | {seconds:.2f} s | {megabytes:.0f} MB |", flush=True)


if __name__ == "__main__":
    for part in (overhead, cost, workers, species):
        if part.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            part()
            print()
