"""Checks of what every map has: zoom, units, a scale bar and a colour scale."""

import math
import random

from chromium import Browser
from selenium.webdriver.common.action_chains import ActionChains
from selenium.webdriver.common.actions.wheel_input import ScrollOrigin
from selenium.webdriver.common.keys import Keys


def zoom(browser: Browser) -> float:
    browser.settle()
    return float(browser.find("#zoom").text.rstrip("×"))


def touch(browser: Browser, *steps: list[tuple[int, int]]) -> None:
    """Moves fingers through these offsets from the middle of the first map's canvas."""
    box = browser.find("canvas").rect
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    kinds = ["touchStart", *["touchMove"] * (len(steps) - 1), "touchEnd"]
    for kind, fingers in zip(kinds, [*steps, []], strict=True):
        points = [{"x": x + right, "y": y + down, "id": at} for at, (right, down) in enumerate(fingers)]
        browser.driver.execute_cdp_cmd("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
        browser.settle()


def colour_at(browser: Browser, place: tuple[float, float]) -> list[int]:
    """Red, green and blue at a place of the first map, whose coordinates are plain and positive."""
    (x, y, _), (far_x, far_y, _) = browser.readout(-100, -140), browser.readout(140, 100)
    right = -100 + 240 * (place[0] - x) / (far_x - x)
    down = -140 + 240 * (place[1] - y) / (far_y - y)
    pixel = f"canvas.width / 2 + {right}, canvas.height / 2 + {down}, 1, 1"
    find = "const canvas = document.querySelector('canvas')"
    return list(browser.script(f"{find}; return [...canvas.getContext('2d').getImageData({pixel}).data]")[:3])


def contrast(browser: Browser, place: tuple[float, float], other: tuple[float, float]) -> float:
    return math.dist(colour_at(browser, place), colour_at(browser, other))


def check_zoom(browser: Browser) -> None:
    """A square kilometre in UTM, whose value is the metres east of its west edge."""
    rows = [f"{500000 + x},{6000000 + y},{x}" for x in range(0, 1001, 100) for y in range(0, 1001, 100)]
    (browser.folder / "slope.csv").write_text("\n".join(["x,y,depth", *rows]))
    browser.peakflock("map", "slope.csv", "--crs", "EPSG:32632", "--out", "slope")
    browser.open("slope", figures=2)
    assert {"x (m)", "y (m)", "200 m", "depth"} <= set(browser.texts(0))
    canvas = browser.find("canvas")
    whole = [browser.picture(0), browser.picture(1)]

    before = browser.readout(120, -100)
    ActionChains(browser.driver).scroll_from_origin(ScrollOrigin.from_element(canvas, 120, -100), 0, -480).perform()
    assert zoom(browser) == 4 and "50 m" in browser.texts(0) and browser.picture(1) != whole[1]
    x, y, value = browser.readout(120, -100)
    assert math.dist((x, y), before[:2]) < 4 and abs(value - (x - 500000)) < 8, (before, x, y, value)

    ActionChains(browser.driver, 0).click_and_hold().move_by_offset(-60, 40).release().perform()
    assert math.dist(browser.readout(60, -60)[:2], (x, y)) < 2, "a drag carries the ground with it"
    browser.press(Keys.ARROW_LEFT)
    assert abs(browser.readout(61, -60)[0] - (x - 50)) < 2, "an arrow moves a fifth of the view"
    browser.finish("zoomed")
    browser.press("+" * 9)
    assert zoom(browser) == 32
    browser.press("-")
    assert zoom(browser) == 16
    browser.press("0")
    assert zoom(browser) == 1 and [browser.picture(0), browser.picture(1)] == whole

    for button, expected in [("in", 2), ("in", 4), ("out", 2), ("whole", 1), ("out", 1)]:
        browser.find(f"#zoom-{button}").click()
        assert zoom(browser) == expected

    browser.open("slope", figures=2, width=360)
    touch(browser, *([(20 - reach, -40), (20 + reach, -40)] for reach in (20, 40, 60)))
    assert zoom(browser) == 3
    ticks = browser.texts(0)
    touch(browser, *([(right, -40)] for right in (100, 40, -40)))
    assert zoom(browser) == 3 and browser.texts(0) != ticks
    browser.finish("pinched")


def write_survey(browser: Browser) -> None:
    """A car's lanes through air with 1.95 of methane. It passes leaks of 40, 3 and 2.6, each 20 m wide."""
    noise = random.Random(1)
    leaks = [(600, 500, 38.0), (1500, 1000, 1.05), (1100, 1500, 0.65)]
    rows = ["x,y,CH4 (ppm)"]
    for x, y in ((x, y) for y in range(0, 2001, 500) for x in range(0, 2001, 5)):
        excess = sum(height * math.exp(-((math.dist((x, y), at) / 10) ** 2)) for *at, height in leaks)
        rows.append(f"{x},{y},{noise.gauss(1.95 + excess, 0.01)}")
    (browser.folder / "car.csv").write_text("\n".join(rows))


def check_skewed_survey(browser: Browser) -> None:
    write_survey(browser)
    browser.peakflock("map", "car.csv", "--out", "car")
    browser.open("car", figures=2)
    texts = browser.texts(0)
    assert "CH4 (ppm), stretched scale" in texts and {"2", "10"} <= set(texts), texts
    leaks = [(1500, 1000), (1100, 1500)]
    assert min(contrast(browser, leak, (1800, 1500)) for leak in leaks) > 50
    browser.finish("skewed")
    browser.find("#stretch").click()
    browser.settle()
    assert "CH4 (ppm)" in browser.texts(0)
    assert max(contrast(browser, leak, (1800, 1500)) for leak in leaks) < 25


def check_thin_region(browser: Browser) -> None:
    """A river 5 km long and 50 m wide, which zooming must widen."""
    rows = [f"{1000 + x},{1000 + y},{x / 1000}" for x in range(0, 5001, 100) for y in (0, 25, 50)]
    (browser.folder / "river.csv").write_text("\n".join(["x,y,depth", *rows]))
    browser.peakflock("map", "river.csv", "--out", "river")
    browser.open("river", figures=2)
    assert len(browser.readout(30, -71)) == 2 and "no data" in browser.find(".readout").text
    browser.finish("river")
    browser.find("canvas").send_keys("+" * 5)
    assert zoom(browser) == 32
    (x, y, value), (far_x, far_y, _) = browser.readout(30, -71), browser.readout(90, -11)
    assert abs(value - (x - 1000) / 1000) < 0.05 and abs((far_x - x) / (y - far_y) - 1) < 0.1
