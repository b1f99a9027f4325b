"""Jobs under a real Slurm with two nodes."""
import os
import shlex
import signal
import time
from pathlib import Path

import pytest

import slurm
from harness import (LASTPROF, MS, PROGRAMS, SHARES, SOURCE, TIMER, Noisy, assert_says, contents,
                     parse_csv, recorder, report, started, wait_until)
from mpi import (BOTH, MPICH, OPEN_MPI, assert_last_rank_is_slow, job_command, known_work,
                 unshare, work_by_rank)

PMI = {OPEN_MPI: "--mpi=pmix", MPICH: "--mpi=pmi2"}


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with slurm.cluster(tmp_path_factory.mktemp("slurm")) as made:
        yield made


@pytest.fixture(scope="module")
def uneven(tmp_path_factory):
    return {mpi: mpi.compile("mpi/uneven.c", tmp_path_factory.mktemp("bin")) for mpi in BOTH}


def says(word, times):
    return lambda: Path("out").exists() and Path("out").read_text().count(word) == times


@pytest.mark.parametrize("mpi, form", [(OPEN_MPI, "inside"), (MPICH, "option")], ids=str)
def test_batch_job_finds_the_slow_rank_and_its_host(cluster, uneven, mpi, form):
    job = cluster.submit(
        job_command(form, ("srun", PMI[mpi]), ("run", *TIMER), uneven[mpi], 150), options=["-n4"])
    output = cluster.wait(job)
    assert output.count("Report:") == 1
    assert_says(output, "4 ranks", "2 hosts", "(rank 3")
    (folder,) = Path().glob(f"lastprof-uneven-{mpi}-{job}.*")
    assert_last_rank_is_slow(folder)
    hosts = {row["rank"]: row["host"] for row in report(folder, "rank,host").rows}
    assert hosts[0] == "node1" and hosts[3] == "node2"


def test_steps_and_jobs_in_one_folder_keep_apart(cluster):
    def step(ms):
        return job_command("inside", ("srun",), ("record", *TIMER), SHARES, ms)
    first = cluster.submit(step(50), step(150), options=["-n2"])
    second = cluster.submit(step(100), options=["-n2"])
    cluster.wait(first)
    cluster.wait(second)
    assert len(list(Path().glob("lastprof-*"))) == 3
    for name, ms in (f"{first}.0", 50), (f"{first}.1", 150), (f"{second}.0", 100):
        table = report(f"lastprof-shares-{name}", "rank")
        assert table.values("cpu_clock") == [Noisy(ms * MS, abs=20 * MS)] * 2


def test_batch_script_itself_is_no_rank(cluster):
    output = cluster.wait(cluster.submit(recorder(SHARES, 50, verb="run"), options=["-n4"]))
    assert output.count("Report:") == 1 and "missing" not in output


def test_srun_as_the_program_is_refused(cluster):
    done = cluster.run(*recorder("srun", "-n2", "echo", "ran"), status=125)
    assert_says(done.stderr, "--launcher", "srun")
    assert not done.stdout and not os.listdir()


def test_mpirun_over_two_nodes_says_first_that_ranks_are_missing(cluster, uneven):
    command = recorder("mpirun.openmpi", "--bind-to", "none", uneven[OPEN_MPI], 50, verb="run")
    output = cluster.wait(cluster.submit(command, options=["--ntasks-per-node=2"]))
    assert sorted(rank for rank in report(by="rank").values("rank") if rank is not None) == [0, 1]
    assert_says(output, "missing", "2-3", "--launcher")
    assert output.index("missing") < output.index("uneven.c")


@pytest.mark.parametrize("mpi", BOTH, ids=str)
def test_mpirun_over_two_nodes_with_lastprof_in_each_rank(cluster, uneven, mpi):
    launcher = f"mpirun.{mpi}", "--bind-to", "none"
    job = cluster.submit(job_command("inside", launcher, ("run", *TIMER), uneven[mpi], 50),
                         options=["--ntasks-per-node=2"])
    assert cluster.wait(job).count("Report:") == 1
    (folder,) = Path().glob(f"lastprof-uneven-{mpi}-{job}.*")
    assert work_by_rank(folder) == known_work(50, 4)
    assert sorted(report(folder, "host").values("host")) == list(slurm.NODES)


