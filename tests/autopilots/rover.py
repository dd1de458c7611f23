"""A boat with inertia on pymavlink, which takes setpoints as ArduPilot Rover does. It is no autopilot."""

import math
import os
import random
import threading
import time

os.environ["MAVLINK20"] = "1"
from pymavlink import mavutil  # noqa: E402

mavlink = mavutil.mavlink

ORIGIN = (10.0, 60.0)
METRES_PER_DEGREE = (55_800.0, 111_412.0)
# East, north, height and width in metres. The highest is the farthest from the jetty.
HILLS = [(140.0, 135.0, 1.0, 35.0), (50.0, 70.0, 0.5, 25.0)]
MANUAL, GUIDED = 0, 15
INERTIA_SECONDS = 0.8
TURN_RADIANS_A_SECOND = math.radians(180)
VELOCITY_LAPSES_SECONDS = 3.0
WAYPOINT_RADIUS = 2.0


def degrees(east, north):
    return ORIGIN[0] + east / METRES_PER_DEGREE[0], ORIGIN[1] + north / METRES_PER_DEGREE[1]


def metres(lon, lat):
    return (lon - ORIGIN[0]) * METRES_PER_DEGREE[0], (lat - ORIGIN[1]) * METRES_PER_DEGREE[1]


def packed(east, north):
    """The latitude and the longitude, as MAVLink has them."""
    return [round(1e7 * angle) for angle in reversed(degrees(east, north))]


def field(east, north):
    return sum(top * math.exp(-((math.hypot(east - x, north - y) / width) ** 2)) for x, y, top, width in HILLS)


