#!/usr/bin/env python3
"""The tables of docs/strategies.md and docs/filter.md, from `peakflock compare`.

Usage: strategies.py TABLE [FILE[:VARIABLE[:LEVEL]] ...], where TABLE is built-in, rasters or model.
Run from the repository root, after a release build. Needs only the standard library.
"""

import json
import math
import resource
import subprocess
import sys
import tempfile
from typing import Any

# No default was tuned on these seeds.
FIRST_SEED = 100_001
BASELINES = "lawnmower,ucb,gradient,switching"
Case = dict[str, Any]


def peakflock(*arguments: str) -> Case:
    with tempfile.TemporaryDirectory() as folder:
        command = ["target/release/peakflock", *arguments, "--json", "--out", folder]
        summary: Case = json.loads(subprocess.run(command, check=True, capture_output=True).stdout)
        return summary


def compare(strategies: str, seeds: int, *flags: str) -> list[Case]:
    summary = peakflock("compare", f"--strategies={strategies}", f"--seeds={seeds}", f"--seed={FIRST_SEED}", *flags)
    return list(summary["cases"])


def value(case: Case, measure: str) -> float:
    return float(case[measure]["value"])


def with_interval(case: Case, measure: str, digits: int) -> str:
    middle, low, high = (f"{case[measure][part]:.{digits}f}" for part in ("value", "low", "high"))
    return f"{middle} ({low}–{high})"


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def field_flags(field: str) -> list[str]:
    if "." not in field:
        return [f"--set=field.kind={field}"]
    return [f"--{flag}={choice}" for flag, choice in zip(("field", "variable", "level"), field.split(":"))]


def built_in() -> None:
    row("Case", "Strategy", "Found", "Ticks", "Mean regret", "After 60", "Map / central", "Covers", "Calibration")
    for name, strategies, flag in [
        ("peaks", f"seek,{BASELINES}", "field.kind=peaks"),
        ("drifting-peaks", f"seek,{BASELINES}", "field.kind=drifting-peaks"),
        ("plume", "seek,lawnmower,ucb", "field.kind=plume"),
        ("peaks, 50% loss", "seek", "radio.loss=0.5"),
        ("peaks, 3 dead at tick 20", "seek", "faults.crash=[{agents=[0,4,8],from=20}]"),
    ]:
        for case in compare(strategies, 100, f"--set={flag}"):
            row(
                name,
                case["strategy"],
                case["found"],
                with_interval(case, "ticks_to_peak", 0),
                with_interval(case, "mean_regret", 3),
                with_interval(case, "regret_after_60", 3),
                f"{value(case, 'rmse') / value(case, 'central_rmse'):.2f}",
                f"{value(case, 'coverage'):.0%}",
                f"{case['calibration_error']:.2f}",
            )


def rasters(files: list[str]) -> None:
    """Seeds change only a raster's noise, so few are needed. The second lawnmower takes over 300 ticks a sweep."""
    for flags in ([], ["--set=swarm.agents=3", "--set=navigation.lane_width=0.055", "--set=ticks=400"]):
        row("Field", "seek", "lawnmower", "ucb", "gradient", "Ratio to the best", "seek covers")
        ratios = []
        for field in ["plume", *files]:
            seeds = 30 if field == "plume" else 8
            cases = compare("seek,lawnmower,ucb,gradient", seeds, *field_flags(field), *flags)
            regrets = [value(case, "mean_regret") for case in cases]
            ratios.append(regrets[0] / min(regrets[1:]))
            covers = f"{value(cases[0], 'coverage'):.0%}"
            row(field.split("/")[-1], *(f"{regret:.3f}" for regret in regrets), f"{ratios[-1]:.2f}", covers)
        print(f"Geometric mean: {math.prod(ratios) ** (1 / len(ratios)):.2f}\n")


def fixed_model(side: int, variance: float, rate: float) -> list[str]:
    """A whole [model] for the usual region, with `side` centres along each axis."""
    keys = {"basis": [side, side], "margin": 4, "basis_width": 135 / (side - 1), "prior_variance": variance}
    keys |= {"mean": 0.1, "decay": 1 - rate, "process_variance": variance * rate * (2 - rate)}
    keys |= {"residual_variance": 0.0004, "residual_width": 4}
    return [f"--set=model.{key}={setting}" for key, setting in keys.items()]


def cpu_seconds(*flags: str) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    for seed in range(FIRST_SEED, FIRST_SEED + 8):
        peakflock("run", "--in-process", f"--seed={seed}", *flags)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return (after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime) / 8


def model() -> None:
    """A lawnmower's tracks do not depend on its model, so every model is judged on the same readings."""
    row("Field", "Learnt", "Best of 12 fixed", "Ratio", "Covers")
    for field in ("peaks", "drifting-peaks", "gaussian-process", "plume"):
        flags = [*field_flags(field), "--set=ticks=200"]
        learnt = compare("lawnmower", 8, *flags)[0]
        rates = (0, 0.0003) if field == "peaks" else (0.001, 0.004)
        rivals = [fixed_model(side, var, rate) for side in (10, 13, 18) for var in (0.01, 0.04) for rate in rates]
        coarse = "--set=model.grid=[11,11]"
        best = min(value(compare("lawnmower", 8, *flags, *rival, coarse)[0], "rmse") for rival in rivals)
        error = value(learnt, "rmse")
        row(field, f"{error:.4f}", f"{best:.4f}", f"{error / best:.2f}", f"{value(learnt, 'coverage'):.0%}")
    learning, fixed = cpu_seconds(), cpu_seconds(*fixed_model(13, 0.04, 0))
    print(f"A default run: {learning:.2f} CPU-seconds, and {fixed:.2f} with a fixed model: {learning / fixed:.1f}x")


if __name__ == "__main__":
    tables = {"built-in": built_in, "rasters": lambda: rasters(sys.argv[2:]), "model": model}
    tables.get("".join(sys.argv[1:2]), lambda: sys.exit(__doc__))()
