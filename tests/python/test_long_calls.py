"""Each job here would take far longer than its test, if nothing stopped it."""

import os
import signal
import subprocess
import sys
import time

import pytest

SCRIPT = """
import sys, threading, time
from concurrent.futures import ThreadPoolExecutor
import numpy as np, pandas as pd, peakflock as pf

def beat():
    while True:
        time.sleep(0.01)
        beats.append(1)

random = np.random.default_rng(0)
def readings(count):
    return pd.DataFrame(random.uniform(size=(count, 3)), columns=["x", "y", "value"])

job = eval(sys.argv[1])
beats = []
threading.Thread(target=beat, daemon=True).start()
print("started", flush=True)
try:
    job()
except KeyboardInterrupt:
    print(len(beats), pf.run(settings={"ticks": 2}).summary["ticks"])
"""
FOREVER = '{"ticks": 10**6, "swarm.agents": 2}'
SEARCH = "[(0, 1)], [(0, 1)], 10**7"


@pytest.mark.parametrize(
    ("job", "bar"),
    [
        (f"lambda run=pf.run: run(settings={FOREVER})", "/1000000"),
        (f"lambda run=pf.run: run(settings={FOREVER}, strategy=lambda _: None, progress=False)", None),
        (f"lambda compare=pf.compare: compare(seeds=2, settings={FOREVER})", "0/6"),
        ("lambda compare=pf.compare: compare(seeds=5000, executor=ThreadPoolExecutor(1))", "/15000"),
        (f"lambda learn=pf.learn: learn(lambda o, r: time.sleep(0.01) or random.normal(), {SEARCH})", "evaluation/s"),
        ("lambda learn=pf.learn: learn('rastrigin', budget=10**9, settings={'award.noise_sd': 1})", "evaluation/s"),
        ("lambda map=pf.map, log=readings(5 * 10**6): [map(log) for _ in range(9)]", "/4"),
        (
            "lambda fit=pf.Kriging().fit, log=readings(5 * 10**6): [fit(log[['x', 'y']], log.value) for _ in range(9)]",
            "Kriging.fit: 00:",
        ),
    ],
)
def test_it_lets_other_threads_run_shows_progress_and_stops_on_ctrl_c(job, bar):
    with open("errors", "w+") as errors:
        environment = os.environ | {"RAYON_NUM_THREADS": "1"}
        child = subprocess.Popen([sys.executable, "-c", SCRIPT, job], stdout=-1, stderr=errors, env=environment)
        try:
            assert child.stdout.readline() == b"started\n"
            time.sleep(3)
            for _ in range(100 if bar else 0):
                time.sleep(0 if os.path.getsize("errors") else 0.1)
            child.send_signal(signal.SIGINT)
            beats, ticks = map(int, child.communicate(timeout=20)[0].split())
        finally:
            child.kill()
        errors.seek(0)
        shown = errors.read()
    assert (child.returncode, ticks) == (0, 2)
    assert beats > 50
    assert bar in shown if bar else shown == ""
