"""--simulate, on a matrix whose misses are known."""
import os
import platform
import re
import shlex
import shutil
import signal
from pathlib import Path

import pytest

from fake_ranks import launcher
from harness import (LASTPROF, PROGRAMS, SOURCE, TIMER, UNDER_VALGRIND, assert_says, lastprof,
                     line_of, need, record, report, run)
from terminal import on_terminal

MATRIX = PROGRAMS / "matrix"
N = 1024
ROW_MISSES = N * N // 8


@pytest.fixture(autouse=True)
def valgrind():
    need("valgrind")


def simulate(*command, flags=(), **options):
    return record(*command, flags=("--simulate", *flags), **options)


def misses(table, **cells):
    return table.total("l1d_misses_sim", **cells)


def near(count):
    return pytest.approx(count, rel=0.01)


@pytest.fixture(scope="module")
def matrix(tmp_path_factory):
    need("valgrind")
    folder = tmp_path_factory.mktemp("matrix") / "100%p"
    return folder, simulate(MATRIX, N, to=str(folder).replace("%", "%%"), flags=("-F", 10000))


def test_columns_miss_eight_times_as_often_as_rows(matrix):
    folder, done = matrix
    assert done.stdout == "0\n"
    assert_says(done.stderr, "twice", "slower")
    table = report(folder, "line")
    rows, columns = (table.row(function=f"by_{way}", line=line_of("matrix.c", way))
                     for way in ("rows", "columns"))
    assert rows["l1d_misses_sim"] == near(ROW_MISSES)
    assert columns["l1d_misses_sim"] == near(8 * ROW_MISSES)
    assert_says(table.notes, "simulated", "GHz")
    assert "amaged" not in table.notes and not list(folder.glob("*/.simulation*"))


def test_estimates_follow_from_time_and_instructions(matrix):
    table = report(matrix[0])
    row = table.row(function="by_columns")
    gigahertz = float(re.search(r"([\d.]+) GHz", table.notes)[1])
    assert row["cycles_est"] == near(row["cpu_clock"] * gigahertz)
    assert table.row(function="_start", module=str(MATRIX))["ipc_est"] is None
    if row["cpu_clock_samples"] >= 20:
        assert row["ipc_est"] == near(row["instructions_sim"] / row["cycles_est"])


def test_a_program_that_pauses_has_no_estimate():
    simulate(PROGRAMS / "paused_probes")
    table = report()
    assert table.total("instructions_sim") > 0
    assert_says(table.notes, "No figure for ipc_est", "include what ran in pauses")


def test_the_kernel_cannot_be_simulated():
    assert_says(simulate("true", flags=["--kernel"], status=125).stderr, "--kernel")


def test_a_narrow_terminal_keeps_the_miss_rate_and_the_name_in_sight(matrix):
    command = [LASTPROF, "report", matrix[0], "--by", "loop"]
    header = on_terminal(command, columns=100).splitlines()[0]
    assert header.index(b"l1d_mpki_sim") < header.index(b" loop") < 80


@pytest.mark.parametrize("key", ["thread", "cpu", "time"])
def test_keys_that_callgrind_does_not_know_are_empty(matrix, key):
    assert set(report(matrix[0], key).values("instructions_sim")) == {None}


def test_counts_are_callgrinds_own():
    # This valgrind also leaves a copy of its file.
    os.mkdir("bin")
    Path("bin/valgrind").write_text(
        f'#!/bin/sh\n{shutil.which("valgrind")} "$@"; cp rec/*/.simulation*/counts.* copy\n')
    Path("bin/valgrind").chmod(0o755)
    simulate(MATRIX, 300, flags=["--simulate-in-place"],
             env=dict(os.environ, PATH=f"{Path('bin').resolve()}:{os.defpath}"))
    names, totals = (re.search(f"^{label}: (.*)", Path("copy").read_text(), re.M)[1].split()
                     for label in ("events", "totals"))
    own = dict(zip(names, map(int, totals)))
    table = report(by="line")
    assert table.total("instructions_sim") == own["Ir"]
    assert table.total("l1d_misses_sim") == own["D1mr"] + own["D1mw"]
    assert table.total("llc_misses_sim") == own["DLmr"] + own["DLmw"]
    assert table.total("branch_misses_sim") == own["Bcm"] + own["Bim"]


