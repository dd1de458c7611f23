"""Fields with a known truth, and a way to time the release binary on them."""

import resource
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Field = Callable[[Array], Array]

BINARY = Path(__file__).resolve().parents[2] / "target" / "release" / "peakflock"


def hills(random: np.random.Generator) -> Field:
    """Six smooth hills on a square of side 100."""
    tops, widths, heights = random.uniform(10, 90, (6, 2)), random.uniform(8, 15, 6), random.uniform(0.5, 1, 6)
    return lambda at: np.exp(-((at[:, None] - tops) ** 2).sum(2) / widths**2) @ heights


def rough(random: np.random.Generator) -> Field:
    """Nearly a Matérn process of smoothness 1."""
    waves = random.standard_normal((200, 2)) / np.sqrt(random.chisquare(2, (200, 1)) / 2) / 12
    phases = random.uniform(0, 2 * np.pi, 200)
    return lambda at: np.concatenate([np.cos(part @ waves.T + phases).sum(1) / 40 for part in np.array_split(at, 20)])


def terrain(random: np.random.Generator) -> Field:
    """Ridges and valleys at every scale, steeper on high ground: not a Gaussian process, as no real field is."""
    lengths = np.geomspace(150, 0.5, 180)
    angles, phases = random.uniform(0, 2 * np.pi, (2, len(lengths)))
    waves = np.stack([np.cos(angles), np.sin(angles)]) * 2 * np.pi / lengths

    def part(at: Array) -> Array:
        heights = np.cos(at @ waves + phases) * lengths / 500
        broad, middling, fine = (band.sum(1) for band in np.split(heights, 3, axis=1))
        return np.asarray(broad + (fine - np.abs(middling)) * (1.5 + np.tanh(broad)))

    return lambda at: np.concatenate([part(some) for some in np.array_split(at, 20)])


def plume(random: np.random.Generator) -> Field:
    """A narrow, winding plume on a flat background."""
    bend = random.uniform(8, 16)

    def field(at: Array) -> Array:
        downwind = np.maximum(at[:, 0] - 20, 0) + 2
        width, across = 1.5 + 0.15 * downwind, at[:, 1] - 50 - 4 * np.sin(downwind / bend)
        return np.asarray(5 / width * np.exp(-((across / width) ** 2) / 2) / (1 + np.exp((20 - at[:, 0]) / 1.5)))

    return field


def write_table(path: Path, header: str, *columns: Array) -> None:
    np.savetxt(path, np.column_stack(columns), fmt="%.8g", delimiter=",", header=header, comments="")


class Run(NamedTuple):
    printed: str
    cpu_seconds: float
    megabytes: float


def peakflock(folder: Path, arguments: str) -> Run:
    # Through GNU time, since a child of this large process would start with its memory on the books.
    command = ["/usr/bin/time", "-f", "%M", str(BINARY), *arguments.split()]
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu_seconds = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return Run(done.stdout, cpu_seconds, int(done.stderr.split()[-1]) / 1000)
