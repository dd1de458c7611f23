"""One boat on each kind of link, and all that can go wrong on one."""

import os
import socket
import subprocess
import sys
import time
import tty

import pytest
from conftest import free_port, wait_for
from rover import GUIDED, Rover, mavlink, mavutil

SENSOR = "import time\nwhile True:\n    print('{\"value\": 4.25}', flush=True)\n    time.sleep(0.1)"


class Serial(mavutil.mavfile):
    """The autopilot's end of a pseudo-terminal, whose other end has a name that outlasts unplugging."""

    def __init__(self, name):
        self.name = name
        self.plug_in()
        super().__init__(self.port, str(name))

    def plug_in(self):
        port, self.other_end = os.openpty()
        tty.setraw(self.other_end)
        os.set_blocking(port, False)
        self.port = port
        self.name.unlink(missing_ok=True)
        self.name.symlink_to(os.ttyname(self.other_end))

    def replug(self):
        old = [self.port, self.other_end]
        self.plug_in()
        for end in old:
            os.close(end)

    def recv(self, count=None):
        try:
            return os.read(self.port, count or 1)
        except OSError:
            return b""

    def write(self, data):
        try:
            os.write(self.port, data)
        except OSError:
            return


def launched(link):
    boat = Rover(link, 4, (100.0, 100.0))
    boat.launch()
    boat.start()
    return boat


def values(workshop):
    rows = (workshop.folder / "out/readings.csv").read_text().splitlines()[1:]
    return [float(row.split(",")[3]) for row in rows]


@pytest.mark.parametrize(
    "theirs, ours, readings, low, high",
    [
        ("udpin", "udpout", ["--sensor", "WATER_DEPTH.distance"], 4.8, 6.2),
        ("tcpin", "tcpout", ["--", sys.executable, "-c", SENSOR], 4.25, 4.25),
    ],
)
def test_a_boat_is_steered_and_stopped_at_ctrl_c(workshop, theirs, ours, readings, low, high):
    workshop.mission(agents=1, seconds=100)
    address = f"127.0.0.1:{free_port()}"
    boat = launched(mavutil.mavlink_connection(f"{theirs}:{address}"))
    agent = workshop.peakflock(f"vehicle lake.toml --id 0 --out out --mavlink {ours}:{address}", *readings)
    wait_for("the boat to move", lambda: boat.speed > 3)
    agent.terminate()
    wait_for("a stop", lambda: boat.target[0] == "position", seconds=2)
    assert agent.wait(20) == 1
    boat.stop()
    assert not boat.misdeeds and low <= min(values(workshop)) <= max(values(workshop)) <= high


def test_a_serial_port_that_vanishes_in_a_reboot_is_opened_again(workshop):
    workshop.mission(agents=1, seconds=24)
    port = Serial(workshop.folder / "ttyACM0")
    boat = launched(port)
    agent = workshop.peakflock("vehicle lake.toml --id 0 --out out --mavlink serial:./ttyACM0:115200 --sensor TEMP")
    wait_for("the boat to move", lambda: boat.speed > 3)
    boat.armed = False
    port.replug()
    boat.boot()
    time.sleep(4)
    assert abs(boat.speed) < 0.2
    boat.launch()
    wait_for("the boat to go on", lambda: boat.speed > 1)
    assert agent.wait(40) == 0
    boat.stop()
    link = workshop.summary("out")["link"]
    assert (link["reboots"], link["reopenings"], boat.misdeeds) == (1, 1, [])


def test_junk_a_lost_fix_and_a_second_autopilot_are_survived_and_counted(workshop):
    workshop.mission(agents=1, seconds=24)
    port = free_port()
    boat = launched(mavutil.mavlink_connection(f"udpout:127.0.0.1:{port}"))
    agent = workshop.peakflock(f"vehicle lake.toml --id 0 --out out --mavlink udpin:127.0.0.1:{port} --sensor TEMP")
    wait_for("the boat to move", lambda: boat.speed > 3)
    other = Rover(mavutil.mavlink_connection(f"udpout:127.0.0.1:{port}"), 5, (20.0, 20.0))
    other.intervals |= {mavlink.MAVLINK_MSG_ID_GLOBAL_POSITION_INT: 0.05, mavlink.MAVLINK_MSG_ID_GPS_RAW_INT: 0.5}
    other.launch()
    other.start()
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as noise:
        for junk in [b"", b"$GPGGA,,,,,,0*66\r\n", bytes([0xFD, 1, 0, 0, 0, 4, 1, 0x10, 0xA4, 1, 9, 1, 2])]:
            noise.sendto(junk, ("127.0.0.1", port))
            time.sleep(0.3)
    boat.fix_type = 1
    wait_for("a stop", lambda: boat.target[0] == "position", seconds=2)
    time.sleep(3)
    boat.fix_type = 3
    wait_for("the boat to go on", lambda: boat.target[0] == "velocity")
    assert agent.wait(40) == 0

    counts = {"junk_bytes": 18, "unknown_messages": 1, "lost_fixes": 1, "other_systems": 1, "reboots": 0}
    assert counts.items() <= workshop.summary("out")["link"].items()
    assert not boat.misdeeds and not other.setpoints and boat.mode == GUIDED

    # With both there from the start, it does not pick one until it is told which.
    words = f"vehicle lake.toml --id 0 --out again --mavlink udpin:127.0.0.1:{port} --sensor TEMP"
    refused = workshop.finished(words)
    assert refused.returncode == 2 and "4 and 5" in refused.stderr
    boat.setpoints.clear()
    workshop.peakflock(f"{words} --system 5", stderr=subprocess.DEVNULL)
    wait_for("the other to move", lambda: other.speed > 3)
    assert not boat.setpoints
    boat.stop()
    other.stop()
