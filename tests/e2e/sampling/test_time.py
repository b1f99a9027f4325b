"""Time steps, --from and --to, timelines and --off-cpu, on `phases`, which tells its own times."""
import re
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from harness import (BUILD, CPUS, PROGRAMS, Noisy, Table, assert_says, lastprof, line_of, need,
                     parse_csv, record, recorder, report, started, wait_until)

PHASES = PROGRAMS / "phases"
STEP = 0.02


def record_phases(folder, *arguments, flags=()):
    """The times that the program read, counted from its own start."""
    done = record(PHASES, *arguments, to=folder, flags=flags,
                  events=("-e", "cpu-clock,page-faults@1"))
    start, *later = map(float, done.stdout.split())
    asleep, awake, finished, end = (time - start for time in later)
    return SimpleNamespace(folder=folder, asleep=asleep, awake=awake, done=finished, end=end)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    run = record_phases(tmp_path_factory.mktemp("phases") / "rec", 400, flags=["-g", "--off-cpu"])
    # The program starts its clock after lastprof does, and before its first sample in `before`.
    rows = report(run.folder, "time,function", "--interval", "1ms").rows
    run.lead = min(row["time"] for row in rows if row["function"] == "before") + 0.001
    return run


def times_of(table, function, column="cpu_clock"):
    return [row["time"] for row in table.where(function=function) if row[column]]


def test_phases_are_at_the_times_that_the_program_read(run):
    table = report(run.folder, "time,function", "--interval", "20ms")
    assert all(time / STEP == pytest.approx(round(time / STEP)) for time in table.values("time"))
    assert table.values("time") == sorted(table.values("time"))
    before, after = times_of(table, "before"), times_of(table, "after")
    assert run.asleep / 2 < max(before) <= run.asleep + run.lead
    assert run.awake - STEP <= min(after) < (run.awake + run.done) / 2 + run.lead < max(after)
    assert max(after) <= run.done + run.lead
    asleep = times_of(table, "rest", "off_cpu_ns")
    assert run.asleep - STEP <= min(asleep) and max(asleep) <= run.awake + run.lead
    assert table.total("cpu_clock") == report(run.folder).total("cpu_clock")


def middle(run):
    return f"{1000 * (run.asleep + 0.2 + run.lead):.0f}ms"


def test_windows_split_a_report(run):
    early = report(run.folder, "function", "--to", middle(run))
    late = report(run.folder, "function", "--from", middle(run))
    assert early.row(function="before") and not early.where(function="after")
    assert late.row(function="after") and not late.where(function="before")
    for column in "cpu_clock", "off_cpu_ns":
        assert early.total(column) + late.total(column) == report(run.folder).total(column)
    assert min(early.total("off_cpu_ns"), late.total("off_cpu_ns")) > 0


@pytest.mark.parametrize("command", [["report"], ["export", "--format", "folded"]])
def test_windows_apply_to_the_summary_and_exports(run, command):
    text = lastprof(command[0], run.folder, *command[1:], "--from", middle(run)).stdout
    functions = re.findall(r"(?:%.*  |;)(after|before)[ ;]", text)
    assert set(functions) == {"after"}


def test_windows_apply_to_annotate(run):
    early = lastprof("annotate", run.folder, "--to", middle(run)).stdout
    late = lastprof("annotate", run.folder, "--from", middle(run)).stdout
    assert "sink += 1" in early and "sink += 3" not in early
    assert "sink += 3" in late and "sink += 1" not in late


def test_bad_times_are_refused(run):
    assert_says(lastprof("report", run.folder, "--from", "2s", "--to", "1s", status=2).stderr,
                "--to", "later")
    assert_says(lastprof("plot", run.folder, "--interval", "soon", status=2).stderr, "--interval")


def test_blocked_time_is_charged_to_the_line_that_slept(run):
    table = report(run.folder, "line")
    row = table.row(function="rest", line=line_of("phases.c", "sleeps"))
    assert 0.39 < row["off_cpu_ns"] / 1e9 <= run.awake - run.asleep
    assert report(run.folder).row(function="main")["off_cpu_ns_inclusive"] >= row["off_cpu_ns"]
    assert_says(table.notes, "context switches", "of the blocked time has a place")
    assert re.search(r"blocked +line\n.* s +phases.c:\d+ +rest",
                     lastprof("report", run.folder).stdout)


