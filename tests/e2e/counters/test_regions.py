"""The region API, against programs that take a known number of page faults in each region."""
import os
import signal
from pathlib import Path

import pytest

from harness import (BUILD, PROGRAMS, SOURCE, SOURCES, Table, assert_says, compile_program,
                     lastprof, need, record, recorder, report, run, started)

REGIONS = PROGRAMS / "regions"
N = 10_000
PERIOD = 101
SAMPLED = ("-e", f"page-faults@{PERIOD}")


def stat(*command, by="region", flags=(), **options):
    done = lastprof("stat", "-e", "page-faults,task-clock", *(("--by", by) if by else ()),
                    "--format", "json", "-o", "counts", *flags, "--", *command, **options)
    printed, done.stdout = done.stdout, Path("counts").read_text()
    table = Table(done)
    table.printed = printed
    return table


def exactly(count):
    return pytest.approx(count, rel=0.002)


def sampled(count):
    """Each CPU's counter carries less than a period into and out of each of a few calls."""
    return pytest.approx(count, abs=10 * PERIOD)


def test_counts_include_nested_regions():
    table = stat(REGIONS, "threads", N)
    assert table.values("region") == ["inner", "outer"]
    assert table.values("page_faults") == [exactly(12 * N), exactly(18 * N)]
    assert table.values("region_calls") == [12, 3]
    assert "warning" not in table.warnings.lower()


def test_counts_by_region_and_thread():
    table = stat(REGIONS, "threads", N, by="region,thread", flags=("--save", "rec"))
    for thread in range(3):
        for region, units, calls in ("inner", 2, 4), ("outer", 3, 1):
            row = table.row(region=region, thread=thread)
            assert row["page_faults"] == exactly((thread + 1) * units * N)
            assert (row["region_calls"], row["command"]) == (calls, "regions")
            assert row["seconds"] + 0.001 >= 0.9 * row["task_clock"] / 1e9 > 0
    saved = report(by="region").row(region="outer")
    assert saved["page_faults"] == table.total("page_faults", region="outer")
    assert saved["region_ns"] == max(row["region_ns"] for row in table.where(region="outer"))


def test_repeats_give_means():
    row = stat(REGIONS, "recursive", N, flags=("--repeat", 3)).row(region="self")
    assert row["page_faults_low"] <= row["page_faults"] <= row["page_faults_high"]
    assert (row["page_faults"], row["region_calls"]) == (exactly(2 * N), 2)


def test_fortran_with_openmp():
    need("gcc")
    run("gcc", "-O2", "-c", "-Dmain=unused", "-I", SOURCE / "probes", SOURCES / "regions.c")
    library = BUILD / "probes"
    program = compile_program("gfortran", "regions.f90", "-fopenmp", "-I", library, "regions.o",
                              "-Wl,--no-as-needed", "-L", library, "-llastprof",
                              f"-Wl,-rpath,{library}")
    table = stat(program, by="region,thread")
    assert table.values("region") == ["touch"] * 3
    assert table.values("page_faults") == [exactly(20_000 * i) for i in (1, 2, 3)]
    assert table.values("region_calls") == [2] * 3


def test_samples_go_to_the_innermost_region():
    record(REGIONS, "threads", N, events=SAMPLED)
    table = report(by="region,thread")
    for thread in range(3):
        for region, units, calls in (None, 1, 0), ("outer", 1, 1), ("inner", 2, 4):
            row = table.row(region=region, thread=thread)
            assert row["page_faults"] == sampled((thread + 1) * units * N)
            assert row["region_calls"] == calls
    assert_says(table.notes, f"{table.total('page_faults_samples'):,} samples")
    inner = report("rec", "function", "--where", "region=inner")
    assert inner.row(function="fault")["page_faults"] == pytest.approx(12 * N, rel=0.02)


def test_calls_make_no_rows_under_other_keys():
    record(REGIONS, "threads", N, events=SAMPLED, verb="run")
    total = report(by="region").total("page_faults")
    for keys in "function", "cpu", "time", "thread", "region,line":
        table = report(by=keys)
        assert table.total("page_faults") == total and all(table.values("page_faults"))
        assert not any(row.get("region_calls") for row in table.rows)


def test_calls_stay_exact_when_samples_are_thinned():
    record(REGIONS, "threads", 8 * N, events=("-e", "page-faults@2"), flags=("--max-size", "64K"))
    table = report(by="region,thread")
    assert_says(table.notes, "thinned")
    assert [row["region_calls"] for row in table.where(region="inner")] == [4] * 3