class Rover(threading.Thread):
    """`fence` holds a command, its first parameter and a place for each item. A test is its pilot."""

    def __init__(self, link, system, start, fence=()):
        super().__init__(daemon=True)
        self.link, self.fence = link, fence
        self.link.mav.srcSystem, self.link.mav.srcComponent = system, 1
        self.east, self.north = start
        self.heading, self.speed = math.pi / 2, 0.0
        self.mode, self.armed, self.fix_type = MANUAL, False, 3
        self.stick = (0.0, 0.0)
        self.parameters = {"FENCE_ENABLE": bool(fence), "FENCE_TYPE": 4, "FENCE_RADIUS": 300, "FENCE_MARGIN": 2}
        self.random = random.Random(system)
        self.track, self.setpoints, self.misdeeds = [], [], []
        self.companion = None
        self.running = True
        self.boot()
        self.booted -= 60

    def boot(self):
        """It streams no position until it is asked to."""
        self.booted = time.monotonic()
        self.target = None
        self.intervals = {mavlink.MAVLINK_MSG_ID_HEARTBEAT: 1.0, mavlink.MAVLINK_MSG_ID_NAMED_VALUE_FLOAT: 0.1}
        self.due = {}

    def set_mode(self, mode):
        self.mode, self.target = mode, None

    def launch(self):
        self.armed = True
        self.set_mode(GUIDED)

    def stop(self):
        self.running = False
        self.join()

    def run(self):
        then = time.monotonic()
        while self.running:
            time.sleep(0.02)
            while message := self.link.recv_msg():
                self.hear(message)
            now = time.monotonic()
            self.sail(now, now - then)
            then = now
            for kind, interval in list(self.intervals.items()):
                if now >= self.due.get(kind, 0.0):
                    self.due[kind] = max(self.due.get(kind, 0.0) + interval, now)
                    self.send(kind, round(1000 * (now - self.booted)))

    def wanted(self, now):
        """A heading, clockwise from north, and a speed."""
        if self.mode != GUIDED:
            return self.stick
        if self.target and self.target[0] == "velocity" and now - self.target[3] < VELOCITY_LAPSES_SECONDS:
            return self.target[1:3]
        if self.target and self.target[0] == "position":
            east, north = self.target[1] - self.east, self.target[2] - self.north
            if math.hypot(east, north) > WAYPOINT_RADIUS:
                return math.atan2(east, north), min(math.hypot(east, north) / 2, 5.0)
        return self.heading, 0.0

    def sail(self, now, seconds):
        heading, speed = self.wanted(now) if self.armed else (self.heading, 0.0)
        most = TURN_RADIANS_A_SECOND * seconds
        self.heading += max(-most, min(most, math.remainder(heading - self.heading, math.tau)))
        self.speed += (speed - self.speed) * min(seconds / INERTIA_SECONDS, 1.0)
        self.east += self.speed * math.sin(self.heading) * seconds
        self.north += self.speed * math.cos(self.heading) * seconds
        self.track.append((now, self.east, self.north, self.speed))

    def send(self, kind, milliseconds):
        mav = self.link.mav
        lat, lon = packed(self.east, self.north) if self.fix_type >= 3 else (0, 0)
        if kind == mavlink.MAVLINK_MSG_ID_HEARTBEAT:
            mav.heartbeat_send(mavlink.MAV_TYPE_SURFACE_BOAT, 3, 1 | 128 * self.armed, self.mode, 4)
        elif kind == mavlink.MAVLINK_MSG_ID_GLOBAL_POSITION_INT:
            mav.global_position_int_send(milliseconds, lat, lon, 0, 0, 0, 0, 0, 0)
        elif kind == mavlink.MAVLINK_MSG_ID_GPS_RAW_INT:
            mav.gps_raw_int_send(1000 * milliseconds, self.fix_type, lat, lon, 0, 90, 90, 0, 0, 12)
        elif kind == mavlink.MAVLINK_MSG_ID_SYS_STATUS:
            mav.sys_status_send(0, 0, 0, 0, 16_000, 500, 90 + mav.srcSystem, 0, 0, 0, 0, 0, 0)
        elif kind == mavlink.MAVLINK_MSG_ID_WATER_DEPTH:
            mav.water_depth_send(milliseconds, 0, 1, lat, lon, 0, 0, 0, 0, 5 + self.read(), 12)
        elif kind == mavlink.MAVLINK_MSG_ID_NAMED_VALUE_FLOAT:
            mav.named_value_float_send(milliseconds, b"TEMP", 12.0)
            # The sensor is a component of its own, whose name fills the field.
            mav.srcComponent = 25
            mav.named_value_float_send(milliseconds, b"CHLOROPHYL", self.read())
            mav.srcComponent = 1

    def read(self):
        return field(self.east, self.north) + self.random.gauss(0.0, 0.03)

    def hear(self, message):
        kind, mav = message.get_type(), self.link.mav
        sender = (message.get_srcSystem(), message.get_srcComponent())
        if getattr(message, "target_system", 0) not in (0, mav.srcSystem):
            return
        if kind == "HEARTBEAT" and message.type == mavlink.MAV_TYPE_ONBOARD_CONTROLLER:
            self.companion = (*sender, message.autopilot, message.base_mode)
        elif kind == "COMMAND_LONG" and message.command == mavlink.MAV_CMD_SET_MESSAGE_INTERVAL:
            self.intervals[int(message.param1)] = message.param2 / 1e6
        elif kind in ("SET_MODE", "COMMAND_LONG", "COMMAND_INT") and sender[1] == 191:
            self.misdeeds.append(str(message))
        elif kind == "PARAM_REQUEST_READ" and message.param_id in self.parameters:
            mav.param_value_send(message.param_id.encode(), self.parameters[message.param_id], 9, 4, 65535)
        elif kind == "MISSION_REQUEST_LIST" and message.mission_type == 1:
            mav.mission_count_send(*sender, len(self.fence), 1)
        elif kind == "MISSION_REQUEST_INT" and message.mission_type == 1:
            command, first, place = self.fence[message.seq]
            mav.mission_item_int_send(*sender, message.seq, 0, command, 0, 0, first, 0, 0, 0, *packed(*place), 0, 1)
        elif kind.startswith("SET_POSITION_TARGET"):
            self.steer(message)

    def steer(self, message):
        now = time.monotonic()
        self.setpoints.append(now)
        if message.type_mask == 3527:
            target = ("velocity", math.atan2(message.vy, message.vx), math.hypot(message.vx, message.vy), now)
            if target[2] == 0:
                self.misdeeds.append("a velocity of zero, which turns it north")
        elif message.type_mask == 3576 and message.get_type().endswith("GLOBAL_INT"):
            target = ("position", *metres(message.lon_int / 1e7, message.lat_int / 1e7))
            if not any(math.dist(target[1:], past[1:3]) < 1.0 for past in self.track[-250:]):
                self.misdeeds.append("a position other than its own, which would never lapse")
        else:
            return self.misdeeds.append(str(message))
        if self.mode == GUIDED:
            self.target = target
