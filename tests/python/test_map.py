import html
import json
import pickle
import re
from pathlib import Path

import geopandas
import numpy as np
import pandas as pd
import pytest
import rioxarray

import peakflock as pf

TIMES = pd.date_range("2024-03-31 01:59", periods=200, freq="s", tz="Europe/Oslo")


def test_a_frame_gives_what_its_file_gives_the_command(log, command):
    log.to_csv("log.csv", index=False)
    points = log[["x", "y"]].head(3) + 1
    points.to_csv("at.csv", index=False)
    summary = command("map log.csv --at at.csv --set goal.kind=threshold --set goal.threshold=0.5")
    settings = {"goal.kind": "threshold", "goal.threshold": np.float32(0.5)}
    found = pf.map(log, settings=settings, at=points, out="ours")

    assert found.summary == summary == json.loads(Path("ours/summary.json").read_text())
    assert found.at.to_dict("records") == summary["at"]
    cells = pd.read_csv("cli/map.csv")
    pd.testing.assert_frame_equal(found.to_xarray().to_dataframe().reset_index()[cells.columns], cells)
    assert pf.map(Path("log.csv"), settings=settings, at="at.csv").report == Path("cli/report.html").read_text()
    with pytest.raises(pf.BadInput, match="already holds"):
        pf.map(log, out="ours")


@pytest.mark.parametrize(
    "awkward",
    [
        lambda log: log.set_index(TIMES),
        lambda log: log.assign(stamp=TIMES.tz_localize(None).as_unit("s").where(log.index != 4)),
        lambda log: log.assign(date=TIMES.strftime("%F"), time=TIMES.strftime("%T")),
        lambda log: log.assign(**{"elapsed (ms)": np.arange(200) * 500}),
        lambda log: log.assign(vehicle=pd.Categorical(["a", "b"] * 100), ok=True, geometry="point", crs="none"),
        lambda log: log.assign(chl=log.chl.mask(log.index % 20 == 0).astype("Float64")),
        lambda log: log.assign(chl=log.chl.where(log.index != 7, -9999), x=log.x.where(log.index != 9, np.inf)),
        lambda log: log.assign(chl=log.chl.astype(object).where(log.chl > 0.02, "<0.02")),
        lambda log: log.round({"x": 0, "y": 0}).astype({"x": "uint8", "y": "Int16"}).iloc[::-2],
        lambda log: log.set_index(["x", "y"]),
        lambda log: log.set_axis(["Easting (m)", "Northing (m)", "Chl-a, µg/L"], axis=1),
        lambda log: pd.DataFrame({"GPS Lat": 60 + log.y / 1e4, "GPS Lon": 10 + log.x / 1e4, "chl": log.chl}),
    ],
)
def test_an_awkward_frame_is_read_as_its_file_is(log, command, awkward):
    frame = awkward(log)
    frame.to_csv("log.csv", index=frame.index.nlevels > 1 or isinstance(frame.index, pd.DatetimeIndex))
    assert pf.map(frame).summary == command("map log.csv")


def test_logs_are_joined_and_warnings_are_logged(log, caplog):
    holed = log.assign(chl=log.chl.mask(log.index < 3))
    summary = pf.map([holed[:100], holed[100:]]).summary
    assert (summary["readings"], len(summary["sensors"])) == (197, 2)
    assert "DataFrame: skipped 3 of 100 rows" in caplog.text


@pytest.mark.parametrize("crs", ["EPSG:32632", "+proj=laea +lat_0=52 +lon_0=10 +ellps=WGS84"])
def test_the_map_keeps_its_system_and_lies_where_the_geotiff_does(log, crs):
    log = log.assign(x=log.x + 5e5, y=log.y + 6e5)
    ours = pf.map(log, crs=crs, out="ours").to_xarray()
    with rioxarray.open_rasterio("ours/mean.tif") as tiff:
        assert ours.rio.crs == ours["mean"].rio.crs == crs
        np.testing.assert_allclose(ours["mean"].sel(x=tiff.x, y=tiff.y, method="nearest", tolerance=1e-6), tiff[0])
    assert pf.map(ours["mean"][::10, ::10]).to_xarray().rio.crs == crs


def test_the_points_of_a_geodataframe_go_before_its_columns(log):
    log = log.assign(x=10 + log.x / 1e4, y=60 + log.y / 1e4)
    points = geopandas.GeoDataFrame(log, geometry=geopandas.points_from_xy(log.x, log.y), crs=4326).to_crs(32632)
    top = geopandas.points_from_xy([10.003], [60.006], crs=4326).to_crs(32632)[0]
    found = pf.map(points, at=np.array([[top.x, top.y]]))
    assert found.crs == "EPSG:32632"
    assert found.at["mean"][0] == pytest.approx(1, abs=0.05)


def test_errors_are_the_commands(log, refusal):
    log = log.assign(oxygen=1 - log.chl)
    log.to_csv("DataFrame", index=False)
    for arguments, flags in [({}, ""), ({"variable": "nope"}, "--variable nope"), ({"crs": 99}, "--crs 99")]:
        with pytest.raises(ValueError, match=re.escape(refusal(f"map DataFrame {flags}"))):
            pf.map(log, **arguments)
    with pytest.raises(pf.BadInput, match="settings: goal.knid: unknown key; the nearest known one is goal.kind"):
        pf.map(log, settings={"goal.knid": "map"})
    for empty in [pd.DataFrame(), log[:0], log.assign(chl=np.nan), []]:
        with pytest.raises(pf.BadInput):
            pf.map(empty, "chl")
    with pytest.raises(TypeError, match="expected a DataFrame"):
        pf.map(log.to_dict())


def test_a_result_pickles_and_shows_its_report(log):
    found = pickle.loads(pickle.dumps(pf.map(log)))
    assert found.to_xarray()["mean"].sel(x=30, y=60, method="nearest") == pytest.approx(1, abs=0.05)
    assert (
        html.unescape(re.fullmatch(r'<iframe .*? srcdoc="([^"]*)"></iframe>', found._repr_html_())[1]) == found.report
    )