def test_unbalanced_regions_are_named_and_the_others_stay_right():
    counted = stat(REGIONS, "unbalanced", N)
    assert counted.values("region") == ["good", "later"]
    assert counted.values("page_faults") == [exactly(N), exactly(2 * N)]
    record(REGIONS, "unbalanced", N, events=SAMPLED)
    samples = report(by="region")
    assert samples.row(region="later")["page_faults"] == sampled(2 * N)
    for table in counted, samples:
        assert_says(table.notes, "unbalanced", "'stray'", "'leaked'", "'unfinished'")
        assert "'good'" not in table.notes and "'later'" not in table.notes


def test_names_are_text_and_limits_are_stated():
    table = stat(REGIONS, "names", 1200)
    assert len(table.rows) == 1000 and table.row(region='a, "b"')["region_calls"] == 1
    assert_says(table.notes, "255 bytes", "1,000 region names")


def test_more_threads_than_seats_in_turn():
    record(REGIONS, "churn", 4500)
    for table in report(by="region"), stat(REGIONS, "churn", 4500):
        assert table.row(region="brief")["region_calls"] == 4500


def test_forked_child_counts_on_its_own():
    table = stat("sh", "-c", f"'{REGIONS}' forking {2 * N}; true", by="region,process")
    parent, child = table.row(region="parent"), table.row(region="child")
    assert parent["process"] != child["process"]
    assert (parent["page_faults"], child["page_faults"]) == (exactly(2 * N), exactly(4 * N))
    assert "warning" not in table.warnings.lower()


def test_killed_program_keeps_its_finished_calls():
    table = stat(REGIONS, "killed", N, status=-signal.SIGKILL)
    assert table.row(region="done")["page_faults"] == exactly(N)
    assert_says(table.notes, "'open'")


def test_pause_holds_for_all_threads():
    table = stat(REGIONS, "pausing", N, by="region,thread")
    assert table.values("region") == ["work"] * 2
    assert table.values("page_faults") == [exactly(2 * N)] * 2
    start_up = stat(REGIONS, "pausing", 0, by=None).rows[0]["page_faults"]
    whole = stat(REGIONS, "pausing", N, by=None)
    assert whole.rows[0]["page_faults"] - start_up == exactly(4 * N)
    assert_says(whole.notes, "lastprof_pause")


def test_pause_leaves_out_samples_and_totals():
    record(REGIONS, "pausing", 2 * N, events=SAMPLED)
    table = report(by="region")
    assert table.row(region="work")["page_faults"] == sampled(8 * N)
    assert not table.where(region="hidden") and "missing" not in table.notes
    assert "explain 100%" in table.notes or "explain 99%" in table.notes


@pytest.mark.parametrize("number", [signal.SIGSTOP, signal.SIGKILL])
def test_program_outlasts_a_stopped_or_dead_recorder(number):
    with started(recorder(REGIONS, "flood", N, events=SAMPLED)) as process:
        assert process.stdout.readline() == "ready\n"
        os.kill(process.pid, number)
        process.stdin.close()
        assert process.stdout.read() == "done\n"
        if number == signal.SIGKILL:
            return
        os.kill(process.pid, signal.SIGCONT)
        assert process.wait() == 0
    table = report(by="region")
    assert table.row(region="tiny")["region_calls"] == 100_000
    for region in "before", "[unknown]":
        assert table.row(region=region)["page_faults"] >= N - 10 * PERIOD
    assert table.row(region="tiny")["page_faults"] < N / 10
    assert_says(table.notes, "[unknown]", "too late")


def test_program_sees_nothing_with_or_without_lastprof():
    alone = run(REGIONS, "traces", 0)
    assert alone.stderr == "" and not os.listdir()
    assert record(REGIONS, "traces", 0).stdout == alone.stdout
    assert stat(REGIONS, "traces", 0).printed == alone.stdout


def test_regions_are_counted_where_papi_knows_no_cpu():
    # libpfm4 then has no core PMU, as on a CPU that is newer than it.
    table = stat(REGIONS, "recursive", N, env={**os.environ, "LIBPFM_FORCE_PMU": "perf"})
    assert table.row(region="self")["page_faults"] == exactly(
        stat(REGIONS, "recursive", N).row(region="self")["page_faults"])
    assert table.row(region="self")["page_faults"] >= N


def test_program_without_regions():
    table = stat("true")
    assert not table.rows
    assert_says(table.notes, "no region")
    record("true")
    assert "region_calls" not in report(by="region").columns


@pytest.mark.parametrize("flags", [("--by", "region,cpu"), ("--by", "region", "--interval", "1")])
def test_keys_that_cannot_split_a_region_are_refused(flags):
    assert_says(lastprof("stat", *flags, "--", "touch", "started", status=125).stderr, "region")
    assert not os.listdir()
