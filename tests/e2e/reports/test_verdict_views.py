"""Every view of a verdict, on the example's walk down the columns."""
import json
import re
from pathlib import Path

import pytest

from harness import (BUILD, SOURCES, Table, assert_says, compile_program, lastprof, line_of, need,
                     parse_csv, record, report, run)
from terminal import on_terminal

EXAMPLE = SOURCES.parent.parent / "examples/stencil.c"
STENCIL = BUILD / "examples/stencil"
SIZE, LINE = 1500, 24
ROW_BYTES = 8 * SIZE
OFTEN = ("-F", 4000)
COLUMNS = ["rule", "file", "line", "function", "loop", "percent", "speedup_est",
           "saving_percent_est", "evidence", "advice"]


def table_of(*arguments):
    return Table(lastprof(*arguments, "--format", "json"))


def causes(base, new):
    found = json.loads(lastprof("diff", base, new, "--format", "json").stdout)["causes"]
    return {(row["change"], row["function"], row["line"])
            for row in found if row["rule"] == "strided-walk"}


@pytest.fixture(scope="module")
def slow(tmp_path_factory):
    folder = tmp_path_factory.mktemp("slow") / "rec"
    record(STENCIL, SIZE, 20, "slow", verb="run", to=folder, flags=OFTEN)
    return folder


