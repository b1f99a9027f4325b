"""After --simulate, files and output are those of one native run, and both runs started alike."""
import contextlib
import os
import pty
import shlex
import shutil
import signal
import stat
import subprocess
import tempfile
from pathlib import Path

import pytest

from fake_ranks import launcher
from harness import (LASTPROF, PROGRAMS, SOURCES, TIMER, UNDER_VALGRIND, assert_says,
                     compile_program, need, on_small_disk, record, recorder, report, run, started,
                     wait_until)
from mpi import BOTH, isolated, job_command

CHECKPOINT = PROGRAMS / "checkpoint"
ADDITIONS = 10_000_000
SIMULATE = ("--simulate",)
BATCH = dict(SLURM_JOB_ID="77", SLURM_JOB_NAME="job", ENVIRONMENT="BATCH")


@pytest.fixture(autouse=True)
def valgrind():
    need("valgrind")


def simulate(script, flags=(), **options):
    return record("sh", "-c", script, flags=(*SIMULATE, *flags), **options)


def scratch_folders():
    return list(Path().glob("rec/*/.simulation*"))


def assert_simulated(done, recording="rec"):
    assert "instructions_sim" in report(recording).columns, done.stderr
    assert not scratch_folders()


def assert_only_native(done, *words):
    assert_says(done.stderr, *words)
    assert "instructions_sim" not in report().columns
    assert not scratch_folders()


def text(path):
    return Path(path).read_text()


def test_both_runs_do_the_work_that_a_checkpoint_would_skip():
    record(CHECKPOINT, flags=SIMULATE)
    assert text("result.dat") == f"{ADDITIONS}\n"
    assert report().row(function="step")["accesses_sim"] == pytest.approx(2 * ADDITIONS, rel=0.001)


def fill(folder):
    """What file_changes expects."""
    names = ("appended emptied cut linked mapped reopened dated read deleted replaced twin "
             "tree/file tree/inner/file locked/file").split()
    for name in (*names, *(f"crowd/{i}" for i in range(1500))):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text("old")
    (folder / "moved").write_text("moved")
    (folder / "link").symlink_to("linked")
    (folder / "locked/file").chmod(0o444)
    (folder / "locked").chmod(0o555)
    return folder


def state_of(folder):
    def state(path):
        mode = path.lstat().st_mode
        return mode, stat.S_ISREG(mode) and path.read_bytes()

    return {path.relative_to(folder): state(path) for path in folder.rglob("*")}


def test_every_kind_of_change_by_a_static_binary_is_diverted_and_read_back():
    program = compile_program("gcc", "file_changes.c", "-D_GNU_SOURCE", "-static")
    with tempfile.TemporaryDirectory(dir="/dev/shm") as other_mount:
        folders = fill(Path("relative")), fill(Path(other_mount, "absolute"))
        assert_simulated(record(program, *folders, flags=SIMULATE))
        run(program, fill(Path("native")))
        assert [state_of(folder) for folder in folders] == [state_of(Path("native"))] * 2


def test_an_ordinary_user_below_folders_of_others():
    nobody = "setpriv", "--reuid=65534", "--regid=65534", "--groups=65533"
    with tempfile.TemporaryDirectory(dir="/var/tmp") as top:
        os.chmod(top, 0o777)
        tool, program = (shutil.copy(path, top) for path in (LASTPROF, PROGRAMS / "file_changes"))
        folder = fill(Path(top, "project"))
        if os.geteuid() == 0:
            run("chown", "-hR", "65534:65533", folder)
        done = run(*(() if os.geteuid() else nobody), tool, "record", *TIMER, *SIMULATE, "-o",
                   "rec", "--", program, folder, cwd=top)
        shutil.copytree(f"{top}/rec", "rec")
    assert_simulated(done)


def test_a_script_that_it_has_written_runs_and_it_may_delete_all_around_it():
    Path("old").write_text("old")
    done = simulate(f"set -e; if {UNDER_VALGRIND}; then rm -r ./*; test ! -e old; fi;"
                    f"cp {CHECKPOINT} ./built; ./built", flags=("-F", 10000))
    assert_simulated(done)
    assert text("old") == "old"
    row = report().row(function="step")
    assert row["module"] == str(Path("built").resolve()) and row["cpu_clock"] > 0
    assert row["accesses_sim"] == pytest.approx(2 * ADDITIONS, rel=0.001)


