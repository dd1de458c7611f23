"""An award that logs what it is asked, and misbehaves on demand.

The best response to o is (2 + o / 5, -1). From its 20th request on, each process does what its first argument
says for as long as the file `fault` exists.
"""

import json
import math
import os
import sys
import time
from pathlib import Path


def award(o: float, x: float, y: float) -> float | None:
    assert 0 <= x <= 5 and -3 <= y <= 3
    if x > 4.5:
        return None
    return math.nan if y > 2 else -((x - 2 - o / 5) ** 2) - math.cosh(y + 1)


def misbehave(fault: str) -> None:
    if fault == "hang":
        Path("stuck").write_text(str(os.getpid()))
        while Path("fault").exists():
            time.sleep(0.05)
    elif fault == "babble":
        print("loading tables", flush=True)
    elif fault == "crash":
        sys.exit("the rig is on fire")


for count, line in enumerate(sys.stdin):
    request = json.loads(line)
    with open("asked", "a") as log:
        log.write("." * len(request["responses"]))
    if count >= 20 and sys.argv[1] == "stumble":
        os._exit(3)
    if Path("fault").exists() and (count >= 20 or Path("tripped").exists()):
        Path("tripped").touch()
        misbehave(sys.argv[1])
    awards = [award(request["observation"][0], *response) for response in request["responses"]]
    print(json.dumps({"awards": awards}), flush=True)
