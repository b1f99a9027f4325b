"""In a batch job the program runs, whatever becomes of the recording. The batch systems' variables
are set by hand; test_slurm.py has a real one."""
import os
import shlex
import socket
import subprocess
from pathlib import Path

import pytest

from fake_ranks import launcher, recorded_ranks
from harness import (LASTPROF, PROGRAMS, SHARES, TIMER, assert_says, contents, lastprof,
                     on_small_disk, parse_csv, record, recorder, report, run)
from mpi import isolated
from slurm import at_terminal

SLURM = "env", "SLURM_JOB_ID=77"
RUNS = "sh", "-c", "echo ran; exit 3"
STAT = "stat", "-e", "page-faults", "--format", "csv"


def array_task(index, array=70):
    return ("env", f"SLURM_JOB_ID={array + index}", f"SLURM_ARRAY_JOB_ID={array}",
            f"SLURM_ARRAY_TASK_ID={index}", "SLURM_JOB_NAME=50%j/x")


def at_one_instant(commands):
    """Each waits on the same pipe, which then closes. Returns all that they say."""
    gate, opener = os.pipe()
    jobs = [subprocess.Popen(["sh", "-c", 'read -r _; exec "$@"', "sh", *map(str, command)],
                             stdin=gate, stderr=subprocess.PIPE, text=True) for command in commands]
    os.close(gate)
    os.close(opener)
    said = "".join(job.communicate()[1] for job in jobs)
    assert [job.returncode for job in jobs] == [0] * len(jobs), said
    return said


@pytest.mark.parametrize("variables, job", [
    ("SLURM_JOB_ID=77", "77"),
    ("PBS_JOBID=77[3].head PBS_ARRAY_INDEX=3 PBS_ENVIRONMENT=PBS_BATCH", "77_3"),
    ("LSB_JOBID=77 LSB_JOBINDEX=0", "77"),
    ("FLUX_ENCLOSING_ID=ƒD2e FLUX_URI=local:///absent", "fD2e"),
])
def test_occupied_folder_is_recorded_beside(variables, job):
    record("true")
    before = contents("rec")
    done = record(SHARES, 20, to="rec/", under=("env", *variables.split()))
    (beside,) = Path().glob(f"rec-{job}.*")
    assert_says(done.stderr, f"goes to {beside}")
    assert report(beside).where(function="sixty") and contents("rec") == before


def test_occupied_working_folder_gets_a_folder_within():
    for _ in range(2):
        record(SHARES, 20, to=".", under=SLURM)
    (within,) = Path().glob("lastprof-77.*")
    assert report(within).where(function="sixty") and report(".").where(function="sixty")


def test_terminal_is_refused_unless_a_script_has_made_it():
    record("true")
    assert_says(at_terminal(*SLURM, *recorder(*RUNS), status=125).stdout, "--force")
    for variables in "PBS_JOBID=7 PBS_ENVIRONMENT=PBS_INTERACTIVE", "LSB_JOBID=7 LSB_INTERACTIVE=Y":
        record(*RUNS, under=("env", *variables.split()), status=125)
    assert os.listdir() == ["rec"]
    at_terminal(*SLURM, "ENVIRONMENT=BATCH", *recorder(*RUNS), status=3)


@pytest.mark.parametrize("flags", [(), ("--force",)], ids=str)
def test_steps_that_race_for_a_folder_each_stay_together(flags):
    """Every rank stays until all have started, so no step has ended and may be replaced."""
    stay = "touch at$$; until [ $(ls at* | wc -l) = 12 ]; do sleep 0.1; done"
    work = "sh", "-c", f"{SHARES} 10; {stay}"
    said = at_one_instant(("env", f"STEP={step}", *launcher(3), *recorder(*work, flags=flags))
                          for step in range(4))
    assert [recorded_ranks(folder) for folder in Path().glob("rec*")] == [[0, 1, 2]] * 4
    assert said.count("goes to") == 3 and not list(Path().rglob("*lock"))


def test_launches_with_one_process_id_at_one_instant_keep_apart():
    container = (*isolated(), "unshare", "--pid", "--fork", "--mount-proc")
    at_one_instant([(*container, LASTPROF, "record", *TIMER, "--launcher", shlex.join(launcher(2)),
                     "--", SHARES, 10)] * 3)
    assert [recorded_ranks(folder) for folder in os.listdir()] == [[0, 1]] * 3


def test_lock_of_a_killed_job_only_delays_the_next():
    os.makedirs("rec/.lastprof-lock")
    record("true", under=SLURM)
    assert [path.suffix for path in Path("rec").iterdir()] == [".lpjob"]


