"""Drives every kind of page in headless Chromium, and saves screenshots.

Usage: browser.py PEAKFLOCK SCREENSHOT_FOLDER
"""

import json
import math
import sys
import tempfile
import time
from pathlib import Path

from chromium import Browser, wait_for
from goals import check_answers_of_runs, check_hot_spots, check_minimum_and_error, check_threshold
from maps import check_skewed_survey, check_thin_region, check_zoom
from selenium.webdriver.common.keys import Keys

BINARY, SCREENSHOTS = (Path(argument).resolve() for argument in sys.argv[1:3])
FIXTURES = Path(__file__).resolve().parent
MARKUP = "<img src=x onerror=document.title='run'>"
TRUTH, MEAN = 0, 1


def check_report(browser: Browser) -> None:
    faults = ["--set", "radio.loss=0.3", "--set", "faults.crash=[{agents=[1],from=25}]"]
    obstacle = ["--set", "region.obstacles=[{centre=[50,45],radius=8}]"]
    browser.peakflock("run", "--in-process", "--out", "run", *faults, *obstacle)
    browser.open("run", figures=8)
    assert browser.tick() == 299
    assert not browser.find("#stretch").is_displayed(), "an ordinary field keeps an even scale"
    assert browser.script("return performance.getEntriesByType('resource').length") == 0

    # All by keyboard: the button, the slider and the picker come first, in that order.
    at_the_end = browser.picture(TRUTH)
    browser.press(Keys.TAB, Keys.TAB, Keys.HOME, *[Keys.ARROW_RIGHT] * 40)
    assert browser.tick() == 40 and browser.picture(TRUTH) != at_the_end
    first_agent = browser.picture(MEAN)
    browser.press(Keys.TAB, Keys.ARROW_DOWN)
    assert browser.find("#mode").text == "silent"
    browser.press(Keys.ARROW_DOWN)
    assert browser.picture(MEAN) != first_agent and "agent 2" in browser.find(".maps").text
    browser.finish("run")

    browser.find("#play").send_keys(Keys.ENTER)
    wait_for("time to pass", lambda: browser.tick() > 43)
    browser.find("#play").send_keys(Keys.ENTER)
    paused = browser.tick()
    time.sleep(0.3)
    assert browser.tick() == paused < 299

    browser.open("run", figures=8, width=360)
    browser.finish("narrow")


def check_live_view(browser: Browser) -> None:
    scenario = ["--set", "ticks=60", "--set", "field.kind=drifting-peaks"]
    unwatched = browser.peakflock("run", "--in-process", "--out", "unwatched", *scenario)
    with browser.serving("run", "--watch", "--out", "watched", *scenario) as address:
        browser.open(address, figures=4)
        assert browser.find("#status").text == "live" and browser.tick() < 59
        browser.find("#agent").send_keys("3")
        wait_for("another agent's map", lambda: "agent 3, tick" in browser.find(".maps").text)
        browser.find("#zoom-in").click()
        browser.finish("live")
        wait_for("the end", lambda: browser.find("#status").text == "finished" and browser.tick() == 59)
        wait_for("the summary", (browser.folder / "watched/summary.json").exists)
        assert browser.find("#zoom").text == "2×" and "10 units" in browser.texts(TRUTH)
        browser.finish("live-finished")
    assert json.loads((browser.folder / "watched/summary.json").read_text())["digest"] == unwatched["digest"]


def check_stored_reports(browser: Browser) -> None:
    with browser.serving("view", str(FIXTURES / "report-1.html")) as address:
        browser.open(address, figures=8)
        browser.finish("stored")
    with browser.serving("view", str(FIXTURES.parent / "stored/v0.1/finished-run")) as address:
        browser.open(address, figures=8)
        whole = browser.picture(TRUTH)
        browser.find("#zoom-in").click()
        browser.settle()
        assert browser.picture(TRUTH) != whole
        browser.finish("first-release")


def check_map(browser: Browser) -> None:
    """A peak at 10.02 E, 60.01 N, in a file whose name and column are markup."""
    points = [(10 + 0.004 * (n % 11), 60 + 0.002 * (n // 11)) for n in range(121)]
    rows = [f"{x},{y},{math.exp(-(((x - 10.02) / 0.012) ** 2) - ((y - 60.01) / 0.006) ** 2)}" for x, y in points]
    (browser.folder / f"{MARKUP}.csv").write_text("\n".join([f"lon,lat,</script>{MARKUP}", *rows]))
    browser.peakflock("map", f"{MARKUP}.csv", "--out", "map")
    browser.open("map", figures=2)
    assert MARKUP in browser.find("h1").text
    lon, lat, value = browser.readout(30, -41)
    assert abs(lon - 10.02) < 0.002 and abs(lat - 60.01) < 0.001 and value > 0.9, (lon, lat, value)
    browser.finish("map")


def check_compare_and_learn(browser: Browser) -> None:
    strategies = ["--strategies", "seek,lawnmower,ucb", "--seeds", "4"]
    browser.peakflock("compare", *strategies, "--set", "ticks=100", "--out", "compare")
    browser.open("compare", figures=3)
    assert "lawnmower" in browser.find("table").text
    browser.finish("compare")
    browser.peakflock("learn", "--workers", "2", "--out", "learn")
    browser.open("learn", figures=3)
    browser.finish("learn")


def main() -> None:
    SCREENSHOTS.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        browser = Browser(BINARY, Path(folder), SCREENSHOTS)
        with browser.driver:
            for check in [
                check_report,
                check_live_view,
                check_stored_reports,
                check_map,
                check_zoom,
                check_thin_region,
                check_skewed_survey,
                check_threshold,
                check_hot_spots,
                check_minimum_and_error,
                check_answers_of_runs,
                check_compare_and_learn,
            ]:
                check(browser)
                print(f"{check.__name__}: passed")


if __name__ == "__main__":
    main()
