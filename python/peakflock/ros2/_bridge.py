"""The node that turns messages into the driver's lines, and orders into messages."""

import json
import math
import time
from argparse import Namespace
from contextlib import suppress
from functools import reduce
from importlib import import_module
from typing import Any, TextIO

from geometry_msgs.msg import PointStamped, Twist, TwistStamped
from nav_msgs.msg import Odometry
from rclpy.clock import Clock, ClockType  # type: ignore[attr-defined]  # Older releases have it only here.
from rclpy.duration import Duration
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, qos_profile_sensor_data
from sensor_msgs.msg import Imu, NavSatFix, NavSatStatus
from std_msgs.msg import Float64

from ._steering import steer, yaw_of

COMMAND_SECONDS = 0.05
STALE_HEADING_SECONDS = 1.0
WARNING_SECONDS = 5.0
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)


class Bridge:
    def __init__(self, node: Node, options: Namespace, lines: TextIO) -> None:
        self._node = node
        self._options = options
        self._lines = lines
        self._axes = ("lon", "lat") if options.fix else ("x", "y")
        self._frame = "earth"
        self._started = time.monotonic()
        self._is_subscribed = False
        self._is_stamped = False
        self._has_position = False
        self._has_reading = False
        # Each with the time at which it lapses.
        self._order = ((0.0, 0.0), -math.inf)
        self._heading = (0.0, -math.inf)
        self._commands = node.create_publisher(TwistStamped if options.stamped else Twist, options.cmd_vel, 1)
        self._place = node.create_publisher(NavSatFix if options.fix else PointStamped, "~/estimate", LATCHED)
        self._figures = {name: node.create_publisher(Float64, f"~/{name}", LATCHED) for name in ("value", "confidence")}
        for kind, topic, take in [
            (NavSatFix, options.fix, self._take_fix),
            (Odometry, options.odometry, self._take_odometry),
            (Imu, options.imu, self._take_imu),
        ]:
            if topic:
                # A best-effort subscriber hears every publisher, and a reliable one would miss most sensors.
                node.create_subscription(kind, topic, take, qos_profile_sensor_data)
        # Orders lapse by the wall, even if simulated time stands still.
        node.create_timer(COMMAND_SECONDS, self._step, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def obey(self, order: dict[str, Any]) -> None:
        """Takes an order, on any thread."""
        east, north = order["velocity"]
        self._order = ((float(east), float(north)), time.monotonic() + order.get("valid_for", 0.0))
        if "estimate" in order:
            self._publish(order["estimate"])

    def halt(self) -> None:
        self._command(0.0, 0.0, 0.0)
        self._commands.wait_for_all_acked(Duration(seconds=1))

    def _step(self) -> None:
        now = time.monotonic()
        velocity, lapses = self._order
        yaw, heading_lapses = self._heading
        has_heading = self._options.drive == "world" or now < heading_lapses
        may_move = now < lapses and has_heading
        turn_rate = math.radians(self._options.turn_rate)
        self._command(*steer(self._options.drive, velocity if may_move else (0.0, 0.0), yaw, turn_rate))

        if not self._is_subscribed:
            self._subscribe_to_readings()
        if not (self._has_position and self._has_reading):
            self._say(dict.fromkeys(self._axes))
        needs = {"position": self._has_position, "reading": self._has_reading, "heading": has_heading}
        awaited = ", ".join(need for need, has in needs.items() if not has)
        if awaited and now > self._started + WARNING_SECONDS:
            self._node.get_logger().warning(f"waiting for a {awaited}", throttle_duration_sec=WARNING_SECONDS)

    def _subscribe_to_readings(self) -> None:
        """Its first publisher tells the topic's type."""
        topic = self._options.reading
        for publisher in self._node.get_publishers_info_by_topic(self._node.resolve_topic_name(topic))[:1]:
            package, _, name = publisher.topic_type.rpartition("/")
            kind = getattr(import_module(package.replace("/", ".")), name)
            self._node.create_subscription(kind, topic, self._take_reading, qos_profile_sensor_data)
            self._is_subscribed = True

    def _take_fix(self, fix: NavSatFix) -> None:
        is_fixed = fix.status.status >= NavSatStatus.STATUS_FIX
        self._take_position(fix, fix.longitude if is_fixed else math.nan, fix.latitude)

    def _take_odometry(self, odometry: Odometry) -> None:
        pose = odometry.pose.pose
        if not self._options.imu:
            self._take_heading(pose.orientation)
        if not self._options.fix:
            self._frame = odometry.header.frame_id
            self._take_position(odometry, pose.position.x, pose.position.y)

    def _take_imu(self, imu: Imu) -> None:
        # This is how an IMU says that it knows no orientation.
        if imu.orientation_covariance[0] != -1:
            self._take_heading(imu.orientation)

    def _take_heading(self, orientation: Any) -> None:
        if (yaw := yaw_of(orientation)) is not None:
            self._heading = (yaw, time.monotonic() + STALE_HEADING_SECONDS)

    def _take_position(self, message: Any, x: float, y: float) -> None:
        is_known = math.isfinite(x + y)
        self._has_position |= is_known
        self._is_stamped = _stamp_of(message) is not None
        # The agent gives up on a sensor that is silent while positions come, so they wait for it to warm up.
        if is_known and self._has_reading:
            self._say({self._axes[0]: x, self._axes[1]: y, "time": _stamp_of(message)})
        else:
            self._say(dict.fromkeys(self._axes))

    def _take_reading(self, message: Any) -> None:
        field = self._options.field
        try:
            value = float(reduce(_part_of, field.split("."), message))
        except IndexError:
            return
        except (AttributeError, TypeError, ValueError):
            kind = type(message).__name__
            known = ", ".join(message.get_fields_and_field_types())
            raise SystemExit(f"error: --field {field} is no number in {kind}, whose fields are {known}") from None
        if math.isfinite(value):
            self._has_reading = True
            self._say({"value": value, "time": _stamp_of(message) if self._is_stamped else None})

    def _say(self, line: dict[str, Any]) -> None:
        # If the agent is gone, its orders have ended too, and that ends the driver.
        with suppress(BrokenPipeError):
            print(json.dumps(line), file=self._lines, flush=True)

    def _command(self, x: float, y: float, turn: float) -> None:
        twist = Twist()
        twist.linear.x, twist.linear.y, twist.angular.z = x, y, turn
        frame = "map" if self._options.drive == "world" else "base_link"
        self._commands.publish(self._headed(TwistStamped(twist=twist), frame) if self._options.stamped else twist)

    def _publish(self, estimate: dict[str, float | None]) -> None:
        numbers = {name: math.nan if number is None else float(number) for name, number in estimate.items()}
        x, y = (numbers[axis] for axis in self._axes)
        if self._options.fix:
            place = NavSatFix(longitude=x, latitude=y, altitude=math.nan)
            place.status.status = NavSatStatus.STATUS_FIX
        else:
            place = PointStamped()
            place.point.x, place.point.y = x, y
        self._place.publish(self._headed(place, self._frame))
        for name, publisher in self._figures.items():
            publisher.publish(Float64(data=numbers[name]))

    def _headed(self, message: Any, frame: str) -> Any:
        message.header.stamp = self._node.get_clock().now().to_msg()
        message.header.frame_id = frame
        return message


def _part_of(message: Any, name: str) -> Any:
    return message[int(name)] if name.isdigit() else getattr(message, name)


def _stamp_of(message: Any) -> float | None:
    """None if the message has no header, or nobody has filled it in."""
    header = getattr(message, "header", None)
    return (header and header.stamp.sec + header.stamp.nanosec / 1e9) or None
