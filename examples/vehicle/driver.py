"""A driver for `peakflock vehicle` that fakes a vehicle and its sensor.

To drive a real one, keep `main` and replace `FakeVehicle` with calls to your autopilot and sensor.
"""

import argparse
import json
import math
import queue
import random
import sys
import threading
import time
from typing import Any

METRES_PER_DEGREE = 111_320.0
# x, y, height and width in metres. The highest is the furthest from the start.
HILLS = [(72.0, 68.0, 1.0, 14.0), (25.0, 35.0, 0.55, 12.0), (75.0, 18.0, 0.4, 10.0)]


class FakeVehicle:
    """A point that moves at the ordered velocity, over hills, in metres east and north."""

    def __init__(self, start: list[float], origin: list[float] | None) -> None:
        self.east, self.north = start
        self.origin = origin
        self.velocity = [0.0, 0.0]
        self.moved_at = self.expires_at = time.monotonic()

    def steer(self, velocity: list[float], seconds: float) -> None:
        """Holds the velocity, and stops if no other order comes in time."""
        self.move()
        self.velocity, self.expires_at = velocity, self.moved_at + seconds

    def move(self) -> None:
        now = time.monotonic()
        seconds = max(min(now, self.expires_at) - self.moved_at, 0.0)
        self.east += self.velocity[0] * seconds
        self.north += self.velocity[1] * seconds
        self.moved_at = now

    def measure(self) -> dict[str, float]:
        self.move()
        value = random.gauss(0.0, 0.05) + sum(
            height * math.exp(-((math.hypot(self.east - x, self.north - y) / width) ** 2))
            for x, y, height, width in HILLS
        )
        if self.origin is None:
            return {"x": self.east, "y": self.north, "value": value}
        lon, lat = self.origin
        lon += self.east / (METRES_PER_DEGREE * math.cos(math.radians(lat)))
        return {"lon": lon, "lat": lat + self.north / METRES_PER_DEGREE, "value": value}


def read_orders(orders: "queue.Queue[dict[str, Any] | None]") -> None:
    try:
        for line in sys.stdin:
            orders.put(json.loads(line))
    finally:
        orders.put(None)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--start", nargs=2, type=float, default=[10.0, 10.0], metavar=("X", "Y"))
    parser.add_argument("--origin", nargs=2, type=float, metavar=("LON", "LAT"), help="report in degrees")
    parser.add_argument("--rate", type=float, default=20.0, help="positions per second")
    args = parser.parse_args()

    vehicle = FakeVehicle(args.start, args.origin)
    orders: queue.Queue[dict[str, Any] | None] = queue.Queue()
    threading.Thread(target=read_orders, args=(orders,), daemon=True).start()
    due = time.monotonic()
    try:
        while True:
            if time.monotonic() >= due:
                print(json.dumps(vehicle.measure()), flush=True)
                due = time.monotonic() + 1.0 / args.rate
            try:
                order = orders.get(timeout=max(due - time.monotonic(), 0.0))
            except queue.Empty:
                continue
            if order is None:
                return
            vehicle.steer(order["velocity"], order.get("valid_for", 0.0))
    except BrokenPipeError:
        pass
    finally:
        # The agent has ended or died, so nobody is steering.
        vehicle.steer([0.0, 0.0], 0.0)


if __name__ == "__main__":
    main()
