"""A report folder's index.html, open in the browser."""
import json
from pathlib import Path

import pytest

webdriver = pytest.importorskip("selenium.webdriver")


class Page:
    def __init__(self, browser, folder):
        self.browser, self.url = browser, (Path(folder).resolve() / "index.html").as_uri()
        browser.get_log("performance")
        browser.get(self.url)

    def all(self, selector):
        return self.browser.find_elements("css selector", selector)

    def one(self, selector, text=None):
        (found,) = (each for each in self.all(selector) if text in (None, each.text))
        return found

    def texts(self, selector):
        return self.browser.execute_script(
            "return [...document.querySelectorAll(arguments[0])].map(e => e.textContent)", selector)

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
        assert {url for url in urls if not url.startswith("data:")} == {self.url}
