"""--simulate costs a job neither its run, nor its sources, nor the warning of its time limit."""
import os
import shlex
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from fake_ranks import launcher
from harness import (UNDER_VALGRIND, assert_says, lastprof, need, record, recorder, run, started,
                     wait_until)

LAUNCHED = "--launcher", shlex.join(launcher(2))
HOT_LINE = "sum += i % 7;"
# Under Valgrind it waits for the file `go`.
WAITER = f"""#include <stdlib.h>
#include <string.h>
#include <unistd.h>
int main(void) {{
    const char *preload = getenv("LD_PRELOAD");
    while (preload && strstr(preload, "vgpreload") && access("go", F_OK) != 0)
        usleep(10000);
    volatile long sum = 0;
    for (long i = 0; i < 5000000; i++)
        {HOT_LINE}
    return 0;
}}
"""


@pytest.fixture(autouse=True)
def valgrind():
    need("valgrind")


def test_a_rank_runs_natively_if_valgrind_cannot_start_it():
    # Valgrind itself, which gives up at an unknown option before it loads the program.
    os.mkdir("bin")
    Path("bin/valgrind").write_text(f'#!/bin/sh\nexec {shutil.which("valgrind")} --none "$@"\n')
    os.chmod("bin/valgrind", 0o755)
    path = f"{Path('bin').resolve()}:{os.environ['PATH']}"

    done = record("sh", "-c", "echo ran", flags=("--simulate",), under=launcher(2),
                  env={**os.environ, "PATH": path})
    assert done.stdout == "ran\nran\n"
    assert_says(done.stderr, "recorded natively")


def test_a_rank_built_by_clang_runs_once():
    need("clang++")
    Path("a.cpp").write_text('#include <iostream>\n#include <map>\nint main() { std::map<int, int> '
                             'm{{1, 2}}; std::cout << "ran " << m[1] << std::endl; }\n')
    run("clang++", "-gdwarf-5", "a.cpp", "-o", "app")
    assert record("./app", flags=("--simulate",), under=launcher(2)).stdout == "ran 2\nran 2\n"


def test_a_rank_that_valgrind_loses_later_does_not_run_again():
    done = record("sh", "-c", "echo ran; env kill -KILL $$", flags=("--simulate",),
                  under=launcher(1), status=None)
    assert done.stdout == "ran\n" and done.returncode != 0


@pytest.mark.parametrize("flags, under", [((), ()), (LAUNCHED, ()), ((), launcher(2))],
                         ids=["alone", "launched", "ranks"])
def test_a_source_that_is_edited_during_the_simulation_is_kept(flags, under):
    Path("c.c").write_text(WAITER)
    run("gcc", "-g", "c.c", "-o", "app")

    command = [*under, *recorder("./app", flags=("--simulate", *flags))]
    with started(command, stdin=subprocess.DEVNULL) as job:
        next(line for line in job.stderr if "simulating: 10 s" in line)
        Path("c.c").write_text("int edited;\n")
        Path("go").touch()
        job.communicate()
        assert job.returncode == 0

    assert HOT_LINE in lastprof("annotate", "rec", "main").stdout


@pytest.mark.parametrize("send", [os.kill, os.killpg])
@pytest.mark.parametrize("flags, ranks", [((), 1), (LAUNCHED, 2)], ids=["alone", "launched"])
def test_a_warning_of_the_time_limit_reaches_the_native_run(flags, ranks, send):
    script = (f"{UNDER_VALGRIND} && exec sleep 1000; sleep 0.5; "
              "trap 'echo saved >> checkpoint; exit 0' USR1; while :; do sleep 0.1; done")
    command = recorder("sh", "-c", script, flags=("--simulate", *flags))
    with started(command, stdin=subprocess.DEVNULL) as job:
        wait_until(lambda: len(list(Path().glob("rec/*.lpjob/.simulation-*/**/log.*"))) >= ranks)
        send(job.pid, signal.SIGUSR1)
        assert_says(job.communicate()[1], "time is short")
        assert job.returncode == 0

    assert Path("checkpoint").read_text() == "saved\n" * ranks
