"""Runs shell scripts where hardware events can be counted: here, or in the emulated machine.

A script starts in an empty folder, with lastprof and tests/programs on PATH. Its folder comes
back to the host. All scripts run in one boot, because booting costs more than most of them."""
import functools
import os
import shutil
from pathlib import Path
from typing import NamedTuple

from harness import BUILD, PROGRAMS, SOURCE, run

# A cross build for the emulated machine, if the tests are to use it.
VM_BUILD = os.environ.get("LASTPROF_VM_BUILD")

NATIVE = """
PATH=$PWD/stage/bin:$PATH
for job in jobs/*/; do (cd "$job" && bash -e script >stdout 2>stderr; echo $? >status); done
"""

# Everything runs from the guest's own /tmp, so the host finds none of the recorded paths.
# Kernel settings are put back after each script.
EMULATED = """
cp -r stage jobs /tmp && chmod -R a+rwX /tmp/stage /tmp/jobs
PATH=/tmp/stage/bin:$PATH
settings=/proc/sys/kernel/perf
rate=$(<${settings}_event_max_sample_rate)
for job in /tmp/jobs/*/; do (
  cd "$job"
  user=(setpriv --reuid=65534 --regid=65534 --clear-groups)
  [[ ! -e as-root ]] || user=()
  "${user[@]}" bash -e script >stdout 2>stderr
  echo $? >status
  echo 2 >${settings}_event_paranoid
  echo 25 >${settings}_cpu_time_max_percent
  echo "$rate" >${settings}_event_max_sample_rate
  echo 0 >${settings}_cpu_time_max_percent
); done
cp -r /tmp/jobs .
"""


class Job(NamedTuple):
    """`emulated`: it relies on facts of the emulated machine. `root`: it changes its kernel."""
    script: str
    emulated: bool = False
    root: bool = False


class Result(NamedTuple):
    folder: Path
    status: int
    stdout: str
    stderr: str


@functools.lru_cache(maxsize=None)
def can_count():
    return run(PROGRAMS / "can_count").stdout.strip()


def obstacle(job):
    """Why the job cannot run, or None."""
    if VM_BUILD:
        return None
    if job.emulated or job.root:
        return "this needs the emulated PMU: run scripts/test --pmu-vm"
    if can_count() != "hardware":
        return "this machine has no PMU: run scripts/test --pmu-vm"
    return None


def stage(build, prefix):
    run("cmake", "--install", build, "--prefix", prefix)
    for path in (Path(build) / "tests/programs").iterdir():
        if path.is_file() and os.access(path, os.X_OK):
            shutil.copy(path, prefix / "bin")


def run_jobs(jobs, folder):
    """A Result for each job."""
    stage(VM_BUILD or BUILD, folder / "stage")
    homes = {job: folder / "jobs" / f"{number:02}" for number, job in enumerate(jobs)}
    for job, home in homes.items():
        home.mkdir(parents=True)
        (home / "script").write_text(job.script)
        if job.root:
            (home / "as-root").touch()
    if VM_BUILD:
        run(SOURCE / "scripts/pmu-vm", "run", "--timeout", 1200, "--", "bash", "-c", EMULATED,
            cwd=folder, timeout=None)
    else:
        run("bash", "-c", NATIVE, cwd=folder)
    return {job: Result(home, int((home / "status").read_text()), (home / "stdout").read_text(),
                        (home / "stderr").read_text()) for job, home in homes.items()}
