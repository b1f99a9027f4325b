"""-p and --duration, against a program whose old thread does three times the work of a new one."""
import contextlib
import os
import shutil
import signal
import time
from pathlib import Path

import pytest

import mpi
from harness import (LASTPROF, MS, PROGRAMS, SHARES, TIMER, Noisy, about, assert_says, counted_time,
                     lastprof, need, parse_csv, record, report, run, started, stolen_ns, wait_until)

SERVICE = PROGRAMS / "service"
WORK_MS = 100
METRONOME = PROGRAMS / "metronome"
# At either end, the program or lastprof may have to wait 40 ms for a CPU.
BEATS_IN_A_SECOND = Noisy(2000, abs=2 * 80)


@contextlib.contextmanager
def service(*prefix, program=SERVICE):
    with started([*prefix, str(program), str(WORK_MS)]) as process:
        assert process.stdout.readline() == "ready\n"
        yield process


def work(process):
    """Returns the time that was stolen meanwhile."""
    before = stolen_ns()
    print("go", file=process.stdin, flush=True)
    assert process.stdout.readline() == "done\n"
    return stolen_ns() - before


@contextlib.contextmanager
def attached(*arguments, to="rec"):
    """The first chunk is written once the events are open."""
    with started([str(word) for word in (LASTPROF, *arguments)]) as watcher:
        wait_until(lambda: watcher.poll() is not None or any(
            path.stat().st_size for path in Path(to).glob("*/*.lprec")))
        assert watcher.poll() is None, watcher.stderr.read()
        yield watcher


def assert_shares(turns=1):
    table = report()
    assert table.row(function="old_thread")["cpu_clock"] == about(turns * 3 * WORK_MS * MS, MS)
    assert table.row(function="new_thread")["cpu_clock"] == about(turns * WORK_MS * MS, MS)


@pytest.mark.parametrize("flags", [(), ("-g", "--off-cpu")], ids=["flat", "stacks"])
def test_present_and_future_threads_until_ctrl_c(flags):
    with service() as target:
        work(target)
        with attached("run", "-o", "rec", *TIMER, *flags, "-p", target.pid) as watcher:
            work(target)
            watcher.send_signal(signal.SIGINT)
            summary = watcher.communicate()[1]
            assert watcher.returncode == 0
        work(target)
        assert target.communicate() == ("", "") and target.returncode == 0
    assert_shares()
    assert_says(summary, f"attached to process {target.pid}", "old_thread", "service 100")
    assert "exit 0" not in summary and "incomplete" not in summary
    assert report(by="thread,function").row(function="old_thread")["thread"] == 1


def test_several_processes_until_they_end():
    with service() as one, service() as two:
        with attached("record", "-o", "rec", *TIMER, "-p", f"{one.pid}, {two.pid}") as watcher:
            for target in one, two:
                assert watcher.poll() is None
                work(target)
                target.stdin.close()
            assert watcher.wait() == 0
    assert_shares(turns=2)
    assert sorted(report(by="process").values("process")) == sorted([one.pid, two.pid])


def test_duration_or_a_command_ends_it_and_the_target_goes_on():
    with service() as target:
        lastprof("record", "-o", "timed", "-p", target.pid, "--duration", "200ms")
        lastprof("record", "-o", "rec", *TIMER, "-p", target.pid, "--", SHARES, 100)
        work(target)
    assert report("timed").rows == report().rows == []
    assert "incomplete" not in report("timed").notes


def test_threads_that_sleep_already_are_blocked_throughout():
    with service() as target:
        threads = list(Path(f"/proc/{target.pid}/task").iterdir())
        wait_until(lambda: all(") S " in (thread / "stat").read_text() for thread in threads))
        start_ns = time.monotonic_ns()
        lastprof("record", "-o", "rec", "--off-cpu", "-p", target.pid, "--duration", "300ms")
        elapsed_ns = time.monotonic_ns() - start_ns
    blocked = report(by="thread").values("off_cpu_ns")
    assert len(blocked) == len(threads) and 300 * MS <= min(blocked) <= max(blocked) < elapsed_ns


def test_stat_counts_a_running_process():
    with service() as target:
        with attached("stat", "-e", "task-clock", "--by", "thread", "--save", "rec", "-p",
                      target.pid) as watcher:
            stolen = work(target)
            watcher.terminate()
            assert watcher.wait() == 0
    table = report(by="thread")
    assert table.values("task_clock") == [counted_time(n * WORK_MS, stolen) for n in (1, 3)]
    assert_says(table.notes, "thread that started them")


def test_names_come_from_the_targets_own_root():
    need("unshare", "mount")
    Path("hidden").mkdir()
    inside = f'mount -t tmpfs none hidden && cp "{SERVICE}" hidden/app && exec "$@"'
    prefix = *mpi.unshare("--mount"), "sh", "-c", inside, "sh"
    if run(*prefix, "true", status=None).returncode:
        pytest.skip("cannot make a mount namespace")
    with service(*prefix, program="hidden/app") as target:
        with attached("record", "-o", "rec", *TIMER, "-p", target.pid) as watcher:
            work(target)
            target.stdin.close()
            assert watcher.wait() == 0
    assert not Path("hidden/app").exists()
    assert_shares()


