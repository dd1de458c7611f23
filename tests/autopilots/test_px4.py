"""MAVSDK's server plugins as PX4, and its reader of QGroundControl's plans."""

import csv
import itertools
import json
import math
import threading
import time

from conftest import free_port, wait_for
from mavsdk import ComponentType, Configuration, Mavsdk
from mavsdk.plugins import telemetry_server as telemetry
from mavsdk.plugins.action_server import ActionServer, FlightMode
from mavsdk.plugins.mavlink_direct_server import MavlinkDirectServer
from mavsdk.plugins.mission_raw import MissionRaw
from rover import degrees, field, metres


class Drone(threading.Thread):
    """The plugins have no dynamics, so it moves at whatever velocity it is sent while in OFFBOARD."""

    def __init__(self, port):
        super().__init__(daemon=True)
        self.sdk = Mavsdk(Configuration.create_with_component_type(ComponentType.AUTOPILOT))
        self.sdk.add_any_connection(f"udpout://127.0.0.1:{port}")
        component = self.sdk.server_component()
        self.actions = ActionServer(component)
        self.telemetry = telemetry.TelemetryServer(component)
        self.direct = MavlinkDirectServer(component)
        self.setpoints, self.commands = [], []
        self.direct.subscribe_message("SET_POSITION_TARGET_LOCAL_NED", self.hear)
        self.direct.subscribe_message("COMMAND_LONG", self.hear)
        self.east, self.north = 40.0, 40.0
        self.running = True
        self.set_mode(FlightMode.POSCTL)
        self.actions.set_armed_state(True)
        self.start()

    def hear(self, message, _=None):
        fields = json.loads(message.fields_json)
        if message.message_name == "COMMAND_LONG":
            self.commands.append(fields["command"])
        else:
            self.setpoints.append((time.monotonic(), fields))

    def set_mode(self, mode):
        self.mode = mode
        self.actions.set_flight_mode(mode)

    def run(self):
        while self.running:
            time.sleep(0.1)
            if self.mode == FlightMode.OFFBOARD:
                self.east += 0.1 * self.setpoints[-1][1]["vy"]
                self.north += 0.1 * self.setpoints[-1][1]["vx"]
            lon, lat = degrees(self.east, self.north)
            gps = telemetry.RawGps(0, lat, lon, *[1.0] * 11)
            self.telemetry.publish_raw_gps(gps, telemetry.GpsInfo(12, telemetry.FixType.FIX_3D))
            position = telemetry.Position(lat, lon, 30.0, 30.0)
            self.telemetry.publish_position(position, telemetry.VelocityNed(0, 0, 0), telemetry.Heading(0))
            height = 5 + 10 * field(self.east, self.north)
            self.telemetry.publish_distance_sensor(telemetry.DistanceSensor(0.2, 50.0, height))

    def speeds(self, since):
        return [math.hypot(fields["vx"], fields["vy"]) for came, fields in self.setpoints if came > since]


def test_setpoints_never_stop_and_move_it_only_in_offboard(workshop):
    # A tick is longer than PX4 waits for a setpoint.
    workshop.mission(agents=1, seconds=600, tick=2)
    port = free_port()
    link = f"--mavlink udpin:127.0.0.1:{port} --sensor DISTANCE_SENSOR.current_distance"
    agent = workshop.peakflock(f"vehicle lake.toml --id 0 --out out {link}")
    drone = Drone(port)
    wait_for("setpoints before OFFBOARD", lambda: len(drone.setpoints) > 15)
    assert max(drone.speeds(0)) == 0
    drone.set_mode(FlightMode.OFFBOARD)
    wait_for("the drone to move", lambda: math.dist((drone.east, drone.north), (40, 40)) > 20)
    drone.set_mode(FlightMode.HOLD)
    held = time.monotonic()
    time.sleep(5)
    assert max(drone.speeds(held + 1.5)) == 0
    drone.set_mode(FlightMode.OFFBOARD)
    wait_for("the drone to go on", lambda: max(drone.speeds(held + 5), default=0) > 1)
    agent.terminate()
    agent.wait(10)
    drone.running = False
    drone.join()

    times = [came for came, _ in drone.setpoints]
    assert max(later - earlier for earlier, later in itertools.pairwise(times)) < 0.5
    assert len(times) > 9 * (times[-1] - times[0]) and drone.speeds(0)[-1] == 0
    assert {(fields["type_mask"], fields["coordinate_frame"], fields["vz"]) for _, fields in drone.setpoints} == {
        (3527, 1, 0)
    }
    assert set(drone.commands) == {511} and max(drone.speeds(0)) < 8.01
    with open(workshop.folder / "out/readings.csv") as log:
        rows = list(csv.DictReader(log))
    truth = [500 + 1000 * field(*metres(float(row["lon"]), float(row["lat"]))) for row in rows]
    assert rows and all(abs(float(row["value"]) - true) < 3 for row, true in zip(rows, truth))
    drone.sdk.destroy()


def distance_to_leg(point, start, end):
    along = [b - a for a, b in zip(start, end)]
    share = sum((p - a) * d for p, a, d in zip(point, start, along)) / max(math.hypot(*along) ** 2, 1e-9)
    return math.dist(point, [a + min(max(share, 0), 1) * d for a, d in zip(start, along)])


def test_a_rehearsed_track_is_read_back_as_a_mission_with_its_fence(workshop):
    workshop.mission(agents=2, seconds=120)
    island = [degrees(*corner) for corner in [(80, 80), (120, 80), (120, 120), (80, 120), (80, 80)]]
    (workshop.folder / "island.geojson").write_text(json.dumps({"type": "Polygon", "coordinates": [island]}))
    run = "run lake.toml --in-process --set region.no_go=island.geojson --force --out out --plans"
    port = free_port()
    drone = Drone(port)
    station = Mavsdk(Configuration.create_with_component_type(ComponentType.GROUND_STATION))
    station.add_any_connection(f"udpin://127.0.0.1:{port}")
    reader = MissionRaw(station.first_autopilot(10.0))

    for words, height, around in [("boats", 0, [178]), ("drones --altitude 25", 25, [22, 178, 20])]:
        ran = workshop.finished(f"{run} {words}")
        assert ran.returncode == 0, ran.stderr
        plan = reader.import_qgroundcontrol_mission(str(workshop.folder / words.split()[0] / "vehicle-1.plan"))
        assert [item.command for item in plan.mission_items if item.command != 16] == around
        assert [item.param2 for item in plan.mission_items if item.command == 178] == [8]
        waypoints = [item for item in plan.mission_items if item.command == 16]
        assert {(item.z, item.frame in (3, 6)) for item in waypoints} == {(height, True)}
        legs = list(itertools.pairwise(metres(item.y / 1e7, item.x / 1e7) for item in waypoints))
        with open(workshop.folder / "out/tracks.csv") as tracks:
            track = [metres(float(row["x"]), float(row["y"])) for row in csv.DictReader(tracks) if row["agent"] == "1"]
        assert 3 < len(legs) < len(track) / 4
        assert max(min(distance_to_leg(point, *leg) for leg in legs) for point in track) < 1.05
        fence = {(item.command, *map(round, metres(item.y / 1e7, item.x / 1e7))) for item in plan.geofence_items}
        assert fence == {(5001, x, y) for x in (0, 200) for y in (0, 200)} | {
            (5002, x, y) for x in (80, 120) for y in (80, 120)
        }
    drone.running = False
    drone.join()
    station.destroy()
    drone.sdk.destroy()
