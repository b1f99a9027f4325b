"""index.html of parallel runs: choosing a thread, step or rank, and the pictures of a job."""
import re
from pathlib import Path

import pytest

from harness import Table, compile_program, lastprof, record, recorder, report, run
from mpi import OPEN_MPI
from page import Page

webdriver = pytest.importorskip("selenium.webdriver")
Keys = webdriver.Keys

BURN = """\
#include <time.h>
static volatile long sink;
static long now_ms(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}
#define BURN(name, ms) __attribute__((noipa)) void *name(void *unused) { \\
    for (long end = now_ms() + ms; now_ms() < end;) for (int i = 0; i < 2e5; i++) sink += i; \\
    return unused; }
BURN(left, 300)
BURN(right, 100)
"""
THREADS = BURN + """\
#include <pthread.h>
int main(int argc, char **argv) {
    if (argc > 1)
        return (argv[1][0] == 'l' ? left : right)(0) != 0;
    pthread_t other;
    pthread_create(&other, 0, right, 0);
    left(0);
    return pthread_join(other, 0);
}
"""
RANKS = BURN + """\
#include <mpi.h>
int main(int argc, char **argv) {
    static char buffer[4096];
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    (rank ? right : left)(0);
    if (rank == 0)
        MPI_Send(buffer, sizeof buffer, MPI_CHAR, 1, 0, MPI_COMM_WORLD);
    else
        MPI_Recv(buffer, sizeof buffer, MPI_CHAR, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    return MPI_Finalize();
}
"""
NO_GNUPLOT = {"PATH": "/nonexistent"}


def written(text):
    Path("two.c").write_text(text)
    return Path("two.c").resolve()


def plotted(browser):
    lastprof("plot", "rec", env=NO_GNUPLOT)
    return Page(browser, "rec/report")


def assert_shows_only(page, function, other, line):
    assert function in page.texts("#functions .lead")
    assert f"two.c:{line}" in page.texts("#lines .lead")
    assert page.frame(function)
    assert other not in page.texts("#functions .lead") + page.texts(".frames text")


def test_a_thread_has_its_own_functions_lines_and_flame_graph(browser):
    record(compile_program("gcc", written(THREADS), "-g", "-pthread"), flags=["-g"])
    page = plotted(browser)
    assert page.measure("#selection option", "e.value") == ["", "thread 0", "thread 1"]

    page.choose("thread 1")
    assert_shows_only(page, "right", "left", 12)
    own = report("rec", "function", "--own-code", "--where", "thread=1")
    share = 100 * own.row(function="right")["percent"] / sum(own.values("percent"))
    assert page.shares("#functions")[0] == ("right", pytest.approx(share, abs=0.051))
    page.one("#functions .link", "right").click()
    assert page.texts("dialog th")[0] == "share of thread 1"

    browser.refresh()
    page.wait_for("dialog[open] h2", ["right"])
    page.press(Keys.ESCAPE)
    page.one("#functions .link", "Show the whole run").click()
    assert page.texts("#functions .lead")[:2] == ["left", "right"]

    page.one("#timeline .chart").send_keys(Keys.RIGHT, Keys.ENTER)
    page.wait_for("#flame h2", ["Flame graph of thread 0"])
    assert_shows_only(page, "left", "right", 11)
    page.assert_quiet()


def test_a_step_has_its_own_functions_lines_and_flame_graph(browser):
    program = compile_program("gcc", written(THREADS), "-g", "-pthread")
    run("cp", program, "other")
    record("sh", "-c", f"{program} left; ./other right; true", flags=["-g"])
    page = plotted(browser)

    page.one("#steps .link", "step 2").click()
    page.wait_for("#lines h2", ["Lines of step 2"])
    assert_shows_only(page, "right", "left", 12)
    assert page.texts("#modules .lead")[0] == "other"
    page.assert_quiet()


def test_a_job_leads_with_its_efficiencies_and_has_its_messages(browser):
    program = OPEN_MPI.compile(written(RANKS), Path.cwd())
    run(*OPEN_MPI.mpirun(2), *recorder(program, flags=["-g", "--mpi"]))
    page = plotted(browser)

    (row,) = Table(lastprof("report", "rec", "--efficiency", "--format", "json")).rows
    titles = dict(re.fullmatch(r"(\D+)(\d+)%", text).groups() for text in page.texts(".factor h3"))
    for title, column in (("Parallel efficiency", "parallel_efficiency"),
                          ("Load balance", "load_balance"), ("Transfer", "transfer_efficiency")):
        assert int(titles[title]) == pytest.approx(100 * row[column], abs=0.51)
    page.all("#summary .factor .link")[0].click()
    assert "two.c" in page.one("dialog .head").text and page.all(".wanted")
    page.press(Keys.ESCAPE)

    waiting = [name for name in page.texts("#hottest li span") if "MPI" in name]
    assert waiting == ["[waiting in MPI]"] and "waiting in MPI" in page.texts("#functions td")
    fills = {name: page.frame(name).find_element("css selector", "rect").get_attribute("fill")
             for name in ("left", "MPI_Init")}
    assert fills["MPI_Init"] == "#f5cf7a" != fills["left"]

    page.one("#mpi_matrix .chart").send_keys(Keys.RIGHT)
    assert page.one("#tip").text == "rank 0 to rank 1\n4 KiB in 1 message"
    page.one("#ranks .link", "1").click()
    page.wait_for("#flame h2", ["Flame graph of rank 1"])
    assert page.frame("right") and "left" not in page.texts(".frames text")
    page.assert_quiet()
