"""Three boats, each routed through its own MAVProxy, with a base on the shore."""

import csv
import json
import math
import subprocess
import sys
import time
import urllib.request
from pathlib import Path

from conftest import free_port, wait_for
from rover import GUIDED, HILLS, MANUAL, Rover, field, mavutil, metres

JETTIES = [(25.0, 25.0), (50.0, 25.0), (75.0, 25.0)]
# Only the autopilots know of these: a shore that cuts off the north of the lake, and a rock on the way to the peak.
NORTH_SHORE = 175.0
ROCK, ROCK_RADIUS = (95.0, 90.0), 15.0
CORNERS = [(-50, -50), (250, -50), (250, NORTH_SHORE), (-50, NORTH_SHORE)]
FENCE = [*((5001, 4, corner) for corner in CORNERS), (5004, ROCK_RADIUS, ROCK)]


def miss(estimate):
    return math.dist(metres(estimate["x"], estimate["y"]), HILLS[0][:2])


def routed_boat(workshop, number):
    """The boat, and the port on which its MAVProxy reaches an agent."""
    autopilot, agent = free_port(), free_port()
    workshop.start(
        Path(sys.executable).with_name("mavproxy.py"),
        f"--master=udpin:127.0.0.1:{autopilot}",
        f"--out=udpout:127.0.0.1:{agent}",
        f"--logfile=boat-{number}.tlog",
        f"--state-basedir={workshop.folder}",
        # Some of the usual modules fetch maps from the internet.
        "--default-modules=link",
        "--mav20",
        "--non-interactive",
        stdout=subprocess.DEVNULL,
    )
    boat = Rover(mavutil.mavlink_connection(f"udpout:127.0.0.1:{autopilot}"), number + 1, JETTIES[number], FENCE)
    boat.start()
    return boat, agent


def test_three_boats_find_the_peak_and_come_home_through_a_takeover_and_a_restart(workshop):
    workshop.mission(agents=3, seconds=100)
    workshop.finished("key swarm.key")
    boats, ports = zip(*(routed_boat(workshop, number) for number in range(3)))
    addresses = [f"127.0.0.1:{free_port()}" for _ in boats]
    peers = f"--key-file swarm.key --peers {','.join(addresses)}"
    page = f"127.0.0.1:{free_port()}"
    base = workshop.peakflock(f"base lake.toml --listen 127.0.0.1:0 {peers} --view {page} --out base")

    def agent(number):
        link = f"--mavlink udpin:127.0.0.1:{ports[number]} --sensor chlorophyl"
        return workshop.peakflock(f"vehicle lake.toml --id {number} --listen {addresses[number]} {peers} {link}")

    def shown():
        with urllib.request.urlopen(f"http://{page}/news") as news:
            return [row[1:3] for row in json.load(news)["vehicles"]["rows"]]

    agents = [agent(number) for number in range(3)]
    wait_for("the agents' heartbeats", lambda: all(boat.companion for boat in boats))
    wait_for("the base to see them", lambda: shown() == [["with its pilot", f"{91 + n}%"] for n in range(3)])
    assert [boat.companion for boat in boats] == [(system, 191, 8, 0) for system in (1, 2, 3)]
    assert not any(boat.setpoints for boat in boats)
    for boat in boats:
        boat.launch()

    time.sleep(12)
    piloted, orphaned = boats[1:]
    piloted.stick = (math.atan2(50 - piloted.east, 50 - piloted.north), 2.0)
    piloted.set_mode(MANUAL)
    taken = time.monotonic()
    wait_for("a boat under way", lambda: orphaned.speed > 3)
    agents[2].kill()
    time.sleep(7)
    assert abs(orphaned.speed) < 0.2
    assert shown()[1][0] == "with its pilot"
    # The mode is known only from the next heartbeat.
    assert piloted.setpoints[-1] < taken + 2 and piloted.mode == MANUAL
    piloted.set_mode(GUIDED)
    agents[2] = agent(2)
    wait_for("both to go on", lambda: orphaned.speed > 3)
    wait_for("both to go on", lambda: piloted.speed > 3)

    assert [program.wait(120) for program in [*agents, base]] == [0] * 4
    for number, boat in enumerate(boats):
        boat.stop()
        summary = workshop.summary(f"peakflock-out/vehicle-{number}")
        assert not boat.misdeeds
        assert miss(summary["estimate"]) < 12, summary
        assert math.dist((boat.east, boat.north), JETTIES[number]) < 12, summary
        steered = [at for at in boat.track if boat is boats[0] or not taken < at[0] < taken + 15]
        assert max(north for _, _, north, _ in steered) < NORTH_SHORE
        assert min(math.dist(at[1:3], ROCK) for at in steered) > ROCK_RADIUS

    assert miss(workshop.summary("base")["estimate"]) < 12
    with open(workshop.folder / "base/readings.csv") as log:
        rows = list(csv.DictReader(log))
    errors = [float(row["value"]) - field(*metres(float(row["lon"]), float(row["lat"]))) for row in rows]
    assert len({(row["agent"], row["t"]) for row in rows}) == len(rows) > 0.85 * 3 * 400
    assert math.sqrt(sum(error**2 for error in errors) / len(errors)) < 0.04

    # MAVProxy's own logs give the same peak.
    mapped = workshop.finished("map boat-0.tlog boat-1.tlog boat-2.tlog --variable CHLOROPHYL --json")
    assert miss(json.loads(mapped.stdout)["estimate"]) < 12, mapped.stderr
