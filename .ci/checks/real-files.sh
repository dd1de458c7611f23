#!/usr/bin/env bash
# Real maps and logs give their known maxima, and the results open in rasterio, xarray and pandas.
set -euo pipefail

"$PYTHON" -m pip install --quiet netCDF4 pandas pykrige rasterio scikit-learn xarray
OMP_NUM_THREADS=1 "$PYTHON" tests/fields/outside/real_files.py ../shared/data
