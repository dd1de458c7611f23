"""From a velocity east and north to what a Twist says. As in REP 103, yaw is anticlockwise from east."""

import math
from typing import Any

# A heading error is turned away in about this time, which is slow enough for a command at 20 Hz.
TURNING_SECONDS = 0.5


def yaw_of(orientation: Any) -> float | None:
    """None for a quaternion that is no rotation, as one that was never filled in may be."""
    x, y, z, w = orientation.x, orientation.y, orientation.z, orientation.w
    if not math.isclose(math.hypot(x, y, z, w), 1.0, abs_tol=0.1):
        return None
    return math.atan2(2 * (w * z + x * y), w * w + x * x - y * y - z * z)


def steer(drive: str, velocity: tuple[float, float], yaw: float, turn_rate: float) -> tuple[float, float, float]:
    """The Twist's `linear.x`, `linear.y` and `angular.z`."""
    east, north = velocity
    speed = math.hypot(east, north)
    if drive == "world" or speed == 0:
        return east, north, 0.0
    error = math.remainder(math.atan2(north, east) - yaw, math.tau)
    if drive == "holonomic":
        return speed * math.cos(error), speed * math.sin(error), 0.0
    # Only the ordered direction is known to be inside the fence, so it turns on the spot while 45 degrees off.
    forward = speed * math.cos(2 * error) if abs(error) < math.pi / 4 else 0.0
    return forward, 0.0, max(-turn_rate, min(error / TURNING_SECONDS, turn_rate))
