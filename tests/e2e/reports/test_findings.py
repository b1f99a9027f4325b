"""Findings, and simulated figures in the summary and the plots."""
import re
from pathlib import Path

import pytest

from fake_ranks import launcher
from foreign_code import as_aarch64
from harness import (PROGRAMS, SOURCES, Table, assert_says, compile_program, lastprof, line_of,
                     need, parse_csv, record, report)
from report_folder import labels

OFTEN = ("-F", 10000)


def findings(recording="rec"):
    return Table(lastprof("report", recording, "--findings", "--format", "json"))


def simulate(*command, flags=(), **options):
    need("valgrind", "objdump")
    return record(*command, flags=("--simulate", *OFTEN, *flags), **options)


def assert_strided(recording, source, way):
    finding, line = findings(recording).row(rule="strided-walk"), line_of(source, way)
    assert (Path(finding["file"]).name, finding["line"]) == (source, line)
    assert_says(finding["loop"], f"{source}:{line - 1}-")
    assert_says(finding["function"], f"by_{way}")


@pytest.fixture(scope="module")
def matrix(tmp_path_factory):
    need("gnuplot")
    folder = tmp_path_factory.mktemp("matrix") / "rec"
    return folder, simulate(PROGRAMS / "matrix", 2048, verb="run", to=folder).stderr


def test_in_fortran_the_roles_are_swapped():
    program = compile_program("gfortran", "matrix.f90", "-g")
    record(program, to="native", flags=(*OFTEN, "--repeat", 8))
    assert_strided("native", "matrix.f90", "rows")

    simulate(program)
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
    loops = parse_csv((folder / "loops.csv").read_text())
    hottest = next(row for row in loops if row["function"] == "by_columns")
    assert Path(hottest["loop"]).name in labels(folder / "loops.svg")


def test_inside_a_rank_instructions_take_the_place_of_time():
    need("gnuplot")
    summary = simulate(PROGRAMS / "matrix", 1024, verb="run", under=launcher(1)).stderr
    assert re.search(r"%( +\d+\.\d){3} +by_columns", summary)
    assert "IPC (est.)" not in summary and "samples" not in summary
    assert_says(labels("rec/report/source.svg"), "simulated instructions", "simulated L1D misses")


def test_without_objdump_the_report_goes_on(matrix):
    bare = {"PATH": "/nonexistent"}
    foreign = as_aarch64(matrix[0])
    summary = lastprof("report", foreign, env=bare).stdout
    assert_says(summary, "Loops are left out", "objdump")
    assert_says(summary, "by_columns", f"matrix.c:{line_of('matrix.c', 'columns')}")
    assert_says(lastprof("report", foreign, "--findings", env=bare).stdout, "Loops are left out")
    assert_says(lastprof("plot", foreign, "-o", "out", env=bare).stderr, "Loops are left out")
    assert Path("out/lines.csv").exists() and not Path("out/loops.csv").exists()


def test_first_touch_by_one_thread():
    for version in "bad", "good":
        record(PROGRAMS / "troubles", "touches", version, to=version, flags=OFTEN,
               events=("-e", "cpu-clock,page-faults"))
    finding = findings("bad").row(rule="first-touch")
    assert finding["line"] == line_of("troubles.c", "touch")
    assert finding["saving_percent_est"] is None
    assert_says(finding["evidence"], "thread 0", "3 others")
    assert_says(lastprof("report", "bad").stdout, "First touch")
    assert not findings("good").where(rule="first-touch")


def test_missing_counters_point_to_simulation():
    said = record("true", events=()).stderr
    table = report()
    lacks_counters = "cycles, instructions" in table.notes
    assert ("--simulate" in said) == ("--simulate" in table.notes) == lacks_counters
