"""The command that pip installs."""

import json
import signal
import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = str(Path(sys.executable).with_name("peakflock"))


@pytest.mark.parametrize("program", [[SCRIPT], [sys.executable, "-m", "peakflock"]])
def test_it_starts_agents_and_workers(program, command):
    def installed(words):
        done = subprocess.run([*program, *words.split(), "--json"], check=True, capture_output=True, timeout=120)
        return json.loads(done.stdout)

    mission = "run --set swarm.agents=3 --set ticks=20"
    summary = installed(mission)
    assert summary["agents_finished"] == 3
    assert summary["digest"] == command(mission)["digest"]
    assert installed("learn --workers 2")["workers"][0]["name"].startswith("worker")


def test_its_statuses_and_usage_are_the_binarys():
    refused = subprocess.run([SCRIPT, "run", "--nonsense"], capture_output=True, text=True)
    assert refused.returncode == 2 and "Usage: peakflock run" in refused.stderr
    assert subprocess.run([SCRIPT, "map", b"missing-\xff.csv"], capture_output=True).returncode == 2


def test_ctrl_c_ends_a_job_in_its_own_process():
    with subprocess.Popen([SCRIPT, "run", "--in-process", "--set", "ticks=1000000"], stderr=subprocess.PIPE) as child:
        try:
            child.stderr.readline()
            child.send_signal(signal.SIGINT)
            assert child.wait(timeout=20) == -signal.SIGINT
        finally:
            child.kill()


def test_an_agent_imports_no_heavy_package():
    check = "import sys, peakflock.__main__; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0


def test_a_stored_model_answers_without_pandas(command):
    command("learn --in-process --set search.budget=200")
    check = "import sys, peakflock; peakflock.load('cli')([0.5, 0.5]); sys.exit('pandas' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0
