"""How long an order takes to follow a fix, from an autopilot's socket and back to it.

    pip install pymavlink
    python benches/vehicles/latency.py target/release/peakflock

One vehicle flies on MAVLink among others on the example's driver. Ticks are short and fixes come at random moments,
so that many more of them land in a refit than would on the water.
"""

import argparse
import math
import os
import random
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

EXAMPLE = Path(__file__).resolve().parents[2] / "examples/vehicle"
METRES_PER_DEGREE = (55_660.0, 111_320.0)
HILLS = [(72.0, 68.0, 1.0, 14.0), (25.0, 35.0, 0.55, 12.0), (75.0, 18.0, 0.4, 10.0)]


def free_address() -> str:
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as probe:
        probe.bind(("127.0.0.1", 0))
        return f"127.0.0.1:{probe.getsockname()[1]}"


def await_order(link: Any, seconds: float) -> Any:
    return link.recv_match(type="SET_POSITION_TARGET_LOCAL_NED", blocking=True, timeout=seconds)


def fly(link: Any, agent: "subprocess.Popen[bytes]") -> list[float]:
    """Plays a copter, and gives the milliseconds from each fix that was sent under way to the next setpoint."""
    mav, chance = link.mav, random.Random(1)
    east, north, velocity = 10.0, 30.0, (0.0, 0.0)
    started = moved = next_heartbeat = time.monotonic()
    delays = []
    while agent.poll() is None:
        time.sleep(chance.uniform(0.01, 0.04))
        now = time.monotonic()
        east, north, moved = east + velocity[0] * (now - moved), north + velocity[1] * (now - moved), now
        lat, lon = round(1e7 * (60 + north / METRES_PER_DEGREE[1])), round(1e7 * (10 + east / METRES_PER_DEGREE[0]))
        if now >= next_heartbeat:
            next_heartbeat = now + 1
            mav.heartbeat_send(2, 3, 129, 4, 4)
            mav.gps_raw_int_send(0, 3, lat, lon, 0, 0, 0, 0, 0, 12)
        value = sum(top * math.exp(-((math.hypot(east - x, north - y) / width) ** 2)) for x, y, top, width in HILLS)
        while order := link.recv_match(type="SET_POSITION_TARGET_LOCAL_NED"):
            velocity = (order.vy, order.vx)
        sent = time.monotonic()
        mav.global_position_int_send(1 + round(1000 * (now - started)), lat, lon, 0, 0, 0, 0, 0, 0)
        if order := await_order(link, 0.5):
            # A vehicle that has been told to stop is not told again at each fix.
            if any(velocity) and (order.vx or order.vy):
                delays.append(1000 * (time.monotonic() - sent))
            velocity = (order.vy, order.vx)
        mav.named_value_float_send(0, b"VALUE", value + chance.gauss(0.0, 0.05))
    return delays


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("peakflock", type=Path)
    parser.add_argument("--vehicles", type=int, default=5)
    parser.add_argument("--seconds", type=int, default=120)
    args = parser.parse_args()
    os.environ["MAVLINK20"] = "1"
    from pymavlink import mavutil

    autopilot, addresses = free_address(), [free_address() for _ in range(args.vehicles)]
    with tempfile.TemporaryDirectory() as folder:
        agents = []
        for number, address in enumerate(addresses):
            words = [args.peakflock.resolve(), "vehicle", EXAMPLE / "pond.toml", "--id", str(number)]
            words += ["--set", f"swarm.agents={args.vehicles}", "--set", f"duration={args.seconds}"]
            words += ["--listen", address, "--peers", ",".join(addresses), "--stale-after", "1"]
            driver = [sys.executable, EXAMPLE / "driver.py", "--origin", "10", "60", "--start", str(9 * number), "10"]
            words += ["--", *driver] if number else ["--mavlink", f"udpin:{autopilot}", "--sensor", "VALUE"]
            agents.append(subprocess.Popen(words, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL))
        try:
            delays = fly(
                mavutil.mavlink_connection(f"udpout:{autopilot}", source_system=1, source_component=1), agents[0]
            )
        finally:
            for agent in agents:
                agent.kill()
                agent.wait()
    cuts = statistics.quantiles(delays, n=1000)
    print(f"{len(delays)} fixes: median {cuts[499]:.2f} ms, 99th percentile {cuts[989]:.2f} ms, ", end="")
    print(f"99.9th {cuts[998]:.2f} ms, longest {max(delays):.2f} ms")


if __name__ == "__main__":
    main()
