"""A driver for `peakflock vehicle` on ROS 2: positions and readings in, Twist and the estimate out."""

import argparse
import json
import os
import signal
import sys
import threading
from collections.abc import Callable
from typing import Any

EXAMPLE = """\
example:
  peakflock vehicle mission.toml --id 0 -- python -m peakflock.ros2 --fix /gps/fix --imu /imu --reading /chlorophyll

The estimate is published on ~/estimate, ~/value and ~/confidence. Arguments from --ros-args on go to ROS 2."""


def parse(arguments: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "python -m peakflock.ros2", description=__doc__, epilog=EXAMPLE, formatter_class=argparse.RawTextHelpFormatter
    )
    add = parser.add_argument
    add("--fix", metavar="TOPIC", help="NavSatFix, for a region in longitude and latitude")
    add("--odometry", metavar="TOPIC", help="Odometry: the position without --fix, and the heading without --imu")
    add("--imu", metavar="TOPIC", help="Imu: the heading, anticlockwise from east")
    add("--reading", metavar="TOPIC", required=True, help="the sensor, in any type of message")
    add("--field", default="data", help="the number in that message, such as temperature or data.0 (default: data)")
    add("--cmd-vel", metavar="TOPIC", default="cmd_vel", help="where Twist goes (default: cmd_vel)")
    add("--stamped", action="store_true", help="send TwistStamped")
    add(
        "--drive",
        choices=["differential", "holonomic", "world"],
        default="differential",
        help="forward and a turn (default); forward and left; or east and north, which needs no heading",
    )
    add("--turn-rate", type=float, default=60.0, metavar="DEGREES", help="the most in a second (default: 60)")
    options = parser.parse_args(arguments[: arguments.index("--ros-args")] if "--ros-args" in arguments else arguments)
    if not (options.fix or options.odometry):
        parser.error("the position needs --fix or --odometry")
    if not (options.imu or options.odometry or options.drive == "world"):
        parser.error("the heading needs --imu or --odometry; or pass --drive world if Twist means east and north")
    if not options.turn_rate > 0:
        parser.error("--turn-rate must be above 0")
    return options


def read_orders(obey: Callable[[dict[str, Any]], None], ended: threading.Event) -> None:
    try:
        # Not sys.stdin, whose lock the interpreter needs in order to exit.
        with open(0, closefd=False) as orders:
            for line in orders:
                obey(json.loads(line))
    finally:
        ended.set()


def main() -> None:
    options = parse(sys.argv[1:])
    # The middleware prints to standard output at times, which the agent would take for a garbled line.
    lines = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    try:
        import rclpy
        from rclpy.signals import SignalHandlerOptions

        from ._bridge import Bridge
    except ImportError as cause:
        sys.exit(f"error: {cause}; source ROS 2's setup file, and use the Python that it was built for")

    # ROS 2's own handlers would shut the node down before it could send a stop.
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    ended = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: ended.set())
    node = rclpy.create_node("peakflock")
    bridge = Bridge(node, options, lines)
    threading.Thread(target=read_orders, args=(bridge.obey, ended), daemon=True).start()
    executor = rclpy.get_global_executor()
    executor.add_node(node)
    try:
        while not ended.is_set():
            executor.spin_once()
    finally:
        bridge.halt()
    node.destroy_node()
    rclpy.shutdown()


if __name__ == "__main__":
    main()
