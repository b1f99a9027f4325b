"""Jobs under the real Open MPI and MPICH."""
import os
import shlex
import shutil
import signal
import tempfile
import time
from pathlib import Path

import pytest

from harness import (CPUS, FAULTS, LASTPROF, MS, PROGRAMS, SHARES, TIMER, Noisy, about, assert_says,
                     lastprof, line_of, parse_csv, record, recorder, report, run, started)
from mpi import (BOTH, FORMS, MPICH, OPEN_MPI, assert_last_rank_is_slow, isolated, job_command,
                 known_work, own_session_folder, unshare, work_by_rank)

each_mpi = pytest.mark.parametrize("mpi", BOTH, ids=str)
each_form = pytest.mark.parametrize("form", FORMS)
RECORD = "record", *TIMER, "-o", "rec"


@pytest.fixture(scope="module")
def uneven(tmp_path_factory):
    return {mpi: mpi.compile("mpi/uneven.c", tmp_path_factory.mktemp("bin")) for mpi in BOTH}


def job(mpi, ranks, form, arguments, *command, **options):
    return run(*isolated(), *job_command(form, mpi.launcher(ranks), arguments, *command), **options)


def assert_computes(table, ms, function, **cells):
    """Only that function's time is compute, and the start-up in the loader and the C library."""
    work_ns = table.total("cpu_clock", activity="compute", function=function, **cells)
    assert work_ns == about(ms * MS, MS)
    assert table.total("cpu_clock", activity="compute", **cells) - work_ns == Noisy(0, abs=40 * MS)


@each_mpi
@each_form
def test_slow_rank_and_line_are_found_and_spinning_is_waiting(uneven, mpi, form):
    done = job(mpi, 4, form, ("run", *TIMER), uneven[mpi], 150)
    assert sorted(done.stdout.splitlines()) == [f"rank {rank} of 4" for rank in range(4)]
    assert done.stderr.count("Report:") == 1
    assert_says(done.stderr, "4 ranks", "rank 3", f"uneven.c:{line_of('mpi/uneven.c', 'uneven')}")
    (folder,) = os.listdir()
    assert_last_rank_is_slow(folder)
    table = report(folder, "rank,activity,function")
    assert sum(table.total("cpu_clock", rank=rank, activity="mpi") for rank in range(3)) > 0
    assert_computes(table, 150, "uneven", rank=0)


@each_mpi
@each_form
def test_stat_gives_one_row_a_rank(uneven, mpi, form):
    arguments = "stat", "-e", "page-faults", "--by", "rank", "--format", "csv", "-o", "t.csv"
    job(mpi, 2, form, arguments, "sh", "-c",
        f"sleep 0.4; exec {FAULTS} $((2000 + 4000 * ${{OMPI_COMM_WORLD_RANK:-$PMI_RANK}}))")
    faults = {row["rank"]: int(row["page_faults"]) for row in parse_csv(Path("t.csv").read_text())}
    # Starting the shell and the program takes a few hundred more.
    assert 8000 < faults["0"] < 9000 and 24_000 < faults["1"] < 25_000
    assert os.listdir() == ["t.csv"]


def test_repeat_launches_again(uneven):
    arguments = "stat", "-e", "task-clock", "--repeat", "2", "--format", "csv"
    done = job(MPICH, 2, "option", arguments, uneven[MPICH], 10)
    assert done.stdout.count("rank 1 of 2") == 2
    (row,) = parse_csv(done.stderr)
    assert float(row["task_clock"]) > 40 * MS and row["task_clock_high"]


@each_mpi
def test_unchosen_ranks_take_part_and_stay_out_of_the_mean(uneven, mpi):
    job(mpi, 4, "inside", (*RECORD, "--ranks", "0,3"), uneven[mpi], 50)
    assert work_by_rank() == known_work(50, 2)
    table = report("rec", "function", "--across", "rank")
    assert table.row(function="uneven")["n"] == 2
    assert_says(table.notes, "0,3")


