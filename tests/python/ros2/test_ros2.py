"""The driver against another process's node. DDS multicasts, so these run only in a network namespace."""

import json
import math
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

DRIVER = [sys.executable, "-m", "peakflock.ros2"]
ROVER = Path(__file__).with_name("rover.py")
STILL = [0, 0, 0]
MISSION = """
tick_seconds = 0.2
duration = 24
sensor.noise_sd = 0.02
swarm.agents = 1
vehicle = { speed = 5, separation = 1, margin = 4 }
"""


@pytest.fixture(autouse=True)
def in_a_namespace():
    assert [name for _, name in socket.if_nameindex()] == ["lo"], "run these as .ci/checks/python.sh does"


@contextmanager
def running(arguments, **streams):
    with subprocess.Popen(arguments, text=True, **streams) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def rover(kind):
    with open("heard", "w") as file, running([sys.executable, ROVER, kind], stdout=file) as process:
        yield process


def heard(key):
    lines = Path("heard").read_text().split("\n")[:-1]
    return [facts[key] for facts in map(json.loads, lines) if key in facts]


def eventually(holds):
    deadline = time.monotonic() + 20
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.mark.parametrize(
    ("kind", "region", "options"),
    [
        ("odometry", "region.bounds = [0, 0, 40, 40]", "--odometry odom --reading chl --turn-rate 240"),
        (
            "gps",
            "region = { geographic = true, bounds = [10, 60, 10.000717, 60.000359] }",
            "--fix fix --imu imu --reading temperature --field temperature --drive holonomic --stamped "
            "--ros-args -r cmd_vel:=stamped",
        ),
    ],
)
def test_a_mission_finds_the_peak_and_publishes_it(kind, region, options):
    Path("mission.toml").write_text(MISSION + region)
    command = [sys.executable, "-m", "peakflock", "vehicle", "mission.toml", "--id", "0", "--json", "--"]
    with rover(kind):
        flown = subprocess.run([*command, *DRIVER, *options.split()], check=True, stdout=subprocess.PIPE, timeout=90)
        eventually(lambda: heard("twist")[-1] == STILL)
    assert json.loads(flown.stdout)["flight"]["bad_lines"] == 0
    assert math.dist(heard("estimate")[-1], (28, 24)) < 4
    assert heard("value")[-1] == pytest.approx(1, abs=0.15)
    assert all(0 < x < 40 and 0 < y < 40 for x, y in heard("at"))


@pytest.mark.parametrize("cause", ["a lapse", "a stop", "closed input", "SIGTERM"])
def test_the_robot_is_stopped(cause):
    options = ["--odometry", "odom", "--reading", "chl", "--drive", "world"]
    with (
        rover("odometry"),
        open("said", "w") as said,
        running([*DRIVER, *options], stdin=subprocess.PIPE, stdout=said) as driver,
    ):
        eventually(lambda: heard("twist"))
        order = {"velocity": [0.5, -0.25], "valid_for": 2 if cause == "a lapse" else 600}
        print(json.dumps(order), file=driver.stdin, flush=True)
        eventually(lambda: heard("twist")[-1] == [0.5, -0.25, 0])
        if cause == "a stop":
            print(json.dumps({"stop": True, "velocity": [0, 0]}), file=driver.stdin, flush=True)
        elif cause == "closed input":
            driver.stdin.close()
        elif cause == "SIGTERM":
            driver.send_signal(signal.SIGTERM)
        eventually(lambda: heard("twist")[-1] == STILL)
        if cause in ("closed input", "SIGTERM"):
            assert driver.wait(timeout=20) == 0


def test_it_gives_no_position_until_the_sensor_speaks_and_stands_still_without_a_heading():
    options = ["--fix", "fix", "--imu", "silent", "--reading", "silent_too"]
    with (
        rover("gps"),
        open("said", "w") as said,
        running([*DRIVER, *options], stdin=subprocess.PIPE, stdout=said) as driver,
    ):
        print(json.dumps({"velocity": [1, 0], "valid_for": 600}), file=driver.stdin, flush=True)
        eventually(lambda: len(heard("twist")) > 20)
    assert all(twist == STILL for twist in heard("twist"))
    assert set(Path("said").read_text().splitlines()) == {'{"lon": null, "lat": null}'}


def test_a_wrong_field_is_named_with_the_right_ones():
    options = ["--odometry", "odom", "--reading", "temperature"]
    with rover("odometry"), running([*DRIVER, *options], stdin=-1, stdout=subprocess.DEVNULL, stderr=-1) as driver:
        assert driver.wait(timeout=20) == 1
        assert "--field data is no number in Temperature, whose fields are header, temperature" in driver.stderr.read()