def test_short_blocks_are_added_up():
    run = record_phases("rec", 0, 1000, flags=["--off-cpu"])
    table = report("rec", "module")
    assert 0.19 < table.total("off_cpu_ns", module="[unseen block]") / 1e9 + table.total(
        "off_cpu_ns", module=str(PHASES)) / 1e9 <= run.end
    assert table.total("off_cpu_ns", module="[unseen block]") > 0


def test_preemption_is_not_blocking():
    need("taskset")
    spin = "import time\nwhile time.process_time() < 0.15: sum(range(10000))"
    both = '"$0" -Sc "$1" & "$0" -Sc "$1"; wait'
    record("taskset", "-c", CPUS[0], "sh", "-c", both, sys.executable, spin, flags=["--off-cpu"])
    spinners = [row for row in report("rec", "process").rows if row["cpu_clock"] > 5e7]
    assert len(spinners) == 2
    assert all(row["off_cpu_ns"] < row["cpu_clock"] / 2 for row in spinners)


def test_a_delay_leaves_blocked_time_out():
    record("sleep", "0.4", flags=["--off-cpu", "--delay", "200ms"])
    table = report("rec", "time", "--interval", "10ms")
    assert min(table.values("time")) >= 0.2 and table.total("off_cpu_ns") > 0.15e9


def test_blocked_time_follows_regions_and_pauses():
    script = """import ctypes, sys, time
probes = ctypes.CDLL(sys.argv[1])
probes.lastprof_region_begin(b"nap")
start = time.monotonic()
time.sleep(0.1)
probes.lastprof_pause()
paused = time.monotonic()
time.sleep(0.2)
resumed = time.monotonic()
probes.lastprof_resume()
probes.lastprof_region_end(b"nap")
print(time.monotonic() - start - (resumed - paused))"""
    done = record(sys.executable, "-c", script, BUILD / "probes/liblastprof.so",
                  flags=["--off-cpu"])
    row = report("rec", "region").row(region="nap")
    assert row["region_calls"] == 1
    assert 0.098 < row["off_cpu_ns"] / 1e9 < float(done.stdout) + 0.02


def test_without_the_option_there_is_no_column(shares_recording):
    assert "off_cpu_ns" not in report(shares_recording).columns


def test_timelines_show_the_sleep(run):
    need("gnuplot")
    done = lastprof("plot", run.folder, "-o", "out", "--interval", "20ms")
    assert "gnuplot" not in done.stderr
    rows = parse_csv(Path("out/timeline.csv").read_text())
    assert {row["label"] for row in rows} == {"thread 0"}
    assert sum(int(row["cpu_clock"]) for row in rows) == report(run.folder).total("cpu_clock")
    asleep = [row for row in rows if float(row["seconds_est"]) == 0
              and int(row["off_cpu_ns"]) == STEP * 1e9]
    assert len(asleep) >= 17
    assert_says(Path("out/timeline.svg").read_text(), "thread 0", "compute", "blocked")
    assert_says(Path("out/timeline_misses.svg").read_text(), "faults per second")
    assert not Path("out/timeline_ipc.gp").exists()


def test_a_merged_recording_keeps_blocked_time_but_has_no_timeline(run):
    lastprof("merge", run.folder, "-o", "merged")
    lastprof("plot", "merged", "-o", "out")
    assert Path("out/functions.csv").exists() and not list(Path("out").glob("timeline*"))
    assert report("merged").total("off_cpu_ns") == report(run.folder).total("off_cpu_ns")


def test_a_block_is_written_while_it_lasts():
    def blocked_ns():
        done = lastprof("report", "rec", "--by", "process", "--format", "json", status=None)
        return Table(done).total("off_cpu_ns") if done.returncode == 0 else 0
    with started(recorder("cat", flags=["--off-cpu", "--flush", "50ms"])):
        wait_until(lambda: blocked_ns() > 1e8)


def test_blocked_time_passes_the_probes():
    record(PROGRAMS / "probed", flags=("--off-cpu", "--locks"))
    row = report(by="line").row(function="contend", line=line_of("probed.c", "waits"))
    assert row["off_cpu_ns"] == Noisy(row["lock_wait_ns"], rel=0.05)