@pytest.mark.parametrize("form", ["inside", "option"])
def test_stat_gives_one_table(cluster, form):
    arguments = "stat", "-e", "page-faults", "--by", "rank,host", "--format", "csv", "-o", "t.csv"
    cluster.run(*job_command(form, ("srun", "-N2", "-n2"), arguments, PROGRAMS / "faults", 1000))
    rows = parse_csv(Path("t.csv").read_text())
    assert sorted((row["rank"], row["host"]) for row in rows) == [("0", "node1"), ("1", "node2")]
    assert os.listdir() == ["t.csv"]


@pytest.mark.parametrize("form", ["inside", "option"])
def test_scancel_loses_nothing(cluster, uneven, form):
    """The wall-time limit ends a job in the same way. Only the signal can cause a flush here."""
    arguments = "record", *TIMER, "-o", "rec", "--flush", "10m"
    job = cluster.submit(job_command(form, ("srun", PMI[OPEN_MPI]), arguments, uneven[OPEN_MPI], 50,
                                     "stay"), options=["-n4"])
    wait_until(says("worked", 4))
    cluster.run("scancel", job)
    cluster.wait(job, "CANCELLED")
    assert work_by_rank() == known_work(50, 4)
    assert_says(report().warnings, "incomplete")


def test_sigkill_loses_at_most_the_last_second(cluster, uneven):
    job = cluster.submit(["srun", PMI[OPEN_MPI], *recorder(uneven[OPEN_MPI], 50, "stay")],
                         options=["-n4"])
    wait_until(says("worked", 4))
    time.sleep(1.3)
    cluster.run("scancel", "--signal=KILL", f"{job}.0")
    cluster.wait(job, "FAILED")
    assert work_by_rank() == known_work(50, 4)
    assert_says(report().warnings, "incomplete")


@pytest.mark.parametrize("name", ["TERM", "INT", "HUP", "USR1", "USR2", "XCPU"])
def test_scancel_signal_reaches_each_rank_once(cluster, name):
    command = recorder(PROGRAMS / "signals", signal.Signals[f"SIG{name}"].value)
    with started([*cluster.prefix, "srun", "-N2", "-n2", "--label", "-J", name, *command]) as job:
        assert sorted(job.stdout.readline() for _ in range(2)) == ["0: ready\n", "1: ready\n"]
        cluster.run("scancel", f"--signal={name}", f"--name={name}")
        assert sorted(job.stdout.readline() for _ in range(2)) == ["0: caught\n", "1: caught\n"]
        time.sleep(0.3)  # lastprof would pass on a second copy after 0.1 s
        job.stdin.close()
        assert job.stdout.read() == "" and job.wait() == 0


def ranks_in(folder):
    return sorted(report(folder, "rank").values("rank"))


def test_every_task_of_an_array_is_recorded_and_counted(cluster):
    stat = "stat", "-e", "page-faults", "--format", "csv", "-o"
    job = cluster.submit(["srun", *recorder(SHARES, 20)],
                         [LASTPROF, *stat, "t.csv", "--", "true"],
                         ["srun", LASTPROF, *stat, "%x-%A_%2a.csv", "--", "true"],
                         options=["-n2", "--array=1-3", "-J", "../a b", "--open-mode=append"])
    output = cluster.wait(job)
    assert [ranks_in(folder) for folder in Path().glob("rec*")] == [[0, 1]] * 3
    assert output.count("goes to rec-") == 2 and output.count("goes to t-") == 2
    assert [len(parse_csv(path.read_text())) for path in Path().glob("t*.csv")] == [1] * 3
    assert sorted(map(str, Path().glob("_*"))) == [f"_._a b-{job}_0{i}.csv" for i in (1, 2, 3)]


