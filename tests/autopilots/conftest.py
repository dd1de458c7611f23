"""Starts programs for a test, and ends them after it."""

import json
import os
import socket
import subprocess
import time
from pathlib import Path

import pytest
from rover import degrees

PEAKFLOCK = Path(os.environ.get("PEAKFLOCK", "target/release/peakflock")).resolve()


def free_port():
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_for(what, ready, seconds=40):
    deadline = time.monotonic() + seconds
    while not ready():
        assert time.monotonic() < deadline, f"waited {seconds} s for {what}"
        time.sleep(0.05)


class Workshop:
    def __init__(self, folder):
        self.folder, self.programs = folder, []

    def mission(self, agents, seconds, tick=0.25):
        """A lake of 200 m. The boats are fast, so that the mission is short."""
        (self.folder / "lake.toml").write_text(f"""
            tick_seconds = {tick}
            duration = {seconds}
            region = {{ geographic = true, bounds = {[*degrees(0, 0), *degrees(200, 200)]} }}
            sensor.noise_sd = 0.03
            swarm.agents = {agents}
            vehicle = {{ speed = 8, separation = 10, margin = 8, turn_rate = 180 }}
        """)

    def start(self, *words, **options):
        options.setdefault("stdin", subprocess.DEVNULL)
        self.programs.append(subprocess.Popen([str(word) for word in words], cwd=self.folder, text=True, **options))
        return self.programs[-1]

    def peakflock(self, words, *more, **options):
        return self.start(PEAKFLOCK, *words.split(), *more, **options)

    def finished(self, words, *more):
        return subprocess.run([PEAKFLOCK, *words.split(), *more], cwd=self.folder, text=True, capture_output=True)

    def summary(self, name):
        return json.loads((self.folder / name / "summary.json").read_text())


@pytest.fixture
def workshop(tmp_path):
    workshop = Workshop(tmp_path)
    yield workshop
    for program in workshop.programs:
        program.kill()
        program.wait()
