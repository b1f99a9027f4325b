"""However a signal is sent, the program gets it exactly once."""
import fcntl
import os
import signal
import sys
import termios
import time
from pathlib import Path

import pytest

from harness import PROGRAMS, recorder, report, started

NAMES = ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGUSR1", "SIGUSR2"]


def assert_caught_once_each(job, *senders):
    assert job.stdout.readline() == "ready\n"
    for send in senders:
        send()
        assert job.stdout.readline() == "caught\n"
        # Time for a second copy to arrive. On a slow machine the test gets weaker, never wrong.
        time.sleep(0.25)


def assert_ends_quietly(job):
    assert job.stdout.read() == ""
    assert job.wait() == 0


@pytest.mark.parametrize("name", NAMES)
def test_to_the_group_then_to_lastprof_alone(name):
    number = signal.Signals[name]
    with started(recorder(PROGRAMS / "signals", number.value)) as job:
        assert_caught_once_each(job, lambda: os.killpg(job.pid, number),
                                lambda: os.kill(job.pid, number))
        job.stdin.close()
        assert_ends_quietly(job)


def test_to_lastprof_alone_repeatedly_then_to_the_group():
    with started(recorder(PROGRAMS / "signals", signal.SIGTERM.value)) as job:
        assert_caught_once_each(job, job.terminate, job.terminate,
                                lambda: os.killpg(job.pid, signal.SIGTERM))
        job.stdin.close()
        assert_ends_quietly(job)


def test_ctrl_c():
    keyboard, terminal = os.openpty()
    with started(recorder(PROGRAMS / "signals", signal.SIGINT.value), stdin=terminal,
                 preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0)) as job:
        assert_caught_once_each(job, lambda: os.write(keyboard, b"\x03"))
        os.write(keyboard, b"\x04")
        assert_ends_quietly(job)
    os.close(keyboard)
    os.close(terminal)


@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_terminated_job_ends_by_that_signal_with_its_report(send):
    script = '"$0" 100; echo ready; exec sleep 600'
    with started(recorder("sh", "-c", script, PROGRAMS / "shares", verb="run")) as job:
        assert job.stdout.readline() == "ready\n"
        send(job.pid, signal.SIGTERM)
        assert job.wait() == -signal.SIGTERM
    assert report().rows[0]["function"] == "sixty"
    assert os.path.exists("rec/report/functions.csv")


def test_program_in_a_process_group_of_its_own():
    leave = "import os, sys; os.setpgid(0, 0); os.execv(sys.argv[1], sys.argv[1:])"
    command = sys.executable, "-c", leave, PROGRAMS / "signals", signal.SIGUSR1.value

    def to_each_process():
        children = Path(f"/proc/{job.pid}/task/{job.pid}/children").read_text().split()
        for pid in job.pid, *map(int, children):
            os.kill(pid, signal.SIGUSR1)

    with started(recorder(*command)) as job:
        assert_caught_once_each(job, lambda: os.killpg(job.pid, signal.SIGUSR1), to_each_process)
        job.stdin.close()
        assert_ends_quietly(job)