def test_output_comes_once_and_both_runs_get_the_same_input():
    Path("input").write_text("skipped\nfirst\nsecond\n")
    Path("log").write_text("old\n")
    script = ('read a; read b <&4; echo out; echo err >&2; echo "$a $b" >&3; echo more >>/dev/fd/3;'
              'echo own >&5; { read c; read d; } <log; [ "$a $b $c $d" = "$0" ]')
    command = recorder("sh", "-c", script, "first skipped old first skipped", flags=SIMULATE)
    done = run("sh", "-c", '{ read x; "$@"; read x; echo "$x"; } <input 4<input 3>>log 5>own', "sh",
               *command)
    assert_simulated(done)
    assert (done.stdout, done.stderr.splitlines().count("err")) == ("out\nsecond\n", 1)
    assert (text("log"), text("own")) == ("old\nfirst skipped\nmore\n", "own\n")


def test_output_to_a_file_without_a_name():
    with tempfile.TemporaryFile("w+") as out:
        assert_simulated(simulate("echo out", stdout=out))
        out.seek(0)
        assert out.read() == "out\n"


@contextlib.contextmanager
def terminal_with(typed):
    keyboard, terminal = pty.openpty()
    with open(keyboard, "wb", buffering=0) as keys, open(terminal, "rb") as stdin:
        keys.write(typed)
        yield stdin


def test_what_is_typed_is_left_for_the_native_run():
    with terminal_with(b"typed\n") as stdin:
        assert_simulated(simulate("true", to="unread", stdin=stdin), "unread")
        done = simulate('read line; echo "$line"', stdin=stdin)
    assert done.stdout == "typed\n"
    assert_only_native(done, "terminal", "give it a file")


@pytest.mark.parametrize("setup", [
    'exec "$@" <(echo data)', 'mkfifo fifo; echo data >fifo & exec "$@" fifo'])
def test_a_pipe_is_left_for_the_native_run(setup):
    done = run("bash", "-c", setup, "bash", *recorder("cat", flags=SIMULATE))
    assert done.stdout == "data\n"
    assert_only_native(done, "pipe", "twice")


def test_a_batch_job_with_piped_input_runs():
    done = record("cat", flags=SIMULATE, input="data", env=dict(os.environ, **BATCH))
    assert done.stdout == "data"
    assert_only_native(done, "pipe")


def test_work_that_a_daemon_would_do_is_not_started():
    Path("srun").write_text("#!/bin/sh\necho started >>log\n")
    Path("srun").chmod(0o755)
    assert_only_native(simulate("./srun; true"), "srun", "--launcher")
    assert text("log") == "started\n"


@pytest.mark.parametrize("end, word", [("exit 9", "did not end as"), ("kill -9 $$", "signal"),
                                       ("kill 0", "signal")])
def test_a_failed_simulation_leaves_the_native_run_and_its_status(end, word):
    done = simulate(f"echo run >>log; {UNDER_VALGRIND} && {end}; exit 3", status=3)
    assert_only_native(done, word)
    assert_says(report().notes, "simulation failed")
    assert text("log") == "run\n"


def test_counts_of_a_binary_that_was_rebuilt_meanwhile_are_dropped():
    shutil.copy(shutil.which("true"), "app")
    done = simulate(f"./app; {UNDER_VALGRIND} || {{ sleep 2; cp {CHECKPOINT} app; }}")
    assert_only_native(done, "app has changed")


def test_a_change_that_finds_no_room_fails_the_simulation():
    Path("large").write_bytes(b"x" * (40 << 20))
    done = simulate("printf y 1<>large", under=("prlimit", f"--fsize={32 << 20}"))
    assert_only_native(done, "cannot divert", "large")


def test_diverted_files_cannot_fill_the_memory():
    script = f"{UNDER_VALGRIND} || exit 0; fallocate -l 1100M large; while :; do :; done"
    *private, small, name = on_small_disk()
    done = simulate(script, to="disk/rec", under=(*private, small.replace("16m", "2g"), name))
    assert_only_native(done, "1 GiB", "disk")


def processes_in(folder):
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if (process / "cwd").readlink() == folder:
                found.append(int(process.name))
    return found


def is_running(pid):
    with contextlib.suppress(FileNotFoundError, ProcessLookupError):
        return Path(f"/proc/{pid}/stat").read_text().rsplit(")")[-1].split()[0] != "Z"
    return False


@pytest.mark.parametrize("number, send, flags", [
    (signal.SIGTERM, os.kill, ()), (signal.SIGINT, os.killpg, ()), (signal.SIGKILL, os.kill, ()),
    (signal.SIGKILL, os.killpg, ()),
    (signal.SIGTERM, os.killpg, ("--launcher", shlex.join(launcher(1))))])
