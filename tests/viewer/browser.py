"""Drives every kind of page in headless Chromium, and saves screenshots.

Usage: browser.py PEAKFLOCK SCREENSHOT_FOLDER
"""

import json
import math
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from selenium import webdriver
from selenium.webdriver.common.action_chains import ActionChains
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.remote.webelement import WebElement

BINARY, SCREENSHOTS = (Path(argument).resolve() for argument in sys.argv[1:3])
FIXTURES = Path(__file__).resolve().parent
MARKUP = "<img src=x onerror=document.title='run'>"
TRUTH, MEAN = 0, 1

# For each figure, how many colours it has and a checksum of its pixels.
PIXELS = """
return [...document.querySelectorAll("figure > canvas")].map((canvas) => {
  const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
  const pixels = new Uint32Array(data.buffer);
  return [new Set(pixels).size, pixels.reduce((sum, pixel) => (sum * 31 + pixel) % 2147483647, 0)];
});
"""


def wait_for(what: str, ready: Callable[[], object]) -> None:
    deadline = time.monotonic() + 60
    while not ready():
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.05)


class Browser:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        options = webdriver.ChromeOptions()
        for flag in ["headless", "no-sandbox", "disable-dev-shm-usage", "disable-background-networking"]:
            options.add_argument(f"--{flag}")
        options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
        options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
        service = webdriver.ChromeService(shutil.which("chromedriver"))
        self.driver = webdriver.Chrome(options, service)

    def script(self, source: str) -> Any:
        return self.driver.execute_script(source)

    def find(self, selector: str) -> WebElement:
        return self.driver.find_element(By.CSS_SELECTOR, selector)

    def press(self, *keys: str) -> None:
        ActionChains(self.driver).send_keys(*keys).perform()

    def resize(self, width: int) -> None:
        size = {"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": False}
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)

    def tick(self) -> int:
        return int((re.findall(r"\d+", self.find("#clock").text) or ["-1"])[0])

    def picture(self, figure: int) -> int:
        return int(self.script(PIXELS)[figure][1])

    def open(self, address: str, figures: int, width: int = 1400) -> None:
        """Opens a page, and waits until it has drawn that many figures."""
        self.resize(width)
        self.driver.get(address if "://" in address else (self.folder / address / "report.html").as_uri())
        wait_for(f"{address} to draw", lambda: sum(colours > 20 for colours, _ in self.script(PIXELS)) >= figures)

    def finish(self, name: str) -> None:
        """Saves a screenshot, and checks what must hold on every page."""
        self.driver.save_screenshot(SCREENSHOTS / f"{name}.png")
        messages = self.driver.execute("getLog", {"type": "browser"})["value"]
        assert not [message for message in messages if message["level"] == "SEVERE"], messages
        assert self.script("const page = document.documentElement; return page.scrollWidth <= page.clientWidth")
        assert self.script("return document.images.length") == 0

    def peakflock(self, *arguments: str) -> Any:
        command = [str(BINARY), *arguments, "--json"]
        return json.loads(subprocess.run(command, cwd=self.folder, check=True, stdout=subprocess.PIPE).stdout)

    @contextmanager
    def serving(self, *arguments: str) -> Iterator[str]:
        """Runs a command that serves a page, and gives the address that it prints."""
        pipe, command = subprocess.PIPE, [str(BINARY), *arguments]
        with subprocess.Popen(command, cwd=self.folder, stdout=pipe, stderr=subprocess.STDOUT, text=True) as server:
            try:
                assert server.stdout
                yield next(found[0] for line in server.stdout if (found := re.search(r"http://\S+", line)))
            finally:
                server.terminate()
                server.communicate()


def check_report(browser: Browser) -> None:
    faults = ["--set", "radio.loss=0.3", "--set", "faults.crash=[{agents=[1],from=25}]"]
    obstacle = ["--set", "region.obstacles=[{centre=[50,45],radius=8}]"]
    browser.peakflock("run", "--in-process", "--out", "run", *faults, *obstacle)
    browser.open("run", figures=8)
    assert browser.tick() == 299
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
        browser.finish("live")
        wait_for("the end", lambda: browser.find("#status").text == "finished" and browser.tick() == 59)
        wait_for("the summary", (browser.folder / "watched/summary.json").exists)
        browser.finish("live-finished")
    assert json.loads((browser.folder / "watched/summary.json").read_text())["digest"] == unwatched["digest"]


def check_stored_reports(browser: Browser) -> None:
    with browser.serving("view", str(FIXTURES / "report-1.html")) as address:
        browser.open(address, figures=8)
        browser.finish("stored")


def check_map(browser: Browser) -> None:
    """A peak at 10.02 E, 60.01 N, in a file whose name and column are markup."""
    points = [(10 + 0.004 * (n % 11), 60 + 0.002 * (n // 11)) for n in range(121)]
    rows = [f"{x},{y},{math.exp(-(((x - 10.02) / 0.012) ** 2) - ((y - 60.01) / 0.006) ** 2)}" for x, y in points]
    (browser.folder / f"{MARKUP}.csv").write_text("\n".join([f"lon,lat,</script>{MARKUP}", *rows]))
    browser.peakflock("map", f"{MARKUP}.csv", "--out", "map")
    browser.open("map", figures=2)
    assert MARKUP in browser.find("h1").text
    ActionChains(browser.driver).move_to_element_with_offset(browser.find("canvas"), 30, -37).perform()
    lon, lat, value = (float(number) for number in re.findall(r"[\d.]+", browser.find(".readout").text))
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
        browser = Browser(Path(folder))
        with browser.driver:
            for check in [
                check_report,
                check_live_view,
                check_stored_reports,
                check_map,
                check_compare_and_learn,
            ]:
                check(browser)
                print(f"{check.__name__}: passed")


if __name__ == "__main__":
    main()
