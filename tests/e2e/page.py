"""A report folder's index.html, open in the browser."""
import base64
import json
import time
from pathlib import Path

import pytest

webdriver = pytest.importorskip("selenium.webdriver")


class Page:
    def __init__(self, browser, folder, view=""):
        """`view` is the part of the address from its # on."""
        self.browser, self.url = browser, (Path(folder).resolve() / "index.html").as_uri()
        browser.get("about:blank")
        browser.get_log("performance")
        browser.get(self.url + view)

    def all(self, selector):
        return self.browser.find_elements("css selector", selector)

    def one(self, selector, text=None):
        (found,) = (each for each in self.all(selector) if text in (None, each.text))
        return found

    def texts(self, selector):
        return self.browser.execute_script(
            "return [...document.querySelectorAll(arguments[0])].map(e => e.textContent)", selector)

    def wait_for(self, selector, texts):
        """For what the page does after the event, such as unpacking a rank's data."""
        deadline = time.monotonic() + 60
        while self.texts(selector) != texts and time.monotonic() < deadline:
            time.sleep(0.02)
        assert self.texts(selector) == texts

    def measure(self, selector, expression):
        """The value of JavaScript on `e`, for each element."""
        return self.browser.execute_script(
            f"return [...document.querySelectorAll(arguments[0])].map(e => {expression})", selector)

    def shares(self, section):
        shares = [float(text.rstrip("%")) for text in self.texts(f"{section} .share")]
        return list(zip(self.texts(f"{section} .lead"), shares))

    def choose(self, name):
        self.one(f'#selection [value="{name}"]').click()
        self.wait_for("#functions h2", [f"Functions of {name}"])

    def print_to(self, path):
        sheet = self.browser.execute_cdp_cmd("Page.printToPDF",
                                             {"paperWidth": 8.27, "paperHeight": 11.69})
        Path(path).write_bytes(base64.b64decode(sheet["data"]))
        return path

    def press(self, *keys):
        webdriver.ActionChains(self.browser).send_keys(*keys).perform()

    def frame(self, name):
        names = [title.split("\n")[0] for title in self.texts(".frames title")]
        return self.all(".frames > svg")[names.index(name)]

    def assert_quiet(self):
        assert self.browser.get_log("browser") == []
        events = [json.loads(entry["message"])["message"]
                  for entry in self.browser.get_log("performance")]
        urls = {event["params"]["request"]["url"] for event in events
                if event["method"] == "Network.requestWillBeSent"}
        assert {url.split("#")[0] for url in urls if not url.startswith("data:")} == {self.url}
