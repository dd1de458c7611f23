"""The log of a real ArduSub that the mavlink crate ships. It lay on a bench, disarmed and with no fix."""

import json
import socket
import struct
import subprocess
import time
from pathlib import Path

import pytest
from conftest import free_port
from rover import mavlink, mavutil, packed


@pytest.fixture(scope="module")
def log():
    crates = json.loads(subprocess.check_output(["cargo", "metadata", "--locked", "--format-version=1"]))["packages"]
    return (
        next(Path(crate["manifest_path"]).with_name("tests") for crate in crates if crate["name"] == "mavlink")
        / "log.tlog"
    )


def messages(log):
    return list(iter(mavutil.mavlink_connection(str(log)).recv_msg, None))


def test_its_readings_are_counted_as_pymavlink_counts_them_and_none_is_placed(workshop, log):
    named = [message.name for message in messages(log) if message.get_type() == "NAMED_VALUE_FLOAT"]
    listed = json.loads(workshop.finished("inspect --json", log).stdout)["variables"]
    assert listed == sorted({*named, "RANGEFINDER.distance"})
    refused = workshop.finished("map --variable camtilt", log)
    assert refused.returncode == 2 and f"none of the {named.count('CamTilt')} readings" in refused.stderr
    assert "no GPS fix" in refused.stderr


def test_with_a_fix_put_in_and_some_damage_its_values_are_pymavlinks(workshop, log):
    mav = mavlink.MAVLink(None, 1, 1)
    records, pressures = [], []
    for index, message in enumerate(messages(log)):
        frame = message.get_msgbuf()
        if message.get_type() == "GPS_RAW_INT":
            frame = mav.gps_raw_int_encode(0, 3, 0, 0, 0, 0, 0, 0, 0, 9).pack(mav)
        elif message.get_type() == "GLOBAL_POSITION_INT":
            frame = mav.global_position_int_encode(index, *packed(index / 10, index % 70), 0, 0, 0, 0, 0, 0).pack(mav)
        elif message.get_type() == "SCALED_PRESSURE":
            pressures.append(message.press_abs)
        elif message.get_type() == "VIBRATION":
            frame = frame[:-7]
        records.append(struct.pack(">Q", round(1e6 * message._timestamp)) + frame)
    (workshop.folder / "fixed.tlog").write_bytes(b"".join(records)[:-3])
    read = json.loads(workshop.finished("inspect fixed.tlog --variable SCALED_PRESSURE.press_abs --json").stdout)
    # The first and the last have a fix on one side only.
    inner = pressures[1:-1]
    assert read["count"] == len(inner)
    assert [read["min"]["value"], read["max"]["value"], read["mean"]] == pytest.approx(
        [min(inner), max(inner), sum(inner) / len(inner)], rel=1e-12
    )


def test_played_as_a_live_link_it_is_refused_as_a_submarine(workshop, log):
    workshop.mission(agents=1, seconds=100)
    port = free_port()
    words = f"vehicle lake.toml --id 0 --mavlink udpin:127.0.0.1:{port} --sensor CamTilt"
    agent = workshop.peakflock(words, stderr=subprocess.PIPE)
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as link:
        for message in 3 * messages(log):
            if agent.poll() is None:
                link.sendto(message.get_msgbuf(), ("127.0.0.1", port))
                time.sleep(0.003)
    assert agent.wait(10) == 2 and "MAV_TYPE_SUBMARINE" in agent.stderr.read()
