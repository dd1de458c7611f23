import traceback
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import rioxarray  # noqa: F401
import xarray as xr

import peakflock as pf

SMALL = {"swarm.agents": 3, "ticks": 25}
FLAGS = "--set swarm.agents=3 --set ticks=25"


@pytest.fixture
def lake():
    """North up, with its top at 500,700 east and 6,000,300 north."""
    x = xr.DataArray(np.arange(500_000, 501_000, 25), dims="x")
    y = xr.DataArray(np.arange(6_001_000, 6_000_000, -20), dims="y")
    hill = np.exp(-((y - 6_000_300) ** 2 + (x - 500_700) ** 2) / 300**2)
    return hill.assign_coords(x=x, y=y).rename("chl").where((x > 500_100) | (y < 6_000_800)).rio.write_crs(32632)


def test_a_seed_gives_the_commands_result(command):
    summary = command(f"run --in-process --seed 3 {FLAGS} --set radio.loss=0.3 --set swarm.strategy=lawnmower")
    flown = pf.run(seed=3, settings={**SMALL, "radio": {"loss": 0.3}}, strategy="lawnmower")
    assert flown.summary == summary
    assert flown.report == Path("cli/report.html").read_text()
    pd.testing.assert_frame_equal(flown.tracks, pd.read_csv("cli/tracks.csv"), check_exact=True)
    pf.run(seed=3, settings={**SMALL, "radio.loss": 0.3}, strategy="lawnmower", out="ours")
    assert all(file.read_bytes() == Path("ours", file.name).read_bytes() for file in Path("cli").iterdir())


def in_degrees(lake):
    lake = lake.drop_vars("spatial_ref").drop_encoding().drop_attrs().rename(x="lon", y="lat")
    return lake.assign_coords(lon=lake.lon / 5e4, lat=lake.lat / 1e5)


@pytest.mark.parametrize(
    "awkward",
    [
        lambda lake: lake,
        lambda lake: lake.transpose().astype("float32").rename("klorofyll µg"),
        lambda lake: (1000 * lake).fillna(-1).astype("int16").assign_attrs(_FillValue=-1),
        lambda lake: lake.expand_dims(time=pd.date_range("2024-01-01", periods=3, freq="10s")).cumsum("time"),
        lambda lake: lake.to_dataset().assign_coords(station="north"),
        in_degrees,
    ],
)
def test_an_array_is_read_as_its_file_is(lake, command, awkward):
    field = awkward(lake)
    field.to_netcdf("lake.nc", engine="netcdf4")
    flown = pf.run(field=field, settings={**SMALL, "tick_seconds": 1})
    summary = command(f"run --in-process --field lake.nc {FLAGS} --set tick_seconds=1")
    assert flown.summary | {"field": "lake.nc"} == summary
    assert flown.to_xarray().rio.crs == flown.tracks.attrs["crs"] == f"EPSG:{4326 if 'lon' in field.dims else 32632}"


def test_an_array_need_not_suit_a_file_and_may_be_a_prior(lake):
    odd = lake.drop_vars("spatial_ref").drop_encoding().rename(None)
    odd.attrs = {"crs": "EPSG:32632", "history": None, "a/b": {}, "valid_max": 0.1, "made": pd.Timestamp(0)}
    odd.encoding = {"dtype": "int8", "scale_factor": 1}
    flown = pf.run(field=odd, settings={**SMALL, "model.prior": lake})
    assert flown.crs == "EPSG:32632"
    assert flown.summary["truth"] == pytest.approx({"x": 500_700, "y": 6_000_300, "value": 1}, abs=1e-6)
    slashed = pf.run(field=lake.to_dataset(name="mg/L").assign(other=-lake), variable="mg/L", settings=SMALL)
    assert slashed.summary["truth"] == flown.summary["truth"]
    first = flown.tracks.iloc[0]
    assert np.hypot(first.peak_x - 500_700, first.peak_y - 6_000_300) < 50


def test_a_function_steers_each_agent_with_a_memory_of_its_own():
    def own_corner(situation):
        situation.memory.setdefault("ticks", []).append(situation.tick)
        assert situation.memory["ticks"] == list(range(situation.tick + 1))
        assert situation.points.shape == (len(situation.mean), 2) == (len(situation.sd), 2)
        return [(20, 80), (80, 20)][situation.id]

    flown = pf.run(settings={"swarm.agents": 2, "ticks": 80}, strategy=own_corner)
    assert flown.summary["strategy"] == "own_corner"
    np.testing.assert_allclose(flown.tracks[["x", "y"]].tail(2), [(20, 80), (80, 20)], atol=2)


@pytest.mark.parametrize(("loss", "hears"), [(0, True), (1, False)])
def test_a_function_hears_only_what_the_radio_delivers(loss, hears):
    heard = set()
    pf.run(settings={**SMALL, "radio.loss": loss}, strategy=lambda situation: heard.update(situation.neighbours))
    assert heard == ({0, 1, 2} if hears else set())


@pytest.mark.parametrize("job", [lambda one: pf.run(strategy=one), lambda one: pf.compare([one])])
def test_a_strategys_exception_ends_the_job_and_keeps_its_traceback(job):
    calls = []

    def broken(situation):
        calls.append(situation.id)
        raise KeyError("mine")

    with pytest.raises(KeyError, match="mine") as raised:
        job(broken)
    assert traceback.extract_tb(raised.tb)[-1].name == "broken"
    assert calls == [0]
    with pytest.raises(TypeError, match="must return a position"):
        job(lambda situation: "north")
    with pytest.raises(pf.BadInput, match="lawnmower"):
        job("lawn")


def test_a_comparison_is_the_commands(command):
    summary = command(f"compare --strategies seek,lawnmower --seeds 3 --seed 5 --sweep radio.loss=0,0.5 {FLAGS}")
    table = pf.compare(["seek", "lawnmower"], 3, seed=5, settings=SMALL, sweep={"radio.loss": (0, 0.5)})
    assert table.summary == summary
    assert table.report == Path("cli/report.html").read_text()
    assert table._repr_html_().startswith("<iframe")
    assert "<table" in table.head(1)._repr_html_()
    pd.testing.assert_frame_equal(pd.DataFrame(table), pd.read_csv("cli/compare.csv"), check_exact=True)
    pd.testing.assert_frame_equal(table.each_run, pd.read_csv("cli/runs.csv"), check_exact=True)
