"""How far from pyproj a peak is put on Earth, in every tenth EPSG system and in each way of stating it.

The argument, from 0 to 9, is the index of the first system.
"""

import json
import subprocess
import sys
import tempfile
import warnings
from collections import Counter
from pathlib import Path

import pyproj
from common import BINARY

TOLERANCE_METRES = 5


def verdict(folder: Path, crs: pyproj.CRS, text: str) -> str:
    assert crs.area_of_use
    west, south, east, north = crs.area_of_use.bounds
    to_earth = pyproj.Transformer.from_crs(crs, 4326, always_xy=True)
    place = ((west + 0.55 * ((east - west) % 360) + 180) % 360 - 180, south + 0.45 * (north - south))
    x, y = to_earth.transform(*place, direction="INVERSE")
    (folder / "log.csv").write_text(f"x,y,value\n{x},{y},1\n")
    command = [str(BINARY), "map", "log.csv", "--crs", text, "--set", "model.grid=[2,2]", "--out", "out", "--force"]
    done = subprocess.run(command, cwd=folder, check=False, capture_output=True, text=True)
    if done.returncode:
        return "refused"
    peak = json.loads((folder / "out" / "peak.geojson").read_text())["features"][0]
    right = to_earth.transform(peak["properties"]["x"], peak["properties"]["y"])
    metres = pyproj.Geod(ellps="WGS84").inv(*peak["geometry"]["coordinates"], *right)[2]
    return ("agree" if metres < TOLERANCE_METRES else "differ") + (", with a note" if "no shift" in done.stderr else "")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    systems = pyproj.database.query_crs_info("EPSG", ["PROJECTED_CRS", "GEOGRAPHIC_2D_CRS"])
    counts: dict[str, Counter[str]] = {form: Counter() for form in ("code", "WKT1_ESRI", "WKT2_2019")}
    with tempfile.TemporaryDirectory() as scratch:
        for system in systems[int(sys.argv[1]) if len(sys.argv) > 1 else 0 :: 10]:
            crs = pyproj.CRS(int(system.code))
            for form, count in counts.items():
                try:
                    count[verdict(Path(scratch), crs, crs.srs if form == "code" else crs.to_wkt(form))] += 1
                except pyproj.exceptions.ProjError:
                    count["beyond pyproj"] += 1
    for form, count in counts.items():
        print(f"{form:10}", dict(count))
