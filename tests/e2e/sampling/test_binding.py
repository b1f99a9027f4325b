"""CPU binding: the job's own is kept, --pin sets it, and samples know where they were taken."""
import os
from pathlib import Path

import pytest

from harness import CPUS, MS, PROGRAMS, SHARES, about, assert_says, record, report

FIRST, LAST = CPUS[0], CPUS[-1]
SHOW_AND_WORK = ("sh", "-c", 'grep Cpus_allowed_list /proc/self/status; exec "$0" 100', SHARES)
two_cpus = pytest.mark.skipif(len(CPUS) < 2, reason="this needs two CPUs")


def cpu_list(text):
    ranges = [[int(end) for end in part.split("-")] for part in text.split()[-1].split(",")]
    return {cpu for ends in ranges for cpu in range(ends[0], ends[-1] + 1)}


def siblings(cpu):
    path = Path(f"/sys/devices/system/cpu/cpu{cpu}/topology/thread_siblings_list")
    return cpu_list(path.read_text())


@pytest.mark.parametrize("cpu", [FIRST, LAST])
def test_taskset_is_kept(cpu):
    assert cpu_list(record(*SHOW_AND_WORK, under=("taskset", "-c", cpu)).stdout) == {cpu}
    assert report(by="cpu").values("cpu") == [cpu]


def test_threads_that_pin_themselves_stay_pinned():
    output = record(PROGRAMS / "threads", 60, FIRST, LAST).stdout
    bound = {words[0]: [int(cpu) for cpu in words[2:]]
             for words in map(str.split, output.splitlines())}
    assert bound == {"main": CPUS, "first_worker": [FIRST], "second_worker": [LAST]}
    table = report(by="cpu,function")
    assert table.row(function="first_worker")["cpu"] == FIRST
    assert table.row(function="second_worker")["cpu"] == LAST


@two_cpus
def test_work_outside_the_first_binding_is_sampled():
    record(PROGRAMS / "threads", 100, FIRST, LAST, under=("taskset", "-c", FIRST))
    assert report().total("cpu_clock", function="second_worker") == about(300 * MS, MS)


def test_pin_to_a_cpu():
    assert cpu_list(record(*SHOW_AND_WORK, flags=("--pin", f"cpu:{LAST}")).stdout) == {LAST}
    assert report(by="cpu").values("cpu") == [LAST]


@pytest.mark.parametrize("key", ["core", "package", "numa"])
def test_pin_takes_the_numbers_that_reports_give(key):
    record(SHARES, 50, to="where", under=("taskset", "-c", LAST))
    (index,) = report("where", key).values(key)
    bound = cpu_list(record(*SHOW_AND_WORK, flags=("--pin", f"{key}:{index}")).stdout)
    assert LAST in bound and bound <= set(CPUS)
    assert key != "core" or bound <= siblings(LAST)
    assert report(by=key).values(key) == [index]


@pytest.mark.parametrize("policy", ["compact", "spread"])
def test_pin_policies_stay_within_the_binding(policy):
    done = record(*SHOW_AND_WORK, flags=("--pin", policy), under=("taskset", "-c", LAST))
    assert cpu_list(done.stdout) == {LAST}


@two_cpus
def test_pin_outside_the_allowed_set_is_refused():
    done = record("touch", "started", flags=("--pin", f"cpu:{LAST}"),
                  under=("taskset", "-c", FIRST), status=125)
    assert_says(done.stderr, "allowed", FIRST, LAST)
    assert not os.path.exists("started")
