"""What every command costs on a small input, a usual one and one ten times as large.

cargo build --release && python benches/commands.py [WORD...]

Words pick the rows that hold them. PEAKFLOCK names another binary. benches/python/speed.py has the Python calls.
"""

import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

PROGRAM = os.environ.get("PEAKFLOCK", str(Path(__file__).resolve().parents[1] / "target/release/peakflock"))
RUN = "run --in-process"


def field(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    return np.asarray(np.sin(x / 9) * np.cos(y / 13) + np.sin((x + y) / 5) / 4)


def table(rows: int) -> str:
    random = np.random.default_rng(rows)
    x, y = random.uniform(1000, 1100, (2, rows))
    values = field(x, y) + random.normal(0, 0.05, rows)
    np.savetxt("table.csv", np.c_[x, y, values], "%.4f", ",", header="x,y,value", comments="")
    return "table.csv"


def observations(rows: int) -> str:
    np.savetxt("o.csv", np.random.default_rng(0).uniform(size=(rows, 2)), "%.6f", ",", header="o1,o2", comments="")
    return "o.csv"


def grid(cells: int) -> str:
    side = round(cells**0.5)
    values = field(*np.meshgrid(*[np.linspace(0, 100, side)] * 2))
    header = f"ncols {side}\nnrows {side}\nxllcorner 0\nyllcorner 0\ncellsize {100 / side}"
    np.savetxt("grid.asc", values, "%.4f", header=header, comments="")
    return "grid.asc"


def zones(key: str, rings: list[np.ndarray]) -> str:
    polygons = [[[[z.real, z.imag] for z in [*ring, ring[0]]]] for ring in rings]
    Path("zones.json").write_text(json.dumps({"type": "MultiPolygon", "coordinates": polygons}))
    return f"--set region.{key}=zones.json --set region.bounds=[1000,1000,1100,1100]"


def fence(vertices: int) -> str:
    angles = np.linspace(0, 2 * np.pi, vertices, endpoint=False)
    radii = 40 + sum(20 / 3**octave * np.sin(3**octave * angles) for octave in range(1, 10))
    return zones("fence", [1050 + 1050j + radii * np.exp(1j * angles)])


def islands(count: int) -> str:
    centres = np.random.default_rng(0).uniform(1000, 1100, (count, 2)) @ [1, 1j]
    return zones("no_go", [centre + 14 / count**0.5 * np.exp(1j * np.pi * np.arange(6) / 3) for centre in centres])


def model() -> str:
    if not Path("model").exists():
        subprocess.run([PROGRAM, "learn", "--in-process", "--out", "model"], check=True, capture_output=True)
    return "model"


# What grows, its three sizes, and the arguments for a size.
JOBS: list[tuple[str, list[int], Callable[[int], str]]] = [
    ("init", [1], lambda _: "init scenario"),
    ("key", [1], lambda _: "key swarm.key"),
    ("completions", [1], lambda _: "completions bash"),
    ("run: ticks", [1, 300, 3000], lambda size: f"run --set ticks={size}"),
    (f"{RUN}: ticks", [1, 300, 3000], lambda size: f"{RUN} --set ticks={size}"),
    (f"{RUN}: agents", [1, 9, 90], lambda size: f"{RUN} --set swarm.agents={size}"),
    (f"{RUN}: cells", [100, 250_000, 2_500_000], lambda size: f"{RUN} --field {grid(size)}"),
    (f"{RUN}: rows", [30, 5000, 50_000], lambda size: f"{RUN} --field {table(size)}"),
    (f"{RUN}: fence vertices", [100, 10_000, 99_999], lambda size: f"{RUN} {fence(size)}"),
    (f"{RUN}: obstacles", [10, 1000, 10_000], lambda size: f"{RUN} {islands(size)}"),
    ("compare: seeds", [1, 2, 20], lambda size: f"compare --strategies seek,lawnmower --seeds {size}"),
    ("map: rows", [30, 5000, 50_000], lambda size: f"map {table(size)}"),
    ("map: fence vertices", [100, 10_000, 99_999], lambda size: f"map {table(500)} {fence(size)}"),
    ("inspect: rows", [30, 100_000, 1_000_000], lambda size: f"inspect {table(size)}"),
    ("inspect: cells", [100, 250_000, 2_500_000], lambda size: f"inspect {grid(size)}"),
    ("learn: budget", [50, 2000, 20_000], lambda size: f"learn --set search.budget={size}"),
    (
        "learn --in-process: side",
        [2, 17, 54],
        lambda size: f"learn --in-process --set observation.samples={[size] * 2}",
    ),
    ("respond: rows", [1, 100_000, 1_000_000], lambda size: f"respond {model()} {observations(size)}"),
]


def cost(arguments: str) -> str:
    def cpu() -> float:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    before, started = cpu(), time.perf_counter()
    ended = subprocess.run(
        [PROGRAM, *arguments.replace(", ", ",").split()], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
    )
    if ended.returncode != 0:
        sys.exit(f"{arguments}: {ended.stderr.decode()}")
    return f"{cpu() - before:.3f} s ({time.perf_counter() - started:.2f})"


if __name__ == "__main__":
    print("| Command | Sizes | CPU time (and wall time): small | Usual | Ten times |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for name, sizes, arguments in JOBS:
            if len(sys.argv) == 1 or any(word in name for word in sys.argv[1:]):
                costs = " | ".join(cost(arguments(size)) for size in sizes)
                print(f"| `{name}` | {', '.join(map(str, sizes))} | {costs} |", flush=True)
