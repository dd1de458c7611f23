"""An award program that waits 5 ms for each response: a2 in the first coordinate, and a bowl in any others."""

import json
import math
import sys
import time

for line in sys.stdin:
    request = json.loads(line)
    o1, o2 = request["observation"]
    best = (math.sin(2 * math.pi * o1) + 1) * (math.cos(2 * math.pi * o2) + 1) / 4
    awards = []
    for first, *others in request["responses"]:
        time.sleep(0.005)
        d = 4 * math.pi * (best - first)
        bowl = sum(k * (x - 0.5 - 0.3 * math.sin(k * o1 + o2)) ** 2 for k, x in enumerate(others, 1))
        awards.append(0.75 * math.cos(d) * math.exp(-d * d / (2 * math.pi**2)) - bowl)
    print(json.dumps({"awards": awards}), flush=True)
