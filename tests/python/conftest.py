"""The package is judged against the binary that cargo builds, and the files that it writes."""

import json
import signal
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

BINARY = Path(__file__).resolve().parents[2] / "target" / "release" / "peakflock"


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def command():
    """Runs a job into the folder `cli`, and gives its summary."""

    def run(words):
        arguments = [BINARY, *words.split(), "--json", "--force", "--out", "cli"]
        return json.loads(subprocess.run(arguments, check=True, stdout=subprocess.PIPE, timeout=120).stdout)

    return run


@pytest.fixture
def refusal():
    """The message with which the command refuses a job."""

    def run(words):
        done = subprocess.run([BINARY, *words.split()], capture_output=True, text=True, timeout=120)
        assert done.returncode == 2
        return done.stderr.strip().removeprefix("error: ")

    return run


@pytest.fixture
def log():
    """Readings of a hill whose top is at (30, 60)."""
    random = np.random.default_rng(1)
    x, y = random.uniform(0, 100, (2, 200))
    chl = np.exp(-((x - 30) ** 2 + (y - 60) ** 2) / 500) + random.normal(0, 0.01, 200)
    return pd.DataFrame({"x": x, "y": y, "chl": chl})


def pytest_configure():
    # A shell starts a background job with Ctrl-C ignored, and the programs that tests interrupt would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
