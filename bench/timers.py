"""LAMMPS on two ranks where perf events are denied: the cost of sampling by timers, and whether
they find the functions that perf events find. Needs a build with tests."""
import re
import statistics
from pathlib import Path

from common import MELT, MPIRUN, Command, Tools, benchmark, cost, output, print_table, require

ROUNDS = 15
LAMMPS = ["lmp", "-in", "in.melt", "-log", "none"]


def job(tools: Tools, verb: str, *options: str, denied: bool = True) -> Command:
    prefix = [str(tools.build / "tests/programs/without_perf")] if denied else []
    return [*MPIRUN, *prefix, tools.lastprof, verb, "-o", "rec", "--force", *options, "--", *LAMMPS]


def compute_shares(tools: Tools) -> dict[str, float]:
    rows = tools.rows("function", "--where", "activity=compute")
    total = sum(row["cpu_clock"] for row in rows)
    return {row["function"]: 100 * row["cpu_clock"] / total for row in rows}


def cost_ratios(commands: dict[str, Command]) -> dict[str, list[float]]:
    """Each run's CPU time over the mean of the plain runs before and after it."""
    ratios: dict[str, list[float]] = {name: [] for name in commands}
    before = cost([*MPIRUN, *LAMMPS]).cpu_s
    for _ in range(ROUNDS):
        for name, command in commands.items():
            sampled, after = cost(command).cpu_s, cost([*MPIRUN, *LAMMPS]).cpu_s
            ratios[name].append(2 * sampled / (before + after))
            before = after
    return ratios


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

    ratios = cost_ratios({"record": job(tools, "record"), "run": job(tools, "run")})
    print_table(["command", "CPU time over the plain job's, median", "quartiles"],
                ([f"`{name}`", f"{statistics.median(each):.3f}",
                  " to ".join(f"{q:.3f}" for q in statistics.quantiles(each)[::2])]
                 for name, each in ratios.items()))

    worst = max(abs(by_perf[name] - by_timers.get(name, 0)) for name in hottest)
    require(worst <= 3, f"within 3 points of perf events; the largest difference is {worst:.1f}")
    require(statistics.median(ratios["run"]) < 1.03, "`run` costs under 3%")
