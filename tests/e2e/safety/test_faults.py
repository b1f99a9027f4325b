"""Whatever goes wrong, the program ends as it would have, and what was written opens."""
import os
import random
import resource
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from harness import (BROKE_DOWN, FAULTS, FILL_DISK, MS, PROGRAMS, SHARES, about, assert_says,
                     lastprof, line_of, on_small_disk, record, recorder, report, sanitized, started,
                     wait_until)

ROTATE = ("--rotate", "100ms")
EVERYTHING = (*ROTATE, "-g", "--heap")
MIXES = [(), ROTATE, ("-g",), ("--heap",), EVERYTHING]
EVERY_FAULT = ("-e", "cpu-clock,page-faults@1")
plain_and_mixed = pytest.mark.parametrize("flags", [(), EVERYTHING], ids=["plain", "mixed"])


def written(folder="rec"):
    return [path for path in Path(folder).glob("*/*.lprec") if path.stat().st_size]


def kill_once(number, victim, flags, seconds):
    """Returns whether the recording is incomplete, or None if there is none."""
    folder = f"rec{number}"
    script = 'echo $$; "$0" 20; sleep 0.1; read go; echo finished; exit 5'
    with started(recorder("sh", "-c", script, SHARES, to=folder,
                          flags=("--flush", "10ms", *flags))) as job:
        # Some are hit before they have started the program.
        first = job.stdout.readline() if victim == "program" or number % 5 else ""
        if victim == "recorder":
            job.stdin.close()
        time.sleep(seconds if first else seconds / 10)
        os.kill({"recorder": job.pid, "both": -job.pid}.get(victim) or int(first), signal.SIGKILL)
        status, output = job.wait(), (first + job.stdout.read()).split()
        # LeakSanitizer complains, after its "==PID==", if it is the one that was interrupted.
        assert all(line.startswith("==") for line in job.stderr) or victim == "program"
    if victim == "recorder":
        assert status in (5, -signal.SIGKILL) and (not output or output[1:] == ["finished"])
    else:
        assert status == -signal.SIGKILL and "finished" not in output
    if not output and not written(folder):
        return None
    incomplete = "incomplete" in report(folder, "module").warnings
    assert not (incomplete and (victim == "program" or status == 5))
    return incomplete


@pytest.mark.parametrize("victim", ["recorder", "program", "both"])
def test_sigkill_at_random_moments(victim):
    chance = random.Random(victim)
    cases = [(number, victim, chance.choice(MIXES), chance.uniform(0, 0.2))
             for number in range(100)]
    with ThreadPoolExecutor(10) as pool:
        incomplete = list(pool.map(lambda case: kill_once(*case), cases))
    assert any(incomplete) == (victim != "program")


@pytest.mark.parametrize("flags", [("-g", "--heap"), EVERYTHING],
                         ids=["one file", "periods"])
def test_disk_that_is_full_for_a_while(flags):
    script = (f'{FILL_DISK}; "$1" 2000; sleep 0.5; rm disk/ballast;'
              'sleep 0.2; "$0" 200; echo finished; exit 5')
    done = record("sh", "-c", script, SHARES, FAULTS, to="disk/rec", status=5, events=EVERY_FAULT,
                  flags=("--flush", "20ms", *flags), under=on_small_disk())
    assert done.stdout == "finished\n" and done.stderr.lower().count("no space") == 1
    table = report()
    assert table.row(function="sixty")["cpu_clock"] == about(120 * MS, MS)
    if "--rotate" in flags:
        assert_says(table.warnings, "missing")


@pytest.mark.parametrize("verb, flags", [("record", ()),
                                         ("run", (*EVERYTHING, "--keep", 2, "--pprof"))])
def test_folder_removed_during_the_run(verb, flags):
    script = 'sleep 0.15; until rm -rf rec; do :; done; "$0" 250; echo finished; exit 5'
    done = record("sh", "-c", script, SHARES, verb=verb, status=5, flags=flags)
    assert done.stdout == "finished\n"
    assert_says(done.stderr, "was removed during the run")
    assert not Path("rec").exists()


@plain_and_mixed
def test_any_descriptor_limit_refuses_or_runs(flags):
    def status_under(limit):
        done = record("sh", "-c", '"$0" 30; echo finished; exit 5', SHARES, to=f"rec{limit}",
                      flags=flags, status=None,
                      under=("taskset", "-c", min(os.sched_getaffinity(0)), "prlimit",
                             f"--nofile={limit}"))
        if done.returncode == 125:
            assert done.stdout == "" and not written(f"rec{limit}")
            assert_says(done.stderr, "too many open files")
        else:
            assert (done.returncode, done.stdout) == (5, "finished\n"), done.stderr
            assert report(f"rec{limit}", "module").total("cpu_clock") > 0
        return done.returncode

    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(status_under, range(5, 24))) == {5, 125}