@pytest.mark.parametrize("way", ["fork", "thread"])
def test_children_and_threads_count_once(way):
    simulate("sh", "-c", f"{MATRIX} {N} {way}; true")
    table = report()
    assert misses(table, function="by_rows") == near(2 * ROW_MISSES)
    assert misses(table, function="by_columns") == near(8 * ROW_MISSES)


def test_another_machines_caches():
    xml = SOURCE.parent / "shared/data/topologies/knl-snc4-flat.xml"
    if not xml.exists():
        pytest.skip("../shared/data is absent")
    simulate(MATRIX, N, flags=("--topology", xml))
    table = report()
    assert_says(table.notes.replace("\xa0", " "), "1.0 MiB")
    assert table.row(function="by_rows")["llc_misses_sim"] == near(ROW_MISSES)


@pytest.mark.parametrize("form", ["inside", "outside", "launcher"])
def test_ranks_keep_their_counts(form):
    Path("mpirun").write_text(f'#!/bin/sh\nexec {shlex.join(launcher(2))} "$@"\n')
    Path("mpirun").chmod(0o755)
    work = "sh", "-c", f"exec {MATRIX} $((300 * (SLURM_PROCID + 1)))"
    if form == "inside":
        simulate(*work, under=["./mpirun"])
    elif form == "outside":
        simulate("./mpirun", *work)
    else:
        simulate(*work, flags=("--launcher", "./mpirun"))
    table = report(by="rank,function")
    rows = [table.row(rank=rank, function="by_rows") for rank in (0, 1)]
    assert [row["accesses_sim"] for row in rows] == [near(300 ** 2), near(600 ** 2)]
    assert (rows[1]["cycles_est"] is None) == (form == "inside")


def assert_only_native():
    table = report()
    assert "instructions_sim" not in table.columns and table.total("cpu_clock") > 0


def test_missing_valgrind_leaves_the_native_run():
    done = simulate(PROGRAMS / "shares", 30, env=dict(os.environ, PATH="/absent"))
    assert_says(done.stderr, "valgrind", "install")
    assert_only_native()


def test_instruction_that_valgrind_cannot_run():
    need("gcc")
    if platform.machine() != "x86_64":
        pytest.skip("the instruction is x86-64's")
    # Only the simulated run meets it, so this CPU need not have AVX-512.
    Path("wide.c").write_text('int main() { __asm__("vpxord %zmm0, %zmm0, %zmm0"); }')
    run("gcc", "wide.c", "-o", "wide")
    done = simulate("sh", "-c", f"{UNDER_VALGRIND} && ./wide; exec {PROGRAMS}/shares 30")
    assert_says(done.stderr, "AVX-512", "-march")
    assert_only_native()


def test_signalled_program_ends_lastprof_alike():
    done = simulate("sh", "-c", "echo run; kill $$", status=-signal.SIGTERM)
    assert done.stdout == "run\n"


@pytest.mark.parametrize("flags, word", [
    (["--simulate"], "pipe"),
    (["--topology", "node.xml"], "--simulate"),
    (["--simulate", "--topology", "absent.xml"], "absent.xml"),
    (["--simulate", "--delay", "1"], "--delay"),
])
def test_refusals(flags, word):
    assert_says(lastprof("run", *TIMER, *flags, "--", "true", input="", status=125).stderr, word)
    assert not os.listdir()


def test_work_before_an_exec_counts():
    simulate(MATRIX, 300, "exec")
    assert report().row(function="by_rows")["accesses_sim"] == near(300 ** 2)


def test_killed_child_leaves_no_ipc():
    simulate("sh", "-c", f"while :; do :; done & {PROGRAMS}/shares 30; kill -9 $!; wait; true")
    table = report()
    assert set(table.values("ipc_est")) == {None}
    assert_says(table.notes, "lacks 1 process", "by itself: sh.")
