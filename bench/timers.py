"""LAMMPS on two ranks where perf events are denied: the cost of sampling by timers, and whether
they find the functions that perf events find. Needs a build with tests."""
import re
import statistics
from pathlib import Path

from common import MELT, MPIRUN, Command, Tools, benchmark, output, print_table, require

ROUNDS = 7
LAMMPS = ["lmp", "-in", "in.melt", "-log", "none"]


def timed(log: str) -> list[str]:
    """A prefix that appends the CPU time of what follows it to a file."""
    return ["bash", "-c", f'TIMEFORMAT="%U %S"; {{ time "$@"; }} 2>>{log}', "bash"]


def seconds_in(log: str) -> float:
    path = Path(log)
    times = re.findall(r"(?m)^([\d.]+) ([\d.]+)$", path.read_text())
    path.unlink()
    return sum(float(user) + float(system) for user, system in times)


def job(tools: Tools, verb: str, *options: str, denied: bool = True) -> Command:
    prefix = [str(tools.build / "tests/programs/without_perf")] if denied else []
    return [*MPIRUN, *timed("all"), *prefix, tools.lastprof, verb, "-o", "rec", "--force", *options,
            "--", *timed("program"), *LAMMPS]


def compute_shares(tools: Tools) -> dict[str, float]:
    rows = tools.rows("function", "--where", "activity=compute")
    total = sum(row["cpu_clock"] for row in rows)
    return {row["function"]: 100 * row["cpu_clock"] / total for row in rows}


def plain_seconds() -> float:
    output([*MPIRUN, *timed("program"), *LAMMPS])
    return seconds_in("program")


def costs(command: Command) -> tuple[list[float], list[float]]:
    """In percent of the program's CPU time: what lastprof's processes take, and how much more the
    program takes than in the plain runs before and after. Only the second depends on drift."""
    own, slowdown = [], []
    before = plain_seconds()
    for _ in range(ROUNDS):
        output(command)
        whole, program = seconds_in("all"), seconds_in("program")
        after = plain_seconds()
        own.append(100 * (whole / program - 1))
        slowdown.append(100 * (2 * program / (before + after) - 1))
        before = after
    return own, slowdown


with benchmark(__doc__) as tools:
    Path("in.melt").write_text(re.sub(r"(?m)^run.*", "run 6000", MELT.read_text()))

    output(job(tools, "record", "-e", "cpu-clock", denied=False))
    by_perf = compute_shares(tools)
    output(job(tools, "run"))
    by_timers = compute_shares(tools)
    hottest = list(by_perf)[:4]
    print_table(["function", "perf events %", "timers %"],
                ([f"`{name}`", f"{by_perf[name]:.1f}", f"{by_timers.get(name, 0):.1f}"]
                 for name in hottest))

    for log in "all", "program":
        Path(log).unlink()
    own, slowdown = costs(job(tools, "run"))
    print_table(["cost of `run`", "median", "quartiles"],
                ([name, f"{statistics.median(each):.1f}%",
                  " to ".join(f"{q:.1f}%" for q in statistics.quantiles(each)[::2])]
                 for name, each in [("the recorders and the report", own),
                                    ("the program's slowdown", slowdown)]))

    worst = max(abs(by_perf[name] - by_timers.get(name, 0)) for name in hottest)
    require(worst <= 3, f"within 3 points of perf events; the largest difference is {worst:.1f}")
    require(statistics.median(own) + statistics.median(slowdown) < 3, "`run` costs under 3%")