@plain_and_mixed
def test_recorder_that_runs_out_of_memory_sees_the_program_out(flags):
    script = 'trap "exit 5" TERM; echo ready; read go; "$0" 20000; echo finished; read go'
    with started(recorder("sh", "-c", script, FAULTS, events=EVERY_FAULT, flags=flags)) as job:
        assert job.stdout.readline() == "ready\n"
        if not sanitized():  # which would end the process itself
            resource.prlimit(job.pid, resource.RLIMIT_AS, (0, 0))
        print(file=job.stdin, flush=True)
        assert job.stdout.readline() == "finished\n"
        assert sanitized() or any(BROKE_DOWN in line for line in job.stderr)
        job.terminate()
        assert job.wait() == 5
    report()


@pytest.mark.parametrize("flags", [("--heap", "--io"), EVERYTHING], ids=["probes", "mixed"])
def test_program_with_no_room_for_the_probes(flags):
    done = record("sh", "-c", 'ulimit -v 16000; "$0" 100; echo finished; exit 5', SHARES,
                  flags=flags, status=5)
    assert done.stdout == "finished\n"
    assert_says(done.stderr, "shares", "ulimit -v")
    assert report().row(function="sixty")["cpu_clock"] == about(60 * MS, MS)


def is_stopped(pid):
    return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] == "T"


@plain_and_mixed
@pytest.mark.parametrize("victim", ["recorder", "program", "group"])
def test_stop_and_continue(victim, flags):
    script = 'echo $$; "$0" 200; read go; echo finished; exit 5'
    with started(recorder("sh", "-c", script, SHARES, flags=flags)) as job:
        program = int(job.stdout.readline())
        target = {"recorder": job.pid, "program": program, "group": -job.pid}[victim]
        for seconds in 0.01, 0.25, 0.01:
            os.kill(target, signal.SIGSTOP)
            wait_until(lambda: is_stopped(abs(target)))
            time.sleep(seconds)
            assert job.poll() is None
            os.kill(target, signal.SIGCONT)
            time.sleep(0.02)
        assert job.communicate() == ("finished\n", "") and job.returncode == 5
    table = report()
    assert "incomplete" not in table.warnings and "missing" not in table.warnings
    # With stacks, the rings of a stopped recorder may overflow, and then the report says so.
    if "none lost" in table.notes or victim != "recorder":
        assert table.row(function="sixty")["cpu_clock"] == about(120 * MS, MS)


@plain_and_mixed
def test_program_ends_while_the_recorder_is_stopped(flags):
    script = 'echo ready; read go; "$0" 50; echo finished; exit 5'
    with started(recorder("sh", "-c", script, SHARES, flags=flags)) as job:
        assert job.stdout.readline() == "ready\n"
        job.send_signal(signal.SIGSTOP)
        job.stdin.close()
        assert job.stdout.readline() == "finished\n"
        job.send_signal(signal.SIGCONT)
        assert job.wait() == 5
    assert report().row(function="sixty")["cpu_clock"] == about(30 * MS, MS)


@plain_and_mixed
@pytest.mark.parametrize("threads, children", [(10_000, 0), (0, 2_000)])
def test_swarm_of_short_tasks(threads, children, flags):
    done = record(PROGRAMS / "swarm", threads, children, events=("-e", "page-faults@1"),
                  flags=flags)
    assert (done.stdout, done.stderr) == ("done\n", "")
    table = report(by="line")
    touches = table.row(function="visit", line=line_of("swarm.c", "touches"))["page_faults"]
    assert "incomplete" not in table.notes and "outlived" not in table.notes
    if "none lost" in table.notes:
        assert touches == threads + children
        tasks = report("rec", "thread", "--where", "function=visit").rows
        assert len(tasks) == threads + children
    else:
        assert 0 < touches <= threads + children


@pytest.mark.parametrize("verb", ["record", "run"])
def test_reader_of_stdout_goes_away(verb):
    with started(recorder("sh", "-c", '"$0" 50; exec yes', SHARES, verb=verb,
                          flags=EVERYTHING)) as job:
        job.stdout.close()
        assert job.wait() == -signal.SIGPIPE
    assert report().row(function="sixty")["cpu_clock"] == about(30 * MS, MS)


def test_no_standard_streams_at_all():
    check = 'for fd in 0 1 2; do test ! -e /proc/$$/fd/$fd || exit 1; done; "$0" 200; exit 5'
    record("bash", "-c", check, SHARES, verb="run", flags=EVERYTHING, status=5,
           under=("sh", "-c", 'exec "$@" <&- >&- 2>&-', "sh"))
    assert report().row(function="sixty")["cpu_clock"] == about(120 * MS, MS)


@pytest.mark.parametrize("redirection", [">&-", ">/dev/full"])
@pytest.mark.parametrize("words", [("report",), ("export", "--format", "folded")], ids=min)
def test_output_that_cannot_be_written_is_an_error(shares_recording, words, redirection):
    done = lastprof(*words, shares_recording, status=1,
                    under=("sh", "-c", f'exec "$@" {redirection}', "sh"))
    assert_says(done.stderr, "lastprof: ")
