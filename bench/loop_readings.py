"""What the readings of loops cost the recorder, against a build without them.

LASTPROF_PEER names that build's lastprof, such as one of commit 9cd4c9e. Needs a build with tests.
WORK chooses some of: interrupt, sweeps, LAMMPS, CPython."""
import os
import re
import statistics
import sys
from pathlib import Path
from typing import NamedTuple

from common import (MELT, MPIRUN, PYTHON, Command, Tools, benchmark, cost, output, print_table,
                    require)

ROUNDS = 3
WORK = os.environ.get("WORK", "interrupt sweeps LAMMPS CPython").split()
# The recorder is the shell's parent, and has done nearly all its work when the program ends.
MEASURED = ["bash", "-c", 'TIMEFORMAT="%U %S"; { time "$@" 2>/dev/null; } 2>program; '
            "cp /proc/$PPID/status recorder", "bash"]


class Figures(NamedTuple):
    recorder_percent: float
    sample_bytes: float
    merged_sample_bytes: float
    peak_mib: float


def recording(lastprof: str, command: Command, period: int = 1_000_003) -> list[str]:
    return [lastprof, "record", "-o", "rec", "--force", "-e", f"cpu-clock@{period}", "--no-agents",
            "--", *MEASURED, *command]


def program_seconds() -> float:
    return sum(map(float, Path("program").read_text().split()))


def size_of(folder: str) -> int:
    return sum(path.stat().st_size for path in Path(folder).glob("*.lpjob/*.lp*"))


def measure(tools: Tools, lastprof: str, command: Command) -> Figures:
    whole = cost(recording(lastprof, command)).cpu_s
    peak_kib = int(re.findall(r"VmHWM:\s*(\d+)", Path("recorder").read_text())[0])
    output([lastprof, "merge", "rec", "-o", "merged", "--force"])
    samples = tools.total_samples()
    return Figures(100 * (whole / program_seconds() - 1), size_of("rec") / samples,
                   size_of("merged") / samples, peak_kib / 1024)


def medians(rounds: list[Figures]) -> Figures:
    return Figures(*(statistics.median(each[field] for each in rounds)
                     for field in range(len(Figures._fields))))


def interrupt_points(sides: list[str], command: Command) -> float:
    """How much more the samples slow the program itself at 1 kHz. It is measured at 25 times that
    rate, between the fastest runs, since it would else vanish in the noise."""
    times = []
    for _ in range(15):
        for lastprof in sides:
            output(recording(lastprof, command, period=40_009))
            times.append(program_seconds())
    return 100 * (min(times[0::2]) / min(times[1::2]) - 1) / 25


if "LASTPROF_PEER" not in os.environ:
    sys.exit(__doc__)
peer = str(Path(os.environ["LASTPROF_PEER"]).resolve())

with benchmark(__doc__) as tools:
    sides = [tools.lastprof, peer]
    sweeps = [str(tools.build / "tests/programs/sweeps"), "columns", "300", "1000"]
    Path("in.melt").write_text(re.sub(r"(?m)^run.*", "run 5000", MELT.read_text()))
    off_the_network = MPIRUN[:MPIRUN.index("mpirun.openmpi")]
    lammps = [*off_the_network, "lmp", "-in", "in.melt", "-log", "none"]
    programs = {"sweeps": [*sweeps, "30000"], "LAMMPS": lammps, "CPython": [*PYTHON, "8"]}

    points = 0.0
    if "interrupt" in WORK:
        points = interrupt_points(sides, [*sweeps, "1000"])
        print(f"The registers slow the program by {points:.2f} points.\n")

    rows, is_cheap = [], True
    for name in [name for name in programs if name in WORK]:
        rounds = [[measure(tools, side, programs[name]) for side in sides] for _ in range(ROUNDS)]
        ours, peers = (medians([each[side] for each in rounds]) for side in (0, 1))
        rows.append([name, *(f"{own:.2f} ({other:.2f})" for own, other in zip(ours, peers))])
        is_cheap &= points + ours.recorder_percent - peers.recorder_percent <= 0.5
        is_cheap &= ours.sample_bytes <= 8 and ours.peak_mib <= 12

    print_table(["program", "the recorder's CPU time, %", "bytes for a sample", "merged",
                 "the recorder's MiB"], rows)
    require(is_cheap, "at most 0.5 points more slowdown, 8 bytes a sample and 12 MiB")
