"""An estimated IPC is empty where the two runs did different work, and only there."""
import re
import shutil

import pytest

from harness import PROGRAMS, Table, assert_says, lastprof, need, record, report

UNLIKE = PROGRAMS / "unlike_runs"


def simulate(case):
    need("valgrind")
    record(UNLIKE, case, flags=("--simulate", "-F", 20000))
    return report()


def assert_has_ipc(table, function):
    row = table.row(function=function)
    assert row["ipc_est"] == pytest.approx(row["instructions_sim"] / row["cycles_est"], rel=0.01)


@pytest.mark.parametrize("case, function, cause", [
    ("other", "native_only", "never ran"),
    ("timed", "timed", "less work"),
    ("more", "more", "any core"),
])
def test_other_work_has_no_ipc(case, function, cause):
    table = simulate(case)
    row = table.row(function=function)
    assert row["cpu_clock_samples"] >= 20
    assert row["ipc_est"] is row["ipc_est_low"] is row["ipc_est_high"] is None
    assert_says(table.notes, "ipc_est is empty", cause)
    assert_has_ipc(table, "steady")

    rows = report(by="function,address").where(function=function)
    assert {row["ipc_est"] for row in rows} == {None}
    assert report(by="module").row(module=str(UNLIKE))["ipc_est"] is None

    summary = " ".join(lastprof("report", "rec").stdout.split())
    assert "estimated IPC" not in summary
    assert_says(summary, "IPC (est.)", cause)


def test_a_true_low_ipc_stays():
    table = simulate("chase")
    assert_has_ipc(table, "chase")
    assert "ipc_est is empty" not in table.notes
    summary = lastprof("report", "rec").stdout
    assert_says(summary, "estimated IPC")
    assert " 0.00 ±" not in summary


def test_the_summary_has_the_ipc_of_the_tables():
    simulate("chase")
    shown = re.search(r"estimated IPC ([\d.]+)", lastprof("report", "rec").stdout)[1]
    total = Table(lastprof("diff", "rec", "rec", "--by", "total", "--format", "json")).rows[0]
    assert float(shown) == round(total["ipc_est_base"], len(shown.partition(".")[2]))


def test_diff_compares_only_sound_estimates():
    simulate("other")
    shutil.copytree("rec", "again")
    table = Table(lastprof("diff", "rec", "again", "--format", "json"))
    assert table.row(function="native_only")["ipc_est_base"] is None
    assert table.row(function="steady")["ipc_est_base"] > 0
    assert_says(table.notes, "never ran")