def test_requeued_job_records_beside_its_first_attempt(cluster):
    job = cluster.submit(["srun", "--mpi=cray_shasta", *recorder(SHARES, 20)],
                         [LASTPROF, "stat", "-e", "page-faults", "-o", "t.txt", "--", "true"],
                         ["sh", "-c", '[ "$SLURM_RESTART_COUNT" ] || { echo waits; sleep 100; }'],
                         options=["-n2", "--requeue"])
    wait_until(says("waits", 1))
    before = contents(".")
    cluster.requeue(job)
    assert_says(cluster.wait(job), f"goes to rec-{job}.0-restart1", f"goes to t-{job}.")
    assert ranks_in(f"rec-{job}.0-restart1") == [0, 1]
    assert all(Path(name).read_bytes() == before[name] for name in before if name != "out")


@pytest.mark.parametrize("shell", [("salloc", "-N2", "-n2", "sh", "-i"),
                                   ("srun", "--mpi=pmi2", "-N2", "-n2", "--pty", "sh", "-i")],
                         ids=lambda shell: shell[0])
def test_interactive_shell_is_no_rank_but_its_steps_have_ranks(cluster, shell):
    alone = shlex.join(recorder(SHARES, 20, verb="run", to="alone"))
    step = shlex.join(recorder(SHARES, 20, verb="run"))
    text = cluster.type_into(shell, alone, f"{alone}; echo status $?",
                             f"srun --overlap --mpi=none -N2 -n2 {step}")
    assert text.count("Report:") == 2 and "missing" not in text, text
    assert_says(text, "--force", "status 125")
    assert ranks_in("rec") == [0, 1] and sorted(os.listdir()) == ["alone", "rec", "typed"]


def test_tasks_of_a_step_with_a_terminal_are_ranks(cluster):
    slurm.at_terminal(*cluster.prefix, "srun", "-N2", "-n2", "--pty", *recorder(SHARES, 20))
    assert ranks_in("rec") == [0, 1]


def test_script_submitted_from_an_interactive_shell_is_a_batch_job_and_no_rank(cluster):
    line = shlex.join(recorder(SHARES, 20, verb="run"))
    Path("script").write_text(f"#!/bin/sh -e\n{line}\nexec {line}\n")
    cluster.type_into(("srun", "--mpi=pmi2", "-n2", "--pty", "sh", "-i"),
                      "sbatch --parsable -o out script >job")
    output = cluster.wait(Path("job").read_text().strip())
    assert output.count("Report:") == 2 and "missing" not in output and "goes to rec-" in output


@pytest.mark.parametrize("nodes", [1, 2])
def test_mpich_as_the_program_has_its_ranks_recorded(cluster, uneven, nodes):
    command = recorder("mpirun.mpich", "-genv", "CC", "true", "-prepend-rank", "-n", 1,
                       uneven[MPICH], 50, ":", "-n", 1, uneven[MPICH], 50, verb="run")
    output = cluster.wait(cluster.submit(command, options=[f"-N{nodes}", "-n2"]))
    assert work_by_rank() == known_work(50, 2)
    assert output.count("Report:") == 1 and "missing" not in output
    assert_says(output, "[1] rank 1 of 2")


def test_mpich_with_its_program_in_a_file_is_recorded_on_one_node(cluster, uneven):
    Path("programs").write_text(f"-n 2 {uneven[MPICH]} 50\n")
    cluster.wait(cluster.submit(recorder("mpirun.mpich", "-configfile", "programs"),
                                options=["-N1", "-n2"]))
    assert work_by_rank() == known_work(50, 2)


def test_example_script(cluster):
    program = OPEN_MPI.compile(SOURCE / "examples/imbalance.c", Path.cwd(), "-fopenmp",
                               "-Wl,--no-as-needed", "-lm")
    os.symlink(LASTPROF, "lastprof")
    job = cluster.run("sh", "-c", 'PATH=$PWD:$PATH SLURM_MPI_TYPE=pmix exec "$@"', "sh", "sbatch",
                      "--parsable", "-o", "out", SOURCE / "examples/job.sbatch", program, 15000,
                      3).stdout.strip()
    assert_says(cluster.wait(job), "energy 138629", "4 ranks", "pair_energy")
    assert Path(f"profile-{job}.0/report/ranks.csv").exists()


