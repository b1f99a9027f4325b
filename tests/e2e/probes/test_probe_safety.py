"""Probes leave programs as they are, and say so where they cannot measure."""
import os
import shutil
import sys
from pathlib import Path

import pytest

from harness import (BUILD, MS, PROGRAMS, TIMER, about, assert_says, compile_program, need, record,
                     recorder, report, run, started)
from probed import EVERY_PROBE, HEAP, IO, KNOWN_HEAP, PROBED, assert_known_values, on_line

PYTHON = """
import concurrent.futures, hashlib, json, multiprocessing, os, sqlite3, subprocess, zlib
def work(i):
    text = subprocess.run(["seq", str(1000 * i)], capture_output=True, check=True).stdout
    return hashlib.sha1(zlib.compress(text)).hexdigest()
with concurrent.futures.ThreadPoolExecutor(4) as threads:
    print(json.dumps(list(threads.map(work, range(16)))))
with multiprocessing.get_context("fork").Pool(2) as pool:
    print(pool.map(work, range(4)))
print(sqlite3.connect(":memory:").execute("select 6 * 7").fetchall(), os.listdir("/proc/self/fd"))
with open("out", "wb") as out:
    out.write(bytes(123456))
"""
SCRIPT = """
for i in $(seq 60); do (echo "$i" | tr 0-9 a-j; echo 123456789 | cat >>out) | cat & wait; done
no-such-program 2>&1
trap 'echo caught' USR1; kill -USR1 $$
"""


@pytest.mark.parametrize("command, written", [((sys.executable, "-c", PYTHON), 123_456),
                                              (("sh", "-c", SCRIPT), 600),
                                              (("bash", "-c", SCRIPT), 600)],
                         ids=["python", "sh", "bash"])
def test_output_is_unchanged(command, written):
    alone = run(*command).stdout
    assert record(*command, flags=(*EVERY_PROBE, "-g")).stdout == alone
    table = report(by="path")
    assert table.row(path=os.path.abspath("out"))["write_bytes"] == written
    assert "warning" not in table.notes.lower()


@pytest.mark.parametrize("flags", [(), ("-g",)], ids=["flat", "stacks"])
def test_stress_loses_and_doubles_nothing(flags):
    done = record(PROGRAMS / "stress", PROGRAMS / "libplugin_one.so", flags=(*EVERY_PROBE, *flags))
    table, source, alarms = report(by="line,thread"), "stress.c", int(done.stdout)
    for thread in range(1, 9):
        assert on_line(table, "allocates", "alloc_count", "alloc_bytes", source=source,
                       thread=thread) == (20_000, 48 * 20_000)
        assert on_line(table, "writes", *IO, source=source, thread=thread) == (20_000, 0, 20_000)
    assert on_line(table, "allocates", "leaked_bytes", source=source) == (48,)
    assert alarms and on_line(table, "handler", *IO, source=source) == (alarms, 0, 3 * alarms)
    assert on_line(table, "child", *HEAP, source=source) == (20, 20_000, 20_000, 20_000)
    assert "dropped" not in table.notes


def test_program_outlives_the_recorder():
    script = 'echo ready; read go; (/bin/echo a; echo b) | cat; "$0" && echo c'
    with started(recorder("sh", "-c", script, PROBED, flags=EVERY_PROBE)) as job:
        assert job.stdout.readline() == "ready\n"
        job.kill()
        job.wait()
        job.stdin.close()
        assert (job.stdout.read(), job.stderr.read()) == ("a\nb\nc\n", "")


def test_environment():
    def variables(done):
        return dict(each.split("=", 1) for each in done.stdout.split("\0")[:-1])

    plugin = str(PROGRAMS / "libplugin_one.so")
    own = {**os.environ, "LD_PRELOAD": plugin}
    probed = variables(record("env", "-0", flags=["--io"], env=own))
    assert {name for name in probed if probed[name] != own.get(name)} == {
        "LD_PRELOAD", "ASAN_OPTIONS", "LASTPROF_PROBES"}
    assert probed["LD_PRELOAD"].endswith(f":{plugin}")


def test_preloaded_allocator_is_measured():
    found = list(Path("/usr/lib").glob("*/libjemalloc.so.2"))
    if not found:
        pytest.skip("jemalloc is not installed")
    script = 'LD_PRELOAD=$LD_PRELOAD:$1 MALLOC_CONF=stats_print:true exec "$0"'
    assert_says(record("sh", "-c", script, PROBED, found[0], flags=EVERY_PROBE).stderr, "jemalloc")
    assert_known_values(report(by="line"))


def test_program_with_address_sanitizer():
    program = compile_program("gcc", "probed.c", "-g", "-pthread", "-fsanitize=address")
    record("env", "LSAN_OPTIONS=detect_leaks=0", program, flags=["--heap-exact"])
    assert on_line(report(by="line"), "leak", *HEAP) == KNOWN_HEAP["leak"]


def test_installed_under_a_path_with_a_space():
    need("cmake")
    run("cmake", "--install", BUILD, "--prefix", os.path.abspath("a b"))
    run("a b/bin/lastprof", "record", "-o", "rec", *TIMER, *EVERY_PROBE, "--", PROBED)
    assert_known_values(report(by="line"))


def assert_empty(row, *columns):
    assert {column: row[column] for column in columns} == dict.fromkeys(columns)


def test_static_program():
    program = compile_program("gcc", "shares.c", "-g", "-D_GNU_SOURCE", "-static", to="./alone")
    assert_says(record(program, 300, flags=EVERY_PROBE).stderr, "alone", "static")
    table = report()
    assert table.row(function="sixty")["cpu_clock"] == about(180 * MS, MS)
    assert_empty(table.row(function="sixty"), *HEAP, *IO, "lock_waits", "calls")
    assert_says(table.notes, "static")

    record("sh", "-c", '"$0" 100 && "$1"', program, PROBED, to="mixed", flags=EVERY_PROBE)
    table = report("mixed", "process")
    assert_empty(table.row(command="alone"), *HEAP, *IO, "lock_waits")
    assert table.row(command="probed")["write_bytes"] == 164_340


def test_set_user_id_program():
    if os.geteuid() == 0:
        program = shutil.copy(PROGRAMS / "probe_cost", "./other")
        shutil.chown(program, "nobody")
        os.chmod(program, 0o4755)
        command = program, "heap", 1000, 0
    else:
        need("mount")
        command = "mount", "--version"
    assert_says(record(*command, flags=EVERY_PROBE).stderr, "set-user-ID", Path(command[0]).name)
    assert_says(report().notes, "alloc_count", "io_calls", "not counted")


def test_own_allocator():
    done = record(PROGRAMS / "own_malloc", flags=["--heap", "--io"])
    assert_says(done.stderr, "own_malloc", "own allocator")
    (row,) = report(by="process").rows
    assert_empty(row, *HEAP, "heap_bytes")
    assert row["write_bytes"] == len(done.stdout) == 6


def test_calls_without_instrumentation():
    assert_says(record(PROGRAMS / "shares", 50, flags=["--calls"]).stderr, "-finstrument-functions")
    assert set(report().values("calls")) == {None}
