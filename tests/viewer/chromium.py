"""Headless Chromium, and the commands whose pages it opens."""

import json
import re
import shutil
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from selenium import webdriver
from selenium.webdriver.common.action_chains import ActionChains
from selenium.webdriver.common.by import By
from selenium.webdriver.remote.webelement import WebElement

# Keeps the text that each canvas was last painted with.
NOTE_TEXT = """
const pen = CanvasRenderingContext2D.prototype, { fillText, scale } = pen;
pen.scale = function (...factors) { this.canvas.texts = []; scale.apply(this, factors); };
pen.fillText = function (text, ...at) { this.canvas.texts.push(text); fillText.call(this, text, ...at); };
"""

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
    def __init__(self, binary: Path, folder: Path, screenshots: Path) -> None:
        self.binary = binary
        self.screenshots = screenshots
        self.folder = folder
        options = webdriver.ChromeOptions()
        for flag in ["headless", "no-sandbox", "disable-dev-shm-usage", "disable-background-networking"]:
            options.add_argument(f"--{flag}")
        options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
        options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
        service = webdriver.ChromeService(shutil.which("chromedriver"))
        self.driver = webdriver.Chrome(options, service)
        self.driver.execute_cdp_cmd("Page.addScriptToEvaluateOnNewDocument", {"source": NOTE_TEXT})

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

    def texts(self, figure: int) -> list[str]:
        return list(self.script(f"return document.querySelectorAll('figure > canvas')[{figure}].texts"))

    def settle(self) -> None:
        """Waits for what the last input has asked to be painted."""
        self.driver.execute_async_script("requestAnimationFrame(() => requestAnimationFrame(arguments[0]))")

    def readout(self, right: int, down: int) -> list[float]:
        """The position and value that the first map shows this many pixels from the middle of its canvas."""
        ActionChains(self.driver, 0).move_to_element_with_offset(self.find("canvas"), right, down).perform()
        return [float(number) for number in re.findall(r"[\d.]+", self.find(".readout").text)]

    def open(self, address: str, figures: int, width: int = 1400) -> None:
        """Opens a page, and waits until it has drawn that many figures."""
        self.resize(width)
        self.driver.get(address if "://" in address else (self.folder / address / "report.html").as_uri())
        wait_for(f"{address} to draw", lambda: sum(colours > 20 for colours, _ in self.script(PIXELS)) >= figures)

    def finish(self, name: str) -> None:
        """Saves a screenshot, and checks what must hold on every page."""
        self.driver.save_screenshot(self.screenshots / f"{name}.png")
        messages = self.driver.execute("getLog", {"type": "browser"})["value"]
        assert not [message for message in messages if message["level"] == "SEVERE"], messages
        assert self.script("const page = document.documentElement; return page.scrollWidth <= page.clientWidth")
        assert self.script("return document.images.length") == 0

    def peakflock(self, *arguments: str) -> Any:
        command = [str(self.binary), *arguments, "--json"]
        return json.loads(subprocess.run(command, cwd=self.folder, check=True, stdout=subprocess.PIPE).stdout)

    @contextmanager
    def serving(self, *arguments: str) -> Iterator[str]:
        """Runs a command that serves a page, and gives the address that it prints."""
        pipe, command = subprocess.PIPE, [str(self.binary), *arguments]
        with subprocess.Popen(command, cwd=self.folder, stdout=pipe, stderr=subprocess.STDOUT, text=True) as server:
            try:
                assert server.stdout
                yield next(found[0] for line in server.stdout if (found := re.search(r"http://\S+", line)))
            finally:
                server.terminate()
                server.communicate()
