"""index.html in headless Chromium, through real clicks and keys."""
import re
from pathlib import Path

import pytest

from harness import BUILD, lastprof, need, record, report, run
from page import Page

webdriver = pytest.importorskip("selenium.webdriver")
Keys = webdriver.Keys

# The folder's end and the file's start make a closing tag.
FOLDER, FILE = "a \"b\" 'c' `d` ${e} <!--<", "script><img src=x>.c"
NAME = "</script><img> `${x}` \"q\" 'q' &amp;"
HOT_LINE = "sink += i; /* </script><img src=x> \"secret\" `text` */"
SPIN = """\
#include <time.h>
static volatile long sink;
#define SPIN(ms) for (long end = clock() + ms * 1000; clock() < end;) for (int i = 0; i < 2e5; i++)
"""
PROGRAM = SPIN + f"""\
void odd(void);
void heavy(void) {{
    SPIN(300)
        {HOT_LINE}
}}
void light(void) {{ SPIN(100) sink += i; }}
int main(void) {{
    heavy();
    light();
    odd();
}}
"""


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    need("gcc", "objcopy")
    home = tmp_path_factory.mktemp("html")
    source = home / FOLDER / FILE
    source.parent.mkdir()
    source.write_text(PROGRAM)
    (home / "odd.c").write_text(SPIN + "void odd(void) { SPIN(40) sink += i; }")
    run("gcc", "-c", "odd.c", cwd=home)
    run("gcc", "-g", source, "odd.o", "-o", "program", cwd=home)
    run("objcopy", "--redefine-sym", f"odd={NAME}", "program", cwd=home)
    record(home / "program", NAME, verb="run", to=home / "rec", flags=["-g"])
    return home / "rec"


@pytest.fixture
def page(browser, recording):
    opened = Page(browser, recording / "report")
    yield opened
    opened.assert_quiet()


def test_the_page_has_the_reports_figures_and_only_sections_with_data(page, recording):
    assert page.texts("nav a") == ["Summary", "Functions", "Loops", "Lines", "Flame graph",
                                   "Timeline", "Cores", "Quality"]
    table = report(recording, "function", "--own-code")
    shares = [float(text.rstrip("%")) for text in page.texts("#functions .share")]
    assert shares == pytest.approx(table.values("percent")[:12], abs=0.051)
    assert "IPC" not in page.texts("#functions th")
    assert page.texts(".cpu b") and "samples" in page.one("#quality").text


def test_sort_and_search(page):
    names = page.texts("#functions .lead")
    assert names[:3] == ["heavy", "light", NAME]
    page.one("#functions input").send_keys("SCRIPT><img src")
    assert page.texts("#functions .lead")[:2] == ["heavy", "light"]
    page.one("#functions th button", "function").click()
    rising = page.texts("#functions .lead")
    assert rising == ["heavy", "light", "main"] and NAME not in rising
    page.press(Keys.ENTER)
    assert page.texts("#functions .lead") == rising[::-1]
    page.one("#lines input").send_keys(" Light ")
    lines = page.texts("#lines .lead")
    assert lines[0] == f"{FILE}:9" and f"{FILE}:7" not in lines


def test_a_click_leads_to_the_source_and_escape_back(page):
    page.one("#functions .link", "heavy").click()
    assert page.one("dialog").is_displayed()
    assert HOT_LINE in [text.lstrip("│ ") for text in page.texts("dialog .text")]
    page.press(Keys.ESCAPE)
    assert not page.one("dialog").is_displayed()
    page.one("#lines .link", f"{FILE}:7").send_keys(Keys.ENTER)
    assert page.texts(".wanted .number") == ["7"]


def test_the_flame_graph_zooms(page):
    light, whole = page.frame("light"), page.frame("main")
    assert light.get_attribute("width") != "100%"
    light.find_element("css selector", "rect").click()
    assert light.get_attribute("width") == whole.get_attribute("width") == "100%"
    assert page.frame("heavy").get_attribute("display") == "none"
    page.one("#flame .link", "Source of light").click()
    assert page.one("dialog h2").text == "light"
    page.press(Keys.ESCAPE)
    page.one("#flame button", "Reset zoom").click()
    assert page.frame("heavy").get_attribute("display") == "inline"


def test_names_stay_text(page):
    assert NAME in page.texts("#functions .lead") and page.frame(NAME)
    assert "</script><img>" in page.one("h1").text
    page.one("#functions .link", "heavy").click()
    assert f"{FOLDER}/{FILE}" in page.one("dialog .head").text
    assert not page.all("img") and len(page.all("script")) == 2


def test_keys_change_the_theme_and_read_the_timeline(page):
    before = page.one("body").value_of_css_property("background-color")
    page.press(Keys.TAB * (len(page.all("nav a")) + 1), Keys.ENTER)
    assert page.one("body").value_of_css_property("background-color") != before
    page.browser.execute_script("document.querySelector('#timeline .chart').focus()")
    page.press(Keys.RIGHT, Keys.RIGHT)
    assert re.search(r"s to .*\ncompute: \d+%", page.one("#tip").text)


def test_no_source_keeps_the_text_out(browser, recording):
    assert "secret" in (recording / "report/index.html").read_text()
    lastprof("plot", recording, "-o", "shared", "--no-source")
    assert "secret" not in Path("shared/index.html").read_text()
    page = Page(browser, "shared")
    assert "heavy" in page.texts("#functions .lead") and not page.all(".link")
    page.assert_quiet()


def test_a_job_has_a_heat_map_that_says_what_it_joined(browser, shares_recording):
    run(BUILD / "bench/generate_ranks", shares_recording, "job", 300, 50)
    lastprof("plot", "job", env={"PATH": "/nonexistent"})
    page = Page(browser, "job/report")
    assert "Flame graph" not in page.texts("nav a")
    labels = page.texts("#ranks .label title")
    assert labels[:3] == ["sixty", "thirty", "ten"]
    assert len(page.all("#ranks rect")) == 150 * (len(labels) - 1)
    assert "neighbouring ranks" in page.one("#ranks").text
    page.assert_quiet()
