"""The program cannot tell that it is measured."""
import os
import resource
import signal
from pathlib import Path

import pytest

from harness import (MS, PROGRAMS, SHARES, about, assert_says, record, recorder, report, run,
                     started)

both_commands = pytest.mark.parametrize("verb", ["record", "run"])


@both_commands
def test_arguments_and_output(verb):
    words = ["two words", "it's", '"quoted"', "-o", "--help", "--", "", "$HOME", "%j", "é\n",
             os.fsdecode(b"\xff")]
    assert record("printf", r"%s\0", *words, verb=verb).stdout.split("\0")[:-1] == words


def test_program_keeps_its_own_name():
    assert record("sh", "-c", "echo $0").stdout == "sh\n"


@both_commands
def test_standard_streams(verb):
    text = "a line\n" * 100_000
    done = record("sh", "-c", "cat; echo from the program >&2", input=text, verb=verb)
    assert done.stdout == text
    assert "from the program" in done.stderr.splitlines()


@both_commands
@pytest.mark.parametrize("status", [0, 3, 125, 127, 255])
def test_exit_status(verb, status):
    record("sh", "-c", f"exit {status}", status=status, verb=verb)


@both_commands
@pytest.mark.parametrize("name", ["TERM", "KILL", "SEGV", "PIPE"])
def test_death_by_signal_with_the_recording_closed(verb, name):
    record("sh", "-c", f'ulimit -c 0; "$0" 100; kill -{name} $$', SHARES, verb=verb,
           status=-signal.Signals[f"SIG{name}"])
    assert report().row(function="sixty")["cpu_clock"] == about(60 * MS, MS)


def test_lastprof_leaves_no_core_of_its_own():
    def allow_cores():
        _, hard = resource.getrlimit(resource.RLIMIT_CORE)
        resource.setrlimit(resource.RLIMIT_CORE, (hard, hard))

    with started(recorder("sh", "-c", "ulimit -c 0; kill -ABRT $$"), preexec_fn=allow_cores) as job:
        end = os.waitid(os.P_PID, job.pid, os.WEXITED | os.WNOWAIT)
    assert (end.si_code, end.si_status) == (os.CLD_KILLED, signal.SIGABRT)


@both_commands
def test_environment(verb):
    environment = dict(os.environ, ODD="two\nlines = é", EMPTY="")
    seen = record("env", "-0", env=environment, verb=verb).stdout
    assert seen == run("env", "-0", env=environment).stdout


def test_descriptors_are_passed_on_and_none_is_added():
    with open("extra", "w") as extra:
        options = {"pass_fds": [extra.fileno()]}
        command = ("bash", "-c", f"echo through >&{extra.fileno()}; ls /proc/$$/fd; true")
        assert record(*command, **options).stdout == run(*command, **options).stdout
    assert Path("extra").read_text() == "through\n" * 2


def test_closed_standard_descriptors_stay_closed():
    check = 'for fd in 0 1 2; do test ! -e /proc/$$/fd/$fd || exit 1; done; exec "$0" 100'
    record("bash", "-c", check, SHARES, under=("sh", "-c", 'exec "$@" <&- >&- 2>&-', "sh"))
    assert report().row(function="sixty")["cpu_clock"] == about(60 * MS, MS)


def unusual_state():
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1, signal.SIGTERM])
    for number in signal.SIGHUP, signal.SIGINT, signal.SIGPIPE, signal.SIGCHLD:
        signal.signal(number, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_NOFILE, (100, resource.getrlimit(resource.RLIMIT_NOFILE)[1]))
    resource.setrlimit(resource.RLIMIT_MEMLOCK, (0, resource.getrlimit(resource.RLIMIT_MEMLOCK)[1]))
    os.umask(0o027)
    os.nice(3)


@pytest.mark.parametrize("prepare", [None, unusual_state])
def test_signal_masks_limits_and_affinity(prepare):
    command = ("grep", "-hE", "^(Sig(Blk|Ign|Pnd)|Umask|Cpus_allowed|Mems_allowed|NSpgid|NSsid"
               "|TracerPid|NoNewPrivs|Max )", "/proc/self/status", "/proc/self/limits")
    plain = run(*command, preexec_fn=prepare).stdout
    assert_says(plain, "SigBlk", "Max open files")
    assert record(*command, preexec_fn=prepare).stdout == plain


def test_blocking_calls_are_not_interrupted():
    record(PROGRAMS / "blocking", 20, flags=("-F", 5000))
    # Waiting is not CPU time.
    assert report().row(function="main")["cpu_clock"] == about(200 * MS, MS)


def test_program_runs_once():
    record("sh", "-c", "echo once >>log", verb="run")
    assert Path("log").read_text() == "once\n"


def test_script_without_interpreter_line_runs_as_under_env():
    Path("script").write_text("echo ran\n")
    os.chmod("script", 0o755)
    assert record("./script").stdout == "ran\n"


def test_reader_of_stderr_going_away_changes_nothing():
    with started(recorder("sh", "-c", 'read go; "$0" 50; exit 7', SHARES, verb="run")) as job:
        job.stderr.close()
        job.stdin.close()
        assert job.wait() == 7
    assert Path("rec/report/lines.csv").exists()