def submit_followed(cluster, *lines, flags=("--follow",), under=()):
    Path("job.sh").write_text("\n".join(["set -e", *lines, ""]))
    command = *under, *recorder("bash", "job.sh", verb="run", flags=flags)
    return cluster.wait(cluster.submit(command, options=["--ntasks-per-node=2"]))


def ranks_by_step():
    """The hosts of each step's ranks."""
    found = {}
    for row in sorted((row for row in report(by="rank,host").rows if row["rank"] is not None),
                      key=lambda row: row["rank"]):
        found.setdefault(row["step"], []).append(row["host"])
    return found


def work_in_step(step):
    rows = report("rec", "rank,function", "--where", f"step={step}").where(function="uneven")
    return [row["cpu_clock"] for row in sorted(rows, key=lambda row: row["rank"])]


def test_followed_script_has_a_serial_step_and_two_of_srun(cluster, uneven):
    output = submit_followed(cluster, f"{SHARES} 150",
                             f"srun -n2 --ntasks-per-node=1 --mpi=pmix {uneven[OPEN_MPI]} 60",
                             f"$(type -P srun) -n 4 --mpi pmi2 {uneven[MPICH]} 40")
    assert output.count("Report:") == 1 and "missing" not in output
    assert_says(output, "3 steps on 2 hosts")
    steps = parse_csv(Path("rec/report/efficiency.csv").read_text())
    assert [row["step"] for row in steps] == ["1", "2", "3"]
    assert steps[0]["command"] == f"{SHARES} 150"
    assert steps[1]["command"].startswith("srun -n2") and steps[1]["command"].endswith(" 60")
    assert ranks_by_step() == {2: ["node1", "node2"], 3: ["node1"] * 2 + ["node2"] * 2}
    assert report(by="step").row(step=1)["cpu_clock"] == Noisy(150 * MS, abs=30 * MS)
    assert work_in_step(2) == known_work(60, 2)
    assert work_in_step(3) == known_work(40, 4)


def test_follow_takes_every_form_of_launch(cluster, uneven):
    Path("tasks").write_text(f"0 {SHARES} 20\n1-3 {SHARES} 30\n")
    both = ["node1"] * 2 + ["node2"] * 2
    output = submit_followed(
        cluster, f"mpirun.openmpi --bind-to none {uneven[OPEN_MPI]} 30",
        f"mpirun.mpich -n 1 {uneven[MPICH]} 30 : -n 3 {uneven[MPICH]} 30",
        "srun --multi-prog tasks",
        f"srun --overlap --export=NONE {SHARES} 20 &", f"srun --overlap {SHARES} 20 &", "wait")
    assert "missing" not in output and "not followed" not in output
    assert ranks_by_step() == dict.fromkeys(range(1, 6), both)
    assert work_in_step(1) == known_work(30, 4)
    assert work_in_step(2) == known_work(30, 4)


def test_ranks_start_on_a_node_that_lacks_lastprof(cluster):
    # The script's node has a view of the folder of its own, in which lastprof is.
    os.mkdir("local")
    mount = f'mount --bind {LASTPROF.parent} local && shift && exec local/lastprof "$@"'
    output = submit_followed(cluster, "srun echo started",
                             under=(*unshare("--mount"), "sh", "-c", mount, "sh"))
    assert output.count("started\n") >= 4
    assert_says(output, "all ranks of step 1", "missing", "nodes cannot")


def test_srun_without_follow_is_said_to_be_missing(cluster):
    output = submit_followed(cluster, f"{SHARES} 20", "srun true", flags=())
    assert_says(output, "all ranks of step 2 (srun)", "--follow")
