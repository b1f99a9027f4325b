"""Where perf_event_open is denied, the default events are sampled by CPU timers."""
import os
import shlex
import signal
import time
from pathlib import Path

import pytest

import mpi
from call_trees import assert_two_paths, stacks_of, tree
from harness import (CPUS, MS, PROGRAMS, SHARES, Noisy, assert_says, compile_program, lastprof,
                     line_of, need, record, recorder, report, run, started, wait_until)
from probed import EVERY_PROBE, PROBED, assert_known_values

DENIED = (PROGRAMS / "without_perf",)
CLOCK_MONOTONIC_COARSE = 6
TICK = round(time.clock_getres(CLOCK_MONOTONIC_COARSE) * 1e9)


def timed(*command, under=(), **options):
    return record(*command, events=(), under=(*under, *DENIED), **options)


def time_of(function, recording="rec"):
    return report(recording).row(function=function)["cpu_clock"]


def timer_time(ms):
    """A timer counts whole ticks, and drops those that find the thread in the kernel."""
    return Noisy(ms * MS, rel=0.03, abs=2 * TICK + 20 * MS)


def test_known_shares_by_line_and_loop():
    done = timed(SHARES, 1500, verb="run")
    said = " ".join(done.stderr.split())
    assert said.count("coarser") == 1
    assert_says(said, "--cap-add PERFMON", "Report:")
    assert "Warning" not in said

    lines, loops = report(by="line"), report(by="loop")
    for function, percent in ("sixty", 60), ("thirty", 30), ("ten", 10):
        row = lines.row(function=function, line=line_of("shares.c", function))
        assert row["percent"] == Noisy(percent, abs=5)
        assert loops.total("percent", function=function) == Noisy(percent, abs=5)
    assert lines.total("cpu_clock") == Noisy(1500 * MS, rel=0.05)
    assert all(row.get("page_faults") is None for row in lines.rows)
    assert "sixty" in Path("rec/report/lines.svg").read_text()


def test_record_says_it_in_one_line():
    (line,) = timed("true").stderr.splitlines()
    assert_says(line, "coarser", "seccomp")


@pytest.mark.parametrize("flags, words", [
    ("-e cpu-clock", ["cpu-clock"]),
    ("-e cycles", ["cycles"]),
    ("--require-counters", ["cycles"]),
    ("-m ipc", ["instructions"]),
    ("--kernel", []),
    ("--off-cpu", ["--off-cpu"]),
    ("--data-addresses", []),
])
def test_what_a_timer_cannot_give_is_an_error(flags, words):
    done = timed("touch", "ran", flags=flags.split(), status=125)
    assert_says(done.stderr, "seccomp", *words)
    assert os.listdir() == []


def test_attaching_is_an_error():
    done = lastprof("record", "-p", os.getpid(), "--duration", "1s", under=DENIED, status=125)
    assert_says(done.stderr, "seccomp")
    assert os.listdir() == []


@pytest.mark.parametrize("case", ["sleeps", "blocks", "resets", "profiles", "cancels", "coroutine",
                                  "times", "c11"])
def test_program_sees_no_signal_and_is_sampled(case):
    done = timed(PROGRAMS / "undisturbed", case, 300, flags=["-g"])
    assert done.stdout == "0 interrupted, 0 signals\n"
    assert time_of("work") == timer_time(300)


def test_program_keeps_its_descriptors_mask_and_status():
    show = "sh", "-c", "ls /proc/$$/fd; grep -E 'Sig(Blk|Pnd)' /proc/self/status; exit 3"
    assert timed(*show, status=3).stdout == run(*show, status=3).stdout


def test_threads_get_their_own_time_and_cpu():
    output = timed(PROGRAMS / "threads", 150, CPUS[0], CPUS[-1]).stdout
    tids = {words[0]: int(words[1]) for words in map(str.split, output.splitlines())}
    table = report(by="thread,function")
    for index, function in enumerate(["main", "first_worker", "second_worker"]):
        row = table.row(function=function)
        assert (row["thread"], row["tid"]) == (index, tids[function])
        assert row["cpu_clock"] == timer_time((index + 1) * 150)
    assert report(by="cpu,function").row(function="second_worker")["cpu"] == CPUS[-1]


def test_fork_system_and_libraries_at_one_address():
    done = timed(PROGRAMS / "children", 200, shlex.join([str(SHARES), "333"]),
                 PROGRAMS / "libplugin_one.so", "in_plugin_one",
                 PROGRAMS / "libplugin_two.so", "in_plugin_two", verb="run")
    assert "outlived" not in done.stderr
    table = report(by="process,function")
    rows = [table.row(function=function)
            for function in ("in_forked_child", "sixty", "in_plugin_one", "in_plugin_two")]
    assert [row["cpu_clock"] for row in rows] == [timer_time(200)] * 4
    assert [row["command"] for row in rows] == ["children", "shares", "children", "children"]
    assert len({row["process"] for row in rows}) == 3


