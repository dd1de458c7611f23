#!/usr/bin/env bash
# The MAVLink link against other people's code: pymavlink, MAVProxy, MAVSDK and a real log.
set -euo pipefail

"$PYTHON" -m pip install --quiet future MAVProxy mavsdk pymavlink pytest pytest-xdist setuptools
# The tests mostly wait for boats, so they wait side by side.
"$PYTHON" -m pytest --quiet -p no:cacheprovider --numprocesses 2 --dist loadfile tests/autopilots