@each_mpi
def test_rank_that_cannot_record_does_not_hang_the_job(uneven, mpi):
    script = f'[ ${{OMPI_COMM_WORLD_RANK:-$PMI_RANK}} = 0 ] && set {PROGRAMS}/without_perf "$@"'
    done = run(*mpi.mpirun(2), "sh", "-c", script + '; exec "$@"', "sh",
               *recorder(uneven[mpi], 30, verb="run"))
    assert done.stdout.count("of 2") == 2 and done.stderr.count("Report:") == 1
    assert_says(done.stderr, "rank 0", "unrecorded")
    assert work_by_rank() == known_work(30, 1)


@each_mpi
@pytest.mark.parametrize("ending", ["abort", "crash"])
def test_one_rank_ends_the_job(uneven, mpi, ending):
    """Hydra kills the others at once, so they keep what they had flushed."""
    command = uneven[mpi], 60, ending
    done = job(mpi, 2, "inside", (*RECORD, "--flush", "20ms"), *command, status=None)
    assert done.returncode in ((7,) if ending == "abort" else (11, 139, 9))
    assert work_by_rank()[0] == about(60 * MS, MS) and len(work_by_rank()) == 2
    assert_says(report().warnings, "incomplete")


def test_failed_launcher_marks_the_recording(uneven):
    job(MPICH, 2, "outside", RECORD, uneven[MPICH], 40, "abort", status=7)
    assert work_by_rank() == known_work(40, 2)
    assert_says(report().warnings, "incomplete")


def test_running_job_can_be_reported_and_sigkill_loses_at_most_a_second(uneven):
    command = job_command("outside", MPICH.launcher(2), RECORD, uneven[MPICH], 50, "stay")
    # Hydra's ranks have sessions of their own; the end of a PID namespace kills them all at once.
    with started([*isolated(), "unshare", "--pid", "--kill-child", "--mount-proc",
                  *command]) as process:
        assert [process.stdout.readline() for _ in range(2)] == ["worked\n"] * 2
        time.sleep(1.3)
        assert work_by_rank() == known_work(50, 2)
        process.send_signal(signal.SIGKILL)
        process.stdout.read()
    assert work_by_rank() == known_work(50, 2)
    assert_says(report().warnings, "incomplete")


@each_mpi
def test_two_launches_in_one_folder_keep_apart(mpi):
    twice = f'"$@" 40 & env {shlex.quote(own_session_folder())} "$@" 160 && wait $!'
    run(*isolated(), "sh", "-c", twice, "sh",
        *job_command("inside", mpi.launcher(2), ("record", *TIMER), SHARES))
    times = sorted(report(folder, "rank").values("cpu_clock") for folder in os.listdir())
    assert times == [[about(40 * MS, MS)] * 2, [about(160 * MS, MS)] * 2]


@each_mpi
def test_two_programs_in_one_launch_give_one_recording(uneven, mpi):
    shutil.copy(uneven[mpi], "other")
    tool = LASTPROF, "record", *TIMER, "--"
    run(*mpi.mpirun(1), *tool, uneven[mpi], 40, ":", "-n", 1, *tool, "./other", 40)
    (folder,) = Path().glob("*lastprof*")
    assert work_by_rank(folder) == known_work(40, 2)


def test_launches_on_one_port_keep_apart():
    command = job_command("inside", MPICH.launcher(2), ("record", *TIMER), SHARES)
    for ms in 20, 80:
        run(*isolated(), "env", "MPIEXEC_PORT_RANGE=7000:7000", *command, ms)
    times = [report(folder, "rank").values("cpu_clock") for folder in sorted(os.listdir())]
    assert times == [[about(20 * MS, MS)] * 2, [about(80 * MS, MS)] * 2]