def test_a_job_that_is_ended_while_simulating_leaves_nothing(number, send, flags):
    Path("result").write_text("old")
    script = 'trap "" TERM INT; echo new >result; echo $$ >pid; while :; do :; done'
    with started(recorder("sh", "-c", script, flags=(*SIMULATE, *flags)),
                 stdin=subprocess.DEVNULL) as job:
        diverted = f"rec/*/.simulation*/files{Path.cwd()}/pid"
        wait_until(lambda: any(path.read_text() for path in Path().glob(diverted)))
        pid = int(next(Path().glob(diverted)).read_text())
        assert stat.S_IMODE(scratch_folders()[0].stat().st_mode) == 0o700

        send(job.pid, number)
        assert job.wait() == -number
        wait_until(lambda: not scratch_folders() and not is_running(pid))
    assert text("result") == "old" and not Path("pid").exists()
    assert Path("rec").exists() == (number == signal.SIGKILL)


def denying(*calls):
    """A prefix under which these system calls fail, as in a container."""
    prefix = []
    for call in calls:
        source = Path(f"without_{call}.c").resolve()
        source.write_text(text(SOURCES / "without_perf.c").replace("perf_event_open", call))
        prefix.append(compile_program("gcc", source, to=source.stem))
    return prefix


def test_it_needs_no_namespaces():
    assert_simulated(record(CHECKPOINT, flags=SIMULATE, under=denying("unshare", "mount")))
    assert text("result.dat") == f"{ADDITIONS}\n"


@pytest.mark.parametrize("flags", [(), ("--launcher", shlex.join(launcher(1)))])
def test_where_writes_cannot_be_diverted(flags, monkeypatch):
    # LeakSanitizer needs ptrace too.
    monkeypatch.setenv("ASAN_OPTIONS", os.environ["ASAN_OPTIONS"] + ":detect_leaks=0")
    options = dict(flags=flags, under=denying("ptrace"))
    assert_says(simulate("echo run >>log", status=125, **options).stderr, "--simulate-in-place")
    assert not Path("log").exists() and not Path("rec").exists()

    done = simulate("echo run >>log", env=dict(os.environ, **BATCH), **options)
    assert_only_native(done, "cannot simulate", "ptrace")
    assert text("log") == "run\n"

    options["flags"] = (*flags, "--simulate-in-place")
    done = record("sh", "-c", "echo out; echo run >>twice", to="in-place", **options)
    assert_simulated(done, "in-place")
    assert (done.stdout, text("twice")) == ("out\n", "run\nrun\n")


@pytest.mark.parametrize("mpi", BOTH, ids=str)
def test_ranks_share_their_diverted_files_and_memory(mpi):
    program = mpi.compile("mpi/shared_file.c", Path.cwd())
    Path("input").write_text("input")
    arguments = "record", "-o", "rec", *TIMER, *SIMULATE
    with open("input") as stdin:
        done = run(*isolated(), *job_command("option", mpi.launcher(2), arguments, program),
                   stdin=stdin)
    assert (done.stdout, text("shared")) == ("input", "++")
    assert_simulated(done)
    table = report(by="rank")
    assert all(table.row(rank=rank)["instructions_sim"] for rank in (0, 1))


def test_the_ranks_of_a_simulated_launcher_write_once():
    Path("mpirun").write_text('#!/bin/sh\n"$@" & "$@"; wait\n')
    Path("mpirun").chmod(0o755)
    done = record("./mpirun", "sh", "-c", "echo out; echo run >>log", flags=SIMULATE)
    assert_simulated(done)
    assert (done.stdout, text("log")) == ("out\nout\n", "run\nrun\n")


@pytest.mark.parametrize("words, rest", [("./mpirun -n 1 other : -n 1", ()),
                                         ("./mpirun -n 1", (":", "-n", "1", "other"))])
def test_a_launch_with_programs_beyond_reach_is_refused(words, rest):
    done = record("true", *rest, flags=(*SIMULATE, "--launcher", words), status=125)
    assert_says(done.stderr, "further programs", "--simulate-in-place")


def test_ranks_that_are_not_recorded_write_once_too():
    done = simulate("echo $SLURM_PROCID >>log",
                    flags=("--launcher", shlex.join(launcher(2)), "--ranks", "1"))
    assert_simulated(done)
    assert sorted(text("log").split()) == ["0", "1"]


def test_ranks_that_wait_for_a_failed_one_are_ended():
    script = (f"echo run >>log; {UNDER_VALGRIND} || exit 0;"
              "[ $SLURM_PROCID = 0 ] && kill $$; while :; do :; done")
    done = simulate(script, flags=("--launcher", shlex.join(launcher(2))))
    assert_only_native(done, "signal")
    assert text("log") == "run\nrun\n"
    wait_until(lambda: processes_in(Path.cwd()) == [os.getpid()])


def test_inside_a_rank_the_only_run_writes_the_real_files():
    done = simulate("echo out; echo run >>log", under=launcher(2))
    assert_simulated(done)
    assert (done.stdout, text("log")) == ("out\nout\n", "run\nrun\n")