@pytest.fixture(scope="module")
def fast(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fast") / "rec"
    record(STENCIL, SIZE, 20, "fast", to=folder, flags=OFTEN)
    return folder


def test_the_table_has_the_line_and_what_a_cure_would_save(slow):
    text = lastprof("report", slow, "--findings", "--format", "csv").stdout
    assert text == (slow / "report/findings.csv").read_text()
    assert text.splitlines()[0].split(",") == COLUMNS

    first = table_of("report", slow, "--findings").rows[0]
    assert (first["rule"], first["file"], first["line"]) == ("strided-walk", str(EXAMPLE), LINE)
    hottest = report(slow, "loop").rows[0]
    assert (first["loop"], first["function"]) == (hottest["loop"], "sweep_columns")
    of_samples = first["percent"] * (1 - 1 / first["speedup_est"])
    assert of_samples / 2 < first["saving_percent_est"] <= of_samples + 0.01


def test_the_summary_leads_with_it(slow):
    summary = lastprof("report", slow).stdout
    saving = table_of("report", slow, "--findings").rows[0]["saving_percent_est"]
    assert re.search(rf"\nWhat to fix +could save\n1  stencil.c:{LINE} +Strided walk: .* "
                     rf"{saving:.0f}%\n   sweep_columns ", summary), summary
    assert max(map(len, summary.splitlines())) <= 100


def test_the_table_takes_the_options_of_any_other(slow):
    def functions(*flags):
        return table_of("report", slow, "--findings", *flags).values("function")

    assert functions("--where", "function=sweep_*", "--where", "thread=0") == ["sweep_columns"]
    assert "sweep_columns" not in functions("--where", "function=reset_plate")
    assert functions("--where", "thread=7") == functions("--from", "1000s") == []
    assert functions("--sort", "percent", "--top", 1) == ["sweep_columns"]
    assert_says(lastprof("report", slow, "--findings").stdout, "    evidence: ", "    advice: ")
    assert_says(lastprof("report", slow, "--findings", "--by", "line", status=2).stderr, "--where")


def test_an_editor_gets_the_line_with_the_advice(slow):
    first = table_of("report", slow, "--findings").rows[0]
    line = lastprof("report", slow, "--findings", "--format", "quickfix").stdout.splitlines()[0]
    assert line.startswith(f"{EXAMPLE}:{LINE}: Strided walk, could save ")
    assert first["evidence"] in line and first["advice"][1:] in line


def test_loops_have_their_cause(slow):
    in_folder = parse_csv((slow / "report/loops.csv").read_text())[0]
    for row in report(slow, "loop").rows[0], in_folder:
        assert (row["cause"], row["access"]) == ("strided-walk", "strided")
        assert int(row["stride_bytes"]) == ROW_BYTES


def test_a_narrow_terminal_keeps_the_cause_in_sight(slow):
    command = BUILD / "lastprof", "report", slow, "--by", "loop"
    header, row = on_terminal(command, 100).decode().splitlines()[:2]
    assert_says(header[:60], "percent", "cause", "access")
    assert " loop " in header and max(len(header), len(row)) <= 100
    assert_says(row[:60], "strided-walk")


def test_annotate_describes_the_loop_and_each_access(slow):
    need("objdump")
    source = lastprof("annotate", slow, "sweep_columns").stdout
    assert re.search(r"┌ loop to line 24, scalar\n.*# strided by 11.7 KiB", source), source
    assert source.count("# Strided walk: ") == 1
    listing = lastprof("annotate", slow, "sweep_columns", "--asm").stdout
    assert len(re.findall(r"0x\w+ ││ .*# .*strided by 11.7 KiB", listing)) >= 3

    table = table_of("annotate", slow, "sweep_columns", "--asm")
    accesses = table.where(kind="instruction", depth=2, access="strided")
    assert {(row["line"], row["stride_bytes"]) for row in accesses} == {(LINE, ROW_BYTES)}
    assert table.row(kind="loop", depth=2)["cause"] == "strided-walk"


def test_the_page_leads_from_the_finding_to_its_line(slow, request):
    pytest.importorskip("selenium.webdriver")
    from page import Page
    page = Page(request.getfixturevalue("browser"), slow / "report")
    assert page.texts(".fix h3")[0] == f"Strided walk at stencil.c:{LINE} in sweep_columns"
    assert page.texts("#loops th")[:4] == ["loop", "share", "cause", "access"]

    page.all(".fix .link")[0].click()
    assert "out[i][j] = 0.25" in page.one("dialog .wanted").text
    assert any("Strided walk" in text for text in page.texts("dialog .remark"))
    page.assert_quiet()


def test_diff_tells_what_went_and_what_came(slow, fast):
    assert causes(slow, fast) == {("went", "sweep_columns", LINE)}
    assert causes(fast, slow) == {("came", "sweep_columns", LINE)}
    assert re.search(r"\d+% +- +went +strided-walk +sweep_columns +stencil.c:24",
                     lastprof("diff", slow, fast).stdout)


def test_a_cause_stays_when_its_lines_move_or_its_names_are_stripped(slow):
    need("gcc", "strip")
    Path("moved.c").write_text("\n" * 7 + EXAMPLE.read_text())
    run("gcc", "-O2", "-g", "moved.c", "-o", "moved")
    record("./moved", SIZE, 10, "slow", flags=OFTEN)
    assert causes(slow, "rec") == {("stayed", "sweep_columns", LINE + 7)}
    assert "Causes" not in lastprof("diff", slow, "rec").stdout

    run("strip", "moved", "-o", "bare")
    record("./bare", SIZE, 10, "slow", to="stripped", flags=OFTEN)
    assert {change for change, _, _ in causes(slow, "stripped")} <= {"stayed", "unclear"}


def test_no_cause_went_if_the_new_run_is_too_short_to_judge(slow):
    record(STENCIL, SIZE, 1, "slow", flags=("-F", 50))
    # On a slow machine even so few samples show the cause again.
    assert causes(slow, "rec") in [{(change, "sweep_columns", LINE)}
                                   for change in ("unclear", "stayed")]


def test_a_culprit_in_a_header_counts_for_the_line_that_used_it():
    record(compile_program("g++", "complex_walk.cpp", "-g"), 1200, flags=OFTEN)
    first = table_of("report", "rec", "--findings").rows[0]
    assert (first["rule"], Path(first["file"]).name, first["line"]) == (
        "strided-walk", "complex_walk.cpp", line_of("complex_walk.cpp", "walk"))
