"""Checks of how each goal's answer is drawn, and of its files as rasterio and shapely read them."""

import csv
import json
import math
import re
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
import shapely
from chromium import Browser, wait_for
from maps import zoom
from rasterio.warp import transform
from selenium.webdriver.common.by import By

MARKUP = "<img src=x>"
CRS = "EPSG:32632"
WEST, SOUTH = 500000, 6000000


def goal(kind: str, threshold: float | None = None) -> list[str]:
    return ["--set", f"goal.kind={kind}", *([] if threshold is None else ["--set", f"goal.threshold={threshold}"])]


def map_hills(browser: Browser, name: str, *settings: str) -> Any:
    """Maps a square kilometre that holds hills of heights 10 and 7, and a pit of depth 5."""
    hills = [(300, 300, 10), (750, 700, 7), (250, 800, -5)]
    rows = [f"x,y,{MARKUP}"]
    for x, y in ((x, y) for x in range(0, 1001, 40) for y in range(0, 1001, 40)):
        value = sum(height * math.exp(-((math.dist((x, y), at) / 130) ** 2)) for *at, height in hills)
        rows.append(f"{WEST + x},{SOUTH + y},{value + 0.05 * math.sin(x * y)}")
    (browser.folder / "hills.csv").write_text("\n".join(rows))
    return browser.peakflock("map", "hills.csv", "--crs", CRS, "--out", name, *settings)


def outline(folder: Path) -> shapely.MultiPolygon:
    """Reads the outline, and checks that it holds just the cells whose chance is a half or more."""
    features = json.loads((folder / "above.geojson").read_text())["features"]
    areas = shapely.MultiPolygon([shapely.geometry.shape(feature["geometry"]) for feature in features])
    assert areas.is_valid and all(area.exterior.is_ccw for area in areas.geoms)
    with rasterio.open(folder / "p_above.tif") as raster, open(folder / "map.csv") as table:
        rows = list(csv.DictReader(table))
        assert list(rows[0]) == ["x", "y", "mean", "sd", "low", "high", "p_above"]
        x, y, chance = (np.array([float(row[name]) for row in rows]) for name in ["x", "y", "p_above"])
        assert np.array_equal(raster.read(1)[rasterio.transform.rowcol(raster.transform, x, y)], chance)
        inner = (x > x.min()) & (x < x.max()) & (y > y.min()) & (y < y.max()) & (abs(chance - 0.5) > 1e-3)
        placed = transform(raster.crs, "EPSG:4326", x, y) if raster.crs else (x, y)
    assert np.array_equal(shapely.contains_xy(areas, *placed)[inner], chance[inner] > 0.5)
    return areas


def check_threshold(browser: Browser) -> None:
    obstacle = f"region.obstacles=[{{centre=[{WEST + 300},{SOUTH + 300}],radius=40}}]"
    map_hills(browser, "threshold", *goal("threshold", 5), "--set", obstacle)
    assert sorted(len(area.interiors) for area in outline(browser.folder / "threshold").geoms) == [0, 1]
    browser.open("threshold", figures=3)
    assert f"chance that {MARKUP} exceeds 5" in browser.texts(1)
    caption = browser.find(".caption").text
    found = re.match(r"Area above 5: (\d+) m² \(95% interval (\d+) to (\d+)\)", caption)
    assert found, caption
    area, low, high = map(float, found.groups())
    exact = math.pi * (130**2 * math.log(10 / 5 * 7 / 5) - 40**2)
    assert low <= area <= high and abs(area / exact - 1) < 0.05, caption
    browser.finish("threshold")


def check_hot_spots(browser: Browser) -> None:
    map_hills(browser, "hot-spots", *goal("hot-spots", 5))
    browser.open("hot-spots", figures=3)
    head, *rows = browser.driver.find_elements(By.CSS_SELECTOR, ".sources tr")
    assert MARKUP in head.text and {"1", "2"} <= set(browser.texts(0))
    for row, (x, y, height) in zip(rows, [(300, 300, 10), (750, 700, 7)], strict=True):
        _, east, north, value, percent = map(float, re.findall(r"[\d.]+", row.text))
        assert math.dist((east - WEST, north - SOUTH), (x, y)) < 20 and abs(value - height) < 0.3 and percent > 90
    browser.finish("hot-spots")
    rows[1].find_element(By.TAG_NAME, "button").click()
    assert zoom(browser) == 8 and abs(browser.readout(30, -41)[2] - 7) < 0.3
    browser.open("hot-spots", figures=3, width=360)
    browser.finish("hot-spots-narrow")

    map_hills(browser, "no-spots", *goal("hot-spots", 50))
    assert outline(browser.folder / "no-spots").is_empty
    browser.open("no-spots", figures=3)
    assert "None was found" in browser.find(".sources").text


def check_minimum_and_error(browser: Browser) -> None:
    map_hills(browser, "minimum", *goal("minimum"))
    browser.open("minimum", figures=2)
    assert "estimated lowest place" in browser.find("main").text and "peak" not in browser.find("main").text
    assert not (browser.folder / "minimum/p_above.tif").exists()
    browser.finish("minimum")
    map_hills(browser, "error", *goal("map"))
    browser.open("error", figures=2)
    assert browser.find(".caption").text.startswith(f"Expected error of {MARKUP}: 0.")
    browser.finish("error")


def check_answers_of_runs(browser: Browser) -> None:
    with browser.serving(
        "run", "--watch", "--out", "outlined", "--set", "ticks=60", *goal("threshold", 0.3)
    ) as address:
        browser.open(address, figures=4)
        assert "where the map crosses 0.3" in browser.find(".legend").text
        wait_for("the answer", lambda: "Area above 0.3" in browser.find("#answer").text)
        wait_for("the summary", (browser.folder / "outlined/summary.json").exists)
        browser.finish("live-threshold")
    assert not outline(browser.folder / "outlined").is_empty

    for kind, threshold, words in [
        ("hot-spots", 0.3, "Hot spots above 0.3"),
        ("minimum", None, "true lowest place"),
        ("map", None, "Expected error of value"),
    ]:
        browser.peakflock("run", "--in-process", "--out", f"run-{kind}", "--set", "ticks=60", *goal(kind, threshold))
        browser.open(f"run-{kind}", figures=8)
        assert words in browser.find("main").text and "peak" not in browser.find("main").text
        browser.finish(f"run-{kind}")
