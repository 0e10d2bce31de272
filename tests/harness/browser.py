"""Headless Chromium, and a tab that looks at a proxy."""

import os
import shutil
from typing import Any

from harness.system import eventually, free_port
from selenium import webdriver
from selenium.common.exceptions import WebDriverException
from selenium.webdriver.chrome.service import Service


def start_chromium() -> Any:
    options: Any = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium") or "chromium"
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking disable-component-update"
    for flag in [*flags.split(), "disable-sync", "host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]:
        options.add_argument("--" + flag)
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    return webdriver.Chrome(service=Service(shutil.which("chromedriver") or "chromedriver"), options=options)


class Tab:
    def __init__(self, driver: Any) -> None:
        self.driver = driver
        self.port = free_port()

    def open(self, path: str = "/") -> None:
        self.driver.get(f"http://127.0.0.1:{self.port}{path}")

    def value(self, expression: str) -> Any:
        try:
            return self.driver.execute_script(f"return {expression}")
        except WebDriverException:  # In mid-navigation.
            return None

    def expect_text(self, text: str) -> None:
        eventually(lambda: text in (self.value("document.body.innerText") or ""), f"the page to show {text!r}")

    def expect(self, expression: str, value: object) -> None:
        eventually(lambda: bool(self.value(expression) == value), f"{expression} to be {value!r}")
