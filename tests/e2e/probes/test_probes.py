"""--heap, --io, --locks and --calls charge known amounts to the lines that cause them."""
import os
import re
import signal
from pathlib import Path

import pytest

import mpi
from harness import (MS, PROGRAMS, about, assert_says, compile_program, lastprof, line_of, need,
                     record, recorder, report, run, sample_file, started, wait_until)
from probed import (EVERY_PROBE, HEAP, IO, KNOWN_HEAP, PROBED, assert_known_values, on_line)

SAMPLE_BYTES = 128 << 10


@pytest.fixture(scope="module", params=[(), ("-g",)], ids=["flat", "stacks"])
def exact(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("probed")
    record(PROBED, flags=(*EVERY_PROBE, *request.param), cwd=folder)
    return folder / "rec"


def test_each_line_gets_its_own(exact):
    table = report(exact, "line")
    assert_known_values(table)
    assert "warning" not in table.notes.lower()


def test_calls_and_their_time(exact):
    table = report(exact)
    calls = {name: table.row(function=name)["calls"] for name in ("main", "callee", "recurse")}
    assert calls == {"main": 1, "callee": 4000, "recurse": 10}
    ns = {name: table.row(function=name)["call_ns"] for name in ("recurse", "call", "contend")}
    # The sleep at the bottom of the recursion counts once.
    assert 100 * MS <= ns["recurse"] <= ns["call"]
    assert table.row(function="contend")["lock_wait_ns"] <= ns["contend"]
    assert ns["call"] + ns["contend"] <= table.row(function="main")["call_ns"]


def test_by_path(exact):
    table = report(exact, "path")
    for name, known in ("tiny.dat", (20_520, 163_840, 163_840)), ('a, "b".txt', (100, 0, 500)):
        row = table.row(path=str(exact.parent / name))
        assert tuple(row[column] for column in IO) == known
        assert row["io_ns"] > 0


def test_locks_have_their_variables_names(exact):
    table = report(exact, "data")
    assert table.row(data="table_lock")["lock_wait_ns"] >= 300 * MS
    assert table.row(data="locked")["lock_waits"] == 1


def test_heap_size(exact):
    assert report(exact, "process").values("heap_bytes") == [(8 << 20) + 200]
    sizes = [size for size in report(exact, "time", "--interval", "20ms").values("heap_bytes")
             if size is not None]
    assert max(sizes) == (8 << 20) + 200
    # The last 400 ms are slept with the leak alone, and the C library's few blocks.
    assert 6_000_000 <= sizes[-1] < 6_010_000


def test_totals_are_valgrinds(exact):
    need("valgrind")
    text = run("valgrind", "--run-libc-freeres=no", PROBED).stderr.replace(",", "")
    leaked, count, allocated = map(int, re.search(
        r"at exit: (\d+) bytes.*usage: (\d+) allocs \d+ frees (\d+) bytes", text, re.S).groups())
    (row,) = report(exact, "process").rows
    # The table that pthread_create allocates has an entry for each library with variables per
    # thread, and so one for the probes.
    entry = 16
    assert (row["alloc_count"], row["alloc_bytes"], row["leaked_bytes"]) == (
        count, allocated + entry, leaked + entry)


def test_merged(exact):
    lastprof("merge", exact, "-o", "merged")
    assert_known_values(report("merged", "line"))
    assert report("merged", "process").values("heap_bytes") == [(8 << 20) + 200]
    assert report("merged", "path").row(path=str(exact.parent / "tiny.dat"))["io_calls"] == 20_520


def test_sampled_heap():
    record(PROBED, flags=["--heap"])
    table = report(by="line")
    for mark in "large", "first", "grown":
        assert on_line(table, mark, *HEAP) == KNOWN_HEAP[mark]
    assert on_line(table, "small", "alloc_count", "alloc_bytes", "leaked_bytes") == (
        about(200_000, SAMPLE_BYTES / 200), about(40_000_000, SAMPLE_BYTES), 0)
    assert on_line(table, "leak", "leaked_bytes") == (about(6_000_000, SAMPLE_BYTES),)
    assert on_line(table, "leak", "alloc_bytes_samples") == (about(6_000_000 / SAMPLE_BYTES, 1),)
    assert_says(table.notes, "estimates", "--heap-exact")


def test_first_touch_names_the_allocation():
    record(PROBED, events=("-e", "page-faults@1"), flags=["--heap", "--data-addresses"])
    name = f"probed.c:{line_of('probed.c', 'large')}"
    (row,) = (row for row in report(by="data").rows if name in (row["data"] or ""))
    assert row["alloc_bytes"] == 8 << 20
    # Huge pages leave as few as four faults.
    assert 4 <= row["page_faults"] <= (8 << 20) / os.sysconf("SC_PAGESIZE") + 2


def test_stacks_and_exports():
    record(PROBED, flags=(*EVERY_PROBE, "-g"))
    main = report().row(function="main")
    assert (main["write_bytes"], main["write_bytes_inclusive"]) == (0, 164_340)
    for event, stack, value in (("alloc_bytes", "main;allocate", 54_788_608),
                                ("leaked_bytes", "main;allocate", 6_000_000),
                                ("write_bytes", "main;transfer", 164_340),
                                ("calls", "main;call;callee", 4000)):
        folded = lastprof("export", "rec", "--format", "folded", "--event", event).stdout
        assert re.findall(rf";{stack} (\d+)$", folded, re.M) == [str(value)], folded
    outline = lastprof("report", "rec", "--tree", "--sort", "write_bytes").stdout
    assert re.search(r" 164,340 +transfer$", outline, re.M), outline
    flames = lastprof("export", "rec", "--format", "flamegraph", "--event", "lock_wait_ns").stdout
    assert "contend" in flames and "transfer" not in flames


def test_tiny_writes_are_a_finding():
    summary = record(PROGRAMS / "troubles", "writes", "bad", verb="run", flags=["--io"]).stderr
    assert_says(summary, "tiny writes", f"troubles.c:{line_of('troubles.c', 'write')}",
                "50,000 calls")
    record(PROGRAMS / "troubles", "writes", "good", to="whole", flags=["--io"])
    assert re.search(r"went +tiny-writes", lastprof("diff", "rec", "whole").stdout)
    record(PROGRAMS / "probe_cost", "io", 20_000, 0, to="pages", flags=["--io"])
    assert "tiny writes" not in lastprof("report", "pages").stdout

    record(PROGRAMS / "troubles", "writes", "bad", to="unprobed")
    assert "went" not in lastprof("diff", "rec", "unprobed").stdout


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_cpp_and_openmp(compiler):
    record(compile_program(compiler, "probed.cpp", "-g", "-fopenmp"), flags=EVERY_PROBE)
    table, source = report(by="line,data"), "probed.cpp"
    assert on_line(table, "new", "alloc_bytes", "leaked_bytes", source=source) == (800_000, 800_000)
    assert on_line(table, "vector", "alloc_bytes", "leaked_bytes", source=source) == (500_000, 0)
    assert on_line(table, "write", "write_bytes", source=source) == (500_000,)
    (row,) = (row for row in table.rows if "tally" in (row["data"] or ""))
    # GCC gives the call the line of the statement before or after the directive.
    assert Path(row["file"]).name == source and abs(row["line"] - line_of(source, "critical")) <= 2
    assert row["lock_waits"] == 1 and row["lock_wait_ns"] > 0


def test_fortran():
    record(compile_program("gfortran", "probed.f90", "-g"), flags=["--heap", "--io"])
    table = report(by="line")
    assert on_line(table, "allocate", "alloc_bytes", source="probed.f90") == (2_000_000,)
    assert on_line(table, "write", "write_bytes", source="probed.f90") == (2_000_000,)


def test_descriptors_that_change_their_file():
    record(PROGRAMS / "descriptors", flags=["--io"])
    table, source = report(by="line,path,thread"), "descriptors.c"
    for mark, size, thread in ("after_folder", 1, 0), ("reopened", 2, 0), ("parent", 3, 1):
        assert on_line(table, mark, "write_bytes", source=source, path=os.path.abspath("kept"),
                       thread=thread) == (size,), mark
    assert on_line(table, "closed", *IO, source=source, path="[no file]") == (1, 0, 0)
    assert on_line(table, "memory", *IO, source=source) == (0, 0, 0)


@pytest.mark.parametrize("form", ["inside", "outside"])
def test_ranks(form):
    source = "mpi/probed.c"
    program = mpi.OPEN_MPI.compile(source, Path.cwd())
    run(*mpi.isolated(), *mpi.job_command(form, mpi.OPEN_MPI.launcher(2),
                                          ("record", "-o", "rec", *EVERY_PROBE), program))
    table = report(by="rank,line,path")
    for rank in 0, 1:
        assert on_line(table, "leak", "leaked_bytes", source=source, rank=rank) == (
            (rank + 1) * 1_000_000,)
        assert on_line(table, "write", *IO, source=source, rank=rank,
                       path=os.path.abspath(f"rank{rank}")) == (rank + 1, 0, 10 * (rank + 1))


def test_processes_add_up_but_heap_size_does_not():
    record("sh", "-c", '"$0" && exec "$0"', PROBED, flags=EVERY_PROBE)
    assert_known_values(report(by="line"), runs=2)
    assert report(by="host").values("heap_bytes") == [(8 << 20) + 200]


def test_killed_program():
    command = recorder("sh", "-c", 'echo $$; exec "$0" stay', PROBED, flags=EVERY_PROBE)
    with started(command) as job:
        pid = int(job.stdout.readline())
        assert job.stdout.readline() == "done\n"
        os.kill(pid, signal.SIGKILL)
        assert job.wait() == -signal.SIGKILL
    assert_known_values(report(by="line"))


def test_killed_recorder():
    with started(recorder(PROBED, "stay", flags=(*EVERY_PROBE, "--flush", "100ms"))) as job:
        assert job.stdout.readline() == "done\n"
        # The program's last act.
        wait_until(lambda: report(by="path").where(path="[pipe]", write_bytes=5))
        job.kill()
        job.wait()
    table = report(by="line")
    assert_known_values(table)
    assert_says(table.warnings, "incomplete")


def test_size_limit_keeps_sums_exact():
    record("sh", "-c", '"$0" 4000 && "$1"', PROGRAMS / "shares", PROBED,
           flags=(*EVERY_PROBE, "-F", "10000", "--max-size", "64K", "--flush", "10ms"))
    table = report(by="line")
    assert_says(table.notes, "thinned")
    assert_known_values(table)
    assert sample_file().stat().st_size <= 64 << 10


def test_pauses_and_delays_leave_out_all_but_levels():
    program = PROGRAMS / "paused_probes"
    for to, flags, written in ("paused", (), 301), ("delayed", ("--delay", "60m"), 0):
        record(program, to=to, flags=(*EVERY_PROBE, *flags))
        table = report(to, "line")
        assert table.total("write_bytes") == written
        assert on_line(table, "leak", *HEAP, source="paused_probes.c") == (0, 0, 100_000, 100_000)


def test_simulation_is_of_the_bare_program():
    need("valgrind")
    record(PROGRAMS / "probe_cost", "io", 1000, 0, flags=("--io", "--simulate"))
    table = report(by="module")
    assert sum(filter(None, table.values("io_calls"))) == 2000
    simulated = [Path(row["module"]).name for row in table.rows if row["instructions_sim"]]
    assert "probe_cost" in simulated and "liblastprof-preload.so" not in simulated