def test_short_processes_keep_their_names():
    timed("sh", "-c", 'for i in $(seq 20); do "$0" 40; done; exec "$0" 40', SHARES)
    table = report(by="module")
    # Each process may end just before a tick.
    known = Noisy(21 * 40 * MS, abs=21 * TICK + 30 * MS)
    assert table.row(module=str(SHARES))["cpu_clock"] == known
    assert not table.where(module="[unknown]")


def test_thousands_of_threads_and_children():
    assert timed(PROGRAMS / "swarm", 5000, 500, flags=["-g"]).stdout == "done\n"
    assert_says(report(by="process").notes, "none lost")


def test_kernel_time_is_not_charged_to_code():
    timed("sh", "-c", 'dd if=/dev/urandom of=/dev/null bs=1M count=200 2>&-; "$0" 300', SHARES)
    assert report(by="module").total("cpu_clock") == timer_time(300)


def test_stacks():
    timed(PROGRAMS / "paths", 800, flags=["-g"])
    assert_two_paths(stacks_of(tree()))


def test_stacks_of_a_thread_have_no_frame_of_ours():
    timed(PROGRAMS / "paths", 100, "thread", flags=["-g"])
    table = tree()
    assert_says(table.notes, "All stacks are whole")
    (stack,) = stacks_of(table)
    assert "run_thread" not in stack


def test_frame_pointers():
    program = compile_program("gcc", "shares.c", "-g", "-fno-omit-frame-pointer",
                              "-fno-optimize-sibling-calls")
    timed(program, 200, flags=["--unwind", "fp"])
    assert all(stack.endswith("main;sixty") for stack in stacks_of(tree(), "sixty"))
    assert time_of("sixty") == timer_time(120)


def test_probes_name_their_places():
    timed("sh", "-c", '"$@"; exit', "sh", PROBED, flags=EVERY_PROBE)
    assert_known_values(report(by="line"))


@pytest.mark.parametrize("flags, total_ms", [("-F 50", 600), ("--repeat 2", 1200),
                                             ("--rotate 1s", 600), ("--max-overhead 1", 600)])
def test_other_options_keep_the_total(flags, total_ms):
    timed(SHARES, 600, flags=flags.split())
    assert report().total("cpu_clock") == Noisy(total_ms * MS, rel=0.1)


def test_static_program_runs_and_is_told_why_it_has_no_samples():
    program = compile_program("gcc", "shares.c", "-static")
    timed(program, 300)
    table = report()
    assert table.rows == []
    assert_says(table.notes, "statically linked")


def test_sanitized_program_runs():
    program = compile_program("gcc", "paths.c", "-g", "-D_GNU_SOURCE", "-fsanitize=address")
    timed(program, 200, "thread", flags=["-g"])
    assert time_of("leaf") == timer_time(200)


def test_program_runs_on_when_the_recorder_is_killed():
    script = 'echo ready; read line; "$0" 300; echo done'
    with started([*DENIED, *recorder("sh", "-c", script, SHARES, events=())]) as process:
        assert process.stdout.readline() == "ready\n"
        os.kill(process.pid, signal.SIGKILL)
        wait_until(lambda: process.poll() is not None)
        assert process.communicate("go\n")[0] == "done\n"


def test_small_limit_on_file_sizes():
    timed(SHARES, 200, flags=["-g"], under=["prlimit", f"--fsize={8 << 20}"])
    assert time_of("sixty") == timer_time(120)


@pytest.mark.parametrize("outside", [False, True])
def test_ranks(outside):
    program = mpi.OPEN_MPI.compile("mpi/uneven.c", Path.cwd())
    if outside:
        timed(*mpi.OPEN_MPI.launcher(2), program, 200, under=mpi.isolated())
    else:
        run(*mpi.OPEN_MPI.mpirun(2), *DENIED, *recorder(program, 200, events=()))
    assert mpi.work_by_rank() == [timer_time(200), timer_time(600)]


def test_simulation():
    need("valgrind")
    timed(PROGRAMS / "retire", 10, flags=["--simulate"])
    assert report().row(function="small")["instructions_sim"] == pytest.approx(10**7, rel=0.01)


def test_a_script_has_its_steps():
    timed("sh", "-c", '"$0" 150; "$0" 300; exit', SHARES)
    table = report(by="step")
    assert table.row(step=1)["percent"] < table.row(step=2)["percent"]
    assert_says(lastprof("report", "rec").stdout, "2 steps")