def test_deleted_program_keeps_its_names():
    shutil.copy(SERVICE, "app")
    with service(program="./app") as target:
        os.remove("app")
        with attached("record", "-o", "rec", *TIMER, "-p", target.pid) as watcher:
            work(target)
            target.stdin.close()
            assert watcher.wait() == 0
    assert_shares()


def test_duration_of_a_started_program_lets_it_finish():
    done = record(METRONOME, 1500, events=("-e", "page-faults@1"), flags=("--duration", "1s"))
    assert done.stdout == "finished\n"
    table = report()
    assert table.row(function="beat")["page_faults"] == BEATS_IN_A_SECOND
    assert_says(table.notes, "--duration")
    assert "set-user-ID" not in table.notes


def test_duration_of_a_counted_program_lets_it_finish():
    def faults(ms, *flags):
        done = lastprof("stat", "-e", "page-faults", *flags, "--format", "csv", "--", METRONOME, ms)
        assert done.stdout == "finished\n"
        return int(parse_csv(done.stderr)[0]["page_faults"])

    assert faults(1500, "--duration", "1s") - faults(0) == BEATS_IN_A_SECOND


@pytest.mark.parametrize("verb", ["record", "run", "stat"])
def test_process_that_is_gone(verb):
    with started(["true"]) as gone:
        gone.wait()
    assert_says(lastprof(verb, "-p", gone.pid, status=125).stderr, "no process", gone.pid)
    assert os.listdir() == []


@pytest.mark.parametrize("flags, word", [
    (("-p", "firefox"), "process IDs"), (("-p", "1", "-a"), "one kind"),
    (("-p", "1", "--heap"), "lastprof starts"), (("-p", "1", "--pin", "core:0"), "--pin"),
    (("-p", "1", "--repeat", "2"), "again"), ((), "name the program")])
def test_wrong_usage(flags, word):
    assert_says(lastprof("record", *flags, status=125).stderr, word)


def test_top_follows_a_process_and_cleans_up(tmp_path):
    with service() as target:
        command = [str(LASTPROF), "top", "-p", str(target.pid), "-e", "cpu-clock", "--interval",
                   "200ms", "--window", "2m"]
        with started(command, env={**os.environ, "TMPDIR": str(tmp_path)}) as top:
            assert "service 100" in top.stdout.readline()
            work(target)
            target.stdin.close()
            last = top.stdout.read().split("service 100")[-1].splitlines()
            assert top.wait() == 0
    assert [line.split()[1] for line in last[4:6]] == ["old_thread", "new_thread"]
    assert float(last[4].split("%")[0]) == Noisy(75, abs=9)
    assert os.listdir() == []


def test_top_on_a_terminal_quits_at_q_and_restores_it():
    termios = pytest.importorskip("termios")
    outer, inner = os.openpty()
    before = termios.tcgetattr(inner)
    with service() as target, attached("record", "-o", "rec", "--flush", "50ms", "-p", target.pid):
        work(target)
        with started([str(LASTPROF), "top", "rec", "--interval", "100ms", "--window", "2m"],
                     stdin=inner, stdout=inner, env={**os.environ, "TERM": "xterm"}) as top:
            seen = b""
            while b"old_thread" not in seen:
                seen += os.read(outer, 4096)
            os.write(outer, b"q")
            assert top.wait() == 0
    assert b"\033[?1049h" in seen and termios.tcgetattr(inner) == before


def test_process_whose_main_thread_has_ended():
    with service(program=PROGRAMS / "headless") as target:
        with attached("record", "-o", "rec", *TIMER, "-p", target.pid) as watcher:
            work(target)
            target.stdin.close()
            assert watcher.wait() == 0
    assert report().row(function="survivor")["cpu_clock"] == about(WORK_MS * MS, MS)
    assert_says(lastprof("report", "rec").stdout, "headless 100")


def test_process_that_keeps_starting_threads_and_children():
    with started([str(PROGRAMS / "churn"), "600"]) as target:
        lastprof("record", "-o", "rec", "-e", "page-faults@1", "-p", target.pid, "--", "sh", "-c",
                 f'until "{LASTPROF}" report rec --by thread --where function=touch --format csv |'
                 "tail -n +20 | grep -q .; do sleep 0.1; done")
    touches = report("rec", "thread", "--where", "function=touch").values("page_faults")
    # None is counted twice; the first and the last may be cut.
    assert sum(not 100 <= count <= 105 for count in touches) <= 2 and max(touches) <= 105


def test_nohup_keeps_it_attached():
    with service() as target:
        with started(["nohup", str(LASTPROF), "record", "-o", "rec", *TIMER, "--flush", "10ms",
                      "-p", str(target.pid)]) as watcher:
            wait_until(lambda: any(path.stat().st_size for path in Path("rec").glob("*/*.lprec")))
            watcher.send_signal(signal.SIGHUP)
            work(target)
            target.stdin.close()
            assert watcher.wait() == 0
    assert_shares()


def test_stat_gives_intervals_of_a_running_process():
    with service() as target:
        with attached("stat", "-e", "task-clock", "--interval", "100ms", "--save", "rec", "-p",
                      target.pid) as watcher:
            stolen = work(target)
            target.stdin.close()
            assert watcher.wait() == 0
    table = report(by="time")
    assert len(table.rows) > 1
    assert table.total("task_clock") == counted_time(4 * WORK_MS, stolen)
