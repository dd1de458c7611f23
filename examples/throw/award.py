"""An award program: simulates a throw, and scores its miss and its effort.

To make your own, replace `award`. The loop at the end is the whole protocol.
"""

import json
import math
import sys

GRAVITY = 9.81
DRAG = 0.02
STEP_SECONDS = 0.02


def landing(angle: float, speed: float, wind: float) -> float:
    x, y = 0.0, 1.8
    vx, vy = speed * math.cos(angle), speed * math.sin(angle)
    while y + vy * STEP_SECONDS > 0:
        x, y = x + vx * STEP_SECONDS, y + vy * STEP_SECONDS
        slowing = DRAG * math.hypot(vx - wind, vy)
        vx -= slowing * (vx - wind) * STEP_SECONDS
        vy -= (GRAVITY + slowing * vy) * STEP_SECONDS
    return x - y * vx / vy


def award(observation: list[float], response: list[float]) -> float | None:
    """Higher is better. Return None for a response that cannot be evaluated."""
    distance, wind = observation
    degrees, speed = response
    miss = landing(math.radians(degrees), speed, wind) - distance
    return -(miss**2) - 0.01 * speed**2


if __name__ == "__main__":
    for line in sys.stdin:
        request = json.loads(line)
        # A random award should draw from request["seed"], so that runs repeat.
        awards = [award(request["observation"], response) for response in request["responses"]]
        print(json.dumps({"awards": awards}), flush=True)
