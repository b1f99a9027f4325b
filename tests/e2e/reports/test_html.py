"""index.html in headless Chromium, through real clicks and keys."""
import re
from pathlib import Path
from urllib.parse import unquote, urlencode, urlsplit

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
    assert page.texts("nav a") == ["Summary", "Functions", "Lines", "Modules", "Flame graph",
                                   "Loops", "Timeline", "Cores", "Quality"]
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
    page.one("#flame .link", "light").click()
    assert page.one("dialog h2").text == "light"
    page.press(Keys.ESCAPE)
    page.one("#flame button", "Reset zoom").click()
    assert page.frame("heavy").get_attribute("display") == "inline"

    page.browser.back()
    page.wait_for("#flame .link", ["light"])
    assert page.frame("heavy").get_attribute("display") == "none"


def test_back_reload_and_a_copied_link_keep_the_view(page):
    page.one("#functions th button", "function").click()
    order = page.texts("#functions .lead")
    copied = page.one("#lines .link", f"{FILE}:7").get_attribute("href")
    page.one("#lines .link", f"{FILE}:7").click()
    page.one("dialog .number a", "6").click()
    assert page.texts(".wanted .number") == ["6"]

    page.browser.refresh()
    assert page.texts(".wanted .number") == ["6"] and page.texts("#functions .lead") == order
    page.browser.back()
    page.wait_for("dialog[open] .wanted .number", ["7"])
    page.browser.back()
    page.wait_for("dialog[open]", [])
    assert page.texts("#functions .lead") == order
    page.browser.back()
    page.wait_for("#functions [aria-sort]", ["share"])
    assert page.texts("#functions .lead")[0] == "heavy"

    other = Page(page.browser, Path(unquote(urlsplit(copied).path)).parent,
                 f"#{urlsplit(copied).fragment}")
    assert other.texts("dialog[open] .wanted .number") == ["7"]


def test_an_address_stays_text_and_a_stale_one_says_so(browser, recording):
    names = "at", "of", "function", "module", "file", "line", "by", "zoom", "flame.find"
    of_tables = (f"lines.{name}" for name in ("sort", "find", "rows", "columns"))
    view = urlencode(dict.fromkeys([*names, *of_tables], NAME))
    page = Page(browser, recording / "report", f"#{view}")
    assert page.one("dialog h2").text == NAME and "nothing on this" in page.one("dialog").text
    assert NAME in page.texts("#functions .warning")[0]
    assert page.texts("#functions .lead")[0] == "heavy"
    assert not page.all("img") and len(page.all("script")) == 2
    page.assert_quiet()


def test_a_function_shows_its_callers_and_callees(page, recording):
    table = report(recording, "function")
    page.one("#functions .link", "heavy").click()
    assert page.texts("#callers code")[0] == "main"
    page.one("#callers .link", "main").click()
    assert page.texts("#callees code")[:3] == ["heavy", "light", NAME]
    assert float(page.texts("#callees b")[1].rstrip("%")) == pytest.approx(
        table.row(function="light")["percent_inclusive"], abs=0.051)

    # A name without source is no link, but its callers are one click away.
    assert NAME not in page.texts(".link")
    page.all("#callees .callers")[0].click()
    assert page.one("dialog h2").text == NAME and page.texts("#callers code")[0] == "main"


def test_a_module_leads_to_its_functions(page, recording):
    name, share = page.shares("#modules")[0]
    assert name == "program"
    assert share == pytest.approx(max(report(recording, "module", "--own-code").values("percent")),
                                  abs=0.051)
    page.one("#modules .choice", "program").click()
    assert set(page.texts("#functions .of-module")) == {"program"}


@pytest.mark.parametrize("width", [400, 1280])
def test_source_and_labels_stay_readable(page, width):
    try:
        page.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", {
            "width": width, "height": 800, "deviceScaleFactor": 1, "mobile": False})
        page.browser.refresh()
        assert page.measure("html", "e.scrollWidth")[0] <= width
        assert min(page.measure(".chart text", "e.getBoundingClientRect().height")) >= 11

        page.one("#functions .link", "heavy").click()
        assert page.measure("dialog .scroll", "e.scrollWidth - e.clientWidth") == [0]
        assert page.measure(".wanted .text span", "e.getBoundingClientRect().right")[-1] <= width
    finally:
        page.browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})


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
    page.press(Keys.TAB)
    assert page.browser.switch_to.active_element == page.one("#cores .machine")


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
    labels = page.texts("#ranks .label")
    assert labels[:3] == ["sixty", "thirty", "ten"]
    assert len(page.all("#ranks rect")) == 150 * (len(labels) - 1)
    assert "neighbouring ranks" in page.one("#ranks").text

    choices = page.measure("#selection optgroup option", "e.value")
    assert 22 <= len(choices) <= 32 and Path("job/report/index.html").stat().st_size < 600_000
    assert f"{len(choices)} of the ranks" in page.measure("#selection optgroup", "e.label")[0]
    page.choose(choices[-1])
    own = report("job", "function", "--where", choices[-1].replace(" ", "="))
    assert page.shares("#functions")[0][1] == pytest.approx(
        100 * max(own.values("percent")) / sum(own.values("percent")), abs=0.051)
    page.assert_quiet()
