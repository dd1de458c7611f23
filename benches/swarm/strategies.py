#!/usr/bin/env python3
"""The tables of missions in docs/figures.md, from `peakflock compare`.

Usage: strategies.py TABLE [FILE[:VARIABLE[:LEVEL]] ...], where TABLE is built-in, goals, sensors or rasters.
Run from the repository root, after a release build. Needs only the standard library.
"""

import json
import math
import subprocess
import sys
import tempfile
from collections.abc import Callable
from typing import Any

# No default was tuned on these seeds.
FIRST_SEED = 100_001
BASELINES = "lawnmower,ucb,switching"
SEEDS = 21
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


def when_sure(case: Case) -> str:
    """The share of ticks at 90% confidence or more, and the share of those that were wrong."""
    sure = [claim for claim in case["calibration"] if claim["confidence"] >= 0.9]
    ticks = sum(claim["ticks"] for claim in case["calibration"])
    return f"{sure[0]['ticks'] / ticks:.0%}, {1 - sure[0]['found_share']:.1%}" if sure else "never"


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def field_flags(field: str) -> list[str]:
    if "." not in field:
        return [f"--set=field.kind={field}"]
    return [f"--{flag}={choice}" for flag, choice in zip(("field", "variable", "level"), field.split(":"))]


def built_in() -> None:
    row("Case", "Strategy", "Found", "Ticks", "Mean regret", "After 60", "Covers", "Sure, and wrong")
    for name, strategies, flag in [
        ("peaks", f"seek,{BASELINES}", "field.kind=peaks"),
        ("drifting-peaks", f"seek,{BASELINES}", "field.kind=drifting-peaks"),
        ("plume", "seek,lawnmower", "field.kind=plume"),
        ("peaks, 50% loss", "seek", "radio.loss=0.5"),
        ("peaks, 3 dead at tick 20", "seek", "faults.crash=[{agents=[0,4,8],from=20}]"),
    ]:
        for case in compare(strategies, SEEDS, f"--set={flag}"):
            row(
                name,
                case["strategy"],
                case["found"],
                with_interval(case, "ticks_to_peak", 0),
                with_interval(case, "mean_regret", 3),
                with_interval(case, "regret_after_60", 3),
                f"{value(case, 'coverage'):.0%}",
                when_sure(case),
            )


def goals() -> None:
    row("Goal", "Field", "seek", "lawnmower", "Ratio")
    for kind, field, level in [
        ("minimum", "gaussian-process", None),
        ("hot-spots", "peaks", 0.4),
        ("threshold", "peaks", 0.4),
        ("map", "peaks", None),
    ]:
        flags = [*field_flags(field), f"--set=goal.kind={kind}", "--set=swarm.agents=3", "--set=field.pace=0"]
        flags += [f"--set=goal.threshold={level}"] if level else []
        losses = [value(case, "loss") for case in compare("seek,lawnmower", SEEDS, *flags)]
        row(kind, field, *(f"{loss:.3f}" for loss in losses), f"{losses[0] / losses[1]:.2f}" if losses[1] else "-")


def sensors() -> None:
    row("Sensors", "Found", "Map error", "Covers", "Sure, and wrong")
    for name, *keys in [
        ("Sound",),
        ("A lag of 3 ticks, and offsets of 0.15", "sensor.lag=3", "sensor.offset_sd=0.15"),
        ("Steps of 0.1", "sensor.step=0.1", "sensor.noise_sd=0.01"),
        ("One starts out of the water", "faults.spike=[{agents=[0],chance=1,size=-20,until=15}]"),
        ("One spikes", "faults.spike=[{agents=[0]}]"),
        ("One sticks, with no noise", "faults.stuck=[{agents=[0],from=30,value=5}]", "sensor.noise_sd=0"),
    ]:
        case = compare("seek", SEEDS // 3, *(f"--set={key}" for key in keys))[0]
        row(name, case["found"], f"{value(case, 'rmse'):.3f}", f"{value(case, 'coverage'):.0%}", when_sure(case))


def rasters(files: list[str]) -> None:
    """Seeds change only a raster's noise, so few are needed."""
    for agents in (9, 3):
        row("Field", "seek", "lawnmower", "ucb", "Ratio to the best", "seek covers", "Sure, and wrong")
        ratios = []
        for field in files:
            cases = compare("seek,lawnmower,ucb", 4, *field_flags(field), f"--set=swarm.agents={agents}")
            regrets = [value(case, "mean_regret") for case in cases]
            ratios.append(regrets[0] / min(regrets[1:]))
            figures = [f"{ratios[-1]:.2f}", f"{value(cases[0], 'coverage'):.0%}", when_sure(cases[0])]
            row(field.split("/")[-1], *(f"{regret:.3f}" for regret in regrets), *figures)
        print(f"Geometric mean: {math.prod(ratios) ** (1 / len(ratios)):.2f}\n")


if __name__ == "__main__":
    tables: dict[str, Callable[[], None]] = {
        "built-in": built_in,
        "goals": goals,
        "sensors": sensors,
        "rasters": lambda: rasters(sys.argv[2:]),
    }
    tables.get("".join(sys.argv[1:2]), lambda: sys.exit(__doc__))()
