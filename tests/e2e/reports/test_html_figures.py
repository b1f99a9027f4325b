"""What index.html says about its figures: meanings, intervals and dashes, also on paper."""
import json
import re
from pathlib import Path

import pytest

from harness import compile_program, lastprof, need, record, report, run
from page import Page
from rehearsal import REHEARSED, Machine

pytest.importorskip("selenium.webdriver")
DATA = re.compile(r'(?<=<script id="data" type="application/json">\n).*')


@pytest.fixture(scope="module")
def counted(tmp_path_factory):
    """The report of a run with counters and the top-down shares."""
    folder = tmp_path_factory.mktemp("counted") / "rec"
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder.parent)
        Machine("ice-lake").record(REHEARSED, "streaming", 300, flags=["-m", "ipc,topdown"])
    lastprof("plot", folder, env={"PATH": "/nonexistent"})
    return folder / "report"


def altered(folder, change):
    """A copy of the page, with data that no short run would give."""
    text = (folder / "index.html").read_text()
    data = json.loads(DATA.search(text)[0])
    change(data)
    Path("altered").mkdir()
    Path("altered/index.html").write_text(
        DATA.sub(lambda _: json.dumps(data).replace("<", "\\u003c"), text, 1))
    return "altered"


def with_functions(*rows):
    def change(data):
        table = data["functions"]
        table["rows"] = [[row.get(column["name"]) for column in table["columns"]] for row in rows]
    return change


def test_every_column_has_a_meaning_of_its_own(browser, counted):
    page = Page(browser, counted)
    page.one("#functions button", "All columns").click()
    page.one("#functions summary").click()
    assert page.texts("#functions dt") == page.texts("#functions th")
    meanings = dict(zip(page.texts("#functions dt"), page.texts("#functions dd")))
    assert "slots" in meanings["backend bound"] and "per cycle" in meanings["IPC"]

    page.one("#functions th button", "IPC").send_keys("")
    assert page.one("#tip").text.startswith("Instructions per cycle")
    page.assert_quiet()


def test_ratios_show_intervals_and_sort_small_rows_last(browser, counted):
    page = Page(browser, altered(counted, with_functions(
        dict(function="slow", percent=70, ipc=0.5, ipc_low=0.4, ipc_high=0.6),
        dict(function="fast", percent=29, ipc=3), dict(function="unsampled", percent=0.9),
        dict(function="fast crumb", percent=0.01, ipc=9),
        dict(function="slow crumb", percent=0.01, ipc=0.1))))
    assert page.one("#functions .interval").text == "0.40–0.60"
    assert "A dash under IPC: the row has too few samples" in page.one("#functions").text
    page.one("#functions td:not(.name)", "–").click()
    assert page.one("#tip").text.startswith("No IPC: the row has too few samples")

    page.one("#functions th button", "IPC").click()
    assert page.texts("#functions .lead") == ["fast", "slow", "fast crumb", "slow crumb",
                                              "unsampled"]
    page.all("#functions [aria-sort] button")[0].click()
    assert page.texts("#functions .lead")[:3] == ["slow", "fast", "slow crumb"]


def test_nameless_code_is_told_apart_and_long_names_shrink(browser, counted):
    long = "space::Grid<double, std::allocator<double> >::sweep(std::vector<int>&, int) const"
    page = Page(browser, altered(counted, with_functions(
        dict(function="[unknown]", module="/lib/a.so", percent=40),
        dict(function="[unknown 0x10]", module="/lib/b.so", percent=30),
        dict(function=long, percent=30))))
    assert page.texts("#functions .lead") == ["[unknown] a.so", "[unknown] b.so+0x10",
                                              "space::Grid<…>::sweep(…)"]


def test_the_roofline_puts_a_loop_between_its_powers_of_ten(browser, counted):
    def change(data):
        names = "loop", "function", "percent", "flops_per_byte", "gflops_est"
        data["roofs"] = {"peak": 50, "bandwidths": [200, 100, None, 10]}
        data["roofline"] = {"columns": [{"name": name} for name in names],
                            "rows": [["a.c:3-5", "f", 80, 0.1, 1]]}
    page = Page(browser, altered(counted, change))
    assert page.texts("#roofline .halo") == ["L1", "L2", "memory"]
    across = dict(page.measure("#roofline .tick", "[e.textContent, e.getAttribute('x')]"))
    up = dict(page.measure("#roofline .label", "[e.textContent, e.getAttribute('y') - 4]"))
    point = page.one("#roofline circle")
    assert point.get_attribute("cx") == across["0.1"]
    assert float(point.get_attribute("cy")) == pytest.approx(up["1"])
    page.assert_quiet()


def test_paper_is_light_and_has_every_column(browser, counted):
    need("pdftotext", "pdftoppm")
    page = Page(browser, counted, "#functions.columns=all")
    if page.measure("html", "e.dataset.theme") != ["dark"]:
        page.one("#theme").click()
    figures = page.measure("#functions tbody tr:first-child td:not(.name)",
                           "e.firstChild.textContent")
    assert len(figures) > 12

    sheets = page.print_to("report.pdf")
    text = run("pdftotext", "-layout", sheets, "-").stdout
    functions = text[text.index("Functions"):text.index("Modules")]
    assert [figure for figure in figures if figure not in functions] == []
    assert "Instructions per cycle" in text and "Show more" not in text

    run("pdftoppm", "-gray", "-r", "20", "-singlefile", sheets, "first")
    pixels = Path("first.pgm").read_bytes()
    assert sum(pixels) / len(pixels) > 200
    assert page.one("#functions input").is_displayed()
    page.assert_quiet()


# Each sample has a stack of its own, so most calls of `leaf` are too small to be drawn.
BUSHY = """\
static volatile long sink;
#define APART __attribute__((noipa))
APART void leaf(void) { for (int i = 0; i < 60000; i++) sink += i; }
APART void leaflet(void) { for (int i = 0; i < 30000; i++) sink += i; }
void one(int), other(int);
#define BODY { if (n) { one(n - 1); other(n - 1); } else { leaf(); leaflet(); } sink++; }
APART void one(int n) BODY
APART void other(int n) BODY
int main(void) { one(12); }
"""


def test_a_flame_search_counts_the_calls_that_are_not_drawn(browser):
    Path("bushy.c").write_text(BUSHY)
    program = compile_program("gcc", Path("bushy.c").resolve(), "-g")
    record(program, events=["-e", "cpu-clock@100000"], flags=["-g"])
    lastprof("plot", "rec", env={"PATH": "/nonexistent"})
    table = report("rec", "function")
    shares = {name: table.row(function=name)["percent_inclusive"] for name in ("leaf", "leaflet")}

    page = Page(browser, "rec/report")
    assert page.all("#flame metadata"), "all calls are drawn"
    page.one("#flame input").send_keys("leaf")
    assert page.texts("#flame .matches .link") == list(shares)
    assert page.all("#flame .marks [stroke-dasharray]")
    for text, share in ("", sum(shares.values())), ("let", shares["leaflet"]):
        page.one("#flame input").send_keys(text)
        shown = re.fullmatch(r"([\d.]+)% match", page.one("#flame output").text)
        assert float(shown[1]) == pytest.approx(share, abs=0.06)
    page.assert_quiet()
