"""A robot as a ROS 2 node of its own. It knows nothing of peakflock, and prints what it hears as JSON lines."""

import json
import math
import sys
import time

import rclpy
from geometry_msgs.msg import PointStamped, Twist, TwistStamped
from nav_msgs.msg import Odometry
from pyproj import Proj
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import Imu, NavSatFix, NavSatStatus, Temperature
from std_msgs.msg import Float32, Float64

PLANE = Proj("+proj=tmerc +lon_0=10 +lat_0=60 +ellps=WGS84")
TOP = (28.0, 24.0)


def say(**facts):
    print(json.dumps(facts), flush=True)


class Rover:
    """It holds its last command for ever, so only the driver can stop it."""

    def __init__(self, node, has_gps):
        self.node = node
        self.x, self.y, self.yaw = 8.0, 8.0, 2.5
        self.twist = Twist()
        self.moved = time.monotonic()
        kinds = {"fix": NavSatFix, "imu": Imu, "temperature": Temperature, "odom": Odometry, "chl": Float32}
        self.topics = {name: node.create_publisher(kind, name, qos_profile_sensor_data) for name, kind in kinds.items()}
        node.create_subscription(Twist, "cmd_vel", self.command, 10)
        node.create_subscription(TwistStamped, "stamped", lambda stamped: self.command(stamped.twist), 10)
        node.create_subscription(NavSatFix if has_gps else PointStamped, "peakflock/estimate", self.estimate, 1)
        node.create_subscription(Float64, "peakflock/value", lambda value: say(value=value.data), 1)
        node.create_timer(0.04, self.sense)

    def command(self, twist):
        self.move()
        self.twist = twist
        say(twist=[twist.linear.x, twist.linear.y, twist.angular.z], at=[self.x, self.y])

    def estimate(self, place):
        is_fix = isinstance(place, NavSatFix)
        say(estimate=PLANE(place.longitude, place.latitude) if is_fix else [place.point.x, place.point.y])

    def move(self):
        now = time.monotonic()
        seconds, self.moved = now - self.moved, now
        step = complex(self.twist.linear.x, self.twist.linear.y) * complex(math.cos(self.yaw), math.sin(self.yaw))
        self.x += step.real * seconds
        self.y += step.imag * seconds
        self.yaw += self.twist.angular.z * seconds

    def sense(self):
        self.move()
        value = math.exp(-((math.dist((self.x, self.y), TOP) / 12) ** 2))
        lon, lat = PLANE(self.x, self.y, inverse=True)
        fix = NavSatFix(longitude=lon, latitude=lat, status=NavSatStatus(status=NavSatStatus.STATUS_FIX))
        odom, imu = Odometry(), Imu()
        odom.pose.pose.position.x, odom.pose.pose.position.y = self.x, self.y
        for orientation in (odom.pose.pose.orientation, imu.orientation):
            orientation.z, orientation.w = math.sin(self.yaw / 2), math.cos(self.yaw / 2)
        stamp = self.node.get_clock().now().to_msg()
        for name, message in {
            "fix": fix,
            "imu": imu,
            "odom": odom,
            "temperature": Temperature(temperature=value),
        }.items():
            message.header.stamp = stamp
            self.topics[name].publish(message)
        self.topics["chl"].publish(Float32(data=value))


if __name__ == "__main__":
    rclpy.init()
    rover = rclpy.create_node("rover")
    Rover(rover, has_gps=sys.argv[1] == "gps")
    rclpy.spin(rover)
