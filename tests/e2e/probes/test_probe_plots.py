"""What probes and runtimes add to the report folder and to index.html."""
import sys
from pathlib import Path

import pytest

from harness import PROGRAMS, lastprof, line_of, need, record, recorder, run
from mpi import OPEN_MPI
from page import Page
from report_folder import labels, read_csv

PROBED = PROGRAMS / "probed"
MIB = 1 << 20


def place(mark):
    return f"probed.c:{line_of('probed.c', mark)}"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    need("gnuplot")
    home = tmp_path_factory.mktemp("probed")
    done = record(PROBED, verb="run", flags=["--heap-exact", "--io", "--locks", "--calls"],
                  cwd=home)
    assert "gnuplot" not in done.stderr
    return home / "rec/report"


@pytest.fixture
def page(browser, folder):
    opened = Page(browser, folder)
    yield opened
    opened.assert_quiet()


@pytest.mark.parametrize("topic, cells, drawn", [
    ("heap", {"alloc_bytes": "40000000"}, [place("small"), "38.1 MiB", "never freed", "5.72 MiB"]),
    ("io", {"io_calls": "20480"}, [place("tiny"), "20.5 k", "160 KiB"]),
    ("files", {"write_bytes": "500"}, ["tiny.dat", 'a, "b".txt', "500 B"]),
    ("locks", {"data": "table_lock", "lock_waits": "1"}, [place("waits"), "on table_lock"]),
    ("calls", {"function": "callee", "calls": "4000"}, ["callee", "4000"]),
])
def test_each_topic_has_a_table_and_a_plot(folder, topic, cells, drawn):
    assert any(cells.items() <= row.items() for row in read_csv(folder / f"{topic}.csv"))
    for text in drawn:
        assert text in labels(folder / f"{topic}.svg")


def test_the_heap_rises_to_the_large_block_and_ends_at_the_leak(folder):
    sizes = [int(row["heap_bytes"]) for row in read_csv(folder / "heap_size.csv")
             if row["heap_bytes"]]
    assert max(sizes) == pytest.approx(8 * MIB, rel=0.02)
    assert sizes[-1] == pytest.approx(6_000_000, rel=0.02)
    assert "the peak is 8.0" in labels(folder / "heap_size.svg")


def test_a_step_without_a_reading_is_empty(folder):
    lastprof("plot", folder.parent, "-o", "fine", "--interval", "2ms", env={"PATH": "/nonexistent"})
    sizes = [row["heap_bytes"] for row in read_csv("fine/heap_size.csv")]
    first = next(i for i, size in enumerate(sizes) if size not in ("", "0"))
    # The heap is truly empty for one instant, between the large block and the leak.
    assert "" in sizes[first:] and sizes[first:].count("0") <= 1


def test_a_report_without_probes_replaces_their_files(folder, shares_recording):
    for recording in folder.parent, shares_recording:
        lastprof("plot", recording, "-o", "out", env={"PATH": "/nonexistent"})
        assert Path("out/heap.gp").exists() == (recording != shares_recording)
    assert not {path.stem for path in Path("out").iterdir()} & {"heap", "heap_size", "io", "calls"}


def test_each_rank_has_a_curve(browser):
    need("gnuplot")
    run(*OPEN_MPI.mpirun(2), *recorder(PROBED, verb="run", flags=["--heap"]))
    rows = read_csv("rec/report/heap_size.csv")
    for rank in "0", "1":
        assert max(int(row["heap_bytes"] or 0) for row in rows if row["rank"] == rank) >= 8 * MIB
        assert f"rank {rank}" in labels("rec/report/heap_size.svg")
    page = Page(browser, "rec/report")
    assert len(page.all("#heap_size .curve")) == 2
    page.assert_quiet()


def test_the_page_has_the_probes_columns_only_in_their_topics(page):
    assert {"Heap", "I/O", "Files", "Locks", "Calls", "Heap size"} <= set(page.texts("nav a"))
    assert page.texts("#heap th")[:5] == ["file", "allocated", "blocks", "at peak", "never freed"]
    assert page.texts("#heap td")[:3] == [place("small"), "38.1 MiB", "200,000"]
    heads = " ".join(page.texts("#functions th, #lines th"))
    assert "share" in heads and not any(word in heads for word in ("alloc", "bytes", "call"))
    assert any(text.endswith('a, "b".txt') for text in page.texts("#files .lead"))


def test_a_topic_sorts_and_leads_to_the_source(page):
    page.one("#heap th button", "never freed").click()
    assert page.texts("#heap .lead")[0] == place("leak")
    page.one("#heap .link", place("leak")).click()
    assert "calloc" in page.texts(".wanted .text")[0] and "5.72 MiB" in page.texts(".wanted td")


def test_collections_are_in_the_timelines(browser, folder):
    record(sys.executable, "-c", "import gc; kept = [[] for _ in range(300_000)]\n"
           "for _ in range(20): gc.collect()", verb="run")
    assert sum(int(row["gc_count"] or 0) for row in read_csv("rec/report/timeline.csv")) >= 20
    assert "GC" in labels("rec/report/timeline.svg").split()
    assert "GC" not in labels(folder / "timeline.svg")
    page = Page(browser, "rec/report")
    assert page.all("#timeline rect.gc") and "garbage collection" in page.texts("#timeline li")
    page.assert_quiet()
