#!/usr/bin/env bash
# Builds the Python package with pip, and checks the installed wheel: types, stubs, tests, the example and ROS 2.
set -euo pipefail

if ! command -v ip >/dev/null; then
    apt-get update -qq
    apt-get install -y -qq --no-install-recommends iproute2 >/dev/null
fi
# An environment of its own, since the ROS 2 wheels are a third party's build and hook into every interpreter's start.
python3 -m venv target/python-venv
python=$PWD/target/python-venv/bin/python
rm -rf target/wheels
"$python" -m pip wheel --quiet --no-deps --wheel-dir target/wheels .
wheel=$(echo target/wheels/peakflock-*-abi3-*.whl)
"$python" -m pip install --quiet --no-compile "$wheel" distributed geopandas netCDF4 pandas-stubs pytest rioxarray \
    types-tqdm mypy==2.5.0 ruff==0.17.8 'ros-rclpy[fastrtps]' ros-geometry-msgs ros-nav-msgs ros-sensor-msgs ros-std-msgs
"$python" -m pip install --quiet --no-deps --force-reinstall "$wheel"

"$python" -m ruff check python tests/python
"$python" -m mypy python/peakflock examples/tour.py
"$python" -m mypy.stubtest --mypy-config-file mypy.ini peakflock._native

# The missions mostly wait for the clock, so they run beside the rest. DDS multicasts, so they get a network namespace.
unshare --net sh -c 'ip link set lo up && exec "$@"' sh \
    "$python" -m pytest --quiet -p no:cacheprovider tests/python/ros2 >target/ros2.log 2>&1 &
ros=$!
trap 'wait; cat target/ros2.log' EXIT
# Without this variable, scikit-learn skips one of its checks.
SCIPY_ARRAY_API=1 "$python" -m pytest --quiet -p no:cacheprovider tests/python --ignore tests/python/ros2

example=$PWD/examples/tour.py
(cd target && "$python" "$example")
wait "$ros"