@pytest.mark.parametrize("pattern, name", [("%x", "50%j_x"), ("%x-%h", "50%j_x-HOST")])
def test_launcher_option_takes_its_ranks_beside(pattern, name):
    for index in 1, 2:
        done = record(SHARES, 20, to=pattern, flags=("--launcher", shlex.join(launcher(2))),
                      under=array_task(index))
    first, second = sorted(os.listdir())
    assert first == name.replace("HOST", socket.gethostname()) and second.startswith(f"{first}-72.")
    assert recorded_ranks(first) == recorded_ranks(second) == [0, 1]
    assert_says(done.stderr, f"goes to {second}")


@pytest.mark.parametrize("arguments, word", [
    (["run", "-o", "/proc/absent/rec"], "unrecorded"),
    (["record", "-o", "file"], "unrecorded"),
    (["run", "-o", "file/rec", "--launcher", "env"], "unrecorded"),
    ([*STAT, "-o", "absent/t.csv"], "page_faults"),
    ([*STAT, "--interval", "1s", "--save", "file"], "page_faults"),
], ids=lambda value: " ".join(value) if isinstance(value, list) else "")
def test_output_that_cannot_be_written_stops_only_a_terminals_run(arguments, word):
    Path("file").write_text("precious")
    assert lastprof(*arguments, "--", *RUNS, status=125).stdout == ""
    done = lastprof(*arguments, "--", *RUNS, under=SLURM, status=3)
    assert done.stdout == "ran\n" and contents(".") == {"file": b"precious"}
    assert_says(done.stderr, "warning", word)


@pytest.mark.parametrize("fill", ["cat /dev/zero >disk/ballast",
                                  "mount -o remount,nr_inodes=3 disk",
                                  "mount -o remount,ro disk"])
def test_full_disk_does_not_stop_the_job(fill):
    filled = "sh", "-c", f'{fill}; exec "$@"', "sh"
    done = record(*RUNS, verb="run", to="disk/rec", under=(*on_small_disk(), *filled, *SLURM),
                  status=3)
    assert done.stdout == "ran\n"


@pytest.mark.parametrize("arguments", ["stat", "record --off-cpu", "record --data-addresses",
                                       "record --kernel"])
def test_counting_that_is_denied_does_not_stop_the_job(arguments):
    denied = *SLURM, PROGRAMS / "without_perf"
    done = lastprof(*arguments.split(), "--", *RUNS, under=denied, status=3)
    assert done.stdout == "ran\n"


@pytest.mark.parametrize("flags", ["-e cpu-clock", "--require-counters", "-e cylces", "-F 0",
                                   "--pin core:99999"])
def test_what_was_asked_for_by_name_stays_an_error(flags):
    done = record(*RUNS, events=flags.split(), under=(*SLURM, PROGRAMS / "without_perf"),
                  status=125)
    assert done.stdout == "" and not os.listdir()


def test_every_output_name_takes_the_patterns():
    name = "50%j_x-70_1-%"
    task = {"under": array_task(1)}
    record(SHARES, 20, to="%x-%A_%a-%%", **task)
    lastprof(*STAT, "-o", "%x-%A_%a-%%.csv", "--save", "%x-%A_%a-%%.save", "--", "true", **task)
    for verb, *rest in ["plot"], ["merge"], ["export", "--format=callgrind"], ["diff", name]:
        lastprof(verb, name, *rest, "-o", f"%x-%A_%a-%%.{verb}", **task)
    assert sorted(os.listdir()) == [name + suffix for suffix in (
        "", ".csv", ".diff", ".export", ".merge", ".plot", ".save")]


def tables():
    return [len(parse_csv(path.read_text())) for path in Path().glob("t*.csv")]


def test_tasks_that_end_together_keep_each_others_tables():
    said = at_one_instant((*array_task(index), LASTPROF, *STAT, "-o", "t.csv", "--", "true")
                          for index in range(6))
    assert tables() == [1] * 6 and said.count("goes to t-") == 5 and len(os.listdir()) == 6


def test_table_replaces_that_of_another_job_or_its_own():
    lastprof(*STAT, "-o", "t.csv", "--", "true")
    try:
        os.setxattr("t.csv", "user.test", b"")
    except OSError:
        pytest.skip("this file system has no extended attributes")
    for under in array_task(1), array_task(1), array_task(2, array=80), SLURM, ():
        lastprof(*STAT, "-o", "t.csv", "--", "true", under=under)
        assert tables() == [1]


@pytest.mark.parametrize("under", [(), SLURM], ids=["terminal", "batch"])
def test_file_is_unharmed_when_the_program_never_runs(under):
    Path("old.csv").write_text("precious")
    os.symlink("target.csv", "link.csv")
    for name in "old.csv", "link.csv", "new.csv":
        lastprof(*STAT, "-o", name, "--force", "--", "./absent", under=under, status=127)
    run(*launcher(2), LASTPROF, *STAT, "-o", "old.csv", "--force", "--", "./absent", status=127)
    assert Path("old.csv").read_text() == "precious"
    assert sorted(path.name for path in Path().glob("*.*")) == ["link.csv", "old.csv"]
