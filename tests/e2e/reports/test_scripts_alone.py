"""Each figure of a report is the one that its script draws when a user runs it."""
import shutil
from pathlib import Path

from harness import PROGRAMS, need, recorder, run
from mpi import OPEN_MPI


def test_each_figure_equals_what_its_script_draws_alone():
    need("gnuplot")
    uneven = OPEN_MPI.compile("mpi/uneven.c", Path.cwd())
    both = "sh", "-c", '"$1" 100 && "$2"', "sh", uneven, PROGRAMS / "probed"
    run(*OPEN_MPI.mpirun(2),
        *recorder(*both, verb="run", events=("-e", "cpu-clock,page-faults"),
                  flags=["--heap", "--io", "--locks", "--calls"]))

    report = Path("rec/report")
    names = {script.stem for script in report.glob("*.gp")}
    assert names >= {"functions", "lines", "misses", "cores", "ranks", "rank_functions", "timeline",
                     "timeline_misses", "heap_size", "heap", "io", "files", "locks", "calls"}

    shutil.copytree(report, "alone", ignore=shutil.ignore_patterns("*.svg"))
    for name in names:
        run("gnuplot", "--default-settings", f"{name}.gp", cwd="alone")
    differing = [name for name in sorted(names)
                 if Path(f"alone/{name}.svg").read_bytes() != (report / f"{name}.svg").read_bytes()]
    assert differing == []
