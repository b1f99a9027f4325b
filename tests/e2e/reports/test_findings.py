"""Findings, and simulated figures in the summary and the plots."""
import re
from pathlib import Path

import pytest

from fake_ranks import launcher
from foreign_code import as_aarch64
from harness import (PROGRAMS, SOURCES, assert_says, compile_program, lastprof, line_of, need,
                     parse_csv, record, report)
from report_folder import labels

OFTEN = ("-F", 10000)


def findings(summary):
    """Each as one line, with its advice."""
    section = summary.partition("\nFindings\n")[2].partition("\n\n")[0]
    return re.findall(r"\S.*?Try: .*?\.(?= [A-Z]|$)", " ".join(section.split()))


def simulate(*command, flags=(), **options):
    need("valgrind", "objdump")
    return record(*command, flags=("--simulate", *OFTEN, *flags), **options)


def assert_strided(summary, source, way):
    (finding,) = findings(summary)
    line = line_of(source, way)
    assert_says(finding, "Strided walk", f"by_{way}", f"loop {source}:{line - 1}-", f"line {line}:",
                "1.00 simulated L1D misses per access")


@pytest.fixture(scope="module")
def matrix(tmp_path_factory):
    need("gnuplot")
    folder = tmp_path_factory.mktemp("matrix") / "rec"
    return folder, simulate(PROGRAMS / "matrix", 2048, verb="run", to=folder).stderr


def test_columns_are_a_strided_walk_and_rows_get_no_finding(matrix):
    assert_strided(matrix[1], "matrix.c", "columns")


def test_in_fortran_the_roles_are_swapped():
    simulate(compile_program("gfortran", "matrix.f90", "-g"))
    assert_strided(lastprof("report", "rec").stdout, "matrix.f90", "rows")
    table = report("rec", "line")
    rows, columns = (table.total("l1d_misses_sim", file=str(SOURCES / "matrix.f90"),
                                 line=line_of("matrix.f90", way)) for way in ("rows", "columns"))
    assert rows / columns == pytest.approx(8, rel=0.01)


def test_the_summary_shows_simulated_figures_as_such(matrix):
    summary = lastprof("report", matrix[0]).stdout
    assert_says(summary, "estimated IPC", "simulated MPKI", "IPC (est.)")
    assert re.search(r"% +\d\.\d\d ±\d\.\d\d( +\d+\.\d){3} +matrix.c:\d+ +by_columns", summary)
    assert "cycles_est" not in summary and "add --simulate" not in summary
    assert max(map(len, summary.splitlines())) <= 100 and summary.count("\n") <= 40


def test_plots_show_simulated_figures_as_such(matrix):
    folder = matrix[0] / "report"
    for plot in "functions", "lines", "source", "loops":
        assert_says(labels(folder / f"{plot}.svg"), "Estimated IPC", "by_columns")
    for plot in "misses", "source":
        text = labels(folder / f"{plot}.svg")
        assert_says(text, *(f"simulated {kind} misses" for kind in ("L1D", "LLC", "branch")))
        assert "accesses" not in text
    hottest = parse_csv((folder / "loops.csv").read_text())[0]
    assert hottest["function"] == "by_columns"
    assert Path(hottest["loop"]).name in labels(folder / "loops.svg")


def test_inside_a_rank_instructions_take_the_place_of_time():
    need("gnuplot")
    summary = simulate(PROGRAMS / "matrix", 1024, verb="run", under=launcher(1)).stderr
    assert_strided(summary, "matrix.c", "columns")
    assert re.search(r"%( +\d+\.\d){3} +by_columns", summary)
    assert "IPC (est.)" not in summary and "samples" not in summary
    assert_says(labels("rec/report/source.svg"), "simulated instructions", "simulated L1D misses")


def test_without_objdump_the_report_goes_on(matrix):
    bare = {"PATH": "/nonexistent"}
    foreign = as_aarch64(matrix[0])
    summary = lastprof("report", foreign, env=bare).stdout
    assert_says(summary, "Loops are left out", "objdump")
    assert_says(findings(summary)[0], "by_columns", f"matrix.c:{line_of('matrix.c', 'columns')}")
    assert_says(lastprof("plot", foreign, "-o", "out", env=bare).stderr, "Loops are left out")
    assert Path("out/lines.csv").exists() and not Path("out/loops.csv").exists()


def test_time_alone_is_no_evidence():
    record(PROGRAMS / "matrix", 2048, flags=OFTEN)
    assert "Findings" not in lastprof("report", "rec").stdout


@pytest.fixture
def small_caches():
    """A machine whose last cache the 8 MiB of `troubles memory` overflow."""
    sets = ('cpuset="0x1" complete_cpuset="0x1" nodeset="0x1" complete_nodeset="0x1"')
    cache = '<object type="L{0}Cache" {1} cache_size="{2}" depth="{0}" cache_linesize="64" ' \
            'cache_associativity="8" cache_type="{3}">'
    Path("node.xml").write_text(
        f'<?xml version="1.0"?>\n<topology version="2.0">'
        f'<object type="Machine" os_index="0" {sets}>'
        f'<object type="NUMANode" os_index="0" {sets}/>{cache.format(2, sets, 1 << 20, 0)}'
        f'{cache.format(1, sets, 1 << 15, 1)}<object type="PU" os_index="0" {sets}/>'
        '</object></object></object></topology>\n')
    return "--topology", "node.xml"


@pytest.mark.parametrize("kind, words", [
    ("memory", ("Memory-bound", "in chase", "simulated last-level MPKI", "estimated IPC")),
    ("branches", ("Unpredictable branches", "in toss", "simulated branch MPKI")),
    ("scalars", ("Scalar floating point", "in scale_singles")),
])
def test_a_rule_holds_only_for_the_program_with_its_trouble(kind, words, small_caches):
    for version in "bad", "good":
        simulate(PROGRAMS / "troubles", kind, version, to=version, flags=small_caches)
    assert_says(findings(lastprof("report", "bad").stdout)[0], *words, "loop troubles.c:")
    assert findings(lastprof("report", "good").stdout) == []


def test_first_touch_by_one_thread():
    for version in "bad", "good":
        record(PROGRAMS / "troubles", "touches", version, to=version, flags=OFTEN,
               events=("-e", "cpu-clock,page-faults"))
    (finding,) = findings(lastprof("report", "bad").stdout)
    assert_says(finding, "First touch", f"troubles.c:{line_of('troubles.c', 'touch')}", "thread 0",
                "3 others")
    assert findings(lastprof("report", "good").stdout) == []


def test_missing_counters_point_to_simulation():
    said = record("true", events=()).stderr
    table = report()
    lacks_counters = "cycles, instructions" in table.notes
    assert ("--simulate" in said) == ("--simulate" in table.notes) == lacks_counters
