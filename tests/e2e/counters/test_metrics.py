"""-m on software events; test_pmu.py has the sets."""
from pathlib import Path

import pytest

from harness import FAULTS, SHARES, Table, about, assert_says, lastprof, parse_csv, record, report


def stat(*options, command=(FAULTS, 1000)):
    return Table(lastprof("stat", *options, "--format", "json", "-o", "/dev/stdout",
                          "--", *command))


def test_stat_counts_only_what_the_formulas_need():
    table = stat("-m", "KiB = 4 * Page_Faults, capped=min(kib, max(1, 100))",
                 "--metrics", "rate=page_faults/SECONDS")
    row = table.row()
    assert 4000 <= row["page_faults"] < 4300
    assert row["KiB"] == 4 * row["page_faults"] and row["capped"] == 100
    assert row["rate"] == pytest.approx(row["page_faults"] / row["seconds"], rel=1e-3)
    assert "cpu_clock" not in table.columns and row["cycles"] is None


def test_formula_names_a_labelled_event():
    table = stat("-e", "pf=page-faults", "-m", "half_est=pf/2,twice=2*page_faults,none=pf/0")
    row = table.row()
    assert (row["half_est"], row["twice"], row["none"]) == (row["pf"] / 2, row["pf"] * 2, None)
    assert "page_faults" not in table.columns


def test_formula_without_events():
    row = stat("-m", "ms=1000*seconds").row()
    assert row["ms"] == pytest.approx(1000 * row["seconds"], rel=1e-3)


def test_functions_and_lines_get_metrics_with_intervals():
    done = record(FAULTS, 30_000, verb="run", events=(),
                  flags=("-m", "kib=4*page_faults,rate=page_faults/seconds"))
    table = report()
    for function, faults in ("many", 90_000), ("few", 30_000):
        row = table.row(function=function)
        assert row["kib"] == about(4 * faults, 400)
        assert row["kib_low"] < row["kib"] < row["kib_high"] < 1.2 * row["kib"]
    assert table.total("seconds_est") > 0  # an event that tells time came first
    assert_says(done.stderr, "kib 480", "CPU time")
    assert "kib_high" in parse_csv(Path("rec/report/lines.csv").read_text())[0]


def test_seconds_of_a_row_are_its_cpu_time():
    record(SHARES, 100, flags=("-m", "one=cpu_clock/1e9/seconds,ms=1000*seconds"))
    row = report(by="process").rows[0]
    assert row["ms"] == pytest.approx(1000 * row["seconds_est"], rel=1e-3)
    # Both terms are the same samples, so their noise cancels.
    assert [row["one_low"], row["one"], row["one_high"]] == pytest.approx([1, 1, 1])


@pytest.mark.parametrize("verb", ["stat", "record"])
@pytest.mark.parametrize("metrics, words", [
    ("x=page_faults*/2", ["column 13", "\n  page_faults*/2\n              ^"]),
    ("x=2*page_fauts", ["column 3", "did you mean page-faults"]),
    ("x=min(1,2", ["expected ')'"]),
    ("x=", ["column 1"]),
    ("x=x+1", ["unknown event 'x'"]),
    ("=1", ["start with a letter"]),
    ("topdwon", ["did you mean topdown", "NAME=FORMULA"]),
    ("x=1,", ["unknown metric set ''"]),
    ("x=1,X=2", ["another metric"]),
    ("page_faults=1", ["an event has that name"]),
    ("IPC=1", ["reports use"]),
    ("x_low=1", ["reports use"]),
    ("seconds_est=1", ["reports use"]),
    ("x=context_switches", ["needs context-switches", "--kernel"]),
])
def test_bad_metric_stops_before_the_start(verb, metrics, words):
    done = lastprof(verb, "-m", metrics, "--", "touch", "started", status=125)
    assert_says(done.stderr, *words)
    assert not list(Path().iterdir())
