"""A program that leaves the CPUs that it started on is measured wherever it runs."""
import json
import os
import re

import pytest

from harness import (CPUS, MS, PROGRAMS, SHARES, Noisy, about, between, lastprof, record, recorder,
                     report, started, wait_until)

pytestmark = pytest.mark.skipif(len(CPUS) < 2, reason="this needs two CPUs")

FIRST, LAST = CPUS[0], CPUS[-1]
BOUND = ("taskset", "-c", FIRST)
# With so many ranks on the node, the other CPUs get events only on demand.
CROWDED = ("env", "SLURM_JOB_ID=77", "SLURM_STEP_ID=0", "SLURM_STEP_NUM_TASKS=128",
           "SLURM_PROCID=0", "SLURM_LOCALID=0", "SLURM_NODEID=0", "SLURM_STEP_TASKS_PER_NODE=128",
           *BOUND)
either_way = pytest.mark.parametrize("under", [BOUND, CROWDED], ids=["alone", "crowded"])


def stated_missing_ns(notes, total_ns):
    stated = re.search(r"([\d.]+)% of the CPU time is (missing|left out)", notes)
    return total_ns * float(stated[1]) / 100 if stated else 0


@either_way
def test_a_thread_that_moves_is_sampled(under):
    record(PROGRAMS / "threads", 100, FIRST, LAST, under=under)
    table = report(by="cpu,core,function")
    row = table.row(function="second_worker")
    assert row["cpu"] == LAST and row["core"] is not None
    assert row["cpu_clock"] == about(300 * MS, MS)
    assert table.row(function="first_worker")["cpu_clock"] == about(200 * MS, MS)


@pytest.mark.parametrize("flags", [(), ("-g",), ("--max-overhead", "50")])
def test_a_child_that_starts_outside_has_its_names(flags):
    done = record("sh", "-c", f'taskset -c {LAST} "$0" 300; exit', SHARES, flags=flags,
                  under=CROWDED)
    table = report(by="process,function")
    row = table.row(function="ten")
    assert row["command"] == "shares"
    assert row["cpu_clock"] == about(30 * MS, MS)
    missing_ns = stated_missing_ns(table.notes, 300 * MS)
    assert table.total("cpu_clock") + missing_ns == about(300 * MS, MS)
    assert "outlived" not in done.stderr + table.notes


def test_later_children_inherit_the_events():
    script = f'taskset -c {LAST} "$0" 200; for i in $(seq 20); do taskset -c {LAST} "$1" 1; done'
    record("sh", "-c", script, SHARES, PROGRAMS / "retire", events=("-e", "page-faults@1"),
           under=CROWDED)
    assert len(report(by="process,cpu").where(command="retire", cpu=LAST)) == 20


def test_a_program_that_stays_costs_no_event_on_other_cpus():
    script = "sleep 0.1; ls -l /proc/$PPID/fd | grep -c perf_event"
    # The ring's owner, the tracker and the clock on that CPU, and the task clock.
    assert int(record("sh", "-c", script, under=CROWDED).stdout) == 4


def test_a_running_process_that_is_moved_is_sampled():
    script = 'read line; exec "$0" 300'
    with started([*map(str, BOUND), "sh", "-c", "echo; " + script, str(SHARES)]) as program:
        program.stdout.readline()
        command = [*map(str, CROWDED), *recorder(flags=("-p", program.pid))[:-1]]
        with started(command) as watcher:
            wait_until(lambda: any(name.endswith(".lprec") and os.path.getsize(f"{top}/{name}")
                                   for top, _, names in os.walk("rec") for name in names))
            os.sched_setaffinity(program.pid, {LAST})
            program.communicate("go\n")
            watcher.communicate()
    assert report(by="cpu,function").row(function="ten")["cpu"] == LAST


@either_way
@pytest.mark.parametrize("key", ["cpu", "thread", "thread,cpu"])
def test_counts_follow_it(under, key):
    lastprof("stat", "-e", "task-clock", "--by", key, "--save", "rec", "--",
             PROGRAMS / "threads", 100, FIRST, LAST, under=under)
    table = report(by=key)
    moved = {"cpu": LAST} if key == "cpu" else {"thread": 2}
    # A task clock includes the time that a hypervisor takes.
    assert table.total("task_clock", **moved) == between(240 * MS, 400 * MS)
    missing_ns = stated_missing_ns(table.notes, 600 * MS)
    assert table.total("task_clock") + missing_ns == Noisy(630 * MS, rel=0.1)


def test_cpus_that_it_never_used_have_no_row():
    done = lastprof("stat", "-e", "task-clock", "--by", "cpu", "--format", "json", "-o", "out.json",
                    "--", SHARES, 10, under=BOUND)
    with open("out.json") as table:
        assert [row["cpu"] for row in json.load(table)["rows"]] == [FIRST], done.stderr
