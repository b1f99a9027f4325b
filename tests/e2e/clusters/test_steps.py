"""Job scripts on one node: their steps, and what --follow leaves as it was."""
import json
import os
import re
import shlex
import shutil
from pathlib import Path

import pytest

from harness import (BUILD, LASTPROF, MS, SHARES, Table, about, assert_says, compile_program,
                     lastprof, record, recorder, report, run)
from mpi import MPICH, OPEN_MPI, isolated, known_work

STENCIL = BUILD / "examples/stencil"
SCRIPT = """#!/bin/sh
head -c 8000000 /dev/urandom | gzip >mesh.gz
{two} {first} 50
{four} {second} 40
gunzip <mesh.gz | sha256sum
"""


def steps_of(recording):
    return Table(lastprof("report", recording, "--efficiency", "--format", "json"))


def work_of(recording, step):
    rows = report(recording, "rank,function", "--where", f"step={step}").where(function="uneven")
    return [row["cpu_clock"] for row in sorted(rows, key=lambda row: row["rank"])]


@pytest.fixture(scope="module", params=[(), ("--follow",)], ids=["plain", "follow"])
def job(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("job")
    script = folder / "steps.sh"
    script.write_text(SCRIPT.format(
        two=shlex.join(OPEN_MPI.launcher(2)), first=OPEN_MPI.compile("mpi/uneven.c", folder),
        four=shlex.join(MPICH.launcher(4)), second=MPICH.compile("mpi/uneven.c", folder)))
    script.chmod(0o700)
    record("./steps.sh", flags=request.param, under=isolated(), cwd=folder)
    return folder / "rec"


@pytest.mark.parametrize("launcher", [MPICH, None], ids=["launch", "serial"])
def test_the_sleep_of_the_shell_and_of_launchers_is_not_in_the_summary(launcher):
    first = shlex.join(launcher.launcher(2)) + " sleep 0.4" if launcher else "timeout 5 sleep 0.4"
    record("sh", "-c", f"{first}; sleep 0.5; true", flags=("--off-cpu",), under=isolated())

    table = report("rec", "step,rank")
    assert table.total("off_cpu_ns", step=None) > 400 * MS
    launches = {row["step"] for row in table.rows if row["rank"] is not None}
    wanted_ns = sum(row["off_cpu_ns"] for row in table.rows
                    if row["rank"] is not None or row["step"] not in {None, *launches})
    assert wanted_ns > 800 * MS
    shown = re.search(r"blocked ([\d.]+) s", lastprof("report", "rec").stdout)
    assert float(shown[1]) == pytest.approx(wanted_ns / 1e9, abs=0.002)


def test_each_launch_and_pipeline_is_a_step(job):
    table = steps_of(job)
    assert table.values("step") == [1, 2, 3, 4]
    assert table.values("ranks")[1:3] == [2, 4]
    commands = table.values("command")
    assert commands[0].startswith("head") and "| gzip" in commands[0]
    assert commands[1].endswith("uneven-openmpi 50") and "lastprof" not in commands[1].split()
    assert commands[3].endswith("| sha256sum")


def test_each_sample_is_once_in_its_own_step(job):
    assert work_of(job, 2) == known_work(50, 2)
    assert work_of(job, 3) == known_work(40, 4)
    assert report(job, "step,command").row(command="sha256sum")["step"] == 4


def test_the_whole_never_mixes_ranks(job):
    summary = lastprof("report", job).stdout
    assert_says(summary, "4 steps", "--where step=")
    assert not re.search(r"imbalance(?!: in step [23],)", summary) and "missing" not in summary

    ranks = {(row["step"], row["rank"]) for row in report(job, "rank").rows
             if row["rank"] is not None}
    assert ranks == {(2, 0), (2, 1), (3, 0), (3, 1), (3, 2), (3, 3)}
    assert_says(lastprof("report", job, "--across", "rank", status=1).stderr, "--where step=")


def test_a_step_reads_as_if_it_had_run_alone(job):
    summary = lastprof("report", job, "--where", "step=2").stdout
    assert_says(summary, "2 ranks on 1 host", "uneven.c")
    assert "gzip" not in summary
    assert report(job, "function", "--across", "rank", "--where", "step=3").row(
        function="uneven")["n"] == 4
    assert_says(lastprof("report", job, "--where", "step=5", status=1).stderr, "step 4")


def test_merge_plot_and_diff_keep_the_steps(job):
    lastprof("merge", job, "-o", "merged")
    assert work_of("merged", 3) == work_of(job, 3)

    lastprof("plot", job, "--where", "step=3", "-o", "third")
    assert Path("third/ranks.csv").exists()
    compared = lastprof("diff", job, "merged", "--where", "step=1", "--by", "command", "--format",
                        "json").stdout
    assert "gzip" in compared and "uneven" not in json.dumps(json.loads(compared)["rows"])


def test_a_loop_of_tiny_commands_is_one_step():
    record("sh", "-c", f"i=0; while [ $i -lt 800 ]; do /bin/true; i=$((i+1)); done; {SHARES} 150")
    table = steps_of("rec")
    assert len(table.rows) < 20  # a busy machine makes some of them long
    assert_says(lastprof("report", "rec").stdout, "true (", "times)")
    last = table.rows[-1]["step"]
    assert report("rec", "step").row(step=last)["cpu_clock"] == about(150 * MS, MS)


@pytest.fixture(scope="module")
def spawns(tmp_path_factory):
    return OPEN_MPI.compile("mpi/spawns.c", tmp_path_factory.mktemp("spawns"))


def joining_worlds():
    """Shared memory does not join two worlds."""
    return *isolated(), "OMPI_MCA_btl=self,tcp", "OMPI_MCA_btl_tcp_if_include=lo"


def test_spawned_ranks_are_not_taken_for_the_first_ones(spawns):
    record(*OPEN_MPI.launcher(2), spawns, flags=["--mpi"], under=joining_worlds())
    assert steps_of("rec").values("ranks") == [2, 2]
    assert "MPI_Comm_spawn" not in report().notes

    run(*joining_worlds(), *OPEN_MPI.launcher(1), *recorder(spawns, to="inside"))
    assert_says(report("inside").notes, "the processes of MPI_Comm_spawn are not recorded")


@pytest.mark.parametrize("flags, words", [
    ((), "spawns-openmpi can call MPI_Comm_spawn"),
    (("--mpi",), "Warning: the processes of MPI_Comm_spawn are not recorded")],
    ids=["plain", "mpi"])
def test_a_spawn_out_of_sight_stands_above_the_summary(spawns, flags, words):
    # Below a shell, a recorder sees as little of the new world as if that were on another node.
    run(*joining_worlds(), *OPEN_MPI.launcher(1), "sh", "-c", '"$@"; exit $?', "sh",
        *recorder(spawns, flags=flags))
    assert lastprof("report", "rec").stdout.startswith(words)


def test_a_binding_is_not_suspected_of_spawning():
    """It imports every call, as mpi4py and Open MPI's C++ do."""
    calls = [f"MPI_Comm_{name}" for name in ("spawn", "spawn_multiple", "accept", "connect")]
    Path("binding.c").write_text("#include <mpi.h>\n"
                                 f"void *calls[] = {{{', '.join(calls)}}};\n"
                                 "int main(void) { return 0; }\n")
    record(OPEN_MPI.compile(Path("binding.c").resolve(), "."))
    assert "MPI_Comm_spawn" not in report().notes


def test_what_ssh_starts_is_said_to_be_missing():
    shutil.copy("/bin/true", "ssh")
    Path("pdsh").write_text("#!/bin/sh\n")
    Path("pdsh").chmod(0o700)
    record("sh", "-c", f"{SHARES} 20; ./ssh; {SHARES} 120; ./pdsh")
    assert_says(report().notes, "ssh", "steps 2,4", "not recorded")


def test_what_a_rank_starts_with_ssh_is_said_to_be_missing():
    shutil.copy("/bin/true", "ssh")
    record(*MPICH.launcher(1), "sh", "-c", f"{SHARES} 200; ./ssh; true", under=isolated())
    assert_says(report().notes, "ssh", "not recorded")


def test_a_daemon_that_outlives_the_script_is_said_to_be_cut_short():
    os.mkfifo("gate")
    record("sh", "-c", "setsid -f sh -c 'read word <gate' >/dev/null 2>&1")
    Path("gate").write_text("go\n")
    assert_says(report().notes, "1 child process outlived the program")


@pytest.mark.parametrize("mpi", [OPEN_MPI, MPICH], ids=str)
def test_followed_ranks_keep_their_arguments_streams_and_status(mpi):
    name, *options = mpi.launcher(1)
    rank = 'cat; printf "[%s]" "$0" "$@"; env | grep -e ^LD_PRELOAD -e ^LASTPROF_[FL]; exit 7'
    line = shlex.join([shutil.which(name), *options, "sh", "-c", rank, "a  b", "", "$c'"])
    done = record("bash", "-c", f"{line}; exit $?", flags=["--follow"], under=isolated(),
                  input="typed\n", status=7)
    assert done.stdout == "typed\n[a  b][][$c']"
    assert "not followed" not in done.stderr


def test_a_launch_with_its_own_lastprof_is_left_to_that():
    line = shlex.join([*MPICH.launcher(2), *recorder(SHARES, 30, to="own")])
    done = record("sh", "-c", line, flags=["--follow"], under=isolated())
    assert_says(done.stderr, "lastprof of its own")
    assert report("own", "rank").values("cpu_clock") == [about(30 * MS, MS)] * 2


def test_follow_refuses_what_would_differ_from_rank_to_rank():
    done = run(LASTPROF, "record", "--follow", "--delay", "1s", "--", "true", status=125)
    assert_says(done.stderr, "--follow", "--delay")


def test_a_followed_command_with_much_static_tls_starts():
    Path("big.c").write_text("__thread char big[65536]; char *get(void) { return big; }")
    library = compile_program("cc", Path("big.c").resolve(), "-shared", "-fPIC",
                              "-ftls-model=initial-exec", to="big.so")
    record("sh", "-c", f"LD_PRELOAD={library}:$LD_PRELOAD /bin/true", flags=["--follow"])


@pytest.mark.parametrize("script", ['for i in 1 2 3 4; do "$0" 1024 5 slow & done; wait',
                                    'for i in $(seq 70); do "$0" 512 1 slow; sleep 0.01; done'],
                         ids=["side by side", "small"])
def test_a_sweep_has_the_findings_of_its_code_once(script):
    record("sh", "-c", script, STENCIL, flags=("-F", 2000))
    found = Table(lastprof("report", "rec", "--findings", "--format", "json"))
    assert 0 < found.row(rule="strided-walk")["saving_percent_est"] <= 100


def test_a_launch_goes_on_if_lastprof_cannot_start_in_the_scripts_environment():
    Path("libhwloc.so.15").write_text("")
    shutil.copy("/bin/echo", "mpirun")
    done = record("sh", "-c", "LD_LIBRARY_PATH=$PWD ./mpirun launched", flags=["--follow"])
    assert done.stdout == "launched\n"
