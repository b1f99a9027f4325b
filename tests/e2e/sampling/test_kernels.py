"""What lastprof does on kernels that lack a feature, which a preloaded library pretends."""
import os
import re
import signal
from pathlib import Path

import pytest

from harness import (CPUS, FAULTS, MS, PROGRAMS, SHARES, about, assert_known_shares, assert_says,
                     counted_time, lastprof, record, record_without_loss, recorder, report, started,
                     stolen_ns, wait_until)


def on(kernel):
    return dict(os.environ, OTHER_KERNEL=kernel, LD_PRELOAD=PROGRAMS / "libother_kernel.so")


def changed():
    return set(Path("changed").read_text().split()) if Path("changed").exists() else set()


@pytest.mark.parametrize("kernel, refused", [("418", {"read_format", "flags"}),
                                             ("514", {"read_format"})])
def test_sampling_with_every_kind_of_record(kernel, refused):
    record(SHARES, 300, env=on(kernel),
           flags=("-g", "--off-cpu", "--data-addresses", "--rotate", "200ms"))
    assert changed() == refused
    assert_known_shares()
    assert "none lost" in report().notes


def test_binaries_are_told_apart_without_build_ids():
    script = 'cp "$0" app; ./app 300; cp "$1" new; mv new app; ./app 400; sleep 0.5; rm app'
    record_without_loss("sh", "-ec", script, SHARES, FAULTS,
                        events=("-e", "cpu-clock,page-faults@1"), env=on("418"))
    table = report()
    assert table.row(function="sixty")["cpu_clock"] == about(180 * MS, MS)
    assert table.row(function="many")["page_faults"] == 1200


def test_losses_are_counted_from_their_records():
    # The kernel writes that record before the next one that fits into the same ring.
    script = 'echo ready; read go; "$0" 20000; echo finished; until [ -e end ]; do sleep .02; done'
    command = recorder("sh", "-c", script, FAULTS, events=("-e", "page-faults@1"),
                       flags=("--flush", "10ms"))
    with started(["taskset", "-c", str(CPUS[0]), *command], env=on("418")) as job:
        assert job.stdout.readline() == "ready\n"
        job.send_signal(signal.SIGSTOP)
        print(file=job.stdin, flush=True)
        assert job.stdout.readline() == "finished\n"
        job.send_signal(signal.SIGCONT)
        wait_until(lambda: re.search(r"\d lost", report().notes))
        Path("end").touch()
        job.communicate()
    table = report()
    lost = int(re.search(r"([\d,]+) lost", table.notes)[1].replace(",", ""))
    assert lost + table.total("page_faults_samples") >= 80_000


@pytest.mark.parametrize("kernel", ["418", "silent"])
def test_counts_by_thread(kernel):
    before = stolen_ns()
    lastprof("stat", "-e", "task-clock", "--by", "thread", "--save", "rec", "--",
             PROGRAMS / "threads", 100, CPUS[0], CPUS[-1], env=on(kernel))
    stolen = stolen_ns() - before
    table = report(by="thread")
    for thread in range(3):
        known = counted_time((thread + 1) * 100, stolen)
        assert table.row(thread=thread)["task_clock"] == known
    if kernel == "silent":
        assert changed() == {"inherit_stat"}
        assert_says(table.notes, "does not report the counts of ended threads")
    else:
        assert not changed()


def test_regions_are_counted_with_nothing_new():
    lastprof("stat", "-e", "page-faults", "--by", "region", "--save", "rec", "--",
             PROGRAMS / "regions", "threads", 1000, env=on("418"))
    assert not changed()
    assert report(by="region").row(region="inner")["page_faults"] == pytest.approx(12_000, rel=0.01)
