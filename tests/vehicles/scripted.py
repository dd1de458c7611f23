"""A driver that behaves until it is told to move, then commits the named fault. It writes down its orders."""

import json
import sys
import threading
import time
from pathlib import Path

GOOD = '{"x": 50, "y": 50, "value": 0.5}'
FAULTS = {
    "none": GOOD,
    "silence": "",
    "garbage": "Traceback (most recent call last):",
    "no-fix": '{"x": null, "y": null}',
    "frozen": '{"x": 50, "y": 50, "time": 1}',
    "adrift": '{"x": 150, "y": 50}',
    "exit": GOOD,
}
# These commit theirs from the start.
OPENINGS = {"unread": '{"x": 50, "y": 50}', "mute": ""}
fault = sys.argv[1]
moved = threading.Event()


def speak() -> None:
    while True:
        sys.stdout.write((FAULTS[fault] if moved.is_set() else OPENINGS.get(fault, GOOD)) + "\n")
        sys.stdout.flush()
        time.sleep(0.01)


threading.Thread(target=speak, daemon=True).start()
with Path("orders.jsonl").open("w", buffering=1) as orders:
    for line in sys.stdin:
        orders.write(line)
        if not json.loads(line)["stop"]:
            moved.set()
            if fault == "exit":
                break
