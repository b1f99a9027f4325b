"""What samples say of their loops, read from the recording itself."""
import os
import shutil
import signal
import statistics
import struct
from pathlib import Path

import pytest

import crafted
import stored
from harness import (PROGRAMS, Noisy, lastprof, need, record, recorder, run, sample_file, started,
                     wait_until)
from stored import Extent

SWEEPS = PROGRAMS / "sweeps"
ROWS, COLUMNS = 300, 1000
BY_COLUMNS = (SWEEPS, "columns", ROWS, COLUMNS, 1000)
BY_TIMERS = dict(events=(), under=(PROGRAMS / "without_perf",))


def assert_column_walk(recording="rec"):
    """Most samples have a reading, and each is true of one of the program's loops."""
    samples = [row for row in stored.samples(recording) if row["event"] == timer_of(recording)]
    extents, steps = stored.extents(samples), stored.steps(samples)
    inner, outer = Extent(0, True, ROWS), Extent(1, True, COLUMNS)
    assert min(len(extents), len(steps)) > len(samples) / 2
    assert {inner, outer} <= set(extents)
    assert {each.iterations for each in extents if each.is_whole} <= {
        ROWS, COLUMNS, 1000, 300_032}  # the last is ROWS * COLUMNS, rounded
    assert {each.stride_bytes for each in steps} == {8 * COLUMNS}

    # A sweep down a column is far shorter than a period.
    inner_advances = [each for each in stored.advances(samples) if each.level == 0]
    assert statistics.mean(each.is_backward for each in inner_advances) > 0.6


def timer_of(recording):
    events = (stored.fields(body, "nss") for body in stored.records(recording, crafted.EVENT))
    return next(number for number, _, column in events if column == b"cpu_clock\0")


def clock_rates(recording="rec"):
    runs = stored.records(recording, crafted.RUN)
    return [stored.fields(body, "sssssssnnsnnssnsssnnnnn")[-1] for body in runs]


@pytest.mark.parametrize("options", [{}, dict(flags=("-g",)), BY_TIMERS,
                                     dict(BY_TIMERS, flags=("--unwind", "fp"))],
                         ids=["perf", "stacks", "timers", "timers with stacks"])
def test_trips_and_steps_are_stored_but_no_register(options):
    secret, matrix, _ = (int(word, 16) for word in record(*BY_COLUMNS, **options).stdout.split())
    assert_column_walk()

    held = stored.unpacked("rec")
    for value in secret, matrix:
        assert not any(form in held for form in (
            struct.pack("<Q", value), crafted.varint(value), crafted.zigzag(value)))
    # Nothing in the three fields is large enough to be a part of either.
    samples = stored.samples()
    counts = [each.iterations for each in stored.extents(samples) + stored.advances(samples)]
    assert max(counts) <= 300_032


@pytest.mark.parametrize("options", [{}, BY_TIMERS], ids=["perf", "timers"])
def test_advances_add_up_to_the_iterations_of_each_thread(options):
    record(SWEEPS, "long", 20_000, 20_000, 1, **options)
    samples = [row for row in stored.samples() if row["event"] == timer_of("rec")]

    for thread in 1, 2:
        own = [row for row in samples if row["thread"] == thread]
        read = [row for row in own if row["loop_advance"]]
        assert len(read) > len(own) / 2
        assert not any(each.is_backward for each in stored.advances(read))

        rate = sum(each.iterations for each in stored.advances(read)) / sum(
            row["weight"] for row in read)
        assert rate * sum(row["weight"] for row in own) == Noisy(20_000**2, rel=0.1)


def test_stripped_binary_gives_the_same_readings():
    need("strip")
    record(*BY_COLUMNS, to="whole")
    shutil.copy(SWEEPS, "app")
    run("strip", "app")
    record("./app", *BY_COLUMNS[1:])

    assert_column_walk()
    assert statistics.mode(stored.steps(stored.samples())) == statistics.mode(
        stored.steps(stored.samples("whole")))


def test_merged_recording_keeps_them():
    record(*BY_COLUMNS)
    lastprof("merge", "rec", "-o", "merged")
    assert_column_walk("merged")
    for readings in stored.extents, stored.advances, stored.steps:
        assert len(readings(stored.samples("merged"))) == len(readings(stored.samples()))


def test_each_period_holds_its_own_samples():
    record(*BY_COLUMNS[:-1], 2000, flags=("--rotate", "100ms"))
    periods = sorted(Path("rec").rglob("*.lprec"))
    ranges, steps = [], 0
    for number, path in enumerate(periods):
        crafted.write(path.read_bytes()[len(crafted.HEADER):], to=f"period{number}")
        samples = stored.samples(f"period{number}")
        steps += len(stored.steps(samples))
        if samples:
            ranges.append(sorted(row["time_us"] for row in samples))

    times = [time for each in sorted(ranges) for time in each]
    assert len(ranges) > 1 and times == sorted(times)
    assert steps > len(times) / 4


def test_import_reads_the_registers_of_perf():
    need("perf")
    run("perf", "record", "--no-bpf-event", "--no-buildid-cache", "-q", "-e", "cpu-clock:u", "-c",
        1_000_003, "--user-regs", "-o", "perf.data", "--", *BY_COLUMNS)
    lastprof("import", "perf.data", "-o", "rec")
    assert_column_walk()


def test_kernel_that_refuses_registers_still_gives_samples():
    record(*BY_COLUMNS, env=dict(os.environ, OTHER_KERNEL="no registers",
                                 LD_PRELOAD=PROGRAMS / "libother_kernel.so"))
    samples = stored.samples()
    assert "sample_regs_user" in Path("changed").read_text()
    assert len(samples) > 20 and not stored.extents(samples)


def test_clock_rate_and_readings_outlive_sigkill():
    with started(recorder(*BY_COLUMNS[:-1], 10**6, flags=("--flush", "20ms"))) as job:
        wait_until(lambda: list(Path("rec").glob("*/*.lprec")))
        wait_until(lambda: sample_file().stat().st_size > 8000)
        os.killpg(job.pid, signal.SIGKILL)
        job.wait()

    assert stored.steps(stored.samples())
    assert clock_rates()[0] == 0 and 2e8 < clock_rates()[-1] < 1e10
