"""Headless Chromium, which can reach nothing but loopback."""

import os
from contextlib import contextmanager

from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By

from tests.e2e.support.processes import program
from tests.harness.process import wait_until
from tests.harness.servers import LOOPBACK

FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
         "--disable-component-update", "--disable-sync", "--disable-dev-shm-usage", "--no-proxy-server",
         f"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE {LOOPBACK}"]

# The least contrast between any visible text and what lies behind it, as WCAG measures it.
LEAST_CONTRAST = """
const paint = document.createElement("canvas").getContext("2d", {willReadFrequently: true});
const luminance = (...layers) => {
  for (const colour of layers) { paint.fillStyle = colour; paint.fillRect(0, 0, 1, 1); }
  const [r, g, b] = [...paint.getImageData(0, 0, 1, 1).data].map((v) => ((v / 255 + 0.055) / 1.055) ** 2.4);
  return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
};
const behind = (it) => (it ? [...behind(it.parentElement), getComputedStyle(it).backgroundColor] : []);
const hasText = (it) => it.checkVisibility() && [...it.childNodes].some((node) => node.data?.trim());
return Math.min(...[...document.body.querySelectorAll(":not(svg *)")].filter(hasText).map((it) => {
  const pair = [luminance(...behind(it)), luminance(getComputedStyle(it).color)];
  return Math.max(...pair) / Math.min(...pair);
}));
"""


@contextmanager
def chromium():
    options = webdriver.ChromeOptions()
    options.binary_location = program("chromium", "chromium")
    for flag in FLAGS + (["--no-sandbox"] if os.geteuid() == 0 else []):
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    service = Service(program("chromedriver", "chromium-driver"))
    with webdriver.Chrome(options=options, service=service) as driver:
        yield driver


def emulate(driver, width, height, scheme="light"):
    """A narrow screen is a phone's, with touch."""
    is_phone = width < 600
    screen = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": is_phone}
    driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
    driver.execute_cdp_cmd("Emulation.setTouchEmulationEnabled", {"enabled": is_phone})
    features = [{"name": "prefers-color-scheme", "value": scheme}]
    driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})


class Page:
    def __init__(self, driver, url):
        self.driver = driver
        emulate(driver, 1280, 900)
        driver.get(url)

    def find(self, selector):
        def shown():
            return [it for it in self.driver.find_elements(By.CSS_SELECTOR, selector) if it.is_displayed()]

        return wait_until(shown, selector)[0]

    def text_of(self, selector):
        read = "return [...document.querySelectorAll(arguments[0])].map((it) => it.innerText).join()"
        return self.driver.execute_script(read, selector)

    def wait_for(self, selector, text):
        wait_until(lambda: text in self.text_of(selector), f"{text} in {selector}")

    def complaints(self):
        return [entry["message"] for entry in self.driver.get_log("browser")]