@each_mpi
def test_program_without_a_launcher_is_one_process(uneven, mpi):
    done = record(uneven[mpi], 40, verb="run", under=isolated())
    assert done.stdout == "rank 0 of 1\n" and "missing" not in done.stderr
    assert report().row(function="uneven")["cpu_clock"] == about(120 * MS, MS)


def test_binding_of_the_launcher_is_kept():
    launcher = *MPICH.launcher(2), "-bind-to", f"user:{CPUS[-1]},{CPUS[0]}"
    run(*isolated(), *job_command("inside", launcher, RECORD, SHARES, 50))
    assert sorted((row["rank"], row["cpu"]) for row in report(by="rank,cpu").rows) == [
        (0, CPUS[-1]), (1, CPUS[0])]


def test_program_in_another_mount_namespace(uneven):
    """Outside the container, its path holds another program."""
    os.mkdir("image")
    shutil.copy(SHARES, "image/app")
    container = (*unshare("--mount"), "sh", "-c",
                 'mount -t tmpfs none image && cp "$0" image/app && exec image/app 50')
    job(OPEN_MPI, 2, "inside", RECORD, *container, uneven[OPEN_MPI])
    assert work_by_rank() == known_work(50, 2)


def test_openmp_body_has_the_users_name_and_its_barrier_is_waiting():
    program = MPICH.compile("mpi/hybrid.c", Path.cwd(), "-fopenmp")
    job(MPICH, 1, "inside", RECORD, "env", "OMP_WAIT_POLICY=active", program, 100)
    row = report("rec", "line", "--across", "thread").row(
        function="in_parallel", line=line_of("mpi/hybrid.c", "body"))
    assert (row["max"], row["max_thread"] > 0) == (about(300 * MS, MS), True)
    table = report(by="thread,activity,function")
    assert_computes(table, 100, "in_parallel", thread=0)
    if len(CPUS) > 1:  # with more threads than CPUs, libgomp sleeps instead
        assert table.total("cpu_clock", thread=0, activity="openmp") > 0


def test_64_ordinary_ranks_with_little_locked_memory_all_record(uneven):
    nobody = "setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o777)
        tool, program = (shutil.copy(path, folder) for path in (LASTPROF, uneven[OPEN_MPI]))
        done = run(*isolated(), "prlimit", "--memlock=65536", "--nofile=1024",
                   *(() if os.geteuid() else nobody), "env", f"HOME={folder}",
                   *OPEN_MPI.launcher(64), tool, *RECORD, "--", program, 15, cwd=folder)
        shutil.copytree(f"{folder}/rec", "rec")
    assert "unrecorded" not in done.stderr and len(work_by_rank()) == 64
    row = report("rec", "function", "--across", "rank").row(function="only_on_last")
    assert (row["n"], row["min"], row["max_rank"]) == (64, 0, 63)
    assert row["mean"] == pytest.approx(row["max"] / 64, rel=0.001)


def test_the_launchers_sleep_is_not_in_the_summary():
    job(MPICH, 2, "outside", (*RECORD, "--off-cpu"), "sleep", 0.3)

    table = report("rec", "rank")
    assert table.total("off_cpu_ns", rank=None) > 250 * MS
    in_ranks = sum(table.total("off_cpu_ns", rank=rank) for rank in (0, 1))
    summary = lastprof("report", "rec").stdout
    assert f"blocked {in_ranks / 1e9:.3f} s" in summary and "hydra" not in summary.split("\n\n")[-2]


def test_the_event_loop_of_ucx_is_not_blocked_time(uneven):
    if "libucs" not in run("ldd", uneven[MPICH]).stdout:
        pytest.skip("this MPICH does not use UCX")
    job(MPICH, 1, "inside", (*RECORD, "--off-cpu"), uneven[MPICH], 100)

    modules = report("rec", "module").rows
    assert [row for row in modules if "libucs" in row["module"]
            and row["off_cpu_ns"] > 200 * MS] == []
